"""Pictures, and the frames that carry them through a job."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import UsageError

Pixels: TypeAlias = NDArray[np.uint8]
"""A picture: (height, width) grey, (height, width, 3) RGB or, going out, RGBA."""

Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Rgb: TypeAlias = tuple[int, int, int]


class Size(NamedTuple):
    """In pixels. A size is always width first; only an array's `shape` has the height first."""

    width: int
    height: int

    @classmethod
    def of(cls, image: NDArray[Any]) -> Self:
        """Return the size of an array whose first two axes are rows and columns."""
        return cls(image.shape[1], image.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def area(self) -> int:
        return self.width * self.height

    def scaled(self, factor: float) -> "Size":
        """Return the size times `factor`, in whole pixels and at least one each way."""
        return Size(*(max(round(side * factor), 1) for side in self))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture with its number and time (seconds), both counted from the start of the source."""

    pixels: Pixels
    number: int = 0
    time: float = 0.0
    duration: float | None = None
    """The seconds that it stays on show. None means one step at the nominal rate."""
    is_last: bool = False
    """Whether it is known to be the last of a video file."""
    clock_shift: float = 0.0
    """The seconds added to the file's own timestamp, because its clock was set back earlier."""


def is_picture(source: object) -> bool:
    """Tell a caller's one picture from their stream of frames, and refuse a file's name now."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    if isinstance(first, str | bytes | PathLike):
        raise UsageError(
            f"{first!s:.200} is a name, and pixels are needed: pass vidbw.read_still(name) for a "
            "picture, or vidbw.open_source(name).frames() for footage"
        )
    return not isinstance(source, Iterable) or getattr(source, "ndim", 4) < 4


def checked_pixels(picture: object) -> Pixels:
    """Return a caller's picture as contiguous 8-bit grey or RGB, or say what is wrong with it."""
    pixels = np.asarray(picture)
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise UsageError(
            "a picture must be a uint8 array of shape (height, width) or (height, width, 3), "
            f"not {pixels.dtype} of shape {pixels.shape}"
        )
    if pixels.size == 0:
        raise UsageError(f"the picture has no pixels: its shape is {pixels.shape}")
    return np.ascontiguousarray(pixels)


def copied_frame(item: Pixels | Frame) -> Frame:
    """Check and copy a caller's frame. We read ahead, and they may fill the same array again."""
    frame = item if isinstance(item, Frame) else Frame(item)
    return replace(frame, pixels=checked_pixels(frame.pixels).copy())
