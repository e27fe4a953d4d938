"""Removing the spots that are not worth their ink."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel


def despeckle(paper: Mask, least: float, weights: Floats) -> Mask:
    """Fill the spots of paper, then of ink, whose pixels' weights add up to less than `least`."""
    paper = paper.copy()
    for colour in (True, False):
        count, spots = cv2.connectedComponents((paper == colour).view(np.uint8))
        # A picture that is one small spot has nothing to be filled with.
        if count > 2 or not spots.all():
            _fill_light_spots(spots.ravel(), count, weights.ravel(), float(least), paper.ravel())
    return paper


@kernel
def _fill_light_spots(
    spots: NDArray[np.generic], count: int, weights: Floats, least: float, paper: Mask
) -> None:
    totals = np.zeros(count)
    current, run = 0, 0.0
    for p in range(spots.size):
        if spots[p] != current:
            totals[current] += run
            current, run = spots[p], 0.0
        run += weights[p]
    totals[current] += run
    totals[0] = np.inf
    for p in range(spots.size):
        paper[p] ^= totals[np.uint32(spots[p])] < least
