"""Removing small connected components, which are found on runs of pixels."""

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING


def despeckle(paper: Mask, least: float, margin: Floats | None, bias: Bias) -> Mask:
    """Fill the spots of paper, then of ink, whose weighted area is under `least` pixels.

    A pixel is weighted by its `margin`, so that an eye outlasts a larger tuft of grass; and from
    half to double by the temporal bias, so that a spot near the limit does not blink. A spot with a
    scribble on it stays.
    """
    paper, (height, width), unused = paper.copy(), paper.shape, np.empty((0, 0), np.float32)
    planes = tuple(unused if it is None else it for it in (margin, bias.paper, bias.scribbles))
    inside = np.zeros(height * (width + 1) + 1, np.bool_)  # An extra column parts the rows' runs.
    for is_ink in (False, True):
        inside[:-1].reshape(height, -1)[:, 1:] = ~paper if is_ink else paper
        runs = np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2)
        # A picture that is one small spot has nothing to be filled with.
        if np.count_nonzero(inside) < paper.size:
            roots = _link_runs(runs, width + 1)
            _fill_light_spots(runs, roots, planes, TUNING.speckle_weights, float(least), paper)
    return paper


@kernel
def _link_runs(runs: NDArray[np.intp], stride: int) -> NDArray[np.intp]:
    """Return the first run of each run's 8-connected component, by union-find."""
    roots, first_above = np.arange(len(runs)), 0
    for run in range(len(runs)):
        while runs[first_above, 1] + stride < runs[run, 0]:
            first_above += 1
        above = first_above
        while runs[above, 0] + stride <= runs[run, 1]:
            one, other = _root(roots, above), _root(roots, run)
            roots[max(one, other)] = min(one, other)
            above += 1
    for run in range(len(runs)):
        roots[run] = roots[roots[run]]
    return roots


@kernel
def _root(roots: NDArray[np.intp], run: int) -> int:
    while roots[run] != run:
        roots[run] = roots[roots[run]]
        run = roots[run]
    return run


@kernel
def _fill_light_spots(
    runs: NDArray[np.intp],
    roots: NDArray[np.intp],
    planes: tuple[Floats, ...],
    weights: tuple[float, float],
    least: float,
    paper: Mask,
) -> None:
    """`planes` are the margin, the bias and the scribbles, any of which may be empty."""
    (margin, before, scribbles), (faintest, boldest) = planes, weights
    stride, totals = paper.shape[1] + 1, np.zeros(len(runs))
    for run in range(len(runs)):
        y, start = divmod(runs[run, 0], stride)
        for x in range(start, runs[run, 1] - y * stride):
            if totals[roots[run]] >= least:  # Most pixels need never be weighed.
                break
            weight = faintest + min(abs(margin[y, x]) / 2, boldest) if margin.size else 1.0
            if before.size:
                agreement = before[y, x] if paper[y, x] else -before[y, x]
                weight *= (1 + max(agreement, 0)) / (1 - min(agreement, 0))
            totals[roots[run]] += np.inf if scribbles.size and scribbles[y, x] else weight
    for run in range(len(runs)):
        if totals[roots[run]] < least:
            y, x = divmod(runs[run, 0], stride)
            paper[y, x : runs[run, 1] - y * stride] = not paper[y, x]
