"""Find the corners of chains, and the ends of their straight edges.

A chain is simplified to a polygon, and a line is fitted to each side. A bend between two sides is
a corner if no arc could bend so much and still keep that close to sides of that length.
"""

import math

import numpy as np

from vidbw.curves.drawing import Chains, Knots, Points
from vidbw.curves.tuning import TUNING
from vidbw.frames import Indices, Mask
from vidbw.kernels import kernel

_MAX_LOPSIDED_SPLITS = 40
"""After this many splits near one end of a long run, such runs are split in the middle."""
_MIN_SIDE = 6
"""The samples that a corner needs on each side."""
_TRIM = 2
"""The samples at each end of a side that are left out of its line, because pixels round them."""
_Limits = tuple[float, float, float, float]
"""The tolerance in pixels, a corner's least bend and turn, and a straight edge's least length."""


def find_knots(chains: Chains, tolerance: float) -> Knots:
    """Return where segments must end, for curves within `tolerance` pixels of the chains."""
    knots = Knots(chains.pinned.copy(), chains.points.copy(), np.zeros_like(chains.points))
    room = int(np.diff(chains.starts).max(initial=0)) + 3
    run, scratch = np.empty(room, np.complex128), np.empty((3, room), np.int64)
    slack = max(tolerance, TUNING.min_tolerance) + TUNING.corner_reach
    limits = TUNING.corner_bend, math.radians(TUNING.min_corner_turn), TUNING.min_straight
    _mark_all(chains, (slack, *limits), knots, run, scratch)
    return knots


@kernel
def _mark_all(chains: Chains, limits: _Limits, knots: Knots, run: Points, scratch: Indices) -> None:
    """Mark each run from one pinned sample to the next, or once round a loop that has none."""
    index, polygon, stack, slack = scratch[0], scratch[1], scratch[2], limits[0]
    for chain in range(len(chains.closed)):
        first, end = chains.starts[chain], chains.starts[chain + 1]
        at = first + _natural_start(chains.points[first:end], chains.pinned[first:end])
        cyclic = not chains.pinned[at]
        index[0], run[0], n = at, chains.points[at], 1
        steps = end - first if chains.closed[chain] else end - first - 1
        for step in range(steps):
            at = at + 1 if at + 1 < end else first
            index[n], run[n] = at, chains.points[at]
            n += 1
            if chains.pinned[at] or step == steps - 1:
                if n > 2 * _MIN_SIDE:
                    sides = _simplify(run[:n], slack, polygon, stack)
                    sides = _merge_sides(run[:n], slack, polygon[: sides + 1])
                    sides = _sharpen_tips(run[:n], slack, polygon[: sides + 1])
                    _mark_corners(run[:n], polygon[: sides + 1], cyclic, limits, index, knots)
                    _mark_straights(run[:n], polygon[: sides + 1], cyclic, limits, index, knots)
                index[0], run[0], n = at, chains.points[at], 1


@kernel
def _natural_start(points: Points, pinned: Mask) -> int:
    """The first pinned sample, or else a farthest one, which never lies inside a straight edge."""
    best = 0
    for i in range(len(points)):
        if pinned[i]:
            return i
        if abs(points[i] - points[0]) > abs(points[best] - points[0]):
            best = i
    return best


@kernel
def _simplify(run: Points, slack: float, polygon: Indices, stack: Indices) -> int:
    """Douglas and Peucker's polygon. Like the steps after it, returns the number of sides."""
    polygon[0], stack[0] = 0, len(run) - 1
    sides, depth, lopsided = 0, 1, 0
    while depth:
        a, b = polygon[sides], stack[depth - 1]
        split, distance = _farthest(run, a, b)
        if distance > slack:
            # Combs and spirals would peel off one tooth at a time, in quadratic time.
            if b - a > 1024 and min(split - a, b - split) < (b - a) // 16:
                lopsided += 1
                if lopsided > _MAX_LOPSIDED_SPLITS:
                    split = (a + b) // 2
            stack[depth] = split
            depth += 1
            continue
        depth -= 1
        sides += 1
        polygon[sides] = b
    return sides


@kernel
def _merge_sides(run: Points, slack: float, polygon: Indices) -> int:
    """Join sides that one line fits. A chord misses that when its ends lie on opposite steps.

    A fitted line runs through the middle of those steps, so it is allowed 0.35 pixels less.
    """
    sides = 1
    for vertex in polygon[2:]:
        a, b = polygon[sides - 1] + _TRIM, vertex - _TRIM
        # Checking a long side again for every short one beside it would take quadratic time.
        if b - a < 4 or b - a > 1000 * (vertex - polygon[sides]):
            sides += 1
        else:
            centre, heading = _line(run, a, b)
            sides += _band(run, a, b, centre, heading) > slack - 0.35
        polygon[sides] = vertex
    return sides


@kernel
def _sharpen_tips(run: Points, slack: float, polygon: Indices) -> int:
    """Make one vertex of a side of up to 7 tolerances between two that are 3 times as long."""
    sides = len(polygon) - 1
    kept, side = 1, 1
    while side <= sides:
        vertex = polygon[side]
        if side + 2 <= sides:
            blunt = polygon[side + 1] - vertex
            arms = min(vertex - polygon[kept - 1], polygon[side + 2] - polygon[side + 1])
            if blunt <= 7 * slack and arms >= 3 * blunt:
                tip = _farthest(run, polygon[kept - 1], polygon[side + 2])[0]
                vertex = min(max(tip, vertex), vertex + blunt)
                side += 1
        polygon[kept] = vertex
        kept, side = kept + 1, side + 1
    return kept - 1


