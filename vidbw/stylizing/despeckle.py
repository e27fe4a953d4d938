"""Removing the spots that are not worth their ink."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel

_FAINTEST, _BOLDEST = 0.15, 3.0


def spot_weights(paper: Mask, margin: Floats | None, before: Floats | None) -> Floats:
    """How much each pixel counts towards its spot's area.

    By `margin`, so that an eye outlasts a larger tuft of grass; and from half to double by the
    frame before, so that a spot near the limit does not blink.
    """
    weights = np.ones(paper.shape, np.float32)
    if margin is not None:
        _weigh_by_margin(margin.ravel(), weights.ravel())
    if before is not None:
        _weigh_by_history(paper.ravel(), before.ravel(), weights.ravel())
    return weights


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
def _weigh_by_margin(margin: Floats, weights: Floats) -> None:
    for p in range(weights.size):
        weights[p] *= _FAINTEST + min(abs(margin[p]) / 2, _BOLDEST)


@kernel
def _weigh_by_history(paper: Mask, before: Floats, weights: Floats) -> None:
    for p in range(weights.size):
        agreement = before[p] if paper[p] else -before[p]
        weights[p] *= (1 + max(agreement, 0)) / (1 - min(agreement, 0))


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
