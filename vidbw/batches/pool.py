"""Worker processes on this machine, each with one job at a time and its share of the cores.

They are plain subprocesses. `concurrent.futures` and loky fail every unfinished job when one worker
is killed, and their workers outlive a batch that is killed: see benchmarks/pool.py.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

import psutil

from vidbw.batches.attempt import Assignment, AttemptResult, Notify, Workers
from vidbw.cores import VARIABLE, cores

_BYTES_PER_WORKER, _BYTES_FOR_NETWORKS = 1 << 30, 1 << 30
_ASSIGNMENTS_PER_WORKER = 8
"""Some wait in a common queue, so that no core is idle while the batch waits for the disk."""
_THREAD_LIMITS = (
    VARIABLE,
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "VECLIB_MAXIMUM_THREADS",
)
_PROGRAM = "import vidbw.batches.worker; vidbw.batches.worker.serve()"
_Queue = SimpleQueue[tuple[Assignment, Notify] | None]


class Pool(Workers):
    """At most `workers` processes, and no more than `jobs`. `close` kills them."""

    def __init__(self, workers: int | None, jobs: int, uses_networks: bool = False) -> None:
        each = _BYTES_PER_WORKER + uses_networks * _BYTES_FOR_NETWORKS
        affordable = psutil.virtual_memory().available // each
        self._size = max(1, min(jobs, workers or min(cores(), affordable)))
        self._queue = _Queue()
        threads = max(1, cores() // self._size)
        self._workers = [_Worker(self._queue, threads) for _ in range(self._size)]

    def close(self) -> None:
        for worker in self._workers:
            worker.shut_down()
            self._queue.put(None)

    def capacity(self) -> int:
        return _ASSIGNMENTS_PER_WORKER * self._size

    def submit(self, assignment: Assignment, notify: Notify) -> None:
        self._queue.put((assignment, notify))


class _Worker:
    """A thread that feeds a process. That starts when there is work, and again after a death."""

    def __init__(self, queue: _Queue, threads: int) -> None:
        self._environment = os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads))
        self._environment["PYTHONPATH"] = os.pathsep.join(map(str, sys.path))
        self._process: subprocess.Popen[bytes] | None = None
        self._is_shut_down = False
        self._lock = threading.Lock()
        threading.Thread(target=self._feed, args=(queue,), daemon=True).start()

    def _feed(self, queue: _Queue) -> None:
        # The keyboard's signals are the batch's to handle. A worker inherits this thread's mask,
        # and so is deaf to them from its first instruction.
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGQUIT])
        for assignment, notify in iter(queue.get, None):
            notify(self._run(assignment, notify))
        self._reap()

    def _run(self, assignment: Assignment, notify: Notify) -> AttemptResult:
        """Pass on the shares done, and return a result even if the process dies."""
        try:
            process = self._ensure_process()
            assert process.stdin and process.stdout
            pickle.dump(assignment, process.stdin)
            process.stdin.flush()
            while not isinstance(item := pickle.load(process.stdout), AttemptResult):
                notify(item)
            return item
        except Exception as error:
            cause = error if (status := self._reap()) is None else f"status {status}"
            return AttemptResult(
                f"{assignment.job.source}: its worker died ({cause}), perhaps for lack of memory.\n"
                "Run the batch again, if need be with fewer --workers."
            )

    def shut_down(self) -> None:
        with self._lock:
            self._is_shut_down = True
            if process := self._process:
                process.kill()
                process.wait()

    def _reap(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        with suppress(OSError), process:  # Closes the pipes.
            pass
        return process.wait()

    def _ensure_process(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._is_shut_down:
                raise ChildProcessError("the batch has ended")
            if self._process is None or self._process.poll() is not None:
                self._reap()
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=self._environment,
                    # On Windows, this keeps Ctrl-C from the worker.
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            return self._process
