"""Fragile watermarks in exported polygons, by which edits made in CVAT are found again.

CVAT keeps little of what it imports: it renumbers the tracks, overwrites their `source`, and drops
attributes that the task does not declare. It does keep coordinates, to two decimals. Ours are
whole, so the hundredths of a polygon's first six vertices are free to hold twelve digits. That
moves a vertex by under a tenth of a pixel, and no pixel changes sides.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

DIGITS = 12
COUNTS = 10
"""A frame's shapes are counted modulo this."""


class Watermark(NamedTuple):
    """What a polygon was exported with, each cut to the digits that it has room for."""

    id: int
    label: int
    shapes: int
    """How many there were in its frame."""
    is_outlined: bool
    """The user had outlined its frame."""

    @classmethod
    def of(cls, id: int, label: str, shapes: int, *, is_outlined: bool) -> Self:
        """Return the watermark of an object in a frame that has so many `shapes`."""
        return cls(id % 100_000, label_code(label), shapes % COUNTS, is_outlined)


def label_code(label: str) -> int:
    """Return a hash of a label, from 0 to 99."""
    return zlib.crc32(ascii(label).encode()) % 100


def watermarked(vertices: ArrayLike, mark: Watermark) -> list[str]:
    """Return whole vertices as text, x and y by turns. If too few, the last is repeated."""
    whole = np.ravel(vertices).tolist()
    whole += whole[-2:] * ((DIGITS - len(whole)) // 2)
    return [*map("{}.0{}".format, whole, _digits(whole, mark)), *map(str, whole[DIGITS:])]


def read_watermark(coordinates: Sequence[float]) -> Watermark | None:
    """Return a polygon's watermark, or None if it has none or was changed since."""
    parts = [divmod(round(100 * number), 100) for number in coordinates]
    digits = "".join(str(part) for _, part in parts[:DIGITS])
    if len(parts) < DIGITS or len(digits) > DIGITS or any(part for _, part in parts[DIGITS:]):
        return None
    whole = [number for number, _ in parts]
    fields = int(digits[:5]), int(digits[5:7]), int(digits[7])
    marks = (Watermark(*fields, is_outlined) for is_outlined in (False, True))
    return next((mark for mark in marks if _digits(whole, mark) == digits), None)


def _digits(whole: list[int], mark: Watermark) -> str:
    content = f"{mark.id:05}{mark.label:02}{mark.shapes}"
    # Never all zero, as the hundredths of whole coordinates are.
    checksum = zlib.crc32(f"{whole} {content} {mark.is_outlined:d}".encode()) % 9999 + 1
    return f"{content}{checksum:04}"
