"""Count who crosses a line, and who stays in a zone.

People are counted by their feet. A crossing or an exit is believed only once they are a step
clear of the line, so whoever dithers on it counts once, or not at all if they turn back. The
path of someone hidden is a guess, so nothing is believed until they are seen again.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import fmean

import cv2
import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Size
from vidbw.outlines import Sighting, TrackedFrame
from vidbw.settings.track import Point
from vidbw.tracking.tuning import COUNTING

DOUBTFUL = 0.5
"""The confidence under which a user should check a track or an event."""
_LEAD_IN, _MEMORY = 1.0, 30.0
"""Seconds that count for an event's confidence: before it happens, and at most in all."""


@dataclass(frozen=True, slots=True)
class Event:
    """A crossing, an entry or an exit, with the number and time (seconds) of its frame."""

    frame: int
    time: float
    id: int
    label: str
    region: str
    """The name of the line or zone."""
    kind: str
    """`left`, `right`, `up` or `down` for a line; `enter` or `exit` for a zone."""
    dwell: float | None = None
    """On an exit, the seconds spent inside."""
    confidence: float = 1.0
    """From 0 to 1: the track's mean around the crossing or entry, or over the visit."""


@dataclass(frozen=True, slots=True)
class FootPoint:
    """Where an object stands in one frame."""

    frame: int
    time: float
    sighting: Sighting
    point: Point
    stride: float
    """Moves shorter than this many pixels may be jitter."""

    def event(self, region: str, kind: str, dwell: float | None = None) -> Event:
        """Return an event of this object at this moment."""
        who = self.sighting
        return Event(self.frame, self.time, who.id, who.label, region, kind, dwell)


def foot_points(tracked: TrackedFrame) -> Iterator[FootPoint]:
    """The middle of the lower edge of each object's box, kept inside the picture."""
    for sighting in tracked.objects:
        left, top, width, height = sighting.box
        x, y = sighting.foot or (left + width / 2, top + height)
        point = (x, min(y, len(tracked.ids) - 0.5))
        stride = COUNTING.hysteresis * math.sqrt(width * height)
        yield FootPoint(tracked.frame.number, tracked.frame.time, sighting, point, stride)


@dataclass(slots=True)
class _Trail:
    """An object's recent moves, from when it was first seen."""

    seen: FootPoint
    """The latest in which it was not hidden."""
    hidden: list[FootPoint] = field(default_factory=list)
    """Those since then, which wait for it to be seen again."""
    recent: deque[FootPoint] = field(default_factory=deque)

    def moves_to(self, step: FootPoint) -> list[tuple[FootPoint, FootPoint]]:
        """Take the next step, and return the moves that can now be believed."""
        if step.sighting.hidden:
            self.hidden.append(step)
            return []
        steps = [*self.hidden, step]
        self.recent += steps
        while self.recent[0].time < step.time - _MEMORY:
            self.recent.popleft()
        moves = list(pairwise([self.seen, *steps]))
        self.seen, self.hidden = step, []
        return moves

    def rated(self, events: list[Event]) -> list[Event]:
        """Return the events that have just been confirmed, with their confidence."""
        return [replace(event, confidence=self._confidence(event)) for event in events]

    def _confidence(self, event: Event) -> float:
        since = event.time - (event.dwell or 0) - _LEAD_IN
        return round(fmean(it.sighting.confidence for it in self.recent if it.time >= since), 2)


