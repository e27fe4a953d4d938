import csv
import json

import numpy as np
import pytest
from media_files import ffmpeg
from PIL import Image
from track_fixtures import PETS, PETS_OUTLINE, SAMPLES, overlap, pets_ids

from vidbw.cli import main
from vidbw.io.sources import open_source

OUTPUTS = ["a.mp4", "a.png", "masks/", "a.txt", "a.json", "a.xml", "a.csv"]
OUTLINED = ["--outlines", PETS_OUTLINE, "--frame", 0]


def track(source, folder, outputs, *flags):
    named = [part for output in outputs for part in ("-o", f"{folder}/{output}")]
    return main(["track", *map(str, [source, *flags, *named])])


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def mask(folder, number):
    return np.array(Image.open(folder / f"masks/{number:06d}.png"))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracked")
    flags = ["--end", 40, "--line", "gate=570,200,570,400", "--zone", "east=600,200,768,400"]
    for flag, name in ("summary", "summary.csv"), ("events", "events.csv"), ("save-model", "m.npz"):
        flags += [f"--{flag}", folder / name]
    assert track(PETS, folder, OUTPUTS, *OUTLINED, *flags) == 0
    return folder


def test_every_output_comes_from_the_one_run(results):
    assert open_source(results / "a.mp4").count() == 40
    assert open_source(results / "a.png").size == (768, 576)
    assert len(list((results / "masks").iterdir())) == 40
    for id in 1, 2, 3:
        assert overlap(mask(results, 0) == id, pets_ids() == id) > 0.7
    last = [row for row in rows(results / "a.csv") if row["frame"] == "39"]
    assert {row["time"] for row in last} == {"3.9"}
    assert sum(int(row["area"]) for row in last) == np.count_nonzero(mask(results, 39))
    assert len(json.loads((results / "a.json").read_text())["images"]) == 40
    assert [row["id"] for row in rows(results / "summary.csv")][:3] == ["1", "2", "3"]


def test_the_man_on_the_right_leaves_the_zone_and_crosses_the_line(results):
    events = rows(results / "events.csv")
    assert [row["event"] for row in events if row["id"] == "3"] == ["enter", "exit", "left"]
    assert events == sorted(events, key=lambda row: int(row["frame"]))


def test_a_saved_model_serves_other_frames_and_regions_are_ignored(results, tmp_path, capsys):
    flags = ["--model", results / "m.npz", "--start", 30, "--end", 50, "--ignore", "0,0,450,576"]
    assert track(PETS, tmp_path, ["masks/"], *flags) == 0
    found, before = mask(tmp_path, 35) > 0, mask(results, 35) > 0
    assert before[:, :445].any()
    assert not found[:, :445].any()
    assert overlap(found[:, 450:], before[:, 450:]) > 0.7
    assert "in 20 frames" in capsys.readouterr().out


@pytest.fixture
def cut(tmp_path):
    (tmp_path / "clip").mkdir()
    other = Image.open(SAMPLES / "astronaut.jpg").resize((768, 576))
    for frame in open_source(PETS).frames(0, 24):
        picture = Image.fromarray(frame.pixels) if frame.number < 16 else other
        picture.save(tmp_path / f"clip/{frame.number}.bmp")
    return tmp_path / "clip"


def test_stylize_keeps_the_frames_before_a_cut(results, cut, tmp_path, caplog):
    flags = ["--model", results / "m.npz", "--resolution", 100, "-o", tmp_path / "a.mp4"]
    assert main(["stylize", *map(str, [cut, *flags])]) == 1
    assert "hold the 16 frames" in caplog.text
    assert open_source(tmp_path / "a.mp4").count() == 16


def test_one_model_serves_several_inputs(tmp_path, caplog):
    for name, skipped in ("a", 0), ("b", 50):
        ffmpeg("-i", PETS, "-ss", skipped / 10, "-frames:v", 12, tmp_path / f"{name}.mp4")
    flags = [tmp_path / "b.mp4", *OUTLINED, "--save-model", tmp_path / "m.npz"]
    assert track(tmp_path / "a.mp4", tmp_path, ["{stem}.csv"], *flags) == 0
    assert {row["frame"] for row in rows(tmp_path / "b.csv")} == set(map(str, range(12)))
    # The model is now in the way, and the second input must not be tracked with that old one.
    assert track(tmp_path / "a.mp4", tmp_path, ["again-{stem}.csv"], *flags) == 1
    assert "failed to save" in caplog.text
    assert not list(tmp_path.glob("again*"))


@pytest.mark.parametrize("teacher", [["--outlines", "{stem}.png"], ["--model", "old.npz"]])
def test_different_models_cannot_share_a_name(tmp_path, caplog, teacher):
    flags = ["b.mp4", *teacher, "--save-model", "m.npz"]
    assert track("a.mp4", tmp_path, ["{stem}.csv"], *flags) == 2
    assert "m.npz: both a.mp4 and b.mp4 would write it.\nTell them apart with {stem}" in caplog.text


def test_after_a_cut_the_outputs_hold_the_frames_before_it(results, cut, tmp_path, caplog):
    flags = ["--model", results / "m.npz"]
    assert track(cut, tmp_path, ["masks/", "a.json", "a.mp4"], *flags) == 1
    assert "frame 16" in caplog.text
    assert len(list((tmp_path / "masks").iterdir())) == 16
    assert len(json.loads((tmp_path / "a.json").read_text())["images"]) == 16
    assert open_source(tmp_path / "a.mp4").count() == 16


@pytest.mark.parametrize(
    ("outputs", "flags", "code", "cause"),
    [
        (["a.csv"], [], 2, "--outlines"),
        (["a.csv", "a.svg"], OUTLINED, 2, "cannot write"),
        (["a.csv"], [*OUTLINED, "--line", "0.1,0.2,0.9,0.2"], 2, "in pixels"),
        (["a.csv"], [*OUTLINED, "--ignore", "0,0,768,576"], 2, "whole picture"),
        (OUTPUTS, ["--outlines", PETS_OUTLINE, "--frame", 500], 1, "past the end"),
        (["a.csv"], ["--outlines", PETS_OUTLINE, "--frame", 40], 1, "fit frame 0"),
        (["a.csv"], ["--outlines", "missing.json"], 1, "missing.json"),
        (["a.csv"], ["--model", PETS_OUTLINE], 1, "not a vidbw model"),
    ],
)
def test_a_refused_job_leaves_nothing(tmp_path, caplog, outputs, flags, code, cause):
    assert track(PETS, tmp_path, outputs, *flags) == code
    assert cause in caplog.text
    assert not list(tmp_path.iterdir())
