"""Gradient boosting of oblivious trees: logistic loss, Newton steps, histograms of features."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from vidbw.frames import Floats, Indices
from vidbw.kernels import kernel
from vidbw.learner.trees import BoostedTrees, sigmoid

_BINS = 64
_QUANTILE_ROWS = 20_000
_SAMPLED_SHARE, _MIN_SAMPLED_ROWS = 0.3, 500
"""About this share of the rows chooses each tree's splits, but no fewer than this many."""

_FIXED_POINT = 2.0**30


def fit_boosted_trees(
    features: Floats,
    targets: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    trees: int = 100,
    depth: int = 6,
    learning_rate: float = 0.2,
    l2_penalty: float = 5.0,
    feature_fraction: float = 0.5,
    init_score: Floats | None = None,
) -> BoostedTrees:
    """Fit a binary classifier. It runs on one thread, and the result is repeatable.

    Args:
        features: (samples, features).
        targets: The probability of the positive class for each sample, from 0 to 1.
        weights: How much each sample counts; all alike by default.
        trees: The number of boosting rounds.
        depth: Levels in each tree, which then has `2**depth` leaves.
        learning_rate: The share of each Newton step that is taken.
        l2_penalty: Added to each leaf's Hessian, which shrinks leaves with few samples to zero.
        feature_fraction: The share of the features that each level chooses among.
        init_score: The samples' log-odds under an earlier model. The result is then a correction
            to add to that model.

    Returns:
        Trees that predict the log-odds of the positive class.

    Raises:
        ValueError: There are no samples, or not one target and one weight for each.
    """
    count, feature_count = features.shape
    target = np.asarray(targets, np.float32)
    weight = np.ones(count, np.float32) if weights is None else np.asarray(weights, np.float32)
    if not count or target.shape != (count,) or weight.shape != (count,) or not weight.sum() > 0:
        raise ValueError("there must be some rows, with a target and a weight for each")
    weight = weight / weight.mean()
    random = np.random.default_rng(0)
    edges, binned = _bin_features(features, random)

    positive = np.clip(np.average(target, weights=weight), 1e-4, 1 - 1e-4)
    prior = np.log(positive / (1 - positive)) if init_score is None else 0
    scores = np.full(count, prior if init_score is None else init_score, np.float32)
    columns, cuts = np.zeros((2, trees, depth), np.int32)
    leaves = np.zeros((trees, 2**depth), np.float32)
    per_level = max(1, round(feature_fraction * feature_count))
    for column, cut, leaf in zip(columns, cuts, leaves, strict=True):
        p = sigmoid(scores, limit=15)
        gradient, hessian = weight * (target - p), weight * p * (1 - p)  # the gradient is negated
        rows, packed, unit = _sample_rows(gradient, hessian, random)
        candidates = random.random((depth, feature_count)).argsort()[:, :per_level].copy()
        _choose_splits(binned, rows, packed, candidates, l2_penalty / unit, column, cut)
        _fit_leaves(binned, column, cut, gradient, hessian, l2_penalty, learning_rate, leaf, scores)
    leaves[0] += prior
    return BoostedTrees(feature_count, columns, edges[columns, cuts], leaves)


def _bin_features(features: Floats, random: Generator) -> tuple[Floats, NDArray[np.uint8]]:
    """Return each feature's bin edges, and (f, n) counts of the edges that each value exceeds."""
    count, feature_count = features.shape
    rows = np.sort(random.permutation(count)[:_QUANTILE_ROWS])
    ranks = np.arange(1, _BINS) * len(rows) // _BINS
    edges = np.empty((feature_count, _BINS - 1), np.float32)
    binned = np.zeros((feature_count, count), np.uint8)
    for column in range(feature_count):
        values = np.ascontiguousarray(features[:, column], np.float32)
        ordered = np.sort(np.nan_to_num(values[rows], nan=-np.inf))
        # Halfway to the next value seen, so that a gap between two classes is cut in its middle.
        below = ordered[ranks]
        above = ordered[np.searchsorted(ordered, below, "right").clip(max=len(rows) - 1)]
        middle = below / 2 + above / 2
        edges[column] = np.where(middle < above, middle, below)
        for edge in edges[column]:
            binned[column] += (values > edge).view(np.uint8)
    return edges, binned


