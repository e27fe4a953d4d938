"""Image gradients, and smoothing along their orientation, which turns ragged edges into strokes.

Gradients are raw 3x3 Sobel responses: a slope of 1 a pixel gives 8.
"""

from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats
from vidbw.imaging import gaussian
from vidbw.kernels import kernel
from vidbw.stylizing.pyramid import halved, resized_like
from vidbw.stylizing.tuning import TUNING


def sobel(plane: Floats) -> tuple[Floats, Floats]:
    """Return the responses along x and along y."""
    return cast("tuple[Floats, Floats]", (cv2.Sobel(plane, -1, 1, 0), cv2.Sobel(plane, -1, 0, 1)))


def magnitude(x: Floats, y: Floats) -> Floats:
    """Return each vector's length. In OpenCV's version the last bit depends on memory alignment."""
    squares: Floats = x * x
    squares += y * y
    return np.sqrt(squares, out=squares)


def gradient_magnitude(plane: Floats) -> Floats:
    """Return the length of the Sobel gradient, for each channel."""
    return magnitude(*sobel(plane))


class StructureTensor:
    """Of lightness in sigmas; normalized, as a vector at twice the gradient's angle.

    Its length, `coherence`, is 1 along a clean line and 0 where no direction prevails.
    """

    def __init__(self, half: Floats) -> None:
        x, y = sobel(half)
        xx, xy, yy = x * x, x * y, y * y
        self.gradient: Floats = np.sqrt(xx + yy)
        xx, xy, yy = (gaussian(product, 2) for product in (xx, xy, yy))
        energy = xx + yy + np.float32(0.01)
        self._cosine, self._sine = np.divide(xx - yy, energy), np.divide(xy + xy, energy)
        self.coherence = magnitude(self._cosine, self._sine)

    def smooth(self, plane: Floats, length: float, texture: Floats) -> Floats:
        """Average a plane of twice this size along lines, and all round as `texture` says.

        `length` is a factor for the usual reach.
        """
        reach, most = TUNING.stroke_reach * length, TUNING.stroke_max_change
        smoothed = np.empty_like(plane)
        rim = int(reach) + 1
        padded = cast("Floats", cv2.copyMakeBorder(plane, rim, rim, rim, rim, cv2.BORDER_REPLICATE))
        _average_along(padded, self._cosine, self._sine, self.coherence, reach, smoothed)
        blurred, texture = (
            resized_like(it, plane) for it in (gaussian(halved(smoothed), 0.85), texture)
        )
        _blend(smoothed.ravel(), blurred.ravel(), texture.ravel(), plane.ravel(), most)
        return smoothed


@kernel
def _blend(smoothed: Floats, blurred: Floats, share: Floats, plane: Floats, most: float) -> None:
    limit = np.float32(most)
    for p in range(smoothed.size):
        change = smoothed[p] + share[p] * (blurred[p] - smoothed[p]) - plane[p]
        smoothed[p] = plane[p] + min(max(change, -limit), limit)


@kernel
def _average_along(
    padded: Floats, cosine: Floats, sine: Floats, coherence: Floats, reach: float, out: Floats
) -> None:
    height, width = out.shape
    margin, stride = (padded.shape[0] - height) // 2, padded.shape[1]
    flat = padded.ravel()
    steps = np.zeros((3, width // 2 + 1), np.int32)
    for y in range(height):
        if y % 2 == 0 and y // 2 < coherence.shape[0]:
            cos, sin, length = cosine[y // 2], sine[y // 2], coherence[y // 2]
            for x in range(length.size):
                # Half-angle formulas give the tangent, already scaled by the root of coherence.
                dy = reach * np.sqrt(max(length[x] + cos[x], 0) / 2)
                dx = -np.copysign(reach * np.sqrt(max(length[x] - cos[x], 0) / 2), sin[x])
                for tap in range(3):
                    share = (tap + 1) / 3
                    steps[tap, x] = np.rint(dy * share) * stride + np.rint(dx * share)
        first = (y + margin) * stride + margin
        for x in range(width):
            total = flat[np.uint64(first + x)]
            for tap in range(3):
                step = steps[tap, x >> 1]
                total += flat[np.uint64(first + x + step)] + flat[np.uint64(first + x - step)]
            out[y, x] = total * np.float32(1 / 7)
