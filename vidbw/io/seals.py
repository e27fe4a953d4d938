"""Seals on exported polygons, by which edits made in CVAT are found again.

CVAT keeps little of what it imports: it renumbers the tracks, overwrites their `source`, and drops
attributes that the task does not declare. It does keep coordinates, to two decimals. Ours are
whole, so the hundredths of a polygon's first four corners are free to hold eight digits. That moves
a corner by under a tenth of a pixel, and no pixel changes sides.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

IDS, COUNTS = 1000, 10
"""A seal holds an id, and the number of shapes in the frame, modulo these."""
_DIGITS = 8


class Seal(NamedTuple):
    id: int
    shapes: int
    is_outlined: bool
    """The user had outlined this frame."""


def sealed(corners: ArrayLike, seal: Seal) -> list[str]:
    """The coordinates of four or more whole corners as text, x and y by turns."""
    whole = np.ravel(corners).tolist()
    digits = _digits(whole, Seal(seal.id % IDS, seal.shapes % COUNTS, seal.is_outlined))
    return [*map("{}.0{}".format, whole, digits), *map(str, whole[_DIGITS:])]


def seal_of(coordinates: Sequence[float]) -> Seal | None:
    """A polygon's seal, or None if it has none or was changed since."""
    parts = [divmod(round(100 * number), 100) for number in coordinates]
    digits = "".join(str(part) for _, part in parts[:_DIGITS])
    if len(parts) < _DIGITS or len(digits) > _DIGITS or any(part for _, part in parts[_DIGITS:]):
        return None
    whole = [number for number, _ in parts]
    seals = (Seal(int(digits[:3]), int(digits[3]), outlined) for outlined in (False, True))
    return next((seal for seal in seals if _digits(whole, seal) == digits), None)


def _digits(whole: list[int], seal: Seal) -> str:
    # Never all zero, as the hundredths of whole coordinates are.
    checksum = zlib.crc32(f"{whole} {seal.id} {seal.shapes} {seal.is_outlined:d}".encode()) % 9999
    return f"{seal.id:03}{seal.shapes}{checksum + 1:04}"
