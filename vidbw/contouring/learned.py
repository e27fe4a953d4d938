"""The learned detector: a cascade of boosted trees, each stage of which sees the one before."""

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
from vidbw.contouring.ridges import Ridges, find_ridges
from vidbw.contouring.tuning import TUNING
from vidbw.errors import VidbwError
from vidbw.frames import Floats, Pixels, Size
from vidbw.imaging import gaussian, resize
from vidbw.learner import BoostedTrees, sigmoid

PATTERNS_FILE = "artificial.npz"
_PALETTE_SIDE = 6
_STAGES = {"coarse": "coarse_", "fine": "fine_", "shape": "shape_", "appearance": "looks_"}
"""The prefix of each stage's arrays in a saved model."""


@dataclass(frozen=True, eq=False)
class LearnedModel:
    size: int
    coarse: BoostedTrees
    """Is there a contour near here? Asked at half the resolution."""
    fine: BoostedTrees
    """Which pixel exactly?"""
    shape: BoostedTrees
    """How much of a contour is this ridge, given its neighbours and the regions that it parts?"""
    appearance: BoostedTrees
    """A correction by the colour and texture on either side: is it of a thing that was drawn?"""
    palettes: Floats
    """The colours of each example. With none, `appearance` is unused."""

    def detect(self, rgb: Pixels) -> tuple[Ridges, Floats]:
        """Return a working picture's ridges, and the probability that each point is a contour."""
        ridges, features = candidates(self.coarse, self.fine, measure_contrast(rgb))
        log_odds = self.shape.predict(features[:SHAPE_FEATURES].T)
        if len(self.palettes):
            weight = self._appearance_weight(rgb)
            unfamiliar = (1 - weight) * TUNING.unfamiliar_log_odds
            log_odds += weight * self.appearance.predict(features.T) + unfamiliar
        return ridges, sigmoid(log_odds)

    def _appearance_weight(self, rgb: Pixels) -> float:
        """Colours from a few examples hold for scenes like theirs, and less for others."""
        overlap = np.minimum(self.palettes, palette(rgb)).sum(axis=1).max()
        least = (len(self.palettes) + 4) / (len(self.palettes) + 19)
        return float(np.interp(overlap, TUNING.palette_overlap, (least, 1)))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the arrays of a saved model, by name."""
        arrays = {"method": np.array("learned"), "size": np.array(self.size)}
        for stage, prefix in _STAGES.items():
            arrays |= getattr(self, stage).to_arrays(prefix)
        return {**arrays, "palettes": self.palettes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild the model from `to_arrays`, or raise a VidbwError if they are damaged."""
        palettes = arrays["palettes"]
        if palettes.shape[1:] != (_PALETTE_SIDE**3,) or not np.isfinite(palettes).all():
            raise VidbwError("its palettes are damaged")
        counts = COARSE_FEATURES, FINE_FEATURES, SHAPE_FEATURES, CONTEXT_FEATURES
        stages = {
            stage: BoostedTrees.from_arrays(arrays, prefix, feature_count=count)
            for (stage, prefix), count in zip(_STAGES.items(), counts, strict=True)
        }
        return cls(int(arrays["size"]), palettes=palettes, **stages)


@cache
def artificial_model() -> LearnedModel:
    """The model of the artificial scenes. `python -m vidbw.contouring.rebuild` makes it."""
    with files(__package__).joinpath(PATTERNS_FILE).open("rb") as file:
        return LearnedModel.from_arrays(np.load(file))


def candidates(
    coarse: BoostedTrees, fine: BoostedTrees, contrast: Contrast
) -> tuple[Ridges, Floats]:
    """Return the ridges that the first two stages find, with features for the third."""
    strength = gaussian(sigmoid(_predict(fine, fill_fine_features(coarse, contrast)) + 1), 1)
    ridges = find_ridges(strength, TUNING.min_ridge)
    return ridges, describe_ridges(strength, contrast, ridges)


def fill_fine_features(coarse: BoostedTrees, contrast: Contrast) -> Floats:
    """Write the coarse prediction, and how much it peaks, into `contrast.fine`; return that."""
    log_odds = _predict(coarse, contrast.coarse)
    found = sigmoid(log_odds + 1)
    planes, size = contrast.fine, Size.of(contrast.fine[0])
    planes[0] = resize(log_odds, size, "bilinear")
    planes[1] = resize(found / (gaussian(found, 1.2) + 1e-4), size, "bilinear")
    return planes


def palette(rgb: Pixels) -> Floats:
    """Return a coarse Lab histogram of the picture, which adds up to 1."""
    lab = cv2.cvtColor(np.ascontiguousarray(rgb[::4, ::4]), cv2.COLOR_RGB2Lab).reshape(-1, 3)
    light, opponents = lab[:, 0].astype(int) * _PALETTE_SIDE // 256, lab[:, 1:]
    red, yellow = np.digitize(opponents, 128 + np.array([-16, -5, 5, 14, 28])).T
    cells = (light * _PALETTE_SIDE + red) * _PALETTE_SIDE + yellow
    return (np.bincount(cells, minlength=_PALETTE_SIDE**3) / len(cells)).astype(np.float32)


def _predict(trees: BoostedTrees, planes: Floats) -> Floats:
    return trees.predict(planes.reshape(len(planes), -1).T).reshape(planes.shape[1:])
