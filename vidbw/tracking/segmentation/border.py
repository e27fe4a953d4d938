"""Where in a blurred edge the border runs: some people outline tightly, and the masks follow."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.tracking.segmentation.imaging import grown, softened

_NEUTRAL = 0.5
_TIGHTEST = 0.66  # about half a pixel inside the middle of the edge
_AROUND = np.ones((5, 5), np.uint8)


def fit_tightness(found: Sequence[Mask], outlined: Sequence[Mask]) -> float:
    """The tightness at which the masks found in the outlined frames best match their outlines."""

    def mistakes(tightness: float) -> int:
        return sum(
            int((((soft_mask(mask, tightness) > 127) ^ truth) & grown(truth, 3)).sum())
            for mask, truth in zip(found, outlined, strict=True)
        )

    return float(min(np.linspace(_NEUTRAL, _TIGHTEST, 5).tolist(), key=mistakes))


def soft_mask(objects: Mask, tightness: float) -> Pixels:
    """A mask whose border lies at grey 127.5, so that it stays smooth when it is enlarged."""
    soft = softened(objects.view(np.uint8) * np.uint8(255), 1.2)
    # Measured against the peak nearby, so that thin limbs survive.
    level = cv2.max(cv2.dilate(soft, _AROUND), np.full_like(soft, 150))
    return cast("Pixels", cv2.addWeighted(soft, 1, level, -tightness, 127.5))
