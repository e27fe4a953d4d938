"""A write that fails, in whichever phase, fails the job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from media_files import H264, clip, convert, ffmpeg

from vidbw.errors import VidbwError
from vidbw.io.staging import Staging

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file systems")

PAGE = 4096


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("media") / "a.mp4", H264, seconds=0.4, beep=0)


@pytest.fixture
def disk(tmp_path):
    """A megabyte of tmpfs, mounted in a namespace that ends with the test."""
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("needs unshare and nsenter to mount a small file system")
    place = tmp_path / "disk"
    place.mkdir()
    script = 'mount -t tmpfs -o size=1m tmpfs "$0" && echo mounted && cat'
    command = ["unshare", "-rm", "sh", "-c", script, place]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("no file system may be mounted here")
        yield holder.pid, place


def run_on(disk, *words):
    """Run this file, in the namespace."""
    pid, place = disk
    enter = ["nsenter", "-t", str(pid), "-U", "-m", "--preserve-credentials"]
    paths = os.pathsep.join(sys.path)
    command = [*enter, sys.executable, __file__, place, *words]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": paths})


def leave_free(place, size):
    filler = place / "filler"
    filler.write_bytes(b"")
    filler.write_bytes(bytes(shutil.disk_usage(place).free - size))


def sweep(place, source, name):
    """Give a job ever more room. It fails and keeps the old file, until it writes a whole one."""
    output = place / name
    whole = convert(source, output).read_bytes()
    step = PAGE * max(1, len(whole) // (4 * PAGE))
    failures = 0
    for room in range(0, 900_000, step):
        output.write_bytes(b"old")
        leave_free(place, room)
        try:
            convert(source, output, overwrite=True)
        except VidbwError as error:
            assert "the disk is full" in str(error)
            assert output.read_bytes() == b"old"
            assert {path.name for path in place.iterdir()} == {"filler", name}
            failures += 1
        else:
            break
    assert output.stat().st_size == len(whole)
    assert failures * step > len(whole)  # So the second pass was among them.


def batch(place, source):
    from vidbw.cli import main

    jobs = place.parent / "jobs.yaml"
    jobs.write_text(f"jobs:\n  - stylize: {source}\n    output: disk/out.mp4\n")
    assert not main(["stylize", source, "-o", str(place.parent / "whole.mp4")])
    size = (place.parent / "whole.mp4").stat().st_size
    ffmpeg("-i", place.parent / "whole.mp4", "-an", "-c", "copy", place.parent / "silent.mp4")
    # Room for the pictures twice, but not for the sound.
    leave_free(place, 2 * (place.parent / "silent.mp4").stat().st_size + 3 * PAGE)
    assert main(["batch", str(jobs)]) == 1
    assert not (place / "out.mp4").exists()
    (place / "filler").unlink()
    assert not main(["batch", str(jobs)])
    assert (place / "out.mp4").stat().st_size == size


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm", "a.gif"])
def test_a_disk_may_fill_in_any_phase(disk, source, name):
    run_on(disk, "sweep", source, name)


def test_a_batch_does_again_what_a_full_disk_stopped(disk, tmp_path):
    loud = f"{H264} -af aeval=random(0)-0.5:c=same -b:a 256k"
    run_on(disk, "batch", clip(tmp_path / "a.mp4", loud, seconds=1, beep=0))


def test_a_limit_on_file_size_fails_the_job(tmp_path, source):
    import resource

    size = convert(source, tmp_path / "whole.mp4").stat().st_size
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - 100, before[1]))
    try:
        with pytest.raises(VidbwError, match="cannot be written: File too large"):
            convert(source, tmp_path / "out.mp4")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not (tmp_path / "out.mp4").exists()


def test_any_other_failure_to_write_is_not_blamed_on_the_sound(tmp_path, source, monkeypatch):
    from vidbw.io import encoding

    def unwritable_with_sound(arguments):
        if "-c:a" in arguments:
            arguments = [
                f"{word}/no" if word == f"file:{targets[0]}" else word for word in arguments
            ]
        return start(arguments)

    def noted(staging, path):
        targets.append(file(staging, path))
        return targets[-1]

    targets, start, file = [], encoding.FFmpeg, Staging.add_file
    monkeypatch.setattr(encoding, "FFmpeg", unwritable_with_sound)
    monkeypatch.setattr(Staging, "add_file", noted)
    with pytest.raises(VidbwError, match=r"out\.mp4: cannot be written"):
        convert(source, tmp_path / "out.mp4")
    assert not list(tmp_path.iterdir())


if __name__ == "__main__":
    {"sweep": sweep, "batch": batch}[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:])
