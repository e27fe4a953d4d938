"""Removing small connected components."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.solvers import HARD
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING


def despeckle(paper: Mask, least: float, margin: Floats | None, bias: Bias) -> Mask:
    """Fill the spots of paper, then of ink, whose weighted area is under `least` pixels.

    A pixel is weighted by its `margin`, so that an eye outlasts a larger tuft of grass; and from
    half to double by the temporal bias, so that a spot near the limit does not blink. A spot with a
    scribble on it stays.
    """
    weights = np.ones(paper.shape, np.float32)
    if margin is not None:
        _weigh_by_margin(margin.ravel(), weights.ravel(), *TUNING.speckle_weights)
    if bias.paper is not None:
        _weigh_by_history(paper.ravel(), bias.paper.ravel(), weights.ravel())
    if bias.scribbles is not None:
        weights[bias.scribbles != 0] = HARD
    paper = paper.copy()
    for colour in (True, False):
        count, spots = cv2.connectedComponents((paper == colour).view(np.uint8))
        # A picture that is one small spot has nothing to be filled with.
        if count > 2 or not spots.all():
            _fill_light_spots(spots.ravel(), count, weights.ravel(), float(least), paper.ravel())
    return paper


@kernel
def _weigh_by_margin(margin: Floats, weights: Floats, faintest: float, boldest: float) -> None:
    for p in range(weights.size):
        weights[p] *= faintest + min(abs(margin[p]) / 2, boldest)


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
