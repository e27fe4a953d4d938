"""Subjects from masks and alpha, which need no network."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import cv2
import ezdxf
import numpy as np
import pytest
from defusedxml import ElementTree
from PIL import Image
from scipy import ndimage
from track_fixtures import PETS, SAMPLES

import vidbw
from vidbw import networks, subjects
from vidbw.batches.jobfile import read_entries
from vidbw.cli import main
from vidbw.settings.stylize import StylizeSettings

PHOTO = SAMPLES / "astronaut.jpg"
RADII = np.hypot(*(np.indices((512, 512)) - np.reshape([150, 230], (2, 1, 1))))
DISC = RADII < 120


@pytest.fixture(autouse=True)
def asked(tmp_path, monkeypatch):
    """The points and boxes that reach the finder, which here finds the disc in all but a blank."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(DISC).save("disc.png")
    calls = []

    def find(pixels, points=(), boxes=()):
        calls.append((list(points), list(boxes)))
        return DISC * np.uint8(255) if pixels.any() else None

    monkeypatch.setattr(subjects, "find_subject", find)
    return calls


def stylize(*words):
    return main(["stylize", *map(str, words)])


def read(name):
    with Image.open(name) as image:
        return np.array(image)


def warnings(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno == logging.WARNING]


@pytest.mark.parametrize("preset", ["ink", "noir", "stencil", "paper"])
def test_a_cut_out_has_the_masks_shape_and_no_fringe(astronaut, preset):
    art = vidbw.stylize(astronaut, subject=DISC, background="transparent", preset=preset)
    assert ((art[..., 3] > 127) == DISC).all()
    assert set(np.unique(art[..., 3][abs(RADII - 120) > 1.5])) == {0, 255}
    assert not art[..., :3][RADII > 119].any()
    assert {0, 255} <= set(np.unique(art[..., 0][RADII < 100]))


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize(("background", "level"), [("paper", 255), ("ink", 0)])
def test_an_even_outline_parts_a_subject_from_its_own_colour(background, level, invert):
    big = np.hypot(*(np.indices((2000, 2000)) - 1000))
    picture = np.full(big.shape, 255 - level if invert else level, np.uint8)
    art = vidbw.stylize(picture, subject=big < 700, background=background, invert=invert)
    line = big[abs(art.astype(int) - level) > 127]
    assert 699 < line.max() < 700
    assert line.min() > 680
    assert (art[(big > line.min() + 2.5) & (big < 698)] == 255 - level).all()


def test_the_pictures_edge_has_no_outline():
    mask = np.zeros((300, 300), bool)
    mask[100:, :200] = True
    art = vidbw.stylize(np.full(mask.shape, 255, np.uint8), subject=mask, background="paper")
    assert (art[110:, :190] == 255).all()
    assert (art[101, :190] == 0).all()


@pytest.mark.parametrize("level", [0, 255])
def test_the_background_decides_nothing_about_the_subject(astronaut, level):
    other = np.where(DISC[..., None], astronaut, np.uint8(level))
    first, second = (vidbw.stylize(it, subject=DISC, background="ink") for it in (astronaut, other))
    assert (first == second).all()


def test_a_white_subject_stays_white():
    shaded = np.tile(np.linspace(150, 255, 512).astype(np.uint8), (512, 1))
    assert vidbw.stylize(shaded, subject=DISC)[RADII < 110].min() == 255


def test_a_small_subject_is_drawn_finer(astronaut):
    picture, mask = np.full((3000, 3000, 3), 128, np.uint8), np.zeros((3000, 3000), bool)
    picture[:512, :512], mask[:512, :512] = astronaut, True
    plain, picked = (
        vidbw.stylize(picture, subject=it, fine=False)[:500, :500] > 127 for it in ("none", mask)
    )
    assert np.diff(picked).sum() > 1.3 * np.diff(plain).sum()


