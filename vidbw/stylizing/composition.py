"""The base-detail style's composite: a three-way detail layer, joined to the base by a cut."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.imaging import dilate
from vidbw.kernels import kernel
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD, Energy, min_cut
from vidbw.stylizing.energies import smoothness
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING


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


def compose(
    stats: Statistics, settings: StylizeSettings, bias: Bias, base: Floats, fine_base: Floats
) -> Labeling:
    """Section 3.3: details from a threshold, joined to the base's flat areas by a second cut.

    `base` is the cut of `base_energy` as -1 and 1, and `fine_base` the same at the working size.
    The unary terms are strong on details, weak in the band round them, and hard elsewhere.
    """
    before = np.zeros_like(fine_base) if bias.paper is None else bias.paper
    detail, margin = np.empty(before.shape, np.int8), np.empty_like(before)
    limits = settings.threshold, TUNING.detail_bias
    _threshold(fine_base, stats.weighted_contrast, before, *limits, detail, margin)
    band = dilate(detail != 0, settings.band)
    if not settings.cohesion:  # Mould and Grant's trivial composite.
        return Labeling(bias.constrain(margin) > 0, margin, base, detail, band)
    unary = np.empty_like(before)
    weights = TUNING.detail_unary, TUNING.band_unary, TUNING.band_bias * settings.cohesion, HARD
    _fill_unary(detail, band, margin, before, weights, unary)
    pairwise = smoothness(stats.gradient, 1) * np.float32(settings.cohesion)
    paper = min_cut(Energy.from_pixel_weights(bias.constrain(unary), pairwise))
    return Labeling(paper, margin, base, detail, band)


@kernel
def _threshold(
    base: Floats,
    local_contrast: Floats,
    bias: Floats,
    threshold: float,
    bias_weight: float,
    detail: NDArray[np.int8],
    margin: Floats,
) -> None:
    """Fill `detail` and `margin` from each pixel's evidence for paper, in thresholds."""
    one, weight, unit = np.float32(1), np.float32(bias_weight), np.float32(threshold)
    for y in range(base.shape[0]):
        for x in range(base.shape[1]):
            evidence = weight * min(max(bias[y, x], -one), one) - local_contrast[y, x] / unit
            detail[y, x] = np.int8(evidence > one) - np.int8(evidence < -one)
            margin[y, x] = base[y, x] + evidence


@kernel
def _fill_unary(
    detail: NDArray[np.int8],
    band: Mask,
    margin: Floats,
    bias: Floats,
    weights: tuple[float, ...],
    unary: Floats,
) -> None:
    detail_weight, base_weight, bias_weight, hard = weights
    for y in range(band.shape[0]):
        for x in range(band.shape[1]):
            side = 1.0 if margin[y, x] > 0 else -1.0
            inside = detail_weight * detail[y, x] if detail[y, x] else base_weight * side
            unary[y, x] = inside + bias_weight * bias[y, x] if band[y, x] else hard * side
