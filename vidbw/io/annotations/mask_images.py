"""Masks in image files: binary, palette, grey ids, a colour for each object, or cut-outs."""

from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from vidbw.frames import Mask, Pixels
from vidbw.imaging import dilate
from vidbw.io.annotations.parsing import BadFile
from vidbw.io.annotations.stroke_filling import border_pixels, fill_strokes, flat_pixels
from vidbw.io.annotations.tuning import TUNING
from vidbw.io.stills import read_labels, read_still, read_with_alpha
from vidbw.metrics.masks import CDNET_LABELS, CDNET_UNKNOWN
from vidbw.outlines import Ids

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")

_VOC_VOID = (224, 224, 192)
"""The colour of index 255 in the palette of Pascal VOC and DAVIS, where it means undecided."""


class OutlineImage:
    """An image file, which is either a mask or a frame that was drawn on."""

    def __init__(self, path: Path) -> None:
        self.rgb: Pixels = read_still(path)
        stored = read_labels(path)
        if _is_reordered(stored, self.rgb):
            stored = read_with_alpha(path)
        self._painted = _painted(stored)
        is_opaque_colour = stored.ndim == 3 and self._painted is None
        if is_opaque_colour and (stored[..., :3] == stored[..., :1]).all():
            stored = stored[..., 0]  # Grey, saved as RGB.
        self._values = _one_value_a_pixel(stored)
        self.has_own_ids = stored.ndim == 2
        """Whether its ids are the user's, and not just colours that were numbered here."""
        self._is_lossy = path.suffix.lower() in JPEG_SUFFIXES

    def is_mask(self, frame: Pixels) -> bool:
        """Return True for a mask and False for a drawing, given any frame of the footage."""
        if self._painted is not None:
            return True
        is_flat = flat_pixels(self._values).mean() > 0.5
        if not self._is_lossy and is_flat and self.has_own_ids:
            return True
        black = (self.rgb.max(axis=2) < TUNING.noise).mean()
        extremes = black + (self.rgb.min(axis=2) > 255 - TUNING.noise).mean()
        if np.median(cv2.absdiff(self.rgb, frame)) > TUNING.unlike_frame:
            return bool(is_flat or extremes > TUNING.mask_extremes)
        return bool(extremes > TUNING.sure_mask_extremes)

    def objects(self, *, light_marks: bool = False) -> tuple[Ids, bool]:
        """Return a mask's ids, and whether they tell only object from background.

        Dark figures on white are understood too, unless `light_marks` says that white marks.
        """
        values, opaque = self._values, self._painted
        if opaque is not None:
            values = np.where(opaque, values + 1, 0)
            if flat_pixels(values)[opaque].sum() <= TUNING.max_cut_out_flat * opaque.sum():
                return _filled(opaque), True
        elif self._is_lossy or _is_soft(values):
            values = self._binarized(values, on_black=light_marks)
        elif self.has_own_ids:
            values = self._without_void(values)
        background = 0 if opaque is not None or light_marks else self._background(values)
        distinct = np.unique(values[values != background])
        # One value marks everyone alike, unless it is an unusual one on a single figure.
        is_id = self.has_own_ids and background == 0 and 1 < distinct.sum() < 200
        if len(distinct) <= 1 and not (is_id and ndimage.label(values, np.ones((3, 3)))[1] == 1):
            return _filled(values != background), True
        if self.has_own_ids and background == 0 and 0 < distinct[0] <= distinct[-1] <= 2**30:
            return values.astype(np.int32), False
        if len(distinct) > 1000:
            raise BadFile("it has too many colours for a mask, and is no frame of the footage.")
        ids = np.where(values == background, 0, np.searchsorted(distinct, values) + 1)
        return ids.astype(np.int32), False

    def _background(self, values: np.ndarray) -> int:
        """Zero, unless it is missing, or lies inside a white surround."""
        border, mode = border_pixels(values), _border_mode(values)
        is_paper = (border == mode).mean() > TUNING.paper_border and (values == mode).mean() > 0.5
        is_white = self.rgb[values == mode].mean() > TUNING.white
        return mode if (is_paper and is_white) or not (values == 0).any() else 0

    def _binarized(self, values: np.ndarray, *, on_black: bool) -> np.ndarray:
        """1 for what is unlike the background. Blurred edges are cut half way up."""
        background = np.median(border_pixels(self.rgb), axis=0).round().astype(np.int16)
        is_surround = (np.abs(self.rgb - background).max(axis=2) <= TUNING.noise).mean() > 0.5
        has_black = (self.rgb.max(axis=2) <= TUNING.noise).any()
        if on_black or not is_surround or (has_black and background.mean() <= TUNING.white):
            background[:] = 0
        contrast = np.abs(self.rgb - background).max(axis=2)
        if not self._is_lossy and _is_cut_out(values, contrast):
            return np.asarray(contrast > 0, np.int64)
        peak = dilate(contrast, max(4, int(TUNING.line_radius * max(contrast.shape))))
        least = max(TUNING.noise, float(contrast.max()) / 4)
        return np.asarray((contrast > peak / 2) & (peak > least), np.int64)

    def _without_void(self, values: np.ndarray) -> np.ndarray:
        top = values == 255
        if not top.any():
            return values
        if tuple(self.rgb[top][0]) == _VOC_VOID:
            return np.where(top, 0, values)
        rim = ndimage.binary_dilation(top) & ~top
        is_lined = 2 * (values[rim] == CDNET_UNKNOWN).sum() > rim.sum()
        if is_lined and np.isin(values, CDNET_LABELS).all():
            return np.asarray(top, np.int64)
        return values


