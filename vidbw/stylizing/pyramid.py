"""The sizes at which a picture is measured.

Lines are drawn at the working size, which is a setting. Areas are judged at fixed sizes, so that it
does not change them: the standard size, half of that (the analysis size), and a quarter ("cells").
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Pixels, Size
from vidbw.imaging import LUMA, Array, as_grey, as_rgb, resize
from vidbw.stylizing.tuning import TUNING

Y = LUMA.astype(float).round(3)  # in double precision
CR_CB = np.array([[0.5, -0.4187, -0.0813], [-0.1687, -0.3313, 0.5]])

_GRID = 12  # Working sides are multiples of this, so that halves, thirds and quarters are exact.
_STANDARD_SIDE = 600


class Pyramid:
    """A working picture's 8-bit planes. In grey, warm colours count as lighter."""

    def __init__(self, picture: Pixels, colour: float) -> None:
        self._weights = Y + colour * np.dot(TUNING.warmth, CR_CB) if colour else None
        self.grey = self._to_grey(picture)
        is_standard = abs(self.grey.size**0.5 / _STANDARD_SIDE - 1) < 0.04  # but for rounding
        standard = picture if is_standard else working_picture(picture, _STANDARD_SIDE)
        self.standard_grey = self.grey if is_standard else self._to_grey(standard)
        self.analysis_grey = halved(self.standard_grey)
        self.analysis_rgb = as_rgb(halved(standard) if colour else self.analysis_grey)

    def _to_grey(self, pixels: Pixels) -> Pixels:
        if self._weights is None or pixels.ndim == 2:
            return as_grey(pixels)
        return np.asarray(cv2.transform(pixels, self._weights[None]), np.uint8)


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


def quantile(plane: NDArray[Any], share: float) -> float:
    """Estimate a quantile from every sixteenth pixel."""
    sample = np.sort(plane[::4, ::4], axis=None)
    return float(sample[int(share * sample.size)])
