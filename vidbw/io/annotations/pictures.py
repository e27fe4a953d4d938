"""Masks in pictures: binary, palette, grey ids, a colour for each object, or cut-outs."""

from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from vidbw.frames import Mask, Pixels
from vidbw.io.annotations.documents import Fault
from vidbw.io.annotations.strokes import enclosed
from vidbw.io.stills import read_labels, read_still, read_with_alpha
from vidbw.metrics.masks import CDNET_LABELS
from vidbw.outlines import Ids

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")

_VOC_VOID = (224, 224, 192)
"""The colour of index 255 in the palette of Pascal VOC and DAVIS, where it means undecided."""
_NOISE = 16
_SQUARE = np.ones((3, 3), np.uint8)


class Picture:
    """A picture file, which is either a mask or a frame that was drawn on."""

    def __init__(self, path: Path) -> None:
        self.shown: Pixels = read_still(path)
        stored = read_labels(path)
        self._stored = stored = (
            read_with_alpha(path) if _is_reordered(stored, self.shown) else stored
        )
        if (
            stored.ndim == 3
            and self._opaque() is None
            and (stored[..., :3] == stored[..., :1]).all()
        ):
            self._stored = stored[..., 0]  # Grey, saved as RGB.
        self.size = self.shown.shape[1], self.shown.shape[0]
        self._is_lossy = path.suffix.lower() in JPEG_SUFFIXES

    def is_mask(self, frame: Pixels) -> bool:
        """Tell a mask from a drawing on some frame of the footage, given any frame of it."""
        if self._opaque() is not None:
            return True
        is_flat = _flat(self._values()).mean() > 0.5
        if not self._is_lossy and is_flat and self.holds_numbers:
            return True
        extremes = (self.shown.max(axis=2) < 16).mean() + (self.shown.min(axis=2) > 239).mean()
        is_unlike = np.median(cv2.absdiff(self.shown, frame)) > 6
        return bool((is_flat or extremes > 0.9) and (is_unlike or extremes > 0.97))

    def objects(self, *, light_marks: bool = False) -> tuple[Ids, bool]:
        """Return a mask's ids, and whether they tell only object from ground.

        Dark figures on white are understood too, unless `light_marks` says that white marks.
        """
        values, opaque = self._values(), self._opaque()
        if opaque is not None:
            values = np.where(opaque, values + 1, 0)
            if _flat(values)[opaque].sum() <= 0.3 * opaque.sum():
                return _filled(opaque), True
        elif self._is_lossy or _is_soft(values):
            values = self._hardened(values, on_black=light_marks)
        elif self.holds_numbers:
            values = self._without_void(values)
        ground = 0 if opaque is not None or light_marks else self._ground(values)
        kinds = np.unique(values[values != ground])
        # One value marks everyone alike, unless it is an unusual one on a single figure.
        is_id = self.holds_numbers and ground == 0 and 1 < kinds.sum() < 200
        if len(kinds) <= 1 and not (is_id and ndimage.label(values, _SQUARE)[1] == 1):
            return _filled(values != ground), True
        if self.holds_numbers and ground == 0 and 0 < kinds[0] <= kinds[-1] <= 2**30:
            return values.astype(np.int32), False
        ids = np.where(values == ground, 0, np.searchsorted(kinds, values) + 1).astype(np.int32)
        if len(kinds) > 1000:
            raise Fault("it has too many colours for a mask, and is no frame of the footage.")
        return ids, False

    @property
    def holds_numbers(self) -> bool:
        """Whether its ids are the user's own, and not just colours that were numbered here."""
        return self._stored.ndim == 2

    def _values(self) -> np.ndarray:
        """One number for each pixel."""
        stored = self._stored
        if stored.ndim == 3:
            return np.asarray(stored[..., :3] @ np.array([1 << 16, 1 << 8, 1], np.int32))
        return np.asarray(np.rint(np.nan_to_num(stored)), np.int64)

    def _opaque(self) -> Mask | None:
        """The paint on a transparent layer, however faint the layer was set to be."""
        if self._stored.shape[2:] != (4,):
            return None
        alpha = self._stored[..., 3]
        opaque = np.asarray(alpha > alpha.max() / 2)
        return opaque if opaque.mean() < 0.9 else None

    def _ground(self, values: np.ndarray) -> int:
        """Zero, unless it is missing, or lies inside a white surround."""
        edge = _edge(values)
        commonest = _commonest(edge)
        is_paper = (edge == commonest).mean() > 0.6 and (values == commonest).mean() > 0.5
        is_white = self.shown[values == commonest].mean() > 200
        return commonest if (is_paper and is_white) or not (values == 0).any() else 0

    def _hardened(self, values: np.ndarray, *, on_black: bool) -> np.ndarray:
        """1 for what is unlike the ground. Blurred edges are cut half way up."""
        ground = np.median(_edge(self.shown), axis=0).round().astype(np.int16)
        is_surround = (np.abs(self.shown - ground).max(axis=2) <= _NOISE).mean() > 0.5
        has_black = (self.shown.max(axis=2) <= _NOISE).any()
        if on_black or not is_surround or (has_black and ground.mean() <= 200):
            ground[:] = 0
        height = np.abs(self.shown - ground).max(axis=2)
        if not self._is_lossy and _is_cut_out(values, height):
            return np.asarray(height > 0, np.int64)
        crest = ndimage.maximum_filter(height, 2 * max(4, max(height.shape) // 200) + 1)
        return np.asarray(
            (height > crest / 2) & (crest > max(_NOISE, float(height.max()) / 4)), np.int64
        )

    def _without_void(self, values: np.ndarray) -> np.ndarray:
        top = values == 255
        if not top.any():
            return values
        if tuple(self.shown[top][0]) == _VOC_VOID:
            return np.where(top, 0, values)
        rim = ndimage.binary_dilation(top) & ~top
        if np.isin(values, CDNET_LABELS).all() and 2 * (values[rim] == 170).sum() > rim.sum():
            return np.asarray(top, np.int64)
        return values


def _is_reordered(stored: np.ndarray, shown: Pixels) -> bool:
    """Whether an editor or optimiser chose the palette, so that its indices are no ids."""
    if stored.ndim != 2 or stored.dtype != np.uint8:
        return False
    first = shown[stored == 0]
    return bool(first[:1].any() and _commonest(_edge(stored)))


def _edge(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _flat(values: np.ndarray) -> Mask:
    """Where a pixel is like all its neighbours."""
    exact = values.astype(np.float32)  # It holds 24 bits.
    return np.asarray(cv2.morphologyEx(exact, cv2.MORPH_GRADIENT, _SQUARE) == 0)


def _is_soft(values: np.ndarray) -> bool:
    """Whether values occur only along edges, as after a smooth brush or a change of size."""
    solid = np.unique(values[_flat(values)])
    is_fringe = ~np.isin(values, solid) & (values != 0)
    fringes = np.unique(values[is_fringe])
    if len(fringes) > max(6, len(solid[solid != 0])):
        return True
    if len(fringes) < 2 or len(solid) < 2 or np.isin(fringes, CDNET_LABELS).all():
        return False
    # A few such values may be small objects, unless they line the large ones.
    bodies = ~is_fringe & (values != _commonest(_edge(values)))
    rim = ndimage.binary_dilation(bodies) & ~bodies
    return bool(2 * is_fringe[rim].sum() > rim.sum())


def _is_cut_out(values: np.ndarray, height: np.ndarray) -> bool:
    """Whether the shapes hold a photograph within sharp edges, and not paint within soft ones."""
    depth = cv2.distanceTransform((height > 0).view(np.uint8), cv2.DIST_L1, 3)
    rim, inside = depth == 1, depth > 3
    if 2 * inside.sum() <= rim.sum() or _flat(values)[inside].mean() >= 0.5:
        return False
    return bool(np.median(height[rim]) > np.median(height[inside]) / 3)


def _commonest(values: np.ndarray) -> int:
    kinds, counts = np.unique(values, return_counts=True)
    return int(kinds[counts.argmax()])


def _filled(mask: Mask) -> Ids:
    """A binary mask as it is, or what it encloses if it is only lines on a plain ground."""
    depths = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L1, 3)[mask]
    is_thin = depths <= max(3, max(mask.shape) / 200)
    # Lines run together along a limb, and are then known by the room inside them.
    if mask.any() and (
        is_thin.all()
        or (is_thin.mean() > 0.8 and ndimage.binary_fill_holes(mask).sum() > 1.5 * len(depths))
    ):
        inside, _ = enclosed(mask)
        if (inside & ~mask).sum() > mask.sum() / 2:
            mask = inside
    return mask.astype(np.int32)
