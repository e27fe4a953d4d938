"""Fill holes in an image from their surroundings."""

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Size
from vidbw.imaging import resize


def inpaint(image: Floats, known: Mask) -> Floats:
    """Return the image with its `known` pixels continued smoothly over the others (push-pull)."""
    if known.all() or not known.any():
        return image
    weight = known.astype(np.float32)
    half = ((known.shape[1] + 1) // 2, (known.shape[0] + 1) // 2)
    channels = (..., *(None,) * (image.ndim - 2))
    share = cv2.resize(weight, half, interpolation=cv2.INTER_AREA)
    total = cv2.resize(image * weight[channels], half, interpolation=cv2.INTER_AREA)
    coarse = inpaint((total / np.maximum(share, 1e-6)[channels]).astype(np.float32), share > 0)
    return np.where(known[channels], image, resize(coarse, Size.of(known), "halving"))
