"""Tracks as boxes: MOTChallenge text and CAVIAR's CVML."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidbw.frames import Mask
from vidbw.io.annotations.parsing import (
    BadFile,
    Coordinate,
    Count,
    Schema,
    file_errors,
    read_bytes,
    read_xml,
)

_COLUMNS = "frame, id, left, top, width, height"
_CLASSES, _PEDESTRIAN = range(1, 14), 1
_DISTRACTORS = (2, 7, 8, 12)
"""MOT16's riders, people who never move, dummies and reflections."""


class _Object(Schema):
    number: Count
    id: Count
    xc: Coordinate
    yc: Coordinate
    w: Coordinate
    h: Coordinate


class GroundTruth(NamedTuple):
    boxes: np.ndarray
    """All its rows, as `read_boxes` gives them."""
    is_scored: Mask
    is_distractor: Mask


def read_boxes(path: Path) -> np.ndarray:
    """Return rows of frame, id, left, top, width and height. Frames and pixels count from 0."""
    return _table(path)[:, :6]


def read_scored_boxes(path: Path) -> np.ndarray:
    """Return the rows of `read_boxes`, each with the file's score after it, or 1 for none."""
    return _table(path)[:, :7]


def read_truth(path: Path) -> GroundTruth:
    """Return a truth's boxes. Rows flagged 0 are not scored; of MOT16's, only pedestrians are."""
    table = _table(path)
    flagged, classes = table[:, 6] != 0, table[:, 7]
    # CVAT writes the user's own classes in that column, and lists them in labels.txt.
    is_mot16 = np.isin(classes, _CLASSES).all() and _PEDESTRIAN in classes
    if is_mot16 and not path.with_name("labels.txt").exists():
        flagged &= classes == _PEDESTRIAN
        return GroundTruth(table[:, :6], flagged, np.isin(classes, _DISTRACTORS))
    return GroundTruth(table[:, :6], flagged, np.zeros_like(flagged))


def _table(path: Path) -> np.ndarray:
    """The boxes, each with its flag and its class, or 0 for none."""
    with file_errors(path):
        rows = _cvml_rows(path) if path.suffix.lower() == ".xml" else _mot_rows(path)
    return np.array(rows, float).reshape(-1, 8)


def _cvml_rows(path: Path) -> list[list[float]]:
    root = read_xml(path)
    if root.tag != "dataset":
        raise BadFile(f"not CAVIAR's CVML: it begins with <{root.tag[:40]}>, not <dataset>.")
    rows = []
    for frame in root.findall("frame"):
        for element in frame.findall("objectlist/object"):
            for box in element.findall("box"):
                it = _Object.model_validate(frame.attrib | element.attrib | box.attrib)
                left, top = it.xc - it.w / 2, it.yc - it.h / 2
                rows.append([it.number, it.id, left, top, it.w, it.h, 1, 0])
    return rows


def _mot_rows(path: Path) -> list[list[float]]:
    rows = []
    for number, line in enumerate(read_bytes(path).decode("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip(" \t,;") or line.lstrip().startswith("#"):
            continue
        # Where semicolons or tabs part the cells, a comma is a decimal point.
        text = line.replace(",", ".") if re.search(r"[;\t]", line.strip()) else line
        cells = re.split(r"\s*[,;]\s*|\s+", text.replace('"', "").strip().rstrip(",;"))
        try:
            values = [float(cell) for cell in cells[:7]]
        except ValueError:
            values = []
        if len(values) < 6 or not all(map(math.isfinite, values)) or min(values[4:6]) < 0:
            raise BadFile(
                f"line {number} is not MOTChallenge text: {line[:40]!r}. "
                f"Each line is {_COLUMNS} in UTF-8, with no header."
            )
        frame, id, left, top, width, height, *flag = values
        if frame < 1 or frame % 1 or id % 1:
            raise BadFile(f"line {number}: frames are whole and count from 1, and ids are whole.")
        # With ten cells, the last three are a place on the ground.
        has_class = len(cells) in (8, 9) and re.fullmatch(r"[0-9]+\.?0*", cells[7])
        kind = float(cells[7]) if has_class else 0
        rows.append([frame - 1, id, left - 1, top - 1, width, height, *(flag or [1]), kind])
    return rows
