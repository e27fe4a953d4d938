"""Which tracks are objects, and which are noise in the mask."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vidbw.tracking.identities.shapes import Box, Shapes
from vidbw.tracking.identities.tracks import Step, Track

_SMALL = 0.3
"""Of the area that is usual at that place."""
_EVIDENCE_IN_CROWD = 0.8
_EVIDENCE_ALONE = 0.25
"""Gain times seconds."""
_STEADY_SECONDS = 1.5
_LEAST_TRAVEL = 0.6
_UNTOUCHED = 0.005


def is_real(
    track: Track, everyone: Sequence[Track], shapes: Shapes, start: float, now: float, oddment: bool
) -> bool:
    """Judge a new track by its steps so far. A cut-off look-ahead lowers the demands."""
    steps = track.steps
    if any(step.claim for step in steps):
        return True
    seen = [step for step in steps if step.seen]
    if len(seen) < 3 and steps[-1].time < now:
        return False
    demand = min(1.0, (now - steps[0].time) / 2)
    last = steps[-1].box
    usual = shapes.least_area(last.x, last.y) ** 0.5
    if oddment or sum(_is_small(step.box, shapes) for step in seen) > len(seen) / 2:
        # While it is close to someone, it may be their head or their bag, and shares their id.
        lasted = sum(step.duration for step in seen if step.crowding < _UNTOUCHED)
        if lasted < _STEADY_SECONDS * demand / 3 or len(seen) < 0.85 * len(steps):
            return False
        if steps[0].box.distance(last) > 2 * usual:
            return True
        large = not _is_small(last, shapes)
        return lasted >= _STEADY_SECONDS and (large or _was_put_down(steps[0], everyone, usual))
    evidence = alone = 0.0
    for before, step in pairwise([steps[0], *steps]):
        # Something fast shows as much of itself in a few frames as a walker does in a second.
        moved = min(before.box.distance(step.box) / step.box.size / 2, 0.15)
        amount = max(step.gain, 0) * max(step.duration, moved)
        evidence += amount
        alone += amount * (step.crowding < _UNTOUCHED)
    if alone > _EVIDENCE_ALONE * demand:
        return True
    # What appears against someone and then stays put is an opened door or a suitcase.
    settled = steps[min(track.index_at(steps[0].time + 1), len(steps) // 3)].box
    travel = float(np.median([settled.distance(step.box) for step in steps[len(steps) // 2 :]]))
    moves = steps[0].time <= start or travel > _LEAST_TRAVEL * last.size
    return moves and evidence > _EVIDENCE_IN_CROWD * demand


def _is_small(box: Box, shapes: Shapes) -> bool:
    return box.area < _SMALL * shapes.least_area(box.x, box.y)


def _was_put_down(first: Step, everyone: Sequence[Track], usual: float) -> bool:
    """Whether it first appeared beside someone."""
    beside = (other.step_at(first.time) for other in everyone if other.id)
    return any(
        step.box.area > 2 * first.box.area and step.box.gap(first.box) < 0.7 * usual
        for step in beside
        if step
    )
