"""The learned detector: three stages of boosted trees, each of which sees the one before."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.contouring.context import CONTEXT_FEATURES, SHAPE_FEATURES, describe_ridges
from vidbw.contouring.contrast import COARSE_FEATURES, FINE_FEATURES, Contrast, measure_contrast
from vidbw.contouring.filters import blur, resized
from vidbw.contouring.ridges import Ridges, find_ridges
from vidbw.errors import VidbwError
from vidbw.frames import Floats, Pixels
from vidbw.learner import BoostedTrees

PATTERNS_FILE = "artificial.npz"
_FAINTEST_RIDGE = 0.04
_PALETTE_SIDE = 6
_STRANGENESS = 0.8
"""Log-odds given back in a scene unlike the examples, where every contour looks unlike theirs."""
_FEATURES = {
    "coarse": COARSE_FEATURES,
    "fine": FINE_FEATURES,
    "shape": SHAPE_FEATURES,
    "looks": CONTEXT_FEATURES,
}


@dataclass(frozen=True, eq=False)
class LearnedModel:
    size: int
    coarse: BoostedTrees
    """Is there a contour near here? Asked at half the resolution."""
    fine: BoostedTrees
    """Which pixel exactly?"""
    shape: BoostedTrees
    """How much of a contour is this ridge, given its neighbours and the regions that it parts?"""
    looks: BoostedTrees
    """A correction by the colour and texture on either side: is it of a thing that was drawn?"""
    palettes: Floats
    """The colours of each example. With none, `looks` is unused."""

    def detect(self, rgb: Pixels) -> tuple[Ridges, Floats]:
        ridges, features = candidates(self.coarse, self.fine, measure_contrast(rgb))
        odds = self.shape.predict(features[:SHAPE_FEATURES].T)
        if len(self.palettes):
            trust = self._trust_in_looks(rgb)
            odds += trust * self.looks.predict(features.T) + (1 - trust) * _STRANGENESS
        return ridges, chance(odds)

    def _trust_in_looks(self, rgb: Pixels) -> float:
        """Colours from a few examples hold for scenes like theirs, and less for others."""
        likeness = np.minimum(self.palettes, palette(rgb)).sum(axis=1).max()
        least = (len(self.palettes) + 4) / (len(self.palettes) + 19)
        return float(np.interp(likeness, (0.35, 0.7), (least, 1)))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {"method": np.array("learned"), "size": np.array(self.size)}
        for stage in _FEATURES:
            arrays |= getattr(self, stage).to_arrays(f"{stage}_")
        return {**arrays, "palettes": self.palettes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        palettes = arrays["palettes"]
        if palettes.shape[1:] != (_PALETTE_SIDE**3,) or not np.isfinite(palettes).all():
            raise VidbwError("its palettes are damaged")
        forests = {
            stage: BoostedTrees.from_arrays(arrays, f"{stage}_", feature_count=count)
            for stage, count in _FEATURES.items()
        }
        return cls(int(arrays["size"]), palettes=palettes, **forests)


@cache
def artificial_model() -> LearnedModel:
    """The model of the artificial scenes. `python -m vidbw.contouring.rebuild` makes it."""
    with files(__package__).joinpath(PATTERNS_FILE).open("rb") as file:
        return LearnedModel.from_arrays(np.load(file))


def candidates(
    coarse: BoostedTrees, fine: BoostedTrees, contrast: Contrast
) -> tuple[Ridges, Floats]:
    """Return the ridges that the first two stages find, with features for the third."""
    strength = blur(chance(_predict(fine, fine_features(coarse, contrast)) + 1), 1)
    ridges = find_ridges(strength, _FAINTEST_RIDGE)
    return ridges, describe_ridges(strength, contrast, ridges)


def fine_features(coarse: BoostedTrees, contrast: Contrast) -> Floats:
    """Complete the fine features with the coarse verdict, and with how much it peaks."""
    odds = _predict(coarse, contrast.coarse)
    found = chance(odds + 1)
    planes = contrast.fine
    planes[0] = resized(odds, planes.shape[1:])
    planes[1] = resized(found / (blur(found, 1.2) + 1e-4), planes.shape[1:])
    return planes


def palette(rgb: Pixels) -> Floats:
    """The share of the picture in each cell of a coarse grid of colours."""
    lab = cv2.cvtColor(np.ascontiguousarray(rgb[::4, ::4]), cv2.COLOR_RGB2Lab).reshape(-1, 3)
    light, opponents = lab[:, 0].astype(int) * _PALETTE_SIDE // 256, lab[:, 1:]
    red, yellow = np.digitize(opponents, 128 + np.array([-16, -5, 5, 14, 28])).T
    cells = (light * _PALETTE_SIDE + red) * _PALETTE_SIDE + yellow
    return (np.bincount(cells, minlength=_PALETTE_SIDE**3) / len(cells)).astype(np.float32)


def _predict(forest: BoostedTrees, planes: Floats) -> Floats:
    return forest.predict(planes.reshape(len(planes), -1).T).reshape(planes.shape[1:])


def chance(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-odds.clip(-30, 30))))
