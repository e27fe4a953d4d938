"""Correct identities with hindsight: join broken tracks and undo swaps.

Both are one move. Two tracks are cut at a moment when they met, or when one began or ended, and
their tails are exchanged if looks and motion then run on more smoothly.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from vidbw.frames import Floats
from vidbw.tracking.identities.shapes import Box
from vidbw.tracking.identities.tracks import Step, Track, total_colours

# Costs are negative log likelihoods.
_LOOSE_END = 4.0
"""For a track that begins or ends in the middle of the picture."""
_LOOSE_END_AT_EDGE = 1.5
_MARGIN = 1.0
_LONGEST_OUTSIDE = 0.8
"""Seconds after which someone who left the picture comes back as a newcomer."""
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
    at_edge: bool


def relink(tracks: list[Track], since: float, now: float, picture: Box) -> None:
    """Make every exchange that pays, best first, changing nothing before `since`."""
    for _ in range(len(tracks)):
        options = [
            (_saving(first, second, time, picture), first, second, time)
            for first, second, time in _options([t for t in tracks if t.steps], since, now)
        ]
        best = max(options, key=lambda option: option[0], default=None)
        if best is None or best[0] <= _MARGIN:
            return
        _, first, second, time = best
        first.exchange_tails(second, time)
        if second not in tracks:
            tracks.append(second)


def _options(tracks: list[Track], since: float, now: float) -> Iterator[tuple[Track, Track, float]]:
    for first, second in combinations(tracks, 2):
        for time in _cuts(first, second, since, now):
            yield first, second, time
    # An exchange with an empty track splits one that came back from a gap as someone else.
    for track in tracks:
        for before, step in pairwise(track.steps[max(track.index_at(since) - 1, 0) :]):
            gap = step.time - before.time > 1.5 * step.duration
            if gap or (step.fits and not before.fits):
                yield track, Track(track.kind, None), step.time


def _cuts(first: Track, second: Track, since: float, now: float) -> Iterator[float]:
    """The moments at which the two may have been mistaken for each other."""
    for one, other in ((first, second), (second, first)):
        start, end = one.steps[0], one.steps[-1]
        if not one.id and since <= start.time and other.steps[0].time < start.time:
            before = other.steps[other.index_at(start.time) - 1]
            if _distance(before.box, start.box) < 1.5 + 2 * (start.time - before.time):
                yield start.time
        if one.motion is None and since <= end.time < other.steps[-1].time:
            index = other.index_at(math.nextafter(end.time, math.inf))
            if index and _distance(other.steps[index].box, end.box) < 1.5:
                yield other.steps[index].time
    if first.steps[-1].time < since or second.steps[-1].time < since:
        return
    if _distance(first.steps[-1].box, second.steps[-1].box) > 2 + 5 * (now - since):
        return
    boxes = {step.time: step.box for step in second.steps}
    closest: tuple[float, float] | None = None
    for step in first.steps[first.index_at(since) :]:
        apart = _distance(step.box, boxes[step.time]) if step.time in boxes else math.inf
        if apart < 0.7:
            closest = min(closest or (apart, step.time), (apart, step.time))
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
            return 0.0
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
    at_edge = not picture.holds(seen[0].box, margin=0.3 * seen[0].box.size)
    brief = min(1.0, sum(step.duration for step in seen) / 0.5 + clear_time)
    loose_cost = (_LOOSE_END_AT_EDGE if at_edge else _LOOSE_END) * brief
    box = Box(*(weights @ boxes).tolist())
    return _End(
        time, box, (slope[0], slope[1]), looks, clear_time, loose_cost, steps[0].time, at_edge
    )


def _link_cost(head: _End | None, tail: _End | None) -> float:
    if head is None or tail is None:
        return sum(end.loose_cost for end in (head, tail) if end)
    gap = tail.time - head.time
    if head.at_edge and tail.cut_time - head.cut_time > _LONGEST_OUTSIDE:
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
    motion += math.log1p(gap / 2)
    unlike = math.sqrt(max(1 - float((head.looks * tail.looks).sum()), 0))
    known = min(head.clear_time, tail.clear_time)
    return motion + _LOOKS * (unlike - _SAME_LOOKS) * known / (known + 0.3)