def test_keep_is_the_plain_look_and_calm_has_less(astronaut):
    plain, away = vidbw.stylize(astronaut), RADII > 130
    assert (vidbw.stylize(astronaut, subject=DISC, background="keep") == plain)[away].all()
    calm = vidbw.stylize(astronaut, subject=DISC)
    assert (calm == vidbw.stylize(astronaut, subject=DISC, background="calm")).all()
    assert 0 < (calm[away] < 128).mean() < 0.5 * (plain[away] < 128).mean()


def test_colours_and_two_levels(astronaut):
    look = {"subject": DISC[::-1], "accent": "#e8451e", "binary": True}
    art = vidbw.stylize(astronaut, background="ink", **look)
    assert len(np.unique(art.reshape(-1, 3), axis=0)) == 3
    assert not art[~DISC[::-1]].any()
    assert set(np.unique(vidbw.stylize(astronaut, background="transparent", **look)[..., 3])) == {
        0,
        255,
    }
    bare = vidbw.stylize(
        astronaut, subject=DISC, background="transparent", paper_colour="transparent"
    )
    assert (bare[..., 3] == ~vidbw.stylize(astronaut, subject=DISC, background="paper")).all()


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("background", ["calm", "paper"])
def test_scribbles_hold_on_subject_outline_and_background(astronaut, background, invert):
    scribbles = np.full((512, 512), 128, np.uint8)
    scribbles[140:160, 200:500] = 0
    art = vidbw.stylize(
        astronaut, subject=DISC, background=background, scribbles=scribbles, invert=invert
    )
    assert (art[144:156, 204:496] < 128).all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (64, 64)])
def test_tiny_and_whole_subjects(shape):
    picture, dot = np.full(shape, 200, np.uint8), np.zeros(shape, bool)
    dot[0, 0] = True
    for mask in dot, dot | True:
        assert vidbw.stylize(picture, subject=mask).shape == shape
        alpha = vidbw.stylize(picture, subject=mask, background="transparent")[..., 3]
        assert ((alpha > 127) == mask).all()


def test_masks_of_every_kind_agree(astronaut):
    expected = vidbw.stylize(astronaut, subject=DISC)
    for mask in DISC.astype(np.int32), DISC.astype(float), vidbw.read_still("disc.png"):
        assert (vidbw.stylize(astronaut, subject=mask) == expected).all()
    assert stylize(PHOTO, "--subject", "disc.png", "-o", "a.png", "--layers", "layers") == 0
    assert (read("a.png") == expected).all()
    assert (read("layers/detail.png")[300:] == 128).all()


@pytest.mark.parametrize(
    "kind", ["close-up", "dark on white", "line", "ids", "greys", "soft", "feathered"]
)
def test_mask_files_of_every_kind(kind):
    inside = RADII < 380 if kind == "close-up" else DISC
    stored = {
        "dark on white": ~DISC,
        "line": DISC & (RADII > 117),
        "ids": (DISC * np.where(RADII < 50, 1, 2)).astype(np.uint8),
        "greys": (DISC * np.where(RADII < 50, 100, 255)).astype(np.uint8),
        "feathered": cv2.GaussianBlur(DISC * np.uint8(255), None, 12),
        "soft": cv2.GaussianBlur(DISC * np.uint8(255), None, 3),
    }
    Image.fromarray(stored.get(kind, inside)).save("mask.png")
    assert stylize(PHOTO, "--subject=mask.png", "--background=transparent", "-o", "a.png") == 0
    assert ((read("a.png")[..., 3] > 127) == inside).mean() > 0.99


@pytest.mark.parametrize(("colour", "level"), [((220, 30, 30), 0), ((255, 255, 255), 255)])
def test_a_flat_logo_is_solid_unless_it_is_white(colour, level):
    logo = np.dstack([np.full((512, 512, 3), colour, np.uint8), DISC * np.uint8(255)])
    art = vidbw.stylize(logo)
    assert (art[RADII < 110] == level).all()
    assert (art[abs(RADII - 119) < 0.3] < 128).all()


