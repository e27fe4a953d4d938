"""What is learned about one camera, and its form as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame, Mask, Pixels, Size
from vidbw.imaging import resize, resize_mask
from vidbw.learner import BoostedTrees
from vidbw.tracking.segmentation.alignment import align_samples
from vidbw.tracking.segmentation.background_initialisation import initialise_background
from vidbw.tracking.segmentation.background_model import BackgroundModel
from vidbw.tracking.segmentation.features import FEATURE_COUNTS
from vidbw.tracking.segmentation.tuning import SIZING
from vidbw.tracking.segmentation.view_changes import ViewChanged

_KEYS = ("pixels", "noise", "unseen", "cover", "ignore", "tightness")
"""In saved models: the fields of the background model, `ignore` and the boundary threshold."""


@dataclass(frozen=True, eq=False)
class SegmentationModel:
    """A background model, and the classifier that tells foreground from it."""

    background: BackgroundModel
    stages: tuple[BoostedTrees, ...]
    """The classifier: its first stage and its auto-context stage."""
    boundary_threshold: float
    """Where in a blurred edge masks end. 0.5 is the middle, and more is tighter."""
    ignore: Mask
    """The pixels that are never foreground, at the full size of a frame."""

    @property
    def size(self) -> Size:
        """The full size of the footage that the model serves."""
        return Size.of(self.ignore)

    def background_image(self) -> Pixels:
        """Show the scene with nobody in it.

        Returns:
            A new RGB image of the full size.
        """
        return resize(self.background.image, self.size, "halving").copy()

    def fitted_to(self, samples: Sequence[Frame], ignore: Mask | None = None) -> Self:
        """Adapt the model to another recording of the same view.

        Args:
            samples: Frames spread through that recording, of any size.
            ignore: A full-size mask that replaces the model's own.

        Returns:
            A model with the same classifier and, given enough samples, their background.

        Raises:
            ViewChanged: No sample shows the model's view.
            UsageError: `ignore` has another size.
        """
        ignore = self.ignore if ignore is None else checked_ignore(ignore, self.size)
        reference, images = self.background.image, [sample.pixels for sample in samples]
        exclude = resize_mask(ignore, Size.of(reference))
        aligned = [pixels for pixels, _ in align_samples(images, reference, exclude)]
        if samples and not aligned:
            raise ViewChanged(samples[0].number, "the footage shows another scene than the model")
        if len(aligned) < SIZING.min_refit_samples:
            return replace(self, ignore=ignore)
        background, _ = initialise_background([reference, *aligned], [])
        return replace(self, background=background, ignore=ignore)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Give the model the form in which it is saved.

        Returns:
            The arrays by name.
        """
        model, threshold = self.background, np.array(self.boundary_threshold)
        values = model.image, model.noise, model.unobserved, model.occluders, self.ignore, threshold
        arrays: dict[str, NDArray[Any]] = dict(zip(_KEYS, values, strict=True))
        for index, stage in enumerate(self.stages):
            arrays |= stage.to_arrays(f"stage{index}_")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild a saved model.

        Args:
            arrays: What `to_arrays` returned.

        Returns:
            The model, which shares no memory with `arrays`.

        Raises:
            VidbwError: An array is missing or damaged.
        """
        try:
            values = [np.array(arrays[key], order="C") for key in _KEYS]
        except KeyError as missing:
            raise VidbwError(f"it lacks the array {missing}") from None
        image, noise, unobserved, occluders, ignore, threshold = values
        # The kernels check no bounds.
        is_valid = (
            [value.dtype for value in values] == [np.uint8, np.float32, bool, np.uint8, bool, float]
            and unobserved.ndim == ignore.ndim == 2
            and 0 < unobserved.size <= ignore.size
            and image.shape == occluders.shape == (*unobserved.shape, 3)
            and noise.shape == (2, *unobserved.shape)
            and ((noise > 0.1) & (noise < 1000)).all()
            and threshold.shape == ()
            and 0 < threshold < 1
        )
        if not is_valid:
            raise VidbwError("its background model is damaged")
        stages = tuple(
            BoostedTrees.from_arrays(arrays, f"stage{index}_", feature_count=count)
            for index, count in enumerate(FEATURE_COUNTS)
        )
        background = BackgroundModel(image, noise, unobserved, occluders)
        return cls(background, stages, float(threshold), ignore)


def checked_ignore(ignore: Mask, size: Size) -> Mask:
    """Return a caller's mask as contiguous booleans, or raise `UsageError` for another size."""
    check_shape("the region to ignore", np.shape(ignore), size)
    return np.ascontiguousarray(ignore, np.bool_)


def check_shape(what: str, shape: tuple[int, ...], size: Size) -> None:
    """Raise a `UsageError` that names `what`, unless an array's `shape` is that of `size`."""
    if shape != size.shape:
        found = "x".join(map(str, reversed(shape)))
        raise UsageError(f"{what} is {found}, but the outlined footage is {size}")
