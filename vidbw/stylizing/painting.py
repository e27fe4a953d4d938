"""A finished frame, and its colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from vidbw.frames import Floats, Frame, Pixels
from vidbw.settings.stylize import StylizeSettings, rgb
from vidbw.stylizing import filters
from vidbw.stylizing.statistics import LUMA, OPPONENTS, Statistics
from vidbw.stylizing.styles import Labeling

_HUE_WITHIN = np.tan(np.radians(20))
_LEAST_CHROMA = 22.0
LAYER_NAMES = ("data", "base", "detail", "band")


@dataclass(frozen=True, slots=True)
class Artwork:
    """A stylized frame at full size, before it is given colours."""

    source: Frame
    paper: Pixels
    """How much of each pixel is paper, from 0 to 255."""
    accent: Pixels | None
    """How much of each pixel the accent covers, over ink and paper alike."""
    stats: Statistics
    labeling: Labeling


def paint(art: Artwork, settings: StylizeSettings) -> Pixels:
    """Grey for black on white, RGBA on transparent paper, and RGB otherwise."""
    ink = (*rgb(settings.ink_colour), 255)
    is_clear = settings.paper_colour == "transparent"
    paper = (*ink[:3], 0) if is_clear else (*rgb(settings.paper_colour), 255)
    if art.accent is None and (ink, paper) == ((0, 0, 0, 255), (255, 255, 255, 255)):
        return art.paper
    channels = 4 if is_clear else 3
    ramp = np.rint(np.linspace(ink, paper, 256)).astype(np.uint8)[:, None, :channels]
    picture = np.asarray(cv2.LUT(cv2.merge([art.paper] * channels), ramp.copy()), np.uint8)
    if art.accent is not None and settings.accent:
        covered = np.flatnonzero(art.accent)
        pixels = picture.reshape(-1, channels)
        over = art.accent.ravel()[covered, None] / np.float32(255)
        under = (1 - over) * (pixels[covered, 3:] / np.float32(255) if is_clear else 1)
        mixed = (over * rgb(settings.accent) + under * pixels[covered, :3]) / (over + under)
        pixels[covered] = np.rint(np.hstack([mixed, 255 * (over + under)]))[:, :channels]
    return picture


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


def layer_picture(art: Artwork, name: str) -> Pixels:
    """One of the paper's intermediate pictures. A style without that layer shows plain grey."""
    layer = np.tanh(-art.stats.darkness) if name == "data" else getattr(art.labeling, name)
    if layer is None:  # The studio may ask any style for any layer.
        return np.full_like(art.paper, 128)
    levels = layer * 255 if layer.dtype == np.bool_ else layer * 127.5 + 128
    return filters.resize(np.asarray(levels, np.uint8), art.paper.shape)
