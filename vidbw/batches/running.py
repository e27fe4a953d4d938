"""Run a job file from start to end."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vidbw.batches.clashes import check_and_link
from vidbw.batches.cluster import Cluster
from vidbw.batches.dispatch import Dispatcher, Progress
from vidbw.batches.folder import Folder, shown
from vidbw.batches.jobfile import Entry, read_entries
from vidbw.batches.journal import Journal
from vidbw.batches.planning import tasks_of
from vidbw.batches.pool import Pool
from vidbw.batches.report import Report, checked_name
from vidbw.batches.resuming import Assessor
from vidbw.batches.tasks import Outcome, Task
from vidbw.errors import UsageError


def batch(
    path: Path | str,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    report: Path | str | None = None,
    overwrite: bool = False,
    redo: bool = False,
    progress: Progress = lambda done, total, failed: None,
) -> list[Outcome]:
    """Run what is still to do of a job file, and return what became of every job, in order.

    A fault in the file raises `UsageError` before any work. A job that fails raises nothing: its
    outcome says why. The keywords are the flags of `vidbw batch`.
    """
    if workers is not None and scheduler is not None:
        raise UsageError("give --workers or --scheduler, not both")
    if workers is not None and workers < 1:
        raise UsageError(f"--workers must be at least 1, not {workers}")
    path, report = Path(path), None if report is None else checked_name(report)
    with _naming(path):
        entries = read_entries(path)
    folder = Folder(path.parent)
    journal = Journal(path, folder)
    # A faulty file leaves no journal behind. Once there is one, it must hold still for planning.
    tasks = None if journal.exists else _plan(path, entries, folder, journal, report)

    with ExitStack() as stack:
        is_stale = (report or not dry_run) and stack.enter_context(journal.writing())
        if tasks is None or is_stale:
            tasks = _plan(path, entries, folder, journal, report)
        assessor = Assessor(journal, folder, overwrite=overwrite, redo=redo)
        dispatcher = Dispatcher(tasks, assessor, journal)
        if report:  # Also after Ctrl-C.
            write = Report(report, assessor, journal, overwrite).write
            stack.callback(lambda: write(list(dispatcher.outcomes.values())))
        if dispatcher.pending and not dry_run:
            with Cluster(scheduler) if scheduler else Pool(workers, dispatcher.pending) as hands:
                dispatcher.run(hands, progress)
    return list(dispatcher.outcomes.values())


def _plan(
    path: Path, entries: list[Entry], folder: Folder, journal: Journal, report: str | None
) -> list[Task]:
    job_file = os.path.join(folder.path, path.name)
    own = journal.own_paths() | {job_file}
    with _naming(path):
        tasks = [task for entry in entries for task in tasks_of(entry, folder, own)]
        check_and_link(tasks, job_file, report)
    return tasks


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{path}: {shown(str(error))}") from None
