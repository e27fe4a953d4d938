"""Hand jobs to workers as they become ready, and publish what comes back."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from vidbw.batches.attempt import Assignment, AttemptResult, Workers
from vidbw.batches.drafts import Drafts
from vidbw.batches.folder import shown
from vidbw.batches.journal import Journal, JournalError, stamp
from vidbw.batches.outcome import Outcome, Status
from vidbw.batches.resuming import Decision, Resumer
from vidbw.errors import VidbwError
from vidbw.io.outputs import FOLDER_PATTERN
from vidbw.jobs.messages import each_warning_once
from vidbw.jobs.plan import PlannedJob

BatchProgress: TypeAlias = Callable[[float, int, int], None]
"""Told the jobs finished (with shares of those under way), the jobs to run, and the failures."""

log = logging.getLogger("vidbw")


class Dispatcher:
    """Decides at once about every job that waits for no other. `pending` counts those to run."""

    def __init__(self, jobs: Sequence[PlannedJob], resumer: Resumer, journal: Journal) -> None:
        self._resumer, self._journal = resumer, journal
        self.outcomes: dict[PlannedJob, Outcome] = {}
        """In the job file's order, and true at every moment."""
        self._ready: deque[tuple[PlannedJob, Decision]] = deque()
        self._followers: defaultdict[PlannedJob, list[PlannedJob]] = defaultdict(list)
        self._running: dict[int, tuple[PlannedJob, Decision, Drafts]] = {}
        self._unwritten: set[PlannedJob] = set()
        self._failed = 0
        for job in jobs:
            if awaited := {need for need in job.needs if self._is_pending(need)}:
                for need in awaited:
                    self._followers[need].append(job)
                self._note(job, "pending", f"after the job on line {min(n.line for n in awaited)}")
            else:
                self._admit(job)
        self.pending = sum(map(self._is_pending, jobs))

    @each_warning_once()
    def run(self, workers: Workers, progress: BatchProgress) -> None:
        """Run the pending jobs, and bring `outcomes` up to date as each one ends."""
        total = self.pending
        self._ready = deque(sorted(self._ready, key=self._urgency, reverse=True))
        shares: dict[int, float] = {}
        while self._ready or self._running:
            self._hand_out(workers)
            results = []
            for key, update in workers.wait() if self._running else ():
                if isinstance(update, AttemptResult):
                    shares.pop(key, None)
                    results.append((*self._running.pop(key), update))
                else:
                    shares[key] = update
            if results:
                self._hand_out(workers)  # First, so that no worker waits for the disk.
                self._receive(results)
            progress(total - self.pending + sum(shares.values()), total, self._failed)

    def _hand_out(self, workers: Workers) -> None:
        while self._ready and workers.has_room():
            job, decision = self._ready.popleft()
            refusal = AttemptResult()
            with _failing(refusal):
                drafts = Drafts(decision.existing, self._journal)
            if refusal.error:
                self._finish(job, decision, refusal)
                continue
            self._running[id(job)] = job, decision, drafts
            workers.submit(id(job), Assignment(job.job, drafts.folders))

    def _urgency(self, ready: tuple[PlannedJob, Decision]) -> tuple[bool, int]:
        """What others wait for, then the largest files, so that no core works alone at the end."""
        job = ready[0]
        return job in self._followers, (stamp(job.source) or [0])[0]

    def _admit(self, job: PlannedJob) -> None:
        try:
            job.check_needs(self._unwritten)
            decision = self._resumer.decide(job)
        except VidbwError as error:
            decision = Decision("failed", str(error))
        if decision.status == "pending":
            self._ready.append((job, decision))
        elif decision.status == "failed" and not decision.recipe:
            self._unwritten.add(job)
        self._note(job, decision.status, decision.message, decision.warnings)

    def _receive(self, results: list[tuple[PlannedJob, Decision, Drafts, AttemptResult]]) -> None:
        for _, decision, drafts, result in results:
            with _failing(result):
                if result.drafts:
                    drafts.record(result.drafts, decision.recipe, result.error)
        self._journal.sync()  # Once for all: the slower the disk, the more there are.
        for job, decision, drafts, result in results:
            with _failing(result):
                if result.drafts:
                    drafts.publish()
            self._finish(job, decision, result)
            drafts.discard()

    def _finish(self, job: PlannedJob, decision: Decision, result: AttemptResult) -> None:
        for warning in result.warnings:
            log.warning("%s", shown(warning))
        if not result.drafts:
            self._unwritten.add(job)
        self._note(
            job,
            "failed" if result.error else "done",
            result.error or result.summary,
            (*decision.warnings, *result.warnings),
            result.frames,
            result.seconds,
        )
        settled = [job]
        while settled:
            self.pending -= 1
            for follower in self._followers.pop(settled.pop(), []):
                if not any(need in self._followers for need in follower.needs):
                    self._admit(follower)
                    settled += [] if self._is_pending(follower) else [follower]

    def _is_pending(self, job: PlannedJob) -> bool:
        return self.outcomes[job].status == "pending"

    def _note(
        self,
        job: PlannedJob,
        status: Status,
        message: str,
        warnings: tuple[str, ...] = (),
        frames: int = 0,
        seconds: float = 0.0,
    ) -> None:
        self._failed += status == "failed"
        outputs = tuple(target.name.replace(f"/{FOLDER_PATTERN}", "/") for target in job.targets)
        self.outcomes[job] = Outcome(
            status,
            job.job.options.command,
            job.source,
            outputs,
            job.line,
            message,
            warnings,
            frames,
            seconds,
        )


@contextmanager
def _failing(result: AttemptResult) -> Iterator[None]:
    """An error fails the one job, unless it is the journal's."""
    try:
        yield
    except JournalError:
        raise
    except VidbwError as error:
        result.error, result.drafts = str(error), []