def _one_value_a_pixel(stored: np.ndarray) -> np.ndarray:
    if stored.ndim == 3:
        return np.asarray(stored[..., :3] @ np.array([1 << 16, 1 << 8, 1], np.int32))
    return np.asarray(np.rint(np.nan_to_num(stored)), np.int64)


def _painted(stored: np.ndarray) -> Mask | None:
    """The paint on a transparent layer, however faint the layer was set to be."""
    if stored.shape[2:] != (4,):
        return None
    opaque = np.asarray(stored[..., 3] > stored[..., 3].max() / 2)
    return opaque if opaque.mean() < TUNING.max_painted else None


def _is_reordered(stored: np.ndarray, rgb: Pixels) -> bool:
    """Whether an editor or optimiser chose the palette, so that its indices are no ids."""
    if stored.ndim != 2 or stored.dtype != np.uint8:
        return False
    first = rgb[stored == 0]
    return bool(first[:1].any() and _border_mode(stored))


def _is_soft(values: np.ndarray) -> bool:
    """Whether values occur only along edges, as after a smooth brush or a change of size."""
    solid = np.unique(values[flat_pixels(values)])
    is_fringe = ~np.isin(values, solid) & (values != 0)
    fringes = np.unique(values[is_fringe])
    if len(fringes) > max(TUNING.max_fringe_values, len(solid[solid != 0])):
        return True
    if len(fringes) < 2 or len(solid) < 2 or np.isin(fringes, CDNET_LABELS).all():
        return False
    # A few such values may be small objects, unless they line the large ones.
    bodies = ~is_fringe & (values != _border_mode(values))
    rim = ndimage.binary_dilation(bodies) & ~bodies
    return bool(2 * is_fringe[rim].sum() > rim.sum())


def _is_cut_out(values: np.ndarray, contrast: np.ndarray) -> bool:
    """Whether the shapes hold a photograph within sharp edges, and not paint within soft ones."""
    depth = cv2.distanceTransform((contrast > 0).view(np.uint8), cv2.DIST_L1, 3)
    rim, inside = depth == 1, depth > 3
    if 2 * inside.sum() <= rim.sum() or flat_pixels(values)[inside].mean() >= 0.5:
        return False
    return bool(np.median(contrast[rim]) > np.median(contrast[inside]) / 3)


def _border_mode(values: np.ndarray) -> int:
    distinct, counts = np.unique(border_pixels(values), return_counts=True)
    return int(distinct[counts.argmax()])


def _filled(mask: Mask) -> Ids:
    """A binary mask as it is, or what it encloses if it is only lines on a plain background."""
    depths = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L1, 3)[mask]
    is_thin = depths <= max(3, TUNING.line_radius * max(mask.shape))
    # Lines run together along a limb, and are then known by the room inside them.
    if mask.any() and (is_thin.all() or (is_thin.mean() > TUNING.line_share and _is_hollow(mask))):
        inside, _ = fill_strokes(mask)
        if (inside & ~mask).sum() > mask.sum() / 2:
            mask = inside
    return mask.astype(np.int32)


def _is_hollow(mask: Mask) -> bool:
    return bool(ndimage.binary_fill_holes(mask).sum() > TUNING.enclosed_ratio * mask.sum())
