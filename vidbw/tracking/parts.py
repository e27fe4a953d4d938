"""The tracker's replaceable parts, and the values that pass between them.

    frame -> ForegroundSegmenter -> Segmentation --+-> Evidence -> Linker -> TrackedFrame
    frame -> Detector -> Detections ---------------+

`vidbw.tracking.tracker.TrackerParts` says which of each a tracker uses.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from vidbw.camera import CameraMotion
from vidbw.frames import Frame, Mask
from vidbw.outlines import Sighting, TrackedFrame


class Segmentation(NamedTuple):
    """What background subtraction finds in one frame."""

    foreground: Mask
    """At the frame's full size, and in the frame's own coordinates."""
    camera: CameraMotion


class Detection(NamedTuple):
    """An object that a detector finds in one frame."""

    box: tuple[float, float, float, float]
    """Left, top, width and height, in the frame's pixels."""
    score: float = 1.0
    """From 0 to 1."""
    label: str = "object"


class Evidence(NamedTuple):
    """All that the linker is told of one frame."""

    foreground: Mask
    detections: Sequence[Detection] = ()
    camera: CameraMotion = CameraMotion()
    searched: bool = False
    """The detector looked at this frame, even if it found nothing."""
    others: Sequence[Detection] = ()
    """What the detector is sure to be of another kind than those that are tracked."""
    ignore: Mask | None = None
    """True where nothing is to be tracked."""


class Hint(NamedTuple):
    """Where one of the user's objects is in a frame that was not outlined."""

    frame: int
    sighting: Sighting


class ForegroundSegmenter(Protocol):
    """Serves one run of frames, in order. It is made as `segmenter(segmentation_model)`."""

    def segment(self, frame: Frame) -> Segmentation:
        """Take the next frame and return its foreground, or raise `ViewChanged`."""


class Detector(Protocol):
    """Looks at each frame alone. It may be shown one frame more than once.

    The default linker starts tracks at detections that score 0.5 or more, and continues them with
    weaker ones too.
    """

    def __call__(self, frame: Frame, /) -> Sequence[Detection]:
        """Return the objects in a frame, or none for a frame that it skips."""


class Linker(Protocol):
    """Does data association over one run of frames. It may look ahead before it answers.

    It is made as `linker(shapes, size, outlines, hints)`: the objects' learned shapes, which it may
    ignore, the frames' `Size`, and the `Outline`s and `Hint`s whose ids it is to keep.
    """

    @property
    def former_ids(self) -> Mapping[int, int]:
        """By the user's id, the id that was reported for that object before its outlined frame.

        `hints` reads it after a trial pass, to find where the object entered. It may be empty.
        """

    def update(self, frame: Frame, evidence: Evidence) -> Iterator[TrackedFrame]:
        """Take the next frame, and yield those that are now final. Use the result up."""

    def finish(self) -> Iterator[TrackedFrame]:
        """Yield the frames that are still held back."""
