"""What Larabi and Robertson's two matchers share: patches, kernels and the two constraints."""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidbw.contouring.ridges import Ridges, find_ridges
from vidbw.frames import Floats, Indices, Mask, Pixels
from vidbw.imaging import gaussian

PATCH_SIZES = (3, 5, 7)
LINE_WEIGHT = 3
"""The kernel's weight on its line of interest; elsewhere it is 1."""

LEAST_STEP = 16
"""The paper's delta l: the least difference in brightness between two regions."""

_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def patches_of(grey: Pixels, side: int) -> Pixels:
    """A view of shape (height, width, side, side): the neighbourhood N(p) of every pixel."""
    return sliding_window_view(np.pad(grey, side // 2, "edge"), (side, side))


@cache
def directions(side: int) -> Indices:
    """The (x, y) end of each line d_i from a patch's centre to its rim: 8 lines in a 5x5 patch."""
    reach = side // 2
    rim = range(-reach, reach)
    return np.array([(reach, y) for y in rim] + [(-x, reach) for x in rim])


@cache
def lines_of_interest(side: int) -> Indices:
    """For each direction, the places of its line's pixels in a flattened patch."""
    reach = side // 2
    points = directions(side)[:, None] * np.linspace(-1, 1, side)[:, None]
    x, y = (np.trunc(points + 0.5 * np.sign(points)).astype(np.int64) + reach).transpose(2, 0, 1)
    return np.asarray(y * side + x)


def kernels(side: int) -> Indices:
    """The kernels K^i of equation 1, flattened."""
    lines = lines_of_interest(side)
    weights = np.ones((len(lines), side * side), np.int64)
    np.put_along_axis(weights, lines, LINE_WEIGHT, axis=1)
    return weights


def discontinuous(grey: Pixels, side: int) -> Mask:
    """Constraint 1: brightness steps between the ends of some line through the pixel."""
    patches, reach = patches_of(grey, side), side // 2
    steps = np.zeros_like(grey)
    for x, y in directions(side):
        ends = patches[..., reach + y, reach + x], patches[..., reach - y, reach - x]
        steps = np.maximum(steps, np.maximum(*ends) - np.minimum(*ends))
    return steps >= LEAST_STEP


def with_neighbours(matched: Mask) -> Mask:
    """Constraint 2: a contour pixel has another beside it."""
    return matched & (cv2.dilate(matched.view(np.uint8), _NEIGHBOURS) > 0)


def thinned(votes: Floats) -> tuple[Ridges, Floats]:
    """Gather the votes across each contour onto its middle."""
    gathered = gaussian(votes, 1) * np.float32(np.sqrt(2 * np.pi))
    ridges = find_ridges(gathered, 0.01)
    return ridges, gathered.ravel()[ridges.pixels]