def test_a_flat_logo_of_few_pixels_is_solid_too():
    logo = np.zeros((120, 120, 4), np.uint8)
    logo[30:90, 30:90] = 40, 40, 40, 255
    assert (vidbw.stylize(logo)[34:86, 34:86] == 0).all()


def test_a_line_drawn_on_the_photograph_marks_the_subject(astronaut, caplog):
    drawn = cv2.circle(astronaut.copy(), (230, 150), 118, (0, 255, 0), 4)
    Image.fromarray(drawn).save("drawn.png")
    assert stylize(PHOTO, "--subject=drawn.png", "--background=transparent", "-o", "a.png") == 0
    assert ((read("a.png")[..., 3] > 127) == DISC).mean() > 0.98
    assert "frame" not in caplog.text


def test_an_outline_file_marks_the_subject():
    shape = {"label": "it", "points": [[100, 50], [300, 50], [300, 250], [100, 250]]}
    Path("it.json").write_text(json.dumps({"shapes": [shape]}))
    assert stylize(PHOTO, "--subject=it.json", "--background=transparent", "-o", "a.webp") == 0
    assert (read("a.webp")[..., 3] > 127).sum() == pytest.approx(200 * 200, rel=0.02)


def test_alpha_is_the_subject_unless_that_is_declined(astronaut, asked):
    rgba = np.dstack([astronaut, DISC * np.uint8(255)])
    Image.fromarray(rgba).save("cut.png")
    assert stylize("cut.png", "--preset=portrait", "--background=transparent", "-o", "a.tif") == 0
    assert ((read("a.tif")[..., 3] > 127) == DISC).all()
    assert stylize("cut.png", "-o", "a.png") == 0
    assert (read("a.png") == vidbw.stylize(rgba)).all()
    assert (read("a.png")[abs(RADII - 119) < 0.3] < 128).all()
    on_white = vidbw.read_still("cut.png")
    assert (vidbw.stylize(rgba, subject="none") == vidbw.stylize(on_white)).all()
    assert (vidbw.stylize(rgba, preset="paper") == vidbw.stylize(on_white, preset="paper")).all()
    rgba[..., 3] = 255
    assert (vidbw.stylize(rgba) == vidbw.stylize(astronaut)).all()
    assert not asked


def test_curves_have_paper_of_the_subjects_shape():
    outputs = ["-o", "a.svg", "-o", "a.dxf", "-o", "a.pdf"]
    assert stylize(PHOTO, "--subject=disc.png", "--background=transparent", *outputs) == 0
    groups = ElementTree.parse("a.svg").getroot()
    assert [(it.tag[-2:], it.get("id")) for it in groups] == [("}g", "paper"), ("}g", "ink")]
    assert len(groups[0]) == 1
    drawing = ezdxf.readfile("a.dxf")
    assert [it.dxftype() for it in drawing.modelspace() if it.dxf.layer == "paper"] == ["SPLINE"]
    assert drawing.modelspace()[-1].dxf.layer == "paper"
    assert drawing.layers.get("ink").color == 7


def test_a_stencil_of_a_subject_is_one_piece():
    assert (
        stylize(PHOTO, "--subject=disc.png", "--background=paper", "--bridges", "-o", "a.png") == 0
    )
    assert cv2.connectedComponents(read("a.png"), connectivity=4)[0] == 2


def test_points_and_boxes_reach_the_finder_upright(astronaut, asked):
    vidbw.stylize(astronaut, subject=[(1, 2), np.array([3.5, 4]), (-5, 6, 70, 800)])
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(astronaut[:300]).save("turned.jpg", exif=exif)
    assert stylize("turned.jpg", "--subject=400,10", "-o", "a.png") == 2
    assert stylize(PHOTO, "--subject=10,400", "--subject=1,2,3,4", "-o", "a.png") == 0
    vidbw.stylize(astronaut, background="ink")
    assert asked == [
        ([(1, 2), (3.5, 4)], [(0, 6, 70, 512)]),
        ([(10, 400)], [(1, 2, 3, 4)]),
        ([], []),
    ]


