"""The flags and the loop over jobs that the commands on media share."""

import errno
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from cyclopts import Parameter

from vidbw.errors import StoppedEarly, VidbwError
from vidbw.jobs import Job, Result, run
from vidbw.jobs.globs import Match, find
from vidbw.jobs.messages import each_warning_once
from vidbw.jobs.plan import PlannedJob, check_and_link, plan_jobs
from vidbw.settings.media import MediaOptions

if TYPE_CHECKING:
    from tqdm import tqdm

InputPaths: TypeAlias = Annotated[
    list[Path],
    Parameter(name="INPUT", help="Videos, stills or folders of frames.", negative=()),
]
OutputNames: TypeAlias = Annotated[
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


@each_warning_once()
def run_jobs(
    sources: Sequence[Path], outputs: Sequence[str], options: MediaOptions, quiet: bool
) -> int:
    """Run a job for each source, carrying on past failures, and return the exit code."""
    if quiet:
        log.setLevel(logging.WARNING)
    jobs = plan_jobs(_expanded(sources), outputs, options)
    check_and_link(jobs)
    failed = False
    unwritten: set[PlannedJob] = set()
    for planned in jobs:
        try:
            planned.check_needs(unwritten)
            result = run(planned.job) if quiet else _run_with_bar(planned.job)
        except VidbwError as error:
            if len(jobs) == 1:
                raise
            log.error("%s", error)
            failed = True
            if not isinstance(error, StoppedEarly):
                unwritten.add(planned)
        else:
            if result.summary and not quiet:
                say(result.summary)
    return int(failed)


def say(text: str) -> None:
    """Print a result on standard output. A reader that has gone away is no error."""
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):  # `vidbw ... | head`, or a closed terminal.
            raise VidbwError(f"the results cannot be printed: {error.strerror}") from None
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _expanded(sources: Sequence[Path]) -> list[Match]:
    """Windows' shells leave `*.jpg` to the program. What matches nothing is reported later."""
    expanded = []
    for source in sources:
        matches = find(source.as_posix(), os.curdir) if "*" in str(source) else ()
        expanded += list(matches) or [Match(str(source))]
    return expanded


def progress_bar(*, quiet: bool = False, **looks: Any) -> "tqdm[Any]":
    """Return a bar on standard error that shows only on a terminal. `looks` go to tqdm."""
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
