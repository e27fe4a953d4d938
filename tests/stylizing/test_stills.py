import cv2
import numpy as np
import pytest
from peers import published_base_plus_detail
from PIL import Image

import vidbw
from vidbw.settings.stylize import PRESETS, StylizeSettings
from vidbw.stylizing import statistics

STYLES = ["base-detail", "detail", "unified"]


def paper_of(picture, **settings):
    return vidbw.stylize(picture, **settings) > 127


def border_length(paper):
    return np.count_nonzero(np.diff(paper, axis=0)) + np.count_nonzero(np.diff(paper, axis=1))


def grain(shape, sigma, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), None, sigma)
    return noise / noise.std()


def test_the_paper_preset_is_the_published_method(astronaut):
    pytest.importorskip("maxflow", reason="PyMaxflow has no wheel here")
    grey = cv2.cvtColor(astronaut, cv2.COLOR_RGB2GRAY)
    ours = vidbw.stylize(grey, preset="paper")
    assert set(np.unique(ours)) == {0, 255}
    assert ((ours > 0) == published_base_plus_detail(grey)).mean() > 0.995


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("preset", ["ink", "paper"])
def test_every_style_resembles_its_source(astronaut, style, preset):
    soft = cv2.blur(np.float32(paper_of(astronaut, style=style, preset=preset)), (9, 9))
    assert np.corrcoef(soft.ravel(), astronaut[..., 1].ravel())[0, 1] > 0.5


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_only_its_values(astronaut, preset):
    if "subject" in PRESETS[preset]:  # Alpha stands in for the networks.
        astronaut = np.dstack([astronaut, np.triu(np.full((512, 512), 255, np.uint8))])
    by_hand = vidbw.stylize(astronaut, **PRESETS[preset])
    assert (vidbw.stylize(astronaut, preset=preset) == by_hand).all()


def test_the_paper_preset_computes_no_cues(astronaut, monkeypatch):
    monkeypatch.setattr(statistics, "cues", None)
    monkeypatch.setattr(statistics, "StructureTensor", None)
    assert vidbw.stylize(astronaut, preset="paper").any()


def test_a_journal_names_the_method_only_where_the_preset_does_not():
    def recorded(**settings):
        return StylizeSettings(**settings).model_dump(exclude_defaults=True).get("method")

    assert recorded() is recorded(preset="paper") is None
    assert recorded(method="published") == "published"
    assert recorded(preset="paper", method="extended") == "extended"


def test_a_journal_knows_a_stencil_job_as_the_first_release_did():
    def recorded(**settings):
        return StylizeSettings(**settings).model_dump(exclude_defaults=True)

    first = {"preset": "stencil", "resolution": 480, "brightness": -0.15, "threshold": 0.38}
    first |= {
        "radius": 9,
        "speckle": 25,
        "texture": 0.6,
        "strokes": 0.5,
        "band": 2,
        "cohesion": 0.25,
    }
    assert recorded(preset="stencil") == first
    assert recorded(preset="stencil", threshold=0.5) == first | {"threshold": 0.5}
    assert recorded(cohesion=0) == {"cohesion": 0}
    assert first not in (
        recorded(preset="stencil", brightness=0),
        recorded(preset="stencil", texture=0.6),
        recorded(preset="stencil", fine=True),
    )


def test_presets_differ_from_each_other(astronaut):
    looks = [paper_of(astronaut, preset=preset) for preset in PRESETS if preset != "portrait"]
    assert min((a != b).mean() for n, a in enumerate(looks) for b in looks[:n]) > 0.05


@pytest.mark.parametrize(
    "change",
    [{"threshold": 0.8}, {"radius": 4}, {"contrast": 0.3}, {"edges": 0.5}, {"band": 0}],
)
def test_the_papers_settings_change_its_result(astronaut, change):
    small = cv2.pyrDown(astronaut)
    assert (paper_of(small, preset="paper", **change) != paper_of(small, preset="paper")).any()


