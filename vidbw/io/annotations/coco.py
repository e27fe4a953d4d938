"""COCO JSON: polygons, and run lengths both plain and compressed."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from vidbw.frames import Mask, Size
from vidbw.io.annotations.image_annotations import AnnotatedShape, ImageAnnotations
from vidbw.io.annotations.parsing import BadFile, Coordinate, Count, Schema
from vidbw.io.annotations.rasterizing import box_mask, decompress_rle, polygon_mask, rle_mask

_TrackId = Annotated[int | str | None, Field(union_mode="left_to_right")]


class _Image(Schema):
    id: str
    file_name: str = ""
    width: Count | None = None
    height: Count | None = None
    frame_number: Count | None = None
    """Ours. The `frame_id` of other tools counts from 0 in some and from 1 in others."""


class _Runs(Schema):
    counts: list[Count] | str
    size: tuple[Count, Count]


class _Attributes(Schema):
    track_id: _TrackId = None
    keyframe: bool = True


class _Annotation(Schema):
    image_id: str
    category_id: str | None = None
    segmentation: list[list[Coordinate]] | _Runs | None = None
    bbox: list[Coordinate] | None = None
    track_id: _TrackId = None
    attributes: _Attributes | list[object] | None = None


class _Category(Schema):
    id: str
    name: str
    isthing: bool = True
    """False for sky, road and the like, in panoptic files."""


class _COCO(Schema):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] | None = None


def parse_coco(document: object) -> list[ImageAnnotations]:
    """Return the annotations of each image in a COCO document, in the order of its list."""
    file = _COCO.model_validate(document)
    categories = file.categories or []
    labels: dict[str | None, str] = {category.id: category.name for category in categories}
    stuff = {category.id for category in categories if not category.isthing}
    images = {
        image.id: ImageAnnotations(
            image.file_name,
            Size(image.width, image.height) if image.width and image.height else None,
            image.frame_number,
        )
        for image in file.images
    }
    for entry in file.annotations:
        if entry.image_id not in images:
            raise BadFile(f"an annotation is on image {entry.image_id}, which is not in its list.")
        extra = entry.attributes if isinstance(entry.attributes, _Attributes) else _Attributes()
        if entry.category_id not in stuff and (entry.segmentation or len(entry.bbox or ()) == 4):
            shape = AnnotatedShape(
                partial(_rasterize, entry),
                labels.get(entry.category_id, "object"),
                extra.track_id if entry.track_id is None else entry.track_id,
                is_box=not entry.segmentation,
                is_keyframe=extra.keyframe,
                vertices=partial(_vertices, entry),
            )
            images[entry.image_id].shapes.append(shape)
    return list(images.values())


def _vertices(entry: _Annotation) -> list[float]:
    polygons = entry.segmentation
    return polygons[0] if polygons and isinstance(polygons, list) else []


def _rasterize(entry: _Annotation, size: Size) -> Mask:
    if isinstance(runs := entry.segmentation, _Runs):
        if runs.size != size.shape:
            raise BadFile(f"a mask is {runs.size[1]}x{runs.size[0]}, unlike its picture.")
        counts = decompress_rle(runs.counts) if isinstance(runs.counts, str) else runs.counts
        return rle_mask(counts, size).T
    if not runs and entry.bbox:
        left, top, width, height = entry.bbox
        return box_mask((left, top, left + width, top + height), size)
    mask = np.zeros(size.shape, bool)
    for polygon in runs or ():
        mask |= polygon_mask(polygon, size)
    return mask
