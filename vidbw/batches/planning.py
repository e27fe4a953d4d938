"""Give a job file's entries to the planner, with their names as seen from the file's folder."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vidbw.batches.folder import ProjectFolder
from vidbw.batches.jobfile import Entry, Name
from vidbw.errors import UsageError
from vidbw.jobs.globs import Match, find
from vidbw.jobs.plan import LineError, PlannedJob, check_and_link, check_template, plan_jobs


def plan_batch(
    entries: Sequence[Entry],
    folder: ProjectFolder,
    job_file: str,
    written: Collection[str] = (),
    report: str | None = None,
) -> list[PlannedJob]:
    """Return the checked jobs in the file's order. Globs pass over what the batch has `written`."""
    own = {job_file, *written}
    jobs = [job for entry in entries for job in _jobs_of(entry, folder, own)]
    for path, job in check_and_link(jobs, job_file, report).items():
        if job and path != job.source and not os.path.exists(path):
            raise LineError(job.line, f"{path}: no such file, which {job.source} needs.")
    return jobs


def _jobs_of(entry: Entry, folder: ProjectFolder, own: Collection[str]) -> list[PlannedJob]:
    matches = {match.path: match for name in entry.sources for match in _find(name, folder, own)}
    outputs = []
    for name in entry.outputs:
        with _at(name.line):
            outputs.append(folder.spelled(name.text))
            check_template(outputs[-1], entry.options.command)
    with _at(entry.line):
        options = entry.options.with_paths(lambda path: Path(folder.spelled(str(path))))
        return plan_jobs(list(matches.values()), outputs, options, folder.absolute, entry.line)


def _find(name: Name, folder: ProjectFolder, own: Collection[str]) -> list[Match]:
    with _at(name.line):
        found = list(find(folder.spelled(name.text), folder.path))
        if not found:
            raise UsageError(f"{name.text}: matches no file or folder, seen from {folder.path}")
        if sources := [match for match in found if match.is_named or match.path not in own]:
            return sources
        raise UsageError(
            f"{name.text}: matches only what this batch wrote. "
            "To work on its outputs, use another job file."
        )


@contextmanager
def _at(line: int) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise LineError(line, str(error)) from None
