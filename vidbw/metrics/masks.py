"""Region and outline F-measures, pooled over a sequence."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

import cv2
import numpy as np
from numpy.typing import ArrayLike

from vidbw.errors import UsageError
from vidbw.frames import Mask

CDNET_SHADOW, CDNET_OUTSIDE, CDNET_UNKNOWN, CDNET_OBJECT = 50, 85, 170, 255
CDNET_LABELS = (0, CDNET_SHADOW, CDNET_OUTSIDE, CDNET_UNKNOWN, CDNET_OBJECT)

_SQUARE = np.ones((3, 3), np.uint8)
_TWO_PIXELS = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class MaskScores:
    """All but `frames` run from 0 to 1."""

    frames: int
    region_f: float
    region_precision: float
    region_recall: float
    outline_f: float
    outline_precision: float
    outline_recall: float


def score_masks(results: Iterable[ArrayLike], truths: Iterable[ArrayLike]) -> MaskScores:
    """Compare masks with their truths, pair by pair. In both, whatever is not 0 is an object.

    A truth that holds only CDnet's labels is read by them: 255 is an object, 50 is shadow and so
    ground, and 85 and 170 are not scored. An outline pixel is right within 2 pixels of the other's.
    """
    region, outline, frames = np.zeros((2, 2), np.int64), np.zeros((2, 2), np.int64), 0
    for result, truth in zip_longest(results, truths):
        if result is None or truth is None:
            raise UsageError(f"the results and truths differ in number: one ends after {frames}")
        found, labels = np.asarray(result) != 0, np.asarray(truth)
        if found.ndim != 2 or found.shape != labels.shape:
            raise UsageError(
                f"a mask and its truth need the same two dimensions, not {found.shape} "
                f"and {labels.shape}"
            )
        wanted, scored = _read_labels(labels)
        region += _tally(found & scored, wanted, found, wanted)
        # Where the truth is undecided, it agrees with the result.
        wanted = np.where(scored, wanted, found)
        judged = _widened(scored)
        found_edge, wanted_edge = _edge(found) & judged, _edge(wanted) & judged
        outline += _tally(found_edge, wanted_edge, _widened(found_edge), _widened(wanted_edge))
        frames += 1
    if not frames:
        raise UsageError("there are no masks to score")
    return MaskScores(frames, *_measures(region), *_measures(outline))


def _read_labels(truth: np.ndarray) -> tuple[Mask, Mask]:
    if np.isin(truth, CDNET_LABELS).all():
        return truth == CDNET_OBJECT, (truth != CDNET_OUTSIDE) & (truth != CDNET_UNKNOWN)
    return truth != 0, np.ones(truth.shape, bool)


def _tally(found: Mask, wanted: Mask, near_found: Mask, near_wanted: Mask) -> np.ndarray:
    """Hits and totals, for precision and for recall."""
    parts = [[found & near_wanted, wanted & near_found], [found, wanted]]
    return np.array([[np.count_nonzero(part) for part in row] for row in parts])


def _measures(tally: np.ndarray) -> tuple[float, float, float]:
    precision, recall = (tally[0] / np.maximum(tally[1], 1)).tolist()
    return 2 * precision * recall / (precision + recall or 1), precision, recall


def _edge(mask: Mask) -> Mask:
    return np.greater(mask, cv2.erode(mask.astype(np.uint8), _SQUARE))


def _widened(mask: Mask) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), _TWO_PIXELS).astype(bool)
