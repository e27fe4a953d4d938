"""What a tracker learns from the outlines, and its form as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.frames import Frame, Mask, Pixels, Size
from vidbw.networks import NetworkUnavailable
from vidbw.outlines import Outline
from vidbw.pipeline import map_ahead
from vidbw.settings.kinds import KINDS, parse_kinds
from vidbw.tracking.attention import is_crowded, recognised_kinds, say_unavailable
from vidbw.tracking.identities import Shapes, learn_shapes
from vidbw.tracking.segmentation import SegmentationModel, learn_scene, segment_still
from vidbw.tracking.tuning import LINKING

_SHAPES_PREFIX, _KINDS = "shapes_", "detector_kinds"


@dataclass(frozen=True, slots=True)
class TrackModel:
    """All that is learned from the outlines; it serves any recording of the same view."""

    segmentation: SegmentationModel
    shapes: Shapes
    kinds: tuple[str, ...] = ()
    """What the built-in detector looks for. It is not run if there are none."""

    @property
    def size(self) -> Size:
        """Of the frames that it was learned on, and can track."""
        return self.segmentation.size

    @property
    def background_image(self) -> Pixels:
        """The view with nobody in it, as RGB."""
        return self.segmentation.background_image()

    def refit(self, samples: Sequence[Frame], ignore: Mask | None = None) -> Self:
        """Adapt to another recording from the same camera.

        Args:
            samples: Frames spread evenly through that recording.
            ignore: True where nothing is to be tracked. None keeps the model's own regions.

        Returns:
            The same classifiers and shapes, with that recording's background model.

        Raises:
            ViewChanged: No sample shows the model's view.
        """
        return replace(self, segmentation=self.segmentation.fitted_to(samples, ignore))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the arrays of a saved model, by their names in the file."""
        shapes = {_SHAPES_PREFIX + name: array for name, array in self.shapes.to_arrays().items()}
        kinds = {_KINDS: np.array(self.kinds)} if self.kinds else {}
        return self.segmentation.to_arrays() | shapes | kinds

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Return the model that gave these `arrays`, or raise `VidbwError` if they are damaged."""
        rest = {name: arrays[name] for name in arrays if not name.startswith(_SHAPES_PREFIX)}
        shapes = {
            name.removeprefix(_SHAPES_PREFIX): arrays[name] for name in arrays if name not in rest
        }
        kinds = tuple(map(str, np.ravel(arrays.get(_KINDS, ()))))
        if not KINDS.keys() >= set(kinds):
            raise VidbwError("its kinds of object are damaged")
        return cls(SegmentationModel.from_arrays(rest), Shapes.from_arrays(shapes), kinds)


def learn_tracker(
    examples: Sequence[tuple[Pixels, Outline]],
    samples: Sequence[Frame],
    ignore: Mask | None = None,
    find: Sequence[str] | None = None,
) -> TrackModel:
    """Learn the background, the pixel classifiers and the objects' shapes.

    Args:
        examples: Each outlined picture with its outline, both of the footage's size.
        samples: Frames spread evenly through the footage. About 48 are enough.
        ignore: True where nothing is to be tracked.
        find: The kinds that the built-in detector is to look for, or () to do without it. By
            default it is used if the objects overlap much, and it knows what they are.

    Returns:
        The model for a `Tracker`.
    """
    model = learn_scene(examples, samples, ignore)
    chosen = samples[:: max(1, round(len(samples) / LINKING.shape_samples))]
    masks = list(map_ahead(lambda sample: segment_still(model, sample.pixels), chosen, threads=2))
    shapes = learn_shapes([outline for _, outline in examples], masks)
    if find is None and is_crowded(shapes, masks):
        try:
            find = recognised_kinds(*max(examples, key=lambda it: np.count_nonzero(it[1].ids)))
        except NetworkUnavailable as error:
            say_unavailable(error)
    return TrackModel(model, shapes, parse_kinds(find))
