"""Where in a blurred edge the mask ends: some people outline tightly, and the masks follow."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import dilate, erode, gaussian, opening
from vidbw.tracking.segmentation.tuning import BOUNDARY


def fit_boundary_threshold(predicted: Sequence[Mask], outlined: Sequence[Mask]) -> float:
    """Return the `soft_mask` threshold at which the predicted masks best match the outlines."""

    def errors(threshold: float) -> int:
        return sum(
            int((((soft_mask(mask, threshold) > 127) ^ truth) & dilate(truth, 3)).sum())
            for mask, truth in zip(predicted, outlined, strict=True)
        )

    return float(min(np.linspace(0.5, BOUNDARY.max_threshold, 3).tolist(), key=errors))


def without_halo(foreground: Mask, scores: Floats) -> Mask:
    """Return the foreground less its doubtful border pixels beside a part that is beyond doubt.

    Blur and ripples spread a plain object over its surroundings. Faint objects and thin limbs are
    doubtful all through, so they stay whole, as they would not under a higher threshold.
    """
    border = opening(foreground, BOUNDARY.limb_radius) & ~erode(foreground, 1)
    is_beside_sure = dilate(scores >= BOUNDARY.sure_score, BOUNDARY.reach)
    return foreground & ~(border & is_beside_sure & (scores <= BOUNDARY.doubtful_score))


def soft_mask(foreground: Mask, threshold: float) -> Pixels:
    """Return a grey mask whose border lies at 127.5, so that it stays smooth when it is enlarged.

    The border is where the blurred mask falls to `threshold` times its peak nearby, so thin limbs
    survive. Models store the threshold, so the constants here are format, not tuning.
    """
    soft = gaussian(foreground.view(np.uint8) * np.uint8(255), 1.2, truncate=None)
    peak = cv2.max(dilate(soft, 2), np.full_like(soft, 150))
    return cast("Pixels", cv2.addWeighted(soft, 1, peak, -threshold, 127.5))
