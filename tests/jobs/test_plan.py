"""The command line plans as a batch does, because both use one planner."""

import shutil
from pathlib import Path

import pytest
from track_fixtures import SAMPLES

from vidbw.cli import main
from vidbw.io.outputs import Target, frame_name, patterns_of
from vidbw.jobs import Job
from vidbw.settings.stylize import StylizeOptions


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("in/a.jpg", "in/a-bw.jpg", "in/x/a.jpg"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(SAMPLES / "astronaut.jpg", name)


def contours(line):
    return main(["contours", *line.split(), "--method=patches", "--size=64", "--quiet"])


def names_in(folder):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*")}


def test_a_job_declares_all_that_it_writes():
    job = Job(Path("a.mp4"), ("a.gif", "f/", "{frame}.svg"), StylizeOptions(layers="l"))
    assert job.targets == [
        Target("a.gif"),
        Target("f", "{frame}.png"),
        Target(".", "{frame}.svg"),
        Target("l", is_option=True),
    ]


@pytest.mark.parametrize("pattern", ["{frame}.png", "2024{frame}1.png", "{frame}-{frame}.svg"])
@pytest.mark.parametrize("number", [0, 999_999, 1_000_000])
def test_a_frame_is_known_by_its_name(pattern, number):
    assert pattern in patterns_of(frame_name(pattern, number))


@pytest.mark.parametrize("name", ["00001.png", "0000001.png", "20240131.png"])
def test_other_numbers_are_no_frames(name):
    assert "{frame}.png" not in patterns_of(name)


def test_the_command_line_fills_in_the_folder():
    assert contours("in/**/a.jpg -o out/{folder}/lines.png") == 0
    assert contours("in/x/a.jpg -o out/{folder}/{stem}.png") == 0
    assert names_in("out") == {"lines.png", "x/lines.png", "a.png"}


def test_one_source_is_not_replaced_by_the_output_of_another(caplog):
    assert contours("in/*.jpg -o in/{stem}-bw.jpg --overwrite") == 2
    assert "a-bw.jpg: is also an input" in caplog.text
    assert names_in("in") == {"a.jpg", "a-bw.jpg", "x/a.jpg"}


def test_the_same_model_may_be_saved_again():
    assert contours("in/*.jpg -o out/{stem}.png --save-model m.npz") == 0
    saved = Path("m.npz").stat()
    assert contours("in/x/a.jpg -o again.png --save-model m.npz") == 0
    assert Path("m.npz").stat().st_mtime_ns == saved.st_mtime_ns
    assert contours("in/x/a.jpg -o other.png --levels 5 --save-model m.npz") == 1
    assert names_in(".") >= {"again.png"} and not Path("other.png").exists()
