"""From a mask to a drawing: follow its borders or lines, find the corners, fit the curves."""

import numpy as np

from vidbw.curves.borders import border_chains
from vidbw.curves.centrelines import centreline_chains
from vidbw.curves.corners import CORNER_REACH, find_knots
from vidbw.curves.drawing import LEAST_LEEWAY, Chains, Drawing, Indices
from vidbw.curves.fitting import fit_curves
from vidbw.errors import UsageError
from vidbw.frames import Mask
from vidbw.settings.curves import CurveOptions


def trace_regions(ink: Mask, smoothing: float = 1.0) -> Drawing:
    """Trace the borders of the True pixels as closed curves, keeping corners and straight edges.

    A `smoothing` of 0 follows every pixel's edge; more gives fewer, freer curves.
    """
    ink, tolerance = checked_mask(ink), _tolerance(smoothing)
    chains, shape_starts = border_chains(ink, tolerance, exact=smoothing == 0)
    return _draw(ink, chains, shape_starts, tolerance, filled=True)


def trace_strokes(lines: Mask, smoothing: float = 1.0) -> Drawing:
    """Trace the True pixels as strokes along their middles, each line once."""
    lines, tolerance = checked_mask(lines), _tolerance(smoothing)
    chains = centreline_chains(lines, tolerance, exact=smoothing == 0)
    return _draw(lines, chains, np.arange(len(chains.starts)), tolerance, filled=False)


def drift(smoothing: float) -> float:
    """The farthest that a traced border lies from the centres of the pixels that it parts."""
    return 0.5 + max(_tolerance(smoothing), LEAST_LEEWAY) + CORNER_REACH


def checked_mask(mask: object) -> Mask:
    pixels = np.asarray(mask)
    if pixels.dtype != np.bool_ or pixels.ndim != 2 or pixels.size == 0:
        raise UsageError(
            "the ink must be a bool array of shape (height, width), such as `picture < 128`, "
            f"not {pixels.dtype} of shape {pixels.shape}"
        )
    return np.ascontiguousarray(pixels)


def _tolerance(smoothing: float) -> float:
    # The steps of a slanted edge lie up to half a pixel from it, and are never worth following.
    return 0.5 + 0.25 * CurveOptions.of(smoothing=smoothing).smoothing


def _draw(
    mask: Mask, chains: Chains, shape_starts: Indices, tolerance: float, *, filled: bool
) -> Drawing:
    segments, straight, path_starts = fit_curves(chains, find_knots(chains, tolerance))
    height, width = mask.shape
    return Drawing(
        width, height, segments, straight, path_starts, chains.closed, shape_starts, filled
    )
