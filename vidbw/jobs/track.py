"""Run `vidbw track` on files. One pass over the source feeds every output."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from vidbw.errors import UsageError
from vidbw.frames import Frame
from vidbw.io.exports.coco import CocoWriter
from vidbw.io.exports.cvat import CvatWriter
from vidbw.io.exports.masks import palette_indices, write_mask
from vidbw.io.exports.tables import EventsWriter, MotWriter, SightingsWriter, SummaryWriter
from vidbw.io.exports.track_report import TrackReport
from vidbw.io.exports.writer import TrackWriter
from vidbw.io.file_source import FileSource
from vidbw.io.outputs import checked_target
from vidbw.io.sinks import open_file_sink, open_sink
from vidbw.io.staging import Staging
from vidbw.io.stills import write_still
from vidbw.io.track_models import encode_track_model
from vidbw.jobs.job import Job
from vidbw.jobs.processing import Processor
from vidbw.jobs.tracked import tracker_setup
from vidbw.outlines import TrackedFrame
from vidbw.settings.track import TrackOptions, parse_named_points
from vidbw.tracking.counting import Counter, Event
from vidbw.tracking.overlay import Overlay
from vidbw.tracking.paths import PathsPicture
from vidbw.tracking.summary import TrackSummary

_WRITERS: dict[str, Callable[[Path, FileSource], TrackWriter]] = {
    ".txt": MotWriter,
    ".json": CocoWriter,
    ".xml": CvatWriter,
    ".csv": SightingsWriter,
}


class TrackProcessor(Processor[TrackOptions, TrackedFrame]):
    def __init__(self, job: Job[TrackOptions], source: FileSource, staging: Staging) -> None:
        super().__init__(job, source, staging)
        self._counter = _counter(job.options, source)
        self._overlay, self._report = Overlay(self._counter), TrackReport(self._counter)
        self._paths: PathsPicture | None = None
        self._writers: list[TrackWriter] = []
        self._stills: list[Path] = []

    def open_outputs(self) -> None:
        options, source, staging = self.options, self.source, self.staging
        for output in self.job.outputs:
            target = checked_target(output)
            if target.content == "video":
                self.add_sink(open_sink(output, source, staging), self._overlay_frame)
            elif target.content == "tracks":
                writer = _WRITERS[target.suffix](staging.add_file(output), source)
                self._writers.append(self.enter_context(writer))
            elif target.pattern:
                self.add_sink(open_file_sink(output, source, staging, write_mask), _mask_frame)
            else:
                self._stills.append(staging.add_file(output))
        named = options.save_model, options.summary, options.events
        self._model, summary, events = (path and staging.add_file(path) for path in named)
        self._summary = summary and self.enter_context(SummaryWriter(summary))
        self._events = events and self.enter_context(EventsWriter(events))

    def process_frames(self) -> Generator[TrackedFrame, None, None]:
        """Learn or load the tracker's model, save it if asked, and yield each tracked frame."""
        setup = tracker_setup(self.source, self.options)
        for writer in self._writers:
            if isinstance(writer, CvatWriter):
                writer.outlined = {outline.frame for outline in setup.outlines}
        if self._model:
            self._model.write_bytes(encode_track_model(setup.model))
        if self._stills:
            self._paths = PathsPicture(setup.model.background_image)
        yield from setup.track()

    def write(self, tracked: TrackedFrame) -> None:
        self._record(self._counter.update(tracked), self._report.update(tracked))
        super().write(tracked)
        for writer in self._writers:
            writer.write(tracked)
        if self._paths:
            self._paths.add(tracked)

    def finish(self, frames: int) -> str:
        self._record(self._counter.finish(), self._report.finish())
        if self._paths:
            for path in self._stills:
                write_still(path, self._paths.picture(self._counter))
        return self._report.text(self.source.path.name, frames)

    def _overlay_frame(self, tracked: TrackedFrame) -> Frame:
        return replace(tracked.frame, pixels=self._overlay.draw(tracked))

    def _record(self, events: Sequence[Event], tracks: Iterable[TrackSummary]) -> None:
        self._report.add_events(events)
        for event in events:
            if self._events:
                self._events.write(event)
        for track in tracks:
            if self._summary:
                self._summary.write(track)


def _mask_frame(tracked: TrackedFrame) -> Frame:
    return replace(tracked.frame, pixels=palette_indices(tracked.ids))


def _counter(options: TrackOptions, source: FileSource) -> Counter:
    counter = Counter(
        parse_named_points(options.line, "line"), parse_named_points(options.zone, "zone")
    )
    width, height = source.size
    for region in counter.regions:
        xs, ys = zip(*region.points, strict=True)
        if max(xs) <= 1 or max(ys) <= 1 or min(xs) >= width or min(ys) > height:
            raise UsageError(
                f"{source.path}: {region.name!r} lies outside the {source.size} picture. "
                "Give its points in pixels from the top left corner."
            )
    return counter
