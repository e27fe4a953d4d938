"""Join the ends of strokes that point at each other across a gap."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from vidbw.frames import Mask

_AROUND = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
"""A pixel's neighbours, clockwise from the one above."""


def bridged(strokes: Mask, widest: float, thickness: float) -> Mask:
    reach = round(thickness) + 4
    middles = _thinned(np.pad(strokes, reach))
    points = np.argwhere(middles)
    neighbours, turns = _surroundings(middles, points)
    ends = points[(turns == 1) & (neighbours.sum(axis=0) <= 2)]
    headings = [_heading(middles, end, reach) for end in ends]
    bridges = []
    for one, other in KDTree(ends).query_pairs(widest + thickness):
        gap = ends[other] - ends[one]
        length = np.hypot(*gap)
        facing = headings[one] @ gap / length, -headings[other] @ gap / length
        if min(facing) > -0.2 and sum(facing) > 0.6:
            bridges.append((length / sum(facing), one, other))
    joined, used = strokes.astype(np.uint8), set[int]()
    for _, *pair in sorted(bridges):
        if used.isdisjoint(pair):
            used.update(pair)
            start, stop = (ends[pair, ::-1] - reach).tolist()
            cv2.line(joined, start, stop, 1)
    return joined.astype(bool)


def _thinned(lines: Mask) -> Mask:
    """Zhang and Suen's thinning, in place. The lines must not touch the array's edge."""
    while True:
        before = np.count_nonzero(lines)
        for turn in 0, 4:
            points = np.argwhere(lines)
            neighbours, turns = _surroundings(lines, points)
            count = neighbours.sum(axis=0)
            north, east, south, west = np.roll(neighbours, turn, axis=0)[::2]
            spare = (count >= 3) & (count <= 6) & (turns == 1) & ~(east & south & (north | west))
            lines[*points[spare].T] = False
        if np.count_nonzero(lines) == before:
            return lines


def _surroundings(lines: Mask, points: np.ndarray) -> tuple[Mask, np.ndarray]:
    """Each point's neighbours, and how many separate runs they form."""
    neighbours = np.array([lines[*(points + step).T] for step in _AROUND])
    return neighbours, (neighbours > np.roll(neighbours, 1, axis=0)).sum(axis=0)


def _heading(middles: Mask, end: np.ndarray, reach: int) -> np.ndarray:
    y, x = end - reach
    pieces, _ = ndimage.label(middles[y:, x:][: 2 * reach + 1, : 2 * reach + 1], np.ones((3, 3)))
    heading = reach - np.argwhere(pieces == pieces[reach, reach]).mean(axis=0)
    return np.asarray(heading / max(np.hypot(*heading), 1e-6))
