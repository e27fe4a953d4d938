"""The coarse picture on which objects are fitted: one colour code for each foreground cell."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Mask, Pixels
from vidbw.kernels import kernel
from vidbw.tracking.identities.shapes import Shapes

ColourGrid: TypeAlias = NDArray[np.int16]
"""A colour code where the foreground fills the cell, or else `GRAZED` or `BACKGROUND`."""
BACKGROUND, GRAZED = -2, -1

# Clothes are mostly dark and dull, so that is where the bins are narrow.
_BRIGHTNESS = np.digitize(np.arange(256), [14, 26, 42, 64, 94, 134, 188]).astype(np.int16)
_TINT = np.digitize(np.arange(-255, 256), [-26, -8, 0, 9, 27]).astype(np.int16)
_TINTS = 6
COLOURS = 8 * _TINTS * _TINTS

_CELLS_ACROSS_SMALLEST = 8
_MOST_CELLS = 300_000


def cell_step(shapes: Shapes, height: int, width: int) -> int:
    """The side of a cell in pixels: as coarse as the smallest objects allow."""
    smallest = shapes.limits[0] * min(math.sqrt(kind.width * kind.height) for kind in shapes.kinds)
    needed = math.ceil(math.sqrt(height * width / _MOST_CELLS))
    return max(needed, min(int(smallest / _CELLS_ACROSS_SMALLEST), min(height, width) // 100), 1)


def colour_grid(pixels: Pixels, mask: Mask, step: int) -> ColourGrid:
    height, width = mask.shape
    cells = np.full((-(-height // step), -(-width // step)), BACKGROUND, np.int16)
    _code_cells(pixels.reshape(height, width, -1), mask, step, np.asarray(mask.any(axis=1)), cells)
    return cells


@kernel
def _code_cells(pixels: Pixels, mask: Mask, step: int, busy_rows: Mask, cells: ColourGrid) -> None:
    height, width, channels = pixels.shape
    sums = np.zeros((cells.shape[1], 4), np.int64)
    for row in range(cells.shape[0]):
        busy = False
        for y in range(row * step, min(row * step + step, height)):
            if busy_rows[y]:
                busy = True
                for x in range(width):
                    if mask[y, x]:
                        column = x // step
                        sums[column, 0] += pixels[y, x, 0]
                        sums[column, 1] += pixels[y, x, channels // 2]
                        sums[column, 2] += pixels[y, x, channels - 1]
                        sums[column, 3] += 1
        if not busy:
            continue
        for column in range(cells.shape[1]):
            count = sums[column, 3]
            if count == 0:
                continue
            cells[row, column] = GRAZED
            if 2 * count >= step * step:
                red, green = sums[column, 0] // count, sums[column, 1] // count
                blue = sums[column, 2] // count
                grey = (red + 2 * green + blue) // 4
                code = _BRIGHTNESS[grey] * _TINTS + _TINT[255 + red - green]
                cells[row, column] = code * _TINTS + _TINT[255 + blue - (red + green) // 2]
            for channel in range(4):
                sums[column, channel] = 0
