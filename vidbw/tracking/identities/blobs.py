"""Measure the objects in outlines and the connected pieces of masks."""

from dataclasses import dataclass

import numpy as np

from vidbw.frames import Mask
from vidbw.imaging import connected_components
from vidbw.outlines import Outline
from vidbw.tracking.identities.shapes import UNLABELLED, Box

_MOST_PIECES = 64


@dataclass(frozen=True, slots=True, eq=False)
class Blob:
    """Some pixels, cropped to their box."""

    pixels: Mask
    box: Box
    area: int
    cut_sides: int
    """How many of the picture's left and right edges it touches."""
    cut_ends: int
    """The same for top and bottom."""
    label: str = UNLABELLED
    may_be_part: bool = False
    """It touches another object, or is larger in another frame."""


def outlined_blobs(outline: Outline) -> dict[int, Blob]:
    """The objects of an outline that names them, by id."""
    rows, columns = np.nonzero(outline.ids)
    ids = outline.ids[rows, columns]
    blobs = {}
    for name in np.unique(ids).tolist():
        ys, xs = rows[ids == name], columns[ids == name]
        top, left = int(ys.min()), int(xs.min())
        pixels = outline.ids[top : ys.max() + 1, left : xs.max() + 1] == name
        label = outline.labels.get(name, UNLABELLED)
        blobs[name] = _blob(pixels, left, top, outline.ids.shape, label)
    return blobs


def drawn_boxes(outline: Outline) -> list[Box]:
    """The boxes of an outline's objects, or of its connected pieces if it names none."""
    blobs = connected_blobs(outline.ids > 0) if outline.binary else outlined_blobs(outline).values()
    return [blob.box for blob in blobs]


def connected_blobs(mask: Mask, label: str = UNLABELLED) -> list[Blob]:
    """The largest connected pieces of a mask, without its specks."""
    blobs = [
        _blob(pixels, columns.start, rows.start, mask.shape, label)
        for (rows, columns), pixels in connected_components(mask)
    ]
    blobs.sort(key=lambda blob: -blob.area)
    return [blob for blob in blobs[:_MOST_PIECES] if blob.area >= blobs[0].area / 50]


def _blob(pixels: Mask, left: int, top: int, picture: tuple[int, ...], label: str) -> Blob:
    height, width = pixels.shape
    # Outlines and masks often stop a few pixels short of the edge that cuts them.
    slack = max(2, min(picture) / 30)
    return Blob(
        pixels,
        Box.at(left, top, width, height),
        int(np.count_nonzero(pixels)),
        cut_sides=(left <= slack) + (left + width >= picture[1] - slack),
        cut_ends=(top <= slack) + (top + height >= picture[0] - slack),
        label=label,
    )
