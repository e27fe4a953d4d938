"""Which tracks are objects, and which are noise in the mask."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from vidbw.tracking.identities.shapes import Box, Shapes
from vidbw.tracking.identities.tracks import FULL_GAIN, Step, Track
from vidbw.tracking.identities.tuning import CONFIRMATION, MEASUREMENT

_SMALL = 0.3
"""Of the area that is usual at that place."""
_NEVER_SMALL = 0.002
"""Of the picture's area."""
_EVIDENCE_IN_CROWD = 0.8
_EVIDENCE_ALONE = 0.25
"""Gain times seconds."""
_UNTOUCHED = 0.005
_LEAST_TRAVEL = 0.6
_MOST_OVERFLOW = 0.08
_STEADY_SECONDS = 1.5


def is_confirmed(track: Track, everyone: Sequence[Track], now: float, picture: Box) -> bool:
    """Judge a new track by its steps so far. A cut-off look-ahead lowers the demands."""
    steps = track.steps
    if any(step.drawn_id for step in steps):
        return True
    detected = sum(step.score * step.duration for step in steps) / MEASUREMENT.interval
    missed = sum(step.missed for step in steps)
    demand = min(1.0, (now - steps[0].time) / 1.5 + 0.3)
    if detected >= CONFIRMATION.detections * demand + CONFIRMATION.per_miss * missed:
        return True
    fitted = [step for step in steps if not step.score]
    if not any(step.seen and _has_entered(step.box, picture) for step in fitted):
        return False
    if sum(step.refuted for step in fitted) > CONFIRMATION.refuted * len(fitted):
        return False
    travel = fitted[0].box.distance(fitted[-1].box) / fitted[-1].box.size
    return (
        (missed < 2 or travel > CONFIRMATION.undetected_travel)
        and _fits_well(fitted, now)
        and not (_is_apparition(steps, now, picture) or _is_reflection(track, everyone))
    )


def _is_apparition(steps: Sequence[Step], now: float, picture: Box) -> bool:
    """An insect darts by, and comes from nowhere or goes nowhere. A glimpse of someone is slow."""
    seen = [step for step in steps if step.fits]
    if not seen or seen[0].time == 0 or seen[-1].time == now:
        return False
    is_inside = any(picture.holds(it.box, it.box.size / 4) for it in (seen[0], seen[-1]))
    way = sum(one.box.distance(other.box) / other.box.size for one, other in pairwise(seen))
    darts = way > CONFIRMATION.darting * (seen[-1].time - seen[0].time)
    return is_inside and darts and sum(step.duration for step in seen) < CONFIRMATION.apparition


def _is_reflection(track: Track, everyone: Sequence[Track]) -> bool:
    """A reflection in the floor hangs from someone's feet, wherever they go."""

    def hangs(box: Box, above: Box) -> bool:
        gap = box.foot - box.height - above.foot
        return abs(box.x - above.x) < above.width / 2 and abs(gap) < above.height / 3

    probes = track.steps[:: len(track.steps) // 10 + 1]
    hanging = sum(
        any(hangs(step.box, it.box) for other in everyone if (it := other.step_at(step.time)))
        for step in probes
    )
    return track.kind.upright and hanging > CONFIRMATION.reflection * len(probes)


def _has_entered(box: Box, picture: Box) -> bool:
    """In a close-up, an object may be larger than the picture."""
    most = min(box.width, picture.width) * min(box.height, picture.height)
    return box.shared_area(picture) > CONFIRMATION.least_inside * most


def _fits_well(steps: Sequence[Step], now: float) -> bool:
    seen = [step.duration for step in steps if step.seen]
    if len(seen) < 3 and sum(seen) < _STEADY_SECONDS and steps[-1].time < now:
        return False
    demand = min(1.0, (now - steps[0].time) / 2)
    evidence = alone = 0.0
    for before, step in pairwise([steps[0], *steps]):
        # Something fast shows as much of itself in a few frames as a walker does in a second.
        moved = min(before.box.distance(step.box) / step.box.size / 2, 0.15)
        amount = max(step.gain, 0) * max(step.duration, moved)
        evidence += amount
        alone += amount * (step.crowding < _UNTOUCHED)
    if alone >= _EVIDENCE_ALONE * demand:
        return True
    # What appears against someone and then stays put is an opened door or a suitcase.
    settled = steps[min(sum(it.time < steps[0].time + 1 for it in steps), len(steps) // 3)].box
    travel = median(
        math.hypot(step.box.x - settled.x, step.box.foot - settled.foot)
        for step in steps[len(steps) // 2 :]
    )
    # Those who stand together in the first frame are told from one large blob by their outline.
    outlined = median(step.overflow for step in steps) < _MOST_OVERFLOW
    moves = (steps[0].time == 0 and outlined) or travel > _LEAST_TRAVEL * settled.size
    # A second layer on one object, as on an animal that turns, never explains much.
    has_shown = sum(step.gain > FULL_GAIN / 2 for step in steps) >= len(steps) / 10
    return moves and has_shown and evidence > _EVIDENCE_IN_CROWD * demand


def is_confirmed_blob(blob: Track, time: float, now: float, shapes: Shapes, picture: Box) -> bool:
    """A loose piece is something if it is large, or lasts and has travelled or been put down."""
    steps = blob.steps
    # The box of someone who has just gone may still cover it, so judge it when it next shows.
    time = next((step.time for step in steps[blob.index_at(time) :] if step.gain), time)
    ahead = steps[blob.index_at(time) : blob.index_at(time + _STEADY_SECONDS) + 1]
    box = ahead[0].box
    usual = shapes.least_area(box)
    if not ahead[0].seen or _is_apparition(steps, now, picture):
        return False
    if not any(picture.holds(step.box, margin=1) for step in steps) and box.area < _SMALL * usual:
        return False  # A foot of someone who passes outside.
    if any(step.missed for step in steps):  # It is nobody, but may be something that was put down.
        rest = steps[blob.index_at(time) :]
        stays = rest[-1].time == now > time + 2 * _STEADY_SECONDS and box.area < _SMALL * usual
        return stays and steps[0].crowding > 0 and all(box.iou(it.box) > 0.6 for it in rest)
    if box.area > min(_SMALL * usual, _NEVER_SMALL * picture.area):
        return sum(step.seen * step.duration for step in steps) >= min(0.3, now - time)
    lasts = ahead[-1].time >= min(time + _STEADY_SECONDS, now)
    steady = lasts and sum(step.gain < 0 for step in ahead) < 0.15 * len(ahead)
    travelled = steps[0].box.distance(steps[-1].box) > 2 * usual**0.5
    put_down = any(step.crowding for step in steps[: blob.index_at(time) + 1])
    return steady and (travelled or (put_down and _keeps_its_shape([step.box for step in ahead])))


def _keeps_its_shape(boxes: Sequence[Box]) -> bool:
    """Unlike tape or leaves."""
    return median(boxes[0].iou(box) for box in boxes) > 0.6
