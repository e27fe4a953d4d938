"""HOTA (Luiten et al.), MOTA (Bernardin and Stiefelhagen) and IDF1 (Ristani et al.).

TrackEval is the reference, and the tests hold these to it. It cannot be a dependency, because it
installs an OpenCV that overwrites the headless one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from vidbw.errors import UsageError
from vidbw.frames import Mask

_EPSILON = np.finfo(float).eps
_MIN_IOU = 0.5 - _EPSILON
"""The IoU from which MOTA and IDF1 take two boxes for the same object."""
_HOTA_ALPHAS = np.arange(1, 20) / 20 - _EPSILON


@dataclass(frozen=True)
class TrackScores:
    """Percentages, then counts of boxes."""

    hota: float
    mota: float
    idf1: float
    detection_accuracy: float
    association_accuracy: float
    switches: int
    misses: int
    false_positives: int


class _FrameIoU(NamedTuple):
    """A frame in which both sides have boxes. Ids are renumbered from 0."""

    true_ids: np.ndarray
    found_ids: np.ndarray
    iou: np.ndarray


def score_tracks(result: ArrayLike, truth: ArrayLike) -> TrackScores:
    """Score tracks against the ground truth, as TrackEval does.

    Args:
        result: Rows of frame, id, left, top, width and height, in any order. Boxes are in pixels.
        truth: The same, with frames and pixels counted from the same origin.

    Returns:
        HOTA, MOTA and IDF1 in percent, with their parts.

    Raises:
        UsageError: The truth is empty, a table is malformed, or an id is twice in one frame.
    """
    found, true = _Boxes(result, "result"), _Boxes(truth, "truth")
    if not len(true.ids):
        raise UsageError("the truth has no boxes")
    frames = []
    for frame in sorted(true.rows.keys() & found.rows.keys()):
        ours, theirs = true.rows[frame], found.rows[frame]
        iou = _iou(true.boxes[ours], found.boxes[theirs])
        frames.append(_FrameIoU(true.ids[ours], found.ids[theirs], iou))

    detection, association = _hota_parts(frames, true.lengths, found.lengths)
    matches, switches = _clear_mot_matches(frames, len(true.lengths))
    misses, false_positives = len(true.ids) - matches, len(found.ids) - matches
    identified = _identity_matches(frames, len(true.lengths), len(found.lengths))
    return TrackScores(
        hota=100 * float(np.sqrt(detection * association).mean()),
        mota=100 * (1 - (misses + false_positives + switches) / len(true.ids)),
        idf1=200 * identified / (len(true.ids) + len(found.ids)),
        detection_accuracy=100 * float(detection.mean()),
        association_accuracy=100 * float(association.mean()),
        switches=switches,
        misses=misses,
        false_positives=false_positives,
    )


def without_distractors(result: np.ndarray, truth: np.ndarray, is_distractor: Mask) -> np.ndarray:
    """Return the rows of `result` that MOT16 scores: those not matched to a distractor.

    `is_distractor` has a flag for each row of `truth`.
    """
    if not is_distractor.any():
        return result
    found, true = _Boxes(result, "result"), _Boxes(truth, "truth")
    keep = np.ones(len(result), bool)
    for frame in true.rows.keys() & found.rows.keys():
        these, those = true.rows[frame], found.rows[frame]
        iou = _iou(true.boxes[these], found.boxes[those])
        iou[iou < _MIN_IOU] = 0
        rows, columns = linear_sum_assignment(-iou)
        ignored = (iou[rows, columns] > 0) & is_distractor[these[rows]]
        keep[those[columns[ignored]]] = False
    return result[keep]


class _Boxes:
    def __init__(self, rows: ArrayLike, name: str) -> None:
        table = np.asarray(rows, float)
        table = table if table.size else np.empty((0, 6))
        if table.ndim != 2 or table.shape[1] < 6 or not np.isfinite(table[:, :6]).all():
            raise UsageError(f"the {name} must be rows of frame, id, left, top, width, height")
        pairs, uses = np.unique(table[:, :2], axis=0, return_counts=True)
        if (uses > 1).any():
            frame, id = pairs[uses.argmax()]
            raise UsageError(f"the {name} has id {id:g} more than once in frame {frame:.0f}")
        _, self.ids, self.lengths = np.unique(table[:, 1], return_inverse=True, return_counts=True)
        self.boxes = table[:, 2:6]
        order = np.argsort(table[:, 0], kind="stable")
        frames, starts = np.unique(table[order, 0], return_index=True)
        self.rows = dict(zip(frames.tolist(), np.split(order, starts)[1:], strict=True))
        """For each frame, the numbers of its rows."""


def _iou(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Intersection over union of each pair of boxes."""
    shared = np.ones((len(these), len(those)))
    for start, size in (0, 2), (1, 3):
        ends = np.minimum.outer(these[:, start] + these[:, size], those[:, start] + those[:, size])
        shared *= np.maximum(ends - np.maximum.outer(these[:, start], those[:, start]), 0)
    union = np.add.outer(these[:, 2] * these[:, 3], those[:, 2] * those[:, 3]) - shared
    return np.asarray(shared / np.maximum(union, _EPSILON))


