"""The tracking loop: segment and detect in each frame, and link what they find into tracks."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from vidbw.errors import UsageError
from vidbw.frames import Frame, Size, checked_pixels
from vidbw.networks import NetworkUnavailable
from vidbw.outlines import Outline, TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.tracking.attention import Attention, is_ignored, say_unavailable
from vidbw.tracking.hints import Reader, find_hints
from vidbw.tracking.identities import Shapes, TemplateLinker
from vidbw.tracking.model import TrackModel
from vidbw.tracking.parts import Detection, Detector, Evidence, ForegroundSegmenter, Hint, Linker
from vidbw.tracking.segmentation import SegmentationModel, Segmenter, ViewChanged
from vidbw.tracking.segmentation.model import check_shape


@dataclass(frozen=True)
class TrackerParts:
    """The parts of a tracker; `vidbw.tracking.parts` says what each must do.

    The segmenter and the linker keep state, so they are given as classes or other factories, and
    each pass over the frames makes its own.
    """

    segmenter: Callable[[SegmentationModel], ForegroundSegmenter] = Segmenter
    detector: Detector | None = None
    linker: Callable[[Shapes, Size, Sequence[Outline], Sequence[Hint]], Linker] = TemplateLinker


DEFAULT_PARTS = TrackerParts()


class Tracker:
    """Tracks one run of frames."""

    def __init__(
        self,
        model: TrackModel,
        outlines: Sequence[Outline] = (),
        parts: TrackerParts = DEFAULT_PARTS,
    ) -> None:
        """Make a tracker that has seen no frame.

        Args:
            model: What was learned of the view.
            outlines: Their objects keep the ids and labels given there.
            parts: Another segmenter or linker, or a detector.
        """
        for outline in outlines:
            check_shape(f"the outline of frame {outline.frame}", outline.ids.shape, model.size)
        self.model, self.outlines, self._parts = model, outlines, parts
        self._segmenter = parts.segmenter(model.segmentation)
        self._linker = parts.linker(model.shapes, model.size, outlines, ())
        self._view_change: ViewChanged | None = None
        self._attention = None
        if model.kinds and not parts.detector:
            self._attention = Attention(model.shapes, model.kinds, model.segmentation.ignore)

    def run(self, frames: Iterable[Frame]) -> Generator[TrackedFrame, None, None]:
        """Track all the `frames`, with the segmenter and the detector on a second thread.

        Yields:
            The frames in order, each some seconds of footage after it was read.

        Raises:
            ViewChanged: The camera moved. The frames before the move have been yielded.
        """
        try:
            for frame, evidence in map_ahead(self._observe, frames):
                yield from self._linker.update(frame, evidence)
        except ViewChanged as change:
            yield from self._finish_before(change)
            raise
        yield from self._linker.finish()

    def update(self, frame: Frame) -> list[TrackedFrame]:
        """Take the next `frame`. Its array is kept until it is returned, so do not write to it.

        Returns:
            The frames whose look-ahead it completes. If it shows another view, that is all the
            earlier ones, and the next call raises `ViewChanged`.
        """
        if self._view_change:
            raise self._view_change
        try:
            return list(self._linker.update(*self._observe(frame)))
        except ViewChanged as change:
            self._view_change = change
            return list(self._finish_before(change))

    def finish(self) -> list[TrackedFrame]:
        """Return the frames that are still waiting for their look-ahead."""
        if self._view_change:
            raise self._view_change
        return list(self._linker.finish())

    def trace_outlined(self, read: Reader, start: int = 0) -> None:
        """Before tracking, find where the outlined objects enter, so their ids hold from there.

        Args:
            read: Gives the frames from one number up to another, which is excluded.
            start: The number of the frame at which tracking will begin.
        """

        def trial(outline: Outline, first: int, end: int) -> tuple[Iterator[TrackedFrame], Linker]:
            tracker = Tracker(self.model, [outline], self._parts)
            return tracker.run(read(first, end)), tracker._linker

        hints = find_hints(self.outlines, start, trial)
        self._linker = self._parts.linker(self.model.shapes, self.model.size, self.outlines, hints)

    def _observe(self, frame: Frame) -> tuple[Frame, Evidence]:
        frame = replace(frame, pixels=checked_pixels(frame.pixels))
        foreground, camera = self._segmenter.segment(frame)
        ignore = self.model.segmentation.ignore
        evidence = Evidence(foreground, camera=camera, ignore=ignore)
        if self._parts.detector:
            found = _detect(self._parts.detector, frame)
            kept = [it for it in found if not is_ignored(it, ignore)]
            evidence = evidence._replace(detections=kept, searched=bool(found))
        elif attention := self._attention:
            try:
                if (seen := attention.look(frame, foreground)) is not None:
                    evidence = evidence._replace(
                        detections=seen, searched=True, others=attention.others
                    )
            except NetworkUnavailable as error:
                say_unavailable(error)
                self._attention = None
        return frame, evidence

    def _finish_before(self, change: ViewChanged) -> Iterator[TrackedFrame]:
        """A change takes a few frames to be sure of, and those are not delivered."""
        return takewhile(lambda done: done.frame.number < change.frame, self._linker.finish())


def _detect(detector: Detector, frame: Frame) -> list[Detection]:
    """The user's detections, without the empty and non-finite boxes that networks can give."""
    found = detector(frame)
    try:
        return [it for it in found if _has_area(*it.box) and math.isfinite(it.score)]
    except (TypeError, AttributeError):
        raise UsageError("a detector returns Detections, each with a box of four numbers") from None


def _has_area(left: float, top: float, width: float, height: float) -> bool:
    return math.isfinite(left + top + width + height) and width > 0 and height > 0