def test_without_a_subject_the_look_is_plain_and_opaque(caplog):
    Image.new("RGB", (90, 60)).save("blank.png")
    assert stylize("blank.png", "--subject=auto", "--background=transparent", "-o", "a.png") == 0
    assert (read("a.png") == vidbw.stylize(read("blank.png"))).all()
    (said,) = warnings(caplog)
    assert said.startswith("blank.png: no subject")


@pytest.mark.parametrize("flags", ["--background=keep", "--background=ink --subject=none"])
def test_a_background_without_a_subject_is_warned_of(flags, caplog):
    assert stylize(PHOTO, *flags.split(), "-o", "a.png") == 0
    assert warnings(caplog) == ["--background has no effect without a subject"]


@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        (PHOTO, "--subject=512,10", "outside the picture, which is 512x512"),
        (PHOTO, "--subject=-1,10", "outside"),
        (PHOTO, "--subject=600,0,700,50", "outside"),
        (PHOTO, "--subject=50,50,50,90", "empty"),
        (PHOTO, "--subject=1,2,3", "neither"),
        (PHOTO, "--subject=120", "X,Y"),
        (PHOTO, "--subject=face", "no such file"),
        (PHOTO, "--subject=auto --subject=1,2", "alone"),
        (PHOTO, "--subject=1,2 --subject=black.png", "black.png"),
        (PHOTO, "--subject=small.png", "512x512"),
        (PHOTO, "--background=transparent -o b.jpg", "transparency"),
        (PHOTO, "--background=transparent --bridges", "--background paper"),
        (PETS, "--subject=auto", "--subject is for photographs"),
        (PETS, "--preset=portrait", "--preset portrait is for photographs"),
        (PETS, "--background=ink", "--background ink is for photographs"),
        (PETS, "--subject=1,2 --outlines=disc.png", "leave --subject out"),
    ],
)
def test_wrong_usage_comes_before_any_network(source, flags, cause, caplog, asked):
    Image.new("L", (512, 512)).save("black.png")
    Image.fromarray(DISC[:400]).save("small.png")
    assert stylize(source, *flags.split(), "-o", "out/") == 2
    assert cause in caplog.text
    assert len(caplog.text.splitlines()) <= 2
    assert not asked
    assert not Path("out").exists()


@pytest.mark.parametrize("subject", [DISC[1:], DISC & False, "disc.png", 5, [(1, 2), 3], {"a": 1}])
def test_wrong_subjects_in_python(astronaut, subject):
    with pytest.raises(vidbw.UsageError, match="subject"):
        vidbw.stylize(astronaut, subject=subject)
    with pytest.raises(vidbw.UsageError, match="subject"):
        vidbw.stylize([astronaut], subject=subject)


def test_tracked_people_are_cut_out(walkers):
    ids = np.zeros(walkers[0].shape[:2], np.int32)
    ids[400:480, 100:140] = 7
    frames = [vidbw.TrackedFrame(vidbw.Frame(walkers[0]), it, ()) for it in (ids, ids * 0)]
    someone, nobody = vidbw.stylize(frames, background="transparent")
    assert ((someone[..., 3] > 127) == (ids > 0)).all()
    assert not nobody[..., 3].any()
    on_ink, _ = vidbw.stylize(frames, preset="portrait", background="ink")
    assert (ndimage.binary_fill_holes(on_ink > 127) == (ids > 0)).all()


