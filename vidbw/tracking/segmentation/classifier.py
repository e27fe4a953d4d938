"""Object or ground: forests that each refine the guess of the one before, then a minimum cut."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.learner import Forest, fit_forest
from vidbw.solvers import Energy, min_cut
from vidbw.tracking.segmentation.features import CONTEXT_COUNT, LOOK_COUNT, Region
from vidbw.tracking.segmentation.scene import Scene, stirred_regions

FEATURE_COUNTS = (LOOK_COUNT, CONTEXT_COUNT, CONTEXT_COUNT)
_TREES = (50, 50, 50)
_ROWS = 100_000
_SURE = 8.0
_LINK = 2.0
_LINK_FLOOR = 0.15
_EDGE = 15.0
_BIAS = 0.0
_DIAGONALS = np.array([1, 0.7, 1, 0.7], np.float32)[:, None, None]


@dataclass(frozen=True, slots=True)
class Lesson:
    """A picture, real or made up, with the right answer."""

    pixels: Pixels
    objects: Mask
    weight: Floats
    """How much each pixel counts; 0 where the answer is not known."""


def fit_stages(lessons: Iterable[Lesson], scene: Scene, ignore: Mask) -> tuple[Forest, ...]:
    random = np.random.default_rng(0)
    regions, answers, weights = [], [], []
    for lesson in lessons:
        for region in regions_of(lesson.pixels, scene, ignore):
            regions.append(region)
            answers.append(lesson.objects[region.box][region.inside])
            weights.append(lesson.weight[region.box][region.inside])
    starts = np.cumsum([len(answer) for answer in answers])[:-1]
    answer, weight = np.concatenate(answers), np.concatenate(weights)

    stages: list[Forest] = []
    tables = [region.look() for region in regions]
    need = weight
    for trees in _TREES:
        # Rows are drawn where the stage before went wrong, and weighted to stand for the rest.
        chance = np.minimum(need * (_ROWS / need.sum()), 1)
        drawn = random.random(len(chance), np.float32) < chance
        parts = zip(tables, np.split(drawn, starts), strict=True)
        rows = np.concatenate([table.T[:, chosen] for table, chosen in parts], axis=1).T
        stages.append(
            fit_forest(rows, answer[drawn], weight[drawn] / chance[drawn], trees=trees, rate=0.3)
        )
        if len(stages) < len(_TREES):
            odds = [stages[-1].predict(table) for table in tables]
            tables = [region.context(guess) for region, guess in zip(regions, odds, strict=True)]
            error = np.abs(answer - 1 / (1 + np.exp(-np.concatenate(odds).clip(-12, 12))))
            need = weight * (error + 0.05)
    return tuple(stages)


def regions_of(pixels: Pixels, scene: Scene, ignore: Mask) -> list[Region]:
    stirred = stirred_regions(pixels, scene, ignore)
    return [Region(pixels, scene, box, inside) for box, inside in stirred if inside.any()]


def find_objects(stages: Sequence[Forest], pixels: Pixels, scene: Scene, ignore: Mask) -> Mask:
    objects = np.zeros_like(ignore)
    for region in regions_of(pixels, scene, ignore):
        odds = stages[0].predict(region.look())
        for stage in stages[1:]:
            if odds.max() < -1:
                break
            odds = stage.predict(region.context(odds))
        if odds.max() > 0:
            objects[region.box] |= _cut(region, odds) & region.inside
    return objects


def _cut(region: Region, odds: Floats) -> Mask:
    pull = region.spread((odds + _BIAS).clip(-_SURE, _SURE), -4 * _SURE)
    links = (_LINK_FLOOR + 1 / (1 + (region.steps / _EDGE) ** 2)) * (_LINK * _DIAGONALS)
    return min_cut(Energy(pull, links))
