"""Image operations that every stage shares: typed, and with their interpolation named.

Saved models hold boosted trees whose features were computed with these functions. What a resize
or a blur gives is therefore part of the stored formats, and must not change.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, TypeAlias, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Pixels, Size

Array = TypeVar("Array", bound=NDArray[Any])

Interpolation: TypeAlias = Literal["nearest", "bilinear", "halving", "area", "cubic"]

Roi: TypeAlias = tuple[slice, slice]
"""A rectangular region of interest, as the rows and columns that index an array."""

Radius: TypeAlias = int | tuple[int, int]
"""The reach of a square in pixels, or of a rectangle in rows and columns."""

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""The weights of red, green and blue in brightness (ITU-R BT.601)."""
_FLAGS = {"nearest": cv2.INTER_NEAREST, "cubic": cv2.INTER_CUBIC}


def resize(image: Array, size: Size, interpolation: Interpolation) -> Array:
    """Resample an image.

    Args:
        image: One or more channels.
        size: The result's, in pixels.
        interpolation: `nearest` is for labels. `bilinear` aliases when it shrinks by over 2.
            `halving` halves until within that factor, which is fast, and ends with `bilinear`.
            `area` and `cubic` shrink by averaging, and enlarge bilinearly and bicubically.

    Returns:
        The image itself, not a copy, if it has that size already.
    """
    (width, height), (rows, columns) = size, image.shape[:2]
    while interpolation == "halving" and columns >= 2 * width and rows >= 2 * height:
        rows, columns = rows // 2, columns // 2
        image = cast("Array", cv2.resize(image, (columns, rows)))
    if (columns, rows) == size:
        return image
    flag = _FLAGS.get(interpolation, cv2.INTER_LINEAR)
    if interpolation in ("area", "cubic") and width * height < columns * rows:
        flag = cv2.INTER_AREA
    return cast("Array", cv2.resize(image, size, interpolation=flag))


def resize_mask(mask: Mask, size: Size) -> Mask:
    """Resample a mask by `halving` and cut it at a half, which gives smooth borders."""
    return resize(mask.view(np.uint8) * np.uint8(255), size, "halving") > 127


def gaussian(image: Array, sigma: float, truncate: float | None = 2.5) -> Array:
    """Blur by `sigma` pixels. The kernel ends at `truncate` sigmas; None is OpenCV's 3 or 4."""
    side = 2 * round(truncate * sigma) + 1 if truncate else 0
    return cast("Array", cv2.GaussianBlur(image, (side, side), sigma))


def box_blur(image: Array, radius: int) -> Array:
    """Return the mean over a square that reaches `radius` pixels to each side."""
    return cast("Array", cv2.blur(image, (2 * radius + 1,) * 2))


def dilate(image: Array, radius: Radius) -> Array:
    """Return the maximum over a square that reaches `radius` pixels. Masks stay boolean."""
    return _morphology(image, cv2.MORPH_DILATE, radius)


def erode(image: Array, radius: Radius) -> Array:
    """Return the minimum over a square that reaches `radius` pixels. Masks stay boolean."""
    return _morphology(image, cv2.MORPH_ERODE, radius)


def opening(image: Array, radius: Radius) -> Array:
    """Erode and then dilate by `radius` pixels, which removes thin bright parts."""
    return _morphology(image, cv2.MORPH_OPEN, radius)


def closing(image: Array, radius: Radius) -> Array:
    """Dilate and then erode by `radius` pixels, which fills narrow dark gaps."""
    return _morphology(image, cv2.MORPH_CLOSE, radius)


def label_components(mask: Mask) -> NDArray[np.int32]:
    """Return a picture of the 8-connected components' numbers, from 1. The rest is 0."""
    return np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.int32)


def area_opening(mask: Mask, min_area: float) -> Mask:
    """Return the mask less its 8-connected components of under `min_area` pixels."""
    labels = label_components(mask)
    return np.asarray(mask & (np.bincount(labels.ravel()) >= min_area)[labels])


def connected_components(
    mask: Mask, margin: int = 0, min_area: float = 0
) -> Iterator[tuple[Roi, Mask]]:
    """Yield each 8-connected component's box, widened by `margin` pixels, and its mask there."""
    # Following the borders is many times quicker than OpenCV's statistics of every pixel.
    borders, tree = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [border for index, border in enumerate(borders) if tree[0, index, 3] < 0]
    labels = label_components(mask) if len(outer) > 1 else mask.copy()
    boxes = {labels[it[0, 0, 1], it[0, 0, 0]]: cv2.boundingRect(it) for it in outer}
    for label, (left, top, width, height) in sorted(boxes.items()):
        if width * height >= min_area:
            rows = slice(max(top - margin, 0), min(top + height + margin, mask.shape[0]))
            columns = slice(max(left - margin, 0), min(left + width + margin, mask.shape[1]))
            if np.count_nonzero(part := labels[rows, columns] == label) >= min_area:
                yield (rows, columns), part


def thickness(mask: Mask) -> float:
    """Return the diameter, in pixels, of the widest disc that fits inside the mask."""
    return 2 * float(cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3).max())


def inpaint(image: Floats, known: Mask) -> Floats:
    """Return the image with its `known` pixels continued smoothly over the others (push-pull)."""
    if known.all() or not known.any():
        return image
    weight = known.astype(np.float32)
    half = ((known.shape[1] + 1) // 2, (known.shape[0] + 1) // 2)
    channels = (..., *(None,) * (image.ndim - 2))
    share = cv2.resize(weight, half, interpolation=cv2.INTER_AREA)
    total = cv2.resize(image * weight[channels], half, interpolation=cv2.INTER_AREA)
    coarse = inpaint((total / np.maximum(share, 1e-6)[channels]).astype(np.float32), share > 0)
    return np.where(known[channels], image, resize(coarse, Size.of(known), "halving"))


def colour_difference(first: Array, second: Array) -> Floats:
    """Return each pixel's mean absolute difference over the three channels, in grey levels."""
    gaps = cv2.absdiff(first, second).astype(np.float32, copy=False)
    return cast("Floats", cv2.transform(gaps, np.full((1, 3), 1 / 3)))


def to_uint8(image: NDArray[Any]) -> Pixels:
    """Return an image rounded to whole numbers and clipped to the range from 0 to 255."""
    return cast("Pixels", cv2.convertScaleAbs(np.maximum(image, 0)))


def as_rgb(pixels: Pixels) -> Pixels:
    """Return a grey or RGB picture as RGB."""
    return pixels if pixels.ndim == 3 else cast("Pixels", cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))


def as_grey(pixels: Pixels) -> Pixels:
    """Return a grey or RGB picture as grey, weighted by `LUMA`."""
    return pixels if pixels.ndim == 2 else cast("Pixels", cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


@cache
def _rectangle(radius: Radius) -> Pixels:
    return np.ones(2 * np.broadcast_to(radius, 2) + 1, np.uint8)


def _morphology(image: Array, operation: int, radius: Radius) -> Array:
    values = image.view(np.uint8) if image.dtype == np.bool_ else image
    return cast("Array", cv2.morphologyEx(values, operation, _rectangle(radius)).view(image.dtype))
