"""A track's motion with hindsight: Kalman filters run both ways along its steps.

Three coordinates are filtered apart: the box's centre column, its top and its foot. So someone
whose legs are hidden is still followed by the head.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vidbw.frames import Doubles
from vidbw.kernels import kernel
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.shapes import Box
from vidbw.tracking.identities.tracks import Step
from vidbw.tracking.identities.tuning import ASSOCIATION, MEASUREMENT, MOTION

# A state has a row for each coordinate, and these columns.
TIME, POSITION, VELOCITY, _PP, _PV, _VV, _NOISE, SIZE = range(8)


class Trajectory:
    """The steps in which an object was seen, and its state as known from before or after each."""

    def __init__(self, steps: Sequence[Step], priors: ScenePriors) -> None:
        self.steps = [step for step in steps if step.seen]
        rows = [(step.time, step.size, *step.box, *step.errors) for step in self.steps]
        self._table = table = np.array(rows).reshape(-1, 9)
        self.times, self._sizes = table[:, 0].copy(), table[:, 1].copy()
        self._places = coordinates(table[:, 2:6])
        self._variances = table[:, 6:] ** 2
        self._pace = max(_speed(table) / MOTION.brisk, 1.0)
        self._is_fitted = np.array([not step.score for step in self.steps], bool)
        self._variances[self._is_fitted] /= self._pace
        shares = priors.foreshortening(table[:, 5])
        shares[self._is_fitted] *= MOTION.fitted
        self._scales = self._pace**1.5 * self._sizes[:, None] * shares

    @cached_property
    def forward(self) -> Doubles:
        """By step, the state that it and those before it give."""
        return self._filter(self._variances, MOTION.agility, 1)

    @cached_property
    def backward(self) -> Doubles:
        """By step, the state that it and those after it give, by a clock that runs backwards."""
        return self._filter(self._variances, MOTION.agility, -1)

    def box_at(self, time: float) -> Box:
        """The smoothed box, carried across gaps."""
        x, top, foot = (float(np.interp(time, self.times, it)) for it in self._smoothed[0])
        if len(self.steps) > 1 and (beyond := time - min(max(time, self.times[0]), self.times[-1])):
            pair = np.s_[-2:] if beyond > 0 else np.s_[:2]
            speed = np.diff(self._smoothed[0][0, pair]) / np.diff(self.times[pair])
            x += min(max(beyond, -MEASUREMENT.interval), MEASUREMENT.interval) * speed.item()
        height = max(foot - top, 1.0)
        aspects, weights = self._smoothed[1:]
        apart = (self.times - time) * (self._pace / MOTION.width_seconds)
        weights = weights / (1 + apart**2 / 4) ** 2.5
        return Box(x, foot - height / 2, height * float(weights @ aspects / weights.sum()), height)

    def confidence_at(self, time: float) -> float:
        """How well it was seen about that time, times the chance of the weakest link there."""
        shown, margins = self._support
        apart = np.abs(self.times - time)
        support = float(shown @ np.exp(-apart))
        margin = float((margins + 3 * np.maximum(apart - 0.5, 0)).min())
        return -math.expm1(-support / 0.3) * (1 + math.tanh(margin / 4)) / 2

    @cached_property
    def _support(self) -> Doubles:
        """By step: the seconds of plain view that it is worth, and its margin."""
        return np.array(
            [
                (
                    self._pace * it.duration * it.clarity * (it.score or 1 - 0.8 * it.missed),
                    it.margin,
                )
                for it in self.steps
            ]
        ).T

    @cached_property
    def _smoothed(self) -> tuple[Doubles, Doubles, Doubles]:
        """The coordinates by step, and each step's aspect ratio with its weight."""
        variances = self._variances
        for _ in range(2):  # The second round trusts outliers less.
            ways = (self._filter(variances, MOTION.smooth_agility, way) for way in (1, -1))
            places = _fuse_all(*ways)
            variances = self._variances + (self._places - places) ** 2
        heights = np.maximum(places[:, 2] - places[:, 1], 1)
        weights = (self._sizes**2 / self._variances[:, 0]) ** 2
        weights[self._is_fitted] *= 0.02  # A template is only as wide as the usual body.
        return places.T.copy(), self._table[:, 4] / heights, weights

    def _filter(self, variances: Doubles, agility: float, way: int) -> Doubles:
        columns = way * self.times, self._places, variances, self._scales, self._sizes
        times, places, variances, scales, sizes = (it[::way].copy() for it in columns)
        states = _filter(times, places, variances, scales, sizes, agility, MOTION.first_speed)
        return states[::way].copy()


def coordinates(boxes: Doubles) -> Doubles:
    """Each box's centre column, top and foot."""
    return np.asarray(boxes @ np.array([[1, 0, 0], [0, 1, 1], [0, 0, 0], [0, -0.5, 0.5]]))


def _speed(table: Doubles) -> float:
    """In sizes a second, over each half of a track's steps, so that jitter adds little."""
    half = len(table) // 2
    if half < 2:
        return 0.0
    moves = table[half:] - table[:-half]
    return float((np.hypot(moves[:, 2], moves[:, 3]) / moves[:, 0] / table[half:, 1]).mean())


def link_costs(heads: Doubles, tails: Doubles) -> Doubles:
    """The cost in motion of each forward state going on as each backward state."""
    return _link_costs(heads, tails, ASSOCIATION.tolerance, ASSOCIATION.degrees_of_freedom)


