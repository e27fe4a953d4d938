"""Long work on its own thread, and quick work of which only the newest matters."""

import logging
from collections.abc import Callable
from concurrent.futures import CancelledError
from itertools import count
from threading import Event, Lock, Thread
from time import monotonic
from typing import Literal, TypeVar

from vidbw.errors import VidbwError
from vidbw.jobs import Progress
from vidbw.jobs.messages import collecting_warnings
from vidbw.studio.folder import StudioFolder

Value = TypeVar("Value")

log = logging.getLogger("vidbw")


class BackgroundTask:
    """Starts at once, and gathers the warnings that the command line would print."""

    def __init__(self, clip: str, work: Callable[[Progress], object], folder: StudioFolder) -> None:
        self.state: Literal["running", "done", "failed", "cancelled"] = "running"
        self._clip, self._folder = clip, folder
        self._result: object = None
        self._error: str | None = None
        self._warnings: list[str] = []
        self._done = 0
        self._total: int | None = None
        self._first_frame_time = 0.0
        self._is_cancelled = Event()
        self._thread = Thread(target=self._run, args=[work])
        self._thread.start()

    def status(self) -> dict[str, object]:
        """Return what the page shows. `done` and `total` are frames, and `rate` frames a second."""
        elapsed = monotonic() - self._first_frame_time
        return {
            "clip": self._clip,
            "state": self.state,
            "cancelling": self._is_cancelled.is_set(),
            "done": self._done,
            "total": self._total,
            "rate": (self._done - 1) / elapsed if self._done > 1 and elapsed > 0.5 else None,
            "result": self._result,
            "error": self._error,
            "warnings": list(map(self._folder.explain, self._warnings)),
        }

    def cancel(self) -> None:
        """Ask the work to stop at its next frame, and return at once."""
        self._is_cancelled.set()

    def wait(self) -> None:
        """Return once the work has ended and cleaned up."""
        self._thread.join()

    def _progress(self, done: int, total: int | None) -> None:
        if self._is_cancelled.is_set():
            raise CancelledError
        if done == 1:
            self._first_frame_time = monotonic()
        self._done, self._total = done, total

    def _run(self, work: Callable[[Progress], object]) -> None:
        try:
            with collecting_warnings(self._warnings.append):
                self._result, self.state = work(self._progress), "done"
        except CancelledError:
            self.state = "cancelled"
        except Exception as error:
            if not isinstance(error, VidbwError):
                log.exception("the studio failed")
            self._error, self.state = self._folder.explain(error), "failed"


class LatestOnly:
    """Runs one call at a time, and drops those that a newer one overtook while they waited."""

    def __init__(self) -> None:
        self._tickets = count()
        self._newest = -1
        self._lock = Lock()

    def run(self, make: Callable[[], Value]) -> Value | None:
        """Return `make()`, or None without calling it if a newer call is waiting."""
        ticket = self._newest = next(self._tickets)
        with self._lock:
            return make() if ticket == self._newest else None
