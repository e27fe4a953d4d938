"""Object or ground: one forest guesses, a second refines the guess, and a minimum cut decides."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.frames import Floats, Mask, Pixels
from vidbw.learner import BoostedTrees, fit_boosted_trees
from vidbw.solvers import Energy, min_cut
from vidbw.tracking.segmentation.features import CONTEXT_COUNT, LOOK_COUNT, Region, chance_of
from vidbw.tracking.segmentation.imaging import blurred, difference
from vidbw.tracking.segmentation.scene import Scene, stirred_regions

FEATURE_COUNTS = (LOOK_COUNT, CONTEXT_COUNT)
_TREES = (40, 60)
_ROWS = 100_000
_MOST_PIXELS = 850_000
_FEWEST_ROWS = 32

# In log-odds.
_SURE = 5.0
_HOPELESS = -1.0
_LINK = 2.2
_LINK_AT_EDGE = 0.15  # of a link in even colour

_EDGE = 15.0  # the step of colour that halves a link
_DIAGONALS = np.array([1, 0.7, 1, 0.7], np.float32)[:, None, None]
_MEMORY = 0.6
_UNCHANGED = 8.0  # the change of colour that halves the memory


@dataclass(frozen=True, slots=True)
class Lesson:
    """A picture, real or made up, with the right answer."""

    pixels: Pixels
    objects: Mask
    weight: Floats
    """How much each pixel counts; 0 where the answer is not known."""
    budget: int
    """How many of its pixels are looked at, at most, which bounds time and memory."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What was found in a picture, and the log-odds that it rests on."""

    pixels: Pixels
    objects: Mask
    odds: Floats


def fit_stages(
    lessons: Iterable[Lesson], scene: Scene, ignore: Mask, effort: float
) -> tuple[BoostedTrees, ...]:
    """Fit the forests in turn. An `effort` under 1 gives a quick draft."""
    random = np.random.default_rng(0)
    regions, weights = [], []
    answers: list[Mask] = []
    for lesson in lessons:
        if sum(map(len, answers)) > _MOST_PIXELS:
            break
        for region in _affordable_regions(lesson, scene, ignore):
            regions.append(region)
            answers.append(lesson.objects[region.box][region.inside])
            weights.append(lesson.weight[region.box][region.inside])
    if not any(answer.any() for answer in answers):
        raise VidbwError(
            "the outlined objects do not stand out from the scene; "
            "outline a frame in which they are plain to see, outside the ignored regions"
        )
    starts = np.cumsum([len(answer) for answer in answers])[:-1]
    answer, weight = np.concatenate(answers), np.concatenate(weights)

    stages: list[BoostedTrees] = []
    tables = [region.look() for region in regions]
    need: NDArray[np.floating] = weight
    for trees in _TREES:
        if stages:
            odds = [stages[-1].predict(table) for table in tables]
            tables = [region.context(guess) for region, guess in zip(regions, odds, strict=True)]
            need = weight * (np.abs(answer - chance_of(np.concatenate(odds))) + 0.05)
        # Rows are drawn where the stage before went wrong, and weighted to stand for the rest.
        chance = np.minimum(need * (effort * _ROWS / need.sum()), 1)
        drawn = random.random(len(chance), np.float32) < chance
        parts = zip(tables, np.split(drawn, starts), strict=True)
        rows = np.concatenate([table.T.compress(chosen, 1) for table, chosen in parts], axis=1).T
        stages.append(
            fit_boosted_trees(
                rows, answer[drawn], weight[drawn] / chance[drawn], trees=trees, learning_rate=0.3
            )
        )
    return tuple(stages)


def judge(
    stages: Sequence[BoostedTrees],
    pixels: Pixels,
    scene: Scene,
    ignore: Mask,
    before: Verdict | None = None,
) -> Verdict:
    """Find the objects. Where the picture is as it was `before`, so is most of the belief."""
    verdict = Verdict(pixels, np.zeros_like(ignore), np.full(ignore.shape, -_SURE, np.float32))
    for box, inside in stirred_regions(pixels, scene, ignore):
        region = Region(pixels, scene, box, inside)
        odds = stages[0].predict(region.look())
        if odds.max() > _HOPELESS:
            odds = stages[1].predict(region.context(odds))
        belief = region.spread(odds, -2 * _SURE).clip(-1.2 * _SURE, 1.2 * _SURE)
        if before is not None:
            change = blurred(difference(pixels[box], before.pixels[box]), 3) / _UNCHANGED
            belief += _MEMORY / (1 + np.square(change * change)) * (before.odds[box] - belief)
        np.copyto(verdict.odds[box], belief, where=inside)
        if belief.max() > 0:
            verdict.objects[box] |= _cut(region, belief)
    return verdict


def _affordable_regions(lesson: Lesson, scene: Scene, ignore: Mask) -> Iterator[Region]:
    """The regions with objects come first; one that is too large is cut to its fullest rows."""
    stirred = stirred_regions(lesson.pixels, scene, ignore)
    left = lesson.budget
    for box, inside in sorted(stirred, key=lambda region: not lesson.objects[region[0]].any()):
        height = int(len(inside) * left / inside.sum())
        if height < len(inside):
            if height < _FEWEST_ROWS:
                continue
            fullness = np.convolve(
                (lesson.objects[box] & inside).sum(axis=1), np.ones(height), "valid"
            )
            top = int(fullness.argmax())
            inside = inside[top : top + height]
            box = (slice(box[0].start + top, box[0].start + top + height), box[1])
        left -= int(inside.sum())
        yield Region(lesson.pixels, scene, box, inside)


def _cut(region: Region, odds: Floats) -> Mask:
    # Sure pixels get a pull that no links outweigh, which takes them out of the solver's graph.
    pull = np.where(region.inside, np.where(np.abs(odds) >= _SURE, 10 * odds, odds), -10 * _SURE)
    links = (_LINK_AT_EDGE + 1 / (1 + np.square(region.steps / _EDGE))) * (_LINK * _DIAGONALS)
    return min_cut(Energy(pull, links))
