"""Fit chains with few cubic Bezier segments that join smoothly everywhere but at corners.

From each knot, the longest segment that stays within every sample's tolerance is found by doubling
and bisection. Its far end takes its place and tangent from the widest parabola that fits there,
so a small wiggle and a vast arc are each measured at their own scale.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from vidbw.curves.drawing import Chains, Knots, Points
from vidbw.curves.tuning import TUNING
from vidbw.frames import Doubles, Indices, Mask
from vidbw.kernels import kernel

_Cubic: TypeAlias = tuple[complex, complex, complex, complex]
_Knot: TypeAlias = tuple[int, complex, complex]
"""A sample's index in the run, the knot's place, and its unit tangent or 0."""

_WIDEST_WINDOW = 300
_FITTED_SAMPLES = 24
# For each round of fitting, the error in tolerances from which a fit seldom recovers.
_GIVE_UP_AT = (math.inf, 4.0, 1.6)


class _Run(NamedTuple):
    """The samples between two fixed knots, room to work on them, and the tuning."""

    points: Points
    smooth: Points
    tolerance: Doubles
    along: Doubles
    """Arc length, measured on the smoothed samples."""
    times: Doubles
    system: Doubles
    corner_reach: float
    typical_error: float
    grid_noise: float


def fit_curves(chains: Chains, knots: Knots) -> tuple[Doubles, Mask, Indices]:
    """Return the segments, which of them are straight, and where each chain's segments start."""
    room = int(np.diff(chains.starts).max(initial=0)) + 2 * _WIDEST_WINDOW + 1
    points, smooth = np.empty((2, room), np.complex128)
    tolerance, along, times = np.empty((3, room))
    tuning = TUNING.corner_reach, TUNING.typical_error, TUNING.grid_noise
    run = _Run(points, smooth, tolerance, along, times, np.empty((4, 5)), *tuning)
    segments = np.empty((len(chains.points), 4), np.complex128)
    straight, starts = np.zeros(len(segments), np.bool_), np.zeros_like(chains.starts)
    _fit_all(chains, knots, run, segments, straight, starts)
    used = slice(starts[-1])
    return segments[used].copy().view(np.float64).reshape(-1, 4, 2), straight[used].copy(), starts