@kernel
def _farthest(run: Points, a: int, b: int) -> tuple[int, float]:
    length = abs(run[b] - run[a])
    unturn = (run[b] - run[a]).conjugate() / length if length else 1 + 0j
    farthest, most = a, 0.0
    for i in range(a + 1, b):
        local = (run[i] - run[a]) * unturn
        squared = local.imag**2 + max(0.0, -local.real, local.real - length) ** 2
        if squared > most:
            farthest, most = i, squared
    return farthest, math.sqrt(most)


@kernel
def _line(run: Points, a: int, b: int) -> tuple[complex, complex]:
    """The centre and heading of the least-squares line through samples a to b."""
    centre, spread = 0j, 0j
    for i in range(a, b + 1):
        centre += run[i]
    centre *= 1 / (b - a + 1)
    for i in range(a, b + 1):
        spread += (run[i] - centre) * (run[i] - centre)
    angle = math.atan2(spread.imag, spread.real) / 2
    heading = complex(math.cos(angle), math.sin(angle))
    forward = ((run[b] - run[a]) * heading.conjugate()).real >= 0
    return centre, heading if forward else -heading


@kernel
def _band(run: Points, a: int, b: int, centre: complex, heading: complex) -> float:
    """How far samples a to b stray from a line."""
    band = 0.0
    for i in range(a, b + 1):
        band = max(band, abs(((run[i] - centre) * heading.conjugate()).imag))
    return band


@kernel
def _mark_corners(
    run: Points, polygon: Indices, cyclic: bool, limits: _Limits, index: Indices, knots: Knots
) -> None:
    """Fix a knot where two sides' lines meet, if they bend enough and a sample lies near there."""
    sides, (slack, min_bend, min_turn, _) = len(polygon) - 1, limits
    for side in range(0 if cyclic else 1, sides):
        previous = (side - 1) % sides
        a, b, c, d = polygon[previous], polygon[previous + 1], polygon[side], polygon[side + 1]
        if min(b - a, d - c) < _MIN_SIDE:
            continue
        centre, arriving = _line(run, a + _TRIM, b - _TRIM)
        onward, leaving = _line(run, c + _TRIM, d - _TRIM)
        bend = leaving * arriving.conjugate()
        turn = abs(math.atan2(bend.imag, bend.real))
        arm = min(abs(run[b] - run[a]), abs(run[d] - run[c])) - 2
        if turn < min_turn or arm * turn < min_bend * slack or abs(bend.imag) < 0.1:
            continue
        tip = centre - arriving * (((onward - centre) * leaving.conjugate()).imag / bend.imag)
        nearest = c
        for offset in range(-min(b - a, d - c) // 3 + 1, min(b - a, d - c) // 3):
            i = c + offset if offset >= 0 else b + offset
            if abs(run[i] - tip) < abs(run[nearest] - tip):
                nearest = i
        gap = abs(tip - run[nearest])
        # The sharper the tip, the more of it falls between the pixels. Any more is a fillet.
        if gap <= slack * max(1.5, 1.1 / math.cos(turn / 2)) and gap <= min(3 * slack, arm / 6):
            knots.fixed[index[nearest]] = True
            knots.places[index[nearest]] += (tip - run[nearest]) * (slack / max(gap, slack))


@kernel
def _mark_straights(
    run: Points, polygon: Indices, cyclic: bool, limits: _Limits, index: Indices, knots: Knots
) -> None:
    """Fix the ends of sides that are straight, and no part of an arc.

    A side is straight if its middle two thirds keep 0.45 pixels closer to a line than they must.
    It is no part of an arc if it is 2.3 times as long as any side that it joins without a corner.
    """
    sides, (slack, _, _, min_straight) = len(polygon) - 1, limits
    for side in range(sides):
        a, b = polygon[side], polygon[side + 1]
        length = abs(run[b] - run[a])
        if length < min_straight * slack:
            continue
        low, high = a + (b - a) // 6, b - (b - a) // 6
        centre, heading = _line(run, low, high)
        unturn, band = heading.conjugate(), _band(run, low, high, centre, heading)
        if band > slack - 0.45:
            continue
        while low > a and abs(((run[low - 1] - centre) * unturn).imag) <= band + 0.05:
            low -= 1
        while high < b and abs(((run[high + 1] - centre) * unturn).imag) <= band + 0.05:
            high += 1

        cornered_start = _has_corner(a, len(run), cyclic, index, knots)
        cornered_end = _has_corner(b, len(run), cyclic, index, knots)
        # Along an arc, sides are of a like length and turn gently.
        beside = 0.0
        for cornered, other in ((cornered_start, side - 1), (cornered_end, side + 1)):
            neighbour = (run[polygon[other % sides + 1]] - run[polygon[other % sides]]) * unturn
            if not cornered and neighbour.real > 0:
                beside = max(beside, abs(neighbour))
        if length < 2.3 * beside:
            continue
        # A bend starts a little before the pixels show it.
        for cornered, i in ((cornered_start, low + 2), (cornered_end, high - 2)):
            if not cornered and not knots.fixed[index[i]]:
                knots.fixed[index[i]] = True
                knots.places[index[i]] = centre + heading * ((run[i] - centre) * unturn).real
                knots.headings[index[i]] = heading


@kernel
def _has_corner(vertex: int, n: int, cyclic: bool, index: Indices, knots: Knots) -> bool:
    """Whether a corner lies within 4 samples of a vertex."""
    for near in range(vertex - 4, vertex + 5):
        sample = index[near % (n - 1) if cyclic else min(max(near, 0), n - 1)]
        if knots.fixed[sample] and knots.headings[sample] == 0:
            return True
    return False
