"""What is no object makes no foreground, and the people beside it are still found."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from vidbw.tracking.segmentation import Segmenter, ViewChanged, view_changes

Y, X = np.mgrid[:192, :256]


def altered(take, change, frames):
    def alter(frame):
        pixels = change(frame.pixels.astype(float), frame.number)
        return replace(frame, pixels=pixels.clip(0, 255).astype("u1"))

    return [(alter(frame) if frame.number in frames else frame, truth) for frame, truth in take]


def false_pixels(model, take):
    """The most foreground away from the people in any frame."""
    segmenter, wide = Segmenter(model), np.ones((11, 11), np.uint8)
    return max(
        (segmenter.update(frame) & (cv2.dilate(truth.view("u1"), wide) == 0)).sum()
        for frame, truth in take
    )


def night(pixels, n):
    grey = pixels.mean(axis=2) + np.clip(1.6 * (pixels[..., 1] - pixels[..., 2]), 0, 90)
    grey *= 0.5 + 0.55 * np.exp(-((X - 128) ** 2 + (Y - 110) ** 2) / 110**2)
    return np.dstack([grey + np.random.default_rng(n).normal(0, 2, grey.shape)] * 3)


@pytest.mark.parametrize("frames", [range(20, 60), range(20, 40)], ids=str)
def test_night_mode_comes_and_goes(stage, walk, frames):
    take = altered(walk, night, frames)
    model = stage.learn(take)
    assert stage.score(model, take, first=20) > 0.88
    assert false_pixels(model, take) < 60


def test_a_model_from_the_night_serves_by_day(stage, walk):
    take = altered(walk, night, range(20))
    assert stage.score(stage.learn(take), take, first=20) > 0.88


def test_a_pool_of_light_is_no_object(stage, walk):
    def beam(pixels, n):
        glow = np.exp(-(((X - 280 + 6 * n) / 40) ** 2) - ((Y - 150) / 20) ** 2)[..., None]
        return 0.4 * pixels * (1 + 2.2 * glow) + 25 * glow

    take = altered(walk, beam, range(60))
    model = stage.learn(take)
    assert stage.score(model, take) > 0.9
    assert false_pixels(model, take) < 60


def test_a_white_van_is_no_pool_of_light(stage, trained):
    pixels = stage.shot(0)[0].pixels
    cv2.ellipse(pixels, ((150, 150), (90, 44), 10), (245, 245, 245), -1)
    found = Segmenter(trained).update(replace(stage.shot(0)[0], pixels=pixels))
    assert found[(pixels == 245).all(axis=2)].mean() > 0.7


def test_a_blurred_insect_is_no_object(stage, trained):
    def streak(pixels, n):
        alpha = cv2.line(np.zeros(stage.shape), (20 * n, 150), (20 * n + 30, 165), 0.6, 9)
        return pixels + cv2.GaussianBlur(alpha, (0, 0), 4)[..., None] * (250 - pixels)

    take = altered([stage.shot(n) for n in range(10)], streak, range(10))
    assert false_pixels(trained, take) < 30


def test_a_clock_may_strike_the_hour(stage, walk):
    def stamp(pixels, n):
        pixels = pixels.astype("u1")
        pixels[172:, 150:] = 0
        text = "19:59:59" if n < 45 else "20:00:00"
        return cv2.putText(pixels, text, (155, 188), 0, 0.6, (255,) * 3, 2, cv2.LINE_AA)

    take = altered(walk[:50], stamp, range(60))
    segmenter = Segmenter(stage.learn(take))
    masks = np.array([segmenter.update(frame) for frame, _ in take])
    assert not masks[45:, 176:, 190:].any()


def smear(pixels, n):
    pixels[32:] = pixels[32]
    return pixels


def green_half(pixels, n):
    pixels[96:] = 0, 135, 0
    return pixels


def wrong_blocks(pixels, n):
    pixels[144:176, 176:240] = pixels[:32, :64] * 0.5
    pixels[16:32, 16:64] = 20
    return pixels


@pytest.mark.parametrize("damage", [smear, green_half])
def test_a_badly_damaged_frame_is_unusable_and_no_cut(stage, walk, trained, damage):
    take = altered(walk, damage, range(10, 35))
    results = list(map(Segmenter(trained).segment, (frame for frame, _ in take)))
    unusable = [n for n, result in enumerate(results) if not result.camera.is_registered]
    assert unusable == list(range(10, 35))
    assert not any(results[n].foreground.any() for n in unusable)
    assert stage.score(trained, take, first=35) > 0.93


def test_a_few_wrong_blocks_hide_nobody_else(stage, walk, trained):
    take = altered(walk, wrong_blocks, range(10, 30))
    assert false_pixels(trained, take) < 30
    assert stage.score(trained, take) > 0.93


def test_damage_that_never_ends_is_a_cut(stage, walk, trained, monkeypatch):
    monkeypatch.setattr(view_changes, "DAMAGE", replace(view_changes.DAMAGE, max_frames=5))

    def bars(pixels, n):
        return np.tile(
            np.random.default_rng(0).integers(0, 255, (1, 16, 3)).repeat(16, 1), (192, 1, 1)
        )

    with pytest.raises(ViewChanged):
        stage.score(trained, altered(walk, bars, range(10, 60)))
