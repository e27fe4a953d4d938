"""One try at one task, as a worker of the pool or of a cluster makes it."""

import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Protocol, TypeAlias, TypeVar

from vidbw.batches.tasks import Target
from vidbw.errors import VidbwError
from vidbw.jobs import Job, run
from vidbw.settings.media import MediaOptions

_SECONDS_BETWEEN_REPORTS = 0.5
_SECONDS_WORTH_SYNCING = 1

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Order:
    source: str
    options: MediaOptions
    targets: list[Target]
    folders: list[str]
    """Where to put the draft of each target."""


@dataclass
class Receipt:
    error: str = ""
    attempt: str | None = None
    """The subfolder that holds the drafts, if all were written."""
    summary: str = ""
    warnings: list[str] = field(default_factory=list)
    frames: int = 0
    seconds: float = 0.0


News: TypeAlias = tuple[int, Receipt | float]
"""An order's key, with its receipt or the share that is done."""


class Workers(Protocol):
    """The pool, or a cluster."""

    def has_room(self) -> bool: ...

    def submit(self, key: int, order: Order) -> None: ...

    def wait(self) -> list[News]:
        """Return within a second or so."""


def drained(queue: SimpleQueue[_Item]) -> list[_Item]:
    """Everything in a queue, after waiting up to a second for the first."""
    items = []
    with suppress(Empty):
        items.append(queue.get(timeout=1))
        while True:
            items.append(queue.get_nowait())
    return items


def draft_path(folder: str, attempt: str, target: str) -> str:
    return os.path.join(folder, attempt, os.path.basename(target))


def attempt(order: Order, report: Callable[[float], None] = lambda share: None) -> Receipt:
    """Never raises: whatever goes wrong is this job's failure alone."""
    receipt, name, began = Receipt(), os.urandom(4).hex(), time.monotonic()
    pairs = zip(order.targets, order.folders, strict=True)
    drafts = {target: draft_path(folder, name, target.path) for target, folder in pairs}
    # The batch gives a job up by removing its folders. The job may make those anew, but not this.
    token = Path(order.folders[0], f"{name}.wanted")
    reported = began

    def progress(done: int, total: int | None) -> None:
        nonlocal reported
        receipt.frames = done
        if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            if not token.exists():
                raise VidbwError(f"{order.source}: the batch has given this job up.")
            report(min(done / total, 1.0) if total else 0.0)

    try:
        _make_room(order, name)
        token.touch()
        with _collecting(receipt.warnings):
            receipt.summary = run(_drafting_job(order, drafts), progress).summary
        # A power cut could leave half of a long file. A brief one is left empty, which is noticed.
        if time.monotonic() > began + _SECONDS_WORTH_SYNCING:
            for draft in filter(os.path.isfile, drafts.values()):
                with open(draft, "r+b") as file:
                    os.fsync(file.fileno())
    except VidbwError as error:
        receipt.error = str(error)
    except Exception as error:
        receipt.error = f"{order.source}: unexpected {type(error).__name__}: {error}"
    if not token.exists():
        for folder in order.folders:
            shutil.rmtree(folder, ignore_errors=True)
    # A job that stops at a camera move fails, yet writes everything.
    if all(map(os.path.exists, drafts.values())):
        receipt.attempt = name
    elif not receipt.error:
        receipt.error = f"{order.source}: the job's files were removed while it ran."
    for target, draft in drafts.items():
        for real, hidden in ((target.path, draft), map(os.path.dirname, (target.path, draft))):
            receipt.error = receipt.error.replace(hidden, real)
            receipt.warnings = [warning.replace(hidden, real) for warning in receipt.warnings]
    receipt.seconds = round(time.monotonic() - began, 3)
    return receipt


def _make_room(order: Order, name: str) -> None:
    for target, folder in zip(order.targets, order.folders, strict=True):
        try:
            os.mkdir(os.path.join(folder, name))
        except OSError as error:
            raise VidbwError(
                f"{target.name}: the worker cannot write there: {error.strerror}.\n"
                "Every worker must see the same files under the same paths."
            ) from error


def _drafting_job(order: Order, drafts: dict[Target, str]) -> Job[MediaOptions]:
    outputs = tuple(
        target._replace(path=draft).name for target, draft in drafts.items() if not target.is_option
    )
    moved = {Path(target.path): Path(draft) for target, draft in drafts.items() if target.is_option}
    options = order.options.with_paths(lambda path: moved.get(path, path))
    return Job(Path(order.source), outputs, options)


@contextmanager
def _collecting(warnings: list[str]) -> Iterator[None]:
    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(record.getMessage())

    log, collector = logging.getLogger("vidbw"), Collector(logging.WARNING)
    log.addHandler(collector)
    try:
        yield
    finally:
        log.removeHandler(collector)
