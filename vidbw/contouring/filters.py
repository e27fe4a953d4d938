"""OpenCV's filters on single float planes."""

from typing import Any, cast

import cv2
from numpy.typing import NDArray

from vidbw.frames import Floats


def blur(plane: NDArray[Any], sigma: float) -> Floats:
    size = 2 * round(2.5 * sigma) + 1
    return cast("Floats", cv2.GaussianBlur(plane, (size, size), sigma))


def halve(plane: NDArray[Any]) -> Floats:
    """Shrink by two. Unlike `cv2.pyrDown`, this keeps the pixel centres that `resized` assumes."""
    height, width = plane.shape
    return resized(blur(plane, 0.6), ((height + 1) // 2, (width + 1) // 2))


def resized(plane: NDArray[Any], shape: tuple[int, ...]) -> Floats:
    return cast("Floats", cv2.resize(plane, (shape[1], shape[0])))
