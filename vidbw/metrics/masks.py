"""Region and outline F-measures, pooled over a sequence."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

import cv2
import numpy as np
from numpy.typing import ArrayLike

from vidbw.errors import UsageError
from vidbw.frames import Mask
from vidbw.imaging import erode

CDNET_SHADOW, CDNET_OUTSIDE, CDNET_UNKNOWN, CDNET_OBJECT = 50, 85, 170, 255
CDNET_LABELS = (0, CDNET_SHADOW, CDNET_OUTSIDE, CDNET_UNKNOWN, CDNET_OBJECT)

_TOLERANCE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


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
    """Compare masks with their ground truth, pair by pair.

    Args:
        results: (height, width) arrays, in which whatever is not 0 is an object.
        truths: As many, of the same shapes. One that holds only CDnet's labels is read by them:
            255 is an object, 50 is shadow and so background, and 85 and 170 are not scored.

    Returns:
        Scores over all frames' pixels. An outline pixel is right within 2 pixels of the other's.

    Raises:
        UsageError: There are no masks, or the two sides differ in number or shape.
    """
    region, outline, frames = np.zeros((2, 2), np.int64), np.zeros((2, 2), np.int64), 0
    for result, truth in zip_longest(results, truths):
        if result is None or truth is None:
            raise UsageError(f"the results and truths differ in number: one ends after {frames}")
        predicted, labels = np.asarray(result) != 0, np.asarray(truth)
        if predicted.ndim != 2 or predicted.shape != labels.shape:
            raise UsageError(
                f"a mask and its truth need the same two dimensions, not {predicted.shape} "
                f"and {labels.shape}"
            )
        true, scored = _read_labels(labels)
        region += _hits(predicted & scored, true, predicted, true)
        # Where the truth is undecided, it agrees with the result.
        true = np.where(scored, true, predicted)
        near_scored = _dilated(scored)
        edge, true_edge = _boundary(predicted) & near_scored, _boundary(true) & near_scored
        outline += _hits(edge, true_edge, _dilated(edge), _dilated(true_edge))
        frames += 1
    if not frames:
        raise UsageError("there are no masks to score")
    return MaskScores(frames, *_f_precision_recall(region), *_f_precision_recall(outline))


def _read_labels(truth: np.ndarray) -> tuple[Mask, Mask]:
    if np.isin(truth, CDNET_LABELS).all():
        return truth == CDNET_OBJECT, (truth != CDNET_OUTSIDE) & (truth != CDNET_UNKNOWN)
    return truth != 0, np.ones(truth.shape, bool)


def _hits(predicted: Mask, true: Mask, near_predicted: Mask, near_true: Mask) -> np.ndarray:
    """Hits and totals, for precision and for recall."""
    parts = [[predicted & near_true, true & near_predicted], [predicted, true]]
    return np.array([[np.count_nonzero(part) for part in row] for row in parts])


def _f_precision_recall(counts: np.ndarray) -> tuple[float, float, float]:
    precision, recall = (counts[0] / np.maximum(counts[1], 1)).tolist()
    return 2 * precision * recall / (precision + recall or 1), precision, recall


def _boundary(mask: Mask) -> Mask:
    return mask & ~erode(mask, 1)


def _dilated(mask: Mask) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), _TOLERANCE).astype(bool)
