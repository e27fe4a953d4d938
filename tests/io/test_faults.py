"""Whatever goes wrong, there is a clear message, no half-written file and no stray ffmpeg."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from media_files import PETS, convert

from vidbw.errors import VidbwError
from vidbw.io.sources import open_source
from vidbw.io.staging import Staging

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


def children(parent="self"):
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    return {int(pid) for path in lists for pid in path.read_text().split()}


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


@pytest.fixture(autouse=True)
def started(tmp_path):
    """Lists the processes started by the test. None may be left, nor any file."""
    before = children()
    yield lambda: children() - before
    assert children() <= before
    assert not list(tmp_path.iterdir())


def test_closing_a_pass_stops_ffmpeg(started):
    frames = open_source(PETS).frames()
    next(frames)
    assert len(started()) == 1
    frames.close()


@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM"])
@pytest.mark.parametrize("victim", [b"rawvideo", b"libx264"], ids=["reader", "writer"])
def test_a_killed_ffmpeg_fails_the_job(tmp_path, started, victim, how):
    def kill_midway(frame):
        for pid in started() if frame.number == 20 else ():
            if victim in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.kill(pid, getattr(signal, how))
        return frame

    with pytest.raises(VidbwError, match="ffmpeg was killed"):
        convert(PETS, tmp_path / "new" / "a.mp4", kill_midway)


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "frames/"])
def test_an_interrupt_leaves_nothing(tmp_path, name):
    def interrupt(frame):
        if frame.number == 5:
            raise KeyboardInterrupt
        return frame

    with pytest.raises(KeyboardInterrupt):
        convert(PETS, f"{tmp_path}/{name}", interrupt)


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.gif", "a.png", "a.tif"])
def test_a_full_disk_is_named(tmp_path, monkeypatch, name):
    file = Staging.add_file

    def on_a_full_disk(staging, path):
        temporary = file(staging, path)
        temporary.unlink()
        temporary.symlink_to("/dev/full")
        return temporary

    monkeypatch.setattr(Staging, "add_file", on_a_full_disk)
    with pytest.raises(VidbwError, match=f"{name}: cannot be written: the disk is full"):
        convert(PETS, tmp_path / name, end=1)


def test_ffmpeg_does_not_outlive_a_killed_job(tmp_path):
    script = (
        "import sys; from media_files import *\n"
        "convert(PETS, sys.argv[1], lambda frame: input('!') if frame.number == 9 else frame)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "a.mp4"],
        cwd=Path(__file__).parents[1],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as job:
        job.stdout.read(1)
        helpers = children(job.pid)
        job.kill()
    assert len(helpers) == 2
    deadline = time.monotonic() + 20
    while any(map(is_running, helpers)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert list(tmp_path.iterdir())
    convert(PETS, tmp_path / "a.mp4", end=1)
    (tmp_path / "a.mp4").unlink()
