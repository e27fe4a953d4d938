"""Hand tasks to workers as they become ready, and publish what comes back."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from vidbw.batches.attempt import Order, Receipt, Workers
from vidbw.batches.drafts import Drafts
from vidbw.batches.folder import shown
from vidbw.batches.journal import Journal, JournalError, stamp
from vidbw.batches.resuming import Assessor, Verdict
from vidbw.batches.tasks import Outcome, Status, Task
from vidbw.errors import VidbwError
from vidbw.io.outputs import FOLDER_PATTERN

Progress: TypeAlias = Callable[[float, int, int], None]
"""Told the jobs finished (with shares of those under way), the jobs to run, and the failures."""

log = logging.getLogger("vidbw")


class Dispatcher:
    def __init__(self, tasks: Sequence[Task], assessor: Assessor, journal: Journal) -> None:
        self._assessor, self._journal = assessor, journal
        self.outcomes: dict[Task, Outcome] = {}
        """In the job file's order, and true at every moment."""
        self._ready: deque[tuple[Task, Verdict]] = deque()
        self._followers: defaultdict[Task, list[Task]] = defaultdict(list)
        self._running: dict[int, tuple[Task, Verdict, Drafts]] = {}
        self._unwritten: set[Task] = set()
        self._warned: set[str] = set()
        self._failed = 0
        for task in tasks:
            if awaited := {need for need in task.needs if self._is_pending(need)}:
                for need in awaited:
                    self._followers[need].append(task)
                self._note(task, "pending", f"after the job on line {min(n.line for n in awaited)}")
            else:
                self._admit(task)
        self.pending = sum(map(self._is_pending, tasks))

    def run(self, workers: Workers, progress: Progress) -> None:
        total = self.pending
        self._ready = deque(sorted(self._ready, key=self._urgency, reverse=True))
        shares: dict[int, float] = {}
        while self._ready or self._running:
            self._hand_out(workers)
            receipts = []
            for key, news in workers.wait() if self._running else ():
                if isinstance(news, Receipt):
                    shares.pop(key, None)
                    receipts.append((*self._running.pop(key), news))
                else:
                    shares[key] = news
            if receipts:
                self._hand_out(workers)  # First, so that no worker waits for the disk.
                self._receive(receipts)
            progress(total - self.pending + sum(shares.values()), total, self._failed)

    def _hand_out(self, workers: Workers) -> None:
        while self._ready and workers.has_room():
            task, verdict = self._ready.popleft()
            refusal = Receipt()
            with _failing(refusal):
                drafts = Drafts(verdict.claims, self._journal)
            if refusal.error:
                self._finish(task, verdict, refusal)
                continue
            self._running[id(task)] = task, verdict, drafts
            workers.submit(id(task), Order(task.source, task.options, task.targets, drafts.folders))

    def _urgency(self, ready: tuple[Task, Verdict]) -> tuple[bool, int]:
        """What others wait for, then the largest files, so that no core works alone at the end."""
        task = ready[0]
        return task in self._followers, (stamp(task.source) or [0])[0]

    def _admit(self, task: Task) -> None:
        if need := next((need for need in task.needs if need in self._unwritten), None):
            message = f"{task.source}: needs what the job on line {need.line} failed to save."
            verdict = Verdict("failed", message)
        else:
            verdict = self._assessor.assess(task)
        if verdict.status == "pending":
            self._ready.append((task, verdict))
        elif verdict.status == "failed" and not verdict.recipe:
            self._unwritten.add(task)
        self._note(task, verdict.status, verdict.message, verdict.warnings)

    def _receive(self, receipts: list[tuple[Task, Verdict, Drafts, Receipt]]) -> None:
        for _, verdict, drafts, receipt in receipts:
            with _failing(receipt):
                if receipt.attempt:
                    drafts.record(receipt.attempt, verdict.recipe, receipt.error)
        self._journal.sync()  # Once for all: the slower the disk, the more there are.
        for task, verdict, drafts, receipt in receipts:
            with _failing(receipt):
                if receipt.attempt:
                    drafts.publish()
            self._finish(task, verdict, receipt)
            drafts.discard()

    def _finish(self, task: Task, verdict: Verdict, receipt: Receipt) -> None:
        for warning in receipt.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                log.warning("%s", shown(warning))
        if not receipt.attempt:
            self._unwritten.add(task)
        self._note(
            task,
            "failed" if receipt.error else "done",
            receipt.error or receipt.summary,
            (*verdict.warnings, *receipt.warnings),
            receipt.frames,
            receipt.seconds,
        )
        settled = [task]
        while settled:
            self.pending -= 1
            for follower in self._followers.pop(settled.pop(), []):
                if not any(need in self._followers for need in follower.needs):
                    self._admit(follower)
                    settled += [] if self._is_pending(follower) else [follower]

    def _is_pending(self, task: Task) -> bool:
        return self.outcomes[task].status == "pending"

    def _note(
        self,
        task: Task,
        status: Status,
        message: str,
        warnings: tuple[str, ...] = (),
        frames: int = 0,
        seconds: float = 0.0,
    ) -> None:
        self._failed += status == "failed"
        outputs = tuple(target.name.replace(f"/{FOLDER_PATTERN}", "/") for target in task.targets)
        self.outcomes[task] = Outcome(
            status,
            task.options.command,
            task.source,
            outputs,
            task.line,
            message,
            warnings,
            frames,
            seconds,
        )


@contextmanager
def _failing(receipt: Receipt) -> Iterator[None]:
    """An error fails the one job, unless it is the journal's."""
    try:
        yield
    except JournalError:
        raise
    except VidbwError as error:
        receipt.error, receipt.attempt = str(error), None
