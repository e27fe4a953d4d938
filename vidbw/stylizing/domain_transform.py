"""Edge-aware smoothing by Gastal and Oliveira's recursive domain transform."""

import cv2
import numpy as np

from vidbw.frames import Floats
from vidbw.kernels import kernel


class DomainTransform:
    """Averages within the regions of a guide, at a cost that does not grow with the reach."""

    def __init__(self, guide: Floats, floor: float) -> None:
        """A step in `guide` counts as that many pixels of distance, less the `floor` for noise."""
        self._down, self._right = (_distances(it, floor) for it in (guide, _transposed(guide)))

    def smooth(self, planes: list[Floats], reach: float) -> list[Floats]:
        """Return each plane's mean, with weights that fall by e over `reach` pixels.

        A region much smaller than that comes out level, at about the value of its upper left.
        """
        # The second round, at half the reach, hides the stripes that the first leaves.
        # The limit keeps the weights from being subnormal, which is slow.
        down, right = (
            np.exp(-np.minimum(it / np.float32(reach), 12)) for it in (self._down, self._right)
        )
        short_down, short_right = down * down, right * right
        results = []
        for plane in planes:
            across = _transposed(_sweep(plane.copy(), down))
            results.append(
                _sweep(_transposed(_sweep(_sweep(across, right), short_right)), short_down)
            )
        return results


def _distances(guide: Floats, floor: float) -> Floats:
    """From each pixel to the one above."""
    distances = np.ones_like(guide)
    distances[1:] += np.maximum(np.abs(guide[1:] - guide[:-1]) - floor, 0)
    return distances


def _transposed(plane: Floats) -> Floats:
    return np.asarray(cv2.transpose(plane), np.float32)


@kernel
def _sweep(plane: Floats, feedback: Floats) -> Floats:
    """Filter down and up again, in place. Whole rows go at once, so the loops vectorize."""
    for y in range(1, len(plane)):
        row, other, weights = plane[y], plane[y - 1], feedback[y]
        for x in range(row.size):
            row[x] += weights[x] * (other[x] - row[x])
    for y in range(len(plane) - 2, -1, -1):
        row, other, weights = plane[y], plane[y + 1], feedback[y + 1]
        for x in range(row.size):
            row[x] += weights[x] * (other[x] - row[x])
    return plane
