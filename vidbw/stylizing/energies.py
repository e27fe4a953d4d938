"""The energies of Mould and Grant's three styles. True, and a positive unary, mean paper."""

import numpy as np

from vidbw.frames import Floats
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import Energy
from vidbw.stylizing.cues import colour_gradient
from vidbw.stylizing.gradients import gradient_magnitude, magnitude
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING

_STEEPEST = 1141.0  # just above the largest Sobel magnitude of 8-bit pixels: the published GM


def base_energy(
    stats: Statistics,
    margin: Floats,
    contrast: Floats,
    settings: StylizeSettings,
    bias: Bias,
    area: float = 1,
) -> Energy:
    """Section 3.3: equations 8 to 12 with a low z and a high k, plus a unary for tone.

    `margin` is lightness less the level, and `contrast` is weighted by its gain. They set the grid.
    Areas shrink faster than borders, so on a coarser grid a unary counts `area` times.
    """
    gradient = gradient_magnitude(margin)
    if settings.colour:
        gradient = magnitude(gradient, colour_gradient(resized_like(stats.chroma, margin)))
    pairwise = smoothness(gradient, settings.edges)

    unary = _contrast_unary(contrast, settings.contrast)
    if settings.tone:
        unary += np.float32(TUNING.tone_unary * settings.tone) * np.tanh(2 * margin)
        pairwise = np.maximum(pairwise, np.float32(TUNING.min_pairwise))
    if not unary.any():  # A blank picture, which the published method does not cover.
        unary += stats.lightness.mean() * stats.sigma - 128
    if bias.base is not None:
        unary += np.float32(TUNING.base_bias * max(settings.tone, 0.05)) * bias.base
    unary *= area
    return Energy.from_pixel_weights(bias.constrain(unary), pairwise)


def detail_energy(stats: Statistics, settings: StylizeSettings, bias: Bias, scale: float) -> Energy:
    """Section 3.2: equations 8 to 12, z and k at 1, on contrast times `scale` / threshold."""
    unary = _contrast_unary(stats.weighted_contrast * np.float32(scale / settings.threshold), 1)
    if settings.tone:
        unary += np.float32(TUNING.tone_unary / 4 * settings.tone) * np.tanh(2 * stats.tone_margin)
    if bias.paper is not None:
        unary += np.float32(TUNING.single_bias) * bias.paper * (np.abs(unary) + np.float32(0.05))
    return Energy.from_pixel_weights(bias.constrain(unary), smoothness(stats.gradient, 1))


def unified_energy(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Energy:
    """Section 3.1: global and local contrast together.

    It is equations 3 to 6 as differences of cost. As printed, 3 and 4 would give the negative.
    """

    def log_odds(lightness: Floats) -> Floats:
        share = np.abs(lightness) * np.float32(stats.sigma / 256)
        return np.copysign(_log_ratio(np.power(share, settings.gamma_data)), lightness)

    unary = (1 - settings.alpha) * log_odds(stats.tone_margin)
    unary -= settings.alpha * log_odds(stats.weighted_contrast)
    if bias.paper is not None:
        unary += np.float32(TUNING.single_bias) * bias.paper
    flatness = np.maximum(1 - stats.gradient * np.float32(stats.sigma / _STEEPEST), 0)
    pairwise = _log_ratio(np.power(flatness, settings.gamma_smooth))
    return Energy.from_pixel_weights(bias.constrain(unary), pairwise)


def _log_ratio(share: Floats) -> Floats:
    """ln((1 + share) / (1 - share)), kept finite where the picture is flat."""
    return 2 * np.arctanh(np.minimum(share, np.float32(0.999)))


def _contrast_unary(local_contrast: Floats, z: float) -> Floats:
    """Equations 8 to 11, whose two terms are capacities: the unary is their difference."""
    squared = local_contrast**2
    strength: Floats = 4 * np.exp(squared / -16) * (1 - np.exp(squared * np.float32(-z / 2)))
    return np.copysign(strength, -local_contrast, out=strength)


def smoothness(gradient: Floats, k: float) -> Floats:
    """Equation 12: each pixel's pairwise weight. The cap avoids subnormals, which are slow."""
    exponent = np.square(gradient)
    exponent *= -k / 2
    return np.exp(np.maximum(exponent, -30, out=exponent), out=exponent)
