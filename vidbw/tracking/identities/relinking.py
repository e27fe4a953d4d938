"""Correct identities with hindsight: join broken tracks and undo swaps.

Both are one move. Two tracks are cut at a moment when they met, or when one began or ended, and
their tails are exchanged if looks and motion then run on more smoothly.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from operator import itemgetter

import numpy as np

from vidbw.frames import Floats
from vidbw.tracking.identities.shapes import Box
from vidbw.tracking.identities.tracks import Step, Track, total_colours

# Costs are negative log likelihoods.
_LOOSE_END = 4.0
"""For a track that begins or ends in the middle of the picture."""
_LOOSE_END_AT_EDGE = 1.5
_MARGIN = 2.0
_ABOUT_TURN = 3.0
"""An object that turns right round may be one person going in at a door and another coming out."""
_ROUNDS = 3
_LONGEST_OUTSIDE = 1.2
"""Seconds after which someone who left the picture comes back as a newcomer."""
_FARTHEST_UNSEEN = 4.5
"""In object sizes. Further off, a look-alike is likelier than a walk that nobody saw."""
_LOOKS = 25.0
_SAME_LOOKS = 0.48
"""The colour distance at which two stretches are as likely one object as two."""


@dataclass(frozen=True, slots=True)
class _End:
    """A track on one side of a cut."""

    time: float
    box: Box
    velocity: tuple[float, float]
    looks: Floats
    clear_time: float
    loose_cost: float
    cut_time: float
    """Of the step nearest to the cut."""
    inside_time: float
    """Of the nearest step that is mostly in the picture."""
    at_edge: bool


def relink(tracks: list[Track], since: float, last_call: float, picture: Box) -> None:
    """Make every exchange that pays, best first, changing nothing before `since`."""
    changed = {track for track in tracks if track.steps and track.steps[-1].time > last_call}
    for _ in range(_ROUNDS):
        worthwhile = [track for track in tracks if len(track.steps) > (0 if track.id else 2)]
        options = [
            (_saving(first, second, time, picture), first, second, time)
            for first, second, time in _options(worthwhile, changed, since)
        ]
        for track in worthwhile:
            if track in changed and (time := _about_turn(track, since)) is not None:
                nobody = Track(track.kind, None)
                saving = _saving(track, nobody, time, picture) + _ABOUT_TURN
                options.append((saving, track, nobody, time))
        changed = set()
        for saving, first, second, time in sorted(options, key=itemgetter(0), reverse=True):
            if saving > _MARGIN and changed.isdisjoint((first, second)):
                first.exchange_tails(second, time)
                changed |= {first, second}
                if second not in tracks:
                    tracks.append(second)
        if not changed:
            return


def _options(
    tracks: list[Track], changed: set[Track], since: float
) -> Iterator[tuple[Track, Track, float]]:
    """The cuts that are worth weighing, among those that involve a changed track."""
    paths = {
        track: {step.time: step.box for step in track.steps[track.index_at(since) :]}
        for track in tracks
    }
    ranges = {track: Box.around(list(path.values())) for track, path in paths.items() if path}
    for first, second in combinations(tracks, 2):
        if first in changed or second in changed:
            times = {*_loose_ends(first, second, since), *_loose_ends(second, first, since)}
            if first in ranges and second in ranges and ranges[first].gap(ranges[second]) < 0:
                times.update(_meetings(paths[first], paths[second]))
            yield from ((first, second, time) for time in sorted(times))
    # An exchange with an empty track splits one that came back from a gap as someone else.
    for track in filter(changed.__contains__, tracks):
        for before, step in pairwise(track.steps[max(track.index_at(since) - 1, 0) :]):
            gap = step.time - before.time > 1.5 * step.duration
            if gap or (step.fits and not before.fits):
                yield track, Track(track.kind, None), step.time


def _about_turn(track: Track, since: float) -> float | None:
    """When it went back the way that it had come, if it did."""
    steps = [step for step in track.steps[track.index_at(since) :] if step.fits]
    if not steps:
        return None
    first, last = steps[0].box, steps[-1].box
    turn = max(steps, key=lambda step: min(first.distance(step.box), last.distance(step.box)))
    leg = min(_distance(first, turn.box), _distance(last, turn.box))
    return turn.time if leg > max(1.0, _distance(first, last)) else None


def _loose_ends(track: Track, other: Track, since: float) -> Iterator[float]:
    """The moments at which a track began or ended close to the other."""
    start, end = track.steps[0], track.steps[-1]
    if not track.id and since <= start.time and other.steps[0].time < start.time:
        before = other.steps[other.index_at(start.time) - 1]
        farthest = _FARTHEST_UNSEEN * min(before.box.size, start.box.size)
        in_reach = _distance(before.box, start.box) < 1.5 + 2 * (start.time - before.time)
        if in_reach and before.box.distance(start.box) < farthest:
            yield start.time
    if track.motion is None and since <= end.time < other.steps[-1].time:
        index = other.index_at(math.nextafter(end.time, math.inf))
        if index and _distance(other.steps[index].box, end.box) < 1.5:
            yield other.steps[index].time


def _meetings(first: Mapping[float, Box], second: Mapping[float, Box]) -> Iterator[float]:
    """The closest moment of each meeting that is over."""
    closest: tuple[float, float] | None = None
    for time, box in first.items():
        apart = _distance(box, second[time]) if time in second else math.inf
        if apart < 0.7:
            closest = min(closest or (apart, time), (apart, time))
        elif closest:
            yield closest[1]
            closest = None


def _distance(first: Box, second: Box) -> float:
    return 2 * first.distance(second) / (first.size + second.size)


def _saving(first: Track, second: Track, time: float, picture: Box) -> float:
    heads, tails = [], []
    for track in (first, second):
        cut = track.index_at(time)
        if any(step.claim and step.claim.drawn for step in track.steps[cut:]) and track.id:
            return -math.inf
        tail_colours = total_colours(track.steps[cut:])
        before = track.steps[:cut][::-1]
        heads.append(_end(before, track.colours - tail_colours, track.past.clear_time, picture))
        tails.append(_end(track.steps[cut:], tail_colours, 0.0, picture))
    kept = _link_cost(heads[0], tails[0]) + _link_cost(heads[1], tails[1])
    return kept - _link_cost(heads[0], tails[1]) - _link_cost(heads[1], tails[0])


def _end(steps: Sequence[Step], colours: Floats, clear_time: float, picture: Box) -> _End | None:
    """Sum up steps that run away from the cut. The clear ones nearest to it give the motion."""
    seen = [step for step in steps if step.seen]
    if not seen:
        return None
    weights = np.array([(step.clarity**2 + 0.01) * step.duration for step in seen])
    clear_time += float(weights.sum())
    count = int(np.searchsorted(np.cumsum(weights), 0.4)) + 1
    weights = weights[:count] / weights[:count].sum()
    times = np.array([step.time for step in seen[:count]])
    boxes = np.array([step.box for step in seen[:count]])
    time = float(weights @ times)
    slope = (weights * (times - time)) @ boxes / (weights @ (times - time) ** 2 + 2e-3)
    colours = np.maximum(colours, 0)
    looks = np.sqrt(colours / (colours.sum() + 1e-12))
    inside = next((s for s in seen if s.box.shared_area(picture) > s.box.area / 2), seen[-1])
    at_edge = not picture.holds(seen[0].box, margin=0.3 * seen[0].box.size)
    brief = min(1.0, sum(step.duration for step in seen) / 0.5 + clear_time)
    loose_cost = (_LOOSE_END_AT_EDGE if at_edge else _LOOSE_END) * brief
    box = Box(*(weights @ boxes).tolist())
    return _End(
        time,
        box,
        (slope[0], slope[1]),
        looks,
        clear_time,
        loose_cost,
        steps[0].time,
        inside.time,
        at_edge,
    )


def _link_cost(head: _End | None, tail: _End | None) -> float:
    if head is None or tail is None:
        return sum(end.loose_cost for end in (head, tail) if end)
    gap = tail.time - head.time
    has_left = head.at_edge and tail.cut_time - head.cut_time > _LONGEST_OUTSIDE / 4
    if has_left and tail.inside_time - head.inside_time > _LONGEST_OUTSIDE:
        return 100.0
    size = (head.box.size + tail.box.size) / 2
    (head_x, head_y), (tail_x, tail_y) = head.velocity, tail.velocity
    astray = math.hypot(
        tail.box.x - head.box.x - gap * (head_x + tail_x) / 2,
        tail.box.y - head.box.y - gap * (head_y + tail_y) / 2,
    )
    turned = math.hypot(tail_x - head_x, tail_y - head_y)
    motion = 3 * math.log1p((astray / size) ** 2 / (0.04 + 0.1 * gap**2) / 4)
    motion += 1.5 * math.log1p((turned / size) ** 2 / (0.3 + 0.5 * gap) / 2)
    grown = math.log(tail.box.height / head.box.height)
    motion += 3 * math.log1p((grown / (0.15 + 0.1 * abs(gap))) ** 2 / 4) + math.log1p(gap / 2)
    unlike = math.sqrt(max(1 - float((head.looks * tail.looks).sum()), 0))
    known = min(head.clear_time, tail.clear_time)
    return motion + _LOOKS * (unlike - _SAME_LOOKS) * known / (known + 0.3)
