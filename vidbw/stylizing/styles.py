"""Mould and Grant's three ways to label pixels. True is paper, and pulls are towards paper."""

from dataclasses import dataclass

import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD, Energy, Merging, min_cut, propagate_beliefs
from vidbw.stylizing import cues, filters
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.temporal import Bias

_BASE_MERGING, _DETAIL_MERGING = Merging(0.3, 16), Merging(0.6, 8)
_TONE_PULL = 0.18
_LEAST_STICKINESS = 0.03
_DETAIL_PULL, _BASE_PULL = 4.0, 0.5
_STEEPEST = 1141.0  # just above the largest Sobel magnitude of 8-bit pixels: the paper's GM
_HOLD_BASE, _HOLD_DETAIL, _HOLD_BAND, _HOLD_SINGLE = 0.06, 0.5, 0.6, 0.4


@dataclass(frozen=True, slots=True)
class Labeling:
    paper: Mask
    margin: Floats | None = None
    """The evidence for paper, which crosses zero at the borders and so places them finely."""
    base: Floats | None = None
    """From -1 (ink) to 1 (paper), at the base's own size."""
    detail: Floats | None = None
    """-1 for ink, 1 for paper, 0 for "don't know"."""
    band: Mask | None = None


def label(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    style = {"base-detail": base_plus_detail, "detail": detail_oriented, "unified": unified}
    return style[settings.style](stats, settings, bias)


def base_plus_detail(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    """Section 3.3: flat areas from one cut, details from a threshold, joined by a second cut."""
    coarse = _signs(min_cut(base_energy(stats, settings, bias), _base_merging(settings)))
    base = _enlarged_base(coarse, stats)
    contrast = stats.darkness * np.float32(-1 / settings.threshold)
    if bias.paper is not None:
        contrast += np.float32(_HOLD_DETAIL) * np.clip(bias.paper, -1.6, 1.6)
    margin = base + contrast
    known = np.abs(contrast) > 1
    detail = np.sign(contrast) * known
    band = filters.highest(known.view(np.uint8), settings.band).view(np.bool_)

    # Blending needs a neighbour's help to overturn the base; outside the band nothing can.
    pull = np.where(known, _DETAIL_PULL * detail, _BASE_PULL * np.sign(margin))
    if bias.paper is not None:
        pull += np.float32(_HOLD_BAND * settings.cohesion) * bias.paper
    pull = bias.constrain(np.where(band, pull, np.float32(HARD) * np.sign(margin)))
    if not settings.cohesion:
        return Labeling(pull > 0, margin, coarse, detail, band)
    stickiness = np.float32(settings.cohesion) * _stickiness(stats.gradient, 1)
    paper = min_cut(Energy.from_stickiness(pull, stickiness))
    return Labeling(paper, margin, coarse, detail, band)


def base_energy(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Energy:
    """Equations 8 to 12 with a low z and a high k, and a pull towards the true tone."""
    times = settings.coarseness
    tone, darkness = filters.shrink(stats.tone, times), filters.shrink(stats.darkness, times)
    if settings.texture or settings.focus:
        calm = filters.resize(stats.calm, tone.shape)
        tone = tone + calm * (filters.gaussian(tone, 6 / times) - tone)
    gradient = filters.slope(tone)
    if settings.colour:
        colours = cues.colour_slope(filters.resize(stats.chroma, tone.shape))
        gradient = filters.magnitude(gradient, colours)
    stickiness = _stickiness(gradient, settings.edges)

    pull = _contrast_pull(darkness, settings.contrast)
    if settings.tone:
        pull += np.float32(_TONE_PULL * settings.tone) * np.tanh(2 * tone)
        stickiness = np.maximum(stickiness, np.float32(_LEAST_STICKINESS))
    if bias.base is not None:
        pull += np.float32(_HOLD_BASE * max(settings.tone, 0.05)) * bias.base
    # Areas shrink faster than borders, so on a coarser grid a pixel's pull counts for more.
    return Energy.from_stickiness(bias.spread(pull * np.float32(times), stickiness), stickiness)


def detail_oriented(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    """Section 3.2: one cut on local contrast."""
    return Labeling(min_cut(detail_energy(stats, settings, bias), _DETAIL_MERGING))


def detail_energy(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Energy:
    pull = _contrast_pull(stats.darkness * np.float32(0.4 / settings.threshold), 1)
    if settings.tone:
        pull += np.float32(_TONE_PULL / 4 * settings.tone) * np.tanh(2 * stats.tone)
    if bias.paper is not None:
        pull += np.float32(_HOLD_SINGLE) * bias.paper * (np.abs(pull) + np.float32(0.05))
    return Energy.from_stickiness(bias.constrain(pull), _stickiness(stats.gradient, 1))


def unified(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Labeling:
    """Section 3.1: global and local contrast together, by loopy belief propagation."""
    return Labeling(propagate_beliefs(unified_energy(stats, settings, bias), settings.iterations))


def unified_energy(stats: Statistics, settings: StylizeSettings, bias: Bias) -> Energy:
    """Equations 3 to 6 as differences of cost. As printed, 3 and 4 would give the negative."""

    def log_odds(lightness: Floats) -> Floats:
        share = np.abs(lightness) * np.float32(stats.sigma / 256)
        return np.copysign(_log_ratio(share**settings.gamma_data), lightness)

    pull = (1 - settings.alpha) * log_odds(stats.tone) - settings.alpha * log_odds(stats.darkness)
    if bias.paper is not None:
        pull += np.float32(_HOLD_SINGLE) * bias.paper
    flatness = np.maximum(1 - stats.gradient * np.float32(stats.sigma / _STEEPEST), 0)
    return Energy.from_stickiness(bias.constrain(pull), _log_ratio(flatness**settings.gamma_smooth))


def _log_ratio(share: Floats) -> Floats:
    """ln((1 + share) / (1 - share)), kept finite where the picture is flat."""
    return 2 * np.arctanh(np.minimum(share, np.float32(0.999)))


def _contrast_pull(darkness: Floats, z: float) -> Floats:
    """Equations 8 to 11, whose two terms are capacities: the pull is their difference."""
    squared = darkness**2
    strength: Floats = 4 * np.exp(squared / -16) * (1 - np.exp(squared * np.float32(-z / 2)))
    return np.copysign(strength, -darkness)


def _stickiness(gradient: Floats, k: float) -> Floats:
    """Equation 12. The cap keeps the results clear of subnormal floats, which are slow."""
    return np.exp(np.maximum(gradient**2 * np.float32(-k / 2), np.float32(-60)))


def _base_merging(settings: StylizeSettings) -> Merging:
    """Strong pulls can part pixels that weak ones cannot, so they call for finer merging."""
    is_weak = not settings.tone and settings.contrast <= 0.05
    return _BASE_MERGING if is_weak else Merging(0.7, 2)


def _enlarged_base(coarse: Floats, stats: Statistics) -> Floats:
    """Bring a coarse base to the working size, its borders rounded and following the tone."""
    if coarse.shape == stats.tone.shape:
        return coarse
    soft = filters.resize(filters.gaussian(coarse, 1.5), stats.tone.shape)
    return np.clip(2 * soft + np.clip(4 * stats.tone, -0.9, 0.9), -1, 1)


def _signs(paper: Mask) -> Floats:
    return np.where(paper, np.float32(1), np.float32(-1))
