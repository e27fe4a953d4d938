"""From a mask to a drawing: follow its borders or lines, find the corners, fit the curves."""

import numpy as np

from vidbw.curves.borders import border_chains
from vidbw.curves.centrelines import centreline_chains
from vidbw.curves.corners import find_knots
from vidbw.curves.drawing import Chains, Drawing
from vidbw.curves.fitting import fit_curves
from vidbw.curves.tuning import TUNING
from vidbw.errors import UsageError
from vidbw.frames import Indices, Mask
from vidbw.settings.curves import CurveOptions


def trace_regions(ink: Mask, smoothing: float = 1.0) -> Drawing:
    """Trace borders as closed curves, keeping corners and straight edges.

    Args:
        ink: A boolean picture, True inside the shapes.
        smoothing: From 0, which follows every pixel, to 20. Curves stay within about
            0.5 + smoothing / 4 pixels, so more gives fewer segments.

    Returns:
        Shapes to fill, each with its holes, in pixels from the top left corner.

    Raises:
        UsageError: The picture is not boolean, or the smoothing is out of range.
    """
    ink, tolerance = checked_mask(ink), _tolerance(smoothing)
    chains, shape_starts = border_chains(ink, tolerance, exact=smoothing == 0)
    return _draw(ink, chains, shape_starts, tolerance, filled=True)


def trace_strokes(lines: Mask, smoothing: float = 1.0) -> Drawing:
    """Trace lines as strokes along their middles, each line once.

    Args:
        lines: A boolean picture, True on lines of any width.
        smoothing: From 0, which follows every pixel, to 20. Curves stay within about
            0.5 + smoothing / 4 pixels, so more gives fewer segments.

    Returns:
        Open and closed strokes, in pixels from the top left corner.

    Raises:
        UsageError: The picture is not boolean, or the smoothing is out of range.
    """
    lines, tolerance = checked_mask(lines), _tolerance(smoothing)
    chains = centreline_chains(lines, tolerance, exact=smoothing == 0)
    return _draw(lines, chains, np.arange(len(chains.starts)), tolerance, filled=False)


def drift(smoothing: float) -> float:
    """Return how far, in pixels, a traced border can lie from the pixel centres that it parts."""
    return 0.5 + max(_tolerance(smoothing), TUNING.min_tolerance) + TUNING.corner_reach


def checked_mask(mask: object) -> Mask:
    """Return a caller's ink as a contiguous boolean picture, or raise a UsageError."""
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
