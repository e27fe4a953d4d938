"""The measurements of one picture from which the styles build their energies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import LUMA, as_grey, as_rgb, box_blur, gaussian
from vidbw.settings.stylize import StylizeSettings
from vidbw.stylizing import cues
from vidbw.stylizing.gradients import StructureTensor, gradient_magnitude
from vidbw.stylizing.pyramid import halved, resized_like
from vidbw.stylizing.tuning import TUNING

Y = LUMA.astype(float).round(3)  # in double precision
CR_CB = np.array([[0.5, -0.4187, -0.0813], [-0.1687, -0.3313, 0.5]])

_BLACK_OFFSET = 6  # Keeps the curve that opens shadows from being vertical at black.


@dataclass(frozen=True)
class Statistics:
    """Planes in units of `sigma`, at the working size unless they say otherwise."""

    sigma: float
    """The standard deviation of the picture's grey levels."""
    lightness: Floats
    """At half size, and not smoothed."""
    tone_margin: Floats
    """Smoothed lightness less the ink level: an area is ink where it is negative."""
    local_contrast: Floats
    """Mould and Grant's E: how much darker than its neighbourhood."""
    gradient: Floats
    """Their g: the raw 3x3 Sobel magnitude. With anything smaller the base collapses."""
    chroma: Floats
    """At half size: Cr and Cb, weighted by the colour setting."""
    texture: Floats
    """At quarter size, from 0 to 1: how far to blur, because the edges here are only texture."""
    defocus: Floats
    """At quarter size: how far out of focus, weighted by the focus setting."""
    gain: Floats
    """At quarter size: a factor for contrast, high where a detail is salient."""
    bars: Mask | None = None
    """Letterbox bars that were left out of these statistics."""

    @cached_property
    def weighted_contrast(self) -> Floats:
        """E times its gain: the data from which details are drawn."""
        return self.local_contrast * resized_like(self.gain, self.local_contrast)


def measure(
    picture: Pixels,
    settings: StylizeSettings,
    ink_level: Callable[[Floats, Floats, float], Floats],
    *,
    noise_floor: float = 0,
    plain_gain: float = 1,
) -> Statistics:
    """Measure a working picture. A cue whose setting is 0 is not computed.

    Args:
        picture: Grey or RGB.
        settings: The neighbourhood's radius, the brightness and the cues' weights.
        ink_level: Given smoothed lightness, quarter-size lightness and sigma, returns the
            lightness that parts ink from paper, as a plane of any size.
        noise_floor: The least sigma, in grey levels before the tone curve.
        plain_gain: The gain of contrast without the texture cue.
    """
    lightness, chroma, sigma = _normalized_planes(picture, settings, noise_floor)
    half = halved(lightness)
    small = halved(half)
    smoothed, texture, defocus = lightness, np.zeros_like(small), np.zeros_like(small)
    if settings.strokes or settings.texture or settings.focus:
        denoised = gaussian(lightness, 0.8)
    if settings.texture:
        clutter = cues.clutter(half) * np.float32(settings.texture)
        texture = np.asarray(clutter**2 / (clutter**2 + TUNING.half_blur_clutter**2), np.float32)
    if settings.strokes or settings.texture:
        tensor = StructureTensor(half)
        smoothed = tensor.smooth(denoised, settings.strokes, texture)
    local_contrast = box_blur(smoothed, settings.radius) - smoothed
    if settings.colour:
        local_contrast = cues.with_colour_contrast(local_contrast, chroma, settings.radius)

    gain = np.full_like(small, plain_gain)
    if settings.texture:
        saliency = cues.saliency(lightness, small, chroma, clutter, tensor.coherence)
        gain *= (cues.limited(saliency, local_contrast, sigma) / gain) ** min(settings.texture, 1)
    if settings.focus:
        defocus = cues.defocus(lightness, denoised) * np.float32(settings.focus)
        gain /= 1 + TUNING.defocus_penalty * defocus
    gain = gaussian(gain, 1.8)  # Or lines would change their width as they move.

    level = resized_like(ink_level(smoothed, small, sigma) - settings.brightness, smoothed)
    margin, gradient = smoothed - level, gradient_magnitude(smoothed)
    return Statistics(sigma, half, margin, local_contrast, gradient, chroma, texture, defocus, gain)


def level_at_edges(small: Floats, sigma: float, shadows: float) -> Floats:
    """Return the lightness at edges, which parts figure from ground however small the figure is.

    As edges fade it moves to middle grey, so that a blank frame keeps its own tone. Dark edges
    nearby lower it, so that a face in shade is compared with its own features. It is in sigmas and
    at quarter size, like `small`.
    """
    edge_share, prior, radius = TUNING.level_edge_share, TUNING.edge_prior, TUNING.level_radius
    weights = np.square(np.maximum(gradient_magnitude(small) - TUNING.edge_floor, 0))
    evidence = float(weights.mean())
    at_edges = float((weights * small).mean()) / max(evidence, 1e-9)
    found = edge_share * at_edges + (1 - edge_share) * float(small.mean()) - 0.03
    middle = float(_tone_curve(shadows)[128]) / sigma
    overall = (evidence * found + prior * middle) / (evidence + prior)

    departures = box_blur(box_blur(weights * (small - overall), radius), radius)
    nearby = box_blur(box_blur(weights, radius), radius)
    departure = np.minimum(departures / (nearby + 0.3 * evidence + prior), 0)
    return np.asarray(departure * np.float32(TUNING.level_local_share * shadows) + overall)


def _normalized_planes(
    picture: Pixels, settings: StylizeSettings, noise_floor: float
) -> tuple[Floats, Floats, float]:
    """Lightness, and chroma at half size, both divided by the third result: sigma."""
    cr_cb, curve = CR_CB * settings.colour, _tone_curve(settings.shadows)
    weights = Y + np.dot(TUNING.warmth, cr_cb)
    grey = cv2.transform(as_rgb(picture), weights[None]) if settings.colour else as_grey(picture)
    # From the histogram, because OpenCV's own sums vary with the number of threads.
    counts = np.bincount(grey.ravel(), minlength=256)
    spread = float(np.cov(curve, fweights=counts, ddof=0)) ** 0.5
    # The curve magnifies noise in a dark frame, so the floor rises with its slope.
    slope = float(np.gradient(curve)[round(float(counts @ np.arange(256)) / grey.size)])
    sigma = max(spread, noise_floor * slope, 1.0)
    chroma = np.zeros((*(max(side // 2, 1) for side in grey.shape), 2), np.float32)
    if settings.colour:
        cv2.transform(halved(as_rgb(picture)).astype(np.float32), cr_cb / sigma, chroma)
        chroma = gaussian(chroma, 1)
    return np.asarray(cv2.LUT(grey, curve), np.float32) / np.float32(sigma), chroma, sigma


def _tone_curve(shadows: float) -> Floats:
    share = (np.arange(256) + _BLACK_OFFSET) / (255 + _BLACK_OFFSET)
    return ((255 + _BLACK_OFFSET) * share ** (1 - TUNING.shadow_gamma * shadows)).astype(np.float32)
