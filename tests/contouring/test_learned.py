import cv2
import numpy as np
import pytest

import vidbw
from vidbw.contouring.rebuild import fit_artificial
from vidbw.contouring.scenes import artificial_scene
from vidbw.io.sources import open_source

RED = np.uint8([255, 0, 0])


def rim(mask):
    return mask > cv2.erode(mask, np.ones((3, 3), np.uint8))


def balls_and_boxes(ground, places):
    """Blue balls and green boxes on a photograph, with the outlines of each kind."""
    picture = ground.copy()
    balls, boxes = np.zeros((2, *ground.shape[:2]), np.uint8)
    for x, y in places[:2]:
        cv2.circle(balls, (x, y), 20, 1, -1)
    for x, y in places[2:]:
        boxes[y - 18 : y + 18, x - 18 : x + 18] = 1
    picture[balls > 0], picture[boxes > 0] = (40, 80, 210), (40, 170, 70)
    return picture, [rim(balls), rim(boxes)]


@pytest.mark.parametrize("kind", [0, 1])
def test_it_finds_the_things_that_were_outlined_and_no_others(portrait, share_near, kind):
    first, drawn = balls_and_boxes(portrait, [(40, 50), (190, 200), (200, 60), (70, 190)])
    later, wanted = balls_and_boxes(portrait, [(205, 120), (100, 150), (45, 90), (150, 215)])
    model = vidbw.learn_contours([(first, np.where(drawn[kind][..., None], RED, first))])
    lines = vidbw.contours(later, model) == 0
    assert share_near(wanted[kind], lines) > 0.9
    assert share_near(lines, wanted[kind]) > 0.85
    assert share_near(wanted[1 - kind], lines) < 0.1
    assert share_near(wanted[1 - kind], vidbw.contours(later) == 0) > 0.9


def test_outlining_half_of_a_real_scene_finds_that_half_later(footage, share_near):
    first, later = (frame.pixels[::2, ::2] for frame in open_source(footage).sample(2))
    everything = vidbw.contours(first) == 0
    upper = np.arange(len(first))[:, None] < 110
    model = vidbw.learn_contours([(first, (everything & upper) * np.uint8(255))])
    lines = vidbw.contours(later, model) == 0
    assert share_near(everything & upper, lines) > 0.6
    assert share_near(everything & ~upper, lines) < 0.25


def test_an_example_of_another_scene_leaves_as_many_lines(portrait, footage):
    (frame,) = open_source(footage).frames(0, 1)
    scene = frame.pixels[::2, ::2]
    model = vidbw.learn_contours([(scene, vidbw.contours(scene))])
    taught, plain = ((vidbw.contours(portrait, each) == 0).sum() for each in (model, None))
    assert 0.9 < taught / plain < 1.2


@pytest.mark.parametrize(("scenes", "least"), [(0, 0.7), (6, 0.6)])
def test_the_shipped_model_and_a_small_rebuilt_one_find_unseen_scenes(scenes, least, share_near):
    model = fit_artificial(scenes) if scenes else None
    for seed in (1001, 1002):
        scene = artificial_scene(seed)
        lines = vidbw.contours(scene.rgb, model) == 0
        assert share_near(lines, scene.lines > 0, 3) > least
        assert share_near(scene.lines > 0, lines, 3) > least


def test_results_do_not_depend_on_threads(portrait, head):
    results, before = [], cv2.getNumThreads()
    for threads in (1, 4):
        cv2.setNumThreads(threads)
        model = vidbw.learn_contours([(portrait, head * np.uint8(255))])
        results.append(vidbw.contours(portrait, model, soft=True))
    cv2.setNumThreads(before)
    assert np.array_equal(*results)


@pytest.mark.parametrize("method", ["learned", "patches"])
def test_a_large_picture_gets_thin_unbroken_lines_in_the_right_place(method):
    disc = cv2.circle(np.full((1200, 1500), 30, np.uint8), (700, 640), 400, 220, -1)
    lines = vidbw.contours(disc, method=method, size=300, line_width=1) == 0
    y, x = np.nonzero(lines)
    assert np.abs(np.hypot(x - 700, y - 640) - 400).max() < 6
    assert len(x) < 1.3 * 2 * np.pi * 400
    assert cv2.connectedComponents((~lines).view(np.uint8), connectivity=4)[0] == 3


@pytest.mark.parametrize("method", ["learned", "patches"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 2, 3), (7, 9, 3), (3, 2500)])
def test_odd_sizes_and_blank_pictures(method, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert vidbw.contours(noise, method=method).shape == shape[:2]
    assert vidbw.contours(np.full(shape, 90, np.uint8), method=method).min() == 255


def test_lines_in_video_flicker_less_than_those_of_single_frames(footage):
    frames = [frame.pixels[300:, :400] for frame in open_source(footage).frames(0, 8)]
    noise = np.random.default_rng(0).normal(0, 3, np.shape(frames))
    frames = list((frames + noise).clip(0, 255).astype(np.uint8))
    steady = np.array(list(vidbw.contours(iter(frames))))
    alone = np.array([vidbw.contours(frame) for frame in frames])
    assert np.array_equal(steady[0], alone[0])
    changes = [(each[1:] != each[:-1]).sum() / (each == 0).sum() for each in (steady, alone)]
    assert changes[0] < changes[1]


def test_outputs_agree_with_each_other(portrait):
    lines, soft = vidbw.contours(portrait) == 0, vidbw.contours(portrait, soft=True)
    overlay = vidbw.contours(portrait, overlay=True)
    assert lines.any() and soft[lines].min() > 0
    assert np.array_equal(overlay, np.where(lines[..., None], RED, portrait))
    assert (vidbw.contours(portrait, threshold=0.8) == 0).sum() < lines.sum()
