"""One look of the detector at a frame: its boxes as steps that tracks can take."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from vidbw.frames import Doubles
from vidbw.tracking.identities.claims import Claim, first_guess, matched
from vidbw.tracking.identities.colour_grid import ColourGrid
from vidbw.tracking.identities.layers import ANYONE, Sprite, Stack
from vidbw.tracking.identities.newcomers import MOST_LAYERS
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.shapes import Box, Category
from vidbw.tracking.identities.tracks import FULL_GAIN, Step
from vidbw.tracking.identities.tuning import ASSOCIATION, MEASUREMENT

Found: TypeAlias = tuple[Box, float, str]
"""A box, its score and its label."""

_SUPPORTED = 0.15
"""The share of its box that the foreground of someone who moves fills, at least."""


@dataclass(frozen=True, slots=True)
class Look:
    """What was detected at one time. All lengths are in cells."""

    time: float
    weight: float
    """How much it counts against a track that it did not see."""
    sure_boxes: Doubles
    steps: Sequence[Step] = ()
    kinds: Sequence[Category] = ()

    @classmethod
    def at_foreground(cls, time: float, boxes: Sequence[Box]) -> "Look":
        """A look without the detector, at which the templates had these boxes."""
        return cls(time, ASSOCIATION.missed_foreground, np.array(boxes).reshape(-1, 4))


def measure_look(
    detections: Sequence[Found],
    claims: Mapping[Claim, Box],
    cells: ColourGrid,
    priors: ScenePriors,
    time: float,
    duration: float,
    jitter: Doubles,
) -> Look:
    """Drop repeated boxes, and measure the colours and the errors of the others."""
    found = _distinct(detections, cells, priors.picture)
    claimed = _claim(found, claims, priors.picture) if claims else {}
    kinds = [first_guess(label, box, priors.shapes, priors.picture)[0] for box, _, label in found]
    layers = [
        Sprite(_completed(box, kind, priors.picture), kind.template, ANYONE)
        for (box, _, _), kind in zip(found, kinds, strict=True)
    ]
    sure = [it for it, one in zip(layers, found, strict=True) if one[1] >= MEASUREMENT.sure_score]
    steps = []
    for index, ((box, score, label), kind) in enumerate(zip(found, kinds, strict=True)):
        layer = layers[index]
        near = [other for other in sure if other is not layer and other.box.gap(box) < 0]
        view = Stack(cells, priors.occlusion, [layer, *near]).observe(0)
        nearer = [other.box for other in near if other.box.foot > box.foot]
        covered = min(sum(box.shared_area(other) for other in nearer) / box.area, 1)
        size, errors, is_part = _errors(box, layer.box, kind, covered, jitter)
        if is_part and not (index in claimed and claimed[index].drawn):
            score = min(score, 0.99 * MEASUREMENT.sure_score)
        clarity = 1 - 0.7 * covered
        colours = view.colours * (clarity**2 * duration * (not is_part))
        shown = view.crowding, view.exposure, view.overflow
        step = Step(time, duration, layer.box, FULL_GAIN, *shown, clarity, colours, size, errors)
        step.score, step.label, step.claim = score, label, claimed.get(index)
        steps.append(step)
    boxes = np.array([layer.box for layer in sure]).reshape(-1, 4)
    return Look(time, duration / MEASUREMENT.interval, boxes, steps, kinds)


def _distinct(detections: Sequence[Found], cells: ColourGrid, picture: Box) -> list[Found]:
    """Non-maximum suppression. Posters and dummies look like people too, so stillness counts."""
    kept: list[Found] = []
    foreground = cells >= 0
    for box, given, label in sorted(detections, key=lambda it: -it[1])[: 2 * MOST_LAYERS]:
        inside, score = box.within(picture), min(max(given, 1e-3), 1)
        if inside and all(box.iou(other) < MEASUREMENT.repeat_iou for other, _, _ in kept):
            is_still = inside.filled(foreground) < _SUPPORTED
            kept.append((box, score**MEASUREMENT.still_power if is_still else score, label))
    return kept[:MOST_LAYERS]


def _claim(found: list[Found], claims: Mapping[Claim, Box], picture: Box) -> dict[int, Claim]:
    """Mark the user's objects by their index. What was drawn is a sure detection itself."""
    boxes, scores = [box for box, _, _ in found], [score for _, score, _ in found]
    pairs, claimed = matched(list(claims.values()), boxes, scores, picture), {}
    for number, (claim, box) in enumerate(claims.items()):
        if claim.drawn:
            index = pairs.get(number, len(found))
            found[index : index + 1] = [(box, 1.0, claim.label)]
            claimed[index] = claim
        elif number in pairs:
            claimed[pairs[number]] = claim
    return claimed


def _completed(box: Box, kind: Category, picture: Box) -> Box:
    """The whole box of an object that the picture's edge cuts, by the usual aspect ratio."""
    left, top, width, height = box.corner_and_size
    slack, aspect = 0.01 * picture.size + 1, kind.width / kind.height
    missing = max(aspect * height - width, 0)
    if abs(left) < slack:
        return Box.at(left - missing, top, width + missing, height)
    if abs(left + width - picture.width) < slack:
        return Box.at(left, top, width + missing, height)
    missing = max(width / aspect / 1.2 - height, 0)
    if abs(top + height - picture.height) < slack:
        return Box.at(left, top, width, height + missing)
    return Box.at(left, top - missing, width, height + missing) if abs(top) < slack else box


def _errors(
    box: Box, whole: Box, kind: Category, covered: float, jitter: Doubles
) -> tuple[float, tuple[float, float, float], bool]:
    """The object's size, the errors of its coordinates, and whether only its top shows."""
    aspect = kind.width / kind.height
    is_part = covered > 0.3 and box.width > MEASUREMENT.squat * aspect * box.height
    size = whole.width / math.sqrt(aspect) if is_part else whole.height * math.sqrt(aspect)
    x, top, foot = (size * (jitter + covered * np.array(MEASUREMENT.covered_errors))).tolist()
    # A cut box often lacks the head or the feet as well.
    across, down = whole.width - box.width, whole.height - box.height
    top += 0.3 * across + 0.5 * down * (whole.y < box.y)
    foot += 0.3 * across + 0.5 * down * (whole.y > box.y) + 2 * size * is_part
    return size, (x + 0.3 * across, top, foot), is_part
