"""Fit the learned detector to examples, a stage at a time and in bounded memory.

Each stage starts from the same stage of an earlier model and corrects it, by as much as the
evidence allows: one example adjusts what the artificial scenes taught, and hundreds replace it.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from vidbw.contouring.augmentation import VARIATIONS, variations
from vidbw.contouring.context import SHAPE_FEATURES
from vidbw.contouring.contrast import Contrast, halve, measure_contrast
from vidbw.contouring.examples import Example
from vidbw.contouring.learned import LearnedModel, candidates, fill_fine_features, palette
from vidbw.contouring.tuning import TUNING
from vidbw.errors import VidbwError
from vidbw.frames import Floats
from vidbw.learner import BoostedTrees, fit_boosted_trees, sigmoid

_Rows: TypeAlias = tuple[Floats, Floats, Floats]
"""Features, targets and weights."""

_Describe: TypeAlias = Callable[[Example, Contrast], tuple[Floats, Floats, Floats | float]]
"""Gives an example's (f, ...) features, their targets, and how like a line each point looks."""


def fit_learned(
    count: int, example: Callable[[int], Example], size: int, start: LearnedModel | None
) -> LearnedModel:
    """Learn from `example(0)` to `example(count - 1)`, each of which may be asked for often."""
    palettes: dict[int, Floats] = {}

    def read(index: int) -> Example:
        """Note the palette on the way, because reading an example again for it would be slow."""
        shown = example(index)
        palettes[index] = palette(shown.rgb)
        return shown

    data = _ExampleSampler(count, read)
    # 0 for one example; 1 from a hundred on, or with no model to start from.
    plenty = min(np.log(count) / np.log(100), 1) if start else 1

    def boost(rows: _Rows, ranges: Iterable[tuple[float, float]], **more: Any) -> BoostedTrees:
        trees, rate, l2 = (float(few * (many / few) ** plenty) for few, many in ranges)
        return fit_boosted_trees(
            *rows, trees=round(trees), learning_rate=rate, l2_penalty=l2, **more
        )

    def fit_stage(stage: str, rows: _Rows, ranges: Iterable[tuple[float, float]]) -> BoostedTrees:
        earlier: BoostedTrees | None = getattr(start, stage, None)
        scores = _recalibrated(earlier, rows) if earlier else None
        fraction = min(1, 15 / rows[0].shape[1])
        added = boost(rows, ranges, feature_fraction=fraction, init_score=scores)
        return earlier + added if earlier else added

    rows = data.draw(lambda shown, contrast: (contrast.coarse, halve(shown.soft_targets(1)), 0))
    coarse = fit_stage("coarse", rows, TUNING.coarse_boosting)

    rows = data.draw(
        lambda shown, contrast: (fill_fine_features(coarse, contrast), shown.soft_targets(1), 0)
    )
    fine = fit_stage("fine", rows, TUNING.fine_boosting)

    def on_ridges(shown: Example, contrast: Contrast) -> tuple[Floats, Floats, Floats]:
        ridges, features = candidates(coarse, fine, contrast)
        return features, shown.soft_targets(2).ravel()[ridges.pixels], features[0]

    rows = data.draw(on_ridges)
    if not len(rows[0]):
        raise VidbwError("the examples' photographs have no edges to learn from")
    shapes = rows[0][:, :SHAPE_FEATURES]
    shape = fit_stage("shape", (shapes, *rows[1:]), TUNING.shape_boosting)
    scores = shape.predict(shapes)
    appearance = boost(rows, TUNING.appearance_boosting, feature_fraction=0.25, init_score=scores)
    return LearnedModel(size, coarse, fine, shape, appearance, np.stack(list(palettes.values())))


def _recalibrated(trees: BoostedTrees, rows: _Rows) -> Floats:
    """The trees' log-odds, all shifted so that they expect as many contours as were drawn.

    A correction to these learns which contours are wanted, and not how few. So one threshold
    serves a sparse drawing and a full one.
    """
    features, targets, weights = rows
    log_odds = trees.predict(features)
    for _ in range(6):
        expected = np.average(sigmoid(log_odds), weights=weights)
        log_odds += np.log((np.average(targets, weights=weights) + 1e-6) / (expected + 1e-6))
    return log_odds


class _ExampleSampler:
    """Draws each stage's rows from the examples, within a fixed budget."""

    def __init__(self, count: int, example: Callable[[int], Example]) -> None:
        self._count = count
        self._example = example
        self._random = np.random.default_rng(0)
        self._varied = count <= TUNING.augment_up_to
        self._kept = list(self._views()) if count == 1 else None

    def draw(self, describe: _Describe) -> _Rows:
        pictures = VARIATIONS if self._varied else 1
        budget = min(TUNING.samples_per_picture, TUNING.max_samples / self._count / pictures)
        parts = []
        for view in self._kept or self._views():
            planes, wanted, hardness = describe(*view)
            # Importance sampling: lines and hard negatives are drawn more often, and weigh less.
            need = wanted.ravel() + hardness + np.float32(0.1)
            share = np.minimum(need * (budget / max(need.sum(), 1)), 1)
            drawn = np.flatnonzero(self._random.random(len(need)) < share)
            features = planes.reshape(len(planes), len(need))[:, drawn]
            parts.append((features, wanted.ravel()[drawn], np.reciprocal(share[drawn])))
        features, targets, weights = map(np.hstack, zip(*parts, strict=True))
        return features.T, targets, weights

    def _views(self) -> Iterator[tuple[Example, Contrast]]:
        for index in range(self._count):
            example, random = self._example(index), np.random.default_rng(index)
            for view in variations(example, random) if self._varied else [example]:
                yield view, measure_contrast(view.rgb)
