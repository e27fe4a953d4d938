"""Small picture operations, with the types that OpenCV's own annotations lose."""

from collections.abc import Iterator
from typing import Any, TypeAlias, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Pixels

Picture = TypeVar("Picture", bound=NDArray[Any])
Size: TypeAlias = tuple[int, ...]
"""Height and width first, as in an array's shape."""
Box: TypeAlias = tuple[slice, slice]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def resized(picture: Picture, size: Size) -> Picture:
    height, width = size[:2]
    # Exact halving is fast, and leaves bilinear sampling nothing to alias.
    while picture.shape[0] >= 2 * height and picture.shape[1] >= 2 * width:
        half = (picture.shape[1] // 2, picture.shape[0] // 2)
        picture = cast("Picture", cv2.resize(picture, half))
    if picture.shape[:2] == (height, width):
        return picture
    return cast("Picture", cv2.resize(picture, (width, height)))


def resized_mask(mask: Mask, size: Size) -> Mask:
    return resized(mask.view(np.uint8) * np.uint8(255), size) > 127


def blurred(picture: Picture, side: int) -> Picture:
    return cast("Picture", cv2.blur(picture, (side, side)))


def softened(picture: Picture, sigma: float) -> Picture:
    return cast("Picture", cv2.GaussianBlur(picture, (0, 0), sigma))


def grown(mask: Mask, radius: int) -> Mask:
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    return cast("Mask", cv2.dilate(mask.view(np.uint8), square).view(np.bool_))


def shrunk(mask: Mask, radius: int) -> Mask:
    return ~grown(~mask, radius)


def opened(mask: Mask, radius: int) -> Mask:
    return grown(shrunk(mask, radius), radius)


def closed(mask: Mask, radius: int) -> Mask:
    return shrunk(grown(mask, radius), radius)


def pieces(mask: Mask, margin: int = 0, least_area: float = 0) -> Iterator[tuple[Box, Mask]]:
    """Yield each connected piece as its box, widened by `margin`, and its mask within that box."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    for label, (left, top, width, height, area) in enumerate(stats.tolist()):
        if label and area >= least_area:
            rows = slice(max(top - margin, 0), min(top + height + margin, mask.shape[0]))
            columns = slice(max(left - margin, 0), min(left + width + margin, mask.shape[1]))
            yield (rows, columns), labels[rows, columns] == label


def thickness(piece: Mask) -> float:
    """The width of the widest disc that fits inside."""
    return 2 * float(cv2.distanceTransform(np.pad(piece, 1).view(np.uint8), cv2.DIST_L2, 3).max())


def as_bytes(picture: NDArray[Any]) -> Pixels:
    return cast("Pixels", cv2.convertScaleAbs(np.maximum(picture, 0)))


def as_rgb(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else cast("Pixels", cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))


def difference(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """The mean absolute difference of the three channels."""
    gaps = cv2.absdiff(first, second).astype(np.float32, copy=False)
    return cast("Floats", cv2.transform(gaps, np.full((1, 3), 1 / 3)))


def filled_in(picture: Floats, known: Mask) -> Floats:
    """Continue the known pixels smoothly over the others."""
    if known.all() or not known.any():
        return picture
    weight = known.astype(np.float32)
    half = ((known.shape[1] + 1) // 2, (known.shape[0] + 1) // 2)
    spread = (..., *(None,) * (picture.ndim - 2))
    share = cv2.resize(weight, half, interpolation=cv2.INTER_AREA)
    total = cv2.resize(picture * weight[spread], half, interpolation=cv2.INTER_AREA)
    coarse = filled_in((total / np.maximum(share, 1e-6)[spread]).astype(np.float32), share > 0)
    return np.where(known[spread], picture, resized(coarse, known.shape))
