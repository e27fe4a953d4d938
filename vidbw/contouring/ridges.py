"""The ridges of a strength map: thin curves, with a direction and a position between pixels."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Doubles, Floats, Indices, Mask, Pixels, Size
from vidbw.imaging import gaussian
from vidbw.kernels import kernel


@dataclass(frozen=True)
class Ridges:
    size: Size
    """The working picture's."""
    pixels: Indices
    """Indices into the flattened picture."""
    points: Floats
    """(4, n): x, y, and the x and y of the unit normal."""

    def only(self, chosen: Mask) -> "Ridges":
        """Return the points for which `chosen` is True."""
        return Ridges(self.size, self.pixels[chosen], self.points[:, chosen])

    def painted(self, values: NDArray[Any]) -> Pixels:
        """Return a picture of the working size, with a value at each point and 0 elsewhere."""
        plane = np.zeros(self.size.shape, np.uint8)
        plane.ravel()[self.pixels] = values
        return plane

    def sample(self, planes: Floats, across: float = 0, along: float = 0) -> Floats:
        """Read a plane, or a stack of them, at an offset from each point.

        The planes cover the picture at any resolution; the offset is in the picture's pixels.
        """
        *layers, height, width = planes.shape
        stack = planes.reshape(-1, height, width)
        place = np.array([across, along, width / self.size[0], height / self.size[1]], np.float32)
        out = np.empty((len(stack), len(self.pixels)), np.float32)
        _sample(stack, self.points, place, out)
        return out if layers else out[0]


def find_ridges(strength: Floats, floor: float) -> Ridges:
    """Return the pixels above `floor` that are maxima across their own curve."""
    smooth = gaussian(strength, 1.5)
    hessian = tuple(np.asarray(cv2.Sobel(smooth, -1, 2 - dy, dy), np.float32) for dy in range(3))
    found = np.empty((strength.size, 4), np.float32)
    pixels = np.empty(strength.size, np.int64)
    count = _suppress_non_maxima(np.pad(strength, 1, "edge"), hessian, floor, pixels, found)
    return Ridges(Size.of(strength), pixels[:count].copy(), found[:count].T.copy())


def draw_ridges(ridges: Ridges, strengths: Floats, size: Size) -> Pixels:
    """Draw the curves, one pixel wide and 255 at strength 1, on a picture of any larger size."""
    greys = np.rint(255 * strengths.clip(0, 1)).astype(np.uint8)
    if size == ridges.size:
        return ridges.painted(greys)
    picture = np.zeros(size.shape, np.uint8)
    numbers = np.full(ridges.size.shape, -1, np.int32)
    numbers.ravel()[ridges.pixels] = np.arange(len(greys))
    large, small = np.array([size, ridges.size])[..., None]
    places = ((ridges.points[:2] + 0.5) * large / small - 0.5).clip(0, large - 1)
    _join_neighbours(np.pad(numbers, 1, constant_values=-1), places, greys, picture)
    return picture


@kernel
def _join_neighbours(
    numbers: NDArray[np.int32], places: Doubles, greys: Pixels, picture: Pixels
) -> None:
    for y in range(1, len(numbers) - 1):
        for x in range(1, numbers.shape[1] - 1):
            start = numbers[y, x]
            if start < 0:
                continue
            for dy, dx in ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1)):
                end = numbers[y + dy, x + dx]
                # A diagonal beside a corner would close a triangle.
                if end < 0 or (dx and dy and max(numbers[y + 1, x], numbers[y, x + dx]) >= 0):
                    continue
                run, rise = places[0, end] - places[0, start], places[1, end] - places[1, start]
                steps = int(max(abs(run), abs(rise))) + 1
                for step in range(steps + 1):
                    column = int(places[0, start] + run * step / steps + 0.5)
                    row = int(places[1, start] + rise * step / steps + 0.5)
                    picture[row, column] = max(picture[row, column], min(greys[start], greys[end]))


@kernel
def _sample(planes: Floats, points: Floats, place: Floats, out: Floats) -> None:
    across, along, x_scale, y_scale = place[0], place[1], place[2], place[3]
    half, zero = np.float32(0.5), np.float32(0)
    right, bottom = planes.shape[2] - 1, planes.shape[1] - 1
    for i in range(points.shape[1]):
        nx, ny = points[2, i], points[3, i]
        x = (points[0, i] + across * nx - along * ny + half) * x_scale - half
        y = (points[1, i] + across * ny + along * nx + half) * y_scale - half
        x, y = min(max(x, zero), np.float32(right)), min(max(y, zero), np.float32(bottom))
        x0, y0 = np.uint32(x), np.uint32(y)
        x1, y1 = np.uint32(min(x0 + 1, right)), np.uint32(min(y0 + 1, bottom))
        x, y = x - np.float32(x0), y - np.float32(y0)
        for c in range(len(planes)):
            upper = planes[c, y0, x0] + x * (planes[c, y0, x1] - planes[c, y0, x0])
            lower = planes[c, y1, x0] + x * (planes[c, y1, x1] - planes[c, y1, x0])
            out[c, i] = upper + y * (lower - upper)


@kernel
def _suppress_non_maxima(
    padded: Floats, hessian: tuple[Floats, ...], floor: float, pixels: Indices, found: Floats
) -> int:
    xx, xy, yy = hessian
    count = 0
    height, width = xx.shape
    for y in range(height):
        for x in range(width):
            here = padded[y + 1, x + 1]
            if here <= floor:
                continue
            # The normal is the direction in which the map curves down most.
            skew, shear = yy[y, x] - xx[y, x], -2 * xy[y, x]
            cosine = skew / (np.sqrt(skew * skew + shear * shear) + 1e-20)
            nx, ny = np.sqrt(max(1 + cosine, 0) / 2), np.sqrt(max(1 - cosine, 0) / 2)
            down = 1 if shear >= 0 else -1
            sides = 0.0, 0.0
            for sign in (1, -1):
                row, column = y + 1 + sign * down, x + 1 + sign
                level = here + nx * (padded[y + 1, column] - here)
                beyond = padded[row, x + 1] + nx * (padded[row, column] - padded[row, x + 1])
                sides = sides[1], level + ny * (beyond - level)
            ahead, behind = sides
            bend = 2 * here - ahead - behind
            shift = (ahead - behind) / (2 * bend)
            # A crest midway between two pixels goes to the upper or left one. The slight overlap
            # keeps it from slipping between them, which would break the line.
            if bend > 1e-5 and -0.49 < (shift * down if ny > nx else shift) < 0.52:
                pixels[count] = y * width + x
                found[count, 0], found[count, 1] = x + shift * nx, y + shift * ny * down
                found[count, 2], found[count, 3] = nx, ny * down
                count += 1
    return count
