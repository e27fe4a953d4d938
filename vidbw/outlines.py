"""What the user outlines, and what the tracker gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.camera import CameraMotion
from vidbw.frames import Frame

Ids: TypeAlias = NDArray[np.int32]
"""A picture of object ids; 0 is the background."""


@dataclass(frozen=True, slots=True)
class Outline:
    """The objects that the user outlined in one frame."""

    ids: Ids
    frame: int = 0
    labels: Mapping[int, str] = field(default_factory=dict)
    binary: bool = False
    """The source told only object from background, so `ids` is 0 or 1 and names nobody."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """One object in one frame."""

    id: int
    box: tuple[float, float, float, float]
    """Left, top, width and height of the whole object, in pixels."""
    label: str = "object"
    hidden: bool = False
    """Out of sight: it has a box and no pixels."""
    confidence: float = 1.0
    """From 0 to 1: how sure it is that an object is there, and that it has the right id."""
    foot: tuple[float, float] | None = None
    """Where it stands, in an outlined frame: there the box is the drawing's, and may be a part."""


@dataclass(frozen=True, slots=True)
class TrackedFrame:
    """A frame with everyone in it."""

    frame: Frame
    ids: Ids
    objects: tuple[Sighting, ...]
    camera: CameraMotion = field(default_factory=CameraMotion)
    """The camera's shake in this frame. `ids` and the boxes are in the frame's own pixels."""
