"""Cut each object's pixels out of a tracked frame."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from vidbw.frames import Pixels
from vidbw.outlines import Sighting, TrackedFrame


class Silhouette(NamedTuple):
    sighting: Sighting
    corner: tuple[int, int]
    """Left and top of the mask in the frame."""
    mask: Pixels
    """1 on the object and 0 elsewhere, cropped tightly."""


def silhouettes(tracked: TrackedFrame) -> Iterator[Silhouette]:
    """The objects that have any pixels."""
    left, top, width, height = cv2.boundingRect((tracked.ids != 0).view(np.uint8))
    if not width:
        return
    occupied = tracked.ids[top : top + height, left : left + width]
    for sighting in tracked.objects:
        mask = (occupied == sighting.id).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        if width:
            yield Silhouette(sighting, (left + x, top + y), mask[y : y + height, x : x + width])
