"""Border following, along the cracks between ink and paper, with a sample on each crack."""

import numpy as np
from numpy.typing import NDArray

from vidbw.curves.drawing import Chains, Points
from vidbw.curves.tuning import TUNING
from vidbw.frames import Doubles, Indices, Mask
from vidbw.kernels import kernel

_PAD = 2


def border_chains(ink: Mask, tolerance: float, *, exact: bool) -> tuple[Chains, Indices]:
    """Return the borders, each outline followed by its holes, and where each outline stands."""
    padded = np.pad(ink, _PAD)
    cracks = sum(np.count_nonzero(np.diff(padded, axis=axis)) for axis in (0, 1))
    vertices = np.empty(cracks, np.complex128)
    loops = np.zeros((cracks // 4 + 1, 3), np.int64)
    count = _follow_all(padded, np.zeros(padded.shape, np.int32), vertices, loops)

    area, outline = loops[:count, 1], loops[:count, 2]
    kept = np.flatnonzero(np.abs(area) > (0 if exact else TUNING.speck_area))
    kept = kept[np.argsort(outline[kept], kind="stable")]
    points, pinned = np.empty(2 * cracks, np.complex128), np.zeros(2 * cracks, np.bool_)
    tolerances, starts = np.full(2 * cracks, tolerance), np.zeros(len(kept) + 1, np.int64)
    limits = 1 if exact else TUNING.square_arm, TUNING.min_tolerance
    _sample(padded, vertices, loops, kept, limits, points, pinned, tolerances, starts)
    used = slice(starts[-1])
    closed = np.ones(len(kept), np.bool_)
    chains = Chains(points[used], pinned[used], tolerances[used], starts, closed)
    return chains, np.append(np.flatnonzero(area[kept] > 0), len(kept))


@kernel
def _follow_all(ink: Mask, owner: NDArray[np.int32], vertices: Points, loops: Indices) -> int:
    """Fill each row of `loops` with a border's first vertex, signed area and outline."""
    count = 0
    for y in range(_PAD, ink.shape[0] - _PAD):
        to_the_left = 0
        for x in range(_PAD, ink.shape[1] - _PAD + 1):
            if ink[y, x] == ink[y, x - 1]:
                continue
            if owner[y, x] == 0:
                _follow(ink, x, y, count, owner, vertices, loops)
                # A hole opens in the ink that the last border in this row led into.
                loops[count, 2] = count if ink[y, x] else loops[to_the_left, 2]
                count += 1
            to_the_left = owner[y, x] - 1
    return count


@kernel
def _follow(
    ink: Mask, x: int, y: int, loop: int, owner: NDArray[np.int32], vertices: Points, loops: Indices
) -> None:
    """Walk once round, ink on the right, from the crack to the left of pixel (x, y)."""
    dx, dy = 0, 1
    if ink[y, x]:
        y, dy = y + 1, -1
    start = (x, y, dy)
    at, area = loops[loop, 0], 0
    while True:
        vertices[at] = complex(x - _PAD, y - _PAD)
        at += 1
        if dy:
            owner[min(y, y + dy), x] = loop + 1
        area += x * dy
        x, y = x + dx, y + dy
        left = ink[y + (dy - dx - 1) // 2, x + (dx + dy - 1) // 2]
        right = ink[y + (dy + dx - 1) // 2, x + (dx - dy - 1) // 2]
        if left and (right or _ink_is_scarce(ink, x, y)):
            dx, dy = dy, -dx
        elif not right:
            dx, dy = -dy, dx
        if (x, y, dy) == start:
            break
    loops[loop, 1] = area
    loops[loop + 1, 0] = at


@kernel
def _ink_is_scarce(ink: Mask, x: int, y: int) -> bool:
    """Where two diagonals cross, the scarcer colour is the thin line, and stays joined."""
    total = 0
    for row in range(y - 2, y + 2):
        for column in range(x - 2, x + 2):
            total += ink[row, column]
    return total <= 8


@kernel
def _sample(
    ink: Mask,
    vertices: Points,
    loops: Indices,
    kept: Indices,
    limits: tuple[int, float],
    points: Points,
    pinned: Mask,
    tolerances: Doubles,
    starts: Indices,
) -> None:
    height, width = ink.shape[0] - 2 * _PAD, ink.shape[1] - 2 * _PAD
    at, (arm, least) = 0, limits
    for chain in range(len(kept)):
        loop = vertices[loops[kept[chain], 0] : loops[kept[chain] + 1, 0]]
        n = len(loop)
        step = loop[0] - loop[n - 1]
        for i in range(n):
            here, before = loop[i], step
            step = loop[i + 1 if i + 1 < n else 0] - here
            if step != before and (
                here.real in (0.0, float(width))
                or here.imag in (0.0, float(height))
                or (
                    loop[(i + arm) % n] == here + arm * step
                    and loop[(i - arm) % n] == here - arm * before
                )
            ):
                points[at], pinned[at] = here, True
                at += 1
            points[at] = here + 0.5 * step
            tolerances[at] = _tolerance_at(ink, points[at], step * 1j, tolerances[at], least)
            at += 1
        starts[chain + 1] = at


@kernel
def _tolerance_at(ink: Mask, crack: complex, inward: complex, usual: float, least: float) -> float:
    """Less than the usual where either side is thin, so that facing borders do not cross."""
    for depth in range(1, int(3 * usual) + 1):
        for side in (1, -1):
            pixel = crack + side * (depth + 0.5) * inward
            x, y = int(pixel.real + _PAD), int(pixel.imag + _PAD)
            if 0 <= y < ink.shape[0] and 0 <= x < ink.shape[1] and ink[y, x] != (side > 0):
                return min(usual, 0.5 if depth == 1 else max(least, depth / 3))
    return usual
