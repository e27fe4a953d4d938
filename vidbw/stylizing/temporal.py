"""Temporal coherence: the last labeling, warped by optical flow, biases the next."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Size
from vidbw.imaging import dilate, erode
from vidbw.kernels import kernel
from vidbw.solvers import HARD
from vidbw.stylizing.optical_flow import OpticalFlow
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.tuning import TUNING

Planes: TypeAlias = dict[Literal["paper", "base", "accent"], Floats]
"""A frame's result: signed distances to the paper's and the accent's borders; the base's labels."""


@dataclass(frozen=True, slots=True)
class Bias:
    """Additions to the unary terms, from -temporal to temporal. Positive favours paper."""

    paper: Floats | None = None
    base: Floats | None = None
    accent: Floats | None = None
    """Positive favours the accent."""
    scribbles: Floats | None = None
    """Hard constraints: -1, 1, or 0 for none."""

    def constrain(self, unary: Floats) -> Floats:
        """Return the unary terms made hard under the scribbles, on a grid of any size."""
        if self.scribbles is None:
            return unary
        marks = resized_like(self.scribbles, unary)
        return np.asarray(np.where(np.abs(marks) > 0.5, np.sign(marks) * HARD, unary), np.float32)


class TemporalPrior:
    """The last frame's result. Wherever the flow is None, as at a cut, it is forgotten."""

    def __init__(self, strength: float) -> None:
        self._strength = float(strength)
        self._planes: Planes = {}
        self._age = 0
        self._disagreements: dict[str, NDArray[np.uint8]] = {}

    @property
    def is_due_for_check(self) -> bool:
        """Whether the last frame should also be labeled without bias, for `correct_drift`."""
        return self._age > 0 and self._age % TUNING.drift_check_interval == 0

    def bias(self, flow: OpticalFlow | None, scribbles: Floats | None) -> Bias:
        """Return the last result, warped to the next frame and weighted by flow's confidence."""
        if flow is None or not self._strength:
            return Bias(scribbles=scribbles)
        biases = {}
        for name, plane in self._planes.items():
            error = TUNING.base_error if name == "base" else TUNING.border_error
            weights = flow.confidence(Size.of(plane), error)
            biases[name] = flow.warp(plane)
            _to_bias(
                biases[name].ravel(), weights.ravel(), TUNING.full_bias_distance, self._strength
            )
        return Bias(biases.get("paper"), biases.get("base"), biases.get("accent"), scribbles)

    def stillness(self, flow: OpticalFlow | None, size: Size) -> Floats:
        """Return the bias's strength where the last frame holds unwarped, and 0 elsewhere."""
        if flow is None:
            return np.zeros(size.shape, np.float32)
        return flow.confidence(size, TUNING.border_error) * flow.still(size) * self._strength

    def update(self, flow: OpticalFlow | None, planes: Planes) -> None:
        """Remember a frame's result, after undoing, in place, the jitter of its still borders."""
        if flow is None or not self._strength:
            self._age, self._disagreements = 0, {}
        else:
            self._age += 1
            still = flow.still(Size.of(planes["paper"])).ravel()
            slack = TUNING.border_hysteresis * self._strength
            for name in planes.keys() - {"base"}:
                _undo_jitter(planes[name].ravel(), self._planes[name].ravel(), still, slack)
        self._planes = dict(planes)

    def correct_drift(self, unbiased: Planes) -> None:
        """Adopt the last frame's unbiased result where it has disagreed several checks in a row."""
        limit = TUNING.drift_checks
        for name, alone in unbiased.items():
            differs = (self._planes[name] * alone < 0).view(np.uint8)
            count = differs * np.minimum(self._disagreements.get(name, 0) + differs, limit)
            self._disagreements[name] = count
            # A rim one pixel wide is only jitter, and stays as it is.
            drifted = dilate(erode(count, 1), 2) == limit
            self._planes[name] = np.where(drifted, alone, self._planes[name])


@kernel
def _to_bias(distances: Floats, weights: Floats, full: float, strength: float) -> None:
    most, scale = np.float32(full), np.float32(strength / full)
    for p in range(distances.size):
        distances[p] = min(max(distances[p], -most), most) * weights[p] * scale


@kernel
def _undo_jitter(now: Floats, before: Floats, still: Mask, slack: float) -> None:
    for p in range(now.size):
        is_jitter = still[p] & (abs(now[p] - before[p]) < slack) & (now[p] * before[p] > 0)
        now[p] = before[p] if is_jitter else now[p]