def test_the_look_is_the_same_at_any_size(walkers):
    large = cv2.resize(walkers[0], None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    art = vidbw.stylize(large)
    assert art.shape == large.shape[:2]
    reduced = cv2.resize(art, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    assert ((reduced > 127) == paper_of(walkers[0])).mean() > 0.97


def test_enlarged_borders_are_round_and_one_pixel_soft():
    radius = np.hypot(*(np.indices((2400, 2400)) - 1199.5))
    art = vidbw.stylize(np.uint8(40 + 170 * (radius - 699.5).clip(0, 1)))
    soft = radius[(art > 0) & (art < 255)]
    assert 0.5 < soft.size / (2 * np.pi * 700) < 2
    assert soft.std() < 0.8


def test_binary_is_the_same_picture_in_two_levels(astronaut):
    assert (vidbw.stylize(astronaut, binary=True) == paper_of(astronaut) * 255).all()


@pytest.mark.parametrize(("level", "expected"), [(0, 0), (12, 0), (70, 0), (200, 255), (255, 255)])
def test_a_blank_picture_with_noise_stays_blank(level, expected):
    noisy = level + np.random.default_rng(0).normal(0, 2.5, (300, 400, 3))
    assert (vidbw.stylize(np.uint8(noisy.clip(0, 255))) == expected).all()


def test_red_on_green_of_equal_brightness_is_kept():
    picture = np.full((300, 400, 3), (0, 130, 0), np.uint8)
    cv2.circle(picture, (200, 150), 80, (255, 0, 0), -1)
    assert np.ptp(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)) == 0
    assert border_length(paper_of(picture)) > 500
    assert border_length(paper_of(picture, colour=0)) < 200


def test_texture_is_calmed_while_lettering_stays():
    picture = np.full((600, 600), 215, np.uint8)
    picture[300:] = (70 + 25 * grain((300, 600), 1.5)).clip(0, 255)
    for line in range(4):
        cv2.putText(picture, "Bold and steady lettering", (20, 60 + 40 * line), 0, 1.1, 30, 2)
    calm, rough = paper_of(picture), paper_of(picture, texture=0)
    assert border_length(calm[320:]) < 0.1 * border_length(rough[320:])
    letters, ink = picture[:280] < 120, ~calm[:280]
    assert (letters & ink).sum() / (letters | ink).sum() > 0.7


def test_what_is_out_of_focus_loses_detail(astronaut):
    picture = np.hstack([astronaut, cv2.GaussianBlur(astronaut, None, 5)])
    kept, dropped = (paper_of(picture, focus=focus) for focus in (0, 3))
    assert border_length(dropped[:, 540:]) < 0.8 * border_length(kept[:, 540:])
    assert border_length(dropped[:, :480]) > 0.9 * border_length(kept[:, :480])


def test_a_dark_scene_keeps_its_figure(astronaut):
    assert (paper_of(astronaut // 6) == paper_of(astronaut)).mean() > 0.85


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("invert", [False, True])
def test_scribbles_are_obeyed(astronaut, style, invert):
    marks = np.zeros((*astronaut.shape[:2], 4), np.uint8)
    marks[110:130, 200:250] = 0, 0, 0, 255
    marks[440:460, 380:430] = 255
    paper = paper_of(astronaut, style=style, scribbles=marks, invert=invert, exact_scribbles=True)
    assert not paper[111:129, 201:249].any()
    assert paper[441:459, 381:429].all()


def test_scribbles_mean_the_same_on_any_ground(astronaut):
    results = []
    for ground in (np.full_like(astronaut, 128), astronaut.copy()):
        ground[20:40, 320:340] = 0
        results.append(paper_of(astronaut, scribbles=ground))
    assert (results[0] == results[1]).all()
    assert not results[0][20:40, 320:340].any()


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (np.zeros((5, 7), np.uint8), "7x5"),
        (np.full((512, 512), 128, np.uint8), "no black or white"),
        (np.full((512, 512), 255, np.uint8), "nearly everywhere"),
    ],
)
def test_useless_scribbles_are_refused(astronaut, marks, cause):
    with pytest.raises(vidbw.UsageError, match=cause):
        vidbw.stylize(astronaut, scribbles=marks)


def test_colours_inversion_and_transparency(astronaut):
    grey = vidbw.stylize(astronaut)
    assert np.abs(vidbw.stylize(astronaut, invert=True) - (255 - grey.astype(int))).max() < 9
    toned = vidbw.stylize(astronaut, ink_colour="navy", paper_colour="#fff0d0")
    assert (toned[grey == 0] == (0, 0, 128)).all()
    assert (toned[grey == 255] == (255, 240, 208)).all()
    clear = vidbw.stylize(astronaut, paper_colour="transparent")
    assert (clear[..., 3] == 255 - grey).all()


def test_the_accent_keeps_the_suit_and_not_the_face(astronaut):
    is_accent = (vidbw.stylize(astronaut, accent="#ff5a1e") == (255, 90, 30)).all(axis=2)
    assert is_accent[280:330, 60:130].mean() > 0.6
    assert is_accent[80:150, 190:260].mean() < 0.05


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (3, 5, 3), (37, 53, 3)])
@pytest.mark.parametrize("settings", [{}, {"resolution": 0}, {"preset": "paper", "temporal": 1}])
def test_any_shape_works(shape, settings):
    frames = np.random.default_rng(0).integers(0, 255, (2, *shape), np.uint8)
    assert [art.shape for art in vidbw.stylize(list(frames), **settings)] == [shape[:2]] * 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"treshold": 1}, "did you mean 'threshold'"),
        ({"radius": 0}, "radius"),
        ({"ink_colour": "blak"}, "not a colour"),
        ({"accent": "grey"}, "no hue"),
        ({"ink_colour": "white"}, "same colour"),
    ],
)
def test_bad_settings_are_named(astronaut, settings, cause):
    with pytest.raises(vidbw.UsageError, match=cause):
        vidbw.stylize(astronaut, **settings)


def test_bad_arrays_are_refused():
    with pytest.raises(vidbw.UsageError, match="uint8"):
        vidbw.stylize(np.zeros((9, 9)))


@pytest.mark.parametrize("bars", [(96, 96, 0, 0), (0, 0, 128, 128)])
def test_bars_leave_the_picture_between_them_alone(walkers, bars):
    boxed = paper_of(cv2.copyMakeBorder(walkers[0], *bars, cv2.BORDER_CONSTANT))
    inside = boxed[bars[0] : bars[0] + 576, bars[2] : bars[2] + 768]
    assert inside.sum() == boxed.sum()
    assert (inside == paper_of(walkers[0])).mean() > 0.9


def test_a_pillow_image_is_a_picture_and_a_name_is_not(astronaut):
    assert (vidbw.stylize(Image.fromarray(astronaut)) == vidbw.stylize(astronaut)).all()
    with pytest.raises(vidbw.UsageError, match="read_still"):
        vidbw.stylize("astronaut.jpg")


def test_the_paper_preset_leaves_a_white_page_white():
    assert vidbw.stylize(np.full((40, 40), 255, np.uint8), preset="paper").all()
