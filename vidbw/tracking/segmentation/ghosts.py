"""Tell a thing that is there from the ghost of one that has gone.

Both differ from the empty scene. The picture that holds the thing has a step along the border.
"""

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.tracking.segmentation.imaging import blurred, difference, grown, shrunk

_SHORTEST_BORDER = 12


def presence(pixels: Pixels, empty: Pixels, piece: Mask, others: Mask, doubt: float = 1) -> float:
    """From 0, if only `empty` has a step around the piece, to 1, if only `pixels` has.

    Where the piece touches `others`, its border says nothing. Steps of about `doubt` grey levels
    or less leave the answer near a half.
    """
    inner = shrunk(piece, 1)
    outer = ~grown(piece | others, 1)
    border = piece & ~inner & grown(inner, 1) & grown(outer, 2)
    if border.sum() < _SHORTEST_BORDER:
        return 0.5
    # Means on either side, because a plain coat also wipes out the fine edges of a hedge.
    now, then = (
        difference(_mean_near(picture, inner), _mean_near(picture, outer))[border]
        for picture in (pixels, empty)
    )
    new, lost = np.maximum(now - then, 0).mean(), np.maximum(then - now, 0).mean()
    return float((new + doubt) / (new + lost + 2 * doubt))


def _mean_near(picture: Pixels, mask: Mask) -> Floats:
    weight = mask.astype(np.float32)
    return blurred(picture * weight[..., None], 7) / (blurred(weight, 7)[..., None] + 1e-6)
