"""Make ink that can be cut out of a sheet.

The paper is rebuilt as the trail of a disc as wide as the thinnest feature allowed. The places
where that disc's centre may stand are the core. Paper made so is nowhere thinner than the disc,
and if the core is in one piece, no neck of the sheet is thinner either.
"""

import math

import cv2
import numpy as np

from vidbw.curves.bridges import join_islands
from vidbw.curves.centrelines import thin
from vidbw.curves.pieces import components, split_at_necks, without_small
from vidbw.curves.tracing import checked_mask, drift
from vidbw.errors import UsageError
from vidbw.frames import Floats, Mask

# Of the picture's longer side: 1.2 mm on a stencil 200 mm long.
_DEFAULT_FEATURE = 0.006
# Paper of at least this share of the minimum is widened. Thinner paper is cut away.
_WORTH_WIDENING = 0.35
# A part that hangs by a neck of fewer bridge widths than this is braced like an island.
_FIRM_NECK = 3
# A plan needs no more pixels than this, as long as the thinnest feature spans so many.
_PLANNED_PIXELS, _PLANNED_FEATURE = 3e6, 10


def make_stencil(
    ink: Mask, min_feature: float | None = None, *, bridges: bool = True, smoothing: float = 1.0
) -> Mask:
    """Change the ink (True, cut away) so that no paper is thinner than `min_feature` pixels.

    The paper gains a frame. With `bridges` it is also one connected piece. Both still hold for
    the curves that `trace_regions` makes of the result, up to the given `smoothing`.
    """
    ink = checked_mask(ink)
    if min_feature is None:
        min_feature = max(1.0, _DEFAULT_FEATURE * max(ink.shape))
    if not 0 < min_feature <= min(ink.shape):
        raise UsageError(
            f"min_feature is {min_feature:g} pixels, but must be above 0 and fit in the picture "
            f"({ink.shape[1]}x{ink.shape[0]})"
        )
    # The odd hundredth keeps the radius off the distances that pixels can have.
    radius = min_feature / 2 + drift(smoothing) + 0.01
    frame = math.ceil(2 * radius)
    paper = np.ones_like(ink)
    paper[frame:-frame, frame:-frame] = ~ink[frame:-frame, frame:-frame]

    core = _planned_core(_distance_to(~paper), radius, min_feature, bridges)
    # Bridges and widening leave crumbs of ink, too small to cut.
    paper = ~without_small(~_near(core, radius), radius**2)
    core = ~_near(~paper, radius)
    if bridges:
        pieces = components(core)
        core = pieces == pieces[0, 0]
    return ~_near(core, radius)


def _planned_core(depth: Floats, radius: float, min_feature: float, bridges: bool) -> Mask:
    """The core with its lines and bridges. In a large picture those are found on a coarser grid."""
    step = min(
        int(min_feature / _PLANNED_FEATURE), math.ceil(math.sqrt(depth.size / _PLANNED_PIXELS))
    )
    if step > 1:
        plan = _planned_core(
            depth[::step, ::step] / np.float32(step), radius / step, min_feature / step, bridges
        )
        # The plan's middles keep it in one piece, and the borders come from the picture itself.
        kept, middles = (_enlarged(each, step, depth) for each in (_near(plan, 2), thin(plan)))
        return np.asarray(middles | (kept & (depth >= radius)))
    core = _widened_core(depth, radius, _WORTH_WIDENING * min_feature / 2)
    if not bridges:
        return core
    broad = without_small(depth >= _FIRM_NECK * radius, (_FIRM_NECK * 2 * radius) ** 2)
    return join_islands(split_at_necks(core, broad), radius)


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
    # The middle of a mere corner ends soon after it leaves the disc's trail.
    outside = middles & ~_near(core, 2 * radius)
    lines = components(middles & ~core)
    saved = np.bincount(lines[outside], minlength=lines.max() + 1) >= radius
    return np.asarray(core | saved[lines])


def _near(mask: Mask, radius: float) -> Mask:
    return _distance_to(mask) < radius


def _distance_to(mask: Mask) -> Floats:
    distance = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distance, np.float32)
