"""Workers of a Dask cluster that shares this machine's files."""

import logging
import os
import time
from queue import SimpleQueue
from typing import Any, Self

from vidbw.batches.attempt import Assignment, AttemptResult, Workers, WorkerUpdate, attempt, drain
from vidbw.cores import VARIABLE
from vidbw.errors import UsageError, VidbwError

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 2


class Cluster(Workers):
    """A client of the scheduler at `address`."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs Dask: pip install 'vidbw[cluster]'") from None
        self._address = address
        self._dask: Any = distributed
        try:  # First, because a client that is given a bad address takes long to give up.
            self._dask.comm.get_address_host_port(address)
        except (ValueError, NotImplementedError):
            raise UsageError(f"{address}: not an address such as tcp://HOST:8786") from None
        try:
            self._client = self._dask.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except OSError:
            raise VidbwError(f"{address}: no Dask scheduler answers. Is it running?") from None
        self._running: dict[Any, tuple[int, str]] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._slots, self._counted = 0, 0.0
        self._count_slots()
        if not self._slots:
            logging.getLogger("vidbw").warning("%s: waiting for a worker to join", address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        # Jobs under way cannot be stopped from here. They end when they see their drafts gone.
        self._client.close()

    def has_room(self) -> bool:
        """No job queues behind another, where the death of that one's worker would count for it."""
        return len(self._running) < max(1, self._slots)

    def submit(self, key: int, assignment: Assignment) -> None:
        try:
            future = self._client.submit(_attempt_on_one_core, assignment, pure=False)
        except Exception as error:
            raise self._lost() from error
        self._running[future] = key, str(assignment.job.source)
        future.add_done_callback(self._finished.put)

    def wait(self) -> list[WorkerUpdate]:
        if time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:
            self._count_slots()
        return [self._update_of(future) for future in drain(self._finished)]

    def _update_of(self, future: Any) -> WorkerUpdate:
        key, source = self._running.pop(future)
        try:
            result: AttemptResult = future.result()
        except self._dask.KilledWorker:
            result = AttemptResult(f"{source}: each worker that tried it died. Is memory short?")
        except Exception as error:
            if future.cancelled():
                raise self._lost() from error
            result = AttemptResult(
                f"{source}: a worker could not take the job: {str(error)[:200]!r}\n"
                "Install the same vidbw on every worker."
            )
        future.release()
        return key, result

    def _count_slots(self) -> None:
        """Workers may join and leave while the batch runs."""
        try:
            self._slots = sum(self._client.nthreads().values())
        except Exception as error:
            raise self._lost() from error
        self._counted = time.monotonic()

    def _lost(self) -> VidbwError:
        return VidbwError(f"{self._address}: the scheduler is gone. Run the batch again to resume.")


def _attempt_on_one_core(assignment: Assignment) -> AttemptResult:
    """Dask gives each task one thread, and itself holds BLAS to that."""
    os.environ.setdefault(VARIABLE, "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    return attempt(assignment)
