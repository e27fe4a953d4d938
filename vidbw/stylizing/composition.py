"""The three-way detail layer, and the unary terms that lay it over the base."""

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.imaging import dilate
from vidbw.kernels import kernel
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD
from vidbw.stylizing.tuning import TUNING


def compose(
    base: Floats, darkness: Floats, settings: StylizeSettings, bias: Floats | None
) -> tuple[Floats, Floats, NDArray[np.int8], Mask]:
    """Return the composition cut's unary terms, and the margin, detail and band of a `Labeling`.

    The terms are strong on details, weak in the band round them, and hard elsewhere. The margin is
    base plus contrast, whose sign is the paper's trivial composite. `bias` is the temporal bias.
    """
    bias = np.zeros_like(base) if bias is None else bias
    detail, margin, unary = np.empty(base.shape, np.int8), np.empty_like(base), np.empty_like(base)
    _threshold(base, darkness, bias, TUNING.detail_bias, settings.threshold, detail, margin)
    band = dilate(detail != 0, settings.band)
    weights = TUNING.detail_unary, TUNING.band_unary, TUNING.band_bias * settings.cohesion, HARD
    _fill_unary(detail, band, margin, bias, weights, unary)
    return unary, margin, detail, band


@kernel
def _threshold(
    base: Floats,
    darkness: Floats,
    bias: Floats,
    bias_weight: float,
    threshold: float,
    detail: NDArray[np.int8],
    margin: Floats,
) -> None:
    for y in range(base.shape[0]):
        for x in range(base.shape[1]):
            contrast = bias_weight * min(max(bias[y, x], -1), 1) - darkness[y, x] / threshold
            detail[y, x] = int(contrast > 1) - int(contrast < -1)
            margin[y, x] = base[y, x] + contrast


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
