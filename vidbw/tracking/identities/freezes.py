"""Notice a recorder that repeats one frame for a while, and then jumps ahead."""

import numpy as np

from vidbw.frames import Mask
from vidbw.tracking.identities.tuning import MEASUREMENT


class FreezeMonitor:
    """Tells a freeze from a pause by its end: those who paused move off at their usual pace."""

    def __init__(self) -> None:
        self._foreground: Mask | None = None
        self._time = self._moved = 0.0
        self._usual_change = 0.1

    def update(self, foreground: Mask, time: float) -> float | None:
        """Take the next frame's foreground. If it ends a freeze, return when that began."""
        before, self._foreground = self._foreground, foreground
        previous, self._time = self._time, time
        if before is None:
            return None
        kept = np.count_nonzero(before & foreground)
        least, most = sorted((np.count_nonzero(before), np.count_nonzero(foreground)))
        if kept > MEASUREMENT.frozen_overlap * most:
            return None
        began, self._moved = self._moved, time
        change = 1 - kept / least if least else 0.0
        is_jump = change > max(MEASUREMENT.least_jump, 2 * self._usual_change)
        if least:
            self._usual_change += 0.1 * (change - self._usual_change)
        return began if is_jump and previous - began > MEASUREMENT.shortest_freeze else None
