"""The paper's 14 artificial patterns, all matched at once.

Every pattern shows the same straight steps, in its own two greys G and S. With d = S - G, a step
M (1 on the shape) and a kernel K, equation 1 expands to

    sum K (q - G)^2  -  2 d sum K M q  +  (2 G d + d^2) sum K M.

The costly middle sum does not depend on the greys, so one matrix product serves all 14. All the
values are integers that float32 holds exactly, so the match is exact.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidbw.contouring.patches import (
    PATCH_SIZES,
    directions,
    discontinuous,
    kernels,
    patches_of,
    thinned,
    with_neighbours,
)
from vidbw.contouring.ridges import Ridges
from vidbw.errors import VidbwError
from vidbw.frames import Floats, Indices, Mask, Pixels
from vidbw.imaging import as_grey
from vidbw.kernels import kernel

GREYS = (
    *((0, shape) for shape in range(32, 225, 32)),
    *((64, 192), (64, 224), (96, 224), (128, 224), (160, 224), (192, 224), (208, 240)),
)
"""(G_A, S_A) of the patterns P_1 to P_14."""

ALL_LEVELS = tuple(range(1, len(GREYS) + 1))
_BLOCK = 256
_ROWS = 16
"""Products of so few rows stay on one thread. BLAS's own threads would spin against ours."""


@dataclass(frozen=True)
class PatternModel:
    size: int
    side: int
    levels: tuple[int, ...] = ALL_LEVELS

    def detect(self, rgb: Pixels) -> tuple[Ridges, Floats]:
        """Return the ridges, and as their strength the share of patterns that find a contour."""
        found = pattern_levels(as_grey(rgb), self.side, self.levels)
        return thinned(found.mean(axis=0, dtype=np.float32))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the arrays of a saved model, by name."""
        values = {"method": "patterns", "size": self.size, "side": self.side, "levels": self.levels}
        return {name: np.array(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild the model from `to_arrays`, or raise a VidbwError if they are damaged."""
        side, levels = int(arrays["side"]), {int(level) for level in arrays["levels"]}
        if side not in PATCH_SIZES or not levels or not levels <= set(ALL_LEVELS):
            raise VidbwError("its patterns are damaged")
        return cls(int(arrays["size"]), side, tuple(sorted(levels)))


def pattern_levels(grey: Pixels, side: int = 5, levels: Sequence[int] = ALL_LEVELS) -> Mask:
    """Return (len(levels), height, width): each pattern's contours, under both constraints."""
    asked = discontinuous(grey, side)
    found = np.zeros((len(levels), *grey.shape), np.bool_)
    found[:, asked] = match_patterns(patches_of(grey, side)[asked], levels)
    return np.stack([with_neighbours(level) for level in found])


def match_patterns(patches: Pixels, levels: Sequence[int] = ALL_LEVELS) -> Mask:
    """Tell, for each level and (n, m, m) patch, if its best match is a contour pixel's.

    A tie goes to the pixel that is no contour.
    """
    count, side = patches.shape[:2]
    weights, products, groups, starts = _products(side)
    greys = np.array([GREYS[level - 1] for level in levels], np.float32)
    found = np.empty((len(levels), count), np.bool_)
    for start in range(0, count, _BLOCK):
        block = patches[start : start + _BLOCK].reshape(-1, side * side).T.astype(np.float32)
        best = np.full((len(levels), 2, block.shape[1]), np.inf, np.float32)
        sums, squares = weights @ block, weights @ (block * block)
        total = float(weights[0].sum())
        overlaps = (products @ block).reshape(-1, block.shape[1])
        _nearest_steps(overlaps, sums, squares, total, groups, starts, greys, best)
        found[:, start : start + _BLOCK] = best[:, 1] < best[:, 0]
    return found


@cache
def steps(side: int) -> tuple[Mask, Mask]:
    """Return each straight step, in every direction and at every offset, and if it is a contour.

    The contour pixels are the shape's pixels that share a side with the ground.
    """
    reach = side // 2
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    shapes = []
    for nx, ny in np.concatenate([directions(side), -directions(side)]):
        heights = (x * nx + y * ny).ravel()
        shapes += [heights >= offset for offset in np.arange(-side, side + 1) * reach]
    unique = np.unique(shapes, axis=0)
    middle = side * side // 2
    beside = unique[:, [middle - side, middle - 1, middle + 1, middle + side]]
    return unique, unique[:, middle] & ~beside.all(axis=1)


@cache
def _products(side: int) -> tuple[Floats, Floats, Indices, Indices]:
    """Return K; the rows K M; and their runs of equal (kernel, label, sum K M), with the starts."""
    weights, (shapes, contour) = kernels(side), steps(side)
    products = (weights[:, None] * shapes).reshape(-1, side * side)
    direction = np.repeat(np.arange(len(weights)), len(shapes))
    traits = np.column_stack([direction, np.tile(contour, len(weights)), products.sum(axis=1)])
    order = np.lexsort(traits.T[::-1])
    groups, starts = np.unique(traits[order], axis=0, return_index=True)
    starts = np.append(starts, len(order))
    rows = np.pad(products[order], ((0, -len(order) % _ROWS), (0, 0))).astype(np.float32)
    return weights.astype(np.float32), rows.reshape(-1, _ROWS, side * side), groups, starts


@kernel
def _nearest_steps(
    overlaps: Floats,
    sums: Floats,
    squares: Floats,
    total: float,
    groups: Indices,
    starts: Indices,
    greys: Floats,
    best: Floats,
) -> None:
    """Lower `best[level, label]` to the least distance of each patch from a step of that label."""
    for group in range(len(groups)):
        direction, label, area = groups[group, 0], groups[group, 1], groups[group, 2]
        # Within a group only the overlap differs, and the largest is the nearest at every level.
        overlap = overlaps[starts[group]]
        for row in range(starts[group] + 1, starts[group + 1]):
            for i in range(len(overlap)):
                overlap[i] = max(overlap[i], overlaps[row, i])
        linear, square = sums[direction], squares[direction]
        for level in range(len(greys)):
            ground, step = greys[level, 0], greys[level, 1] - greys[level, 0]
            constant = np.float32(total * ground * ground + area * step * (2 * ground + step))
            per_sum, per_overlap, least = ground + ground, step + step, best[level, label]
            for i in range(len(least)):
                distance = square[i] - per_sum * linear[i] - per_overlap * overlap[i] + constant
                least[i] = min(least[i], distance)
