"""Find the user's objects among those that are being followed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from vidbw.outlines import Outline
from vidbw.tracking.identities.blobs import outlined_blobs
from vidbw.tracking.identities.shapes import Box, Category, Shapes
from vidbw.tracking.parts import Hint

_LEAST_OVERLAP = 0.25


@dataclass(frozen=True, slots=True)
class Claim:
    """The user's name for an object."""

    id: int
    label: str
    drawn: bool
    """It was outlined in this very frame, and not traced from another."""


def claims_by_frame(
    outlines: Sequence[Outline], hints: Sequence[Hint], step: int
) -> dict[int, dict[Claim, Box]]:
    """Where the user's objects are, in cells."""
    claims: dict[int, dict[Claim, Box]] = defaultdict(dict)
    for hint in hints:
        claim = Claim(hint.sighting.id, hint.sighting.label, drawn=False)
        claims[hint.frame][claim] = Box.at(*hint.sighting.box).scaled(1 / step)
    for outline in outlines:
        if not outline.binary:
            claims[outline.frame] = {
                Claim(name, blob.label, drawn=True): blob.box.scaled(1 / step)
                for name, blob in outlined_blobs(outline).items()
            }
    return dict(claims)


def matched(
    claimed: Sequence[Box], followed: Sequence[Box], visibilities: Sequence[float], picture: Box
) -> dict[int, int]:
    """For each claimed box that has one, the index of the followed box at its place.

    The user drew what can be seen, so a box with someone in it beats a hidden one behind it.
    """
    if not (claimed and followed):
        return {}
    visible = [box.within(picture) or box for box in followed]
    overlaps = np.array([[box.iou(other) for other in visible] for box in claimed])
    merits = overlaps * (1 + np.array(visibilities))
    pairs = zip(*linear_sum_assignment(merits, maximize=True), strict=True)
    return {row: column for row, column in pairs if overlaps[row, column] > _LEAST_OVERLAP}


def first_guess(label: str, box: Box, shapes: Shapes, picture: Box) -> tuple[Category, Box]:
    """The class of an object, and its whole box, completed where the picture's edge cuts it."""
    kind = max(
        shapes.kinds,
        key=lambda kind: (kind.label == label, shapes.usual_box(kind, box).iou(box)),
    )
    usual = shapes.usual_box(kind, box)
    x, width = _completed(box.x, box.width, usual.width, picture.width)
    y, height = _completed(box.y, box.height, usual.height, picture.height)
    if abs(math.log(height / usual.height)) < 0.25 and abs(math.log(width / usual.width)) < 0.6:
        width = usual.width * height / usual.height
    return kind, Box(x, y, width, height)


def _completed(centre: float, length: float, usual: float, end: float) -> tuple[float, float]:
    missing = max(usual - length, 0)
    if centre - length / 2 <= 2:
        return centre - missing / 2, length + missing
    if centre + length / 2 >= end - 2:
        return centre + missing / 2, length + missing
    return centre, length
