"""Through the real commands, a fault gives a clear message, and leaves no file and no process."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
from track_fixtures import PETS, PETS_OUTLINE, SAMPLES

import vidbw

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses prlimit and setpriv")

# Root heeds permissions only without this capability.
UNPRIVILEGED = (
    ["setpriv", "--bounding-set=-dac_override"] if psutil.Process().username() == "root" else []
)
OUTLINED = [f"--outlines={PETS_OUTLINE}", "--frame=0", "--end=40"]
COMMANDS = {
    "stylize": ["stylize", PETS, "--resolution=200", "-o", "out/a.mp4", "-o", "out/frames/"],
    "contours": ["contours", PETS, "--size=200", "-o", "out/a.mp4", "-o", "out/{frame}.svg"],
    "track": ["track", PETS, *OUTLINED, "-o", "out/a.mp4", "-o", "out/a.json"],
}
each_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=list(COMMANDS))


@pytest.fixture
def start(tmp_path):
    """Starts vidbw in an empty folder. Its processes are known by a mark in their environment."""

    def marked():
        found = psutil.process_iter(["environ", "cmdline"])
        return [p for p in found if (p.info["environ"] or {}).get("TEST_MARK") == str(tmp_path)]

    def start(words, under=(), stderr=subprocess.PIPE, **environment):
        return subprocess.Popen(
            # A shell hands its background jobs an ignored Ctrl-C.
            [
                "env",
                "--default-signal",
                *under,
                sys.executable,
                "-m",
                "vidbw",
                *map(str, words),
            ],
            cwd=tmp_path,
            env=os.environ | {"TEST_MARK": str(tmp_path)} | environment,
            stderr=stderr,
            text=True,
        )

    yield start
    left = marked()
    for process in left:
        process.kill()
    assert not left


def ending(process):
    """The exit code, and what was said besides the notice of a first run."""
    lines = process.communicate(timeout=300)[1].splitlines()
    return process.returncode, [line for line in lines if "first run" not in line]


def encoder_of(process):
    while process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children():
                if "libx264" in child.cmdline():
                    return child
        time.sleep(0.01)
    pytest.fail(f"the command ended first: {ending(process)}")


@each_command
def test_ctrl_c(start, tmp_path, command):
    process = start(command)
    encoder_of(process)
    process.send_signal(signal.SIGINT)
    assert ending(process) == (130, ["vidbw: interrupted"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_other_requests_to_stop(start, tmp_path, name):
    process = start(COMMANDS["stylize"])
    encoder_of(process)
    process.send_signal(getattr(signal, name))
    assert ending(process) == (130, ["vidbw: interrupted"])
    assert not list(tmp_path.iterdir())


def test_a_closed_terminal(start, tmp_path):
    window, terminal = os.openpty()
    process = start(COMMANDS["stylize"], stderr=terminal)
    os.close(terminal)
    encoder_of(process)
    os.close(window)
    process.send_signal(signal.SIGHUP)
    assert process.wait(300) == 130
    assert not list(tmp_path.iterdir())


def test_nohup_is_respected(start, tmp_path):
    process = start([*COMMANDS["stylize"], "--end=20"], ["env", "--ignore-signal=HUP"])
    while process.poll() is None and not (tmp_path / "out").exists():
        time.sleep(0.01)
    process.send_signal(signal.SIGHUP)
    assert ending(process) == (0, [])
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"a.mp4", "frames"}


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_batch_is_stopped_as_its_worker_starts(start, tmp_path, name):
    (tmp_path / "jobs.yaml").write_text(f"jobs: [{{stylize: '{PETS}', output: a.mp4}}]", "utf-8")
    process = start(["batch", "jobs.yaml"], ["setsid"])
    while process.poll() is None and not psutil.Process(process.pid).children():
        time.sleep(0.001)
    os.killpg(process.pid, getattr(signal, name))
    assert ending(process) == (130, ["vidbw: interrupted"])
    assert {path.name for path in tmp_path.iterdir()} == {".jobs.yaml.vidbw", "jobs.yaml"}


@pytest.mark.parametrize("names", [["SIGHUP"], ["SIGINT", "SIGTERM", "SIGINT"]], ids="-".join)
def test_the_studio_is_stopped_in_a_job(start, tmp_path, names):
    shutil.copy(PETS, tmp_path)
    process = start(["studio", "--no-browser"], ["bash", "-c", 'exec "$@" >&2', "-"])
    address = process.stderr.readline().split()[-1]
    assert "Ctrl-C" in process.stderr.readline()
    work = {"size": [768, 576], "outputs": {"stylize": ["out/a.mp4"]}}
    order = {"clip": "pets.mp4", "work": work, "command": "stylize"}
    assert httpx.post(f"{address}api/start_job", json=order, timeout=60, trust_env=False).is_success
    encoder_of(process)
    for name in names:
        process.send_signal(getattr(signal, name))
    assert ending(process) == (0, [])
    assert not (tmp_path / "out").exists()


@each_command
def test_a_killed_ffmpeg(start, tmp_path, command):
    process = start(command)
    encoder_of(process).kill()
    code, (message,) = ending(process)
    assert code == 1
    assert "a.mp4" in message and "ffmpeg was killed" in message
    assert not list(tmp_path.iterdir())


@each_command
def test_no_room_to_write(start, tmp_path, command):
    code, said = ending(start([*command, "--quiet"], ["prlimit", "--fsize=2000"]))
    assert code == 1
    assert len(said) == 1 and "out/" in said[0] and "cannot be written" in said[0]
    assert not list(tmp_path.iterdir())


@each_command
def test_a_read_only_folder(start, tmp_path, command):
    (tmp_path / "out").mkdir(0o555)
    code, (message,) = ending(start(command, UNPRIVILEGED))
    assert code == 1
    assert "out/a.mp4: cannot be written" in message
    assert not list((tmp_path / "out").iterdir())


def test_a_batch_in_a_read_only_folder(start, tmp_path):
    (tmp_path / "jobs.yaml").write_text(f"jobs: [{{stylize: '{PETS}', output: a.mp4}}]", "utf-8")
    tmp_path.chmod(0o555)
    code, said = ending(start(["batch", "jobs.yaml"], UNPRIVILEGED))
    assert code == 1
    assert len(said) <= 2 and "cannot" in said[0]
    assert list(tmp_path.iterdir()) == [tmp_path / "jobs.yaml"]


SMALL_JOB = ["contours", SAMPLES / "astronaut.jpg", "--method=patches", "--size=64", "-o", "a.png"]


def test_a_read_only_install(start, tmp_path):
    site = tmp_path / "site"
    package = Path(vidbw.__file__).parent
    shutil.copytree(package, site / "vidbw", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [site, *filter(Path.is_dir, site.rglob("*"))]:
        folder.chmod(0o555)
    places = dict.fromkeys(("PYTHONPATH", "HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(site))
    code, (message,) = ending(start(SMALL_JOB, UNPRIVILEGED, **places))
    assert code == 0
    assert "NUMBA_CACHE_DIR" in message
    assert (tmp_path / "a.png").exists()


def test_no_room_for_compiled_code(start, tmp_path):
    limit, cache = ["prlimit", "--fsize=20000"], str(tmp_path / "cache")
    code, (message,) = ending(start(SMALL_JOB, limit, NUMBA_CACHE_DIR=cache))
    assert code == 0
    assert "NUMBA_CACHE_DIR" in message
    assert (tmp_path / "a.png").exists()


def test_a_reader_that_has_left_the_pipe(start, tmp_path):
    (tmp_path / "a.txt").write_text("1,1,10,10,20,40,1,-1,-1,-1\n", "utf-8")
    into_closed_pipe = ["bash", "-c", '"$@" | true', "-"]
    assert ending(start(["eval", "tracks", "a.txt", "a.txt"], into_closed_pipe)) == (0, [])
