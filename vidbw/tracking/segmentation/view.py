"""Where the camera points: undo its shake, and notice a pan, a zoom or a cut."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.errors import CannotGoOn
from vidbw.frames import Floats, Mask, Pixels
from vidbw.tracking.segmentation.imaging import blurred, grown, resized, resized_mask
from vidbw.tracking.segmentation.sizing import fitted

Motion: TypeAlias = NDArray[np.float64]
"""A 2x3 affine map from the scene's coordinates to a frame's."""

_AREA = 80_000
_GRID = 8
_RADIUS = 7
_LEAST_LANDMARKS = 4
_DARKEST = 0.07  # of the scene's contrast
_STILL = 0.25  # pixels
_DRIFT = 0.025  # of the diagonal, lasting
_JOLT = 0.06  # of the diagonal, in any one frame
_DRIFT_FRAMES = 8
_GLITCH = 3  # frames that a flash or a damaged picture may last
_CUT = "the footage cuts to another scene, or the camera turns away,"
_BLOCKED = 50  # frames for which something may block the whole view


class ViewChanged(CannotGoOn):
    """The camera panned or zoomed, or the footage cut to another scene."""

    def __init__(self, frame: int, what: str = "the view changes") -> None:
        super().__init__(frame, what)
        self.frame, self.what = frame, what

    def __str__(self) -> str:
        return (
            f"{self.what} at frame {self.frame}, and tracking needs one fixed view; "
            "track each view apart, with --start, --end and an outlined frame of its own"
        )


@dataclass(frozen=True, slots=True)
class Bearing:
    """How a frame lies against the scene."""

    pattern: Pixels
    """The frame, small and free of its light."""
    motion: Motion | None = None
    """None if it has not moved, or is not recognised."""
    found: bool = False
    central: bool = False
    """It was also recognised away from its edges, where clocks and frames are printed."""
    blank: bool = False
    """It has too little detail to tell: the lights are out, or the lens is covered."""


class Landmarks:
    """Corners of the scene, spread over the picture, to be found again in any light."""

    def __init__(self, scene: Pixels, avoid: Mask) -> None:
        self._size = fitted(scene.shape, _AREA)
        self._scale = scene.shape[1] / self._size[1]
        self._reference, self._detail = self._contrast(scene)
        strength = cv2.cornerMinEigenVal(self._reference, 7)
        strength[grown(resized_mask(avoid, self._size), _RADIUS)] = 0
        inner = strength[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS]
        rows, columns = (np.linspace(0, side, _GRID + 1).astype(int) for side in inner.shape)
        points = []
        for top, bottom in pairwise(rows):
            for left, right in pairwise(columns):
                cell = inner[top:bottom, left:right]
                if cell.size and cell.max() > 2e-4:
                    y, x = np.unravel_index(cell.argmax(), cell.shape)
                    points.append((left + x + _RADIUS, top + y + _RADIUS))
        self._points = np.array(points, np.float32).reshape(-1, 2)
        self._central = np.abs(self._points / self._size[::-1] - 0.5).max(axis=1) < 0.36
        self._patches = _patches(self._reference, self._points)

    def locate(self, pixels: Pixels) -> Bearing:
        picture, detail = self._contrast(pixels)
        if len(self._points) < 3 * _LEAST_LANDMARKS:
            return Bearing(picture, found=True, central=True)
        if detail < _DARKEST * self._detail:
            return Bearing(picture, blank=True)
        window = (2 * _RADIUS + 1,) * 2
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
        moved = cv2.calcOpticalFlowPyrLK(
            self._reference, picture, self._points, self._points.copy(),
            winSize=window, maxLevel=3, criteria=stop,
        )[0].astype(np.float32)  # fmt: skip
        alike = (self._patches * _patches(picture, moved)).sum(axis=1)
        unmoved = (self._patches * _patches(picture, self._points)).sum(axis=1)
        # Flow is led astray by whatever passes near a landmark that is still in its place.
        astray = unmoved > alike + 0.02
        moved[astray] = self._points[astray]
        found = np.maximum(alike, unmoved) > 0.7
        motion, agreeing = _consensus(self._points[found], moved[found])
        if agreeing.sum() < _LEAST_LANDMARKS:
            return Bearing(picture, blank=detail < 3 * _DARKEST * self._detail)
        if motion is not None:
            motion[:, 2] *= self._scale
        central = self._central[found][agreeing].sum() >= 2 or self._central.sum() < 8
        return Bearing(picture, motion, found=True, central=bool(central))

    def _contrast(self, pixels: Pixels) -> tuple[Pixels, float]:
        """Brightness relative to its surroundings, and how much it varies."""
        grey = resized(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), self._size).astype(np.float32)
        grey = cv2.GaussianBlur(grey, (3, 3), 0) - blurred(grey, 31)
        spread = blurred(np.abs(grey), 31)
        detail = float(spread.mean())
        relative = cv2.divide(grey, spread + (0.5 * detail + 0.5), scale=50)
        return cast("Pixels", cv2.add(relative, np.float64(128), dtype=cv2.CV_8U)), detail


class ViewWatch:
    """Tell shake, which comes back, from a move, which adds up, and a glitch from a cut."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self._size = size
        self._lasting = np.eye(2, 3)
        self._last: Bearing | None = None
        self._lost: list[int] = []
        self._cause, self._patience = _CUT, 0

    @property
    def is_lost(self) -> bool:
        return bool(self._lost)

    def shows_scene(self, bearing: Bearing, frame: int) -> bool:
        """Say whether the frame can be segmented, or raise `ViewChanged`."""
        if bearing.blank:
            return False
        last, self._last = self._last, bearing
        motion = np.eye(2, 3) if bearing.motion is None else bearing.motion
        near = is_shake(motion, self._size)
        # What blocks the view comes in bit by bit. A cut changes all but a burnt-in clock at once.
        if self._lost:
            abrupt = self._patience == _GLITCH
        else:
            abrupt = not bearing.central and last is not None and _unrelated(last, bearing)
        if bearing.found and near and (bearing.central or not abrupt):
            self._lost.clear()
            self._lasting += (motion - self._lasting) / _DRIFT_FRAMES
            if _reach(self._lasting, self._size) > _DRIFT:
                raise ViewChanged(frame, self._name(motion))
            return True
        if not self._lost:
            turned = bearing.central and not near
            self._cause = self._name(motion) if turned else _CUT
            self._patience = _GLITCH if abrupt or turned else _BLOCKED if last else _BLOCKED // 2
        self._lost.append(frame)
        if len(self._lost) > self._patience:
            raise ViewChanged(self._lost[0], self._cause)
        return self._patience == _BLOCKED

    def _name(self, motion: Motion) -> str:
        zoom = abs(np.hypot(*motion[0, :2]) - 1) / 2
        return "the camera zooms" if zoom > _reach(motion, self._size) / 3 else "the camera pans"


