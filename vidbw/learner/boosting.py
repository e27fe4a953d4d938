"""Fit oblivious trees by Newton boosting of the logistic loss, on histograms of binned features."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidbw.frames import Floats
from vidbw.kernels import kernel
from vidbw.learner.trees import BoostedTrees

_BINS = 64
_QUANTILE_ROWS = 20_000
_FIXED_POINT = 2.0**30


def fit_boosted_trees(
    features: Floats,
    targets: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    trees: int = 100,
    depth: int = 6,
    rate: float = 0.2,
    smoothing: float = 5.0,
    row_share: float = 0.3,
    feature_share: float = 0.5,
    seed: int = 0,
    base: Floats | None = None,
) -> BoostedTrees:
    """Learn the log-odds of `targets` (0 to 1, fractions included) from (n, f) `features`.

    `smoothing` pulls leaves with little evidence towards zero. Each tree is shaped by about
    `row_share` of the rows, those still predicted worst above all, and each of its levels chooses
    among `feature_share` of the features. It runs on one thread, and depends on `seed` alone.
    Given `base`, the rows' log-odds under an earlier model, the forest is a correction to add.
    """
    count, feature_count = features.shape
    wanted = np.asarray(targets, np.float32)
    weight = np.ones(count, np.float32) if weights is None else np.asarray(weights, np.float32)
    if not count or wanted.shape != (count,) or weight.shape != (count,) or not weight.sum() > 0:
        raise ValueError("there must be some rows, with a target and a weight for each")
    weight = weight / weight.mean()
    random = np.random.default_rng(seed)
    edges, binned = _bin(features, random)

    share = np.clip(np.average(wanted, weights=weight), 1e-4, 1 - 1e-4)
    prior = np.log(share / (1 - share)) if base is None else 0
    odds = np.full(count, prior if base is None else base, np.float32)
    columns, cuts = np.zeros((2, trees, depth), np.int32)
    leaves = np.zeros((trees, 2**depth), np.float32)
    offered = max(1, round(feature_share * feature_count))
    for tree in range(trees):
        chance = 1 / (1 + np.exp(-odds.clip(-15, 15)))
        slope, curve = weight * (wanted - chance), weight * chance * (1 - chance)
        rows, packed, unit = _sample(slope, curve, row_share, random)
        offers = random.random((depth, feature_count)).argsort()[:, :offered].copy()
        _grow(binned, rows, packed, offers, smoothing / unit, columns[tree], cuts[tree])
        _settle(
            binned, columns[tree], cuts[tree], slope, curve, smoothing, rate, leaves[tree], odds
        )
    leaves[0] += prior
    return BoostedTrees(feature_count, columns, edges[columns, cuts], leaves)


def _bin(features: Floats, random: np.random.Generator) -> tuple[Floats, NDArray[np.uint8]]:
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


def _sample(
    slope: Floats, curve: Floats, share: float, random: np.random.Generator
) -> tuple[NDArray[np.uint32], NDArray[np.int64], float]:
    """Draw rows by their error, reweighted so that sums stay unbiased.

    Slope and curvature go into the halves of one integer, in the unit returned: a histogram then
    takes one exact addition a row.
    """
    need = np.abs(slope) + curve + np.float32(1e-12)
    chance = np.minimum(need * (share / need.mean()), 1) if share < 1 else np.ones_like(need)
    chance = np.maximum(chance, min(1, 500 / len(need)))
    rows = np.flatnonzero(random.random(len(need), np.float32) < chance)
    boost = 1 / chance[rows]
    unit = float((need[rows] * boost).sum(dtype=np.float64)) / _FIXED_POINT
    boost /= unit
    packed = (slope[rows] * boost).astype(np.int64) << 32 | (curve[rows] * boost).astype(np.int64)
    return rows.astype(np.uint32), packed, unit


@kernel
def _grow(
    binned: NDArray[np.uint8],
    rows: NDArray[np.uint32],
    packed: NDArray[np.int64],
    offers: NDArray[np.int64],
    smoothing: float,
    columns: NDArray[np.int32],
    cuts: NDArray[np.int32],
) -> None:
    """Choose, level by level, the one question that gains most over all the leaves so far."""
    starts = np.zeros(len(rows), np.uint32)
    histogram = np.zeros(_BINS << len(columns), np.int64)
    gains = np.zeros(_BINS, np.float32)
    ridge = np.float32(smoothing + 1)
    for level in range(len(columns)):
        best = -1.0
        for column in offers[level]:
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
                    low_slope, high_slope = np.float32(low >> 32), np.float32(high >> 32)
                    gains[cut] += low_slope**2 / (np.float32(low & 0xFFFFFFFF) + ridge)
                    gains[cut] += high_slope**2 / (np.float32(high & 0xFFFFFFFF) + ridge)
            for cut in range(_BINS - 1):
                if gains[cut] > best:
                    best, columns[level], cuts[level] = gains[cut], column, cut
        bins = binned[columns[level]]
        for i in range(len(rows)):
            starts[i] += (bins[rows[i]] > cuts[level]) * (_BINS << level)


@kernel
def _settle(
    binned: NDArray[np.uint8],
    columns: NDArray[np.int32],
    cuts: NDArray[np.int32],
    slope: Floats,
    curve: Floats,
    smoothing: float,
    rate: float,
    leaves: Floats,
    odds: Floats,
) -> None:
    """Give each leaf its Newton step over all the rows, and take that step."""
    paths = np.zeros(len(odds), np.uint16)
    for level in range(len(columns)):
        bins, cut, bit = binned[columns[level]], np.uint8(cuts[level]), np.uint16(1 << level)
        for i in range(len(odds)):
            paths[i] |= bit if bins[i] > cut else np.uint16(0)
    sums = np.zeros((len(leaves), 2))
    for i in range(len(odds)):
        sums[paths[i], 0] += slope[i]
        sums[paths[i], 1] += curve[i]
    for leaf in range(len(leaves)):
        step = sums[leaf, 0] / (sums[leaf, 1] + smoothing + 1e-9)
        leaves[leaf] = rate * min(max(step, -4.0), 4.0)
    for i in range(len(odds)):
        odds[i] += leaves[paths[i]]
