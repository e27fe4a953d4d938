"""The measurements of one picture from which the styles build their energies."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import box_blur, gaussian
from vidbw.settings.stylize import StylizeSettings
from vidbw.stylizing import cues
from vidbw.stylizing.gradients import StructureTensor, gradient_magnitude
from vidbw.stylizing.pyramid import Pyramid, halved, resized_like
from vidbw.stylizing.tuning import TUNING

_BLACK_OFFSET = 6  # Keeps the curve that opens shadows from being vertical at black.


@dataclass(frozen=True)
class Statistics:
    """Planes in units of `sigma`. Only lines depend on the working size; areas are on cells."""

    sigma: float
    """The standard deviation of the picture's grey levels."""
    pyramid: Pyramid
    to_lightness: Floats
    """The lightness of each of the pyramid's 256 grey levels."""
    lightness: Floats
    """At the analysis size."""
    cells: Floats
    """The same, on cells."""
    chroma: Floats
    """At the analysis size: Cr and Cb, weighted by the colour setting."""
    smoothed: Floats
    """Lightness at the working size, smoothed along lines and over texture."""
    local_contrast: Floats
    """At the working size, Mould and Grant's E: how much darker than its neighbourhood."""
    level: Floats
    """On cells: the lightness that parts ink from paper."""
    texture: Floats
    """On cells, from 0 to 1: how far to blur, because the edges here are only texture."""
    defocus: Floats
    """On cells: how far out of focus, weighted by the focus setting."""
    gain: Floats
    """On cells: a factor for contrast, high where a detail is salient."""
    max_gain: Floats
    """On cells: the gain past which grain or halos would be drawn."""
    dodged: Floats | float = 0.0
    """On cells, from 0 to 1: how far the level is that of the cell's own area."""
    emphasis: Floats | float = 0.0
    """On cells: added evidence for ink, in thresholds, that fills a face's features."""
    spared: Floats | float = 0.0
    """On cells: what is taken off the brightness setting, to keep dark hair ink."""
    may_be_fine: Floats | float = 1.0
    """On cells, from 0 to 1: where the frame's own pixels show what was measured."""
    is_flat: bool = False
    """The level is chosen to make all one colour, so no area may depart from it."""
    fineness: Floats | None = None
    """On cells: how far details are drawn again from the frame's own pixels. It is up to 1 for
    lettering, and down to -1 for faces."""
    bars: Mask | None = None
    """Letterbox bars that were left out of these statistics."""

    def lightness_of(self, grey: Pixels) -> Floats:
        """Return the lightness of any of the pyramid's grey levels."""
        return np.asarray(cv2.LUT(grey, self.to_lightness), np.float32)

    @cached_property
    def weighted_contrast(self) -> Floats:
        """E times its gain: the data from which details are drawn."""
        return self.local_contrast * resized_like(self.gain, self.local_contrast)

    @cached_property
    def tone_margin(self) -> Floats:
        """Smoothed lightness less the level: an area is ink where it is negative."""
        return self.smoothed - resized_like(self.level, self.smoothed)

    @cached_property
    def gradient(self) -> Floats:
        """Their g: the raw 3x3 Sobel magnitude. With anything smaller the base collapses."""
        return gradient_magnitude(self.smoothed)


