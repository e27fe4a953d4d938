"""The run loop that every job shares: open the source, stage the outputs, write each frame."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from vidbw.errors import CannotGoOn, StoppedEarly, VidbwError
from vidbw.io.file_source import FileSource
from vidbw.io.sinks import Sink
from vidbw.io.sources import open_source
from vidbw.io.staging import Staging
from vidbw.jobs.job import Job, Options, Progress, Result, output_target
from vidbw.settings.effects import RunContext, warn_of_no_effect
from vidbw.settings.media import MediaOptions
from vidbw.settings.track import OutlineOptions, TrackOptions

Item = TypeVar("Item")

# Imported by name, so that a job loads only the libraries of its own command.
_PROCESSORS = {
    "stylize": "vidbw.jobs.stylize:StylizeProcessor",
    "contours": "vidbw.jobs.contours:ContoursProcessor",
    "track": "vidbw.jobs.track:TrackProcessor",
}


class Processor(ExitStack, Generic[Options, Item]):
    """A command's part of a job: an `Item` for each frame, and how the outputs take it."""

    def __init__(self, job: Job[Options], source: FileSource, staging: Staging) -> None:
        super().__init__()
        self.job, self.options, self.source, self.staging = job, job.options, source, staging
        self._sinks: dict[Callable[[Item], object], list[Sink[Any]]] = {}

    @abstractmethod
    def open_outputs(self) -> None:
        """Stage the job's `targets` and no others, so that a bad name shows before any work."""

    @abstractmethod
    def process_frames(self) -> Generator[Item, None, None]:
        """Learn and save any model, and yield the result for each frame of the range, in order."""

    def add_sink(self, sink: Sink[Any], convert: Callable[[Item], object]) -> None:
        """Have `write` give the sink `convert(result)`. The sink is closed with the processor."""
        self._sinks.setdefault(convert, []).append(self.enter_context(sink))

    def write(self, result: Item) -> None:
        """Give one frame's result to every output. Sinks with the same `convert` share one call."""
        for convert, sinks in self._sinks.items():
            converted = convert(result)
            for sink in sinks:
                sink.write(converted)

    def finish(self, frames: int) -> str:
        """Write what needs all the `frames`, and return the findings to show, if any."""
        return ""


def process(job: Job[MediaOptions], progress: Progress, staging: Staging | None) -> Result:
    """Do the work of `vidbw.jobs.run`, which documents the arguments."""
    source = _open_source(job)
    staging = staging or Staging(overwrite=job.options.overwrite, inputs=job.inputs)
    make_processor = resolve_name(_PROCESSORS[job.options.command])
    with staging, make_processor(job, source, staging) as processor:
        processor.open_outputs()
        with closing(processor.process_frames()) as results:
            done, stop = write_frames(
                source, results, processor.write, lambda done: progress(done, source.expected)
            )
        summary = processor.finish(done)
    if stop:
        raise StoppedEarly(f"{stop}\nThe outputs hold the {done} frames before it.")
    return Result(done, summary)


def write_frames(
    source: FileSource,
    results: Iterable[Item],
    write: Callable[[Item], object],
    progress: Callable[[int], object],
) -> tuple[int, str]:
    """Write each frame's result, until the end or a change of view, and report how many are done.

    Returns:
        The number of frames written, and the message that says why it stopped early, if it did.

    Raises:
        VidbwError: Not even one frame was written.
    """
    done, stop = 0, ""
    progress(0)
    try:
        for done, result in enumerate(results, 1):
            write(result)
            progress(done)
    except CannotGoOn as cause:
        stop = f"{source.path}: {cause}"
    if not done:
        raise VidbwError(stop or f"{source.path}: no frame can be read.")
    return done, stop


def _open_source(job: Job[MediaOptions]) -> FileSource:
    """Open a job's source, and warn of the settings that can do nothing to it."""
    options = job.options
    targets = [output_target(output, options.command) for output in job.outputs]
    contents = {target.content for target in targets}
    has_people = isinstance(options, TrackOptions) or (
        isinstance(options, OutlineOptions) and options.is_taught
    )
    is_timed = has_people or "video" in contents or options.has_timed_range
    source = open_source(job.source, options, is_timed=is_timed)
    run = RunContext(
        suffixes=frozenset(target.suffix for target in targets),
        makes_pixels=not contents.isdisjoint(("video", "still")),
        makes_curves="curves" in contents,
        is_still=source.is_still,
        has_own_rate=source.states_rate,
        is_timed=is_timed,
        has_people=has_people,
        has_mask=source.alpha is not None,
        has_model=bool(getattr(options, "model", None)),
    )
    if targets:  # A job without outputs only saves a model, with the other jobs' settings.
        warn_of_no_effect(options, run, as_flags=True)
    return source
