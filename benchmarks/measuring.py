"""The clocks that the benchmarks share.

CPU time includes child processes such as ffmpeg, except on Windows, which does not report them.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from threading import Event, Thread
from typing import NamedTuple

import psutil

VIDBW = [sys.executable, "-m", "vidbw.cli"]
_LOOK_EVERY, _LOOKS_PER_SEARCH = 0.04, 6


class Seconds(NamedTuple):
    wall: float
    cpu: float


@dataclass
class Peak:
    megabytes: float = 0.0
    cpu: float = 0.0
    """The seconds that watching took."""


def timed(work: Callable[[], object]) -> Seconds:
    wall, cpu = time.perf_counter(), _cpu()
    work()
    return Seconds(time.perf_counter() - wall, _cpu() - cpu)


def measured(command: Sequence[object], **options) -> tuple[Seconds, float]:
    """Run a command, and return its time and the peak megabytes of its processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[2:4])
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    with peak_memory(process.pid) as peak:
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)
        seconds = Seconds(time.perf_counter() - wall, sum(os.times()[2:4]) - cpu)
    return seconds, peak.megabytes


@contextmanager
def peak_memory(pid: int) -> Iterator[Peak]:
    """Watch the resident memory of a process and all its descendants, added together."""
    peak, root, over = Peak(), psutil.Process(pid), Event()

    def watch() -> None:
        for look in count():
            if look % _LOOKS_PER_SEARCH == 0:
                family = _family(root)
            peak.megabytes = max(peak.megabytes, sum(map(_resident, family)) / 1e6)
            peak.cpu = time.thread_time()
            if over.wait(_LOOK_EVERY):
                return

    watcher = Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()


def _family(root: psutil.Process) -> list[psutil.Process]:
    family = [root]
    with suppress(psutil.Error):
        for child in root.children(recursive=True):
            # A child that has not yet loaded its own program reports its parent's memory.
            with suppress(psutil.Error):
                if child.cmdline() != psutil.Process(child.ppid()).cmdline():
                    family.append(child)
    return family


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _cpu() -> float:
    return time.process_time() + sum(os.times()[2:4])
