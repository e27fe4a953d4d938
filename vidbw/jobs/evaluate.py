"""Score results on disk against the truth."""

import logging
import re
from pathlib import Path

import numpy as np

from vidbw.errors import UsageError, VidbwError
from vidbw.io.annotations.boxes import read_boxes, read_truth
from vidbw.io.annotations.mask_images import JPEG_SUFFIXES
from vidbw.io.annotations.parsing import BadFile, file_errors
from vidbw.io.sources import pictures_in
from vidbw.io.stills import read_labels, read_still
from vidbw.metrics.masks import MaskScores, score_masks
from vidbw.metrics.tracks import TrackScores, score_tracks, without_distractors

log = logging.getLogger("vidbw")


def evaluate_tracks(result: Path | str, truth: Path | str) -> TrackScores:
    """Score a file of tracked boxes, as `vidbw eval tracks` does.

    Args:
        result: MOTChallenge text. Frames after the truth's last are left out.
        truth: MOTChallenge text, or CAVIAR's CVML XML.

    Returns:
        HOTA, MOTA and IDF1 in percent, with the counts of errors.

    Raises:
        VidbwError: A file cannot be read, or the two cannot be compared.
    """
    found, true = read_boxes(Path(result)), read_truth(Path(truth))
    try:
        # As in MOTChallenge, the sequence ends where the truth does.
        found = found[found[:, 0] <= true.boxes[:, 0].max(initial=0)]
        found = without_distractors(found, true.boxes, true.is_distractor)
        return score_tracks(found, true.boxes[true.is_scored])
    except UsageError as error:
        raise VidbwError(f"{result} against {truth}: {error}") from None


def evaluate_masks(result: Path | str, truth: Path | str) -> MaskScores:
    """Score a folder of masks, as `vidbw eval masks` does.

    Args:
        result: A folder of masks, each with its frame's number in its name.
        truth: A folder of true masks, numbered likewise. CDnet's labels and numbers are understood.

    Returns:
        Region and outline F, from 0 to 1, over the frames that are in both folders.

    Raises:
        VidbwError: A folder cannot be read, or the two have no frame in common.
    """
    found, true = _by_frame(Path(result)), _by_frame(Path(truth))
    frames = sorted(found.keys() & true.keys())
    if not frames:
        raise VidbwError(f"{result}: none of its masks has the frame number of one in {truth}.")
    if len(frames) < len(true):
        log.warning(
            "%s: no mask for %d of the %d truths", result, len(true) - len(frames), len(true)
        )
    try:
        return score_masks((_labels(found[n]) for n in frames), (_labels(true[n]) for n in frames))
    except UsageError as error:
        raise VidbwError(f"{result} against {truth}: {error}") from None


def _by_frame(folder: Path) -> dict[int, Path]:
    files: dict[int, Path] = {}
    with file_errors(folder):
        for path in pictures_in(folder):
            if match := re.fullmatch(r"(.*?)([0-9]+)[^0-9]*", path.stem):
                # CDnet counts from 1, in gt000001.png and bin000001.png.
                number = int(match[2]) - (match[1] in ("gt", "bin"))
                if files.setdefault(number, path) != path:
                    raise BadFile(f"{files[number].name} and {path.name} are the same frame.")
        if not files:
            raise BadFile("the folder holds no masks with a frame number in their names.")
    # SBI's truths have the same names, and count from 0.
    return {number + (-1 in files): path for number, path in files.items()}


def _labels(path: Path) -> np.ndarray:
    """Grey levels where the picture is grey, since CDnet's labels are those; else 0 or 1."""
    if path.suffix.lower() in JPEG_SUFFIXES:  # Its ground is not quite black.
        return np.asarray(read_still(path).max(axis=2) > 127)
    stored = read_labels(path)
    if stored.dtype != np.uint8:
        return stored
    shown = read_still(path)
    if stored.shape[2:] == (4,):
        shown = stored[..., :3] * (stored[..., 3:] > 0)
    if (shown[..., 0] == shown[..., 1]).all() and (shown[..., 0] == shown[..., 2]).all():
        return shown[..., 0]
    return np.asarray(stored != 0 if stored.ndim == 2 else shown.any(axis=2))