class Counter:
    """Turns tracked frames into events, and keeps the totals in `lines` and `zones`."""

    def __init__(
        self,
        lines: Mapping[str, Sequence[Point]] | None = None,
        zones: Mapping[str, Sequence[Point]] | None = None,
    ) -> None:
        """Make a counter with all totals at 0.

        Args:
            lines: By name, two or more (x, y) points in pixels from the top left corner.
            zones: By name, two opposite corners or a polygon's points.
        """
        self.lines = {name: Line(name, points) for name, points in (lines or {}).items()}
        self.zones = {name: Zone(name, points) for name, points in (zones or {}).items()}
        self.regions: list[Line | Zone] = [*self.lines.values(), *self.zones.values()]
        self._trails: dict[int, _Trail] = {}
        self._size: Size | None = None

    def update(self, tracked: TrackedFrame) -> list[Event]:
        """Return the events that the next `tracked` frame confirms; they may be a little older."""
        if self._size != (size := Size.of(tracked.ids)):
            self._size = size
            for region in self.regions:
                region.reach_edges(np.array(size), max(3, COUNTING.edge_margin * min(size)))
        events: list[Event] = []
        for step in foot_points(tracked):
            if step.sighting.hidden and step.sighting.id not in self._trails:
                continue
            trail = self._trails.setdefault(step.sighting.id, _Trail(step))
            for move in trail.moves_to(step):
                events += trail.rated(
                    [it for region in self.regions for it in region.follow(*move)]
                )
        return events + self._expire(tracked.frame.time - COUNTING.max_age)

    def finish(self) -> list[Event]:
        """Return the events that were still open when the footage ended."""
        return self._expire(math.inf)

    def _expire(self, unseen_since: float) -> list[Event]:
        events: list[Event] = []
        for id, trail in list(self._trails.items()):
            if (trail.hidden or trail.recent)[-1].time < unseen_since:
                del self._trails[id]
                events += trail.rated([it for region in self.regions for it in region.settle(id)])
        return events


class Line:
    """A polyline, with its `crossings` by direction."""

    def __init__(self, name: str, points: Sequence[Point]) -> None:
        self.name = name
        self.points = _checked_points(name, points)
        start, end = max(pairwise(self.points), key=lambda segment: math.dist(*segment))
        across, down = end[0] - start[0], end[1] - start[1]
        if abs(down) >= abs(across):
            directions, flipped = ("left", "right"), down > 0
        else:
            directions, flipped = ("up", "down"), across < 0
        self.crossings = dict.fromkeys(directions, 0)
        self._direction_by_side = directions[::-1] if flipped else directions
        self._unsettled: dict[int, tuple[int, FootPoint]] = {}
        self._set_path(self.points)

    def _set_path(self, path: list[Point]) -> None:
        self._path = path
        # There and back again is a contour without an inside, to which distances can be measured.
        self._contour = np.array(path + path[::-1], np.float32)

    def reach_edges(self, size: np.ndarray, margin: float) -> None:
        """Prolong the ends that stop just short of the edge, along which cut-off people walk."""
        path = np.array(self.points)
        if size[1] - 1 < path[:, 1].min() <= size[1]:  # It lies along the edge, below any feet.
            path[:, 1] = size[1] - 1
        for end, inner in (0, path[1:]), (-1, path[-2::-1]):
            heading = next((step for step in path[end] - inner if step.any()), np.ones(2))
            further = path[end] + margin * heading / np.hypot(*heading)
            if ((further < 0) | (further > size)).any():
                path[end] = further
        self._set_path([(x, y) for x, y in path.tolist()])

    def follow(self, before: FootPoint, step: FootPoint) -> list[Event]:
        """Take an object's move, and return its crossing once it is seen clear of the line."""
        id = step.sighting.id
        if crossed := sum(_crossing(before.point, step.point, *s) for s in pairwise(self._path)):
            balance, _ = self._unsettled.get(id, (0, step))
            self._unsettled[id] = balance + crossed, step
        if step.sighting.hidden or id not in self._unsettled:
            return []
        return self.settle(id) if abs(_depth(self._contour, step.point)) > step.stride else []

    def settle(self, id: int) -> list[Event]:
        """Count an object's pending crossing, if it has ended on the other side."""
        balance, step = self._unsettled.pop(id, (0, None))
        if step is None or balance == 0:
            return []
        direction = self._direction_by_side[balance > 0]
        self.crossings[direction] += 1
        return [step.event(self.name, direction)]


@dataclass(slots=True)
class _Visit:
    first: FootPoint
    last: FootPoint
    seconds_inside: float = 0.0
    entered: bool = False


