"""Mould and Grant's three ways to label pixels. True is paper, and pulls are towards paper."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import Energy, Merging, min_cut, propagate_beliefs
from vidbw.stylizing import cues, filters
from vidbw.stylizing.composition import compose
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.temporal import Bias

_BASE_MERGING, DETAIL_MERGING = Merging(0.3, 16), Merging(0.35, 8, polish=True)
_PUBLISHED_Q = 0.4
_TONE_PULL = 0.4
_LEAST_STICKINESS = 0.03  # With a tone pull, even a border along an edge costs something.
_CALM_BLUR = 1.8
_STEEPEST = 1141.0  # just above the largest Sobel magnitude of 8-bit pixels: the paper's GM
_HOLD_BASE, _HOLD_SINGLE = 0.12, 0.4  # the temporal bias, against the tone pull and the data


@dataclass(frozen=True, slots=True)
class Labeling:
    paper: Mask
    margin: Floats | None = None
    """The evidence for paper, which crosses zero at the borders and so places them finely."""
    base: Floats | None = None
    """From -1 (ink) to 1 (paper), at the base's own size."""
    detail: NDArray[np.int8] | None = None
    """-1 for ink, 1 for paper, 0 for "don't know"."""
    band: Mask | None = None


def label(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    style = {"base-detail": base_plus_detail, "detail": detail_oriented, "unified": unified}
    return style[settings.style](stats, settings, bias)


def base_plus_detail(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    """Section 3.3: flat areas from one cut, details from a threshold, joined by a second cut."""
    tone = _base_tone(stats, settings)
    paper = min_cut(base_energy(stats, tone, settings, bias), _base_merging(settings))
    base = np.where(paper, np.float32(1), np.float32(-1))
    fine_base = base if settings.as_published else _enlarged(base, tone, stats.tone.shape)
    layers = compose(fine_base, stats.darkness, settings, bias.paper)
    pull = bias.constrain(layers.pull)
    if settings.cohesion:
        stickiness = _stickiness(stats.gradient, 1) * np.float32(settings.cohesion)
        paper = min_cut(Energy.from_pixel_weights(pull, stickiness))
    else:
        paper = pull > 0
    return Labeling(paper, layers.margin, base, layers.detail, layers.band)


def base_energy(stats: Statistics, tone: Floats, settings: StylizeSettings, bias: Bias) -> Energy:
    """Equations 8 to 12 with a low z and a high k, and a pull towards the true tone."""
    gradient = filters.slope(tone)
    if settings.colour:
        colours = cues.colour_slope(filters.resize(stats.chroma, tone.shape))
        gradient = filters.magnitude(gradient, colours)
    stickiness = _stickiness(gradient, settings.edges)

    pull = _contrast_pull(filters.resize(stats.darkness, tone.shape), settings.contrast)
    if settings.tone:
        pull += np.float32(_TONE_PULL * settings.tone) * np.tanh(2 * tone)
        stickiness = np.maximum(stickiness, np.float32(_LEAST_STICKINESS))
    if not pull.any():  # A blank picture, on which the paper is silent.
        pull += stats.plain.mean() * stats.sigma - 128
    if bias.base is not None:
        pull += np.float32(_HOLD_BASE * max(settings.tone, 0.05)) * bias.base
    # Areas shrink faster than borders, so on a coarser grid a pixel's pull counts for more.
    pull *= (stats.tone.size / tone.size) ** 0.5
    return Energy.from_pixel_weights(bias.constrain(pull), stickiness)


def detail_oriented(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    """Section 3.2: one cut on local contrast."""
    return Labeling(min_cut(detail_energy(stats, settings, bias), DETAIL_MERGING))


def detail_energy(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Energy:
    # The published method has no threshold here; its q leaves the contrast as it is.
    gain = (_PUBLISHED_Q if settings.as_published else 2 * _PUBLISHED_Q) / settings.threshold
    pull = _contrast_pull(stats.darkness * np.float32(gain), 1)
    if settings.tone:
        pull += np.float32(_TONE_PULL / 4 * settings.tone) * np.tanh(2 * stats.tone)
    if bias.paper is not None:
        pull += np.float32(_HOLD_SINGLE) * bias.paper * (np.abs(pull) + np.float32(0.05))
    return Energy.from_pixel_weights(bias.constrain(pull), _stickiness(stats.gradient, 1))


def unified(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    """Section 3.1: global and local contrast together, by loopy belief propagation."""
    return Labeling(propagate_beliefs(unified_energy(stats, settings, bias), settings.iterations))


def unified_energy(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Energy:
    """Equations 3 to 6 as differences of cost. As printed, 3 and 4 would give the negative."""

    def log_odds(lightness: Floats) -> Floats:
        share = np.abs(lightness) * np.float32(stats.sigma / 256)
        return np.copysign(_log_ratio(np.power(share, settings.gamma_data)), lightness)

    pull = (1 - settings.alpha) * log_odds(stats.tone) - settings.alpha * log_odds(stats.darkness)
    if bias.paper is not None:
        pull += np.float32(_HOLD_SINGLE) * bias.paper
    flatness = np.maximum(1 - stats.gradient * np.float32(stats.sigma / _STEEPEST), 0)
    return Energy.from_pixel_weights(
        bias.constrain(pull), _log_ratio(np.power(flatness, settings.gamma_smooth))
    )


def _log_ratio(share: Floats) -> Floats:
    """ln((1 + share) / (1 - share)), kept finite where the picture is flat."""
    return 2 * np.arctanh(np.minimum(share, np.float32(0.999)))


def _contrast_pull(darkness: Floats, z: float) -> Floats:
    """Equations 8 to 11, whose two terms are capacities: the pull is their difference."""
    squared = darkness**2
    strength: Floats = 4 * np.exp(squared / -16) * (1 - np.exp(squared * np.float32(-z / 2)))
    return np.copysign(strength, -darkness, out=strength)


def _stickiness(gradient: Floats, k: float) -> Floats:
    """Equation 12. The cap keeps the results clear of subnormal floats, which are slow."""
    exponent = np.square(gradient)
    exponent *= -k / 2
    return np.exp(np.maximum(exponent, -30, out=exponent), out=exponent)


def _base_merging(settings: StylizeSettings) -> Merging | None:
    """Merging suits weak pulls on a fine grid. A coarse one is small enough to cut exactly."""
    if not settings.as_published:
        return None
    return _BASE_MERGING if not settings.tone and settings.contrast <= 0.05 else DETAIL_MERGING


def _base_tone(stats: Statistics, settings: StylizeSettings) -> Floats:
    """The base has no small shapes, so beyond the paper it is solved at quarter size."""
    if settings.as_published:
        return stats.tone
    tone = filters.quarter(stats.tone)
    return cues.flattened(
        tone + stats.calm * (filters.gaussian(tone, _CALM_BLUR) - tone), stats.blur
    )


def _enlarged(base: Floats, tone: Floats, shape: tuple[int, ...]) -> Floats:
    """Bring a coarse base to the working size, its borders rounded and following the tone."""
    soft: Floats = np.clip(
        2.7 * filters.gaussian(base, 1.2) + np.clip(6 * tone, -1.95, 1.95), -1, 1
    )
    return filters.resize(soft, shape)
