"""Turn outlines drawn by hand into the areas that they enclose."""

import cv2
import numpy as np
from scipy import ndimage

from vidbw.frames import Mask
from vidbw.io.annotations.gaps import bridged
from vidbw.outlines import Ids

_WIDEST_GAP = 0.02
"""Of the picture's diagonal."""
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_SQUARE = np.ones((3, 3), np.uint8)


def enclosed(strokes: Mask) -> tuple[Mask, Mask]:
    """Return what the strokes enclose, up to their middles, and the strokes that enclose nothing.

    Ends that face each other are joined, and what is still open is thickened until it closes. The
    picture's edge closes an outline too, and an outline inside another is a hole. Patches that
    are painted solid count as they are.
    """
    if not strokes.any():
        return strokes, strokes
    thickness = 2 * float(np.quantile(_depth(strokes)[strokes], 0.8))
    widest = max(12.0, _WIDEST_GAP * float(np.hypot(*strokes.shape)))
    strokes = bridged(strokes, widest, thickness)
    inside = _solid_patches(strokes)
    strokes &= ~inside
    loose, clearance = strokes.copy(), _depth(~strokes)
    for radius in np.geomspace(0.5, widest / 2, 7):
        if not loose.any():
            break
        regions = _territories(clearance > radius, strokes)
        # Thickening also seals the bays of closed outlines; only loose strokes add anything.
        loose_around = np.bincount(regions[loose], minlength=regions.max() + 1)
        is_new = 2 * loose_around > np.bincount(regions[strokes], minlength=len(loose_around))
        inside |= (_beside_ground(regions) & is_new)[regions]
        loose &= _depth(~inside) > thickness + 1
    # Along a thin limb, the lines of its two sides run together into a broader one.
    attached = ndimage.binary_propagation(inside & strokes, _SQUARE, strokes)
    inside |= attached & (_depth(strokes) > thickness / 2)
    return inside, loose & (_depth(~inside) > thickness + 1)


def _depth(mask: Mask) -> np.ndarray:
    distances = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.asarray(np.minimum(distances, max(mask.shape)))


def _solid_patches(strokes: Mask) -> Mask:
    pieces, count = ndimage.label(ndimage.binary_fill_holes(strokes), _SQUARE)
    radius = np.zeros(count + 1)
    np.maximum.at(radius, pieces[strokes], _depth(strokes)[strokes])
    area, inked = np.bincount(pieces.ravel()), np.bincount(pieces.ravel(), strokes.ravel())
    is_solid = (radius >= 6) & (area < 40 * radius**2) & (inked > 0.9 * area)
    return np.asarray(is_solid[pieces] & strokes)


def _territories(seeds: Mask, strokes: Mask) -> Ids:
    """Grow each seed until it meets another: first between the strokes, then into them."""
    regions = ndimage.label(seeds)[0].astype(np.float32)
    for room in ~strokes, np.ones_like(strokes):
        waiting = np.flatnonzero(room & (regions == 0))
        while (grown := cv2.dilate(regions, _CROSS).ravel()[waiting]).any():
            regions.flat[waiting] = grown
            waiting = waiting[grown == 0]
    return np.asarray(regions, np.int32)


def _beside_ground(regions: Ids) -> Mask:
    """For each region, whether it borders the ground: the one with most of the picture's edge."""
    edge = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    ground = np.bincount(edge).argmax()
    rim = cv2.morphologyEx(regions.astype(np.float32), cv2.MORPH_GRADIENT, _SQUARE) > 0
    is_ground = (regions == ground).astype(np.uint8)
    shore = cv2.dilate(is_ground, _SQUARE) > is_ground
    lengths = [np.bincount(regions[line], minlength=regions.max() + 1) for line in (shore, rim)]
    return np.asarray(lengths[0] > 0.15 * lengths[1])
