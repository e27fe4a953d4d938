"""The tracker: segmentation says which pixels move, and identities say whose they are."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from numpy.typing import NDArray

from vidbw.frames import Frame, Mask, Pixels, checked_pixels
from vidbw.outlines import Outline, TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.tracking.identities import Hint, Identifier, Shapes, learn_shapes
from vidbw.tracking.outline_fit import Reader
from vidbw.tracking.segmentation import (
    SegmentationModel,
    Segmenter,
    ViewChanged,
    learn_scene,
    segment_still,
)

__all__ = ["TrackModel", "Tracker", "ViewChanged", "learn_tracker"]

_SHAPE_SAMPLES = 48
_SHAPES_PREFIX = "shapes_"
_FIRST_TRACE = 1000
"""Frames before an outlined one in which its objects' entries are first looked for."""
_HINTS_EACH = 25


@dataclass(frozen=True, slots=True)
class TrackModel:
    """All that is learned from the outlines; it serves any recording of the same view."""

    segmentation: SegmentationModel
    shapes: Shapes

    @property
    def background_image(self) -> Pixels:
        return self.segmentation.background_image()

    def refit(self, samples: Sequence[Frame], ignore: Mask | None = None) -> "TrackModel":
        """Adapt to another recording from the same camera."""
        return replace(self, segmentation=self.segmentation.fitted_to(samples, ignore))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        shapes = {_SHAPES_PREFIX + name: array for name, array in self.shapes.to_arrays().items()}
        return self.segmentation.to_arrays() | shapes

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "TrackModel":
        scene = {name: arrays[name] for name in arrays if not name.startswith(_SHAPES_PREFIX)}
        shapes = {
            name.removeprefix(_SHAPES_PREFIX): arrays[name] for name in arrays if name not in scene
        }
        return cls(SegmentationModel.from_arrays(scene), Shapes.from_arrays(shapes))


def learn_tracker(
    examples: Sequence[tuple[Pixels, Outline]], samples: Sequence[Frame], ignore: Mask | None = None
) -> TrackModel:
    """Learn from outlined pictures, and from frames spread evenly through the footage."""
    scene = learn_scene(examples, samples, ignore)
    outlines = [outline for _, outline in examples]
    chosen = samples[:: max(1, round(len(samples) / _SHAPE_SAMPLES))]
    masks = list(map_ahead(lambda sample: segment_still(scene, sample.pixels), chosen, threads=2))
    return TrackModel(scene, learn_shapes(outlines, masks))


class Tracker:
    """Tracks one run of frames. Objects in `outlines` keep the ids and labels given there."""

    def __init__(self, model: TrackModel, outlines: Sequence[Outline] = ()) -> None:
        self.model = model
        self.outlines = outlines
        self._segmenter = Segmenter(model.segmentation)
        self._identifier = Identifier(model.shapes, model.segmentation.size.shape, outlines)
        self._view_change: ViewChanged | None = None

    def run(self, frames: Iterable[Frame]) -> Generator[TrackedFrame, None, None]:
        """Track all the frames. If the view changes, yield those before and then raise."""
        try:
            for frame, mask in map_ahead(self._segment, frames):
                yield from self._identifier.update(frame, mask)
        except ViewChanged as change:
            yield from self._before(change)
            raise
        yield from self._identifier.finish()

    def update(self, frame: Frame) -> list[TrackedFrame]:
        """Take one frame, and return those whose look-ahead it completes.

        If it shows another view, all the earlier frames are returned and the next call raises.
        """
        if self._view_change:
            raise self._view_change
        try:
            return list(self._identifier.update(*self._segment(frame)))
        except ViewChanged as change:
            self._view_change = change
            return list(self._before(change))

    def finish(self) -> list[TrackedFrame]:
        """Return the frames that are still waiting for their look-ahead."""
        if self._view_change:
            raise self._view_change
        return list(self._identifier.finish())

    def trace_outlined(self, read: Reader, start: int = 0) -> None:
        """Before tracking from `start`, find where the user's objects first appear.

        They then have the user's ids from their entry on, however far off the outlined frame is.
        """
        hints: list[Hint] = []
        traced: set[int] = set()
        for outline in sorted(self.outlines, key=lambda outline: abs(outline.frame - start)):
            names = set() if outline.binary else set(outline.ids[outline.ids > 0].tolist()) - traced
            traced |= names
            if names and outline.frame > start:
                hints += self._trace_back(outline, names, read, start)
            elif names and outline.frame < start:
                hints += self._trace_on(outline, names, read, start)
        self._identifier = Identifier(
            self.model.shapes, self.model.segmentation.size.shape, self.outlines, hints
        )

    def _before(self, change: ViewChanged) -> Iterator[TrackedFrame]:
        """A change takes a few frames to be sure of, and those are not delivered."""
        return takewhile(lambda done: done.frame.number < change.frame, self._identifier.finish())

    def _segment(self, frame: Frame) -> tuple[Frame, Mask]:
        frame = replace(frame, pixels=checked_pixels(frame.pixels))
        return frame, self._segmenter.update(frame)

    def _trace_back(
        self, outline: Outline, names: set[int], read: Reader, start: int
    ) -> list[Hint]:
        """Rehearse an ever longer stretch before the outline, until it holds every entry."""
        length = _FIRST_TRACE
        while True:
            first = max(start, outline.frame - length)
            rehearsal = Tracker(self.model, [outline])
            entries: dict[int, list[Hint]] = defaultdict(list)
            with suppress(ViewChanged):
                for tracked in rehearsal.run(read(first, outline.frame + _HINTS_EACH)):
                    for sighting in tracked.objects:
                        if not sighting.hidden and len(entries[sighting.id]) < _HINTS_EACH:
                            entries[sighting.id].append(Hint(tracked.frame.number, sighting))
            former = rehearsal._identifier.former_ids
            hints = [
                Hint(
                    hint.frame,
                    replace(
                        hint.sighting, id=name, label=outline.labels.get(name, hint.sighting.label)
                    ),
                )
                for name in sorted(names)
                for hint in entries[former.get(name, name)]
            ]
            if first == start or all(hint.frame > first + _HINTS_EACH for hint in hints):
                return hints
            length *= 4

    def _trace_on(self, outline: Outline, names: set[int], read: Reader, start: int) -> list[Hint]:
        """Follow the objects from the outline to `start`, or until they have all left."""
        hints = []
        last_seen = outline.frame
        with suppress(ViewChanged):
            for tracked in Tracker(self.model, [outline]).run(
                read(outline.frame, start + _HINTS_EACH)
            ):
                number = tracked.frame.number
                present = [sighting for sighting in tracked.objects if sighting.id in names]
                if present:
                    last_seen = number
                elif number > last_seen + 10 * _HINTS_EACH:
                    break
                if number >= start:
                    hints += [Hint(number, sighting) for sighting in present]
        return hints
