"""Register frames to the reference view: Lucas-Kanade on its corners, then a RANSAC similarity."""

from itertools import pairwise, product
from typing import NamedTuple, cast

import cv2
import numpy as np

from vidbw.camera import Affine
from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import as_grey, box_blur, dilate, resize, resize_mask
from vidbw.tracking.segmentation.sizing import limit_area
from vidbw.tracking.segmentation.tuning import REGISTRATION

IDENTITY: Affine = np.eye(2, 3)


class Registration(NamedTuple):
    """How a frame lies against the reference view, and how sure that is."""

    normalised: Pixels
    """The frame, small and grey, with its local contrast normalised."""
    affine: Affine = IDENTITY
    """From the reference to the frame, at the working size. The identity if it is not matched."""
    is_matched: bool = False
    is_matched_centrally: bool = False
    """It was also matched away from its edges, where clocks and captions are printed."""
    is_blank: bool = False
    """It has too little contrast to tell: the lights are out, or the lens is covered."""


class Registrar:
    """Finds keypoints of the `reference`, none of them under `exclude`, again in any light."""

    def __init__(self, reference: Pixels, exclude: Mask) -> None:
        radius = REGISTRATION.patch_radius
        self._size = limit_area(Size.of(reference), REGISTRATION.area)
        self._scale = reference.shape[1] / self._size.width
        self._reference, self._contrast = self._normalise(reference)
        response = cv2.cornerMinEigenVal(self._reference, 7)
        response[dilate(resize_mask(exclude, self._size), radius)] = 0
        inner = response[radius:-radius, radius:-radius]
        edges = (
            np.linspace(0, side, REGISTRATION.grid_side + 1).astype(int) for side in inner.shape
        )
        points = []
        for (top, bottom), (left, right) in product(*map(pairwise, edges)):
            cell = inner[top:bottom, left:right]
            if cell.size and cell.max() > 2e-4:
                y, x = np.unravel_index(cell.argmax(), cell.shape)
                points.append((left + x + radius, top + y + radius))
        self._points = np.array(points, np.float32).reshape(-1, 2)
        self._is_central = np.abs(self._points / self._size - 0.5).max(axis=1) < 0.36
        self._patches = _patches(self._reference, self._points, radius)
        x, y = (self._points * self._scale).astype(int).T[..., None, None]
        down, right = np.indices((2 * radius + 1,) * 2) - radius
        self._places = np.ravel_multi_index((y + down, x + right), reference.shape[:2], "clip")
        self._last: tuple[Registration, Floats, Floats] | None = None
        """The last frame that was located, its green patches, and how far they may change."""

    def follow(self, pixels: Pixels) -> Registration:
        """Do as `register` does, at little cost while the camera and the light stay the same."""
        patches = pixels.reshape(-1, 3)[self._places, 1].astype(np.float32)
        if self._last:
            found, before, tolerance = self._last
            unchanged = np.abs(patches - before).sum(axis=(1, 2)) < tolerance
            if unchanged.mean() > REGISTRATION.unmoved_share:
                return found
        found, self._last = self.register(pixels), None
        if found.is_matched_centrally and len(patches):
            # What a shift by `still_distance` changes, in the direction in which that is least.
            slopes = [np.abs(np.diff(patches, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2)]
            shift = REGISTRATION.still_distance * self._scale
            self._last = found, patches, shift * np.min(slopes, axis=0)
        return found

    def register(self, pixels: Pixels) -> Registration:
        """Locate an RGB frame of the reference's size. With too few keypoints, any one matches."""
        points = self._points
        image, contrast = self._normalise(pixels)
        if len(points) < 3 * REGISTRATION.min_inliers:
            return Registration(image, is_matched=True, is_matched_centrally=True)
        if contrast < REGISTRATION.min_contrast * self._contrast:
            return Registration(image, is_blank=True)
        window = (2 * REGISTRATION.patch_radius + 1,) * 2
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
        moved = cv2.calcOpticalFlowPyrLK(
            self._reference, image, points, points.copy(), winSize=window, maxLevel=3, criteria=stop
        )[0].astype(np.float32)
        if_moved = (self._patches * _patches(image, moved, REGISTRATION.patch_radius)).sum(axis=1)
        if_still = (self._patches * _patches(image, points, REGISTRATION.patch_radius)).sum(axis=1)
        # Flow is led astray by whatever passes near a keypoint that is still in its place.
        astray = if_still > if_moved + 0.02
        moved[astray] = points[astray]
        matched = np.maximum(if_moved, if_still) > REGISTRATION.min_correlation
        affine, inliers = _fit_motion(points[matched], moved[matched])
        if inliers.sum() < REGISTRATION.min_inliers:
            return Registration(
                image, is_blank=contrast < 3 * REGISTRATION.min_contrast * self._contrast
            )
        is_central = self._is_central[matched][inliers].sum() >= 2 or self._is_central.sum() < 8
        return Registration(image, affine * (1, 1, self._scale), True, bool(is_central))

    def _normalise(self, pixels: Pixels) -> tuple[Pixels, float]:
        """Brightness relative to its surroundings, and the mean contrast that was divided out."""
        grey = resize(as_grey(pixels), self._size, "halving").astype(np.float32)
        grey = cv2.GaussianBlur(grey, (3, 3), 0) - box_blur(grey, 15)
        spread = box_blur(np.abs(grey), 15)
        contrast = float(spread.mean())
        relative = cv2.divide(grey, spread + (0.5 * contrast + 0.5), scale=50)
        return cast("Pixels", cv2.add(relative, np.float64(128), dtype=cv2.CV_8U)), contrast


def warp_to_reference(pixels: Pixels, affine: Affine, fill: Pixels) -> Pixels:
    """Return a frame in the reference view. `fill` shows where the frame does not reach."""
    if np.array_equal(affine, IDENTITY):
        return pixels
    result, flags = fill.copy(), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cv2.warpAffine(pixels, affine, Size.of(pixels), result, flags, cv2.BORDER_TRANSPARENT)
    return result


def warp_to_frame(image: Pixels, affine: Affine) -> Pixels:
    """Return an image of the reference view moved by `affine`, with its edge pixels repeated."""
    if np.array_equal(affine, IDENTITY):
        return image
    warped = cv2.warpAffine(image, affine, Size.of(image), borderMode=cv2.BORDER_REPLICATE)
    return cast("Pixels", warped)


def rescale_motion(affine: Affine, size: Size, new_size: Size) -> Affine:
    """Return the motion of a frame of `size` in the pixels of the same frame at `new_size`."""
    scale = np.divide(new_size, size)
    linear = affine[:, :2] * (scale[:, None] / scale)
    origin = (scale - 1) / 2  # Resizing maps pixel centres, so the origin moves as well.
    return np.column_stack([linear, affine[:, 2] * scale + (origin - linear @ origin)])


def displacement(affine: Affine, size: Size) -> float:
    """Return how far the corners of a frame move at most, as a share of its diagonal."""
    width, height = size
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    return float(np.hypot(*(affine @ corners - corners[:2])).max() / np.hypot(height, width))


def _fit_motion(before: Floats, after: Floats) -> tuple[Affine, Mask]:
    """The simplest of rest, translation and similarity that most points share, and its inliers."""
    shifts = after - before
    distances, tolerance = np.hypot(*shifts.T), REGISTRATION.inlier_distance
    still, at_rest = distances < REGISTRATION.still_distance, distances < tolerance
    if len(before) < 2 * REGISTRATION.min_inliers or still.mean() >= 0.5:
        return IDENTITY, at_rest
    fit, votes = cv2.estimateAffinePartial2D(before, after, None, cv2.RANSAC, tolerance)
    if fit is None or votes.sum() < 2 * max(REGISTRATION.min_inliers, still.sum()):
        return IDENTITY, at_rest
    inliers = votes.ravel() > 0
    shift = np.median(shifts[inliers], axis=0)
    if np.median(np.hypot(*(shifts[inliers] - shift).T)) > 1.5 * REGISTRATION.still_distance:
        return fit.astype(np.float64), inliers
    is_shifted = np.hypot(*shift) > REGISTRATION.still_distance
    return np.c_[np.eye(2), shift] if is_shifted else IDENTITY, inliers


def _patches(image: Pixels, points: Floats, radius: int) -> Floats:
    """The patch around each point as a unit vector, so that dot products are correlations."""
    side = 2 * radius + 1
    if not len(points):
        return np.empty((0, side * side), np.float32)
    xs, ys = points.T[..., None] + (np.indices((side, side), np.float32) - radius).reshape(2, 1, -1)
    patches = cv2.remap(image, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    centred = patches - patches.mean(axis=1, keepdims=True, dtype=np.float32)
    return cast("Floats", centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1))
