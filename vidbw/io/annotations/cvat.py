"""CVAT XML 1.1, for images and for video."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, groupby
from operator import attrgetter
from pathlib import PureWindowsPath
from typing import Annotated, TypeVar
from xml.etree.ElementTree import Element

from pydantic import BeforeValidator

from vidbw.frames import Mask
from vidbw.io.annotations.documents import Fault, some_of
from vidbw.io.annotations.sheets import (
    Coordinate,
    Count,
    Record,
    Shape,
    Sheet,
    Size,
    box_mask,
    ellipse_mask,
    frame_in_name,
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


class _Task(Record):
    """One video, or one set of images. A project's export holds several."""

    id: str = ""
    name: str = ""
    source: str = ""
    mode: str = ""
    subset: str = ""
    size: Count = 0
    start_frame: Count = 0
    frame_filter: str = ""
    original_size: _Size | None = None

    @property
    def span(self) -> int:
        """How many frame numbers it takes up in a project."""
        step = re.search(r"step=([0-9]{1,9})", self.frame_filter)
        return self.start_frame + self.size * (int(step[1]) if step else 1)


def cvat_sheets(root: Element, footage: str) -> list[Sheet]:
    """Of a project's tasks, only those on the video that is named `footage` are read."""
    if root.tag != "annotations":
        raise Fault(f"not CVAT XML: it begins with <{root.tag[:40]}>, not <annotations>.")
    tasks = [_task(element) for element in root.findall("meta/project/tasks/task")]
    if not tasks:
        stated = root.find("meta//original_size")
        size = None if stated is None else _Size.model_validate(_fields(stated))
        return [*map(_image_sheet, root.findall("image")), *_track_sheets(root, size, 0)]
    parts = defaultdict(list)
    for element in root:
        parts[element.get("task_id", tasks[0].id)].append(element)
    sheets, wanted = [], _tasks_on(footage, tasks)
    for task, first in zip(tasks, _first_numbers(tasks), strict=True):
        if task.id in wanted:
            sheets += _track_sheets(parts[task.id], task.original_size, first)
            for sheet in (_image_sheet(part) for part in parts[task.id] if part.tag == "image"):
                if (
                    task.mode == "interpolation"
                    and (named := frame_in_name(sheet.stem)) is not None
                ):
                    sheet.frame = _own_number(named, first)
                sheets.append(sheet)
    return sheets


def _task(element: Element) -> _Task:
    stated = element.find("original_size")
    sides = {} if stated is None else {"original_size": _fields(stated)}
    return _Task.model_validate(_fields(element) | sides)


def _fields(element: Element) -> dict[str, object]:
    return {child.tag: child.text.strip() for child in element if child.text}


def _first_numbers(tasks: list[_Task]) -> Iterator[int]:
    """A project numbers its frames on through the tasks of each subset."""
    for _, subset in groupby(tasks, attrgetter("subset")):
        yield from list(accumulate((task.span for task in subset), initial=0))[:-1]


def _own_number(number: int, first: int) -> int:
    if number < first:
        raise Fault(f"its frame {number} lies before its task's first, {first}. Export that task.")
    return number - first


def _tasks_on(footage: str, tasks: list[_Task]) -> set[str]:
    def is_named(name: str) -> bool:
        return footage.casefold() in (name.casefold(), PureWindowsPath(name).stem.casefold())

    named = [task for task in tasks if is_named(task.source)]
    named = named or [task for task in tasks if is_named(task.name)]
    videos = list(dict.fromkeys(task.source or task.name for task in tasks))
    if not named and len(videos) > 1 and any(task.mode == "interpolation" for task in tasks):
        raise Fault(
            f"it is a project of several videos ({some_of(videos)}), and none is called "
            f"{footage!r}.\nExport the one task, or give the footage its name in CVAT."
        )
    return {task.id for task in named or tasks}


def _image_sheet(image: Element) -> Sheet:
    size = _Size.model_validate(image.attrib) if "width" in image.attrib else None
    sheet = Sheet(image.get("name", ""), (size.width, size.height) if size else None)
    for placing, element in sorted(_areas(image), key=lambda area: area[0].z_order):
        # A group is no id: its number means nothing on the next picture.
        group = f"{sheet.name} {placing.group_id}" if placing.group_id else None
        sheet.shapes.append(_shape(element, element, placing, group))
    return sheet


def _track_sheets(elements: Iterable[Element], size: _Size | None, first: int) -> list[Sheet]:
    placed = []
    for track in (element for element in elements if element.tag == "track"):
        id = _Track.model_validate(track.attrib).id
        placed += [(placing, _shape(area, track, placing, id)) for placing, area in _areas(track)]
    sheets: dict[int, Sheet] = {}
    for placing, shape in sorted(placed, key=lambda pair: (pair[0].frame, pair[0].z_order)):
        if (frame := _own_number(placing.frame, first)) not in sheets:
            sheets[frame] = Sheet(size=(size.width, size.height) if size else None, frame=frame)
        sheets[frame].shapes.append(shape)
    return list(sheets.values())


def _areas(parent: Element) -> Iterator[tuple[_Placing, Element]]:
    for element in parent:
        if element.tag in _AREAS:
            placing = _Placing.model_validate(element.attrib)
            if not placing.outside:
                yield placing, element


def _shape(element: Element, parent: Element, placing: _Placing, owner: int | str | None) -> Shape:
    """`parent` is the shape's track or, on an image, the shape itself."""
    return Shape(
        partial(_draw, element),
        parent.get("label", "object"),
        owner,
        is_box=element.tag == "box",
        is_key=placing.keyframe,
        origin=parent.get("source", ""),
        corners=partial(_corners, element),
    )


def _corners(element: Element) -> list[float]:
    return _Polygon.model_validate(element.attrib).points if element.tag == "polygon" else []


def _draw(element: Element, size: Size) -> Mask:
    if element.tag == "polygon":
        return polygon_mask(_corners(element), size)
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
