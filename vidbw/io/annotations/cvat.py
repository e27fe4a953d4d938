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

from vidbw.frames import Mask, Size
from vidbw.io.annotations import rasterizing
from vidbw.io.annotations.image_annotations import AnnotatedShape, ImageAnnotations, frame_in_name
from vidbw.io.annotations.parsing import BadFile, Coordinate, Count, Schema, some_of

_Number = TypeVar("_Number")
_Listed = Annotated[list[_Number], BeforeValidator(re.compile(r"[^\s,;]+").findall)]
_AREAS = ("polygon", "mask", "box", "ellipse")


class _Size(Schema):
    width: Count
    height: Count

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)


class _Placing(Schema):
    frame: Count = 0
    outside: bool = False
    keyframe: bool = True
    z_order: int = 0
    group_id: Count = 0


class _Polygon(Schema):
    points: _Listed[Coordinate]


class _Mask(_Size):
    rle: _Listed[Count]
    left: Coordinate
    top: Coordinate


class _Box(Schema):
    xtl: Coordinate
    ytl: Coordinate
    xbr: Coordinate
    ybr: Coordinate
    rotation: Coordinate = 0


class _Ellipse(Schema):
    cx: Coordinate
    cy: Coordinate
    rx: Coordinate
    ry: Coordinate
    rotation: Coordinate = 0


class _Track(Schema):
    id: Count


class _Task(Schema):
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


def parse_cvat(root: Element, footage: str) -> list[ImageAnnotations]:
    """Return the annotations of each image or frame. Of a project, only the tasks on `footage`."""
    if root.tag != "annotations":
        raise BadFile(f"not CVAT XML: it begins with <{root.tag[:40]}>, not <annotations>.")
    tasks = [_task(element) for element in root.findall("meta/project/tasks/task")]
    if not tasks:
        stated = root.find("meta//original_size")
        size = None if stated is None else _Size.model_validate(_fields(stated)).size
        return [*map(_image, root.findall("image")), *_track_frames(root, size, 0)]
    parts = defaultdict(list)
    for element in root:
        parts[element.get("task_id", tasks[0].id)].append(element)
    images, wanted = [], _tasks_on(footage, tasks)
    for task, first in zip(tasks, _first_numbers(tasks), strict=True):
        if task.id in wanted:
            size = task.original_size.size if task.original_size else None
            images += _track_frames(parts[task.id], size, first)
            for image in (_image(part) for part in parts[task.id] if part.tag == "image"):
                named = frame_in_name(image.stem)
                if task.mode == "interpolation" and named is not None:
                    image.frame = _own_number(named, first)
                images.append(image)
    return images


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
        raise BadFile(
            f"its frame {number} lies before its task's first, {first}. Export that task."
        )
    return number - first


def _tasks_on(footage: str, tasks: list[_Task]) -> set[str]:
    def is_named(name: str) -> bool:
        return footage.casefold() in (name.casefold(), PureWindowsPath(name).stem.casefold())

    named = [task for task in tasks if is_named(task.source)]
    named = named or [task for task in tasks if is_named(task.name)]
    videos = list(dict.fromkeys(task.source or task.name for task in tasks))
    if not named and len(videos) > 1 and any(task.mode == "interpolation" for task in tasks):
        raise BadFile(
            f"it is a project of several videos ({some_of(videos)}), and none is called "
            f"{footage!r}.\nExport the one task, or give the footage its name in CVAT."
        )
    return {task.id for task in named or tasks}


def _image(element: Element) -> ImageAnnotations:
    size = _Size.model_validate(element.attrib).size if "width" in element.attrib else None
    image = ImageAnnotations(element.get("name", ""), size)
    for placing, area in sorted(_areas(element), key=lambda pair: pair[0].z_order):
        # A group is no id: its number means nothing on the next image.
        group = f"{image.file_name} {placing.group_id}" if placing.group_id else None
        image.shapes.append(_shape(area, area, placing, group))
    return image


def _track_frames(
    parts: Iterable[Element], size: Size | None, first: int
) -> list[ImageAnnotations]:
    placed = []
    for track in (part for part in parts if part.tag == "track"):
        id = _Track.model_validate(track.attrib).id
        placed += [(placing, _shape(area, track, placing, id)) for placing, area in _areas(track)]
    frames = defaultdict(list)
    for placing, shape in sorted(placed, key=lambda pair: (pair[0].frame, pair[0].z_order)):
        frames[_own_number(placing.frame, first)].append(shape)
    return [ImageAnnotations("", size, frame, shapes) for frame, shapes in frames.items()]


def _areas(parent: Element) -> Iterator[tuple[_Placing, Element]]:
    for element in parent:
        if element.tag in _AREAS:
            placing = _Placing.model_validate(element.attrib)
            if not placing.outside:
                yield placing, element


def _shape(
    area: Element, parent: Element, placing: _Placing, id: int | str | None
) -> AnnotatedShape:
    """`parent` is the shape's track or, on an image, the shape itself."""
    return AnnotatedShape(
        partial(_rasterize, area),
        parent.get("label", "object"),
        id,
        is_box=area.tag == "box",
        is_keyframe=placing.keyframe,
        cvat_source=parent.get("source", ""),
        vertices=partial(_vertices, area),
    )


def _vertices(element: Element) -> list[float]:
    return _Polygon.model_validate(element.attrib).points if element.tag == "polygon" else []


def _rasterize(element: Element, size: Size) -> Mask:
    if element.tag == "polygon":
        return rasterizing.polygon_mask(_vertices(element), size)
    if element.tag == "box":
        box = _Box.model_validate(element.attrib)
        return rasterizing.box_mask((box.xtl, box.ytl, box.xbr, box.ybr), size, box.rotation)
    if element.tag == "ellipse":
        oval = _Ellipse.model_validate(element.attrib)
        corners = (oval.cx - oval.rx, oval.cy - oval.ry, oval.cx + oval.rx, oval.cy + oval.ry)
        return rasterizing.ellipse_mask(corners, size, oval.rotation)
    mask = _Mask.model_validate(element.attrib)
    if mask.width > 2 * size.width or mask.height > 2 * size.height:
        raise BadFile(f"a mask is {mask.size}, far larger than its picture.")
    patch = rasterizing.rle_mask(mask.rle, mask.size.shape)
    return rasterizing.placed_mask(patch, int(mask.left), int(mask.top), size)
