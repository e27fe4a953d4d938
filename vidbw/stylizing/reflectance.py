"""What surfaces look like however brightly they are lit: ratios of lightness, and hue."""

import cv2
import numpy as np

from vidbw.frames import Floats, Pixels
from vidbw.imaging import Radius, box_blur, closing
from vidbw.stylizing.pyramid import Pyramid, halved
from vidbw.stylizing.tuning import TUNING


class Reflectance:
    """The planes in which faces are looked for. `skin` is on cells, from 0 to 1."""

    def __init__(self, pyramid: Pyramid) -> None:
        self.pyramid, self.cells = pyramid, halved(pyramid.analysis_grey)
        counts = np.cumsum(cv2.calcHist([self.cells], [0], None, [256], [0, 256]))
        # Haze and flare raise black. The offset keeps the noise there from looking like features.
        black = TUNING.black_share * float(np.searchsorted(counts, 0.003 * self.cells.size))
        levels = np.maximum(np.arange(256) - black, 0) + TUNING.log_offset
        self._logs = np.log(levels, dtype=np.float32)
        self.skin = _skin_likeness(box_blur(halved(pyramid.analysis_rgb), 1))

    def log(self, grey: Pixels) -> Floats:
        """Return the logarithm of grey levels above the picture's own black."""
        return np.asarray(cv2.LUT(grey, self._logs), np.float32)

    def filled(self, grey: Pixels, radius: Radius) -> Floats:
        """Return the same, with the dark marks filled in that are narrower than `radius` says."""
        return self.log(closing(grey, radius))


def _skin_likeness(colours: Pixels) -> Floats:
    """From 0 to 1. Skin of any tone lies between red and orange, and is neither grey nor vivid."""
    red, green, blue = cv2.split(colours.astype(np.float32))
    total = red + green + blue + 30
    redness, yellowness = (red - green) / total, (green - blue) / total
    least, most = TUNING.skin_redness
    sides = redness - least, most - redness, 2 * yellowness, 1.5 * redness + 0.01 - yellowness
    return np.asarray(np.clip(np.array(sides) / 0.04, 0, 1).prod(axis=0), np.float32)
