"""Sub-pixel borders as a signed distance field, and their anti-aliased drawing at any size."""

import math

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import gaussian, resize
from vidbw.kernels import kernel

LEVELS_PER_PIXEL = 100.0
"""Of the 8-bit plane that is enlarged, for a distance of one working pixel."""


def border_distance(inside: Mask, margin: Floats | None) -> Floats:
    """Return each pixel's distance to the border: positive inside, and at most 1 pixel.

    The border lies where `margin` crosses zero or, without one, midway between pixels.
    """
    distance = np.empty(inside.shape, np.float32)
    signed = np.zeros(np.add(inside.shape, 2), np.float32)
    _sign_by(inside, np.ones_like(distance) if margin is None else margin, signed)
    _measure_distance(signed, distance)
    return distance


def coverage(distance: Floats, size: Size, *, binary: bool) -> Pixels:
    """Return how much of each pixel of a picture of `size` is inside: 0 to 255."""
    return antialiased(enlarged(distance, size), distance, binary=binary)


def enlarged(distance: Floats, size: Size) -> Pixels:
    """Return the distances at any size, with rounded corners, as levels either side of 127.5."""
    smooth = gaussian(distance, 0.7)
    if Size.of(distance) == size:  # Unscaled, the labels stand exactly.
        smooth = np.copysign(np.maximum(smooth * np.sign(distance), np.float32(0.01)), distance)
    levels = cv2.convertScaleAbs(smooth, alpha=LEVELS_PER_PIXEL, beta=127.5)
    return resize(np.asarray(levels, np.uint8), size, "cubic")


def antialiased(levels: Pixels, distance: Floats, *, binary: bool, outside: bool = False) -> Pixels:
    """Return the coverage of the inside, or the `outside`, from `distance` and its `levels`."""
    # Blurring flattens the distance's slope a little, which the 1.25 restores.
    steepness = 1.25 * max((levels.size / distance.size) ** 0.5, 0.5) / LEVELS_PER_PIXEL
    return steepened(levels, 255 * (-steepness if outside else steepness), binary)


def steepened(levels: Pixels, slope: float, binary: bool) -> Pixels:
    """Multiply the levels' departures from 127.5 by `slope`, or by so much that two are left."""
    slope = math.copysign(256, slope) if binary else slope
    # Unlike convertScaleAbs this saturates at 0, and it is twice as fast as a table.
    return np.asarray(cv2.addWeighted(levels, slope, levels, 0, 127.5 * (1 - slope)), np.uint8)


@kernel
def _measure_distance(signed: Floats, distance: Floats) -> None:
    """`signed` has a rim of one pixel. The nearest crossing is towards the boldest opposite one."""
    for y in range(len(distance)):
        above, row, below, out = signed[y], signed[y + 1], signed[y + 2], distance[y]
        for x in range(out.size):
            own = row[x + 1]
            low = min(min(above[x + 1], below[x + 1]), min(row[x], row[x + 2]))
            high = max(max(above[x + 1], below[x + 1]), max(row[x], row[x + 2]))
            opposite = max(-low if own > 0 else high, np.float32(0))
            out[x] = np.copysign(max(abs(own) / (abs(own) + opposite), np.float32(0.02)), own)


@kernel
def _sign_by(inside: Mask, margin: Floats, signed: Floats) -> None:
    for y in range(len(inside)):
        sides, row, out = inside[y], margin[y], signed[y + 1, 1:]
        for x in range(row.size):
            size = abs(row[x]) + np.float32(1e-6)
            out[x] = size if sides[x] else -size
