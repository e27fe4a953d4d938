"""Curves, and the chains of samples that they are fitted to."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Doubles, Indices, Mask

Points: TypeAlias = NDArray[np.complex128]
"""Points as x + yj, in pixels from the picture's top left corner."""


@dataclass(frozen=True, slots=True)
class Drawing:
    """Paths of cubic Bezier segments, in pixels from the top left corner of the picture."""

    width: int
    height: int
    segments: Doubles
    """Shape (n, 4, 2): the x and y of each segment's start, two handles and end."""
    straight: Mask
    """For each segment, whether it is a straight line."""
    path_starts: Indices
    """Path `i` is `segments[path_starts[i]:path_starts[i + 1]]`."""
    closed: Mask
    """For each path, whether it is a loop."""
    shape_starts: Indices
    """Shape `i` is the paths from `shape_starts[i]` up to the next: an outline, then its holes."""
    filled: bool
    """Regions to fill, not strokes. Then outlines run clockwise and holes against them."""


class Chains(NamedTuple):
    """Runs of samples about a pixel apart. A closed chain does not repeat its first sample."""

    points: Points
    pinned: Mask
    """Samples that are known to be corners, the ends of open chains among them."""
    tolerance: Doubles
    """How far the curve may pass from each sample."""
    starts: Indices
    closed: Mask


class Knots(NamedTuple):
    """For each sample, whether a segment must end beside it, and how."""

    fixed: Mask
    places: Points
    headings: Points
    """The unit tangent, or 0 at a corner."""