def is_shake(motion: Motion | None, size: tuple[int, ...]) -> bool:
    return motion is None or _reach(motion, size) <= _JOLT


def steadied(pixels: Pixels, motion: Motion | None, behind: Pixels) -> Pixels:
    """Move a frame onto the scene; `behind` shows where the frame does not reach."""
    if motion is None:
        return pixels
    result = behind.copy()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cv2.warpAffine(pixels, motion, pixels.shape[1::-1], result, flags, cv2.BORDER_TRANSPARENT)
    return result


def shaken(picture: Pixels, motion: Motion | None) -> Pixels:
    """Move a picture of the scene back onto the frame."""
    if motion is None:
        return picture
    size = picture.shape[1::-1]
    return cast("Pixels", cv2.warpAffine(picture, motion, size, borderMode=cv2.BORDER_REPLICATE))


def _consensus(before: Floats, after: Floats) -> tuple[Motion | None, Mask]:
    """The simplest motion that most landmarks share, and which ones do."""
    shifts = after - before
    still = np.hypot(*shifts.T) < _STILL
    if len(before) < 2 * _LEAST_LANDMARKS or still.mean() >= 0.5:
        return None, np.hypot(*shifts.T) < 1
    fit, inliers = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=1.0)
    if fit is None or inliers.sum() < max(2 * _LEAST_LANDMARKS, 2 * still.sum()):
        return None, np.hypot(*shifts.T) < 1
    agreeing = inliers.ravel() > 0
    shift = np.median(shifts[agreeing], axis=0)
    if np.median(np.hypot(*(shifts[agreeing] - shift).T)) > 1.5 * _STILL:
        return fit.astype(np.float64), agreeing
    return (np.c_[np.eye(2), shift] if np.hypot(*shift) > _STILL else None), agreeing


def _unrelated(first: Bearing, second: Bearing) -> bool:
    """Whether the middles of two frames have nothing in common, even roughly."""
    middles = (resized(bearing.pattern, (24, 32))[3:-3, 3:-3] for bearing in (first, second))
    one, other = (middle - middle.mean() for middle in middles)
    return bool((one * other).sum() < 0.3 * np.linalg.norm(one) * np.linalg.norm(other))


def _reach(motion: Motion, size: tuple[int, ...]) -> float:
    """How far the picture's corners move at most, as a share of its diagonal."""
    height, width = size[:2]
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    return float(np.hypot(*(motion @ corners - corners[:2])).max() / np.hypot(height, width))


def _patches(picture: Pixels, points: Floats) -> Floats:
    """The surroundings of each point as a unit vector, so that products are correlations."""
    side = 2 * _RADIUS + 1
    if not len(points):
        return np.empty((0, side * side), np.float32)
    steps = (np.indices((side, side), np.float32) - _RADIUS).reshape(2, 1, -1)
    xs, ys = points.T[..., None] + steps
    patches = cv2.remap(picture, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    centred = patches - patches.mean(axis=1, keepdims=True, dtype=np.float32)
    return cast("Floats", centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1))
