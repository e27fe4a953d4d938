import gc
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from vidbw.batches.folder import shown
from vidbw.batches.outcome import Outcome
from vidbw.commands.terminal import Quiet, say
from vidbw.progress import progress_bar

_Switch: TypeAlias = Annotated[bool, Parameter(negative=())]
_BAR = "{l_bar}{bar}| {n:.1f}/{total_fmt} jobs [{elapsed}<{remaining}, {rate_fmt}{postfix}]"

log = logging.getLogger("vidbw")


def batch(
    jobs: Path,
    /,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: _Switch = False,
    report: Path | None = None,
    overwrite: _Switch = False,
    redo: _Switch = False,
    quiet: Quiet = False,
) -> int:
    """Run the jobs of a YAML file, carrying on past failures. Run it again to resume.

    ```
    vidbw batch jobs.yaml --dry-run
    vidbw batch jobs.yaml --report report.csv
    ```

    Parameters
    ----------
    jobs
        The job file. Its keys are the other commands' flags, with underscores.
    workers
        How many jobs to run at once. By default, one for each core.
    scheduler
        Run on a Dask cluster that shares these files, such as tcp://HOST:8786.
    dry_run
        Check the file and list what would run.
    report
        A .json or .csv file that tells what became of every job.
    overwrite
        Also replace files that this batch did not write, or that were edited since.
    redo
        Run finished jobs again.
    """
    from tqdm.contrib.logging import logging_redirect_tqdm

    from vidbw.batches import running

    gc.set_threshold(50_000)  # Searching a large plan for garbage would take a third of its time.
    if quiet:
        log.setLevel(logging.WARNING)
    logging.getLogger("distributed").propagate = False  # Its tracebacks; we say what went wrong.
    logging.getLogger("distributed").addHandler(logging.NullHandler())
    bar = progress_bar(quiet=quiet, unit="job", bar_format=_BAR, miniters=0, smoothing=0)

    def show(done: float, total: int, failed: int) -> None:
        bar.total = total
        bar.set_postfix_str(f"{failed} failed" if failed else "", refresh=False)
        bar.update(done - bar.n)

    with bar, logging_redirect_tqdm():
        outcomes = running.batch(
            jobs,
            workers=workers,
            scheduler=scheduler,
            dry_run=dry_run,
            report=report,
            overwrite=overwrite,
            redo=redo,
            progress=show,
        )
    _tell(outcomes, dry_run=dry_run, quiet=quiet)
    return int(any(outcome.status == "failed" for outcome in outcomes))


def _tell(outcomes: Sequence[Outcome], *, dry_run: bool, quiet: bool) -> None:
    def tell(text: str) -> None:
        if not quiet:
            say(shown(text))

    for outcome in outcomes:
        if outcome.status == "pending":
            outputs = ", ".join(outcome.outputs)
            tell(f"{outcome.command} {outcome.source} -> {outputs} ({outcome.message})")
        elif outcome.status == "done" and outcome.message:
            tell(outcome.message)
        elif outcome.status == "skipped" and outcome.warnings:
            log.warning("%s", shown(outcome.warnings[0]))
    for outcome in outcomes:
        if outcome.status == "failed":
            about = "" if outcome.source in outcome.message else f"{outcome.source}: "
            log.error("%s", shown(about + outcome.message))
    counts = Counter(outcome.status for outcome in outcomes)
    work = f"{counts['pending']} to run" if dry_run else f"{counts['done']} done"
    tell(f"{work}, {counts['skipped']} up to date, {counts['failed']} failed")
