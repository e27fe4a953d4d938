"""Thin a mask to lines one pixel wide, and walk each line once."""

import numpy as np
from numpy.typing import NDArray

from vidbw.curves.drawing import Chains
from vidbw.curves.tuning import TUNING
from vidbw.frames import Indices, Mask
from vidbw.kernels import kernel

_Links = NDArray[np.uint8]
"""For each pixel, a bit for each neighbour that it is still to be joined to."""

# Clockwise from the east, so that the even ones share a side with the pixel.
_DX = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_DY = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_DEGREE = np.array([code.bit_count() for code in range(256)])
_LOOKAHEAD = 5  # pixels over which a heading is measured


def centreline_chains(lines: Mask, tolerance: float, *, exact: bool) -> Chains:
    """Return the lines as chains of pixel centres. They run straight on through junctions."""
    padded = np.pad(thin(lines), 1)
    stride = padded.shape[1]
    pixels, steps = np.flatnonzero(padded), _DY * stride + _DX
    links = np.zeros(padded.size, np.uint8)
    near = padded.ravel()[pixels[:, None] + steps]
    # A diagonal is no link where two sides lead the same way.
    near[:, 1::2] &= ~(near[:, 0::2] | np.roll(near[:, 0::2], -1, axis=1))
    links[pixels] = np.packbits(near, axis=1, bitorder="little")[:, 0]
    degrees = _DEGREE.astype(np.uint8)[links]

    room = np.count_nonzero(near) + 1
    walked, starts = np.empty(room, np.int64), np.zeros(room, np.int64)
    closed = np.zeros(room, np.bool_)
    tips_first = pixels[np.argsort(degrees[pixels] != 1, kind="stable")]
    count = _walk_all(links, tips_first, steps, walked, starts, closed)
    starts, closed, walked = starts[: count + 1], closed[:count], walked[: starts[count]]

    points = walked % stride - 0.5 + 1j * (walked // stride - 0.5)
    pinned = np.zeros(len(points), np.bool_)
    if exact:
        pinned[1:-1] = np.diff(points, 2) != 0
    ends = np.ones_like(closed) if exact else ~closed
    pinned[starts[:-1][ends]] = pinned[starts[1:][ends] - 1] = True
    tolerances = np.where(degrees[walked] > 2, min(tolerance, TUNING.min_tolerance), tolerance)
    return Chains(points, pinned, tolerances, starts, closed)


def thin(mask: Mask) -> Mask:
    """Guo and Hall's thinning, in time proportional to the area however thick the shapes are."""
    padded = np.pad(mask, 1)
    pixels = np.flatnonzero(padded)
    steps = _DY * padded.shape[1] + _DX
    _thin(padded.ravel(), pixels, np.empty_like(pixels), np.zeros(padded.size, np.uint8), steps)
    return padded[1:-1, 1:-1]


@kernel
def _thin(mask: Mask, active: Indices, deleted: Indices, turns: _Links, steps: Indices) -> None:
    """A pixel stays active for two turns, one from each side, after a neighbour has gone."""
    count, side = len(active), 0
    for pixel in active:
        turns[pixel] = 2
    while count:
        kept = removed = 0
        for i in range(count):
            pixel = active[i]
            turns[pixel] -= 1
            if _is_deletable(mask, pixel, steps, side):
                deleted[removed] = pixel
                removed += 1
            elif turns[pixel]:
                active[kept] = pixel
                kept += 1
        for i in range(removed):
            mask[deleted[i]] = False
        for i in range(removed):
            for step in steps:
                pixel = deleted[i] + step
                if mask[pixel]:
                    if turns[pixel] == 0:
                        active[kept] = pixel
                        kept += 1
                    turns[pixel] = 2
        count, side = kept, 4 - side


@kernel
def _is_deletable(mask: Mask, pixel: int, steps: Indices, side: int) -> bool:
    crossings = leading = trailing = 0
    for k in range(0, 8, 2):
        edge, corner = mask[pixel + steps[k]], mask[pixel + steps[k + 1]]
        following = mask[pixel + steps[(k + 2) % 8]]
        crossings += not edge and (corner or following)
        leading += edge or corner
        trailing += corner or following
    sheltered = mask[pixel + steps[side]] and (
        mask[pixel + steps[side + 1]]
        or mask[pixel + steps[side + 2]]
        or not mask[pixel + steps[side - 1]]
    )
    return crossings == 1 and 2 <= min(leading, trailing) <= 3 and not sheltered


@kernel
def _walk_all(
    links: _Links, pixels: Indices, steps: Indices, walked: Indices, starts: Indices, closed: Mask
) -> int:
    count = 0
    # Open lines start where an odd number of links is left; what remains after them is loops.
    for loops in (False, True):
        for pixel in pixels:
            while links[pixel] and (loops or _DEGREE[links[pixel]] % 2):
                end = _walk(links, pixel, steps, walked, starts[count])
                closed[count] = walked[end - 1] == pixel
                starts[count + 1] = end - closed[count]
                count += 1
    return count


@kernel
def _walk(links: _Links, pixel: int, steps: Indices, walked: Indices, first: int) -> int:
    stride, at = steps[2], first
    while True:
        walked[at] = pixel
        at += 1
        behind = walked[max(first, at - 1 - _LOOKAHEAD)]
        heading = complex(pixel % stride - behind % stride, pixel // stride - behind // stride)
        # At a fork, a line that would have to turn by over 60 degrees ends instead.
        forks = _DEGREE[links[pixel]] > 1 and at - first > 1
        way, best = -1, 0.5 * abs(heading) if forks else -1.0
        for k in range(8):
            if links[pixel] >> k & 1:
                branch = _look_along(links, pixel, k, steps) if forks else 0j
                score = (branch * heading.conjugate()).real
                if score > best:
                    way, best = k, score
        if way < 0:
            return at
        links[pixel] ^= 1 << way
        pixel += steps[way]
        links[pixel] ^= 1 << (way + 4) % 8


@kernel
def _look_along(links: _Links, pixel: int, way: int, steps: Indices) -> complex:
    """The unit heading of a branch, measured over its first few pixels."""
    travelled = 0j
    for _ in range(_LOOKAHEAD):
        travelled += complex(_DX[way], _DY[way])
        pixel += steps[way]
        for turn in (0, 1, 7, 2, 6):
            if links[pixel] >> (way + turn) % 8 & 1:
                way = (way + turn) % 8
                break
        else:
            break
    return travelled * (1 / (abs(travelled) + 1e-9))
