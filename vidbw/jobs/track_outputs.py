"""Everything that a track job writes, behind one `write`."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from vidbw.errors import UsageError
from vidbw.frames import Frame
from vidbw.io.exports.coco import CocoWriter
from vidbw.io.exports.cvat import CvatWriter
from vidbw.io.exports.masks import palette_indices, write_mask
from vidbw.io.exports.report import Report
from vidbw.io.exports.tables import EventsWriter, MotWriter, SightingsWriter, SummaryWriter
from vidbw.io.exports.writer import TrackWriter
from vidbw.io.outputs import kind_of
from vidbw.io.sinks import Sink, open_file_sink, open_sink
from vidbw.io.source import Source
from vidbw.io.staging import Staging
from vidbw.io.stills import write_still
from vidbw.io.track_models import encode_track_model
from vidbw.jobs.job import Job
from vidbw.outlines import TrackedFrame
from vidbw.settings.track import TrackOptions
from vidbw.tracking.counting import Counter, Event
from vidbw.tracking.overlay import Overlay
from vidbw.tracking.paths import PathsPicture
from vidbw.tracking.summary import Journey, Journeys
from vidbw.tracking.tracker import Tracker

_WRITERS: dict[str, Callable[[Path, Source], TrackWriter]] = {
    ".txt": MotWriter,
    ".json": CocoWriter,
    ".xml": CvatWriter,
    ".csv": SightingsWriter,
}


class Outputs(ExitStack):
    """Entering it claims every name, so that a clash shows before any work is done."""

    def __init__(
        self, job: Job[TrackOptions], source: Source, staging: Staging, counter: Counter
    ) -> None:
        super().__init__()
        self._job, self._source, self._staging, self._counter = job, source, staging, counter
        self._overlay, self._journeys = Overlay(counter), Journeys()
        self._paths: PathsPicture | None = None
        self._videos: list[Sink[Frame]] = []
        self._masks: list[Sink[Frame]] = []
        self._writers: list[TrackWriter] = []
        self._stills: list[Path] = []
        self.report = Report(counter)

    def __enter__(self) -> Self:
        options = self._job.options
        with ExitStack() as stack:
            for output in self._job.outputs:
                self._open(output, stack)
            self._model = self._staged(options.save_model)
            summary, events = self._staged(options.summary), self._staged(options.events)
            self._summary = summary and stack.enter_context(SummaryWriter(summary))
            self._events = events and stack.enter_context(EventsWriter(events))
            self.push(stack.pop_all())
        return self

    def begin(self, tracker: Tracker) -> None:
        model = tracker.model
        for writer in self._writers:
            if isinstance(writer, CvatWriter):
                writer.outlined = {outline.frame for outline in tracker.outlines}
        if self._model:
            self._model.write_bytes(encode_track_model(model))
        if self._stills:
            self._paths = PathsPicture(model.background_image)

    def write(self, tracked: TrackedFrame) -> None:
        self._record(self._counter.update(tracked), self._journeys.update(tracked))
        if self._videos:
            drawn = replace(tracked.frame, pixels=self._overlay.draw(tracked))
            for sink in self._videos:
                sink.write(drawn)
        for sink in self._masks:
            sink.write(replace(tracked.frame, pixels=palette_indices(tracked.ids)))
        for writer in self._writers:
            writer.write(tracked)
        if self._paths:
            self._paths.add(tracked)

    def finish(self) -> None:
        self._record(self._counter.finish(), self._journeys.finish())
        if self._paths:
            for path in self._stills:
                write_still(path, self._paths.picture(self._counter))

    def _open(self, output: str, stack: ExitStack) -> None:
        kind, source, staging = kind_of(output), self._source, self._staging
        if kind.content == "video":
            self._videos.append(stack.enter_context(open_sink(output, source, staging)))
        elif kind.content == "tracks":
            writer = _WRITERS[kind.suffix](staging.file(kind.path), source)
            self._writers.append(stack.enter_context(writer))
        elif kind.content == "still" and not kind.is_sequence:
            self._stills.append(staging.file(kind.path))
        elif kind.suffix == ".png":
            sink = open_file_sink(output, source, staging, write_mask)
            self._masks.append(stack.enter_context(sink))
        else:
            raise UsageError(
                f"{output}: track cannot write this. Use a video, a .png of the paths, a folder/ "
                "of masks, or .txt, .json, .xml or .csv."
            )

    def _staged(self, path: Path | None) -> Path | None:
        return path and self._staging.file(path)

    def _record(self, events: Iterable[Event], journeys: Iterable[Journey]) -> None:
        for event in events:
            if self._events:
                self._events.write(event)
        for journey in journeys:
            self.report.add(journey)
            if self._summary:
                self._summary.write(journey)
