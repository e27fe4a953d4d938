"""What a frame inherits: the labeling before it, and the user's scribbles."""

from dataclasses import dataclass

import cv2
import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.solvers import HARD
from vidbw.stylizing import filters
from vidbw.stylizing.motion import Motion, grid

_SPREAD_STEPS, _SPREAD_FADE, _SPREAD_PULL = 40, 0.96, 4.0
_BORDER_SLACK = 0.9  # pixels by which a still border may be off before it is redrawn
_SURE_AT = 0.25  # pixels from a carried border
_DOUBT, _BASE_DOUBT = 0.14, 0.22  # mismatch, in spreads, at which the frame before is half trusted


@dataclass(frozen=True, slots=True)
class Bias:
    """Leanings towards paper (positive) or ink, already weighted by trust."""

    paper: Floats | None = None
    base: Floats | None = None
    accent: Floats | None = None
    scribbles: Floats | None = None
    """Hard constraints: -1, 1, or 0 for none."""

    def constrain(self, pull: Floats) -> Floats:
        if self.scribbles is None:
            return pull
        return np.asarray(np.where(self.scribbles != 0, self.scribbles * HARD, pull), np.float32)

    def spread(self, pull: Floats, stickiness: Floats) -> Floats:
        """Constrain the base, and let each scribble's pull flow over the area that it lies in."""
        if self.scribbles is None:
            return pull
        marks = np.sign(filters.resize(self.scribbles, pull.shape))
        passage = np.float32(_SPREAD_FADE) * np.minimum(stickiness * 1.5, 1)
        for sign in (-1, 1):
            reach = seeds = (marks == sign).astype(np.float32)
            for _ in range(_SPREAD_STEPS):
                reach = np.maximum(seeds, filters.highest(reach, 1) * passage)
            pull = pull + np.float32(sign * _SPREAD_PULL) * reach
        return Bias(scribbles=marks).constrain(pull)


class Memory:
    """The last frame's result, carried along the motion and forgotten at a cut."""

    def __init__(self, strength: float, scribbles: Floats | None) -> None:
        self._strength = float(strength)
        self._scribbles = scribbles
        self._scribble_origin: Floats | None = None
        self._distance: Floats | None = None
        self._base: Floats | None = None
        self._accent: Floats | None = None

    def recall(self, motion: Motion | None) -> Bias:
        scribbles = self._follow_scribbles(motion)
        if motion is None or self._distance is None or not self._strength:
            return Bias(scribbles=scribbles)

        def leaning(plane: Floats | None, doubt: float) -> Floats | None:
            if plane is None:
                return None
            sides = np.clip(motion.carry(plane), -_SURE_AT, _SURE_AT)
            sides *= motion.trust(plane.shape, doubt)
            sides *= self._strength / _SURE_AT
            return sides

        paper, accent = leaning(self._distance, _DOUBT), leaning(self._accent, _DOUBT)
        return Bias(paper, leaning(self._base, _BASE_DOUBT), accent, scribbles)

    def keep(
        self, motion: Motion | None, distance: Floats, base: Floats | None, accent: Floats | None
    ) -> tuple[Floats, Floats | None]:
        """Remember a frame's borders. Return them, left as they were where they only trembled."""
        if motion is not None and self._strength:
            still, slack = motion.still(distance.shape).ravel(), _BORDER_SLACK * self._strength
            for now, before in ((distance, self._distance), (accent, self._accent)):
                if now is not None and before is not None:
                    _hold(now.ravel(), before.ravel(), still, slack)
        self._distance, self._base, self._accent = distance, base, accent
        return distance, accent

    def _follow_scribbles(self, motion: Motion | None) -> Floats | None:
        """Carry coordinates, not the strokes, which would blur away or stick to the grid."""
        if self._scribbles is None:
            return None
        if self._scribble_origin is None:
            self._scribble_origin = grid(self._scribbles.shape)
        elif motion is None:
            self._scribbles = None
            return None
        else:
            self._scribble_origin = motion.carry(self._scribble_origin)
        return np.asarray(
            cv2.remap(self._scribbles, self._scribble_origin, None, cv2.INTER_NEAREST), np.float32
        )


@kernel
def _hold(now: Floats, before: Floats, still: Mask, slack: float) -> None:
    for p in range(now.size):
        trembles = still[p] & (abs(now[p] - before[p]) < slack) & (now[p] * before[p] > 0)
        now[p] = before[p] if trembles else now[p]
