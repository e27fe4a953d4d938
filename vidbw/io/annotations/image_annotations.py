"""What every annotation format is read into: for each image, a list of shapes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import ior
from pathlib import PureWindowsPath

import numpy as np

from vidbw.frames import Mask, Pixels, Size
from vidbw.io.annotations.parsing import BadFile

_MAX_SHAPES = 1000


@dataclass(frozen=True)
class AnnotatedShape:
    """A polygon, box, ellipse or mask."""

    rasterize: Callable[[Size], Mask]
    """Lazy, because a file may hold thousands of shapes on images that are not used."""
    label: str = "object"
    instance: int | str | None = None
    """The user's track or group id. Shapes that share it are parts of one object."""
    is_box: bool = False
    is_keyframe: bool = True
    """Drawn in this frame, and not only interpolated."""
    cvat_source: str = ""
    """CVAT's `source`, which tells whether a person has touched the shape's track."""
    vertices: Callable[[], Sequence[float]] = tuple
    """A polygon's coordinates, x and y by turns."""


@dataclass
class ImageAnnotations:
    """The shapes on one image, or on one frame of a video."""

    file_name: str = ""
    size: Size | None = None
    frame: int | None = None
    """Its number, where the format states it."""
    shapes: list[AnnotatedShape] = field(default_factory=list)
    """From back to front."""
    embedded: Callable[[], Pixels] | None = None
    """Decodes the image, if the annotation file holds it."""
    is_repeat: bool = False
    """It is only what vidbw was given before, handed on in vidbw's own export."""

    @property
    def is_keyframe(self) -> bool:
        return any(shape.is_keyframe for shape in self.shapes)

    @property
    def stem(self) -> str:
        return PureWindowsPath(self.file_name).stem  # It takes both kinds of slash.

    def masks(self, size: Size) -> Iterator[Mask]:
        """Return each shape's mask in turn, on an image of this size."""
        if (count := len(self.shapes)) > _MAX_SHAPES:
            raise BadFile(f"it has {count} shapes for one picture; the limit is {_MAX_SHAPES}.")
        return (shape.rasterize(size) for shape in self.shapes)

    def union(self, size: Size) -> Mask:
        """Return all that the shapes cover, on an image of this size."""
        return reduce(ior, self.masks(size), np.zeros(size.shape, bool))


def frame_in_name(stem: str) -> int | None:
    """Return the number in `000120` or `lobby_frame_120`. That in `cam2` is no frame."""
    match = re.fullmatch(r"(?:(?:.*[\W_])?frame[-_ ]?)?([0-9]{1,12})", stem[-200:], re.IGNORECASE)
    return int(match[1]) if match else None
