"""Worker processes on this machine, each with one job at a time and its share of the cores.

They are plain subprocesses. The standard pools would import the caller's script again, and fail
every job in flight when one worker is killed.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Self, TypeAlias, cast

import psutil

from vidbw.batches.attempt import Order, Receipt
from vidbw.cores import VARIABLE, cores

_BYTES_FOR_A_WORKER = 1 << 30
_THREAD_LIMITS = (
    VARIABLE,
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "VECLIB_MAXIMUM_THREADS",
)
# Ctrl-C reaches the whole group of processes, but is the batch's to handle.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "import vidbw.batches.worker; vidbw.batches.worker.serve()"
)

_News: TypeAlias = SimpleQueue[tuple["_Worker", Receipt | float | None]]


class Pool:
    def __init__(self, workers: int | None, jobs: int) -> None:
        affordable = psutil.virtual_memory().available // _BYTES_FOR_A_WORKER
        self._size = max(1, min(jobs, workers or min(cores(), affordable)))
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, tuple[int, Order]] = {}
        self._news: _News = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for worker in (*self._busy, *self._idle):
            worker.stop()

    def has_room(self) -> bool:
        return len(self._busy) < self._size

    def submit(self, key: int, order: Order) -> None:
        threads = max(1, cores() // self._size)
        worker = self._idle.pop() if self._idle else _Worker(threads, self._news)
        self._busy[worker] = key, order
        worker.send(order)

    def wait(self) -> list[tuple[int, Receipt | float]]:
        try:
            worker, news = self._news.get(timeout=1)
        except Empty:
            return []
        if isinstance(news, float):
            return [(self._busy[worker][0], news)]
        if news is not None:
            self._idle.append(worker)
            return [(self._busy.pop(worker)[0], news)]
        code = worker.stop()
        if worker not in self._busy:
            self._idle.remove(worker)
            return []
        key, order = self._busy.pop(worker)
        error = (
            f"{order.source}: its worker died (status {code}), perhaps for lack of memory.\n"
            "Run the batch again, if need be with fewer --workers."
        )
        return [(key, Receipt(error))]


class _Worker:
    def __init__(self, threads: int, news: _News) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._orders = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._listen, args=(news,), daemon=True).start()

    def send(self, order: Order) -> None:
        with suppress(OSError):  # The listener tells of its death.
            pickle.dump(order, self._orders)
            self._orders.flush()

    def stop(self) -> int:
        self._process.kill()
        with suppress(OSError):
            self._orders.close()
        return self._process.wait()

    def _listen(self, news: _News) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe, suppress(Exception):
            while True:
                news.put((self, pickle.load(pipe)))
        news.put((self, None))
