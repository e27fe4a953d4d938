"""The working size, and the planes at a half and a quarter of it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Pixels, Size
from vidbw.imaging import Array, resize

_GRID = 12  # Working sides are multiples of this, so that halves, thirds and quarters are exact.


def working_picture(pixels: Pixels, resolution: int) -> Pixels:
    """Resample to about `resolution` squared pixels, so that the look is the same at any size."""
    if not resolution:
        return pixels
    scale = resolution / Size.of(pixels).area ** 0.5
    size = Size(*(_GRID * max(round(side * scale / _GRID), 1) for side in Size.of(pixels)))
    # Halving has a fast path in OpenCV, and within a factor of two little can alias.
    while pixels.shape[0] >= 2 * size.height and pixels.shape[1] >= 2 * size.width:
        pixels = halved(pixels)
    # The scale decides, not the size: rounding to the grid can shrink a picture that is to grow.
    how = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=how))


def halved(plane: Array) -> Array:
    """Average down to half the size, rounded down."""
    return resize(plane, Size(max(plane.shape[1] // 2, 1), max(plane.shape[0] // 2, 1)), "area")


def quartered(plane: Array) -> Array:
    """Halve twice, which OpenCV does faster than quartering."""
    return halved(halved(plane))


def resized_like(plane: Array, other: NDArray[Any]) -> Array:
    """Bring a plane to another's level: down by averaging, up bilinearly."""
    return resize(plane, Size.of(other), "area")