def _hota_parts(
    frames: list[_FrameIoU], true_lengths: np.ndarray, found_lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Detection and association accuracy at each of HOTA's IoU thresholds."""
    both_lengths = np.add.outer(true_lengths, found_lengths)
    intersection = np.zeros(both_lengths.shape)
    for true_ids, found_ids, iou in frames:
        union = np.add.outer(iou.sum(axis=1), iou.sum(axis=0)) - iou
        intersection[np.ix_(true_ids, found_ids)] += iou / np.maximum(union, _EPSILON)
    alignment = intersection / (both_lengths - intersection)

    pair_lists, iou_lists = [np.empty(0, int)], [np.empty(0)]
    for true_ids, found_ids, iou in frames:
        rows, columns = linear_sum_assignment(-alignment[np.ix_(true_ids, found_ids)] * iou)
        pair_lists.append(true_ids[rows] * len(found_lengths) + found_ids[columns])
        iou_lists.append(iou[rows, columns])
    pairs, pair_iou = np.concatenate(pair_lists), np.concatenate(iou_lists)

    detection, association = [], []
    for alpha in _HOTA_ALPHAS:
        pair, hits = np.unique(pairs[pair_iou >= alpha], return_counts=True)
        detection.append(hits.sum() / (true_lengths.sum() + found_lengths.sum() - hits.sum()))
        association.append((hits**2 / (both_lengths.flat[pair] - hits)).sum() / max(hits.sum(), 1))
    return np.array(detection), np.array(association)


def _clear_mot_matches(frames: list[_FrameIoU], true_count: int) -> tuple[int, int]:
    """Matches and switches of id, when a pair stays matched for as long as it overlaps."""
    latest, current = np.full(true_count, -1), np.full(true_count, -1)
    matches = switches = 0
    for true_ids, found_ids, iou in frames:
        continuing = np.equal.outer(current[true_ids], found_ids)
        score = (iou + 1000 * continuing) * (iou >= _MIN_IOU)
        rows, columns = linear_sum_assignment(-score)
        real = score[rows, columns] > 0
        matched, partners = true_ids[rows[real]], found_ids[columns[real]]
        matches += len(matched)
        switches += int(np.count_nonzero((latest[matched] >= 0) & (latest[matched] != partners)))
        current[:] = -1
        current[matched] = latest[matched] = partners
    return matches, switches


def _identity_matches(frames: list[_FrameIoU], true_count: int, found_count: int) -> int:
    """The boxes that agree, when each true track has one found track for good."""
    agreeing = np.zeros((true_count, found_count))
    for true_ids, found_ids, iou in frames:
        agreeing[np.ix_(true_ids, found_ids)] += iou >= _MIN_IOU
    return int(agreeing[linear_sum_assignment(-agreeing)].sum())
