"""LabelMe JSON: one picture, which the file may hold."""

import base64
import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Mask, Pixels, Size
from vidbw.io.annotations.image_annotations import AnnotatedShape, ImageAnnotations
from vidbw.io.annotations.parsing import BadFile, Coordinate, Count, Schema
from vidbw.io.annotations.rasterizing import box_mask, ellipse_mask, placed_mask, polygon_mask
from vidbw.io.stills import read_still

_WITHOUT_AREA = ("point", "points", "line")


class _Shape(Schema):
    label: str | None = None
    points: list[tuple[Coordinate, Coordinate]]
    group_id: Count | None = None
    shape_type: str | None = None
    mask: str | None = None


class _LabelMe(Schema):
    shapes: list[_Shape]
    imagePath: str | None = None
    imageData: str | None = None
    imageWidth: Count | None = None
    imageHeight: Count | None = None


def parse_labelme(document: object) -> ImageAnnotations:
    """Return the shapes that have an area in a LabelMe document."""
    file = _LabelMe.model_validate(document)
    shapes = [
        AnnotatedShape(
            partial(_rasterize, s), s.label or "object", s.group_id, s.shape_type == "rectangle"
        )
        for s in file.shapes
        if s.shape_type not in _WITHOUT_AREA and len(s.points) > 1 and not _is_open(s)
    ]
    width, height = file.imageWidth, file.imageHeight
    size = Size(width, height) if width and height else None
    embedded = partial(_decoded, file.imageData) if file.imageData else None
    return ImageAnnotations(file.imagePath or "", size, shapes=shapes, embedded=embedded)


def _is_open(shape: _Shape) -> bool:
    """A line strip is an outline only if it comes back to where it began."""
    gap, extent = math.dist(shape.points[0], shape.points[-1]), np.ptp(shape.points, axis=0).max()
    return shape.shape_type == "linestrip" and bool(gap > extent / 5)


def _rasterize(shape: _Shape, size: Size) -> Mask:
    (x, y), second = shape.points[:2]
    if shape.shape_type == "rectangle" and len(shape.points) == 2:
        return box_mask((x, y, *second), size)
    if shape.shape_type == "circle":
        radius = math.dist((x, y), second)
        return ellipse_mask((x - radius, y - radius, x + radius, y + radius), size)
    if shape.shape_type == "mask":
        return placed_mask(_decoded(shape.mask or "")[..., 0] > 0, int(x), int(y), size)
    return polygon_mask(shape.points, size)


def _decoded(text: str) -> Pixels:
    with TemporaryDirectory() as folder:
        try:
            (path := Path(folder, "picture")).write_bytes(base64.b64decode(text))
            return read_still(path)
        except (ValueError, VidbwError):
            raise BadFile("a picture inside it is damaged. Save it again.") from None
