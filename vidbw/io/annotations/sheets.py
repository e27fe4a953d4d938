"""What the annotation formats have in common: sheets of shapes, one sheet for each picture."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Annotated, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike
from pycocotools import mask as coco_masks
from pydantic import BaseModel, ConfigDict, Field

from vidbw.frames import Mask, Pixels
from vidbw.io.annotations.documents import Fault

MAX_SHAPES = 1000
"""On one picture."""

Size: TypeAlias = tuple[int, int]
"""Width and height."""
Coordinate: TypeAlias = Annotated[float, Field(ge=-100_000, le=100_000)]
Count: TypeAlias = Annotated[int, Field(ge=0, le=2**30)]


class Record(BaseModel):
    """A part of someone else's format. Fields that are not needed are passed over."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)


@dataclass(frozen=True)
class Shape:
    draw: Callable[[Size], Mask]
    """Put off, because a file may hold thousands of shapes on pictures that are not used."""
    label: str = "object"
    owner: int | str | None = None
    """The user's id. Shapes that share it are parts of one object."""
    is_box: bool = False
    is_key: bool = True
    """Drawn in this frame, and not only interpolated."""
    origin: str = ""
    """CVAT's `source`, which tells whether a person has touched the shape's track."""
    corners: Callable[[], Sequence[float]] = tuple
    """A polygon's coordinates, x and y by turns."""


@dataclass
class Sheet:
    name: str = ""
    """The annotated picture's file name."""
    size: Size | None = None
    frame: int | None = None
    """Where the format states it."""
    shapes: list[Shape] = field(default_factory=list)
    """From back to front."""
    embedded: Callable[[], Pixels] | None = None
    is_repeat: bool = False
    """It is only what vidbw was given before, handed on in vidbw's own export."""

    @property
    def is_key(self) -> bool:
        return any(shape.is_key for shape in self.shapes)

    @property
    def stem(self) -> str:
        return PureWindowsPath(self.name).stem  # It takes both kinds of slash.

    def area(self, size: Size) -> Mask:
        """All that its shapes cover."""
        area = np.zeros(size[::-1], bool)
        for shape in limited(self.shapes):
            area |= shape.draw(size)
        return area


def limited(shapes: list[Shape]) -> list[Shape]:
    if len(shapes) > MAX_SHAPES:
        raise Fault(f"it has {len(shapes)} shapes for one picture; the limit is {MAX_SHAPES}.")
    return shapes


def frame_in_name(stem: str) -> int | None:
    """The number in `000120` or `lobby_frame_120`. That in `cam2` is no frame."""
    match = re.fullmatch(r"(?:(?:.*[\W_])?frame[-_ ]?)?([0-9]{1,12})", stem[-200:], re.IGNORECASE)
    return int(match[1]) if match else None


def polygon_mask(points: ArrayLike, size: Size) -> Mask:
    """The pixels whose centres lie inside. Whole coordinates are the corners of pixels."""
    numbers = np.ravel(points).astype(float)
    if len(numbers) % 2:
        raise Fault("a polygon has an odd number of coordinates. Export it again.")
    if len(numbers) < 6:
        return np.zeros(size[::-1], bool)
    if np.abs(np.diff(numbers.reshape(-1, 2), axis=0)).sum() > 5e6:
        raise Fault("a polygon is over five million pixels round, which no outline is.")
    (runs,) = coco_masks.frPyObjects([numbers.tolist()], size[1], size[0])
    return runs_mask(unpacked_runs(cast("bytes", runs["counts"]).decode()), size).T


def box_mask(corners: Sequence[float], size: Size, degrees: float = 0) -> Mask:
    return _fitted_mask(np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]), corners, size, degrees)


def ellipse_mask(corners: Sequence[float], size: Size, degrees: float = 0) -> Mask:
    return _fitted_mask(np.exp(2j * np.pi * np.arange(90) / 90), corners, size, degrees)


def placed_mask(patch: Mask, left: int, top: int, size: Size) -> Mask:
    mask = np.zeros(size[::-1], bool)
    patch = patch[max(-top, 0) :, max(-left, 0) :]
    window = mask[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]
    return mask


def runs_mask(runs: Sequence[int], shape: tuple[int, int]) -> Mask:
    """Fill rows with runs that are ground and object by turns."""
    if sum(runs) != shape[0] * shape[1] or min(runs, default=0) < 0:
        raise Fault("a mask's runs do not add up to its size. Export it again.")
    return np.repeat(np.arange(len(runs)) % 2 == 1, np.array(runs, int)).reshape(shape)


def unpacked_runs(text: str) -> list[int]:
    """COCO's compressed counts: signed numbers in groups of five bits, low bits first.

    pycocotools would do it, but its C code trusts the text and reads past a damaged one's end.
    """
    counts: list[int] = []
    number = shift = 0
    for letter in text:
        group = ord(letter) - ord("0")
        if not 0 <= group < 64 or shift > 60:
            raise Fault("a mask's compressed runs are damaged. Export it again.")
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
