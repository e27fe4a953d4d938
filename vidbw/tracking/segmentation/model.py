"""What is learned about one camera, as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame, Mask, Pixels, Size
from vidbw.learner import BoostedTrees
from vidbw.tracking.segmentation.classifier import FEATURE_COUNTS
from vidbw.tracking.segmentation.emptying import survey
from vidbw.tracking.segmentation.footage import matched
from vidbw.tracking.segmentation.imaging import resized, resized_mask
from vidbw.tracking.segmentation.scene import Scene
from vidbw.tracking.segmentation.view import ViewChanged

_FEWEST_SAMPLES = 4


@dataclass(frozen=True, eq=False)
class SegmentationModel:
    """The empty scene, the forests that tell objects from it, and the regions to leave out."""

    scene: Scene
    stages: tuple[BoostedTrees, ...]
    tightness: float
    ignore: Mask
    """At the full size of a frame."""

    @property
    def size(self) -> Size:
        return Size.of(self.ignore)

    def background_image(self) -> Pixels:
        return resized(self.scene.pixels, self.size.shape).copy()

    def fitted_to(self, samples: Sequence[Frame], ignore: Mask | None = None) -> Self:
        """Return the model for another recording of the same view, with that one's empty scene."""
        ignore = self.ignore if ignore is None else checked_ignore(ignore, self.size.shape)
        left_out = resized_mask(ignore, self.scene.pixels.shape)
        found = matched([sample.pixels for sample in samples], self.scene.pixels, left_out)
        pictures = [pixels for pixels, _ in found]
        if samples and not pictures:
            raise ViewChanged(samples[0].number, "the footage shows another scene than the model")
        if len(pictures) < _FEWEST_SAMPLES:
            return replace(self, ignore=ignore)
        return replace(self, scene=survey([self.scene.pixels, *pictures], []).scene, ignore=ignore)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        scene = self.scene
        arrays: dict[str, NDArray[Any]] = {
            "pixels": scene.pixels,
            "noise": scene.noise,
            "unseen": scene.unseen,
            "cover": scene.cover,
            "ignore": self.ignore,
            "tightness": np.array(self.tightness),
        }
        for index, stage in enumerate(self.stages):
            arrays |= stage.to_arrays(f"stage{index}_")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        try:
            parts = [
                np.array(arrays[name], order="C")
                for name in ("pixels", "noise", "unseen", "cover", "ignore")
            ]
            tightness = arrays["tightness"]
        except KeyError as missing:
            raise VidbwError(f"it lacks the array {missing}") from None
        pixels, noise, unseen, cover, ignore = parts
        # The kernels check no bounds.
        sound = (
            [part.dtype for part in parts] == [np.uint8, np.float32, np.bool_, np.uint8, np.bool_]
            and unseen.ndim == ignore.ndim == 2
            and 0 < unseen.size <= ignore.size
            and pixels.shape == cover.shape == (*unseen.shape, 3)
            and noise.shape == (2, *unseen.shape)
            and ((noise > 0.1) & (noise < 1000)).all()
            and tightness.shape == ()
            and tightness.dtype == np.float64
            and 0 < tightness < 1
        )
        if not sound:
            raise VidbwError("its empty scene is damaged")
        stages = tuple(
            BoostedTrees.from_arrays(arrays, f"stage{index}_", feature_count=count)
            for index, count in enumerate(FEATURE_COUNTS)
        )
        return cls(Scene(pixels, noise, unseen, cover), stages, float(tightness), ignore)


def checked_ignore(ignore: Mask, size: tuple[int, ...]) -> Mask:
    check_size("the region to ignore", np.shape(ignore), size)
    return np.ascontiguousarray(ignore, np.bool_)


def check_size(what: str, found: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if found != wanted:
        sizes = ("x".join(map(str, size[::-1])) for size in (found, wanted))
        raise UsageError("{} is {}, but the outlined footage is {}".format(what, *sizes))
