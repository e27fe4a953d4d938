"""CVAT XML 1.1, for images and for video."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, TypeVar
from xml.etree.ElementTree import Element

from pydantic import BeforeValidator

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
    ellipse_mask,
    placed_mask,
    polygon_mask,
    runs_mask,
)

_Item = TypeVar("_Item")
_Listed = Annotated[list[_Item], BeforeValidator(re.compile(r"[^\s,;]+").findall)]
_AREAS = ("polygon", "mask", "box", "ellipse")


class _Size(Record):
    width: Count
    height: Count


class _Placing(Record):
    frame: Count = 0
    outside: bool = False
    keyframe: bool = True
    z_order: int = 0
    group_id: Count = 0


class _Polygon(Record):
    points: _Listed[Coordinate]


class _Mask(_Size):
    rle: _Listed[Count]
    left: Coordinate
    top: Coordinate


class _Box(Record):
    xtl: Coordinate
    ytl: Coordinate
    xbr: Coordinate
    ybr: Coordinate
    rotation: Coordinate = 0


class _Ellipse(Record):
    cx: Coordinate
    cy: Coordinate
    rx: Coordinate
    ry: Coordinate
    rotation: Coordinate = 0


class _Track(Record):
    id: Count
    label: str = "object"


def cvat_sheets(root: Element) -> list[Sheet]:
    if root.tag != "annotations":
        raise Fault(f"not CVAT XML: it begins with <{root.tag[:40]}>, not <annotations>.")
    return [*map(_image_sheet, root.findall("image")), *_track_sheets(root)]


def _image_sheet(image: Element) -> Sheet:
    size = _Size.model_validate(image.attrib)
    sheet = Sheet(image.get("name", ""), (size.width, size.height))
    for placing, element in sorted(_areas(image), key=lambda area: area[0].z_order):
        # A group is no id: its number means nothing on the next picture.
        group = f"{sheet.name} {placing.group_id}" if placing.group_id else None
        sheet.shapes.append(replace(_shape(element, element.get("label", "object")), owner=group))
    return sheet


def _track_sheets(root: Element) -> list[Sheet]:
    size = None
    if (stated := root.find("meta//original_size")) is not None:
        sides = _Size.model_validate({side.tag: side.text for side in stated})
        size = (sides.width, sides.height)
    placed = []
    for element in root.findall("track"):
        track = _Track.model_validate(element.attrib)
        for placing, area in _areas(element):
            placed.append((placing, replace(_shape(area, track.label), owner=track.id)))
    sheets: dict[int, Sheet] = {}
    for placing, shape in sorted(placed, key=lambda pair: (pair[0].frame, pair[0].z_order)):
        if placing.frame not in sheets:
            sheets[placing.frame] = Sheet(size=size, frame=placing.frame, is_key=False)
        sheets[placing.frame].shapes.append(shape)
        sheets[placing.frame].is_key |= placing.keyframe
    return list(sheets.values())


def _areas(parent: Element) -> Iterator[tuple[_Placing, Element]]:
    for element in parent:
        if element.tag in _AREAS:
            placing = _Placing.model_validate(element.attrib)
            if not placing.outside:
                yield placing, element


def _shape(element: Element, label: str) -> Shape:
    return Shape(partial(_draw, element), label, is_box=element.tag == "box")


def _draw(element: Element, size: Size) -> Mask:
    if element.tag == "polygon":
        return polygon_mask(_Polygon.model_validate(element.attrib).points, size)
    if element.tag == "box":
        box = _Box.model_validate(element.attrib)
        return box_mask((box.xtl, box.ytl, box.xbr, box.ybr), size, box.rotation)
    if element.tag == "ellipse":
        oval = _Ellipse.model_validate(element.attrib)
        corners = (oval.cx - oval.rx, oval.cy - oval.ry, oval.cx + oval.rx, oval.cy + oval.ry)
        return ellipse_mask(corners, size, oval.rotation)
    mask = _Mask.model_validate(element.attrib)
    if mask.width > 2 * size[0] or mask.height > 2 * size[1]:
        raise Fault(f"a mask is {mask.width}x{mask.height}, far larger than its picture.")
    patch = runs_mask(mask.rle, (mask.height, mask.width))
    return placed_mask(patch, int(mask.left), int(mask.top), size)