def _sample_rows(
    gradient: Floats, hessian: Floats, random: Generator
) -> tuple[NDArray[np.uint32], Indices, float]:
    """Importance-sample the rows by their gradient, reweighted so that sums stay unbiased.

    Gradient and Hessian go into the halves of one integer, in the unit returned: a histogram then
    takes one exact addition a row.
    """
    importance = np.abs(gradient) + hessian + np.float32(1e-12)
    floor = min(1, _MIN_SAMPLED_ROWS / len(importance))
    inclusion = np.clip(importance * (_SAMPLED_SHARE / importance.mean()), floor, 1)
    rows = np.flatnonzero(random.random(len(importance), np.float32) < inclusion)
    scale = 1 / inclusion[rows]
    unit = float((importance[rows] * scale).sum(dtype=np.float64)) / _FIXED_POINT
    scale /= unit
    high, low = ((values[rows] * scale).astype(np.int64) for values in (gradient, hessian))
    return rows.astype(np.uint32), high << 32 | low, unit


@kernel
def _choose_splits(
    binned: NDArray[np.uint8],
    rows: NDArray[np.uint32],
    packed: Indices,
    candidates: Indices,
    l2_penalty: float,
    columns: NDArray[np.int32],
    cuts: NDArray[np.int32],
) -> None:
    """Choose, level by level, the one split with the highest gain summed over the leaves."""
    starts = np.zeros(len(rows), np.uint32)
    histogram = np.zeros(_BINS << len(columns), np.int64)
    gains = np.zeros(_BINS, np.float32)
    ridge = np.float32(l2_penalty + 1)
    for level in range(len(columns)):
        best = -1.0
        for column in candidates[level]:
            bins = binned[column]
            histogram[: _BINS << level] = 0
            for i in range(len(rows)):
                histogram[starts[i] + bins[rows[i]]] += packed[i]
            gains[:] = 0
            for leaf in range(1 << level):
                sums = histogram[leaf * _BINS : (leaf + 1) * _BINS]
                total = 0
                for cut in range(_BINS):
                    total += sums[cut]
                    sums[cut] = total
                for cut in range(_BINS):
                    low, high = sums[cut], total - sums[cut]
                    low_sum, high_sum = np.float32(low >> 32), np.float32(high >> 32)
                    gains[cut] += low_sum**2 / (np.float32(low & 0xFFFFFFFF) + ridge)
                    gains[cut] += high_sum**2 / (np.float32(high & 0xFFFFFFFF) + ridge)
            for cut in range(_BINS - 1):
                if gains[cut] > best:
                    best, columns[level], cuts[level] = gains[cut], column, cut
        bins = binned[columns[level]]
        for i in range(len(rows)):
            starts[i] += (bins[rows[i]] > cuts[level]) * (_BINS << level)


@kernel
def _fit_leaves(
    binned: NDArray[np.uint8],
    columns: NDArray[np.int32],
    cuts: NDArray[np.int32],
    gradient: Floats,
    hessian: Floats,
    l2_penalty: float,
    learning_rate: float,
    leaves: Floats,
    scores: Floats,
) -> None:
    """Give each leaf its Newton step over all the rows, and take that step."""
    leaf_of = np.zeros(len(scores), np.uint16)
    for level in range(len(columns)):
        bins, cut, bit = binned[columns[level]], np.uint8(cuts[level]), np.uint16(1 << level)
        for i in range(len(scores)):
            leaf_of[i] |= bit if bins[i] > cut else np.uint16(0)
    sums = np.zeros((len(leaves), 2))
    for i in range(len(scores)):
        sums[leaf_of[i], 0] += gradient[i]
        sums[leaf_of[i], 1] += hessian[i]
    for leaf in range(len(leaves)):
        step = sums[leaf, 0] / (sums[leaf, 1] + l2_penalty + 1e-9)
        leaves[leaf] = learning_rate * min(max(step, -4.0), 4.0)
    for i in range(len(scores)):
        scores[i] += leaves[leaf_of[i]]
