"""Tell a thing that is there from the ghost of one that has gone.

Both differ from the empty scene. The picture that holds the thing has an edge along the border.
"""

import cv2
import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.tracking.segmentation.imaging import difference, grown, shrunk

_SQUARE = np.ones((3, 3), np.uint8)


def presence(pixels: Pixels, empty: Pixels, piece: Mask, others: Mask) -> float:
    """From 0, if only `empty` has an edge around the piece, to 1, if only `pixels` has.

    Where the piece touches `others`, its border says nothing.
    """
    border = grown(piece, 1) & ~shrunk(piece, 1) & ~grown(others & ~piece, 2)
    if border.sum() < 12:
        return 0.5
    now, then = (
        difference(cv2.dilate(picture, _SQUARE), cv2.erode(picture, _SQUARE))[border]
        for picture in (pixels, empty)
    )
    new, lost = np.maximum(now - then, 0).mean(), np.maximum(then - now, 0).mean()
    return float((new + 1) / (new + lost + 2))
