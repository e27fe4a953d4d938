"""Whatever the masks and timestamps, frames come out in order, consistent and in bounded memory."""

import gc

import cv2
import numpy as np
import pytest
from staged_scenes import Actor, Scene, assert_consistent

from vidbw.frames import Frame, Size
from vidbw.outlines import Outline
from vidbw.tracking.identities import TemplateLinker, learn_shapes
from vidbw.tracking.identities.tracks import Step, Track
from vidbw.tracking.parts import Detection, Evidence


def random_run(seed):
    """Drifting clouds for masks, with blank and full frames, odd outlines and erratic times."""
    random = np.random.default_rng(seed)
    size = tuple(random.integers(8, 100, 2).tolist())
    clouds = cv2.GaussianBlur(random.normal(size=size), (0, 0), random.uniform(1.5, 7))
    masks = [np.roll(clouds > clouds.std(), n * (seed % 4), axis=seed % 2) for n in range(50)]
    masks[20], masks[30] = np.zeros(size, bool), np.ones(size, bool)
    outlines = []
    for number in (0, 25):
        ids = np.zeros(size, np.int32)
        for name in (1, 2, 3):
            (top, left), (height, width) = random.integers(0, size), random.integers(1, 40, 2)
            ids[top : top + height, left : left + width] = name
        outlines.append(
            Outline(ids.clip(0, 1), number, binary=True) if seed % 3 == 0 else Outline(ids, number)
        )
    times = np.cumsum(
        random.choice([0.1, 0.2, 0.0, -1.0, 3600.0], 50, p=[0.5, 0.4, 0.05, 0.03, 0.02])
    )
    pixels = random.integers(0, 256, (*size, 3) if seed % 2 else size, np.uint8)
    linker = TemplateLinker(learn_shapes(outlines, masks[::10]), Size.of(pixels), outlines)
    results = []
    for number, mask in enumerate(masks):
        found = [
            Detection(
                (*random.uniform(-10, size[::-1]), *random.uniform(0.5, 50, 2)), random.random()
            )
            for _ in range(random.integers(4) * (seed >= 12))
        ]
        frame = Frame(pixels, number, float(times[number]))
        results += linker.update(frame, Evidence(mask, found))
    return masks, outlines, results + list(linker.finish())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_any_masks_and_boxes_give_consistent_frames(seed):
    masks, outlines, results = random_run(seed)
    assert [tracked.frame.number for tracked in results] == list(range(len(masks)))
    drawn = {outline.frame: outline.ids > 0 for outline in outlines}
    for number, tracked in enumerate(results):
        assert_consistent(tracked)
        if seed < 12:  # Detections may add someone who has no foreground.
            assert not tracked.ids[~(masks[number] | drawn.get(number, False))].any()


def test_nothing_piles_up_as_people_come_and_go():
    scene = Scene([Actor([(0, -20, 150), (4, 340, 150)])], 5)
    outline = Outline(scene.truth(20), 20)
    linker = TemplateLinker(learn_shapes([outline], []), Size.of(outline.ids), [])
    pictures = [(scene.frame(n).pixels, scene.truth(n) > 0) for n in scene.numbers]
    kept, names = [], set()
    for number in range(20 * len(pictures)):
        pixels, mask = pictures[number % len(pictures)]
        for tracked in linker.update(Frame(pixels, number, number / 10), Evidence(mask)):
            assert number - tracked.frame.number <= 42
            names |= {sighting.id for sighting in tracked.objects}
        if number in (8 * len(pictures), 19 * len(pictures)):
            gc.collect()
            kept.append(sum(type(item) in (Step, Track) for item in gc.get_objects()))
    assert len(names) >= 19
    assert kept[1] <= 1.2 * kept[0]


def test_large_frames_shorten_the_look_ahead():
    ids = np.zeros((1080, 1920), np.int32)
    ids[400:600, 900:970] = 1
    pixels = np.zeros((*ids.shape, 3), np.uint8)
    linker = TemplateLinker(learn_shapes([Outline(ids)], []), Size.of(ids), [])
    held = next(
        n for n in range(240) if list(linker.update(Frame(pixels, n, n / 60), Evidence(ids > 0)))
    )
    assert 30 < held < 400e6 / pixels.nbytes
