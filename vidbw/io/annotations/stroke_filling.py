"""Turn outlines drawn by hand into the areas that they enclose."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from vidbw.frames import Mask
from vidbw.imaging import dilate
from vidbw.io.annotations.tuning import TUNING
from vidbw.outlines import Ids

_AROUND = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
"""A pixel's neighbours, clockwise from the one above."""
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_SQUARE = np.ones((3, 3), np.uint8)


def fill_strokes(strokes: Mask) -> tuple[Mask, Mask]:
    """Return what the strokes enclose, up to their middles, and the strokes that enclose nothing.

    Ends that face each other are joined, and what is still open is thickened until it closes. The
    picture's edge closes an outline too, and an outline inside another is a hole. Patches that
    are painted solid count as they are.
    """
    if not strokes.any():
        return strokes, strokes
    depths = _distance_inside(strokes)[strokes]
    thickness = 2 * float(np.quantile(depths, TUNING.thickness_quantile))
    widest = max(TUNING.max_gap_floor, TUNING.max_gap * float(np.hypot(*strokes.shape)))
    strokes = _close_gaps(strokes, widest, thickness)
    inside = _solid_patches(strokes)
    strokes &= ~inside
    unclosed, clearance = strokes.copy(), _distance_inside(~strokes)
    for radius in np.geomspace(0.5, widest / 2, 7):
        if not unclosed.any():
            break
        regions = _grow_regions(clearance > radius, strokes)
        # Thickening also shuts the bays of closed outlines; only unclosed strokes add anything.
        around = np.bincount(regions[unclosed], minlength=regions.max() + 1)
        is_new = 2 * around > np.bincount(regions[strokes], minlength=len(around))
        inside |= (_touches_background(regions) & is_new)[regions]
        unclosed &= _distance_inside(~inside) > thickness + 1
    # Along a thin limb, the lines of its two sides run together into a broader one.
    attached = ndimage.binary_propagation(inside & strokes, _SQUARE, strokes)
    inside |= attached & (_distance_inside(strokes) > thickness / 2)
    return inside, unclosed & (_distance_inside(~inside) > thickness + 1)


def border_pixels(image: np.ndarray) -> np.ndarray:
    """Return the values in an image's first and last rows and columns."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def flat_pixels(values: np.ndarray) -> Mask:
    """Return where a pixel equals all its neighbours. Values may have up to 24 bits."""
    return np.asarray(cv2.morphologyEx(values.astype(np.float32), cv2.MORPH_GRADIENT, _SQUARE) == 0)


def _distance_inside(mask: Mask) -> np.ndarray:
    distances = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.asarray(np.minimum(distances, max(mask.shape)))


def _solid_patches(strokes: Mask) -> Mask:
    pieces, count = ndimage.label(ndimage.binary_fill_holes(strokes), _SQUARE)
    radius = np.zeros(count + 1)
    np.maximum.at(radius, pieces[strokes], _distance_inside(strokes)[strokes])
    area, inked = np.bincount(pieces.ravel()), np.bincount(pieces.ravel(), strokes.ravel())
    is_compact = (radius >= TUNING.solid_radius) & (area < TUNING.max_solid_area * radius**2)
    is_solid = is_compact & (inked > TUNING.solid_ink * area)
    return np.asarray(is_solid[pieces] & strokes)


def _grow_regions(seeds: Mask, strokes: Mask) -> Ids:
    """Grow each seed until it meets another: first between the strokes, then into them."""
    regions = ndimage.label(seeds)[0].astype(np.float32)
    for room in ~strokes, np.ones_like(strokes):
        waiting = np.flatnonzero(room & (regions == 0))
        while (grown := cv2.dilate(regions, _CROSS).ravel()[waiting]).any():
            regions.flat[waiting] = grown
            waiting = waiting[grown == 0]
    return np.asarray(regions, np.int32)


def _touches_background(regions: Ids) -> Mask:
    """For each region, whether it borders the one that has most of the image's border."""
    boundary = ~flat_pixels(regions)
    background = regions == np.bincount(border_pixels(regions)).argmax()
    shared = dilate(background, 1) & ~background
    lengths = [np.bincount(regions[at], minlength=regions.max() + 1) for at in (shared, boundary)]
    return np.asarray(lengths[0] > TUNING.outer_boundary * lengths[1])


def _close_gaps(strokes: Mask, widest: float, thickness: float) -> Mask:
    """Join the ends of strokes that point at each other, up to `widest` pixels apart."""
    reach = round(thickness) + 4
    skeleton = _skeleton(np.pad(strokes, reach))
    points = np.argwhere(skeleton)
    neighbours, crossings = _neighbours(skeleton, points)
    ends = points[(crossings == 1) & (neighbours.sum(axis=0) <= 2)]
    directions = [_direction(skeleton, end, reach) for end in ends]
    bridges = []
    for one, other in KDTree(ends).query_pairs(widest + thickness):
        gap = ends[other] - ends[one]
        length = np.hypot(*gap)
        facing = directions[one] @ gap / length, -directions[other] @ gap / length
        if min(facing) > TUNING.min_end_cosine and sum(facing) > TUNING.min_cosine_sum:
            bridges.append((length / sum(facing), one, other))
    joined, used = strokes.astype(np.uint8), set[int]()
    for _, *pair in sorted(bridges):
        if used.isdisjoint(pair):
            used.update(pair)
            start, stop = (ends[pair, ::-1] - reach).tolist()
            cv2.line(joined, start, stop, 1)
    return joined.astype(bool)


def _skeleton(lines: Mask) -> Mask:
    """Zhang and Suen's thinning, in place. The lines must not touch the array's edge."""
    while True:
        before = np.count_nonzero(lines)
        for turn in 0, 4:
            points = np.argwhere(lines)
            neighbours, crossings = _neighbours(lines, points)
            count = neighbours.sum(axis=0)
            north, east, south, west = np.roll(neighbours, turn, axis=0)[::2]
            spare = (
                (count >= 3) & (count <= 6) & (crossings == 1) & ~(east & south & (north | west))
            )
            lines[*points[spare].T] = False
        if np.count_nonzero(lines) == before:
            return lines


def _neighbours(lines: Mask, points: np.ndarray) -> tuple[Mask, np.ndarray]:
    """Each point's neighbours, and its crossing number: how many separate runs they form."""
    neighbours = np.array([lines[*(points + step).T] for step in _AROUND])
    return neighbours, (neighbours > np.roll(neighbours, 1, axis=0)).sum(axis=0)


def _direction(skeleton: Mask, end: np.ndarray, reach: int) -> np.ndarray:
    y, x = end - reach
    pieces, _ = ndimage.label(skeleton[y:, x:][: 2 * reach + 1, : 2 * reach + 1], _SQUARE)
    direction = reach - np.argwhere(pieces == pieces[reach, reach]).mean(axis=0)
    return np.asarray(direction / max(np.hypot(*direction), 1e-6))
