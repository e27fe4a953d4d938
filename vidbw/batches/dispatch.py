"""Hand jobs to workers as they become ready, and publish what comes back."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import TypeAlias

from vidbw.batches.attempt import Assignment, AttemptResult, Workers, WorkerUpdate
from vidbw.batches.drafts import Drafts
from vidbw.batches.folder import shown
from vidbw.batches.journal import Journal, JournalError
from vidbw.batches.outcome import Outcome
from vidbw.batches.resuming import Decision, Resumer
from vidbw.errors import VidbwError
from vidbw.io.outputs import FOLDER_PATTERN
from vidbw.io.publishing import stamp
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
        self._running: dict[PlannedJob, Drafts] = {}
        self._updates: SimpleQueue[tuple[PlannedJob, WorkerUpdate]] = SimpleQueue()
        self._unwritten: set[PlannedJob] = set()
        self._failed = 0
        for job in jobs:
            if awaited := {need for need in job.needs if self._is_pending(need)}:
                for need in awaited:
                    self._followers[need].append(job)
                line = min(need.line for need in awaited)
                self._note(job, Decision("pending", f"after the job on line {line}"))
            else:
                self._admit(job)
        self.pending = sum(map(self._is_pending, jobs))

    @each_warning_once()
    def run(self, workers: Workers, progress: BatchProgress) -> None:
        """Run the pending jobs, and bring `outcomes` up to date as each one ends."""
        total = self.pending
        self._ready = deque(sorted(self._ready, key=lambda it: self._urgency(it[0]), reverse=True))
        shares: dict[PlannedJob, float] = {}
        while self._ready or self._running:
            self._hand_out(workers)
            ended = []
            for job, update in self._wait():
                if isinstance(update, VidbwError):
                    raise update
                if isinstance(update, AttemptResult):
                    shares.pop(job, None)
                    ended.append((job, self._running.pop(job), update))
                else:
                    shares[job] = update
            if ended:
                self._hand_out(workers)  # First, so that no worker waits for the disk.
                self._publish(ended)
            progress(total - self.pending + sum(shares.values()), total, self._failed)

    def _hand_out(self, workers: Workers) -> None:
        while workers.capacity() > len(self._running) and self._ready:
            job, decision = self._ready.popleft()
            refusal = AttemptResult()
            with _failing(refusal):
                drafts = self._running[job] = Drafts(decision, self._journal)
            if refusal.error:
                self._finish(job, refusal)
            else:
                workers.submit(Assignment(job.job, drafts.folders), partial(self._notify, job))

    def _notify(self, job: PlannedJob, update: WorkerUpdate) -> None:
        self._updates.put((job, update))

    def _wait(self) -> list[tuple[PlannedJob, WorkerUpdate]]:
        """Take all the updates, after waiting up to a second for the first."""
        updates = []
        with suppress(Empty):
            updates.append(self._updates.get(block=bool(self._running), timeout=1))
            while True:
                updates.append(self._updates.get_nowait())
        return updates

    def _urgency(self, job: PlannedJob) -> tuple[bool, int]:
        """What others wait for, then the largest files, so that no core works alone at the end."""
        return job in self._followers, (stamp(job.source) or [0])[0]

    def _admit(self, job: PlannedJob) -> None:
        try:
            job.check_needs(self._unwritten)
            decision = self._resumer.decide(job)
        except VidbwError as error:
            decision = Decision("failed", str(error))
            self._unwritten.add(job)
        if decision.status == "pending":
            self._ready.append((job, decision))
        self._note(job, decision)

    def _publish(self, ended: list[tuple[PlannedJob, Drafts, AttemptResult]]) -> None:
        for _, drafts, result in ended:
            with _failing(result):
                if result.drafts:
                    drafts.record(result.drafts, result.error)
        self._journal.sync()  # Once for all: the slower the disk, the more there are.
        for job, drafts, result in ended:
            with _failing(result):
                if result.drafts:
                    drafts.publish()
            self._finish(job, result)
            drafts.discard()

    def _finish(self, job: PlannedJob, result: AttemptResult) -> None:
        for warning in result.warnings:
            log.warning("%s", shown(warning))
        if not result.drafts:
            self._unwritten.add(job)
        self._failed += bool(result.error)
        self.outcomes[job] = replace(
            self.outcomes[job],
            status="failed" if result.error else "done",
            message=result.error or result.summary,
            warnings=(*self.outcomes[job].warnings, *result.warnings),
            frames=result.frames,
            seconds=result.seconds,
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

    def _note(self, job: PlannedJob, decision: Decision) -> None:
        self._failed += decision.status == "failed"
        outputs = tuple(target.name.replace(f"/{FOLDER_PATTERN}", "/") for target in job.targets)
        about = job.job.options.command, job.source, outputs, job.line
        self.outcomes[job] = Outcome(decision.status, *about, decision.message, decision.warnings)


@contextmanager
def _failing(result: AttemptResult) -> Iterator[None]:
    """An error fails the one job, unless it is the journal's."""
    try:
        yield
    except JournalError:
        raise
    except VidbwError as error:
        result.error, result.drafts = str(error), []
