"""Mould and Grant's three ways to label pixels. True, and a positive unary, mean paper."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import Energy, min_cut, propagate_beliefs
from vidbw.stylizing.composition import compose
from vidbw.stylizing.cues import colour_gradient
from vidbw.stylizing.gradients import gradient_magnitude, magnitude
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING

_STEEPEST = 1141.0  # just above the largest Sobel magnitude of 8-bit pixels: the paper's GM


@dataclass(frozen=True, slots=True)
class Labeling:
    """A frame's labels at the working size, and what the base-detail style made on the way."""

    paper: Mask
    margin: Floats | None = None
    """The evidence for paper, which crosses zero at the borders and so places them finely."""
    base: Floats | None = None
    """From -1 (ink) to 1 (paper), at the base's own size."""
    detail: NDArray[np.int8] | None = None
    """-1 for ink, 1 for paper, 0 for "don't know"."""
    band: Mask | None = None
    """The details and their surroundings, which the composition cut may relabel."""


def base_plus_detail(
    stats: Statistics, settings: StylizeSettings, bias: Bias, base: Floats, fine_base: Floats
) -> Labeling:
    """Section 3.3: details from a threshold, joined to the base's flat areas by a second cut.

    `base` is the cut of `base_energy` as -1 and 1, and `fine_base` the same at the working size.
    """
    unary, margin, detail, band = compose(fine_base, stats.darkness, settings, bias.paper)
    unary = bias.constrain(unary)
    if not settings.cohesion:
        return Labeling(unary > 0, margin, base, detail, band)
    smoothness = _smoothness(stats.gradient, 1) * np.float32(settings.cohesion)
    paper = min_cut(Energy.from_pixel_weights(unary, smoothness))
    return Labeling(paper, margin, base, detail, band)


def base_energy(stats: Statistics, tone: Floats, settings: StylizeSettings, bias: Bias) -> Energy:
    """Equations 8 to 12 with a low z and a high k, plus a unary for `tone`, on its grid."""
    gradient = gradient_magnitude(tone)
    if settings.colour:
        gradient = magnitude(gradient, colour_gradient(resized_like(stats.chroma, tone)))
    smoothness = _smoothness(gradient, settings.edges)

    unary = _contrast_unary(resized_like(stats.darkness, tone), settings.contrast)
    if settings.tone:
        unary += np.float32(TUNING.tone_unary * settings.tone) * np.tanh(2 * tone)
        smoothness = np.maximum(smoothness, np.float32(TUNING.min_pairwise))
    if not unary.any():  # A blank picture, on which the paper is silent.
        unary += stats.lightness.mean() * stats.sigma - 128
    if bias.base is not None:
        unary += np.float32(TUNING.base_bias * max(settings.tone, 0.05)) * bias.base
    # Areas shrink faster than borders, so on a coarser grid a pixel's unary counts for more.
    unary *= (stats.tone.size / tone.size) ** 0.5
    return Energy.from_pixel_weights(bias.constrain(unary), smoothness)


def detail_oriented(
    stats: Statistics, settings: StylizeSettings, bias: Bias, scale: float
) -> Labeling:
    """Section 3.2: one cut on local contrast."""
    return Labeling(min_cut(detail_energy(stats, settings, bias, scale), TUNING.detail_merging))


def detail_energy(stats: Statistics, settings: StylizeSettings, bias: Bias, scale: float) -> Energy:
    """Equations 8 to 12 with z and k at 1, on contrast times `scale` over the threshold."""
    unary = _contrast_unary(stats.darkness * np.float32(scale / settings.threshold), 1)
    if settings.tone:
        unary += np.float32(TUNING.tone_unary / 4 * settings.tone) * np.tanh(2 * stats.tone)
    if bias.paper is not None:
        unary += np.float32(TUNING.single_bias) * bias.paper * (np.abs(unary) + np.float32(0.05))
    return Energy.from_pixel_weights(bias.constrain(unary), _smoothness(stats.gradient, 1))


def unified(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    """Section 3.1: global and local contrast together, by loopy belief propagation."""
    return Labeling(propagate_beliefs(unified_energy(stats, settings, bias), settings.iterations))


def unified_energy(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Energy:
    """Equations 3 to 6 as differences of cost. As printed, 3 and 4 would give the negative."""

    def log_odds(lightness: Floats) -> Floats:
        share = np.abs(lightness) * np.float32(stats.sigma / 256)
        return np.copysign(_log_ratio(np.power(share, settings.gamma_data)), lightness)

    unary = (1 - settings.alpha) * log_odds(stats.tone) - settings.alpha * log_odds(stats.darkness)
    if bias.paper is not None:
        unary += np.float32(TUNING.single_bias) * bias.paper
    flatness = np.maximum(1 - stats.gradient * np.float32(stats.sigma / _STEEPEST), 0)
    return Energy.from_pixel_weights(
        bias.constrain(unary), _log_ratio(np.power(flatness, settings.gamma_smooth))
    )


def _log_ratio(share: Floats) -> Floats:
    """ln((1 + share) / (1 - share)), kept finite where the picture is flat."""
    return 2 * np.arctanh(np.minimum(share, np.float32(0.999)))


def _contrast_unary(darkness: Floats, z: float) -> Floats:
    """Equations 8 to 11, whose two terms are capacities: the unary is their difference."""
    squared = darkness**2
    strength: Floats = 4 * np.exp(squared / -16) * (1 - np.exp(squared * np.float32(-z / 2)))
    return np.copysign(strength, -darkness, out=strength)


def _smoothness(gradient: Floats, k: float) -> Floats:
    """Equation 12. The cap keeps the results clear of subnormal floats, which are slow."""
    exponent = np.square(gradient)
    exponent *= -k / 2
    return np.exp(np.maximum(exponent, -30, out=exponent), out=exponent)
