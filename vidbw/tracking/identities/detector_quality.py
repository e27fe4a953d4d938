"""How good a detector is on this footage: how steady its boxes are, and how small it sees."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from vidbw.frames import Doubles
from vidbw.tracking.identities.looks import Found
from vidbw.tracking.identities.shapes import Box
from vidbw.tracking.identities.trajectories import coordinates
from vidbw.tracking.identities.tuning import MEASUREMENT

_DEVIATIONS_PER_MEDIAN = 1.48 / 1.5**0.5
"""For the distance of one measurement from the mean of two others."""


class DetectorQuality:
    """Jitter is measured for each box against the straight line between its neighbours in time."""

    def __init__(self) -> None:
        self._looks: deque[tuple[float, Doubles]] = deque(maxlen=3)
        self._residuals: deque[Doubles] = deque(maxlen=300)
        self._sizes: deque[float] = deque(maxlen=300)
        self.errors: Doubles = np.array(MEASUREMENT.detection_errors)
        """Standard deviations of the centre column, the top and the foot, in sizes."""

    @property
    def least_size(self) -> float:
        """From this size up, the detector has shown that it sees the objects in this footage."""
        return float(np.quantile(self._sizes, 0.2)) if len(self._sizes) >= 10 else np.inf

    @property
    def is_unsteady(self) -> bool:
        return bool(self.errors.sum() > sum(MEASUREMENT.fit_errors))

    def observe(self, time: float, found: Sequence[Found]) -> None:
        boxes = np.array([box for box, score, _ in found if score >= MEASUREMENT.sure_score])
        self._looks.append((time, boxes))
        self._sizes.extend(Box(*box).size for box in boxes)
        if len(self._looks) < 3 or not all(len(it) for _, it in self._looks):
            return
        (start, first), (now, middle), (end, last) = self._looks
        if end - start > 2 * MEASUREMENT.watch:
            return
        places = coordinates(middle)
        before, after = (
            others[np.abs(places[:, None] - others).sum(axis=2).argmin(axis=1)]
            for others in (coordinates(first), coordinates(last))
        )
        along = (now - start) / (end - start)
        sizes = np.sqrt(middle[:, 2:].prod(axis=1, keepdims=True))
        residuals = np.abs(before + along * (after - before) - places) / sizes
        self._residuals.extend(residuals[residuals.max(axis=1) < 0.6])
        if len(self._residuals) >= 3:
            measured = _DEVIATIONS_PER_MEDIAN * np.median(self._residuals, 0)
            self.errors = np.maximum(measured, MEASUREMENT.detection_errors)
