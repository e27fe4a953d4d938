"""Short names for the OpenCV filters that the styles use on planes of floats."""

from typing import Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats

Plane = TypeVar("Plane", bound=NDArray[Any])


def gaussian(plane: Floats, sigma: float) -> Floats:
    width = 2 * round(2.5 * sigma) + 1
    return cast("Floats", cv2.GaussianBlur(plane, (width, width), sigma))


def box(plane: Floats, radius: int) -> Floats:
    return cast("Floats", cv2.blur(plane, (2 * radius + 1,) * 2))


def highest(plane: Plane, radius: int) -> Plane:
    return cast("Plane", cv2.dilate(plane, np.ones((2 * radius + 1,) * 2, np.uint8)))


def lowest(plane: Plane, radius: int) -> Plane:
    return cast("Plane", cv2.erode(plane, np.ones((2 * radius + 1,) * 2, np.uint8)))


def sobel(plane: Floats) -> tuple[Floats, Floats]:
    """The raw 3x3 Sobel responses, across and down."""
    return cast("tuple[Floats, Floats]", (cv2.Sobel(plane, -1, 1, 0), cv2.Sobel(plane, -1, 0, 1)))


def magnitude(first: Floats, second: Floats) -> Floats:
    # Not OpenCV's, whose last bit depends on where the arrays lie in memory.
    squares: Floats = first * first
    squares += second * second
    np.sqrt(squares, out=squares)
    return squares


def slope(plane: Floats) -> Floats:
    return magnitude(*sobel(plane))


def shrink(plane: Plane, times: int) -> Plane:
    height, width = plane.shape[:2]
    return resize(plane, (max(height // times, 1), max(width // times, 1)))


def quarter(plane: Plane) -> Plane:
    """Halve twice, which OpenCV does faster than quartering."""
    return shrink(shrink(plane, 2), 2)


def resize(plane: Plane, shape: tuple[int, ...], enlarge: int = cv2.INTER_LINEAR) -> Plane:
    """Resample to a (height, width), averaging if that is smaller."""
    if plane.shape[:2] == shape[:2]:
        return plane
    how = cv2.INTER_AREA if shape[0] * shape[1] < plane.shape[0] * plane.shape[1] else enlarge
    return cast("Plane", cv2.resize(plane, (shape[1], shape[0]), interpolation=how))
