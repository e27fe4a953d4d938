"""Faces, lettering and blank areas, which are drawn by rules of their own."""

import cv2
import numpy as np
import pytest
from PIL import Image

import vidbw

EYES, MOUTH = (np.s_[97:106, 195:212], np.s_[99:108, 238:255]), np.s_[139:156, 205:245]
CHEEKS = np.s_[114:126, 190:204], np.s_[116:128, 244:258]


def ink_of(picture, **settings):
    return vidbw.stylize(picture, **settings) < 128


def portrait(astronaut, light, wall=235):
    """Her head, enlarged, in `light` before a wall; and a way back to her coordinates."""
    head = cv2.resize(astronaut[10:210, 135:315], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    inside = cv2.ellipse(np.zeros(head.shape[:2]), (270, 290), (190, 260), 0, 0, 360, 1, -1)
    inside = cv2.GaussianBlur(inside, None, 1.5)[..., None]

    def restored(ink):
        small = cv2.resize(np.float32(ink), (180, 200), interpolation=cv2.INTER_AREA)
        return np.pad(small, ((10, 0), (135, 0)))

    return np.uint8(inside * head * light + (1 - inside) * wall), restored


def assert_is_a_face(ink):
    assert max(ink[cheek].mean() for cheek in CHEEKS) < 0.25
    assert min(ink[feature].mean() for feature in (*EYES, MOUTH)) > 0.07


@pytest.mark.parametrize("preset", ["ink", "stencil", "sketch"])
@pytest.mark.parametrize("light", [1, 0.45, 0.3, (0.25, 0.35, 0.5), "grey"])
def test_a_face_darker_than_its_surroundings_keeps_skin_and_features(astronaut, light, preset):
    picture, restored = portrait(astronaut, 0.4 if light == "grey" else np.array(light))
    picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if light == "grey" else picture
    assert_is_a_face(restored(ink_of(picture, preset=preset)))


def test_a_sketch_keeps_dark_hair_ink_and_a_dark_backdrop_paper(astronaut):
    picture, restored = portrait(astronaut, 1, wall=60)
    filled, outlined = (restored(ink_of(picture, preset="sketch", hair=it)) for it in (True, False))
    assert filled[85:110, 272:285].mean() > 0.8 > 0.5 > outlined[85:110, 272:285].mean()
    assert not filled[12:25, 137:150].any()
    assert_is_a_face(filled)


def test_hair_is_found_after_a_fade_from_black(astronaut):
    picture, restored = portrait(astronaut, 1, wall=60)
    frames = [np.uint8(picture * min(it / 30, 1)) for it in range(90)]
    *_, last = vidbw.stylize(frames, preset="sketch")
    assert restored(last < 128)[85:110, 272:285].mean() > 0.8


def test_more_brightness_never_adds_ink(astronaut):
    picture, _ = portrait(astronaut, 1, wall=60)
    shares = [ink_of(picture, brightness=it).mean() for it in (0, 0.05, 0.4)]
    assert np.diff(shares).max() < 0.002


def test_dither_does_not_make_a_dark_block_a_face():
    picture = np.full((120, 200, 3), (228, 220, 205), np.uint8)
    picture[10:50, 10:80] = 32, 40, 56
    palette = Image.new("P", (1, 1))  # Three bits of red and green, and two of blue, as in GIFs.
    palette.putpalette(np.uint8(np.argwhere(np.ones((8, 8, 4))) * (36, 36, 85)).tobytes())
    dithered = np.asarray(Image.fromarray(picture).quantize(palette=palette).convert("RGB"))
    assert ink_of(dithered)[15:45, 15:75].mean() > 0.8


def test_resolution_changes_lines_and_not_areas(astronaut):
    picture, _ = portrait(astronaut, 0.4)

    def areas(resolution):
        ink = ink_of(np.hstack([picture[:512], astronaut]), resolution=resolution)
        return cv2.medianBlur(np.uint8(ink), 31)

    assert min((areas(it) == areas(600)).mean() for it in (450, 1200)) > 0.94


def test_a_small_face_keeps_its_eyes_and_mouth(astronaut):
    frame = cv2.resize(cv2.GaussianBlur(astronaut, None, 30), (2560, 1440))
    frame[400:912, 900:1412] = astronaut
    fine, coarse = (ink_of(frame, fine=it)[400:, 900:] for it in (True, False))
    assert_is_a_face(fine)
    strokes = [np.count_nonzero(np.diff(it[85:165, 190:260], axis=0)) for it in (fine, coarse)]
    assert strokes[0] > 1.3 * strokes[1]


def caption(ground, letters, height=20, shift=0):
    picture = np.full((1080, 1920), ground, np.uint8)
    picture[700:] = 255 - ground
    scale = cv2.getFontScaleFromHeight(0, height)
    for line in range(3):
        place = 200 + shift, 300 + 60 * line
        cv2.putText(picture, "Harbour Street 1908, quick exit", place, 0, scale, letters, 2)
    return picture, np.abs(np.int16(picture[:600]) - letters) < abs(ground - letters) / 2


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize(("ground", "letters"), [(230, 20), (25, 235), (85, 15)])
@pytest.mark.parametrize("height", [18, 30])
def test_small_lettering_keeps_its_shapes(ground, letters, height):
    picture, truth = caption(ground, letters, height)
    near = cv2.dilate(np.uint8(truth), np.ones((9, 9))) > 0
    fine, coarse = (
        (ink_of(picture, fine=it)[:600] == (letters < ground)) & near for it in (True, False)
    )
    assert overlap(fine, truth) > 0.75 > overlap(coarse, truth)


@pytest.mark.parametrize("height", [70, 100, 140])
def test_a_bold_title_stays_solid(height):
    picture = np.full((1080, 1920), 240, np.uint8)
    cv2.putText(picture, "WHITE MINIMUM", (100, 500), 15, cv2.FontFace("sans"), height, 800)
    assert ink_of(picture)[cv2.dilate(picture, None) < 128].mean() > 0.99


def test_a_caption_is_fine_as_soon_as_it_appears_and_then_holds_still():
    blank, (picture, truth) = caption(230, 230)[0], caption(230, 20)
    noise = np.random.default_rng(0).normal(0, 2, (12, *blank.shape))
    frames = np.uint8((np.array([blank] * 2 + [picture] * 10) + noise).clip(0, 255))
    inks = [art[:600] < 128 for art in vidbw.stylize(list(frames))]
    assert overlap(inks[2], truth) > 0.75
    assert (inks[-1] != inks[-2]).sum() < 0.005 * truth.sum()


@pytest.mark.parametrize("thickness", [6, 330])
def test_a_paper_scribble_lightens_a_dark_area_and_keeps_its_features(astronaut, thickness):
    picture, restored = portrait(astronaut, 0.3)
    marks = np.full(picture.shape[:2], 128, np.uint8)
    cv2.polylines(marks, [np.array([(230, 210), (300, 330), (240, 370)])], False, 255, thickness)
    assert restored(ink_of(picture, shadows=0))[CHEEKS[0]].mean() > 0.9
    assert_is_a_face(restored(ink_of(picture, shadows=0, scribbles=marks)))
    exact = ink_of(picture, shadows=0, scribbles=marks, exact_scribbles=True)
    assert not exact[cv2.erode(marks, None) == 255].any()


def test_a_paper_scribble_on_a_light_area_erases(astronaut):
    marks = np.full(astronaut.shape[:2], 128, np.uint8)
    marks[90:112, 188:220] = 255
    assert ink_of(astronaut)[EYES[0]].any()
    assert not ink_of(astronaut, scribbles=marks)[EYES[0]].any()


def test_a_blurred_background_is_not_taken_for_a_face(astronaut):
    picture = np.hstack([astronaut, cv2.GaussianBlur(astronaut // 2, None, 7)])
    assert ink_of(picture)[:, 540:].mean() > ink_of(picture, focus=0)[:, 540:].mean() + 0.1


def test_a_graded_backdrop_takes_one_side():
    picture = np.tile(np.linspace(70, 120, 600).astype(np.uint8), (600, 1))
    cv2.circle(picture, (200, 300), 90, 10, -1)
    cv2.circle(picture, (400, 300), 90, 190, -1)
    assert ink_of(picture)[:150].mean() in (0, 1)


@pytest.mark.parametrize("colour", [(150, 150, 150), (255, 170, 0), (210, 210, 210)])
def test_a_pale_shape_on_white_is_solid_ink(colour):
    picture = cv2.circle(np.full((400, 400, 3), 255, np.uint8), (200, 200), 100, colour, -1)
    assert ink_of(picture)[140:260, 140:260].all()


def test_a_thing_keeps_its_side_while_its_surroundings_change(astronaut):
    frames = []
    for n in range(30):
        frame = np.full((400, 700), 20, np.uint8)
        frame[:, : 60 + 12 * n] = 245
        frame[120:280, 470:630] = 115 + astronaut[300:460, 60:220, 1] // 16
        frames.append(frame)
    steady, alone = (
        [(art[150:250, 500:600] > 127).mean() for art in vidbw.stylize(frames, temporal=it)]
        for it in (1, 0)
    )
    assert np.ptp(alone) > 0.8
    assert np.ptp(steady) < 0.2