def step_costs(heads: Doubles, tails: Doubles, steps: Sequence[Step]) -> Doubles:
    """The cost in motion of putting each of some simultaneous steps between each head and tail.

    A head or a tail that does not exist is all NaN.
    """
    places = coordinates(np.array([step.box for step in steps]))
    variances = np.array([step.errors for step in steps]) ** 2
    tolerance, freedom = ASSOCIATION.tolerance, ASSOCIATION.degrees_of_freedom
    return _step_costs(heads, tails, steps[0].time, places, variances, tolerance, freedom)


@kernel
def _predicted(state: Doubles, time: float) -> tuple[float, float, float, float, float]:
    """One coordinate's position, velocity and covariance at a later time."""
    elapsed = time - state[TIME]
    noise = state[_NOISE] * elapsed
    return (
        state[POSITION] + elapsed * state[VELOCITY],
        state[VELOCITY],
        state[_PP] + elapsed * (2 * state[_PV] + elapsed * (state[_VV] + noise / 3)),
        state[_PV] + elapsed * (state[_VV] + noise / 2),
        state[_VV] + noise,
    )


@kernel
def _filter(
    times: Doubles,
    places: Doubles,
    variances: Doubles,
    scales: Doubles,
    sizes: Doubles,
    agility: float,
    first_speed: float,
) -> Doubles:
    states = np.empty((len(times), 3, 8))
    for index in range(len(times)):
        for axis in range(3):
            state, variance = states[index, axis], variances[index, axis]
            position, velocity, pp, pv = places[index, axis], 0.0, variance, 0.0
            vv = (first_speed * scales[index, axis]) ** 2
            if index:
                position, velocity, pp, pv, vv = _predicted(states[index - 1, axis], times[index])
                off = places[index, axis] - position
                # An outlier counts as if it were only three deviations off.
                total = max(pp + variance, off * off / 9)
                position, velocity = position + off * pp / total, velocity + off * pv / total
                pp, pv, vv = pp - pp * pp / total, pv - pp * pv / total, vv - pv * pv / total
            state[TIME], state[POSITION], state[VELOCITY] = times[index], position, velocity
            state[_PP], state[_PV], state[_VV] = pp, pv, vv
            state[_NOISE], state[SIZE] = (agility * scales[index, axis]) ** 2, sizes[index]
    return states


@kernel
def _fused(head: Doubles, tail: Doubles, time: float) -> tuple[float, float]:
    """One coordinate's position and its variance, from the states on either side."""
    if math.isnan(head[TIME]):
        position, _, pp, _, _ = _predicted(tail, -time)
        return position, pp
    position, velocity, pp, pv, vv = _predicted(head, time)
    if math.isnan(tail[TIME]):
        return position, pp
    other, other_velocity, other_pp, other_pv, other_vv = _predicted(tail, -time)
    a, b, c = pp + other_pp, pv - other_pv, vv + other_vv
    determinant = a * c - b * b
    gain, cross_gain = (pp * c - pv * b) / determinant, (pv * a - pp * b) / determinant
    position += gain * (other - position) + cross_gain * (-other_velocity - velocity)
    return position, pp - gain * pp - cross_gain * pv


@kernel
def _fuse_all(forward: Doubles, backward: Doubles) -> Doubles:
    places = np.empty((len(forward), 3))
    for index in range(len(forward)):
        for axis in range(3):
            head = forward[index, axis]
            places[index, axis] = head[POSITION]
            if index + 1 < len(forward):
                places[index, axis] = _fused(head, backward[index + 1, axis], head[TIME])[0]
    return places


@kernel
def _link_costs(heads: Doubles, tails: Doubles, tolerance: float, freedom: float) -> Doubles:
    costs = np.zeros((len(heads), len(tails)))
    for row in range(len(heads)):
        for column in range(len(tails)):
            for axis in range(3):
                head, tail = heads[row, axis], tails[column, axis]
                time = (head[TIME] - tail[TIME]) / 2
                position, velocity, pp, pv, vv = _predicted(head, time)
                other, other_velocity, other_pp, other_pv, other_vv = _predicted(tail, -time)
                off, turn = other - position, -other_velocity - velocity
                a, b, c = pp + other_pp, pv - other_pv, vv + other_vv
                squared = (c * off * off - 2 * b * off * turn + a * turn * turn) / (a * c - b * b)
                costs[row, column] += (freedom + 2) / 2 * math.log1p(squared / freedom)
                costs[row, column] += math.log1p(a / (tolerance**2 * head[SIZE] * tail[SIZE])) / 2
    return costs


@kernel
def _step_costs(
    heads: Doubles,
    tails: Doubles,
    time: float,
    places: Doubles,
    variances: Doubles,
    tolerance: float,
    freedom: float,
) -> Doubles:
    costs = np.zeros((len(heads), len(places)))
    for row in range(len(heads)):
        size = tails[row, 0, SIZE] if math.isnan(heads[row, 0, TIME]) else heads[row, 0, SIZE]
        for axis in range(3):
            position, variance = _fused(heads[row, axis], tails[row, axis], time)
            for column in range(len(places)):
                total = variance + variances[column, axis]
                squared = (places[column, axis] - position) ** 2 / total
                costs[row, column] += (freedom + 1) / 2 * math.log1p(squared / freedom)
                costs[row, column] += math.log1p(total / (tolerance * size) ** 2) / 2
    return costs
