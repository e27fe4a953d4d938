"""The colour of each id, the same in every output."""

import colorsys

from vidbw.frames import Rgb

_GOLDEN_RATIO = 0.6180339887


def _colour(index: int) -> Rgb:
    """Bright enough to carry dark text, and far in hue from the ids just before it."""
    hue = (0.52 + index * _GOLDEN_RATIO) % 1
    blueness = max(0.0, 1 - abs(hue - 0.69) / 0.15)  # Blue looks darker than other hues.
    lightness = (0.64, 0.55, 0.72)[index % 3] + 0.12 * blueness
    red, green, blue = colorsys.hls_to_rgb(hue, lightness, 0.95)
    return round(255 * red), round(255 * green), round(255 * blue)


PALETTE: tuple[Rgb, ...] = ((0, 0, 0), *map(_colour, range(1, 256)))
"""Black for the background, then 255 colours over which the ids wrap."""


def id_colour(id: int) -> Rgb:
    """Return the RGB colour of an id, which counts from 1."""
    return PALETTE[(id - 1) % 255 + 1]
