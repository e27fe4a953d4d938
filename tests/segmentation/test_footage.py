"""What real footage does, and what the masks must do then."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from track_fixtures import overlap, pets_ids

from vidbw.frames import Frame
from vidbw.outlines import Outline
from vidbw.tracking.segmentation import Segmenter, learn_scene, propose, segment_still


def altered(take, change):
    return [
        (replace(f, pixels=change(f.pixels.astype(float), f.number).clip(0, 255).astype("u1")), t)
        for f, t in take
    ]


def test_accuracy_floor_with_a_newcomer(stage, walk, trained):
    assert stage.score(trained, walk) > 0.94


def test_the_real_clip_learned_backwards_gives_its_outline_back(pets_clip):
    samples = [Frame(pets_clip[n], n) for n in range(2, 100, 4)]
    proposed = propose(samples, Frame(pets_clip[60], 60))
    model = learn_scene([(pets_clip[60], Outline(proposed.astype(np.int32), 60))], samples)
    assert overlap(segment_still(model, pets_clip[0]), pets_ids() > 0) > 0.8


def test_people_ten_pixels_wide_are_found(stage, trained):
    scale = 10 / stage.people[1][1].shape[1]
    take = [stage.shot(n, (1, 30 + 4 * n, 120, scale)) for n in range(10)]
    assert stage.score(trained, take) > 0.8


@pytest.mark.parametrize("outlined", [0, 79])
def test_someone_who_stands_for_most_of_the_clip_leaves_no_ghost(stage, outlined):
    take = [stage.shot(n, (0, 40 + 7 * max(n - 60, 0), 90)) for n in range(80)]
    assert stage.score(stage.learn(take, outlined), take) > 0.93


def test_a_stream_fills_in_the_background_behind_someone_there_from_the_start(stage):
    take = [stage.shot(n, (0, 40 + 3 * max(n - 20, 0), 90)) for n in range(70)]
    model = stage.learn(take, samples=[])
    assert stage.score(model, take[:20]) > 0.9
    assert stage.score(model, take, first=50) > 0.9


def test_someone_who_stops_does_not_fade(stage, trained):
    take = [stage.shot(n, (1, min(3 * n, 60), 100)) for n in range(250)]
    assert stage.score(trained, take, first=240) > 0.93


def test_a_thing_put_down_stays_though_it_is_in_most_frames(stage):
    bag = (2, 190, 150, 0.4)
    take = [stage.shot(n, (0, 10 + 2 * n, 40), *[bag] * (n > 15)) for n in range(60)]
    found = segment_still(stage.learn(take), take[-1][0].pixels)
    assert found[stage.shot(0, bag)[1]].mean() > 0.7


def test_the_ghost_of_a_thing_taken_away_goes(stage, trained):
    parked = [stage.shot(n, (2, 60, 90))[0] for n in range(8)]
    segmenter = Segmenter(trained.fitted_to(parked))
    assert not segmenter.update(parked[0]).any()
    masks = [segmenter.update(stage.shot(n)[0]) for n in range(50)]
    assert not masks[-1].any()


def test_shadows_stay_outside(stage):
    take = stage.walk(shadows=True)
    assert stage.score(stage.learn(take), take) > 0.92


ACROSS = np.linspace(0, 1, 256)[:, None]
LIGHTS = {
    "darker": lambda pixels, n: pixels * (0.4 if n > 25 else 1),
    "brighter": lambda pixels, n: pixels * (1.3 if n > 25 else 1),
    "tungsten": lambda pixels, n: 255 * (pixels / 255) ** ((1.2, 1.4, 1.8) if n > 25 else 1),
    "lamp": lambda pixels, n: pixels * (0.5 + 0.6 * ACROSS if n > 25 else 1),
    "dusk": lambda pixels, n: pixels * (1 - n / 60 * (0.5 + 0.1 * ACROSS)),
}


@pytest.mark.parametrize("light", LIGHTS)
def test_light_may_jump_or_drift(stage, walk, trained, light):
    assert stage.score(trained, altered(walk, LIGHTS[light]), first=26) > 0.92


def test_flutter_is_background(stage, walk):
    def ripple(pixels, n):
        waves = np.random.default_rng(n).normal(0, 25, (30, 40))
        pixels[130:] += cv2.resize(waves, (256, 62))[..., None]
        return pixels

    take = altered(walk, ripple)
    assert stage.score(stage.learn(take), take) > 0.9


def test_grey_footage(stage, walk):
    take = altered(walk, lambda pixels, n: pixels.mean(axis=2))
    assert stage.score(stage.learn(take), take) > 0.92


def test_one_overlooked_person_does_not_wreck_the_result(stage, walk):
    take = [*walk]
    take[30] = (walk[30][0], stage.shot(30, (0, 100, 100))[1])
    assert stage.score(stage.learn(take, 30), walk) > 0.93


def test_an_added_frame_corrects_a_mistake(stage, walk, trained):
    def blink(pixels, n):
        if n % 20 >= 15:
            cv2.circle(pixels, (40, 40), 14, (40, 255, 255), -1)
        return pixels

    take = altered(walk, blink)
    lamp = np.s_[26:54, 26:54]
    assert segment_still(trained, take[36][0].pixels)[lamp].any()
    assert not segment_still(stage.learn(take, 0, 16), take[36][0].pixels)[lamp].any()


def test_outlines_hold_steady_on_someone_still(stage, trained):
    segmenter = Segmenter(trained)
    masks = np.array([segmenter.update(stage.shot(n, (1, 60, 90))[0]) for n in range(20)])
    assert (masks[1:] ^ masks[:-1]).sum() < 0.01 * masks.sum()


def test_ignored_regions_stay_empty(stage, walk):
    ignore = np.zeros(stage.shape, bool)
    ignore[:, 128:] = True
    segmenter = Segmenter(stage.learn(walk, ignore=ignore))
    masks = np.array([segmenter.update(frame) for frame, _ in walk])
    assert not masks[:, ignore].any()
    assert overlap(masks, np.array([truth & ~ignore for _, truth in walk])) > 0.88


def test_nothing_is_proposed_where_nothing_moves(stage):
    frames = [stage.shot(n)[0] for n in range(10)]
    assert not propose(frames, frames[0]).any()
    assert not propose([], frames[0]).any()


def test_someone_outlined_who_never_moves_stays_outlined(stage):
    take = [stage.shot(n, (1, 60, 90)) for n in range(80)]
    assert stage.score(stage.learn(take), take, first=70) > 0.9


def test_people_far_smaller_than_the_outlined_one_are_found(stage):
    take = [stage.shot(n, (0, 10 + 5 * n, 10, 2)) for n in range(40)]
    distant = [stage.shot(n, (1, 30 + 20 * n, 120, 0.22)) for n in range(10)]
    assert stage.score(stage.learn(take), distant) > 0.7


def test_someone_outlined_against_their_own_colour_leaves_no_ghost(stage):
    def with_pillar(n):
        frame, truth = stage.shot(n, (1, 40 + 5 * n, 90))
        pillar = stage.shot(0, (1, 40, 90))[1] & ~truth
        frame.pixels[pillar] = np.median(stage.people[1][0][stage.people[1][1]], axis=0) + 18
        return frame, truth

    take = [with_pillar(n) for n in range(36)]
    model = stage.learn(take)
    assert not model.background.unobserved.any()
    assert stage.score(model, take, first=10) > 0.93
