"""Where each pixel was in the frame before, and how sure that is."""

from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.stylizing import filters
from vidbw.stylizing.filters import Plane

_FLOW_SIDE = 300  # Motion is measured on as many pixels as a square this wide.
_SMALLEST_SIDE = 32  # OpenCV's flow cannot work on much less.
_LEVELS_PER_SIGMA = 40
# Mismatches, in those levels:
_CUT_AT = 14.0  # on average, more than any motion explains
_RUSH = 12.0  # on average before warping, when the camera moves fast
_STILL_WITHIN = 0.65  # the least that flow must explain for a pixel to count as moving


class Motion:
    """Measured on a small picture, and applied to planes of any size."""

    def __init__(self, flow: Floats, error: Floats, moves: Mask) -> None:
        self._flow, self._error, self._moves = flow, error, moves
        self._origins: dict[tuple[int, ...], Floats] = {}

    def carry(self, plane: Floats) -> Floats:
        """Move a plane of the frame before to where its pixels are now, if they surely moved."""
        shape = plane.shape[:2]
        if shape not in self._origins:
            sure = cv2.copyTo(self._flow, self._moves.view(np.uint8), np.zeros_like(self._flow))
            self._origins[shape] = _origins(cast("Floats", sure), shape)
        return _warp(plane, self._origins[shape])

    def carry_everywhere(self, plane: Floats) -> Floats:
        """The same, but blank areas go along with their surroundings, as they do in a pan."""
        return _warp(plane, _origins(self._flow, plane.shape[:2]))

    def trust(self, shape: tuple[int, ...], doubt: float) -> Floats:
        """From 0 to 1: how well the frame before matches. It is a half at an error of `doubt`."""
        ratio = np.square(np.square(self._error / np.float32(doubt * _LEVELS_PER_SIGMA)))
        trust: Floats = np.reciprocal(1 + ratio)
        return filters.resize(trust, shape)

    def still(self, shape: tuple[int, ...]) -> Mask:
        return filters.resize((~self._moves).view(np.uint8), shape, cv2.INTER_NEAREST).view(
            np.bool_
        )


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
        moved = _warp(before, grid(now.shape) + flow)
        moving_error, still_error = (
            filters.box(cv2.absdiff(now, picture).astype(np.float32), 2)
            for picture in (moved, before)
        )
        error = np.minimum(moving_error, still_error)
        if error.mean() > _CUT_AT:
            return None
        # Flow is noisy on flat areas, and spills from movers onto the ground beside them.
        moves = still_error > moving_error + _STILL_WITHIN
        # Even good flow leaves more error behind when the whole picture is rushing by.
        error /= 1 + float(still_error.mean() / _RUSH) ** 2
        return Motion(flow, error, moves)


def _origins(flow: Floats, shape: tuple[int, ...]) -> Floats:
    stretch = np.divide(shape, flow.shape[:2])[::-1]
    return grid(shape) + filters.resize(
        cast("Floats", cv2.transform(flow, np.diag(stretch))), shape
    )


def _warp(plane: Plane, origin: Floats) -> Plane:
    moved = cv2.remap(plane, origin, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cast("Plane", moved)


@lru_cache(maxsize=4)
def grid(shape: tuple[int, ...]) -> Floats:
    """Each pixel's own (x, y)."""
    return np.dstack(tuple(np.indices(shape, np.float32)[::-1]))


def _flow_picture(lightness: Floats) -> Pixels:
    """Small, and free of exposure, so that fades and flicker do not count as change."""
    times = max(round(lightness.size**0.5 / _FLOW_SIDE), 1)
    shape = tuple(max(side // times, _SMALLEST_SIDE) for side in lightness.shape)
    small = filters.resize(lightness, shape)
    levels = (small - small.mean()) * _LEVELS_PER_SIGMA + 128.5
    return np.asarray(levels.clip(0, 255), np.uint8)
