"""A hierarchy of closed regions, which tells an object's border from a stray edge.

The watershed basins of a strength map merge in rounds, those with the weakest mean border first.
A point is then described by the last two regions that it separates.
"""

import numpy as np

from vidbw.contouring.contrast import CUES, FIRST_BIN, halve
from vidbw.contouring.ridges import Ridges
from vidbw.frames import Doubles, Floats, Indices, Mask, Size
from vidbw.kernels import kernel

_MERGE_FEATURES = 5
"""The round's level, the border's mean and length, and the two areas."""
REGION_FEATURES = _MERGE_FEATURES + len(CUES) - 1
REGION_COLOURS = 2 * FIRST_BIN

_LEVELS = np.concatenate([np.geomspace(0.02, 0.9, 30), np.full(20, 1.1)])
"""The mean strength below which a border merges, by round. Those above 1 merge what is left."""
_REACH = 2.5
"""How far to either side of a ridge its two regions are looked up, in working pixels."""


def describe_regions(strength: Floats, channels: Floats, ridges: Ridges) -> Floats:
    """Return (REGION_FEATURES + REGION_COLOURS, n) features of the regions beside each point.

    They are the round in which the two merge, their border's mean and length, their areas and
    their difference in each cue; then the lighter one's colour, and the darker one's. All are 0
    for a point inside a basin.
    """
    heights = halve(strength)
    basins, count = _watershed(heights)
    sums = np.zeros((count, len(channels) + 1), np.float32)
    _add_pixels(basins, np.ascontiguousarray(channels.transpose(1, 2, 0)), sums)
    left, right = (_basin_beside(basins, ridges, reach) for reach in (-_REACH, _REACH))
    asked, answers = np.unique(_keys(left, right, count), return_inverse=True)
    table = np.zeros((len(asked), REGION_FEATURES + REGION_COLOURS), np.float32)

    borders, totals = _borders(basins, heights, count)
    lengths = np.ones(len(borders))
    waiting = np.arange(len(asked))
    for level in _LEVELS:
        borders, same = np.unique(borders, return_inverse=True)
        if not len(borders):
            break
        totals, lengths = (np.bincount(same, each).astype(float) for each in (totals, lengths))
        means = totals / lengths
        weak = np.flatnonzero(means < level)
        owners = np.arange(count)
        _merge_weakest(borders[weak[np.argsort(means[weak], kind="stable")]], owners)

        renamed, apart = _renamed(asked, owners)
        closing = ~apart & (asked // count != asked % count)
        border = np.searchsorted(borders, asked[closing]).clip(max=len(borders) - 1)
        rows = waiting[closing]
        table[rows, 0], table[rows, 1], table[rows, 2] = level, means[border], lengths[border]
        _compare_and_merge(asked[closing], rows, CUES, owners, sums, table)
        asked, waiting = renamed[apart], waiting[apart]

        borders, apart = _renamed(borders, owners)
        borders, totals, lengths = borders[apart], totals[apart], lengths[apart]
    return np.asarray(np.take(table.T.copy(), answers, axis=1))


def _keys(first: Indices, second: Indices, count: int) -> Indices:
    """One number for each unordered pair of regions."""
    return np.asarray(np.minimum(first, second) * count + np.maximum(first, second))


def _renamed(keys: Indices, owners: Indices) -> tuple[Indices, Mask]:
    first, second = (owners[end] for end in np.divmod(keys, len(owners)))
    return _keys(first, second, len(owners)), first != second


def _watershed(heights: Floats) -> tuple[Indices, int]:
    walled = np.pad(heights, 1, constant_values=np.inf)
    downhill = np.arange(walled.size)
    _follow_descent(walled.ravel(), walled.shape[1], downhill)
    sinks = downhill.reshape(walled.shape)[1:-1, 1:-1]
    numbers = np.cumsum(np.bincount(sinks.ravel()) > 0)
    return numbers[sinks] - 1, int(numbers[-1])


def _basin_beside(basins: Indices, ridges: Ridges, reach: float) -> Indices:
    places = ridges.points[:2] + reach * ridges.points[2:] + 0.5
    columns, rows = (
        (place * (small / size)).astype(np.intp).clip(0, small - 1)
        for place, small, size in zip(places, Size.of(basins), ridges.size, strict=True)
    )
    return np.asarray(basins[rows, columns])


def _borders(basins: Indices, heights: Floats, count: int) -> tuple[Indices, Doubles]:
    """Return the pair of basins, and the height, at every crack between two basins."""
    keys, values = [], []
    for here, there in ((np.s_[1:, :], np.s_[:-1, :]), (np.s_[:, 1:], np.s_[:, :-1])):
        crack = basins[here] != basins[there]
        keys.append(_keys(basins[here][crack], basins[there][crack], count))
        values.append(np.maximum(heights[here], heights[there])[crack])
    return np.concatenate(keys), np.concatenate(values, dtype=np.float64)


@kernel
def _follow_descent(heights: Floats, width: int, downhill: Indices) -> None:
    """Point each pixel to the bottom of its basin. Level ground drains up and to the left."""
    for i in range(width, len(heights) - width):
        lowest = heights[i]
        if lowest < np.inf:
            for j in (i + 1, i + width, i - 1, i - width):
                if heights[j] < lowest or (heights[j] == lowest and j < i):
                    lowest, downhill[i] = heights[j], j
    for i in range(len(heights)):
        sink = downhill[i]
        while downhill[sink] != sink:
            sink = downhill[sink]
        downhill[i] = sink


@kernel
def _add_pixels(basins: Indices, channels: Floats, sums: Floats) -> None:
    for y in range(len(basins)):
        for x in range(basins.shape[1]):
            total, pixel = sums[basins[y, x]], channels[y // 2, x // 2]
            for channel in range(len(pixel)):
                total[channel] += pixel[channel]
            total[-1] += 1


@kernel
def _merge_weakest(borders: Indices, owners: Indices) -> None:
    """Merge across each border in turn, unless both sides have already changed in this round."""
    changed = np.zeros(len(owners), np.bool_)
    for border in borders:
        kept, joining = divmod(border, len(owners))
        if changed[joining]:
            kept, joining = joining, kept
        if not changed[joining]:
            owners[joining] = owners[kept]
            changed[kept] = changed[joining] = True


@kernel
def _compare_and_merge(
    pairs: Indices, rows: Indices, cues: Indices, owners: Indices, sums: Floats, table: Floats
) -> None:
    for i in range(len(pairs)):
        light, dark = sums[pairs[i] // len(owners)], sums[pairs[i] % len(owners)]
        if light[0] * dark[-1] < dark[0] * light[-1]:
            light, dark = dark, light
        row = table[rows[i]]
        row[3], row[4] = min(light[-1], dark[-1]), max(light[-1], dark[-1])
        for cue in range(len(cues) - 1):
            for channel in range(cues[cue], cues[cue + 1]):
                one, other = light[channel] / light[-1], dark[channel] / dark[-1]
                if channel < FIRST_BIN:
                    row[REGION_FEATURES + channel] = one
                    row[REGION_FEATURES + FIRST_BIN + channel] = other
                else:
                    one, other = np.sqrt(one), np.sqrt(other)
                row[_MERGE_FEATURES + cue] += (one - other) ** 2
    for region in range(len(owners)):
        if owners[region] != region:
            for channel in range(sums.shape[1]):
                sums[owners[region], channel] += sums[region, channel]
