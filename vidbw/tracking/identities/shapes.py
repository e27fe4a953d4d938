"""How large an object is at each place in the picture, and what shape it has."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.frames import Floats, Mask

BOX_ROWS, BOX_COLUMNS = 24, 10
"""The cells of a template that lie inside the object's box."""
ROWS, COLUMNS = 28, 16
"""All its cells: the margin holds arms, strides and bags."""
UNLABELLED = "object"
USUAL_MISS = 0.1
"""The chance that the mask misses a covered cell, where nothing stands in the way."""


class Box(NamedTuple):
    """Centre and size."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def at(cls, left: float, top: float, width: float, height: float) -> "Box":
        return cls(left + width / 2, top + height / 2, width, height)

    @classmethod
    def around(cls, boxes: Sequence["Box"]) -> "Box":
        left = min(box.x - box.width / 2 for box in boxes)
        top = min(box.y - box.height / 2 for box in boxes)
        right = max(box.x + box.width / 2 for box in boxes)
        bottom = max(box.y + box.height / 2 for box in boxes)
        return cls.at(left, top, right - left, bottom - top)

    @property
    def foot(self) -> float:
        return self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def size(self) -> float:
        """The unit of distance, so that near and far, tall and wide objects follow one rule."""
        return math.sqrt(self.width * self.height)

    @property
    def corner_and_size(self) -> tuple[float, float, float, float]:
        return self.x - self.width / 2, self.y - self.height / 2, self.width, self.height

    def within(self, picture: "Box") -> "Box | None":
        """The part that lies in a picture whose corner is at 0, 0."""
        left, top, width, height = self.corner_and_size
        right, bottom = min(left + width, picture.width), min(top + height, picture.height)
        left, top = max(left, 0.0), max(top, 0.0)
        if right - left < 1 or bottom - top < 1:
            return None
        return Box.at(left, top, right - left, bottom - top)

    def scaled(self, factor: float) -> "Box":
        return Box(self.x * factor, self.y * factor, self.width * factor, self.height * factor)

    def distance(self, other: "Box") -> float:
        return math.hypot(self.x - other.x, self.y - other.y)

    def gap(self, other: "Box") -> float:
        """Between their edges; negative where they overlap."""
        across = abs(self.x - other.x) - (self.width + other.width) / 2
        return max(across, abs(self.y - other.y) - (self.height + other.height) / 2)

    def holds(self, other: "Box", margin: float = 0.0) -> bool:
        return (
            abs(self.x - other.x) + other.width / 2 + margin <= self.width / 2
            and abs(self.y - other.y) + other.height / 2 + margin <= self.height / 2
        )

    def shared_area(self, other: "Box") -> float:
        across = (self.width + other.width) / 2 - abs(self.x - other.x)
        down = (self.height + other.height) / 2 - abs(self.y - other.y)
        if across <= 0 or down <= 0:
            return 0.0
        return min(across, self.width, other.width) * min(down, self.height, other.height)

    def filled(self, mask: Mask) -> float:
        """The share of it that a mask covers. It must lie within the mask."""
        left, top, width, height = map(round, self.corner_and_size)
        return np.count_nonzero(mask[top : top + height, left : left + width]) / self.area

    def iou(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared)


@dataclass(frozen=True, slots=True, eq=False)
class Category:
    """One sort of object, such as people or cars."""

    label: str
    template: Floats
    """The chance that each cell is covered."""
    width: float
    height: float
    """Both in units of `Shapes.scale_at`."""

    @property
    def fill(self) -> float:
        """The area of its silhouette, as a share of its box."""
        return float(self.template.sum()) / (BOX_ROWS * BOX_COLUMNS)

    @property
    def upright(self) -> bool:
        """Tall and narrow, like a person, and so about as wide from any side."""
        return self.width < 0.55 * self.height


@dataclass(frozen=True, slots=True)
class Shapes:
    """The kinds of object in a scene, and the perspective that they share."""

    plane: tuple[float, float, float]
    """Scale in pixels at the top left corner, and its growth per column and per row."""
    limits: tuple[float, float]
    """The least and the greatest scale."""
    kinds: tuple[Category, ...] = ()
    obstacles: Floats = field(default_factory=lambda: np.full((1, 1), USUAL_MISS, np.float32))
    """A coarse map of the chance that the mask misses an object, as it does behind a post."""

    def scale_at(self, x: float, foot: float) -> float:
        """The height of a usual object that stands there."""
        corner, per_column, per_row = self.plane
        return min(max(corner + per_column * x + per_row * foot, self.limits[0]), self.limits[1])

    def usual_box(self, kind: Category, place: Box) -> Box:
        """The size of one that stands where `place` does, about the same centre."""
        scale = self.scale_at(place.x, place.foot)
        return Box(place.x, place.y, kind.width * scale, kind.height * scale)

    def least_area(self, place: Box) -> float:
        return min(self.usual_box(kind, place).area for kind in self.kinds)

    def usual_pixels(self, place: Box) -> float:
        """The area of the silhouette of the largest kind, standing there."""
        return max(self.usual_box(kind, place).area * kind.fill for kind in self.kinds)

    def shrunk(self, step: int) -> "Shapes":
        """The same shapes for a picture `step` times smaller."""
        (corner, per_column, per_row), (least, greatest) = self.plane, self.limits
        plane = corner / step, per_column, per_row
        return replace(self, plane=plane, limits=(least / step, greatest / step))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "plane": np.array(self.plane),
            "limits": np.array(self.limits),
            "obstacles": self.obstacles,
            "labels": np.array([kind.label for kind in self.kinds]),
            "templates": np.array([kind.template for kind in self.kinds]),
            "sizes": np.array([(kind.width, kind.height) for kind in self.kinds]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Shapes":
        damaged = VidbwError("the model's shapes are damaged; learn it again from outlines")
        try:
            labels = [str(label) for label in arrays["labels"]]
            plane = arrays["plane"].astype(float).reshape(3)
            limits = arrays["limits"].astype(float).reshape(2)
            sizes = arrays["sizes"].astype(float).reshape(len(labels), 2)
            templates = arrays["templates"].astype(np.float32).reshape(len(labels), ROWS, COLUMNS)
            obstacles = arrays["obstacles"].astype(np.float32)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged from error
        if not (
            labels
            and (np.abs(plane) < 1e6).all()
            and 1 <= limits[0] <= limits[1] < 1e6
            and ((sizes > 1e-4) & (sizes < 1e4)).all()
            and ((templates >= 0) & (templates < 1)).all()
            and obstacles.ndim == 2
            and obstacles.size
            and ((obstacles > 0) & (obstacles <= 1)).all()
            and templates.any(axis=(1, 2)).all()
        ):
            raise damaged
        kinds = zip(labels, templates, sizes.tolist(), strict=True)
        return cls(
            tuple(plane.tolist()),
            tuple(limits.tolist()),
            tuple(Category(label, template, *size) for label, template, size in kinds),
            obstacles,
        )
