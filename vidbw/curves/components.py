"""The connected components of a stencil's core: islands, and large parts that hang by a neck."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Mask
from vidbw.kernels import kernel

Pieces: TypeAlias = NDArray[np.int32]
"""A picture of piece numbers, from 1. The rest is 0."""


def components(mask: Mask) -> Pieces:
    """Return the 8-connected components, numbered from 1."""
    return np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.int32)


def without_small(mask: Mask, least_area: float) -> Mask:
    """Return the mask less its components of under `least_area` pixels."""
    pieces = components(mask)
    return np.asarray(mask & (np.bincount(pieces.ravel()) >= least_area)[pieces])


def split_at_necks(core: Mask, broad: Mask) -> Pieces:
    """Give each pixel of the core to the nearest broad part, going by way of the core."""
    seeds = np.ones_like(broad)  # The frame is one part, with all that touches it.
    seeds[1:-1, 1:-1] = broad[1:-1, 1:-1]
    pieces = components(seeds)
    _spread(core, pieces, np.empty(np.count_nonzero(core | seeds), np.int32))
    rest = core & (pieces == 0)
    pieces[rest] = components(rest)[rest] + pieces.max()
    return pieces


@kernel
def _spread(core: Mask, pieces: Pieces, queue: NDArray[np.int32]) -> None:
    height, width = core.shape
    done = end = 0
    for y in range(height):
        for x in range(width):
            if pieces[y, x]:
                queue[end] = y * width + x
                end += 1
    while done < end:
        y, x = queue[done] // width, queue[done] % width
        done += 1
        for row in range(max(0, y - 1), min(height, y + 2)):
            for column in range(max(0, x - 1), min(width, x + 2)):
                if core[row, column] and not pieces[row, column]:
                    pieces[row, column] = pieces[y, x]
                    queue[end] = row * width + column
                    end += 1
