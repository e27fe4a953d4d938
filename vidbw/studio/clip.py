"""An open clip, with what is slow to find out about it."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame, Pixels
from vidbw.io.file_source import FileSource
from vidbw.io.publishing import stamp
from vidbw.io.sources import open_source
from vidbw.jobs.subject import read_subject
from vidbw.jobs.tracked import ignored_area
from vidbw.outlines import TrackedFrame
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.track import OutlineOptions
from vidbw.studio.frame_cache import FrameCache
from vidbw.studio.work import Work
from vidbw.tracking.setup import TrackerSetup, learning_samples, set_up_tracker

Value = TypeVar("Value")


class LastValue(Generic[Value]):
    """The last value made. Whoever asks while it is being made waits for it."""

    def __init__(self) -> None:
        self._last: tuple[object, Value] | None = None
        self._lock = Lock()

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        """Return the kept value if it has this `key`, and otherwise `make` one."""
        with self._lock:
            if self._last is None or self._last[0] != key:
                self._last = key, make()
            return self._last[1]


class Clip:
    """A source, with its latest frames, samples and tracker set-up kept between requests."""

    def __init__(self, path: Path) -> None:
        self.whole = open_source(path)
        self.cache = FrameCache(self.whole)
        self._chosen = LastValue[FileSource]()
        self._samples = LastValue[list[Frame]]()
        self._setup = LastValue[TrackerSetup]()
        self._tracked = LastValue[TrackedFrame]()
        self._subject = LastValue[Pixels | None]()

    def subject(self, options: StylizeOptions) -> Pixels | None:
        """Return a photograph's subject. It is found again only if what marks it has changed."""
        stamps = [stamp(str(path)) for path in options.paths("input")]
        key = options.subject, stamps, options.asks_for_subject, options.takes_alpha

        def find() -> Pixels | None:
            request = read_subject(self.whole, options)
            return request.coverage(self.cache.frame(0).pixels, self.whole.path.name)

        return self._subject.get(key, find)

    def chosen(self, work: Work) -> FileSource:
        """The source as the job will open it."""
        if work.size != self.whole.size:
            raise UsageError(f"{self.whole.path}: the file has changed. Reload the page.")
        values = work.media_options()
        if not values:
            return self.whole
        return self._chosen.get(
            values, lambda: open_source(self.whole.path, MediaOptions.of(**values))
        )

    def samples(self, source: FileSource) -> list[Frame]:
        """Return the frames of the source's range that the tracker learns from."""
        return self._samples.get(source.range, lambda: learning_samples(source))

    def frames_from(self, first: int, work: Work) -> Generator[Frame, None, None]:
        """Yield the frames from number `first` to the end of the work's range, or of the clip."""
        source = self.chosen(work)
        return source.frames(first, _end_after(first, source))

    def tracked_from(self, first: int, work: Work) -> Generator[TrackedFrame, None, None]:
        """Yield the same frames, tracked with what the whole job would learn."""
        if not work.outlines:
            raise UsageError("Outline the people in one frame first.")
        source = self.chosen(work)

        def set_up() -> TrackerSetup:
            areas = OutlineOptions.of(ignore=work.region_texts("ignore")).ignore
            ignore, samples = ignored_area(areas, source), self.samples(source)
            return set_up_tracker(source, work.painted_outlines(), ignore=ignore, samples=samples)

        yield from self._setup.get(_setup_key(work), set_up).track(first, _end_after(first, source))

    def tracked_at(self, number: int, work: Work) -> TrackedFrame:
        """Return one frame, tracked from there."""

        def track() -> TrackedFrame:
            with closing(self.tracked_from(number, work)) as frames:
                for tracked in frames:
                    return tracked
            raise VidbwError(f"{self.whole.path}: frame {number} cannot be read.")

        return self._tracked.get((number, _setup_key(work)), track)


def _end_after(first: int, source: FileSource) -> int | None:
    end = source.range[1]
    return end if end and first < end else None


def _setup_key(work: Work) -> object:
    """All that the tracker's learning depends on."""
    return work.outlines, work.names, work.region_texts("ignore"), work.media_options()
