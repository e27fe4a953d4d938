"""Tell an object from a ghost: the hole left by something that is wrongly in the background.

Both differ from the background image. The image that holds the thing has an edge along the border.
"""

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import box_blur, colour_difference, dilate, erode


def edge_ratio(
    pixels: Pixels, background: Pixels, region: Mask, others: Mask, prior: float = 1
) -> float:
    """Return from 0, if only `background` has an edge around the region, to 1, if only `pixels`.

    Where the region touches `others`, its border is left out. A very short border, or edges of
    about `prior` grey levels or less, leave the answer near a half.
    """
    inner = erode(region, 1)
    outer = ~dilate(region | others, 1)
    border = region & ~inner & dilate(inner, 1) & dilate(outer, 2)
    if border.sum() < 12:
        return 0.5
    # Means on either side, because a plain coat also wipes out the fine edges of a hedge.
    now, before = (
        colour_difference(_local_mean(image, inner), _local_mean(image, outer))[border]
        for image in (pixels, background)
    )
    gained, lost = np.maximum(now - before, 0).mean(), np.maximum(before - now, 0).mean()
    return float((gained + prior) / (gained + lost + 2 * prior))


def _local_mean(image: Pixels, mask: Mask) -> Floats:
    weight = mask.astype(np.float32)
    return box_blur(image * weight[..., None], 3) / (box_blur(weight, 3)[..., None] + 1e-6)
