"""The paper's future work: telling features from texture and blur, and seeing colour.

Lightness and chroma are in units of the picture's spread. Maps are at a quarter of the working
size.
"""

import cv2
import numpy as np

from vidbw.frames import Floats
from vidbw.stylizing import filters

_WIDE = 4  # Texture is what fills a square of this radius; an edge or an eye does not.
_CALM_AT = 0.035  # the clutter at which the picture is half blurred
_GAIN = 3.4  # Puts a good default threshold at the paper's own q.
_USUAL_SIGMA, _DULLEST = 50, 30
_SHARP_REACH, _SOFT_BELOW, _BACKGROUND = 4, 0.3, 28
_DIFFUSION_STEPS, _FLAT_BY = 30, 0.6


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
    return np.asarray(clutter**2 / (clutter**2 + _CALM_AT**2), np.float32)


def worth(
    small: Floats, slopes: Floats, chroma: Floats, clutter: Floats, coherence: Floats
) -> Floats:
    """A gain for details: high where regions meet and along clean lines, low amid texture.

    `small` is lightness and `slopes` the mean of its fine slopes, both at quarter size.
    """
    roughness = filters.box(slopes, 1)
    colour_slopes = colour_slope(filters.gaussian(filters.shrink(chroma, 2), 1.2))
    colour_step = filters.highest(colour_slopes, 1)
    colour_around = filters.box(filters.box(colour_slopes, 8), 8)

    edge = 1 + 1.5 * (_step(small, 1.8) + 1.5 * colour_step)
    change_of_texture = (_step(np.log(roughness + 0.15), 2.2) + 0.1) ** 0.8
    lone_colour_edge = ((colour_step + 0.05) / (colour_around + 0.05)) ** 0.65
    line = (1 + 0.6 * filters.shrink(coherence, 2)) / 1.6
    texture = 1 + 6 * clutter + 3 * filters.box(filters.lowest(roughness, _WIDE), 2)
    return np.asarray(
        _GAIN * edge * change_of_texture * lone_colour_edge * line / texture, np.float32
    )


def limited(worth: Floats, contrast: Floats, sigma: float) -> Floats:
    """Keep the gain from drawing grain, a dull picture's every flaw, or a halo round bold edges."""
    gain = worth * np.float32((max(sigma, _DULLEST) / _USUAL_SIGMA) ** 0.7)
    peak = filters.highest(filters.quarter(np.abs(contrast)), 1)
    return np.asarray(gain / (1 + gain * (peak / 4 + 1 / sigma)), np.float32)


def blur(lightness: Floats, softened: Floats) -> Floats:
    """From 0 to 1: how little is crisp anywhere nearby, against the picture's crispest parts."""
    crisp = filters.quarter(np.abs(softened - filters.box(lightness, 2)))
    nearby = filters.box(filters.highest(crisp, _SHARP_REACH), _SHARP_REACH)
    crispest = float(np.percentile(nearby[::4, ::4], 95)) + 1e-6
    soft = np.asarray(np.clip((_SOFT_BELOW - nearby / crispest) / 0.1, 0, 1), np.float32)
    # A cheek is soft too, but it is small.
    share = filters.box(filters.box(soft, _BACKGROUND), _BACKGROUND)
    return np.asarray(soft * np.clip(5 * share - 1.75, 0, 1), np.float32)


def flattened(tone: Floats, blur: Floats) -> Floats:
    """Level the tone of what is out of focus, by diffusion that stops at anything crisp."""
    share = np.minimum(blur, 1)
    passage = filters.quarter(share)
    level, weight = filters.quarter(tone * share), passage
    for _ in range(_DIFFUSION_STEPS):
        level, weight = filters.box(level, 1) * passage, filters.box(weight, 1) * passage
    level, weight = (filters.resize(plane, tone.shape) for plane in (level, weight))
    change = (level - tone * weight) / (weight + 1e-6)
    return np.asarray(tone + share * np.clip(change, -_FLAT_BY * blur, _FLAT_BY * blur), np.float32)


def with_colour_contrast(darkness: Floats, chroma: Floats, radius: int) -> Floats:
    """Strengthen a difference of lightness by the difference of colour that comes with it."""
    difference = filters.box(chroma, (radius + 1) // 2) - chroma
    squared = filters.resize(_sum_of_squares(difference), darkness.shape)
    # The constant keeps noise from choosing the sign where lightness does not differ at all.
    boost: Floats = np.sqrt(1 + squared / (np.square(darkness) + 0.06))
    return darkness * boost


def colour_slope(chroma: Floats) -> Floats:
    return np.sqrt(_sum_of_squares(filters.slope(chroma)))


def _step(plane: Floats, scale: float) -> Floats:
    return filters.highest(filters.slope(filters.gaussian(plane, scale)), 1)


def _sum_of_squares(pair: Floats) -> Floats:
    return np.asarray(cv2.transform(pair * pair, np.ones((1, 2))), np.float32)


def _where_widespread(level: Floats) -> Floats:
    return filters.box(filters.highest(filters.lowest(level, _WIDE), _WIDE), 2)
