"""The time by which objects are followed."""

from collections import deque
from collections.abc import Iterable
from statistics import median

_BRISK = 1.1
"""Sizes a second: the fastest usual pace for which the tracker's times are meant."""
_FASTEST = 8.0
_LONGEST_HASTENED = 0.2
_USUAL_DURATION = 0.04


class Clock:
    """Follows the timestamps, but runs fast where everything does: traffic, or sped-up footage."""

    def __init__(self) -> None:
        self.time = 0.0
        self.duration = _USUAL_DURATION
        """Of the latest frame."""
        self.interval = _USUAL_DURATION
        """The usual time between frames, by the timestamps."""
        self._stamp: float | None = None
        self._rate = 1.0
        self._speeds: deque[float] = deque(maxlen=300)

    def advance(self, stamp: float) -> None:
        """Move on to the next frame, even where the timestamps repeat or run backwards."""
        previous, self._stamp = self._stamp, stamp
        if previous is None:
            return
        elapsed = stamp - previous if stamp - previous > 1e-4 else self.duration / self._rate
        self.interval *= (elapsed / self.interval) ** 0.1
        if len(self._speeds) >= 10:
            wanted = min(median(self._speeds) / _BRISK, _FASTEST, _LONGEST_HASTENED / elapsed)
            # Gradually, because the objects' velocities are by this clock.
            self._rate = max(1.0, min(max(wanted, self._rate / 1.1), self._rate * 1.1))
        self.time += elapsed * self._rate
        self.duration = min(elapsed * self._rate, 1.0)

    def note_speeds(self, speeds: Iterable[float]) -> None:
        """Speeds by this clock, in sizes a second."""
        self._speeds.extend(speed * self._rate for speed in speeds)
