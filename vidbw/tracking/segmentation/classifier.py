"""Foreground or background: boosted trees, a second stage with auto-context, and a graph cut."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import Roi, as_grey, box_blur, colour_difference
from vidbw.learner import BoostedTrees, fit_boosted_trees
from vidbw.solvers import Energy, min_cut
from vidbw.tracking.segmentation.background_model import BackgroundModel, candidate_regions
from vidbw.tracking.segmentation.captions import without_captions
from vidbw.tracking.segmentation.features import RegionFeatures, sigmoid
from vidbw.tracking.segmentation.glare import without_glare
from vidbw.tracking.segmentation.tuning import PREDICTION, TRAINING

_MIN_CROP_HEIGHT = 32
_NEIGHBOUR_WEIGHTS = np.array([1, 0.7, 1, 0.7], np.float32)[:, None, None]


class TrainingSample(NamedTuple):
    """A frame, real or synthetic, with its labels."""

    pixels: Pixels
    foreground: Mask
    weight: Floats
    """How much each pixel counts; 0 where its label is not known."""
    max_pixels: int
    """How many of its pixels are used at most, which bounds time and memory."""


class Prediction(NamedTuple):
    """A frame's foreground, and the scores that it rests on, in log-odds."""

    pixels: Pixels
    foreground: Mask
    scores: Floats


def predict(
    stages: Sequence[BoostedTrees],
    pixels: Pixels,
    background: BackgroundModel,
    ignore: Mask,
    previous: Prediction | None = None,
) -> Prediction:
    """Classify an aligned frame. Where it is like the `previous` one, so are its scores."""
    certain = PREDICTION.certain_score
    result = Prediction(pixels, np.zeros_like(ignore), np.full(ignore.shape, -certain, np.float32))
    for roi, inside in candidate_regions(pixels, background, ignore, PREDICTION.candidate_sigmas):
        region = RegionFeatures(pixels, background, roi, inside)
        scores = stages[0].predict(region.appearance)
        if scores.max() > PREDICTION.reject_score:
            scores = stages[1].predict(region.add_context(scores))
        scores = region.to_image(scores, -2 * certain).clip(-1.2 * certain, 1.2 * certain)
        if previous is not None:
            change = box_blur(colour_difference(pixels[roi], previous.pixels[roi]), 1)
            change /= PREDICTION.temporal_contrast
            weight = PREDICTION.temporal_weight / (1 + np.square(change * change))
            scores += weight * (previous.scores[roi] - scores)
        np.copyto(result.scores[roi], scores, where=inside)
        if scores.max() > 0:
            found = _graph_cut(region, scores)
            now, before = as_grey(pixels[roi]), as_grey(background.image[roi])
            found = without_glare(found, now, before)
            result.foreground[roi] |= without_captions(found, now, before)
    return result


def fit_stages(
    samples: Iterable[TrainingSample], background: BackgroundModel, ignore: Mask, effort: float
) -> tuple[BoostedTrees, ...]:
    """Fit the two stages in turn, with `effort` times the usual rows and at most trees."""
    regions, weights = [], []
    labels: list[Mask] = []
    for sample in samples:
        if sum(map(len, labels)) > TRAINING.max_pixels:
            break
        candidates = candidate_regions(
            sample.pixels, background, ignore, PREDICTION.candidate_sigmas
        )
        for roi, inside in _within_budget(candidates, sample):
            regions.append(RegionFeatures(sample.pixels, background, roi, inside))
            labels.append(sample.foreground[roi][inside])
            weights.append(sample.weight[roi][inside])
    if not any(label.any() for label in labels):
        raise VidbwError(
            "the outlined objects do not stand out from the scene; "
            "outline a frame in which they are plain to see, outside the ignored regions"
        )
    starts = np.cumsum([len(label) for label in labels])[:-1]
    label, weight = np.concatenate(labels), np.concatenate(weights)

    random = np.random.default_rng(0)
    stages: list[BoostedTrees] = []
    tables = [region.appearance for region in regions]
    importance: NDArray[np.floating] = weight
    for trees in TRAINING.trees:
        if stages:
            scores = [stages[-1].predict(table) for table in tables]
            tables = list(map(RegionFeatures.add_context, regions, scores))
            importance = weight * (np.abs(label - sigmoid(np.concatenate(scores))) + 0.05)
        # Rows are drawn where the stage before went wrong, and weighted to stand for the rest.
        inclusion = np.minimum(importance * (effort * TRAINING.rows / importance.sum()), 1)
        drawn = random.random(len(inclusion), np.float32) < inclusion
        parts = zip(tables, np.split(drawn, starts), strict=True)
        rows = np.concatenate([table.T.compress(chosen, 1) for table, chosen in parts], axis=1).T
        data = rows, label[drawn], weight[drawn] / inclusion[drawn]
        count = min(trees, round(effort * max(TRAINING.trees)))
        stages.append(fit_boosted_trees(*data, trees=count, learning_rate=TRAINING.learning_rate))
    return tuple(stages)


def _within_budget(
    regions: list[tuple[Roi, Mask]], sample: TrainingSample
) -> Iterator[tuple[Roi, Mask]]:
    """Regions with foreground come first; one that is too large is cropped to its fullest rows."""
    budget = sample.max_pixels
    for roi, inside in sorted(regions, key=lambda region: not sample.foreground[region[0]].any()):
        height = int(len(inside) * budget / inside.sum())
        if height < len(inside):
            if height < _MIN_CROP_HEIGHT:
                continue
            per_row = (sample.foreground[roi] & inside).sum(axis=1)
            top = int(np.convolve(per_row, np.ones(height), "valid").argmax())
            inside = inside[top : top + height]
            roi = (slice(roi[0].start + top, roi[0].start + top + height), roi[1])
        budget -= int(inside.sum())
        yield roi, inside


def _graph_cut(region: RegionFeatures, scores: Floats) -> Mask:
    """Label a region, with the scores as unary terms and contrast-sensitive pairwise terms."""
    # No pairwise term outweighs a certain pixel, which takes it out of the solver's graph.
    unary = np.where(np.abs(scores) >= PREDICTION.certain_score, 10 * scores, scores)
    unary[~region.inside] = -10 * PREDICTION.certain_score
    similarity = 1 / (1 + np.square(region.contrast / PREDICTION.pairwise_contrast))
    pairwise = (PREDICTION.pairwise_floor + similarity) * (
        PREDICTION.pairwise_weight * _NEIGHBOUR_WEIGHTS
    )
    return min_cut(Energy(unary, pairwise))
