"""The planner of the command line, batches and the studio: from sources and templates to jobs."""

import os
import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vidbw.errors import UsageError, VidbwError
from vidbw.io.clashes import ClashError, TargetIndex
from vidbw.io.outputs import FRAME_MARK, Target
from vidbw.jobs.globs import Match
from vidbw.jobs.job import Job, output_target
from vidbw.settings.contours import ContoursOptions
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.track import TrackOptions

_PLACEHOLDER = re.compile(r"\{(stem|folder)\}")


class LineError(UsageError):
    """Something wrong at a line of a job file, from 1. Line 0 means that there is no such file."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)


@dataclass(eq=False, slots=True)
class PlannedJob:
    """A job with its paths as text, which is quick to compare, and its place among other jobs."""

    job: Job[MediaOptions]
    line: int
    """In the job file, or 0."""
    source: str
    targets: list[Target]
    extras: list[str]
    """The files that its options name as inputs."""
    needs: list["PlannedJob"] = field(default_factory=list)
    """The earlier jobs that write some of `extras`."""

    def __str__(self) -> str:
        return f"{self.source} (line {self.line})" if self.line else self.source

    def check_needs(self, unwritten: Container["PlannedJob"]) -> None:
        """Raise `VidbwError` if it needs a job that wrote nothing. Any file there is an old one."""
        for need in self.needs:
            if need in unwritten:
                raise VidbwError(f"{self.source}: needs the model that {need} failed to save.")


def plan_jobs(
    sources: Sequence[Match],
    outputs: Sequence[str],
    options: MediaOptions,
    locate: Callable[[str], str] = str,
    line: int = 0,
) -> list[PlannedJob]:
    """Make a job of each source, and one more if a shared model needs a job to save it.

    Args:
        sources: What the user's names and globs matched.
        outputs: Names as `-o` takes them. In these, and in the files that the options name,
            `{stem}` and `{folder}` stand for the source's.
        options: The same for all sources.
        locate: Turns each name, once it is filled in, into the path that the job will use.
        line: Where a job file asks for these jobs.
    """
    for output in outputs:
        check_template(output, options.command)
    boxes = options.detections if isinstance(options, TrackOptions) else None
    if boxes and len(sources) > 1 and not _is_per_source([boxes]):
        raise UsageError(f"{boxes}: detections are of one input. Name each one's with {{stem}}.")

    def locate_paths(options: MediaOptions, words: dict[str, str]) -> MediaOptions:
        return options.with_paths(lambda path: Path(locate(_filled(str(path), words))))

    jobs = []
    saver, first, later = _share_model(options) if len(sources) > 1 else (None, options, options)
    if saver:
        jobs.append(Job(Path(locate(str(saver.source))), (), locate_paths(saver.options, {})))
    # One object for all jobs where that is possible: a batch takes its digest only once.
    common = None if _is_per_source(later.paths("input", "output")) else locate_paths(later, {})
    for place, match in enumerate(sources):
        source, own = Path(match.path), later if place else first
        words = {"stem": stem_of(source), "folder": match.subfolder}
        names = tuple(_keeping_slash(locate, _filled(output, words)) for output in outputs)
        located = common if common and own is later else locate_paths(own, words)
        jobs.append(Job(source, names, located))
    return [
        PlannedJob(job, line, str(job.source), job.targets, list(map(str, job.inputs[1:])))
        for job in jobs
    ]


def check_and_link(
    jobs: Sequence[PlannedJob], job_file: str | None = None, report: str | None = None
) -> dict[str, PlannedJob | None]:
    """Refuse targets that clash, and fill in each job's `needs`.

    A batch also reads its `job_file`, and may write a `report`.

    Returns:
        Each input that no job writes, with the first job that reads it.
    """
    targets: list[tuple[Target, PlannedJob | None]]
    targets = [(target, job) for job in jobs for target in (*job.targets, *_layers_of(job.job))]
    index = TargetIndex([*targets, (Target(report), None)] if report else targets)
    readers: dict[str, PlannedJob | None] = {job_file: None} if job_file else {}
    earlier: set[PlannedJob] = set()
    for job in jobs:
        readers.setdefault(job.source, job)
        for extra in job.extras:
            if (saver := index.saver_of(extra)) is None or saver is job:
                readers.setdefault(extra, job)
            elif saver in earlier:
                job.needs.append(saver)
            else:
                raise LineError(job.line, f"{extra}: is saved later, by {saver}. Move that job up.")
        earlier.add(job)
    try:
        index.check(readers)
    except ClashError as error:
        if isinstance(error.writer, PlannedJob):
            raise LineError(error.writer.line, str(error)) from None
        raise UsageError(
            f"{report}: the jobs use this place. Give the report another name."
        ) from None
    return readers


def check_template(output: str, command: str) -> None:
    """Raise `UsageError` unless `command` can write what an output's template will name."""
    output_target(output, command)
    if "{folder}" in output.replace(os.sep, "/").rpartition("/")[2]:
        raise UsageError(f"{output}: {{folder}} stands for folders, so a / must follow")


def stem_of(source: Path) -> str:
    """Return what `{stem}` stands for: a file's name without its suffix, or a folder's name."""
    whole = source if source.name else source.absolute()  # "." has no name of its own
    return whole.name if whole.is_dir() else whole.stem


def _layers_of(job: Job[MediaOptions]) -> list[Target]:
    """The files within a `layers` folder: those of a still and of a clip, as it is not yet open."""
    if not (isinstance(options := job.options, StylizeOptions) and options.layers):
        return []
    return [
        Target.of(it) for still in (True, False) for it in options.layer_outputs(still).values()
    ]


def _share_model(
    options: MediaOptions,
) -> tuple[Job[MediaOptions] | None, MediaOptions, MediaOptions]:
    """Arrange that several sources save their one model once.

    Returns:
        A job that only saves it, if one is needed; the first source's options; and the others'.
    """
    if not (isinstance(options, ContoursOptions | TrackOptions) and options.save_model):
        return None, options, options
    others = options.model_copy(update={"save_model": None})
    if isinstance(options, TrackOptions):
        # A model learns from its source too, so the first source's serves the others.
        if not options.model and not _is_per_source([options.save_model, *options.outlines]):
            unset = {"outlines": (), "frame": (), "trust_outlines": False}
            return None, options, others.model_copy(update={"model": options.save_model, **unset})
    elif not _is_per_source(options.paths("input", "output")):
        if not options.example:
            return None, options, others
        # Its source is an example's photograph, so the model depends on no other file being sound.
        whole = options.model_copy(update={"start": None, "end": None})
        return Job(options.example[0][0], (), whole), others, others
    return None, options, options


def _is_per_source(paths: Iterable[Path]) -> bool:
    return any(_PLACEHOLDER.search(str(path)) for path in paths)


def _filled(template: str, words: dict[str, str]) -> str:
    """In one pass, and before `locate` adds any folder: braces in names stay as they are."""

    def word_for(placeholder: re.Match[str]) -> str:
        if FRAME_MARK in (word := words[placeholder[1]]):
            raise UsageError(f"{word}: the source's name holds {FRAME_MARK}. Rename it.")
        return word

    return _PLACEHOLDER.sub(word_for, template)


def _keeping_slash(locate: Callable[[str], str], output: str) -> str:
    path = locate(output)
    is_lost = output.endswith(("/", os.sep)) and not path.endswith(("/", os.sep))
    return path + "/" * is_lost