@kernel
def _fit_all(
    chains: Chains, knots: Knots, run: _Run, segments: Points, straight: Mask, starts: Indices
) -> None:
    count = starts[0]
    for chain in range(len(chains.closed)):
        first, n = chains.starts[chain], chains.starts[chain + 1] - chains.starts[chain]
        a = 0
        while a < n and not knots.fixed[first + a]:
            a += 1
        stop = a + n if chains.closed[chain] else n - 1
        # A loop without a fixed knot is loaded with some overlap, to find a knot at its seam.
        overlap = min(n // 4, _WIDEST_WINDOW) if a == n else 0
        # Two segments would make a round dot an egg.
        longest = max(1, 2 * n // 5) if overlap else max(1, n - chains.closed[chain])
        while a < stop:
            b = a + 1
            while b < stop and not knots.fixed[first + b % n]:
                b += 1
            last = b - a + 2 * overlap
            _load(chains, first, n, a - overlap, last, run)
            i, j = first + a % n, first + b % n
            start = (overlap, knots.places[i], knots.headings[i])
            if overlap:
                start = _knot_at(run, overlap, last, longest // 3)
                end = (overlap + n, start[1], start[2])
            else:
                end = (last, knots.places[j], knots.headings[j])
            if _is_straight(run, start, end):
                third = (end[1] - start[1]) * (1 / 3)
                _store(segments, count, (start[1], start[1] + third, end[1] - third, end[1]))
                straight[count] = True
                count += 1
            else:
                count = _fit_run(run, start, end, last, longest, segments, count)
            a = b
        starts[chain + 1] = count


@kernel
def _load(chains: Chains, first: int, n: int, offset: int, last: int, run: _Run) -> None:
    at = offset % n
    for i in range(last + 1):
        run.points[i] = run.smooth[i] = chains.points[first + at]
        run.tolerance[i] = chains.tolerance[first + at]
        at = at + 1 if at + 1 < n else 0
    run.along[0] = 0.0
    for i in range(1, last + 1):
        if i < last:
            run.smooth[i] = (run.points[i - 1] + run.points[i] + run.points[i + 1]) * (1 / 3)
        run.along[i] = run.along[i - 1] + math.sqrt(_square(run.smooth[i] - run.smooth[i - 1]))


@kernel
def _is_straight(run: _Run, start: _Knot, end: _Knot) -> bool:
    length = abs(end[1] - start[1])
    if length == 0:
        return False
    unturn = (end[1] - start[1]).conjugate() * (1 / length)
    for heading in (start[2], end[2]):
        if heading != 0 and (heading * unturn).real < 0.999:
            return False
    total = 0.0
    for i in range(start[0] + 1, end[0]):
        local = (run.points[i] - start[1]) * unturn
        off = max(abs(local.imag), -local.real, local.real - length)
        if off > run.tolerance[i] + run.corner_reach:
            return False
        total += (off / run.tolerance[i]) ** 2
    return total <= 0.6**2 * (end[0] - start[0])


@kernel
def _fit_run(
    run: _Run, start: _Knot, end: _Knot, last: int, longest: int, segments: Points, count: int
) -> int:
    guess = 16
    while start[0] < end[0]:
        left = end[0] - start[0]
        most = min(left, longest)
        good, bad, best = 0, most + 1, start
        span = min(guess, most)
        while True:
            knot = end if span == left else _knot_at(run, start[0] + span, last, longest // 3)
            fits, cubic = _fit_segment(run, start, knot)
            if fits or span == 1:
                good, best = span, knot
                _store(segments, count, cubic)
            else:
                bad = span
            if bad - good <= 1 + good // 8 and good and (bad <= most or good == most):
                break
            span = min(2 * good, most) if bad > most else (good + bad) // 2
        # Fits do not get steadily worse with length, so the end may be in reach after all.
        if bad < left <= min(2 * good, longest):
            fits, cubic = _fit_segment(run, start, end)
            if fits:
                best = end
                _store(segments, count, cubic)
        start, count, guess = best, count + 1, (guess + good) // 2 + 1
    return count


@kernel
def _knot_at(run: _Run, i: int, last: int, widest: int) -> _Knot:
    """The place and tangent of the widest parabola that fits the samples round sample i."""
    here = run.points[i]
    place, heading = 0.5 * (here + run.smooth[i]), _unit(run.smooth[i + 1] - run.smooth[i - 1])
    reach = 3
    while reach <= min(max(3, widest), _WIDEST_WINDOW, 3 * min(i, last - i) + 2):
        low, high, stride = max(0, i - reach), min(last, i + reach), 1 + reach // 16
        axis = _unit(run.smooth[high] - run.smooth[low])
        unturn = axis.conjugate()
        s0 = s1 = s2 = s3 = s4 = y0 = y1 = y2 = 0.0
        for j in range(low, high + 1, stride):
            local = ((run.smooth[j] if stride > 1 else run.points[j]) - here) * unturn
            x, y, w = local.real, local.imag, 1 - ((j - i) / (reach + 1)) ** 2
            s0, s1, s2, s3, s4 = s0 + w, s1 + w * x, s2 + w * x**2, s3 + w * x**3, s4 + w * x**4
            y0, y1, y2 = y0 + w * y, y1 + w * x * y, y2 + w * x * x * y
        # Eliminate the square term, then the slope.
        m0, m1, m2 = s0 - s2 * s2 / s4, s1 - s2 * s3 / s4, s2 - s3 * s3 / s4
        r0, r1 = y0 - s2 * y2 / s4, y1 - s3 * y2 / s4
        offset = (r0 - m1 * r1 / m2) / (m0 - m1 * m1 / m2)
        slope = (r1 - m1 * offset) / m2
        bend = (y2 - s2 * offset - s3 * slope) / s4
        fits = abs(offset) <= 0.8 * run.tolerance[i]
        for j in range(low, high + 1, stride):
            local = (run.points[j] - here) * unturn
            error = offset + local.real * (slope + bend * local.real) - local.imag
            fits &= abs(error) <= max(0.55, 0.85 * run.tolerance[j])
        if not fits:
            break
        place, heading = here + axis * 1j * offset, _unit(axis * complex(1, slope))
        reach += (2 * reach) // 3
    return i, place, heading


@kernel
def _fit_segment(run: _Run, start: _Knot, end: _Knot) -> tuple[bool, _Cubic]:
    """The best cubic between two knots, and whether it is close enough."""
    a, b = start[0], end[0]
    length = max(run.along[b] - run.along[a], 1e-6)
    chord = _unit(end[1] - start[1])
    out, back = start[2] if start[2] != 0 else chord, -end[2] if end[2] != 0 else -chord
    third = length / 3
    cubic = _without_curl(start[1], start[1] + out * third, end[1] + back * third, end[1])
    if b - a == 1:
        return True, cubic
    stride = 1 + (b - a) // _FITTED_SAMPLES
    targets = run.smooth if stride > 2 else run.points
    for i in range(a + stride, b, stride):
        run.times[i] = (run.along[i] - run.along[a]) / length

    # Unknown: each handle's move along its tangent and, at a corner, across it.
    system = run.system
    for attempt in range(len(_GIVE_UP_AT)):
        system[:] = 0.0
        # Sliding along the curve costs little once the samples have found their places on it.
        sliding = 0.02 if attempt else 0.3
        worst = 0.0
        for i in range(a + stride, b, stride):
            t = run.times[i] = _nearer(cubic, targets[i], run.times[i]) if attempt else run.times[i]
            unturn = _unit(_velocity(cubic, t)).conjugate()
            miss = (targets[i] - _position(cubic, t)) * unturn
            worst = max(worst, abs(miss.imag) / run.tolerance[i])
            p, q = out * unturn * (3 * t * (1 - t) ** 2), back * unturn * (3 * t * t * (1 - t))
            moves = (p, p * 1j if start[2] == 0 else 0j, q, q * 1j if end[2] == 0 else 0j, miss)
            for row in range(4):
                across, along = moves[row].imag, sliding * moves[row].real
                for column in range(5):
                    system[row, column] += across * moves[column].imag + along * moves[column].real
        if worst > _GIVE_UP_AT[attempt]:
            return False, cubic
        if attempt and worst < 0.6:
            break
        _solve(system)
        cubic = _without_curl(
            start[1],
            _handle(start, cubic[1] + out * complex(system[0, 4], system[1, 4]), out, length),
            _handle(end, cubic[2] + back * complex(system[2, 4], system[3, 4]), back, length),
            end[1],
        )
    return _is_close(run, a, b, cubic), cubic


@kernel
def _without_curl(start: complex, first: complex, second: complex, end: complex) -> _Cubic:
    """Shorten handles that overshoot each other: they make a cusp or curl that snags a blade."""
    out, back, chord = first - start, second - end, end - start
    overlap = ((out - back) * chord.conjugate()).real / (_square(chord) + 1e-9)
    scale = min(1.0, 1.15 / max(overlap, 1.0))
    return start, start + out * scale, end + back * scale, end


@kernel
def _handle(knot: _Knot, handle: complex, heading: complex, length: float) -> complex:
    """Keep a handle on its own side of a smooth knot, and too short to throw a loop."""
    arm = handle - knot[1]
    if knot[2] != 0:
        return knot[1] + heading * min(max((arm * heading.conjugate()).real, 0.08 * length), length)
    return knot[1] + arm * min(1.0, length / (math.sqrt(_square(arm)) + 1e-9))


@kernel
def _is_close(run: _Run, a: int, b: int, cubic: _Cubic) -> bool:
    """Whether the curve passes each sample in turn, with no excursion between two of them."""
    t, total, before = 0.0, 0.0, cubic[0]
    for i in range(a + 1, b + 1):
        sample, tolerance, was = run.points[i], run.tolerance[i], t
        speed = math.sqrt(_square(_velocity(cubic, t)))
        guess = t + min((run.along[i] - run.along[i - 1]) / (speed + 1e-9), 2 / (b - a))
        t = max(t, _nearer(cubic, sample, min(guess, 1.0))) if i < b else 1.0
        place = _position(cubic, t)
        if i < b and _square(place - sample) > run.grid_noise**2:
            t = max(was, _nearer(cubic, sample, t))
            place = _position(cubic, t)
        error = _square(place - sample) if i < b else 0.0
        if not error <= tolerance**2 or _square(place - before) > (1.5 + tolerance) ** 2:
            return False
        if t - was > 3 / (b - a):
            detour = _position(cubic, (was + t) / 2) - 0.5 * (before + place)
            if _square(detour) > 0.5**2:
                return False
        total += error / max(run.grid_noise, run.typical_error * tolerance) ** 2
        before = place
    return total <= b - a


@kernel
def _solve(system: Doubles) -> None:
    """Gauss-Jordan in place, damped so that what the samples leave open does not move."""
    for row in range(4):
        system[row, row] += 1e-3
    for row in range(4):
        scale = 1 / system[row, row]
        for column in range(5):
            system[row, column] *= scale
        for other in range(4):
            factor = system[other, row] if other != row else 0.0
            for column in range(5):
                system[other, column] -= factor * system[row, column]


@kernel
def _nearer(cubic: _Cubic, point: complex, t: float) -> float:
    velocity = _velocity(cubic, t)
    step = ((point - _position(cubic, t)) * velocity.conjugate()).real / (_square(velocity) + 1e-9)
    return min(max(t + min(max(step, -0.2), 0.2), 0.0), 1.0)


@kernel
def _position(cubic: _Cubic, t: float) -> complex:
    s = 1 - t
    return _blend(cubic, s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t)


@kernel
def _velocity(cubic: _Cubic, t: float) -> complex:
    s = 1 - t
    return _blend(cubic, -3 * s * s, 3 * s * (s - 2 * t), 3 * t * (2 * s - t), 3 * t * t)


@kernel
def _blend(cubic: _Cubic, a: float, b: float, c: float, d: float) -> complex:
    # By parts, as numba would make each weight complex and multiply twice as often.
    p, q, r, s = cubic
    return complex(
        a * p.real + b * q.real + (c * r.real + d * s.real),
        a * p.imag + b * q.imag + (c * r.imag + d * s.imag),
    )


@kernel
def _store(segments: Points, row: int, cubic: _Cubic) -> None:
    for column in range(4):
        segments[row, column] = cubic[column]


@kernel
def _unit(vector: complex) -> complex:
    square = _square(vector)
    return vector * (1 / math.sqrt(square)) if square > 1e-18 else 1 + 0j


@kernel
def _square(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag
