"""The size at which footage is solved, and how much of it learning looks at."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidbw import frames
from vidbw.frames import Frame, Mask
from vidbw.tracking.segmentation.imaging import Size, pieces, resized, thickness

_USUAL_AREA = 200_000
_LARGEST_AREA = 1_000_000
_LEAST_THICKNESS = 12


def sample_count(size: frames.Size) -> int:
    """How many frames, spread evenly through the footage, learning wants."""
    return 48 if size.area <= _LARGEST_AREA else 32


def shrink_sample(frame: Frame) -> Frame:
    """Drop the resolution that learning never uses, so that samples of 4K footage stay small."""
    return replace(frame, pixels=resized(frame.pixels, fitted(frame.pixels.shape, _LARGEST_AREA)))


def working_size(size: Size, outlined: Sequence[Mask]) -> Size:
    """A modest size, or a larger one if the outlined objects would get too thin at that."""
    widths = [thickness(piece) for mask in outlined for _, piece in pieces(mask)]
    widths = [width for width in widths if width > max(widths) / 4]
    needed = size[0] * size[1] * (_LEAST_THICKNESS / np.median(widths)) ** 2 if widths else 0
    return fitted(size, min(max(float(needed), _USUAL_AREA), _LARGEST_AREA))


def fitted(size: Size, area: float) -> Size:
    """The same shape with at most about this area."""
    scale = min((area / (size[0] * size[1])) ** 0.5, 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
