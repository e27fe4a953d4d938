"""Notice where the footage breaks: a recorder that freezes, or a switch to night mode."""

import numpy as np

from vidbw.frames import Doubles, Mask, Pixels
from vidbw.tracking.identities.tuning import MEASUREMENT


class FreezeMonitor:
    """Tells a freeze from a pause by its end: those who paused move off at their usual pace."""

    def __init__(self) -> None:
        self._still: Mask | None = None
        """The foreground when it last moved."""
        self._time = self._moved = 0.0
        self._interval = self._usual_change = 0.1

    def update(self, foreground: Mask, time: float) -> float | None:
        """Take the next frame's foreground. If it ends a freeze, return when that began."""
        previous, self._time = self._time, time
        is_gap = time - previous > 2.5 * self._interval  # Missing frames explain a jump too.
        self._interval = time - previous
        if self._still is None:
            self._still = foreground
            return None
        kept = np.count_nonzero(self._still & foreground)
        least, most = sorted((np.count_nonzero(self._still), np.count_nonzero(foreground)))
        if kept > MEASUREMENT.frozen_overlap * most:
            return None
        began, self._moved, self._still = self._moved, time, foreground
        change = 1 - kept / least if least else 0.0
        is_jump = change > max(MEASUREMENT.least_jump, 2 * self._usual_change) and not is_gap
        if least:
            self._usual_change += 0.1 * (change - self._usual_change)
        return began if is_jump and previous - began > MEASUREMENT.shortest_freeze else None


class LightMonitor:
    """Watches the background's brightness and saturation."""

    def __init__(self) -> None:
        self._usual: Doubles | None = None

    def has_switched(self, pixels: Pixels, foreground: Mask, duration: float) -> bool:
        """Take the next frame, and return whether colours no longer compare with earlier ones."""
        step = max(len(pixels) // 24, 1)
        probes = np.atleast_3d(pixels[::step, ::step])[~foreground[::step, ::step]]
        if not len(probes):
            return False
        light = np.log([np.median(probes) + 10, np.ptp(probes, axis=1).mean() + 3])
        change = light - (light if self._usual is None else self._usual)
        has_switched = bool(np.abs(change).max() > MEASUREMENT.light_switch)
        self._usual = light if has_switched else light - change * (1 - duration)
        return has_switched
