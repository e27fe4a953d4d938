"""Where the picture has the accent's hue."""

import cv2
import numpy as np

from vidbw.frames import Floats, Pixels
from vidbw.settings.stylize import StylizeSettings, rgb
from vidbw.stylizing import filters
from vidbw.stylizing.statistics import LUMA, OPPONENTS, Statistics

_HUE_WITHIN = np.tan(np.radians(20))
_LEAST_CHROMA = 22.0


def accent_margin(picture: Pixels, stats: Statistics, settings: StylizeSettings) -> Floats | None:
    """Positive where the picture has the accent's hue and no dark detail is drawn over it."""
    if settings.accent is None:
        return None
    if picture.ndim == 2:
        return np.full(picture.shape, -2, np.float32)
    hue = OPPONENTS @ rgb(settings.accent)
    hue /= np.hypot(*hue)
    axes = np.array([LUMA, hue @ OPPONENTS, (-hue[1], hue[0]) @ OPPONENTS])
    planes = np.asarray(cv2.transform(picture.astype(np.float32), axes), np.float32)
    light, along, aside = filters.gaussian(planes, 1.2).transpose(2, 0, 1)
    # Light things need more chroma to look coloured, which keeps skin out of a red accent.
    vivid = along - _LEAST_CHROMA * (0.5 + light / 128)
    match = np.minimum(vivid, 2 * (along * _HUE_WITHIN - np.abs(aside))) / 8
    return np.asarray(np.minimum(match, 1.5 - stats.darkness / settings.threshold), np.float32)
