"""Help with outlining: a good frame, the objects that move in it, and a cut-out of any box."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from vidbw import imaging
from vidbw.frames import Frame, Mask, Pixels, Size
from vidbw.imaging import Roi, connected_components
from vidbw.studio.pictures import shrink_to_fit
from vidbw.studio.shapes import RunLengthShape, shape_of
from vidbw.tracking.segmentation import propose

_SURVEY_SIDE, _CUT_SIDE = 400, 300
"""The long sides, in pixels, at which samples are compared and at which GrabCut works."""
_PLAIN_CHANGE = 30
"""The colour difference from the background, out of 255, above which a pixel moves."""
_MOST_PARTS = 100
"""Only this many of the largest components are joined, as every pair is tried."""
_LEAST_SHARE = 0.02
"""Of the largest proposal's area: anything smaller is a speck."""


def suggested_frame(samples: Sequence[Frame]) -> int:
    """The sample that shows the most objects whole, apart, and plain against their background."""
    pictures = [shrink_to_fit(sample.pixels, _SURVEY_SIDE) for sample in samples]
    background = np.median(pictures, axis=0).astype(np.uint8)
    merits = [_merit(imaging.colour_difference(picture, background)) for picture in pictures]
    return samples[int(np.argmax(merits))].number


def proposed_shapes(samples: Sequence[Frame], frame: Frame) -> list[RunLengthShape]:
    """What moves in a frame, from left to right."""
    mask = propose(samples, frame)
    if not mask.any():
        return []
    found = [(box, group & mask[box]) for box, group in connected_components(_tied(mask))]
    least = _LEAST_SHARE * max(patch.sum() for _, patch in found)
    return [
        shape_of(patch, (columns.start, rows.start), Size.of(mask))
        for (rows, columns), patch in sorted(found, key=lambda item: item[0][1].start)
        if patch.sum() >= least
    ]


def cut_out(pixels: Pixels, box: tuple[int, int, int, int]) -> RunLengthShape:
    """What in a box differs in colour from its surroundings, for those who stand still."""
    left, top, right, bottom = box
    margin = max(right - left, bottom - top) // 4 + 2
    x, y = max(left - margin, 0), max(top - margin, 0)
    around = pixels[y : bottom + margin, x : right + margin]
    inside = np.zeros(around.shape[:2], np.bool_)
    inside[top - y : bottom - y, left - x : right - x] = True
    if inside.any():
        inside &= imaging.resize_mask(
            _grab(shrink_to_fit(around, _CUT_SIDE), inside), Size.of(around)
        )
    return shape_of(inside, (x, y), Size.of(pixels))


def _tied(mask: Mask) -> Mask:
    """Join the parts of one object: a fragment just above or below it, or two short halves."""
    tied = mask.astype(np.uint8)
    parts = sorted(connected_components(mask), key=lambda part: -part[1].sum())[:_MOST_PARTS]
    tallest = max(len(piece) for _, piece in parts)
    for one, other in combinations(parts, 2):
        (height, gap), (_, aside) = map(_extent, one[0], other[0])
        narrower = min(one[1].shape[1], other[1].shape[1])
        is_fragment = other[1].sum() < one[1].sum() / 4 and gap < height / 10
        if -aside > narrower / 2 and (is_fragment or height <= tallest):
            cv2.line(tied, _middle(*one), _middle(*other), 1)
    return tied.view(np.bool_)


def _extent(one: slice, other: slice) -> tuple[int, int]:
    """The length that two spans cover together, and the gap between them."""
    starts, stops = (one.start, other.start), (one.stop, other.stop)
    return max(stops) - min(starts), max(starts) - min(stops)


def _middle(box: Roi, piece: Mask) -> tuple[int, int]:
    """A pixel of a piece, as x and y."""
    rows, columns = np.nonzero(piece)
    return int(box[1].start + columns[len(rows) // 2]), int(box[0].start + rows[len(rows) // 2])


def _grab(pixels: Pixels, box: Mask) -> Mask:
    inside = imaging.resize_mask(box, Size.of(pixels))
    if min(inside.sum(), (~inside).sum()) < 10:  # Too few to learn colours from.
        return inside
    labels = np.where(inside, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(pixels, labels, (0, 0, 0, 0), *models, 4, cv2.GC_INIT_WITH_MASK)
    return np.asarray(labels == cv2.GC_PR_FGD)


def _merit(change: np.ndarray) -> float:
    moving = imaging.closing(imaging.opening(change > _PLAIN_CHANGE, 1), 2)
    if moving.mean() > 0.5:  # Another light or another view.
        return -np.inf
    merit = 0.0
    for (rows, columns), piece in connected_components(moving):
        edges = rows.start, columns.start, len(moving) - rows.stop, moving.shape[1] - columns.stop
        is_whole = min(edges) > len(moving) / 30  # Recorders pad the picture with a border.
        plainness = min(float(np.median(change[rows, columns][piece])) / (3 * _PLAIN_CHANGE), 1)
        # The root makes two people apart worth more than the two together, and fragments of up to
        # 6 by 6 pixels nothing. An object that the picture's edge cuts is worth a quarter.
        merit += max(np.sqrt(piece.sum()) - 6, 0) * plainness * (1 if is_whole else 0.25)
    return merit
