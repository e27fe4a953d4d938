"""One attempt at one job, as a worker of the pool or of a cluster makes it."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from vidbw.errors import VidbwError
from vidbw.io.leftovers import remove_hidden_folder
from vidbw.io.outputs import Target
from vidbw.io.staging import Staging
from vidbw.jobs import Job, run
from vidbw.jobs.messages import collecting_warnings
from vidbw.settings.media import MediaOptions

_SECONDS_BETWEEN_REPORTS = 0.5
_SECONDS_WORTH_SYNCING = 1


class Assignment(NamedTuple):
    """What a worker is given."""

    job: Job[MediaOptions]
    folders: list[str]
    """For each of the job's targets, the hidden folder in which to write its draft."""


@dataclass
class AttemptResult:
    """What a worker gives back."""

    error: str = ""
    drafts: list[str] = field(default_factory=list)
    """One for each target, or none. A job that stops at a change of view has an error and these."""
    summary: str = ""
    warnings: list[str] = field(default_factory=list)
    frames: int = 0
    seconds: float = 0.0


WorkerUpdate: TypeAlias = float | AttemptResult | VidbwError
"""The share of a job that is done, from 0 to 1; its result; or an error that ends the batch."""

Notify: TypeAlias = Callable[[WorkerUpdate], None]


class Workers(Protocol):
    """The pool, or a cluster."""

    def capacity(self) -> int:
        """Return how many assignments may be unfinished at once. Asked about once a second."""

    def submit(self, assignment: Assignment, notify: Notify) -> None:
        """Start or queue an assignment. Any thread may call `notify`, at last with the result."""

    def close(self) -> None:
        """Give up the unfinished assignments."""


def attempt(assignment: Assignment, report: Notify = lambda share: None) -> AttemptResult:
    """Write a job's drafts, and `report` the share that is done. Errors go into the result."""
    job, folders = assignment
    # Dask may give a job to two workers, so each attempt has names of its own.
    result, name, began = AttemptResult(), os.urandom(4).hex(), time.monotonic()
    staging = _DraftStaging(job.targets, [Path(folder, name) for folder in folders])
    # The batch gives a job up by removing its folders. That may fail while frames keep arriving,
    # but this file does go.
    token = f"{name}-wanted"
    is_wanted, reported = Path(folders[0], token).exists, began

    def progress(done: int, total: int | None) -> None:
        nonlocal reported
        result.frames = done
        if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            if not is_wanted():
                raise VidbwError(f"{job.source}: the batch has given this job up.")
            report(min(done / total, 1.0) if total else 0.0)

    try:
        staging.touch_beside_drafts(token)
        with collecting_warnings(result.warnings.append):
            result.summary = run(job, progress, staging).summary
        # A power cut could leave half of a long file. A brief one is left empty, which is noticed.
        if time.monotonic() > began + _SECONDS_WORTH_SYNCING:
            for draft in filter(os.path.isfile, staging.finished):
                with open(draft, "r+b") as file:
                    os.fsync(file.fileno())
    except VidbwError as error:
        result.error = str(error)
    except Exception as error:
        result.error = f"{job.source}: unexpected {type(error).__name__}: {error}"
    if not is_wanted():
        for folder in folders:
            remove_hidden_folder(folder)
    if all(map(os.path.exists, staging.finished)):
        result.drafts = staging.finished
    if not (result.drafts or result.error):
        result.error = f"{job.source}: the job's files were removed while it ran."
    result.seconds = round(time.monotonic() - began, 3)
    return result


class _DraftStaging(Staging):
    """Stages each target as its draft, and leaves it there. The batch publishes or removes it."""

    def __init__(self, targets: list[Target], stems: list[Path]) -> None:
        super().__init__()
        self._drafts = {  # The writers of outputs go by a file's suffix.
            it: stem if it.pattern or it.is_option else stem.with_suffix(Path(it.path).suffix)
            for it, stem in zip(targets, stems, strict=True)
        }
        self.finished: list[str] = []
        """The drafts, once the job has written them all."""

    def touch_beside_drafts(self, name: str) -> None:
        for target, draft in self._drafts.items():
            try:
                draft.with_name(name).touch()
            except OSError as error:
                raise VidbwError(
                    f"{target.name}: the worker cannot write there: {error.strerror}.\n"
                    "Every worker must see the same files under the same paths."
                ) from error

    def _reserve(self, target: Target) -> Path:
        drafts = self._drafts
        if draft := drafts.get(target) or drafts.get(Target(target.path, is_option=True)):
            return draft
        folder, name = os.path.split(target.path)  # A file in the folder that an option names.
        (draft := drafts[Target(folder, is_option=True)]).mkdir(exist_ok=True)
        return draft / name

    def _finish(self) -> None:
        self.finished = list(map(str, self._drafts.values()))
