"""Recursive filtering, along the optical flow, of the maps that say how a thing is drawn.

They depend on its surroundings too, and would otherwise change its look as it moves.
"""

from dataclasses import replace

import numpy as np

from vidbw.frames import Floats, Size
from vidbw.stylizing.areas import Areas, mean_grey, with_areas
from vidbw.stylizing.methods import StylizingMethod
from vidbw.stylizing.optical_flow import OpticalFlow
from vidbw.stylizing.pyramid import quantile
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING


class MapFilter:
    """Steadies the level and the areas. Where the flow is None they start afresh."""

    def __init__(self, method: StylizingMethod) -> None:
        self._method = method
        self._memory = TUNING.map_memory * min(method.settings.temporal, 1)
        self._before: tuple[Floats, ...] = ()
        self._areas: Areas | None = None
        self._age = 0
        self._light = 0.0
        """The mean grey level at the shot's start, or at the end of its fade-in."""
        self._usual = self._unexplained = 0.0
        """The share of the picture that was new in the last frame, and since the last search."""

    def update(self, stats: Statistics, flow: OpticalFlow | None) -> Statistics:
        """Return the next frame's statistics, with its areas applied."""
        cells = stats.cells
        if flow is None or not self._memory:
            self._areas, self._age, self._unexplained = self._method.find_areas(stats), 0, 0.0
            self._light = mean_grey(stats)
        else:
            keep = flow.confidence(Size.of(cells), TUNING.map_error) * np.float32(self._memory)
            level, then = map(flow.warp, self._before)
            # Exposure and sigma change the units of lightness, and are not to be smoothed.
            level *= quantile(cells / then, 0.5)
            stats = replace(stats, level=_mix(stats.level, level, keep))
            self._carry_areas(stats, flow, keep)
        self._before = stats.level, cells
        return with_areas(stats, self._areas, self._method.settings) if self._areas else stats

    def _carry_areas(self, stats: Statistics, flow: OpticalFlow, keep: Floats) -> None:
        """Areas are costly to find, so they are only warped until enough of the picture is new."""
        if self._areas is None:
            return
        # Most shots have no lettering, no small faces and no hair to carry.
        self._areas = Areas(*(flow.warp(it) if it.any() else it for it in self._areas))
        self._age += 1
        usual, new = self._usual, 1 - float(keep.mean()) / self._memory
        self._usual, self._unexplained = new, self._unexplained + new
        is_sudden = new > 1.5 * usual + TUNING.area_jump  # such as a caption
        if is_sudden or self._age >= TUNING.area_interval or self._unexplained > TUNING.area_change:
            before: Areas | None = self._areas
            if (light := mean_grey(stats)) > TUNING.fade_in_ratio * self._light:
                before, self._light = None, light  # Too little could be seen until now.
            found = self._method.find_areas(stats, before) or self._areas
            keep = keep**self._age
            self._areas = Areas(*(_mix(*it, keep) for it in zip(found, self._areas, strict=True)))
            self._age, self._unexplained = 0, 0.0


def _mix(now: Floats, before: Floats, keep: Floats) -> Floats:
    """Small changes are followed very slowly, so that the borders of a still scene stay put."""
    change, slack = now - before, TUNING.map_slack * keep
    change -= (1 - TUNING.map_creep) * np.minimum(np.maximum(change, -slack), slack)
    return np.asarray(before + (1 - keep) * change, np.float32)
