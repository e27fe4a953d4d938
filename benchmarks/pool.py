"""Measure the batch's process pool beside `concurrent.futures` and loky.

Usage: uv run --with loky python benchmarks/pool.py

Each has two workers, and runs the batch's own `attempt` on jobs that only sleep.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from queue import SimpleQueue
from statistics import median

import psutil

from vidbw.batches.attempt import Assignment, attempt
from vidbw.batches.pool import Pool
from vidbw.io.outputs import Target

WORKERS = 2
JOBS_AT_A_KILL = 8
LONG_JOB_SECONDS = 5


@dataclass
class Sleep:
    """Stands in for a job. It ends after its sleep, as it has no folder to write in."""

    seconds: float = 0
    pid_folder: str | None = None

    @property
    def source(self) -> str:
        return "sleep"

    @property
    def targets(self) -> list[Target]:
        if self.pid_folder:
            Path(self.pid_folder, str(os.getpid())).touch()
        time.sleep(self.seconds)
        return [Target("none.png")]


@contextmanager
def ours():
    """Yield `submit(job, ended)`. `ended` is told whether the job ran to its end."""
    with closing(Pool(WORKERS, WORKERS)) as pool:
        yield lambda job, ended: pool.submit(
            assignment(job), lambda result: ended("died" not in result.error)
        )


@contextmanager
def futures():
    # Not fork, which is unsafe beside threads and absent on Windows.
    executor = ProcessPoolExecutor(WORKERS, get_context("spawn"))
    yield submitter(executor)
    executor.shutdown(cancel_futures=True)


@contextmanager
def loky():
    executor = import_module("loky").ProcessPoolExecutor(WORKERS)
    yield submitter(executor)
    executor.shutdown(kill_workers=True)


POOLS = {"vidbw": ours, "concurrent.futures": futures, "loky": loky}


def assignment(job: Sleep) -> Assignment:
    return Assignment(job, [os.path.join(os.devnull, "none")])  # noqa: PTH118


def submitter(executor):
    return lambda job, ended: executor.submit(attempt, assignment(job)).add_done_callback(
        lambda future: ended(not future.cancelled() and not future.exception())
    )


def seconds_for(submit, count: int) -> float:
    ended, began = SimpleQueue(), time.perf_counter()
    for _ in range(count):
        submit(Sleep(), ended.put)
    assert all(ended.get() for _ in range(count))
    return time.perf_counter() - began


def busy_workers(pid_folder: str) -> list[psutil.Process]:
    while len(names := [path.name for path in Path(pid_folder).iterdir()]) < WORKERS:
        time.sleep(0.01)
    return [psutil.Process(int(name)) for name in names]


def start_up(pool) -> float:
    began = time.perf_counter()
    with pool() as submit:
        seconds_for(submit, WORKERS)
        return time.perf_counter() - began


def per_job(pool) -> float:
    with pool() as submit:
        seconds_for(submit, 2000)
        return median(seconds_for(submit, 500) / 500 for _ in range(5))


def failed_by_a_kill(pool) -> int:
    ended = SimpleQueue()
    with tempfile.TemporaryDirectory() as folder, pool() as submit:
        seconds_for(submit, 2000)
        for _ in range(JOBS_AT_A_KILL):
            submit(Sleep(0.5, folder), ended.put)
        busy_workers(folder)[0].kill()
        return sum(not ended.get() for _ in range(JOBS_AT_A_KILL))


def cancelling(pool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        with pool() as submit:
            for _ in range(4 * WORKERS):
                submit(Sleep(LONG_JOB_SECONDS, folder), bool)
            busy_workers(folder)
            began = time.perf_counter()
        return time.perf_counter() - began


def orphans(name: str) -> int:
    """How many workers still run two seconds after their parent is killed."""
    with tempfile.TemporaryDirectory() as folder:
        parent = subprocess.Popen([sys.executable, __file__, name, folder])
        workers = busy_workers(folder)
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        parent.wait()
        time.sleep(2)
        left = sum(it.is_running() and it.status() != psutil.STATUS_ZOMBIE for it in workers)
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        return left


def main() -> None:
    if sys.argv[1:]:  # The parent that `orphans` kills.
        with POOLS[sys.argv[1]]() as submit:
            for _ in range(WORKERS):
                submit(Sleep(60, sys.argv[2]), bool)
            time.sleep(60)
        return
    for name, pool in POOLS.items():
        print(
            f"{name}: starts in {median(start_up(pool) for _ in range(3)):.2f} s, "
            f"and takes {per_job(pool) * 1000:.2f} ms a job\n"
            f"  one killed worker fails {failed_by_a_kill(pool)} of {JOBS_AT_A_KILL} jobs\n"
            f"  a cancel among jobs of {LONG_JOB_SECONDS} s takes {cancelling(pool):.2f} s\n"
            f"  {orphans(name)} of {WORKERS} workers outlive a killed parent",
            flush=True,
        )


if __name__ == "__main__":
    import_module("pool").main()  # Under a name by which the workers can import `Sleep`.