class Zone:
    """A polygon, with its `entries`, the number `inside` now, and their `dwell` time."""

    def __init__(self, name: str, points: Sequence[Point]) -> None:
        self.name = name
        self.points = polygon_of(_checked_points(name, points))
        self.entries = 0
        self.inside = 0
        self.dwell = 0.0
        """Seconds spent inside by all who have left again."""
        self._contour = np.array(self.points, np.float32)
        if cv2.contourArea(self._contour) < 1:
            raise UsageError(
                f"the zone {name!r} encloses nothing; give two opposite corners, "
                "or a polygon's points in order"
            )
        # A narrow zone must be enterable although no point of it is a whole step inside.
        self._deep = cv2.contourArea(self._contour) / cv2.arcLength(self._contour, True) / 2
        self._visits: dict[int, _Visit] = {}

    def reach_edges(self, size: np.ndarray, margin: float) -> None:
        """Move out the corners that lie just short of the edge, along which cut-off people walk."""
        corners = np.array(self.points)
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        corners = np.where(corners < np.minimum(margin, middle), np.minimum(corners, 0), corners)
        is_far = corners > np.maximum(size - margin, middle)
        corners = np.where(is_far, np.maximum(corners, size), corners)
        # A side along the edge is no border of the zone: someone who stands on it is well inside.
        contour = []
        for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            outwards = size * ((np.minimum(start, end) >= size) * 1 - (np.maximum(start, end) <= 0))
            contour += [start, start + outwards, end + outwards]
        self._contour = np.array(contour, np.float32)

    def follow(self, before: FootPoint, step: FootPoint) -> list[Event]:
        """Take an object's move, and return the entry or exit that it confirms."""
        depth = _depth(self._contour, step.point)
        if depth < 0:
            is_out = depth < -step.stride and not step.sighting.hidden
            return self.settle(step.sighting.id) if is_out else []
        visit = self._visits.setdefault(step.sighting.id, _Visit(step, step))
        visit.last = step
        visit.seconds_inside += step.time - before.time
        if step.sighting.hidden:
            return []
        enough = min(step.stride, self._deep)
        is_well_in = max(depth, math.dist(visit.first.point, step.point) / 2) >= enough
        if visit.entered or not (is_well_in or visit.seconds_inside >= COUNTING.min_dwell):
            return []
        visit.entered = True
        self.entries += 1
        self.inside += 1
        return [visit.first.event(self.name, "enter")]

    def settle(self, id: int) -> list[Event]:
        """End an object's visit, and return its exit if it had entered."""
        visit = self._visits.pop(id, None)
        if visit is None or not visit.entered:
            return []
        dwell = visit.last.time - visit.first.time
        self.inside -= 1
        self.dwell += dwell
        return [visit.last.event(self.name, "exit", dwell)]


def polygon_of(points: Sequence[Point]) -> list[Point]:
    """Two points are a rectangle's opposite corners; more are a polygon already."""
    if len(points) != 2:
        return list(points)
    (left, top), (right, bottom) = points
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _checked_points(name: str, points: Sequence[Point]) -> list[Point]:
    array = np.asarray(points, float)
    if array.shape[1:] != (2,) or len(np.unique(array, axis=0)) < 2 or not np.isfinite(array).all():
        raise UsageError(f"{name!r} needs two or more different points, each a pair (x, y)")
    return [(x, y) for x, y in array.tolist()]


def _depth(contour: np.ndarray, point: Point) -> float:
    return cv2.pointPolygonTest(contour, (float(point[0]), float(point[1])), True)


def _crossing(before: Point, after: Point, start: Point, end: Point) -> int:
    """1 or -1, by direction, if the move from `before` to `after` crosses the segment."""
    if _side(before, after, start) == _side(before, after, end):
        return 0
    return _side(start, end, after) - _side(start, end, before)


def _side(start: Point, end: Point, point: Point) -> int:
    across, down = end[0] - start[0], end[1] - start[1]
    return int(across * (point[1] - start[1]) > down * (point[0] - start[0]))
