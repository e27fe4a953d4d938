"""Make ink that can be cut out of a sheet.

The paper is rebuilt by a morphological opening, with a disc as wide as the thinnest feature
allowed. The erosion, where that disc's centre may stand, is the core. Paper made so is nowhere
thinner than the disc, and if the core is in one piece, no neck of the sheet is thinner either.
"""

import math

import cv2
import numpy as np

from vidbw.curves.bridges import join_islands
from vidbw.curves.centrelines import thin
from vidbw.curves.tracing import checked_mask, drift
from vidbw.curves.tuning import TUNING
from vidbw.errors import UsageError
from vidbw.frames import Floats, Mask, Size
from vidbw.imaging import area_opening, label_components


def make_stencil(
    ink: Mask, min_feature: float | None = None, *, bridges: bool = True, smoothing: float = 1.0
) -> Mask:
    """Change the ink so that it can be cut out of a sheet. The paper gains a frame.

    Args:
        ink: A boolean picture, True where the sheet is cut away.
        min_feature: The thinnest paper to leave, in pixels. By default, 0.6% of the longer side.
        bridges: Whether to tie every island to the frame, so that the sheet is one piece.
        smoothing: The most with which `trace_regions` may trace the result and keep these promises.

    Returns:
        The new ink, of the same shape.

    Raises:
        UsageError: The ink is not a boolean picture, or a number is out of range.
    """
    ink = checked_mask(ink)
    if min_feature is None:
        min_feature = max(1.0, TUNING.default_feature * max(ink.shape))
    if not 0 < min_feature <= min(ink.shape):
        raise UsageError(
            f"min_feature is {min_feature:g} pixels, but must be above 0 and fit in the picture "
            f"({Size.of(ink)})"
        )
    # The odd hundredth keeps the radius off the distances that pixels can have.
    radius = min_feature / 2 + drift(smoothing) + 0.01
    frame = math.ceil(2 * radius)
    paper = np.ones_like(ink)
    paper[frame:-frame, frame:-frame] = ~ink[frame:-frame, frame:-frame]

    core = _planned_core(_distance_to(~paper), radius, min_feature, bridges)
    # Bridges and widening leave crumbs of ink, too small to cut.
    paper = ~area_opening(~_near(core, radius), radius**2)
    core = ~_near(~paper, radius)
    if bridges:
        pieces = label_components(core)
        core = pieces == pieces[0, 0]
    return ~_near(core, radius)


def _planned_core(depth: Floats, radius: float, min_feature: float, bridges: bool) -> Mask:
    """The core with its lines and bridges. In a large picture those are found on a coarser grid."""
    wanted = math.ceil(math.sqrt(depth.size / TUNING.plan_pixels))
    step = min(int(min_feature / TUNING.plan_feature), wanted)
    if step > 1:
        plan = _planned_core(
            depth[::step, ::step] / np.float32(step), radius / step, min_feature / step, bridges
        )
        # The plan's middles keep it in one piece, and the borders come from the picture itself.
        kept, middles = (_enlarged(each, step, depth) for each in (_near(plan, 2), thin(plan)))
        return np.asarray(middles | (kept & (depth >= radius)))
    core = _widened_core(depth, radius, TUNING.widen_from * min_feature / 2)
    return join_islands(core, depth, radius) if bridges else core


def _enlarged(mask: Mask, step: int, like: Floats) -> Mask:
    """Give each pixel the value of the nearest point of the coarse grid."""
    rows, columns = (
        np.minimum((np.arange(side) + step // 2) // step, coarse - 1)
        for side, coarse in zip(like.shape, mask.shape, strict=True)
    )
    return np.asarray(mask.take(columns, axis=1).take(rows, axis=0))


def _widened_core(depth: Floats, radius: float, least_radius: float) -> Mask:
    """The core, and the middles of the lines of paper that are too thin for it but worth saving."""
    core = depth >= radius
    middles = thin(depth > 0) & (depth >= least_radius + 0.5)
    # The middle of a mere corner ends soon after it leaves the opening.
    outside = middles & ~_near(core, 2 * radius)
    lines = label_components(middles & ~core)
    saved = np.bincount(lines[outside], minlength=lines.max() + 1) >= radius
    return np.asarray(core | saved[lines])


def _near(mask: Mask, radius: float) -> Mask:
    return _distance_to(mask) < radius


def _distance_to(mask: Mask) -> Floats:
    distance = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distance, np.float32)
