"""COCO JSON: polygons, and run lengths both plain and compressed."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from vidbw.frames import Mask
from vidbw.io.annotations.documents import Fault
from vidbw.io.annotations.sheets import (
    Coordinate,
    Count,
    Record,
    Shape,
    Sheet,
    Size,
    box_mask,
    polygon_mask,
    runs_mask,
    unpacked_runs,
)

_TrackId = Annotated[int | str | None, Field(union_mode="left_to_right")]


class _Image(Record):
    id: str
    file_name: str = ""
    width: Count | None = None
    height: Count | None = None
    frame_number: Count | None = None
    """Ours. The `frame_id` of other tools counts from 0 in some and from 1 in others."""


class _Runs(Record):
    counts: list[Count] | str
    size: tuple[Count, Count]


class _Attributes(Record):
    track_id: _TrackId = None
    keyframe: bool = True


class _Annotation(Record):
    image_id: str
    category_id: str | None = None
    segmentation: list[list[Coordinate]] | _Runs | None = None
    bbox: list[Coordinate] | None = None
    track_id: _TrackId = None
    attributes: _Attributes | list[object] | None = None


class _Category(Record):
    id: str
    name: str
    isthing: bool = True
    """False for sky, road and the like, in panoptic files."""


class _COCO(Record):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] | None = None


def coco_sheets(document: object) -> list[Sheet]:
    file = _COCO.model_validate(document)
    labels: dict[str | None, str] = {kind.id: kind.name for kind in file.categories or ()}
    scenery = {kind.id for kind in file.categories or () if not kind.isthing}
    sheets = {
        image.id: Sheet(
            image.file_name,
            (image.width, image.height) if image.width and image.height else None,
            image.frame_number,
        )
        for image in file.images
    }
    for note in file.annotations:
        if note.image_id not in sheets:
            raise Fault(f"an annotation is on image {note.image_id}, which is not in its list.")
        more = note.attributes if isinstance(note.attributes, _Attributes) else _Attributes()
        if note.category_id not in scenery and (note.segmentation or len(note.bbox or ()) == 4):
            shape = Shape(
                partial(_draw, note),
                labels.get(note.category_id, "object"),
                more.track_id if note.track_id is None else note.track_id,
                is_box=not note.segmentation,
                is_key=more.keyframe,
                corners=partial(_corners, note),
            )
            sheets[note.image_id].shapes.append(shape)
    return list(sheets.values())


def _corners(note: _Annotation) -> list[float]:
    return note.segmentation[0] if note.segmentation and isinstance(note.segmentation, list) else []


def _draw(note: _Annotation, size: Size) -> Mask:
    if isinstance(runs := note.segmentation, _Runs):
        if runs.size != size[::-1]:
            raise Fault(f"a mask is {runs.size[1]}x{runs.size[0]}, unlike its picture.")
        counts = unpacked_runs(runs.counts) if isinstance(runs.counts, str) else runs.counts
        return runs_mask(counts, size).T
    if not runs and note.bbox:
        left, top, width, height = note.bbox
        return box_mask((left, top, left + width, top + height), size)
    mask = np.zeros(size[::-1], bool)
    for polygon in runs or ():
        mask |= polygon_mask(polygon, size)
    return mask
