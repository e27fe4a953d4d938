"""Tracks as boxes: MOTChallenge text and CAVIAR's CVML."""

import math
import re
from pathlib import Path

import numpy as np

from vidbw.io.annotations.documents import Fault, blaming, read_bytes, read_xml
from vidbw.io.annotations.sheets import Coordinate, Count, Record

_COLUMNS = "frame, id, left, top, width, height"


class _Object(Record):
    number: Count
    id: Count
    xc: Coordinate
    yc: Coordinate
    w: Coordinate
    h: Coordinate


def read_boxes(path: Path, *, is_truth: bool = False) -> np.ndarray:
    """Return rows of frame (from 0), id, left, top, width and height.

    In a truth, MOTChallenge flags with 0 the rows that are not scored.
    """
    with blaming(path):
        rows = _cvml_rows(path) if path.suffix.lower() == ".xml" else _mot_rows(path, is_truth)
    return np.array(rows, float).reshape(-1, 6)


def _cvml_rows(path: Path) -> list[list[float]]:
    root = read_xml(path)
    if root.tag != "dataset":
        raise Fault(f"not CAVIAR's CVML: it begins with <{root.tag[:40]}>, not <dataset>.")
    rows = []
    for frame in root.findall("frame"):
        for element in frame.findall("objectlist/object"):
            for box in element.findall("box"):
                it = _Object.model_validate(frame.attrib | element.attrib | box.attrib)
                rows.append([it.number, it.id, it.xc - it.w / 2, it.yc - it.h / 2, it.w, it.h])
    return rows


def _mot_rows(path: Path, is_truth: bool) -> list[list[float]]:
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
            raise Fault(
                f"line {number} is not MOTChallenge text: {line[:40]!r}. "
                f"Each line is {_COLUMNS} in UTF-8, with no header."
            )
        frame, id, *box = values[:6]
        if frame < 1 or frame % 1 or id % 1:
            raise Fault(f"line {number}: frames are whole and count from 1, and ids are whole.")
        if not (is_truth and values[6:] == [0]):
            rows.append([frame - 1, id, *box])
    return rows
