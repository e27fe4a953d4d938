"""Smoothing along the direction of lines, which turns ragged edges into pen strokes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vidbw.frames import Floats
from vidbw.kernels import kernel
from vidbw.stylizing import filters

_REACH = 4.5  # pixels each way, where the direction is beyond doubt
_MOST_CHANGE = 0.25  # of the picture's spread; more would melt the corners of letters


@dataclass(frozen=True, slots=True)
class Strokes:
    """The structure tensor at half size, as a vector at twice the gradient's angle."""

    across: Floats
    down: Floats
    coherence: Floats
    """1 along a clean line, 0 where no direction prevails."""

    @classmethod
    def of(cls, half: Floats) -> Self:
        x, y = filters.sobel(half)
        xx, xy, yy = (filters.gaussian(product, 2) for product in (x * x, x * y, y * y))
        energy = xx + yy + np.float32(0.01)
        across, down = (xx - yy) / energy, (xy + xy) / energy
        return cls(across, down, filters.magnitude(across, down))

    def smooth(self, start: Floats, length: float, calm: Floats) -> Floats:
        """Average along the strokes, and in all directions as far as `calm` says."""
        reach = _REACH * length
        smoothed = np.empty_like(start)
        padded = np.pad(start, int(reach) + 1, mode="edge")
        _average_along(padded, self.across, self.down, self.coherence, reach, smoothed)
        smoothed += filters.resize(calm, start.shape) * (filters.gaussian(smoothed, 2) - smoothed)
        smoothed -= start
        return start + np.clip(smoothed, -_MOST_CHANGE, _MOST_CHANGE, out=smoothed)


@kernel
def _average_along(
    padded: Floats, across: Floats, down: Floats, coherence: Floats, reach: float, out: Floats
) -> None:
    height, width = out.shape
    margin, stride = (padded.shape[0] - height) // 2, padded.shape[1]
    flat = padded.ravel()
    steps = np.zeros((3, width // 2 + 1), np.int32)
    for y in range(height):
        if y % 2 == 0 and y // 2 < coherence.shape[0]:
            cos, sin, length = across[y // 2], down[y // 2], coherence[y // 2]
            for x in range(length.size):
                # Half-angle formulas give the tangent, already scaled by the root of coherence.
                dy = reach * np.sqrt(max(length[x] + cos[x], 0) / 2)
                dx = -np.copysign(reach * np.sqrt(max(length[x] - cos[x], 0) / 2), sin[x])
                for tap in range(3):
                    share = (tap + 1) / 3
                    steps[tap, x] = np.rint(dy * share) * stride + np.rint(dx * share)
        first = (y + margin) * stride + margin
        for x in range(width):
            total = flat[np.uint64(first + x)]
            for tap in range(3):
                step = steps[tap, x >> 1]
                total += flat[np.uint64(first + x + step)] + flat[np.uint64(first + x - step)]
            out[y, x] = total * np.float32(1 / 7)