def measure(
    picture: Pixels, settings: StylizeSettings, *, noise_floor: float = 0, plain_gain: float = 1
) -> Statistics:
    """Measure a working picture, with its mean as the level. A cue set to 0 is not computed.

    Args:
        picture: Grey or RGB.
        settings: The neighbourhood's radius, the brightness and the cues' weights.
        noise_floor: The least sigma, in grey levels before the tone curve.
        plain_gain: The gain of contrast without the texture cue.
    """
    pyramid, curve = Pyramid(picture, settings.colour), _tone_curve(settings.shadows)
    sigma = _sigma(pyramid.grey, curve, noise_floor)
    to_lightness = curve / np.float32(sigma)
    full = np.asarray(cv2.LUT(pyramid.grey, to_lightness), np.float32)
    lightness = np.asarray(cv2.LUT(pyramid.analysis_grey, to_lightness), np.float32)
    cells = halved(lightness)
    _, *cr_cb = cv2.split(cv2.cvtColor(pyramid.analysis_rgb, cv2.COLOR_RGB2YCrCb))
    chroma = gaussian(cv2.merge(cr_cb) - np.float32(128), 1) * np.float32(settings.colour / sigma)

    smoothed, texture, defocus = full, np.zeros_like(cells), np.zeros_like(cells)
    if settings.texture:
        clutter = cues.clutter(lightness) * np.float32(settings.texture)
        texture = np.asarray(clutter**2 / (clutter**2 + TUNING.half_blur_clutter**2), np.float32)
    if settings.strokes or settings.texture:
        tensor = StructureTensor(lightness)
        is_half = lightness.shape == (full.shape[0] // 2, full.shape[1] // 2)
        lines = tensor if is_half else StructureTensor(halved(full))
        smoothed = lines.smooth(gaussian(full, 0.8), settings.strokes, texture)
    contrast = box_blur(smoothed, settings.radius)
    contrast -= smoothed
    if settings.colour:
        cues.add_colour_contrast(contrast, chroma, settings.radius)

    gain, most = np.full((2, *cells.shape), plain_gain, np.float32)
    if settings.texture or settings.shadows:
        most = cues.max_gain(lightness, sigma)
    if settings.texture:
        saliency = cues.saliency(cells, chroma, clutter, tensor, sigma)
        gain *= (cues.limited(saliency, most) / gain) ** min(settings.texture, 1)
    if settings.focus:
        defocus = cues.defocus(lightness) * np.float32(settings.focus)
        gain /= 1 + TUNING.defocus_penalty * defocus
    gain = gaussian(gain, 1.8)  # Or lines would change their width as they move.
    level = np.full_like(cells, cells.mean() - settings.brightness)
    planes = lightness, cells, chroma, smoothed, contrast, level, texture, defocus, gain
    return Statistics(sigma, pyramid, to_lightness, *planes, gaussian(most, 1.8))


def level_at_edges(cells: Floats, sigma: float, shadows: float) -> Floats:
    """Return the lightness at edges, which parts figure from ground however small the figure is.

    As edges fade it moves to middle grey, so that a blank frame keeps its own tone. Dark edges
    nearby lower it, so that a face in shade is compared with its own features. It is in sigmas,
    like `cells`.
    """
    edge_share, prior, radius = TUNING.level_edge_share, TUNING.edge_prior, TUNING.level_radius
    weights = np.square(np.maximum(gradient_magnitude(cells) - TUNING.edge_floor, 0))
    evidence = float(weights.mean())
    at_edges = float((weights * cells).mean()) / max(evidence, 1e-9)
    found = edge_share * at_edges + (1 - edge_share) * float(cells.mean()) + TUNING.level_offset
    middle = float(_tone_curve(shadows)[128]) / sigma
    overall = (evidence * found + prior * middle) / (evidence + prior)
    # A bright sky or pavement must not turn mid-tones to ink.
    anchor = at_least_darkest(float(_tone_curve(shadows)[TUNING.anchor_grey]) / sigma, cells)
    overall -= TUNING.level_anchor * max(overall - anchor, 0)

    departures = box_blur(box_blur(weights * (cells - overall), radius), radius)
    nearby = box_blur(box_blur(weights, radius), radius)
    departure = np.minimum(departures / (nearby + 0.3 * evidence + prior), 0)
    return np.asarray(departure * np.float32(TUNING.level_local_share * shadows) + overall)


def at_least_darkest(lightness: float, cells: Floats) -> float:
    """Raise a fixed lightness above a pale picture's darkest part, which is its figure."""
    return max(lightness, float(cells.min()) + TUNING.pale_margin * float(np.ptp(cells)))


def _sigma(grey: Pixels, curve: Floats, noise_floor: float) -> float:
    # From the histogram, because OpenCV's own sums vary with the number of threads.
    shares = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel().astype(float) / grey.size
    spread = float(shares @ np.square(curve - shares @ curve)) ** 0.5
    # The curve magnifies noise in a dark frame, so the floor rises with its slope.
    slope = float(np.gradient(curve)[round(float(shares @ np.arange(256)))])
    return max(spread, noise_floor * slope, 1.0)


@lru_cache(maxsize=8)
def _tone_curve(shadows: float) -> Floats:
    """Return the lightness of each grey level. The array is shared, and must not be changed."""
    share = (np.arange(256) + _BLACK_OFFSET) / (255 + _BLACK_OFFSET)
    return ((255 + _BLACK_OFFSET) * share ** (1 - TUNING.shadow_gamma * shadows)).astype(np.float32)
