"""What the styles need to know about one picture."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vidbw.frames import Floats, Pixels
from vidbw.settings.stylize import StylizeSettings
from vidbw.stylizing import cues, filters
from vidbw.stylizing.strokes import Strokes

LUMA = np.array([0.299, 0.587, 0.114])
OPPONENTS = np.array([[0.5, -0.4187, -0.0813], [-0.1687, -0.3313, 0.5]])  # Cr and Cb

_GRID = 12  # Working sides are multiples of this, so that halves, thirds and quarters are exact.
_NOISE = 12.0  # Grey levels. A picture with less spread than this is not stretched any further.
_BLACK_OFFSET = 6  # Keeps the curve that opens shadows from being vertical at black.
_WARMTH = (0.28, -0.05)  # Red and yellow count as light: skin stays paper, red parts from green.
_PLAIN_WORTH, _BLUR_COST = 3.5, 0.5
_FAINTEST_EDGE, _FEW_EDGES = 0.6, 0.002
_EDGE_SHARE, _LOCAL_SHARE, _NEARBY = 0.65, 0.5, 10


@dataclass(frozen=True)
class Statistics:
    """Planes at the working size, in units of `sigma`."""

    sigma: float
    """The spread of the picture's grey levels."""
    plain: Floats
    """Lightness as it came, at half size."""
    tone: Floats
    """Smoothed lightness, above the level that parts ink from paper."""
    contrast: Floats
    """The paper's E: how much darker than its neighbourhood."""
    gradient: Floats
    """The paper's g: the raw 3x3 Sobel magnitude. With anything smaller the base collapses."""
    chroma: Floats
    """Two opponent channels at half size, weighted by the colour setting."""
    calm: Floats
    """At quarter size, from 0 to 1: how far the base should overlook the edges here."""
    blur: Floats
    """At quarter size: how far out of focus, weighted by the focus setting."""
    worth: Floats
    """At quarter size: a gain for contrast, high where a detail is worth drawing."""

    @cached_property
    def darkness(self) -> Floats:
        """E, weighted by its worth."""
        return self.contrast * filters.resize(self.worth, self.contrast.shape)


def working_picture(pixels: Pixels, resolution: int) -> Pixels:
    """Resample to a fixed area, so that the look does not depend on the picture's size."""
    if not resolution:
        return pixels
    height, width = pixels.shape[:2]
    scale = resolution / (height * width) ** 0.5
    shape = tuple(_GRID * max(round(side * scale / _GRID), 1) for side in (height, width))
    # Halving has a fast path in OpenCV, and within a factor of two little can alias.
    while pixels.shape[0] >= 2 * shape[0] and pixels.shape[1] >= 2 * shape[1]:
        pixels = filters.shrink(pixels, 2)
    how = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (shape[1], shape[0]), interpolation=how))


def measure(picture: Pixels, settings: StylizeSettings) -> Statistics:
    """Measure a working picture. With every cue at 0 these are the paper's statistics."""
    lightness, chroma, sigma = _opponent_planes(picture, settings)
    half = filters.shrink(lightness, 2)
    small, strokes = filters.shrink(half, 2), Strokes.of(half)
    clutter = cues.clutter(half) * np.float32(settings.texture)
    calm = cues.calm(clutter)

    tone, softened = lightness, filters.gaussian(lightness, 0.8)
    if settings.strokes or settings.texture:
        tone = strokes.smooth(softened, settings.strokes, calm)
    contrast = filters.box(tone, settings.radius) - tone
    if settings.colour:
        contrast = cues.with_colour_contrast(contrast, chroma, settings.radius)

    worth = np.full_like(small, 1 if settings.as_published else _PLAIN_WORTH)
    if settings.texture:
        slopes = filters.quarter(filters.slope(lightness))
        found = cues.worth(small, slopes, chroma, clutter, strokes.coherence)
        worth *= (cues.limited(found, contrast, sigma) / worth) ** min(settings.texture, 1)
    blur = np.zeros_like(small)
    if settings.focus:
        blur = cues.blur(lightness, softened) * np.float32(settings.focus)
        worth /= 1 + _BLUR_COST * blur
    worth = filters.gaussian(worth, 1.8)  # Or lines would change their width as they move.

    if settings.as_published:
        level = tone.mean(keepdims=True)
    else:
        level = _parting_level(small, sigma, settings)
    above = tone - filters.resize(level - settings.brightness, tone.shape)
    return Statistics(sigma, half, above, contrast, filters.slope(tone), chroma, calm, blur, worth)


def _opponent_planes(picture: Pixels, settings: StylizeSettings) -> tuple[Floats, Floats, float]:
    """Lightness, and chroma at half size, both divided by the third result: lightness's spread."""
    if picture.ndim == 2:
        picture = np.asarray(cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB))
    opponents = OPPONENTS * settings.colour
    if settings.colour:
        weights = LUMA + np.dot(_WARMTH, opponents)
        grey = cv2.transform(picture, weights[None])
    else:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)

    curve = _shadow_curve(settings.shadows)
    lightness = cv2.LUT(grey, curve)
    # From the histogram, because OpenCV's own sums vary with the number of threads.
    counts = np.bincount(grey.ravel(), minlength=256)
    spread = float(np.cov(curve, fweights=counts, ddof=0)) ** 0.5
    # The curve magnifies noise in a dark frame, so the floor rises with its slope.
    noise = _NOISE * float(np.gradient(curve)[round(float(counts @ np.arange(256)) / grey.size)])
    sigma = max(spread, 1.0 if settings.as_published else noise)
    chroma = cv2.transform(filters.shrink(picture, 2).astype(np.float32), opponents / sigma)
    chroma = filters.gaussian(np.asarray(chroma, np.float32), 1)
    return np.asarray(lightness, np.float32) / np.float32(sigma), chroma, sigma


def _shadow_curve(shadows: float) -> Floats:
    share = (np.arange(256) + _BLACK_OFFSET) / (255 + _BLACK_OFFSET)
    return ((255 + _BLACK_OFFSET) * share ** (1 - 0.35 * shadows)).astype(np.float32)


def _parting_level(small: Floats, sigma: float, settings: StylizeSettings) -> Floats:
    """The lightness found at edges, which parts figure from ground however small the figure is.

    As edges fade it moves to middle grey, so that a blank frame keeps its own tone. Dark edges
    nearby lower it, so that a face in shade is judged against its own features.
    """
    weights = np.square(np.maximum(filters.slope(small) - _FAINTEST_EDGE, 0))
    evidence = float(weights.mean())
    at_edges = float((weights * small).mean()) / max(evidence, 1e-9)
    found = _EDGE_SHARE * at_edges + (1 - _EDGE_SHARE) * float(small.mean()) - 0.03
    middle = float(_shadow_curve(settings.shadows)[128]) / sigma
    overall = (evidence * found + _FEW_EDGES * middle) / (evidence + _FEW_EDGES)

    departures, weights_nearby = (
        filters.box(filters.box(plane, _NEARBY), _NEARBY)
        for plane in (weights * (small - overall), weights)
    )
    departure = departures / (weights_nearby + 0.3 * evidence + _FEW_EDGES)
    return np.minimum(departure, 0) * np.float32(_LOCAL_SHARE * settings.shadows) + overall
