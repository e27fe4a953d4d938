"""Masks in pictures: binary, palette, grey ids, a colour for each object, or cut-outs."""

from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from vidbw.frames import Mask, Pixels
from vidbw.io.annotations.documents import Fault
from vidbw.io.annotations.strokes import enclosed
from vidbw.io.stills import read_labels, read_still
from vidbw.outlines import Ids

_VOC_VOID = (224, 224, 192)
"""The colour of index 255 in the palette of Pascal VOC and DAVIS, where it means undecided."""
_CDNET_LABELS = (0, 50, 85, 170, 255)
_SQUARE = np.ones((3, 3), np.uint8)


class Picture:
    """A picture file, which is either a mask or a frame that was drawn on."""

    def __init__(self, path: Path) -> None:
        self._stored = stored = read_labels(path)
        if stored.ndim == 3 and not self._has_alpha and (stored[..., :3] == stored[..., :1]).all():
            self._stored = stored[..., 0]  # Grey, saved as RGB.
        self.shown: Pixels = read_still(path)
        self.size = self.shown.shape[1], self.shown.shape[0]
        self._is_lossy = path.suffix.lower() in (".jpg", ".jpeg", ".jpe", ".jfif")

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
            if _flat(values)[opaque].mean() < 0.3:
                return _filled(opaque), True
        elif self._is_lossy or _is_soft(values):
            values = self._hardened()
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

    @property
    def _has_alpha(self) -> bool:
        return self._stored.shape[2:] == (4,) and bool((self._stored[..., 3] < 128).mean() > 0.1)

    def _opaque(self) -> Mask | None:
        return np.asarray(self._stored[..., 3] >= 128) if self._has_alpha else None

    def _ground(self, values: np.ndarray) -> int:
        """Zero, unless it is missing, or lies inside a white surround."""
        edge = _edge(values)
        kinds, counts = np.unique(edge, return_counts=True)
        commonest = int(kinds[counts.argmax()])
        is_paper = counts.max() > 0.6 * len(edge) and (values == commonest).mean() > 0.5
        is_white = self.shown[values == commonest].mean() > 200
        return commonest if (is_paper and is_white) or not (values == 0).any() else 0

    def _hardened(self) -> np.ndarray:
        """Cut blurred edges half way up. Light is 1, and dark is 0."""
        light = self.shown.max(axis=2)
        if light.max() <= 16:
            return np.zeros(light.shape, np.int64)
        return np.asarray(light > np.quantile(light[light > 16], 0.9) / 2, np.int64)

    def _without_void(self, values: np.ndarray) -> np.ndarray:
        top = values == 255
        if not top.any():
            return values
        if tuple(self.shown[top][0]) == _VOC_VOID:
            return np.where(top, 0, values)
        rim = ndimage.binary_dilation(top) & ~top
        if np.isin(values, _CDNET_LABELS).all() and 2 * (values[rim] == 170).sum() > rim.sum():
            return np.asarray(top, np.int64)
        return values


def _edge(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _flat(values: np.ndarray) -> Mask:
    """Where a pixel is like all its neighbours."""
    exact = values.astype(np.float32)  # It holds 24 bits.
    return np.asarray(cv2.morphologyEx(exact, cv2.MORPH_GRADIENT, _SQUARE) == 0)


def _is_soft(values: np.ndarray) -> bool:
    """Whether many values occur only along edges, as after painting with a smooth brush."""
    everywhere = len(np.unique(values[values != 0]))
    solid = len(np.unique(values[_flat(values) & (values != 0)]))
    return everywhere - solid > max(6, solid)


def _filled(mask: Mask) -> Ids:
    """A binary mask as it is, or what it encloses if it is only lines on a plain ground."""
    thickest = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L1, 3).max()
    if 0 < thickest <= max(3, max(mask.shape) / 200):
        inside, _ = enclosed(mask)
        if (inside & ~mask).sum() > mask.sum() / 2:
            mask = inside
    return mask.astype(np.int32)
