"""Camera motion: where the camera points in one frame, against the reference view."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Affine: TypeAlias = NDArray[np.float64]
"""A 2x3 matrix that maps (x, y, 1) to (x, y)."""


@dataclass(frozen=True, slots=True, eq=False)
class CameraMotion:
    """How a frame lies against the reference view, which is that of the first outlined frame."""

    affine: Affine = field(default_factory=lambda: np.eye(2, 3))
    """From the reference view to the frame, in the frame's full-size pixels. It is not the motion
    since the frame before."""
    is_registered: bool = False
    """Whether `affine` was measured. It is not in a flash or in the dark, and is the identity."""
