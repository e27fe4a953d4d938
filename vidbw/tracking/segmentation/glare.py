"""Tell a pool of light from a light object: the pool fades out, and the object has an edge."""

import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.imaging import box_blur, connected_components, dilate, erode, opening
from vidbw.tracking.segmentation.tuning import GLARE


def without_glare(foreground: Mask, now: Pixels, before: Pixels) -> Mask:
    """Return a region's foreground less the brightened parts whose borders are soft.

    `now` and `before` are the frame and the background, in grey.
    """
    brighter = foreground & (now > before)
    if np.count_nonzero(brighter) < GLARE.min_area:
        return foreground
    kept = foreground.copy()
    for roi, part in connected_components(opening(brighter, 1), 4, min_area=GLARE.min_area):
        border = part & ~erode(part, 1)
        others = opening(foreground[roi] & ~part, 1)
        free = border & ~dilate(others, GLARE.edge_radius + 1)
        if free.sum() <= 0.4 * border.sum():
            continue
        gain = box_blur((now[roi] + np.float32(20)) / (before[roi] + np.float32(20)) - 1, 1)
        step = dilate(gain, GLARE.edge_radius) - erode(gain, GLARE.edge_radius)
        is_sharp = step[free] > GLARE.sharp_step * np.quantile(gain[part], 0.75)
        if is_sharp.mean() < GLARE.max_sharp_share:
            kept[roi] &= ~dilate(part, 1) | others
    return kept
