"""The colour of each id, the same in every output."""

import colorsys
from typing import TypeAlias

Colour: TypeAlias = tuple[int, int, int]

_GOLDEN_RATIO = 0.6180339887


def _colour(index: int) -> Colour:
    """Bright enough to carry dark text, and far in hue from the ids just before it."""
    hue = (0.52 + index * _GOLDEN_RATIO) % 1
    blueness = max(0.0, 1 - abs(hue - 0.69) / 0.15)  # Blue looks darker than other hues.
    lightness = (0.64, 0.55, 0.72)[index % 3] + 0.12 * blueness
    red, green, blue = colorsys.hls_to_rgb(hue, lightness, 0.95)
    return round(255 * red), round(255 * green), round(255 * blue)


PALETTE: tuple[Colour, ...] = ((0, 0, 0), *map(_colour, range(1, 256)))
"""Black for the ground, then 255 colours over which the ids wrap."""


def id_colour(id: int) -> Colour:
    return PALETTE[(id - 1) % 255 + 1]
