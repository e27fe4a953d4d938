"""What a frame inherits: the labeling before it, and the user's scribbles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.solvers import HARD
from vidbw.stylizing import filters
from vidbw.stylizing.motion import Motion

_BORDER_SLACK = 0.9  # pixels by which a still border may be off before it is redrawn
_REVIEW_EVERY, _OBJECTIONS = 25, 3  # frames, and reviews in a row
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
        """Make the pulls under the scribbles hard, on a grid of any size."""
        if self.scribbles is None:
            return pull
        marks = filters.resize(self.scribbles, pull.shape)
        return np.asarray(np.where(np.abs(marks) > 0.5, np.sign(marks) * HARD, pull), np.float32)


class Memory:
    """The last frame's result, carried along the motion and forgotten at a cut."""

    def __init__(self, strength: float) -> None:
        self._strength = float(strength)
        self._distance: Floats | None = None
        self._base: Floats | None = None
        self._accent: Floats | None = None
        self._age = 0
        self._objections: dict[str, NDArray[np.uint8]] = {}

    @property
    def is_due_for_review(self) -> bool:
        return bool(self._strength) and self._age > 0 and self._age % _REVIEW_EVERY == 0

    def review(self, distance: Floats, base: Floats | None) -> None:
        """Take the last frame as labeled alone, and adopt what it has kept insisting on."""
        for name, held, alone in (("paper", self._distance, distance), ("base", self._base, base)):
            if held is not None and alone is not None:
                objects = (held * alone < 0).view(np.uint8)
                count = objects * np.minimum(self._objections.get(name, 0) + objects, _OBJECTIONS)
                self._objections[name] = count
                # A rim one pixel wide is only a border that trembles, and stays as it is.
                yields = filters.highest(filters.lowest(count, 1), 2) == _OBJECTIONS
                np.copyto(held, alone, where=yields)

    def recall(self, motion: Motion | None) -> Bias:
        if motion is None or self._distance is None or not self._strength:
            self._age, self._objections = 0, {}
            return Bias()
        self._age += 1

        def leaning(plane: Floats | None, doubt: float) -> Floats | None:
            if plane is None:
                return None
            sides = np.clip(motion.carry(plane), -_SURE_AT, _SURE_AT)
            sides *= motion.trust(plane.shape, doubt)
            sides *= self._strength / _SURE_AT
            return sides

        paper, accent = leaning(self._distance, _DOUBT), leaning(self._accent, _DOUBT)
        return Bias(paper, leaning(self._base, _BASE_DOUBT), accent)

    def keep(
        self, motion: Motion | None, distance: Floats, base: Floats | None, accent: Floats | None
    ) -> None:
        """Remember a frame's borders, after moving back, in place, those that only trembled."""
        if motion is not None and self._strength:
            still, slack = motion.still(distance.shape).ravel(), _BORDER_SLACK * self._strength
            for now, before in ((distance, self._distance), (accent, self._accent)):
                if now is not None and before is not None:
                    _hold(now.ravel(), before.ravel(), still, slack)
        self._distance, self._accent = distance.copy(), accent
        self._base = None if base is None else base.copy()


@kernel
def _hold(now: Floats, before: Floats, still: Mask, slack: float) -> None:
    for p in range(now.size):
        trembles = still[p] & (abs(now[p] - before[p]) < slack) & (now[p] * before[p] > 0)
        now[p] = before[p] if trembles else now[p]
