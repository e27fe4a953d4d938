"""Fit the learned detector to examples, a stage at a time and in bounded memory.

Each stage starts from the same stage of an earlier model and corrects it, by as much as the
evidence allows: one example adjusts what the artificial scenes taught, and hundreds replace it.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from vidbw.contouring.context import SHAPE_FEATURES
from vidbw.contouring.contrast import Contrast, measure_contrast
from vidbw.contouring.examples import Example
from vidbw.contouring.filters import halve
from vidbw.contouring.learned import LearnedModel, candidates, chance, fine_features, palette
from vidbw.contouring.variations import VARIATIONS, variations
from vidbw.errors import VidbwError
from vidbw.frames import Floats
from vidbw.learner import BoostedTrees, fit_boosted_trees

Rows: TypeAlias = tuple[Floats, Floats, Floats]
"""Features, targets and weights."""

Sampler: TypeAlias = Callable[[Example, Contrast], tuple[Floats, Floats, Floats | float]]
"""Gives an example's (f, ...) features, their targets, and how like a line each point looks."""

_MOST_ROWS = 500_000
_ROWS_OF_ONE_VIEW = 12_000
_FEW = 5


def fit_learned(
    count: int, example: Callable[[int], Example], size: int, start: LearnedModel | None
) -> LearnedModel:
    """Learn from `example(0)` to `example(count - 1)`, each of which may be asked for often."""
    lessons = _Lessons(count, example)
    # 0 for one example; 1 from a hundred on, or with no model to lean on.
    plenty = min(np.log(count) / np.log(100), 1) if start else 1

    def between(few: float, many: float) -> float:
        return float(few * (many / few) ** plenty)

    def corrected(
        earlier: BoostedTrees | None, rows: Rows, trees: float, rate: float, smoothing: float
    ) -> BoostedTrees:
        features = rows[0]
        added = fit_boosted_trees(
            *rows,
            trees=round(trees),
            learning_rate=rate,
            l2_penalty=smoothing,
            feature_fraction=min(1, 15 / features.shape[1]),
            init_score=_levelled(earlier, rows) if earlier else None,
        )
        return earlier + added if earlier else added

    rows = lessons.rows(lambda shown, contrast: (contrast.coarse, halve(shown.nearness(1)), 0))
    coarse = corrected(
        start.coarse if start else None, rows, between(20, 200), 0.1, between(200, 50)
    )

    rows = lessons.rows(
        lambda shown, contrast: (fine_features(coarse, contrast), shown.nearness(1), 0)
    )
    fine = corrected(
        start.fine if start else None, rows, between(8, 16), between(0.1, 0.4), between(200, 50)
    )

    def on_ridges(shown: Example, contrast: Contrast) -> tuple[Floats, Floats, Floats]:
        ridges, features = candidates(coarse, fine, contrast)
        return features, shown.nearness(2).ravel()[ridges.pixels], features[0]

    features, targets, weights = lessons.rows(on_ridges)
    if not len(features):
        raise VidbwError("the examples' photographs have no edges to learn from")
    rows = features[:, :SHAPE_FEATURES], targets, weights
    shape = corrected(
        start.shape if start else None, rows, between(6, 150), 0.08, between(200, 100)
    )
    looks = fit_boosted_trees(
        features,
        targets,
        weights,
        trees=round(between(180, 60)),
        learning_rate=between(0.25, 0.05),
        l2_penalty=between(5, 200),
        feature_fraction=0.25,
        init_score=shape.predict(rows[0]),
    )
    palettes = np.stack(list(lessons.palettes.values()))
    return LearnedModel(size, coarse, fine, shape, looks, palettes)


def _levelled(forest: BoostedTrees, rows: Rows) -> Floats:
    """The forest's log-odds, all shifted so that it expects as many contours as were drawn.

    A correction to these learns which contours are wanted, and not how few. So one threshold
    serves a sparse drawing and a full one.
    """
    features, targets, weights = rows
    odds = forest.predict(features)
    for _ in range(6):
        expected = np.average(chance(odds), weights=weights)
        odds += np.log((np.average(targets, weights=weights) + 1e-6) / (expected + 1e-6))
    return odds


class _Lessons:
    """Draws each stage's rows from the examples, within a fixed budget."""

    def __init__(self, count: int, example: Callable[[int], Example]) -> None:
        self.palettes: dict[int, Floats] = {}
        self._count = count
        self._example = example
        self._random = np.random.default_rng(0)
        self._varied = count <= _FEW
        self._kept = list(self._views()) if count == 1 else None

    def rows(self, sampler: Sampler) -> Rows:
        budget = min(
            _ROWS_OF_ONE_VIEW, _MOST_ROWS / self._count / (VARIATIONS if self._varied else 1)
        )
        parts = []
        for view in self._kept or self._views():
            planes, wanted, tempting = sampler(*view)
            # Lines and their lookalikes are rare: they are drawn more often, and weigh less.
            need = wanted.ravel() + tempting + np.float32(0.1)
            share = np.minimum(need * (budget / max(need.sum(), 1)), 1)
            drawn = np.flatnonzero(self._random.random(len(need)) < share)
            features = planes.reshape(len(planes), len(need))[:, drawn]
            weights = np.reciprocal(share[drawn])
            parts.append((features, wanted.ravel()[drawn], weights))
        features, targets, weights = (
            np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)
        )
        return features.T, targets, weights

    def _views(self) -> Iterator[tuple[Example, Contrast]]:
        for index in range(self._count):
            example = self._example(index)
            self.palettes[index] = palette(example.rgb)
            random = np.random.default_rng(index)
            for view in variations(example, random) if self._varied else [example]:
                yield view, measure_contrast(view.rgb)
