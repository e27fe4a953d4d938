"""Dense optical flow (DIS): where each pixel was in the frame before, and with what confidence."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import Array, box_blur, resize
from vidbw.stylizing.tuning import TUNING

_SMALLEST_SIDE = 32  # OpenCV's flow cannot work on much less.
_LEVELS_PER_SIGMA = 40  # of the 8-bit pictures that it is given


@dataclass(frozen=True)
class OpticalFlow:
    """Backward flow, computed on a small picture and applied to planes of any size."""

    vectors: Floats
    """From each pixel to where it was, as (x, y) in the small picture's pixels."""
    error: Floats
    """The local photometric error in 8-bit levels, with or without warping, whichever is less."""
    moving: Mask
    """Where warping clearly lowers that error."""
    _maps: dict[Size, Floats] = field(default_factory=dict)

    def warp(self, plane: Floats) -> Floats:
        """Warp a plane of the frame before to this frame, but only where pixels are moving."""
        size = Size.of(plane)
        if size not in self._maps:
            sure = cv2.copyTo(self.vectors, self.moving.view(np.uint8), np.zeros_like(self.vectors))
            self._maps[size] = _sampling_map(cast("Floats", sure), size)
        return _remap(plane, self._maps[size])

    def warp_everywhere(self, plane: Floats) -> Floats:
        """The same, but blank areas go along with their surroundings, as they do in a pan."""
        return _remap(plane, _sampling_map(self.vectors, Size.of(plane)))

    def confidence(self, size: Size, half_at: float) -> Floats:
        """Return how well the frame before matches, 0 to 1: a half at `half_at` sigmas of error."""
        ratio = np.square(np.square(self.error / np.float32(half_at * _LEVELS_PER_SIGMA)))
        return resize(cast("Floats", np.reciprocal(1 + ratio)), size, "area")

    def still(self, size: Size) -> Mask:
        """Return the pixels that are not moving, at any size."""
        still = (~self.moving).view(np.uint8)
        return resize(still, size, "area" if size.area < still.size else "nearest").view(np.bool_)


class FlowEstimator:
    """Compares each frame with the one before."""

    def __init__(self) -> None:
        self._before: Pixels | None = None
        self._solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._solver.setFinestScale(1)

    def update(self, lightness: Floats) -> OpticalFlow | None:
        """Take the next frame, in sigmas. Return its flow, or None at the start and at a cut."""
        before, now = self._before, _flow_picture(lightness)
        self._before = now
        if before is None or before.shape != now.shape:
            return None
        flow = cast("Floats", self._solver.calc(now, before, None))  # type: ignore[call-overload]
        warped_error, still_error = (
            box_blur(cv2.absdiff(now, picture).astype(np.float32), 2)
            for picture in (_remap(before, pixel_grid(Size.of(now)) + flow), before)
        )
        error = np.minimum(warped_error, still_error)
        if error.mean() > TUNING.scene_cut_error * _LEVELS_PER_SIGMA:
            return None
        # Flow is noisy on flat areas, and spills from movers onto the ground beside them.
        moving = still_error > warped_error + TUNING.min_flow_benefit * _LEVELS_PER_SIGMA
        # Even good flow leaves more error behind when the whole picture moves fast.
        error /= 1 + float(still_error.mean() / (TUNING.fast_motion_error * _LEVELS_PER_SIGMA)) ** 2
        return OpticalFlow(flow, error, moving)


@lru_cache(maxsize=4)
def pixel_grid(size: Size) -> Floats:
    """Return each pixel's own (x, y). The array is shared, and must not be changed."""
    return np.dstack(tuple(np.indices(size.shape, np.float32)[::-1]))


def _sampling_map(flow: Floats, size: Size) -> Floats:
    scaled = cast("Floats", cv2.transform(flow, np.diag(np.divide(size, Size.of(flow)))))
    return pixel_grid(size) + resize(scaled, size, "area")


def _remap(plane: Array, places: Floats) -> Array:
    warped = cv2.remap(plane, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cast("Array", warped)


def _flow_picture(lightness: Floats) -> Pixels:
    """Small, and normalized for exposure, so that fades and flicker do not count as change."""
    times = max(round(lightness.size**0.5 / TUNING.flow_side), 1)
    size = Size(*(max(side // times, _SMALLEST_SIDE) for side in Size.of(lightness)))
    small = resize(lightness, size, "area")
    return np.asarray(((small - small.mean()) * _LEVELS_PER_SIGMA + 128.5).clip(0, 255), np.uint8)
