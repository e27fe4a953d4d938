"""The working size at which footage is segmented, and the sample frames that training needs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidbw.frames import Frame, Mask, Size
from vidbw.imaging import connected_components, resize, thickness
from vidbw.tracking.segmentation.tuning import SIZING


def sample_count(size: Size) -> int:
    """Say how many sample frames training needs.

    Args:
        size: Of the footage.

    Returns:
        The number of frames to take, spread evenly through the footage.
    """
    return SIZING.sample_counts[size.area > SIZING.max_working_area]


def shrink_sample(frame: Frame) -> Frame:
    """Drop the resolution that training never uses, so that samples of 4K footage stay small.

    Args:
        frame: A sample frame.

    Returns:
        The frame at the largest working size, or as it is if it is smaller.
    """
    size = limit_area(Size.of(frame.pixels), SIZING.max_working_area)
    return replace(frame, pixels=resize(frame.pixels, size, "halving"))


def working_size(size: Size, outlined: Sequence[Mask]) -> Size:
    """Return a modest size, or a larger one if the outlined objects would get too thin at that."""
    widths = [thickness(part) for mask in outlined for _, part in connected_components(mask)]
    widths = [width for width in widths if width > max(widths) / 4]
    needed = size.area * (SIZING.min_thickness / np.median(widths)) ** 2 if widths else 0
    return limit_area(size, min(max(float(needed), SIZING.working_area), SIZING.max_working_area))


def limit_area(size: Size, area: float) -> Size:
    """Return the size of the same aspect that has at most about `area` pixels."""
    return size.scaled(min((area / size.area) ** 0.5, 1))
