"""A still of everyone's path over the background image."""

import math
from dataclasses import dataclass

import numpy as np

from vidbw.frames import Pixels
from vidbw.imaging import as_rgb
from vidbw.outlines import TrackedFrame
from vidbw.settings.track import Point
from vidbw.tracking.colours import id_colour
from vidbw.tracking.counting import Counter, foot_points
from vidbw.tracking.overlay import draw_regions, draw_totals, smoothed
from vidbw.tracking.pen import Pen

MOST_NAMED = 60
"""With more paths than this, their ids would bury them."""


class PathsPicture:
    """Paths are drawn as they grow, so hours of footage take no more memory than seconds."""

    def __init__(self, background: Pixels) -> None:
        self._background = background
        self._pen = Pen(np.zeros((*background.shape[:2], 4), np.uint8))
        self._heads: dict[int, _Head] = {}
        self._starts: dict[int, Point] = {}

    def add(self, tracked: TrackedFrame) -> None:
        """Extend the paths by the next frame."""
        heads = {}
        for step in foot_points(tracked):
            id = step.sighting.id
            is_new = id not in self._heads
            head = self._start(id, step.time, step.point) if is_new else self._heads.pop(id)
            heads[id] = head
            head.time, head.point = step.time, smoothed(head.time, head.point, step)
            if math.dist(head.drawn_to, head.point) > 2 * self._pen.weight:
                self._pen.line([head.drawn_to, head.point], id_colour(id))
                head.drawn_from, head.drawn_to = head.drawn_to, head.point
        self._end_paths(self._pen)
        self._heads = heads

    def picture(self, counter: Counter | None = None) -> Pixels:
        """Return the paths so far as RGB, with the regions and totals of a `counter`."""
        scene = as_rgb(self._background).astype(np.float32)
        muted = 0.4 * scene + 0.25 * scene.mean(axis=2, keepdims=True)
        paths = self._pen.canvas
        pen = Pen((muted * (1 - paths[..., 3:] / 255) + paths[..., :3]).clip(0, 255).astype("u1"))
        self._end_paths(pen)
        if counter:
            draw_regions(pen, counter)
        if len(self._starts) <= MOST_NAMED:
            for id, (x, y) in self._starts.items():
                pen.tag(str(id), (x, y - 3 * pen.weight), id_colour(id))
        if counter:
            draw_totals(pen, counter, running=False)
        return pen.canvas

    def _start(self, id: int, time: float, point: Point) -> "_Head":
        self._pen.dot(point, 2 * self._pen.weight, id_colour(id))
        if len(self._starts) <= MOST_NAMED:
            self._starts.setdefault(id, point)
        return _Head(time, point, point, point)

    def _end_paths(self, pen: Pen) -> None:
        for id, head in self._heads.items():
            tip = complex(*head.drawn_to)
            if heading := tip - complex(*head.drawn_from):
                heading *= 3 * pen.weight / abs(heading)
                arrow = [tip + heading * offset for offset in (1, -0.7 + 0.8j, -0.7 - 0.8j)]
                pen.fill([(corner.real, corner.imag) for corner in arrow], id_colour(id))


@dataclass(slots=True)
class _Head:
    time: float
    point: Point
    drawn_from: Point
    drawn_to: Point
