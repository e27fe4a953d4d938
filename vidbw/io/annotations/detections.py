"""The boxes of the user's own detector, from MOTChallenge text."""

import logging
from pathlib import Path

import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Doubles, Indices
from vidbw.io.annotations.boxes import read_scored_boxes
from vidbw.io.file_source import FileSource
from vidbw.tracking.recorded import RecordedDetector

_MOST_OUTSIDE = 0.2
"""The share of boxes whose centre may lie outside the picture: a truth has those who leave."""
_LAST_FRAME = 2**31

_log = logging.getLogger("vidbw")


def read_detections(
    path: Path | str, source: FileSource | None = None, label: str = "object"
) -> RecordedDetector:
    """Read boxes as a detector for `TrackerParts`.

    Args:
        path: MOTChallenge text: detections, a truth or a tracker's result. Ids are not used.
        source: The footage, to check that the boxes can belong to it.
        label: What they are boxes of.

    Returns:
        A function from a frame to its `Detection`s, with scores from 0 to 1.

    Raises:
        VidbwError: The file is damaged or empty, or is of other footage.
    """
    path = Path(path)
    rows = read_scored_boxes(path)
    rows = rows[(rows[:, 4:6] > 0).all(axis=1)]
    if not len(rows):
        raise VidbwError(f"{path}: holds no boxes.")
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    frames, boxes = rows[:, 0].clip(0, _LAST_FRAME).astype(np.int64), rows[:, 2:6]
    if boxes[:, 2:].max() <= 1:
        raise VidbwError(f"{path}: its boxes are in shares of the picture. Give them in pixels.")
    scores = _unit_scores(rows[:, 6], path)
    is_kept = (scores > 0) | (rows[:, 6] != 0)  # Not the rows that a truth flags.
    detector = RecordedDetector(frames[is_kept], boxes[is_kept], scores[is_kept], label)
    if source:
        _check_places(detector.boxes, path, source)
        _check_frames(detector.frames, path, source)
    return detector


def _unit_scores(scores: Doubles, path: Path) -> Doubles:
    """The format sets no scale. -1 stands for none, and a truth has 0 for rows to pass over."""
    stated = scores[scores != -1]
    if not stated.any():
        return np.ones_like(scores)
    least, most = stated.min(), stated.max()
    if least < 0:  # The margins of a classifier such as DPM, which decides at 0.
        mapped, half = (1 + np.tanh(scores)) / 2, 0.0
    elif most < 1.001:
        return np.where(scores == -1, 1, scores.clip(0, 1))
    elif 50 < most <= 100:
        mapped, half = np.where(scores == -1, 1, scores / 100), 50.0
    else:
        half = float(np.quantile(stated[stated > 0], 0.25))
        mapped = np.where(scores == -1, 1, 1 - 0.5 ** (scores.clip(0) / half))
    _log.info("%s: scores run from %g to %g, and %g is taken as 0.5", path, least, most, half)
    return np.asarray(mapped)


def _check_places(boxes: Doubles, path: Path, source: FileSource) -> None:
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    outside = ((centres < 0) | (centres > source.size)).any(axis=1).mean()
    if outside > _MOST_OUTSIDE:
        raise VidbwError(
            f"{path}: {outside:.0%} of its boxes lie outside the {source.size} picture of "
            f"{source.path}.\nGive left, top, width and height in the pixels of this footage."
        )


def _check_frames(frames: Indices, path: Path, source: FileSource) -> None:
    span = f"its frames run from {frames[0] + 1} to {frames[-1] + 1}, counted from 1"
    start, end = source.range
    tracked = frames[(frames >= start) & (frames < (end or np.inf))]
    if not len(tracked) or not source.has_frame(int(tracked[0])):
        raise VidbwError(f"{path}: has no box in the frames to track of {source.path}: {span}.")
    if not source.has_frame(int(tracked[-1])):  # Only a warning, as the clip may have been cut.
        message = "%s: %s, but %s has %d. Check that it is of this footage."
        _log.warning(message, path, span, source.path, source.count())
