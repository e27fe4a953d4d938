"""Run a job file from start to end."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vidbw.batches.cluster import Cluster
from vidbw.batches.dispatch import BatchProgress, Dispatcher
from vidbw.batches.fetching import fetch_networks, may_use_networks
from vidbw.batches.folder import ProjectFolder, shown
from vidbw.batches.jobfile import read_entries
from vidbw.batches.journal import Journal
from vidbw.batches.outcome import Outcome
from vidbw.batches.planning import plan_batch
from vidbw.batches.pool import Pool
from vidbw.batches.report import BatchReport, checked_name
from vidbw.batches.resuming import Resumer
from vidbw.errors import UsageError
from vidbw.jobs import Job
from vidbw.jobs.plan import PlannedJob
from vidbw.settings.media import MediaOptions


def batch(
    path: Path | str,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    report: Path | str | None = None,
    overwrite: bool = False,
    redo: bool = False,
    progress: BatchProgress = lambda done, total, failed: None,
) -> list[Outcome]:
    """Run what is still to do of a job file, and return what became of every job, in order.

    Args:
        path: The YAML job file. The names in it are relative to its folder.
        workers: How many jobs to run at once. By default, one for each core, or for each free GB
            of memory if that is fewer; for each 2 GB if jobs use networks.
        scheduler: The address of a Dask scheduler, such as `tcp://HOST:8786`, in place of workers.
        dry_run: Only check the file. The jobs that would run come back as `pending`.
        report: A .json or .csv file for the outcomes. It is written after Ctrl-C too.
        overwrite: Also replace files that this batch did not write, or that were edited since.
        redo: Run finished jobs again.
        progress: Called with the jobs finished (with the shares of those under way), the jobs to
            run, and the failures.

    Returns:
        An outcome for each job. A job that fails raises nothing: its outcome says why.

    Raises:
        UsageError: The file or an argument is wrong. No job has run.
        VidbwError: The journal or the report cannot be written, or the scheduler is gone.
    """
    if workers is not None and scheduler is not None:
        raise UsageError("give --workers or --scheduler, not both")
    if workers is not None and workers < 1:
        raise UsageError(f"--workers must be at least 1, not {workers}")
    path, report = Path(path), None if report is None else checked_name(report)
    with _naming(path):
        entries = read_entries(path)
    folder = ProjectFolder(path.parent)
    journal = Journal(path, folder)

    def plan() -> list[PlannedJob]:
        job_file = os.path.join(folder.path, path.name)
        with _naming(path):
            return plan_batch(entries, folder, job_file, journal.own_paths(), report)

    # A faulty file leaves no journal behind. Once there is one, it must hold still for planning.
    jobs = None if journal.exists else plan()

    with ExitStack() as stack:
        is_stale = (report or not dry_run) and stack.enter_context(journal.writing())
        if jobs is None or is_stale:
            jobs = plan()
        resumer = Resumer(journal, folder, overwrite=overwrite, redo=redo)
        dispatcher = Dispatcher(jobs, resumer, journal)
        if report:  # Also after Ctrl-C.
            write = BatchReport(report, resumer, journal, overwrite).write
            stack.callback(lambda: write(list(dispatcher.outcomes.values())))
        if dispatcher.pending and not dry_run:
            pending = [it.job for it, end in dispatcher.outcomes.items() if end.status == "pending"]
            # A cluster's machines keep their own networks.
            pool = Cluster(scheduler) if scheduler else _local_pool(workers, pending)
            stack.callback(pool.close)
            dispatcher.run(pool, progress)
    return list(dispatcher.outcomes.values())


def _local_pool(workers: int | None, jobs: list[Job[MediaOptions]]) -> Pool:
    searching = [job for job in jobs if may_use_networks(job.options)]
    fetch_networks(searching)
    return Pool(workers, len(jobs), bool(searching))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{path}: {shown(str(error))}") from None
