"""The command tunes its process, and the library leaves its caller's alone."""

import os
import subprocess
import sys

import pytest

COUNT_FAULTS = """
import resource
from concurrent.futures import ThreadPoolExecutor

def frame():
    return len([b"x" * 4_000_000 for _ in range(10)])

with ThreadPoolExecutor(1) as thread:
    thread.submit(frame).result()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(5):
        thread.submit(frame).result()
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""
COMMAND = "import vidbw.cli; vidbw.cli.main(['--version'])\n"


def last_line(program):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPEN")}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    return output.splitlines()[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="only glibc's allocator is tuned")
def test_the_command_reuses_the_memory_of_earlier_frames():
    assert int(last_line(COMMAND + COUNT_FAULTS)) < 20


@pytest.mark.parametrize("module", ["vidbw.cli", "vidbw.batches.worker"])
def test_a_process_is_in_time_to_tune_the_libraries(module):
    program = f"import sys, {module}; print({{'cv2', 'numpy'}} & set(sys.modules))"
    assert last_line(program) == "set()"


def test_a_worker_tunes_its_process_before_it_serves():
    program = (
        "import os, vidbw.batches.worker as it; it.tune_process = lambda: os._exit(7); it.serve()"
    )
    assert subprocess.run([sys.executable, "-c", program], input=b"").returncode == 7


@pytest.mark.parametrize(
    ("program", "expected"),
    [(COMMAND, "0"), ("import vidbw, vidbw.cli; vidbw.open_source\n", "None")],
)
def test_only_the_command_stops_opencv_from_spinning(program, expected):
    report = "import os; print(os.environ.get('OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER'))"
    assert last_line(program + report) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only glibc's heap can be trimmed")
def test_gaps_in_the_heap_are_handed_back():
    program = """
import psutil
from vidbw.runtime import return_freed_memory
kept = [b"x" * 100_000 for _ in range(1000)][::50]
before = psutil.Process().memory_info().rss
return_freed_memory()
print(before - psutil.Process().memory_info().rss)
"""
    assert int(last_line(program)) > 80e6
