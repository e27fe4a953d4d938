"""The flags and the run loop that the commands on media share."""

import errno
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from cyclopts import Parameter

from vidbw.batches.globs import find
from vidbw.errors import StoppedEarly, VidbwError
from vidbw.jobs import Job, Result, run
from vidbw.jobs.plan import plan_jobs
from vidbw.settings.media import MediaOptions

if TYPE_CHECKING:
    from tqdm import tqdm

Inputs: TypeAlias = Annotated[
    list[Path],
    Parameter(name="INPUT", help="Videos, stills or folders of frames.", negative=()),
]
Outputs: TypeAlias = Annotated[
    list[str],
    Parameter(
        name=["--output", "-o"],
        help="A file or folder/; its name says the kind. May be repeated.",
        negative=(),
    ),
]
Quiet: TypeAlias = Annotated[bool, Parameter(help="Show only warnings and errors.", negative=())]
FLAGS = Parameter(name="*", negative_iterable=())
"""Makes a flag of each field of a settings class."""

_BAR_LOCK = RLock()

log = logging.getLogger("vidbw")


@contextmanager
def each_warning_once() -> Iterator[None]:
    """A warning about settings is the same for a thousand inputs."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        is_repeat = (message := record.getMessage()) in said
        said.add(message)
        return not is_repeat

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


@each_warning_once()
def run_jobs(
    sources: Sequence[Path], outputs: Sequence[str], options: MediaOptions, quiet: bool
) -> int:
    """Run a job for each source, carrying on past failures, and return the exit code."""
    if quiet:
        log.setLevel(logging.WARNING)
    jobs = plan_jobs(_expanded(sources), outputs, options)
    failed = False
    unwritten: set[Path] = set()
    for job in jobs:
        try:
            for path in unwritten.intersection(job.inputs):  # One that is there is an older one.
                raise VidbwError(
                    f"{job.source}: needs {path}, which {jobs[0].source} did not save."
                )
            result = run(job) if quiet else _run_with_bar(job)
        except VidbwError as error:
            if len(jobs) == 1:
                raise
            log.error("%s", error)
            failed = True
            if not isinstance(error, StoppedEarly):
                unwritten.update(job.options.paths("output"))
        else:
            if result.summary and not quiet:
                say(result.summary)
    return int(failed)


def say(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):  # `vidbw ... | head`, or a closed terminal.
            raise VidbwError(f"the results cannot be printed: {error.strerror}") from None
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _expanded(sources: Sequence[Path]) -> list[Path]:
    """Windows' shells leave `*.jpg` to the program. What matches nothing is reported later."""
    expanded = []
    for source in sources:
        matches = find(source.as_posix(), os.curdir) if "*" in str(source) else ()
        expanded += [Path(match.path) for match in matches] or [source]
    return expanded


def progress_bar(*, quiet: bool = False, **looks: Any) -> "tqdm[Any]":
    from tqdm import tqdm

    # Its own lock is for several processes, and may start one more, that complains at a hang-up.
    tqdm.set_lock(_BAR_LOCK)
    # disable=None hides the bar unless stderr is a terminal.
    return tqdm(disable=quiet or None, leave=False, delay=0.5, **looks)


def _run_with_bar(job: Job[MediaOptions]) -> Result:
    with progress_bar(desc=job.source.name, unit=" frames") as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total and max(total, done)
            bar.update(done - bar.n)

        return run(job, show)