@pytest.mark.parametrize(
    ("typed", "points", "boxes"),
    [
        ("120,80", [(120, 80)], []),
        ("120, 80", [(120, 80)], []),
        ("[120, 80]", [(120, 80)], []),
        ("[1, 2, 30, 40]", [], [(1, 2, 30, 40)]),
        ("[[120, 80], '5,6', [1, 2, 30, 40]]", [(120, 80), (5, 6)], [(1, 2, 30, 40)]),
        ("120,80; 5,6", [(120, 80), (5, 6)], []),
        ("Auto", [], []),
    ],
)
def test_job_files_spell_subjects_freely(typed, points, boxes, astronaut, asked):
    Path("jobs.yaml").write_text(f"jobs:\n- stylize: a.jpg\n  output: a.png\n  subject: {typed}\n")
    (entry,) = read_entries(Path("jobs.yaml"))
    assert StylizeSettings.of(subject=entry.options.subject).subject == entry.options.subject
    vidbw.stylize(astronaut, subject=entry.options.subject, resolution=64)
    assert asked == [(points, boxes)]


def test_a_batch_finds_masks_by_stem_and_notices_changes(astronaut):
    Path("work/masks").mkdir(parents=True)
    Image.fromarray(astronaut).save("work/a.png")
    Image.fromarray(DISC).save("work/masks/a.png")
    job = "{stylize: a.png, output: out/{stem}.png, subject: masks/{stem}.png, background: Ink}"
    Path("work/jobs.yaml").write_text(f"jobs: [{job}]")
    assert [vidbw.batch("work/jobs.yaml")[0].status for _ in range(2)] == ["done", "skipped"]
    Image.fromarray(DISC[::-1]).save("work/masks/a.png")
    assert vidbw.batch("work/jobs.yaml")[0].status == "done"
    assert read("work/out/a.png")[~DISC[::-1]].max() < 128


def test_a_batch_fetches_once_and_only_what_it_will_use(astronaut, monkeypatch):
    class Started(Exception):
        pass

    def start(*_):
        raise Started

    def fetches(sources, subject="auto", **how):
        fetched = []
        monkeypatch.setattr(networks, "fetch", lambda names, **_: fetched.append(tuple(names)))
        job = f"{{stylize: {sources}, output: 'out/{{stem}}.png', subject: {subject}}}"
        Path("jobs.yaml").write_text(f"jobs: [{job}]")
        with suppress(Started):
            vidbw.batch("jobs.yaml", **how)
        return fetched

    monkeypatch.setattr(networks, "is_present", lambda name: False)
    monkeypatch.setattr("vidbw.batches.running.Pool", start)
    Image.fromarray(np.dstack([astronaut, DISC * np.uint8(255)])).save("cut.png")
    for name in "a.jpg", "b.jpg":
        Image.fromarray(astronaut).save(name)
    assert fetches("[cut.png, a.jpg, b.jpg]") == [tuple(networks.NETWORKS)]
    assert fetches("[a.jpg, b.jpg]", "[9, 9, 99, 99]") == [("sam2.1-hiera-tiny",)]
    assert fetches("[a.jpg]", "[[9, 9, 99, 99], [5, 5]]") == [tuple(networks.NETWORKS)]
    assert not fetches("[a.jpg]", dry_run=True)
    assert not fetches("[cut.png]")


@pytest.mark.parametrize(("subject", "workers"), [("none", 6), ("a.png", 6), ("auto", 3)])
def test_a_batch_leaves_memory_for_each_workers_networks(subject, workers, monkeypatch):
    monkeypatch.setenv("VIDBW_CORES", "8")
    monkeypatch.setattr("psutil.virtual_memory", lambda: Mock(available=6 << 30))
    monkeypatch.setattr("vidbw.batches.running.fetch_networks", Mock())
    monkeypatch.setattr("vidbw.batches.dispatch.Dispatcher.run", Mock())
    monkeypatch.setattr("vidbw.batches.pool._Worker", worker := Mock())
    for name in "abcdefgh":
        Image.fromarray(DISC).save(f"{name}.png")
    job = f"{{stylize: '*.png', output: 'out/{{stem}}.png', subject: {subject}}}"
    Path("jobs.yaml").write_text(f"jobs: [{job}]")
    vidbw.batch("jobs.yaml")
    assert worker.call_count == workers
