"""Where the picture has the accent's hue."""

import cv2
import numpy as np

from vidbw.frames import Floats, Pixels
from vidbw.imaging import gaussian
from vidbw.settings.stylize import StylizeSettings, rgb
from vidbw.stylizing.borders import border_distance
from vidbw.stylizing.despeckle import despeckle
from vidbw.stylizing.pyramid import CR_CB, Y
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING


def accent_margin(picture: Pixels, stats: Statistics, settings: StylizeSettings) -> Floats | None:
    """Return a plane that is positive on the accent's hue, unless a dark detail lies over it.

    It is the least of three margins: enough chroma along that hue, little enough to its side, and
    local contrast under 1.5 thresholds. A grey picture is further below 0 than any bias can lift.
    """
    if settings.accent is None:
        return None
    if picture.ndim == 2:
        return np.full(picture.shape, -2, np.float32)
    hue = CR_CB @ rgb(settings.accent)
    hue /= np.hypot(*hue)
    axes = np.array([Y, hue @ CR_CB, (-hue[1], hue[0]) @ CR_CB])
    planes = np.asarray(cv2.transform(picture.astype(np.float32), axes), np.float32)
    light, along, aside = gaussian(planes, 1.2).transpose(2, 0, 1)
    # Light things need more chroma to look coloured, which keeps skin out of a red accent.
    vivid = along - TUNING.accent_min_chroma * (0.5 + light / 128)  # 1 at a quarter of white
    tolerance = np.tan(np.radians(TUNING.accent_hue_tolerance))
    match = np.minimum(vivid, 2 * (along * tolerance - np.abs(aside))) / TUNING.accent_unit
    no_detail = 1.5 - stats.weighted_contrast / settings.threshold
    return np.asarray(np.minimum(match, no_detail), np.float32)


def accent_distance(margin: Floats, bias: Bias, speckle: int) -> Floats:
    """Return the signed distance to the accent's border, less scribbles and small spots."""
    if bias.accent is not None:
        margin = margin + np.float32(TUNING.accent_bias) * bias.accent
    if bias.scribbles is not None:
        margin = np.where(bias.scribbles != 0, np.float32(-1), margin)
    return border_distance(despeckle(margin > 0, speckle, None, Bias()), margin)
