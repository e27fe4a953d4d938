"""Outlines, ids, trails and running counts, drawn over the footage."""

import math
from collections import deque

import cv2
import numpy as np

from vidbw.frames import Pixels, Rgb
from vidbw.imaging import as_rgb
from vidbw.outlines import Sighting, TrackedFrame
from vidbw.settings.track import Point
from vidbw.tracking.colours import id_colour
from vidbw.tracking.counting import Counter, FootPoint, foot_points
from vidbw.tracking.pen import INK, WHITE, Pen
from vidbw.tracking.silhouettes import silhouettes

TRAIL_SECONDS = 3.0
_SMOOTHING_SECONDS = 0.25
_TINT = 0.22


class Overlay:
    """Give it the frames in order. It shows a counter's totals; updating that is the caller's."""

    def __init__(self, counter: Counter | None = None) -> None:
        """Make an overlay, which also shows the lines, zones and totals of a `counter`."""
        self._counter = counter
        self._labels: set[str] = set()
        self._trails: dict[int, deque[tuple[float, Point]]] = {}

    def draw(self, tracked: TrackedFrame) -> Pixels:
        """Return the next `tracked` frame drawn on, as new RGB, and add it to the trails."""
        pen = Pen(as_rgb(tracked.frame.pixels).copy())
        if self._counter:
            draw_regions(pen, self._counter)
        self._extend_trails(tracked)
        for id, trail in self._trails.items():
            _draw_trail(pen, [point for _, point in trail], id_colour(id))
        for sighting, corner, mask in silhouettes(tracked):
            _draw_silhouette(pen, corner, mask, id_colour(sighting.id))
        if self._counter:  # First, so that the ids make way and the totals hold still.
            draw_totals(pen, self._counter, running=True)
        self._labels.update(sighting.label for sighting in tracked.objects)
        for sighting in tracked.objects:
            _draw_name(pen, sighting, len(self._labels) > 1 and sighting.label != "object")
        return pen.canvas

    def _extend_trails(self, tracked: TrackedFrame) -> None:
        for step in foot_points(tracked):
            trail = self._trails.setdefault(step.sighting.id, deque())
            trail.append((step.time, smoothed(*trail[-1], step) if trail else step.point))
        for id, trail in list(self._trails.items()):
            while trail and trail[0][0] < tracked.frame.time - TRAIL_SECONDS:
                trail.popleft()
            if not trail:
                del self._trails[id]


def smoothed(time: float, point: Point, step: FootPoint) -> Point:
    """Move from an earlier point towards the feet, without the bobbing of each stride."""
    share = 1 - math.exp((time - step.time) / _SMOOTHING_SECONDS)
    (x, y), (to_x, to_y) = point, step.point
    return x + share * (to_x - x), y + share * (to_y - y)


def draw_regions(pen: Pen, counter: Counter) -> None:
    """Draw the lines and zones in white, over a shadow."""
    borders = [line.points for line in counter.lines.values()]
    borders += [[*zone.points, zone.points[0]] for zone in counter.zones.values()]
    for points in borders:
        pen.line([(x + 1, y + 1) for x, y in points], INK)
        pen.line(points, WHITE)
    for line in counter.lines.values():
        for end in line.points[0], line.points[-1]:
            pen.dot(end, pen.weight + 1.5, WHITE)


def draw_totals(pen: Pen, counter: Counter, *, running: bool) -> None:
    """Letter each line and zone with its name and counts, at its topmost point."""
    for line in counter.lines.values():
        counts = ", ".join(f"{count} {way}" for way, count in line.crossings.items())
        x, y = min(line.points, key=lambda point: point[1])
        pen.tag(f"{line.name}: {counts}", (x, y - 3 * pen.weight), INK, WHITE)
    for zone in counter.zones.values():
        counts = f"{zone.entries} entered" + (f", {zone.inside} inside" if running else "")
        x, y = min(zone.points, key=lambda point: point[::-1])
        pen.tag(f"{zone.name}: {counts}", (x, y - 2 * pen.weight), INK, WHITE, align=(0, 1))


def _draw_trail(pen: Pen, points: list[Point], colour: Rgb) -> None:
    """The older half is thinner, which shows the direction of travel."""
    middle = len(points) // 2
    pen.line(points[: middle + 1], colour, max(1, pen.weight // 2))
    pen.line(points[middle:], colour)


def _draw_silhouette(pen: Pen, corner: tuple[int, int], mask: Pixels, colour: Rgb) -> None:
    (left, top), (height, width) = corner, mask.shape
    under = pen.canvas[top : top + height, left : left + width]
    tinted = cv2.transform(under, np.c_[np.eye(3) * (1 - _TINT), np.multiply(colour, _TINT)])
    cv2.copyTo(tinted, mask, under)
    borders, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
    # A soft line looks a pixel wider than its weight, and must not bury a small figure.
    cv2.polylines(pen.canvas, borders, True, colour, max(1, pen.weight - 1), cv2.LINE_AA)


def _draw_name(pen: Pen, sighting: Sighting, with_label: bool) -> None:
    left, top, width, height = sighting.box
    colour = id_colour(sighting.id)
    text = f"{sighting.id} {sighting.label}" if with_label else str(sighting.id)
    at = (left + width / 2, top - 2 * pen.weight)
    if not sighting.hidden:
        pen.tag(text, at, colour)
        return
    arm = min(width, height) / 3
    for x, to_x in (left, left + arm), (left + width, left + width - arm):
        for y, to_y in (top, top + arm), (top + height, top + height - arm):
            pen.line([(to_x, y), (x, y), (x, to_y)], colour, max(1, pen.weight // 2))
    pen.tag(text, at, INK, colour)
