"""Turn polygons, boxes, ellipses and run-length encodings (RLE) into masks."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from pycocotools import mask as coco_masks

from vidbw.frames import Mask, Size
from vidbw.io.annotations.parsing import BadFile


def polygon_mask(points: ArrayLike, size: Size) -> Mask:
    """Return the pixels whose centres lie inside. Whole coordinates are the corners of pixels."""
    numbers = np.ravel(points).astype(float)
    if len(numbers) % 2:
        raise BadFile("a polygon has an odd number of coordinates. Export it again.")
    if len(numbers) < 6:
        return np.zeros(size.shape, bool)
    if np.abs(np.diff(numbers.reshape(-1, 2), axis=0)).sum() > 5e6:
        raise BadFile("a polygon is over five million pixels round, which no outline is.")
    (runs,) = coco_masks.frPyObjects([numbers.tolist()], *size.shape)
    return rle_mask(decompress_rle(cast("bytes", runs["counts"]).decode()), size).T


def box_mask(corners: Sequence[float], size: Size, degrees: float = 0) -> Mask:
    """Return the box (left, top, right, bottom), turned clockwise about its centre."""
    return _fitted_mask(np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]), corners, size, degrees)


def ellipse_mask(corners: Sequence[float], size: Size, degrees: float = 0) -> Mask:
    """Return the ellipse that fits the box that `box_mask` would give."""
    return _fitted_mask(np.exp(2j * np.pi * np.arange(90) / 90), corners, size, degrees)


def placed_mask(patch: Mask, left: int, top: int, size: Size) -> Mask:
    """Return a mask of this size with a patch pasted in. What falls outside is cut off."""
    mask = np.zeros(size.shape, bool)
    patch = patch[max(-top, 0) :, max(-left, 0) :]
    window = mask[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]
    return mask


def rle_mask(runs: Sequence[int], shape: tuple[int, int]) -> Mask:
    """Return an array of this shape, filled row by row with runs of False and True by turns."""
    if sum(runs) != shape[0] * shape[1] or min(runs, default=0) < 0:
        raise BadFile("a mask's runs do not add up to its size. Export it again.")
    return np.repeat(np.arange(len(runs)) % 2 == 1, np.array(runs, int)).reshape(shape)


def decompress_rle(text: str) -> list[int]:
    """Return the runs in COCO's compressed counts: signed numbers in 5-bit groups, low first.

    pycocotools would do it, but its C code trusts the text and reads past a damaged one's end.
    """
    counts: list[int] = []
    number = shift = 0
    for letter in text:
        group = ord(letter) - ord("0")
        if not 0 <= group < 64 or shift > 60:
            raise BadFile("a mask's compressed runs are damaged. Export it again.")
        number += (group & 31) << shift
        shift += 5
        if group < 32:
            number -= (group >= 16) << shift
            # From the fourth on, a run is stored as its difference from the last of its kind.
            counts.append(number + (counts[-2] if len(counts) > 2 else 0))
            number = shift = 0
    return counts


def _fitted_mask(unit: np.ndarray, corners: Sequence[float], size: Size, degrees: float) -> Mask:
    """Stretch a shape that spans -1 to 1 between two corners, and turn it about its middle."""
    left, top, right, bottom = corners
    stretched = (unit.real * (right - left) + 1j * unit.imag * (bottom - top)) / 2
    points = stretched * np.exp(1j * np.radians(degrees)) + complex(left + right, top + bottom) / 2
    return polygon_mask(np.c_[points.real, points.imag], size)
