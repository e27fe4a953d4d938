"""An open clip, with what is slow to find out about it."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame
from vidbw.io.source import Source
from vidbw.io.sources import open_source
from vidbw.jobs.tracked import ignored_area, learning_samples
from vidbw.outlines import TrackedFrame
from vidbw.settings.media import MediaOptions
from vidbw.settings.track import OutlineOptions
from vidbw.studio.reel import Reel
from vidbw.studio.work import Work
from vidbw.tracking.tracker import Tracker, TrackModel, ViewChanged, learn_tracker

Value = TypeVar("Value")


class Remembered(Generic[Value]):
    """The last value made. Whoever asks while it is being made waits for it."""

    def __init__(self) -> None:
        self._last: tuple[object, Value] | None = None
        self._lock = Lock()

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        with self._lock:
            if self._last is None or self._last[0] != key:
                self._last = key, make()
            return self._last[1]


class Clip:
    def __init__(self, path: Path) -> None:
        self.whole = open_source(path)
        self.reel = Reel(self.whole)
        self._chosen = Remembered[Source]()
        self._samples = Remembered[list[Frame]]()
        self._model = Remembered[TrackModel]()
        self._tracked = Remembered[TrackedFrame]()

    def chosen(self, work: Work) -> Source:
        """The source as the job will open it."""
        if work.size != self.whole.size:
            raise UsageError(f"{self.whole.path}: the file has changed. Reload the page.")
        values = work.media_options()
        if not values:
            return self.whole
        return self._chosen.get(
            values, lambda: open_source(self.whole.path, MediaOptions.of(**values))
        )

    def samples(self, source: Source) -> list[Frame]:
        return self._samples.get(source.range, lambda: learning_samples(source))

    def frames_from(self, first: int, work: Work) -> Generator[Frame, None, None]:
        source = self.chosen(work)
        end = source.range[1]
        return source.frames(first, end if end and first < end else None)

    def tracked_from(self, first: int, work: Work) -> Generator[TrackedFrame, None, None]:
        """Track with what the whole job would learn, but begin at any frame."""
        if not work.outlines:
            raise UsageError("Outline the people in one frame first.")
        source, outlines = self.chosen(work), work.painted_outlines()

        def learn() -> TrackModel:
            areas = OutlineOptions.of(ignore=work.region_texts("ignore")).ignore
            examples = [(self.reel.frame(outline.frame).pixels, outline) for outline in outlines]
            return learn_tracker(examples, self.samples(source), ignored_area(areas, source))

        tracker = Tracker(self._model.get(_lesson(work), learn), outlines)
        tracker.trace_outlined(source.frames, first)
        try:
            with closing(self.frames_from(first, work)) as frames:
                yield from tracker.run(frames)
        except ViewChanged as change:
            raise VidbwError(f"{source.path}: {change}") from None

    def tracked_at(self, number: int, work: Work) -> TrackedFrame:
        def track() -> TrackedFrame:
            with closing(self.tracked_from(number, work)) as frames:
                for tracked in frames:
                    return tracked
            raise VidbwError(f"{self.whole.path}: frame {number} cannot be read.")

        return self._tracked.get((number, _lesson(work)), track)


def _lesson(work: Work) -> object:
    """All that the tracker's learning depends on."""
    return work.outlines, work.names, work.region_texts("ignore"), work.media_options()
