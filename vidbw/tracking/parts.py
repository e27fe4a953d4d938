"""The values that pass between the tracker's parts."""

from typing import NamedTuple

from vidbw.camera import CameraMotion
from vidbw.frames import Mask


class Segmentation(NamedTuple):
    """What background subtraction finds in one frame."""

    foreground: Mask
    """At the frame's full size, and in the frame's own coordinates."""
    camera: CameraMotion
