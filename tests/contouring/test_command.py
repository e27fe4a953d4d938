from pathlib import Path

import numpy as np
import pytest

import vidbw
from vidbw.cli import main
from vidbw.io.sources import open_source
from vidbw.io.stills import read_still, write_still
from vidbw.jobs import contours as job

EXAMPLE = "--example a.png drawn.png"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch, portrait, head):
    monkeypatch.chdir(tmp_path)
    write_still(Path("a.png"), portrait)
    write_still(Path("b.png"), portrait[:200, ::-1].copy())
    write_still(Path("drawn.png"), np.where(head[..., None], np.uint8([255, 0, 0]), portrait))


def contours(line, *more):
    return main(["contours", *map(str, more), *line.split(), "--quiet"])


def test_one_pass_gives_strengths_and_curves(portrait):
    assert contours("a.png -o a.tif -o a.svg -o a.pdf -o a.dxf --soft --width 90mm") == 0
    assert np.array_equal(read_still(Path("a.tif"))[..., 0], vidbw.contours(portrait, soft=True))
    assert 'width="90mm"' in Path("a.svg").read_text() and "<path" in Path("a.svg").read_text()


def test_levels_from_the_command_line(portrait):
    assert contours("a.png -o l.png --method patches --levels 5 --levels 9 --patch-size 3") == 0
    expected = vidbw.contours(portrait, method="patches", levels=[5, 9], patch_size=3)
    assert np.array_equal(read_still(Path("l.png"))[..., 0], expected)


def test_video(footage):
    assert contours("-o v.mp4 -o frames/ --overlay --start 2 --end 5 --size 200", footage) == 0
    assert open_source(Path("v.mp4")).count() == 3
    first = next(open_source(footage).frames(2, 3)).pixels
    expected = vidbw.contours(first, overlay=True, size=200)
    assert np.array_equal(read_still(Path("frames/000002.png")), expected)


def test_lines_on_a_transparent_layer_teach_the_same_in_black_and_in_white(head):
    for grey in (0, 255):
        layer = np.dstack([np.full((256, 256, 3), grey), head * 255]).astype(np.uint8)
        write_still(Path(f"{grey}.png"), layer)
        assert contours(f"a.png -o {grey}.tif --example a.png {grey}.png --method patches") == 0
    black, white = read_still(Path("0.tif")), read_still(Path("255.tif"))
    assert black.min() == 0 and np.array_equal(black, white)


def test_many_inputs_learn_once_until_an_example_changes(monkeypatch, head):
    fitted, fit = [], job.fit_model
    monkeypatch.setattr(job, "fit_model", lambda *given: fitted.append(1) or fit(*given))
    assert contours(f"a.png b.png -o out/{{stem}}.png {EXAMPLE} --save-model m.npz") == 0
    assert len(fitted) == 1
    assert contours("b.png -o again.png --model m.npz") == 0
    assert Path("again.png").read_bytes() == Path("out/b.png").read_bytes()

    write_still(Path("drawn.png"), head[::-1] * np.uint8(255))
    saved = Path("m.npz").read_bytes()
    assert contours(f"a.png -o new.png {EXAMPLE} --save-model m.npz") == 1
    assert len(fitted) == 2
    assert Path("m.npz").read_bytes() == saved and not Path("new.png").exists()


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--example a.png b.png", 1, "b.png: the drawing is 256x200"),
        ("--example a.png a.png", 1, "a.png: the drawing has no lines"),
        ("--example a.png gone.png", 1, "gone.png"),
        ("--model b.png", 1, "b.png: not a vidbw model"),
        (f"{EXAMPLE} --model m.npz", 2, "not both"),
        (f"{EXAMPLE} -o drawn.png --overwrite", 2, "also an input"),
        (f"{EXAMPLE} --method patches --levels 3", 2, "leave the example out"),
        ("--save-model a.png --overwrite", 2, "also an input"),
        ("--save-model out.png --overwrite", 2, "two outputs have this name"),
        ("--levels 3", 2, "--method patches"),
        ("--soft --overlay", 2, "not both"),
        ("-o tracks.csv", 2, "cannot write"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(caplog, flags, code, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert contours(f"a.png -o out.png {flags}") == code
    assert message in caplog.text
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
