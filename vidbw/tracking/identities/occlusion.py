"""The occlusion map: where posts, signs and walls make the mask miss what a template covers."""

from collections.abc import Sequence

import cv2
import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.tracking.identities.colour_grid import cell_step, colour_grid
from vidbw.tracking.identities.layers import Stack
from vidbw.tracking.identities.newcomers import find_newcomers
from vidbw.tracking.identities.shapes import Shapes

_FIRST_TRUST = 1.5
"""A map that is handed in counts as this many people passing."""
LEAST_GAIN = 0.6
"""A layer that fits worse than this may be in the wrong place, and teaches nothing."""

_WIDEST_GAP = 0.8
"""In object widths."""


def filled_in(obstacles: Floats, width: float) -> Floats:
    """Close narrow gaps. Whoever is behind the middle of a sign is too hidden to teach it."""
    row = np.ones((1, round(width * _WIDEST_GAP) | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(obstacles, cv2.MORPH_CLOSE, row), np.float32)


def starting_occlusion(obstacles: Floats, rows: int, columns: int) -> Floats:
    """For each cell, the chance of a miss and the number of observations behind it."""
    chances = cv2.resize(obstacles, (columns, rows), interpolation=cv2.INTER_LINEAR)
    return np.array([chances, np.full_like(chances, _FIRST_TRUST)], np.float32)


def find_obstacles(shapes: Shapes, masks: Sequence[Mask]) -> Floats:
    """Fit templates to unrelated masks, twice, so that the second round sees past the obstacles."""
    if not masks:
        return shapes.obstacles
    step = cell_step(shapes, *masks[0].shape)
    small = shapes.shrunk(step)
    pictures = [colour_grid(np.zeros(mask.shape, np.uint8), mask, step) for mask in masks]
    occlusion = starting_occlusion(shapes.obstacles, *pictures[0].shape)
    for cells in pictures + pictures:
        found, _ = find_newcomers(cells, occlusion, small, [], np.zeros(cells.shape, np.float32))
        stack = Stack(cells, occlusion, [newcomer.layer for newcomer in found])
        for index, newcomer in enumerate(found):
            stack.observe(index, 0.5 * (newcomer.gain > LEAST_GAIN))
    return np.array(occlusion[0])
