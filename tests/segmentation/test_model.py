"""Models as plain data, at any size, and on bad input."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
from track_fixtures import overlap

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame, Size
from vidbw.outlines import Outline
from vidbw.tracking.segmentation import (
    SegmentationModel,
    Segmenter,
    learn_scene,
    segment_still,
    shrink_sample,
)


def test_the_background_image_shows_nobody(stage, trained):
    assert np.abs(trained.background_image() - stage.background.astype(int)).max() < 20


def test_sizes_have_the_width_first(trained):
    assert trained.size == Size(256, 192) == Size.of(trained.background_image())


def test_segmenting_leaves_the_model_as_it_is(stage, walk):
    model = stage.learn(walk, samples=[])
    before = {name: array.copy() for name, array in model.to_arrays().items()}
    stage.score(model, walk)
    for name, array in model.to_arrays().items():
        assert np.array_equal(array, before[name]), name


def test_arrays_give_the_same_masks(walk, trained):
    again = SegmentationModel.from_arrays(trained.to_arrays())
    pixels = walk[30][0].pixels
    assert np.array_equal(segment_still(again, pixels), segment_still(trained, pixels))


def test_learning_is_repeatable_whatever_the_threads(stage, walk, trained):
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1 if threads > 1 else 4)
    try:
        again = stage.learn(walk).to_arrays()
    finally:
        cv2.setNumThreads(threads)
    for name, array in trained.to_arrays().items():
        assert np.array_equal(array, again[name]), name


def test_damaged_arrays_are_refused(trained):
    arrays = trained.to_arrays()
    harms = (lambda a: a[None], lambda a: a.astype(np.float16), lambda a: a.ravel()[:0])
    for name, harm in product([name for name in arrays if "count" not in name], harms):
        with pytest.raises(VidbwError):
            SegmentationModel.from_arrays(arrays | {name: harm(arrays[name])})
    for name in arrays:
        with pytest.raises(VidbwError, match=name):
            SegmentationModel.from_arrays({key: arrays[key] for key in arrays if key != name})


def test_a_model_serves_another_day(stage, trained):
    shots = [stage.shot(n, (2, 200, 100), (1, 5 * n, 30))[0] for n in range(30)]
    take = [
        (
            replace(f, pixels=(f.pixels * (0.7, 0.6, 0.5)).astype("u1")),
            stage.shot(n, (1, 5 * n, 30))[1],
        )
        for n, f in enumerate(shots)
    ]
    assert stage.score(trained.fitted_to([frame for frame, _ in take]), take) > 0.92


def test_large_footage_is_solved_small_and_answered_large(walk):
    def large(n):
        frame, truth = walk[n]
        pixels, mask = (cv2.resize(a, None, fx=7, fy=7) for a in (frame.pixels, truth.astype("f")))
        return replace(frame, pixels=pixels), mask > 0.5

    first, outline = large(0)
    samples = [shrink_sample(large(n)[0]) for n in range(0, 60, 8)]
    model = learn_scene([(first.pixels, Outline(outline.astype(np.int32)))], samples)
    assert model.background.unobserved.size < outline.size / 4
    frame, truth = large(30)
    assert overlap(Segmenter(model).update(frame), truth) > 0.88


def test_tiny_plain_footage():
    def frame(n):
        pixels = np.full((13, 31), 200, np.uint8)
        pixels[3:10, 2 * n : 2 * n + 5] = 20
        return Frame(pixels, n)

    frames = [frame(n) for n in range(12)]
    model = learn_scene([(frames[0].pixels, Outline((frames[0].pixels < 99).astype("i")))], frames)
    assert overlap(Segmenter(model).update(frames[6]), frames[6].pixels < 99) > 0.7


def test_wrong_requests_name_their_cause(stage, walk, trained):
    frame, truth = walk[0]
    with pytest.raises(UsageError, match="frame 3 is 100x192"):
        Segmenter(trained).update(Frame(frame.pixels[:, :100], 3))
    with pytest.raises(UsageError, match="region to ignore is 100x192"):
        stage.learn(walk, ignore=truth[:, :100])
    with pytest.raises(VidbwError, match="nothing is outlined"):
        stage.learn(walk, ignore=truth)
