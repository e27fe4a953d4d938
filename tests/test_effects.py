"""A setting does something, or gets one warning."""

import logging
import re
import shutil
from pathlib import Path

import cv2
import ezdxf
import numpy as np
import pytest
from PIL import Image
from track_fixtures import PETS, SAMPLES

import vidbw
from vidbw.cli import main
from vidbw.settings.stylize import StylizeSettings

PHOTO = SAMPLES / "astronaut.jpg"
OTHER_VALUES = {
    **dict.fromkeys(("temporal", "tone", "colour", "texture", "focus", "shadows", "strokes"), 1.9),
    "brightness": 1,
    "threshold": 0.15,
    "radius": 14,
    "speckle": 600,
    "resolution": 100,
    "contrast": 0.9,
    "edges": 15,
    "band": 0,
    "cohesion": 1.8,
    "fine": False,
    "hair": False,
    "invert": True,
    "binary": True,
    "alpha": 0.2,
    "gamma_data": 1,
    "gamma_smooth": 2,
    "iterations": 1,
    "method": "published",
    "ink_colour": "navy",
    "paper_colour": "ivory",
    "accent": "#e8451e",
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def warnings(caplog):
    said = [each.getMessage() for each in caplog.records if each.levelno == logging.WARNING]
    caplog.clear()
    return said


def run(*words):
    assert main([str(word) for word in words]) == 0


@pytest.mark.parametrize(
    "look",
    [
        {"cohesion": 1},
        {"style": "detail"},
        {"style": "unified"},
        {"preset": "paper"},
        {"preset": "paper", "style": "detail"},
        {"cohesion": 0},
        {"people": "silhouette"},
    ],
    ids=str,
)
def test_a_warning_is_given_exactly_where_nothing_changes(astronaut, caplog, look):
    apart = {"preset", "style", "people", "subject", "background", "exact_scribbles"}
    assert {*OTHER_VALUES, *apart} == set(StylizeSettings.model_fields)
    look = {"resolution": 256} | look
    astronaut = np.hstack([astronaut, cv2.GaussianBlur(astronaut, (0, 0), 14)])  # For focus.
    cv2.putText(astronaut, "Small lettering, for fine", (560, 480), 0, 0.6, (255, 255, 255))

    def drawn(**more):
        if "people" not in look:
            return vidbw.stylize(astronaut, **look | more)
        ids = (astronaut[..., 0] > 200).astype(np.int32)
        return next(
            vidbw.stylize([vidbw.TrackedFrame(vidbw.Frame(astronaut), ids, ())], **look | more)
        )

    plain = drawn()
    assert not warnings(caplog)
    for name, value in OTHER_VALUES.items() - StylizeSettings(**look).model_dump().items():
        has_no_effect = np.array_equal(drawn(**{name: value}), plain)
        assert [it.split()[0] for it in warnings(caplog)] == [name] * has_no_effect


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("stylize PHOTO -o a.png --ignore 0,0,9,9 --people detail", ["--people, --ignore"]),
        ("stylize PHOTO -o a.png --smoothing 3 --fps 10", ["--smoothing", "--fps"]),
        ("stylize PHOTO -o a.png --width 800px", ["--width"]),
        ("stylize PHOTO -o a.webp --width 80mm", ["--width"]),
        ("stylize PHOTO -o a.webp --width 80mm --min-feature 1mm --smoothing 2", []),
        ("stylize PHOTO -o a.svg --binary", ["--binary"]),
        ("stylize PHOTO -o a.svg -o a.png --binary --smoothing 2", []),
        ("stylize PHOTO -o a.dxf --ink-colour navy --paper-colour transparent", ["--ink-colour"]),
        ("stylize PHOTO -o a.png --preset stencil --style unified", []),
        ("stylize PETS -o a.mp4 --end 2 --fps 25 --temporal 2", ["--fps"]),
        ("contours PHOTO -o a.png --patch-size 3", ["--patch-size"]),
        (
            "contours PHOTO -o a.png --soft --threshold 0.5 --line-width 3",
            ["--threshold, --line-width"],
        ),
        ("contours PHOTO -o a.svg --overlay --threshold 0.5 --line-width 3", ["--overlay"]),
    ],
)
def test_the_commands_name_flags_without_effect(caplog, words, named):
    small = "--size=64" if words.startswith("contours") else "--resolution=64"
    run(*({"PHOTO": PHOTO, "PETS": PETS}.get(word, word) for word in words.split()), small)
    assert sorted(re.split(" has | have ", it)[0] for it in warnings(caplog)) == sorted(named)


def test_many_inputs_get_one_warning(caplog):
    for name in "abc":
        shutil.copy(PHOTO, f"{name}.jpg")
    run("stylize", "*.jpg", "-o", "{stem}.png", "--resolution=64", "--alpha=0.5")
    assert warnings(caplog) == ["--alpha has no effect unless the style is unified"]
    job = "{stylize: '*.jpg', output: 'out/{stem}.png', resolution: 64, alpha: 0.5}"
    Path("jobs.yaml").write_text(f"jobs: [{job}]")
    assert [len(outcome.warnings) for outcome in vidbw.batch("jobs.yaml", workers=1)] == [1, 1, 1]
    assert len(warnings(caplog)) == 1


@pytest.mark.parametrize("command", ["stylize", "contours"])
@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg", "frames/"])
def test_a_picture_prints_at_its_width(caplog, command, name):
    run(command, PHOTO, "-o", name, "--width", "2in")
    with Image.open(name.replace("/", "/000000.png")) as picture:
        assert picture.info["dpi"] == pytest.approx((256, 256), abs=0.05)
        picture.load()
    assert not warnings(caplog)


def test_curves_have_the_line_width():
    outputs = ["-o", "a.svg", "-o", "a.dxf"]
    run("contours", PHOTO, *outputs, "--size=64", "--line-width=4", "--width=128mm")
    assert 'stroke-width="1"' in Path("a.svg").read_text()
    assert ezdxf.readfile("a.dxf").layers.get("ink").dxf.lineweight == 100


def test_silhouettes_obey_scribbles(astronaut):
    ids, scribbles = np.zeros((512, 512), np.int32), np.full((512, 512), 128, np.uint8)
    ids[100:400, 100:200] = 1
    scribbles[200:230, 120:180], scribbles[200:230, 320:380] = 255, 0
    frames = [vidbw.TrackedFrame(vidbw.Frame(astronaut), ids, ())] * 2
    for art in vidbw.stylize(frames, people="silhouette", scribbles=scribbles):
        assert art[[215, 215, 300, 300], [150, 350, 150, 350]].tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize("name", ["photo.jpg", Path("photo.jpg"), b"photo.jpg", ["1.jpg"]])
def test_a_name_in_place_of_pixels_fails_at_once(name):
    for function in vidbw.contours, vidbw.stylize, vidbw.track:
        with pytest.raises(vidbw.UsageError, match="read_still"):
            function(name)
