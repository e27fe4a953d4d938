"""The paper's future work: telling features from texture and blur, and seeing colour.

Lightness and chroma are in units of the picture's spread. Maps are at a quarter of the working
size.
"""

import cv2
import numpy as np

from vidbw.frames import Floats
from vidbw.stylizing import filters

_WIDE = 4  # Texture is what fills a square of this radius; an edge or an eye does not.
_CALM_AT = 0.05
_GAIN = 3.6
_CLUTTER, _BUSY, _SURROUND = 30.0, 10.0, 0.3
_EDGE_CAP, _COLOUR_EDGES = 4.0, 3.0
_COHERENCE = 1.0


def clutter(half: Floats) -> Floats:
    """How rough the ground is, from lightness at half size.

    Letters, eyes and stripes lie on a plain ground, so either the highest or the lowest values
    around them are level. In grass and hair neither is.
    """
    upper, lower = (
        filters.box(filters.shrink(np.abs(envelope - filters.box(envelope, 2)), 2), 1)
        for envelope in (filters.highest(half, 1), filters.lowest(half, 1))
    )
    return _where_widespread(np.minimum(upper, lower))


def calm(clutter: Floats) -> Floats:
    """How far to blur, from 0 to 1."""
    return clutter**2 / (clutter**2 + np.float32(_CALM_AT**2))


def worth(
    tone: Floats,
    darkness: Floats,
    chroma: Floats,
    clutter: Floats,
    coherence: Floats,
    texture: float,
) -> Floats:
    """A gain for details: high beside large edges and along lines, low amid texture."""
    edges = filters.magnitude(
        filters.slope(filters.gaussian(filters.shrink(tone, 4), 1)),
        _COLOUR_EDGES * colour_slope(filters.gaussian(filters.shrink(chroma, 2), 1)),
    )
    busy = _where_widespread(filters.box(filters.shrink(np.abs(darkness), 4), 1))
    surround = filters.box(filters.box(edges, 14), 14)
    support = 1 + np.minimum(filters.highest(edges, 1), _EDGE_CAP)
    support *= (1 + _COHERENCE * filters.resize(coherence, edges.shape)) / (1 + _COHERENCE)
    inhibition = 1 + _CLUTTER * clutter + texture * (_BUSY * busy + _SURROUND * surround)
    gain: Floats = (_GAIN * support) ** min(texture, 1) / inhibition
    return gain


def blur(lightness: Floats, half: Floats) -> Floats:
    """How much softer the edges nearby are than the picture's sharpest, from 0 to 1."""
    fine, coarse = (
        filters.box(filters.highest(slopes, 2), 4)
        for slopes in (
            filters.shrink(filters.shrink(filters.slope(lightness), 2), 2),
            filters.slope(filters.shrink(half, 2)),
        )
    )
    sharpness = (fine + 0.1) / (coarse + 0.3)
    sharpest = np.percentile(sharpness[::4, ::4], 90)
    return np.clip((0.8 - sharpness / sharpest) / 0.3, 0, 1).astype(np.float32)


def with_colour_contrast(darkness: Floats, chroma: Floats, radius: int) -> Floats:
    """Strengthen a difference of lightness by the difference of colour that comes with it."""
    difference = filters.box(chroma, (radius + 1) // 2) - chroma
    squared = filters.resize(_sum_of_squares(difference), darkness.shape)
    # The constant keeps noise from choosing the sign where lightness does not differ at all.
    return darkness * np.sqrt(1 + squared / (darkness**2 + np.float32(0.01)))


def colour_slope(chroma: Floats) -> Floats:
    return np.sqrt(_sum_of_squares(filters.slope(chroma)))


def _sum_of_squares(pair: Floats) -> Floats:
    return np.asarray(cv2.transform(pair * pair, np.ones((1, 2))), np.float32)


def _where_widespread(level: Floats) -> Floats:
    return filters.box(filters.highest(filters.lowest(level, _WIDE), _WIDE), 2)
