"""Workers of a Dask cluster that shares this machine's files."""

import logging
import math
import os
import time
from pathlib import Path
from typing import Any, cast

from vidbw.batches.attempt import Assignment, AttemptResult, Notify, Workers, attempt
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
        self._slots, self._counted = 0, -math.inf
        self.capacity()
        if not self._slots:
            logging.getLogger("vidbw").warning("%s: waiting for a worker to join", address)

    def close(self) -> None:
        # Jobs under way cannot be stopped from here. They end when they see their drafts gone.
        self._client.close()

    def capacity(self) -> int:
        """No job queues behind another, where the death of that one's worker would count for it."""
        if time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:  # Workers join and leave.
            try:
                self._slots = sum(self._client.nthreads().values())
            except Exception as error:
                raise self._lost() from error
            self._counted = time.monotonic()
        return max(1, self._slots)

    def submit(self, assignment: Assignment, notify: Notify) -> None:
        try:
            future = self._client.submit(_attempt_on_one_core, assignment, pure=False)
        except Exception as error:
            raise self._lost() from error
        future.add_done_callback(lambda _: notify(self._result_of(future, assignment.job.source)))

    def _result_of(self, future: Any, source: Path) -> AttemptResult | VidbwError:
        try:
            return cast("AttemptResult", future.result())
        except self._dask.KilledWorker:
            return AttemptResult(f"{source}: each worker that tried it died. Is memory short?")
        except Exception as error:
            if future.cancelled():
                return self._lost()
            return AttemptResult(
                f"{source}: a worker could not take the job: {str(error)[:200]!r}\n"
                "Install the same vidbw on every worker."
            )
        finally:
            future.release()

    def _lost(self) -> VidbwError:
        return VidbwError(f"{self._address}: the scheduler is gone. Run the batch again to resume.")


def _attempt_on_one_core(assignment: Assignment) -> AttemptResult:
    """Dask gives each task one thread, and itself holds BLAS to that."""
    os.environ.setdefault(VARIABLE, "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    return attempt(assignment)
