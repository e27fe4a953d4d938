"""Where each pixel was in the frame before, and how sure that is."""

from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.stylizing import filters

_FLOW_SIDE = 300  # Motion is measured on as many pixels as a square this wide.
_SMALLEST_SIDE = 32  # OpenCV's flow cannot work on much less.
_LEVELS_PER_SIGMA = 40
_DOUBT_AT = 8.0  # levels of mismatch, at which trust is a half
_CUT_AT = 14.0  # the mean mismatch that no motion explains
_STILL_WITHIN = 0.5


@dataclass(frozen=True, slots=True)
class Motion:
    """Planes at the working size."""

    origin: Floats
    """For each pixel, its (x, y) in the frame before."""
    trust: Floats
    """From 0 to 1: how well the frame before matches there."""
    still: Mask

    def carry(self, plane: Floats) -> Floats:
        """Move a plane of the frame before to where its pixels are now."""
        moved = cv2.remap(
            plane, self.origin, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return cast("Floats", moved)


class MotionMeter:
    """Compares each frame with the one before."""

    def __init__(self) -> None:
        self._before: Pixels | None = None
        self._solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._solver.setFinestScale(1)

    def update(self, lightness: Floats) -> Motion | None:
        """Return the motion since the last call, or None at the start and at a cut."""
        before, now = self._before, _flow_picture(lightness)
        self._before = now
        if before is None or before.shape != now.shape:
            return None
        flow = cast("Floats", self._solver.calc(now, before, None))  # type: ignore[call-overload]
        moved = cv2.remap(
            before, grid(now.shape) + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        moving_error, still_error = (
            filters.box(cv2.absdiff(now, picture).astype(np.float32), 2)
            for picture in (moved, before)
        )
        error = np.minimum(moving_error, still_error)
        if error.mean() > _CUT_AT:
            return None
        # Flow is noisy on flat areas, and spills from movers onto the ground beside them.
        moves = still_error > moving_error + _STILL_WITHIN
        stretch = np.divide(lightness.shape[::-1], now.shape[::-1])
        flow = np.asarray(cv2.multiply(flow, (*stretch, 0, 0), dtype=cv2.CV_32F))
        flow[~moves] = 0
        trust = 1 / (1 + np.square(np.square(error / np.float32(_DOUBT_AT))))
        shape = lightness.shape
        still = filters.resize((~moves).view(np.uint8), shape, cv2.INTER_NEAREST).view(np.bool_)
        return Motion(
            grid(shape) + filters.resize(flow, shape), filters.resize(trust, shape), still
        )


@lru_cache(maxsize=4)
def grid(shape: tuple[int, ...]) -> Floats:
    """Each pixel's own (x, y)."""
    return np.dstack(tuple(np.indices(shape, np.float32)[::-1]))


def _flow_picture(lightness: Floats) -> Pixels:
    """Small, and free of exposure, so that fades and flicker do not count as change."""
    times = max(round(lightness.size**0.5 / _FLOW_SIDE), 1)
    shape = tuple(max(side // times, _SMALLEST_SIDE) for side in lightness.shape)
    small = filters.resize(lightness, shape)
    return np.clip((small - small.mean()) * _LEVELS_PER_SIGMA + 128.5, 0, 255).astype(np.uint8)
