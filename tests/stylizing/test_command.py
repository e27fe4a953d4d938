import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import vidbw
from vidbw.cli import main
from vidbw.io.sources import open_source
from vidbw.io.stills import read_still, write_still

SAMPLES = Path(__file__).parents[2] / "samples"
PHOTO, CLIP = SAMPLES / "astronaut.jpg", SAMPLES / "pets.mp4"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stylize(*arguments):
    return main(["stylize", *map(str, arguments), "--quiet"])


def grey(path):
    return read_still(Path(path))[..., 0]


def test_the_command_writes_what_the_api_returns(astronaut):
    assert stylize(PHOTO, "-o", "new/a.png", "--preset", "noir", "--radius", "3") == 0
    assert (grey("new/a.png") == vidbw.stylize(astronaut, preset="noir", radius=3)).all()


def test_one_pass_feeds_video_frames_and_curves(walkers):
    outputs = ["-o", "a.mp4", "-o", "frames/", "-o", "curves/{frame}.svg"]
    assert stylize(CLIP, *outputs, "--start", "3", "--end", "6") == 0
    assert sorted(path.name for path in Path("curves").iterdir())[0] == "000003.svg"
    shown = [frame.pixels[..., 1] for frame in open_source(Path("a.mp4")).frames()]
    for number, (art, decoded) in enumerate(
        zip(vidbw.stylize(walkers[3:6]), shown, strict=True), 3
    ):
        assert (grey(f"frames/{number:06}.png") == art).all()
        assert ((decoded > 127) == (art > 127)).mean() > 0.995


def test_layers_and_scribbles():
    marks = np.zeros((512, 512, 4), np.uint8)
    marks[20:40, 320:340, 3] = 255
    write_still(Path("marks.png"), marks)
    assert stylize(PHOTO, "-o", "a.png", "--layers", "layers/", "--scribbles", "marks.png") == 0
    assert not grey("a.png")[22:38, 322:338].any()
    assert not grey("layers/base.png")[26:34, 326:334].any()
    assert all(grey(f"layers/{name}.png").std() > 20 for name in ("data", "detail", "band"))


def test_a_stencil_is_one_sheet():
    assert stylize(PHOTO, "-o", "a.png", "-o", "a.dxf", "--preset", "stencil", "--bridges") == 0
    assert cv2.connectedComponents(grey("a.png"), connectivity=4)[0] == 2


def test_tracked_people_as_silhouettes():
    outline = SAMPLES / "pets-outline.png"
    flags = ["--outlines", outline, "--frame", "0", "--people", "silhouette", "--end", "3"]
    assert stylize(CLIP, "-o", "frames/", *flags) == 0
    ink, people = grey("frames/000000.png") < 128, read_still(outline).any(axis=2)
    assert (ink & people).sum() / (ink | people).sum() > 0.7


def test_nothing_is_overwritten_unless_asked(caplog):
    Path("a.png").write_bytes(b"mine")
    assert stylize(PHOTO, "-o", "a.png") != 0
    assert Path("a.png").read_bytes() == b"mine"
    assert "--overwrite" in caplog.text
    assert stylize(PHOTO, "-o", "a.png", "--overwrite") == 0
    before = Path("a.png").read_bytes()
    assert stylize("a.png", "-o", "a.png", "--overwrite") != 0
    assert Path("a.png").read_bytes() == before


def test_a_bad_input_fails_alone(caplog):
    Path("bad.jpg").write_text("not a picture")
    assert stylize("bad.jpg", PHOTO, "-o", "out/{stem}.png") == 1
    assert "bad.jpg" in caplog.text
    assert [path.name for path in Path("out").iterdir()] == ["astronaut.png"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([PHOTO, CLIP, "-o", "a.mp4"], "{stem}"),
        ([PHOTO, "-o", "a.doc"], "a.doc"),
        ([PHOTO, "-o", "a.png", "--threshold", "-1"], "threshold"),
        ([PHOTO, "-o", "a.png", "--preset", "nior"], "noir"),
        ([PHOTO, "-o", "a.jpg", "--paper-colour", "transparent"], "transparency"),
        ([CLIP, "-o", "a.mp4", "--scribbles", PHOTO], "astronaut.jpg"),
        ([CLIP, "-o", "a.mp4", "--people", "silhouette"], "--outlines"),
    ],
)
def test_wrong_usage_is_explained_and_leaves_nothing(arguments, cause, caplog):
    assert stylize(*arguments) == 2
    assert cause in caplog.text
    assert len(caplog.text.splitlines()) <= 2
    assert not list(Path().iterdir())


@pytest.mark.parametrize("command", [[], ["stylize"], ["contours"], ["track"], ["batch"]])
def test_help_loads_no_heavy_library(command):
    script = (
        "import sys; from vidbw.cli import main; main(sys.argv[1:]); "
        "sys.exit(', '.join({'numba', 'cv2', 'numpy'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script, *command, "--help"], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Usage" in done.stdout
