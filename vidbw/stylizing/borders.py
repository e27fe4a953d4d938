"""Sub-pixel borders as a signed distance field, and their anti-aliased drawing at any size."""

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import gaussian, resize
from vidbw.kernels import kernel

_LEVELS = 100  # of the 8-bit plane that is enlarged, for a distance of one working pixel


def border_distance(inside: Mask, margin: Floats | None) -> Floats:
    """Return each pixel's distance to the border: positive inside, and at most 1 pixel.

    The border lies where `margin` crosses zero or, without one, midway between pixels.
    """
    distance = np.empty(inside.shape, np.float32)
    _measure_distance(inside, np.ones_like(distance) if margin is None else margin, distance)
    return distance


def coverage(distance: Floats, size: Size, *, binary: bool, outside: bool = False) -> Pixels:
    """Return how much of each pixel of a picture of `size` is inside, or `outside`: 0 to 255."""
    smooth = gaussian(distance, 0.7)
    if Size.of(distance) == size:  # Unscaled, the labels stand exactly.
        smooth = np.copysign(np.maximum(smooth * np.sign(distance), np.float32(0.01)), distance)
    levels = resize(cv2.convertScaleAbs(smooth, alpha=_LEVELS, beta=127.5), size, "cubic")
    # Blurring flattens the distance's slope a little, which the 1.25 restores.
    steepness = 1.25 * max((levels.size / distance.size) ** 0.5, 0.5) / _LEVELS
    ramp = (np.arange(256) - 127.5) * (np.inf if binary else steepness) + 0.5
    table = np.rint(255 * ramp.clip(0, 1)).astype(np.uint8)
    return np.asarray(cv2.LUT(levels, ~table if outside else table), np.uint8)


@kernel
def _measure_distance(inside: Mask, margin: Floats, distance: Floats) -> None:
    height, width = inside.shape
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            left, right, here = max(x - 1, 0), min(x + 1, width - 1), inside[y, x]
            nearest = 1.0
            if (
                (inside[up, x] != here)
                | (inside[down, x] != here)
                | (inside[y, left] != here)
                | (inside[y, right] != here)
            ):
                own = abs(margin[y, x]) + 1e-6
                for row, column in ((up, x), (down, x), (y, left), (y, right)):
                    if inside[row, column] != here:
                        nearest = min(nearest, own / (own + abs(margin[row, column]) + 1e-6))
                nearest = max(nearest, 0.02)
            distance[y, x] = nearest if here else -nearest
