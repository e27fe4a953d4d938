"""Where an object is expected next, and how large."""

import math
from copy import copy

from vidbw.tracking.identities.shapes import Box, Category, Shapes

# Distances are in units of the object's size, and times in seconds.
_FIRST_SPEED = 2.0
_AGILITY = 1.2
"""Velocity wanders by this much in a second."""
_JITTER = 0.05
"""The error of a position that is fitted in plain view."""
_SIZE_MEMORY = 1.5
_LARGE = 1.25
_WIDTH_PLAY, _HEIGHT_PLAY = 0.04, 0.04


class KalmanFilter:
    """A constant-velocity Kalman filter, and a slowly changing size that follows perspective."""

    def __init__(self, kind: Category, box: Box, time: float, shapes: Shapes) -> None:
        self.kind, self.box = kind, box
        self._time, self._shapes = time, shapes
        self._velocity = (0.0, 0.0)
        # Both axes share one covariance: position, cross term, velocity.
        self._covariance = (4 * _JITTER**2, 0.0, _FIRST_SPEED**2)
        self._elapsed = 0.0
        self._measured = 0.0

    def moving(self, velocity: tuple[float, float]) -> "KalmanFilter":
        """The same, with a velocity that is known."""
        self._velocity = velocity
        self._covariance = (_JITTER**2, 0.0, _AGILITY**2 / 4)
        return self

    def beside(self, box: Box) -> "KalmanFilter":
        """The motion of a companion."""
        companion = copy(self)
        companion.box = box
        return companion

    def predict(self, time: float, shapes: Shapes) -> None:
        self._shapes = shapes
        elapsed = self._elapsed = time - self._time
        self._time = time
        position, cross, velocity = self._covariance
        noise = _AGILITY**2 * elapsed
        self._covariance = (
            position + elapsed * (2 * cross + elapsed * (velocity + noise / 3)),
            cross + elapsed * (velocity + noise / 2),
            velocity + noise,
        )
        self._move(self._velocity[0] * elapsed, self._velocity[1] * elapsed)

    @property
    def spread(self) -> Box:
        """How far each number of `box` may be off."""
        away = min(math.sqrt(self._covariance[0] + _JITTER**2), 0.6) * self.box.size
        loose = 1 + 1 / (1 + 4 * self._measured)
        return Box(
            away,
            0.7 * away,
            _WIDTH_PLAY * loose * self.box.width,
            _HEIGHT_PLAY * loose * self.box.height,
        )

    def correct(self, fitted: Box, clarity: float) -> None:
        """Take in a fitted box. `clarity` runs from 0 for a hidden object to 1 in plain view."""
        position, cross, velocity = self._covariance
        total = position + (_JITTER / max(clarity, 0.15)) ** 2
        off_x, off_y = fitted.x - self.box.x, fitted.y - self.box.y
        self._velocity = (
            self._velocity[0] + off_x * cross / total,
            self._velocity[1] + off_y * cross / total,
        )
        self._move(off_x * position / total, off_y * position / total)
        kept = 1 - position / total
        self._covariance = (position * kept, cross * kept, velocity - cross * cross / total)

        weight = self._elapsed * clarity**2
        self._measured = min(self._measured + weight, _SIZE_MEMORY)
        rate = min(0.5, 2 * weight / (self._measured + 0.2))
        x, y, width, height = self.box
        width += rate * (fitted.width - width)
        height += rate * (fitted.height - height)
        if self.kind.upright:
            # A layer that is too large fits too poorly to learn its size.
            excess = max(height - _LARGE * self._shapes.usual_box(self.kind, self.box).height, 0)
            shrinkage = excess * min(self._elapsed * 4 * clarity * (1 - clarity) / _SIZE_MEMORY, 1)
            width, height = width * (1 - shrinkage / height), height - shrinkage
            # Or it would widen to take in a companion.
            width += rate * (height * self.kind.width / self.kind.height - width)
        self.box = Box(x, y, width, height)

    @property
    def speed(self) -> float:
        return math.hypot(*self._velocity)

    def _move(self, across: float, down: float) -> None:
        x, y, width, height = self.box
        foot = self.box.foot
        growth = self._shapes.scale_at(x + across, foot + down) / self._shapes.scale_at(x, foot)
        self.box = Box(x + across, y + down, width * growth, height * growth)
        self._velocity = (self._velocity[0] * growth, self._velocity[1] * growth)
