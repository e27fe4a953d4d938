"""The three-way detail layer, and the pulls that lay it over the base."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD
from vidbw.stylizing import filters

_DETAIL_PULL, _BASE_PULL = 4.0, 0.5
_HOLD_DETAIL = 0.95  # of the threshold. At 1, a line would outlast all evidence for it.
_HOLD_BAND = 0.6


@dataclass(frozen=True, slots=True)
class Layers:
    detail: NDArray[np.int8]
    """-1 for ink, 1 for paper, 0 for "don't know"."""
    band: Mask
    margin: Floats
    """Base plus contrast. Its sign is the paper's trivial composite."""
    pull: Floats


def compose(
    base: Floats, darkness: Floats, settings: StylizeSettings, before: Floats | None
) -> Layers:
    """Details pull hard, the base pulls gently in the band round them, and is final elsewhere."""
    before = np.zeros_like(base) if before is None else before
    detail = np.empty(base.shape, np.int8)
    margin, pull = np.empty_like(base), np.empty_like(base)
    _threshold(base, darkness, before, detail, margin, settings.threshold)
    band = filters.highest((detail != 0).view(np.uint8), settings.band).view(np.bool_)
    _pull(detail, band, margin, before, pull, _HOLD_BAND * settings.cohesion)
    return Layers(detail, band, margin, pull)


@kernel
def _threshold(
    base: Floats,
    darkness: Floats,
    before: Floats,
    detail: NDArray[np.int8],
    margin: Floats,
    threshold: float,
) -> None:
    for y in range(base.shape[0]):
        for x in range(base.shape[1]):
            contrast = _HOLD_DETAIL * min(max(before[y, x], -1), 1) - darkness[y, x] / threshold
            detail[y, x] = int(contrast > 1) - int(contrast < -1)
            margin[y, x] = base[y, x] + contrast


@kernel
def _pull(
    detail: NDArray[np.int8], band: Mask, margin: Floats, before: Floats, pull: Floats, hold: float
) -> None:
    for y in range(band.shape[0]):
        for x in range(band.shape[1]):
            side = 1.0 if margin[y, x] > 0 else -1.0
            inside = _DETAIL_PULL * detail[y, x] if detail[y, x] else _BASE_PULL * side
            pull[y, x] = inside + hold * before[y, x] if band[y, x] else HARD * side
