"""Real workers, and real kills."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest

import vidbw
from vidbw.cores import cores

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")

JOBS = """
    jobs:
    - {stylize: pets.mp4, output: out/clip/, end: 12, resolution: 200}
    - {stylize: in/*.jpg, output: 'out/{stem}.png'}
"""
OUTPUTS = {"a.png", "b.png", *(f"clip/{number:06d}.png" for number in range(12))}


@pytest.fixture
def start():
    """Start a Python module in a process group that ends with the test."""

    def stop(process):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

    def start(*arguments, output=subprocess.PIPE):
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, arguments)],
            stdout=output,
            stderr=output,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        stack.callback(stop, process)
        return process

    with ExitStack() as stack:
        yield start


@pytest.fixture
def shoot(project):
    project.sample("pets.mp4")
    project.photos("in/a.jpg", "in/b.jpg")
    project.jobs(JOBS)
    return project


def until(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def worker_on_clip(*processes):
    """The descendant that is running ffmpeg."""
    for process in processes:
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "ffmpeg" in child.name():
                    return child.parent()
    return None


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_killed_worker_fails_its_own_job_only(shoot, start):
    batch = start("vidbw.cli", "batch", shoot.file, "--workers", 2)
    worker = until(lambda: worker_on_clip(batch))
    assert worker.environ()["OPENBLAS_NUM_THREADS"] == str(max(1, cores() // 2))
    worker.kill()
    said, errors = batch.communicate()
    assert (batch.returncode, said) == (1, "2 done, 0 up to date, 1 failed\n")
    assert "pets.mp4: its worker died" in errors
    assert set(shoot.files("out")) == {"a.png", "b.png"}
    assert not shoot.drafts()


def test_ctrl_c_leaves_nothing_but_the_report(shoot, start):
    batch = start("vidbw.cli", "batch", shoot.file, "--workers", 1, "--report", shoot / "r.json")
    worker = until(lambda: worker_on_clip(batch))
    os.killpg(batch.pid, signal.SIGINT)
    assert batch.communicate() == ("", "vidbw: interrupted\n")
    assert is_gone(worker)
    assert not shoot.drafts()
    assert json.loads((shoot / "r.json").read_text())["pending"] == 3


def test_workers_die_with_the_batch_and_a_waiting_run_takes_over(shoot, start):
    shoot.jobs(JOBS.replace("end: 12", "end: 100"))
    first = start("vidbw.cli", "batch", shoot.file, "--workers", 1)
    worker = until(lambda: worker_on_clip(first))
    worker.suspend()
    shoot.jobs(JOBS)
    second = start("vidbw.cli", "batch", shoot.file, "--workers", 1)
    assert "waiting for another run" in second.stderr.readline()
    first.kill()
    with suppress(psutil.NoSuchProcess):
        worker.resume()
    until(lambda: is_gone(worker))
    assert second.communicate()[0] == "3 done, 0 up to date, 0 failed\n"
    assert set(shoot.files("out")) == OUTPUTS
    assert not shoot.drafts()


def test_a_cluster_outlives_a_killed_worker(shoot, start, tmp_path):
    distributed = pytest.importorskip("distributed")
    contact = tmp_path / "scheduler.json"
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    private += ["--scheduler-file", contact]
    start("dask", "scheduler", "--port", 0, *private, output=subprocess.DEVNULL)
    worker = ["dask", "worker", "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
    workers = [start(*worker, *private, output=subprocess.DEVNULL) for _ in range(2)]
    with distributed.Client(scheduler_file=str(contact), timeout=180) as client:
        client.wait_for_workers(2, timeout=180)
        address = client.scheduler.address

    (shoot / "in/c.jpg").write_bytes(b"damaged")
    batch = start("vidbw.cli", "batch", shoot.file, "--scheduler", address)
    until(lambda: list(shoot.root.rglob(".vidbw-draft-*/*/000000.png")))
    until(lambda: worker_on_clip(*workers)).kill()
    said, errors = batch.communicate()
    assert (batch.returncode, said) == (1, "3 done, 0 up to date, 1 failed\n")
    assert errors.startswith(f"vidbw: {shoot / 'in/c.jpg'}: ")
    assert set(shoot.files("out")) == OUTPUTS
    assert not shoot.drafts()
    assert [outcome.status for outcome in shoot.run(dry_run=True)][:3] == ["skipped"] * 3


def test_a_scheduler_that_does_not_answer(shoot, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("vidbw.batches.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf, pytest.raises(vidbw.VidbwError, match="no Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        shoot.run(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "127.0.0.1", "tcp://127.0.0.1:port"])
def test_a_malformed_address(shoot, address):
    pytest.importorskip("distributed")
    assert "not an address" in shoot.error(scheduler=address)
