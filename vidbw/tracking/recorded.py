"""A detector that gives back boxes which were found beforehand."""

from dataclasses import dataclass

import numpy as np

from vidbw.frames import Doubles, Frame, Indices
from vidbw.tracking.parts import Detection


@dataclass(frozen=True, eq=False)
class RecordedDetector:
    """Boxes by frame number. A frame that has none counts as skipped."""

    frames: Indices
    """Each box's frame, in ascending order."""
    boxes: Doubles
    """Rows of left, top, width and height, in pixels."""
    scores: Doubles
    """From 0 to 1."""
    label: str = "object"

    def __call__(self, frame: Frame, /) -> list[Detection]:
        rows = slice(*np.searchsorted(self.frames, [frame.number, frame.number + 1]))
        found = zip(self.boxes[rows].tolist(), self.scores[rows].tolist(), strict=True)
        return [Detection(tuple(box), score, self.label) for box, score in found]
