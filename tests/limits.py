"""A cap on memory and time, for tests that feed damaged files to readers."""

import signal
import sys
from contextlib import contextmanager

import psutil
import pytest

MORE_BYTES, CPU_SECONDS = 2**31, 120


@contextmanager
def capped():
    """Also a decorator. Going over the memory raises MemoryError. Only Linux enforces it."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("it took too long"))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    limit = psutil.Process().memory_info().data + MORE_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
