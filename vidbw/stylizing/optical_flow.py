"""Dense optical flow (DIS): where each pixel was in the frame before, and with what confidence."""

from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import box_blur, resize, to_uint8
from vidbw.kernels import kernel
from vidbw.stylizing.pyramid import halved
from vidbw.stylizing.tuning import TUNING

_SMALLEST_SIDE = 32  # OpenCV's flow cannot work on much less.
_LEVELS_PER_SIGMA = 40  # of the 8-bit pictures that it is given


@dataclass(frozen=True)
class OpticalFlow:
    """Backward flow, computed at the analysis size and applied to planes of any size."""

    vectors: Floats
    """From each pixel to where it was, as (x, y) in that size's pixels."""
    error: Floats
    """On cells: the photometric error in 8-bit levels, warped or not, whichever is less."""
    moving: Mask
    """On cells: where warping clearly lowers that error."""

    def warp(self, plane: Floats, *, everywhere: bool = False) -> Floats:
        """Warp a plane of the frame before to this one, where pixels move or `everywhere`."""
        warped = plane.copy()
        _warp(plane, self.vectors, self.moving | everywhere, warped)
        return warped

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
        self._solver.setPatchStride(TUNING.flow_stride)

    def update(self, lightness: Floats) -> OpticalFlow | None:
        """Take the next frame, in sigmas. Return its flow, or None at the start and at a cut."""
        before, now = self._before, _flow_picture(lightness)
        self._before = now
        if before is None or before.shape != now.shape:
            return None
        flow = cast("Floats", self._solver.calc(now, before, None))  # type: ignore[call-overload]
        places = pixel_grid(Size.of(now)) + flow
        warped = cv2.remap(before, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        warped_error, still_error = (
            box_blur(halved(cv2.absdiff(now, it).astype(np.float32)), 1) for it in (warped, before)
        )
        error = np.minimum(warped_error, still_error)
        if error.mean() > TUNING.scene_cut_error * _LEVELS_PER_SIGMA:
            return None
        # Flow is noisy on flat areas, and spills from movers onto the ground beside them.
        moving = still_error > warped_error + TUNING.min_flow_benefit * _LEVELS_PER_SIGMA
        # Blank areas give no such sign, and go along with their surroundings.
        around = box_blur(moving.astype(np.float32), TUNING.motion_radius)
        moving |= (around > TUNING.motion_share) & (warped_error < still_error)
        # Even good flow leaves more error behind when the whole picture moves fast.
        error /= 1 + float(still_error.mean() / (TUNING.fast_motion_error * _LEVELS_PER_SIGMA)) ** 2
        # What has just come into view has no past, however well it matches the picture's edge.
        x, y = places[1::2, 1::2].transpose(2, 0, 1)
        error[moving & ((np.minimum(x, y) < 0) | (x > now.shape[1]) | (y > now.shape[0]))] = 255
        return OpticalFlow(flow, error, moving)


@lru_cache(maxsize=4)
def pixel_grid(size: Size) -> Floats:
    """Return each pixel's own (x, y). The array is shared, and must not be changed."""
    return np.dstack(tuple(np.indices(size.shape, np.float32)[::-1]))


@kernel
def _warp(plane: Floats, vectors: Floats, moving: Mask, warped: Floats) -> None:
    """Interpolate bilinearly, with each pixel's nearest vector. Still pixels cost little."""
    (height, width), (rows, columns) = plane.shape, vectors.shape[:2]
    across, down = np.float32(width / columns), np.float32(height / rows)
    last_x, last_y, zero = np.float32(width - 1), np.float32(height - 1), np.float32(0)
    nearest = ((np.arange(width) + 0.5) / across).astype(np.uint32)
    cells = np.minimum(nearest // 2, moving.shape[1] - 1).astype(np.uint32)
    flat = plane.ravel()
    for y in range(height if min(height, width) > 1 else 0):
        row = int((y + 0.5) / down)
        shifts, moves, out = vectors[row], moving[min(row // 2, len(moving) - 1)], warped[y]
        for x in range(width):
            if moves[cells[x]]:
                u = min(max(np.float32(x) + across * shifts[nearest[x], 0], zero), last_x)
                v = min(max(np.float32(y) + down * shifts[nearest[x], 1], zero), last_y)
                left, top = min(np.int32(u), width - 2), min(np.int32(v), height - 2)
                u, v, p = u - np.float32(left), v - np.float32(top), np.uint32(top * width + left)
                q, one = np.uint32(p + width), np.uint32(1)
                upper = flat[p] + u * (flat[p + one] - flat[p])
                out[x] = upper + v * (flat[q] + u * (flat[q + one] - flat[q]) - upper)


def _flow_picture(lightness: Floats) -> Pixels:
    """Normalized for exposure, so that fades and flicker do not count as change."""
    size = Size(*(max(side, _SMALLEST_SIDE) for side in Size.of(lightness)))
    small = resize(lightness, size, "area")
    return to_uint8((small - small.mean()) * _LEVELS_PER_SIGMA + 128)
