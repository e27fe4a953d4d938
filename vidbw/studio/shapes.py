"""Masks as the page holds them.

A shape is the rising list of places at which it begins and ends, by turns. The place of a pixel
is `y * (width + 1) + x`: the spare column keeps every run within one row.
"""

from itertools import pairwise
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import AfterValidator, Field

from vidbw.errors import UsageError
from vidbw.frames import Mask, Size
from vidbw.io.annotations.rasterizing import rle_mask


def _checked(shape: list[int]) -> list[int]:
    if len(shape) % 2 or any(first >= second for first, second in pairwise(shape)):
        raise ValueError("a shape is pairs of rising places")
    return shape


RunLengthShape: TypeAlias = Annotated[
    list[Annotated[int, Field(ge=0, le=2**31)]], AfterValidator(_checked)
]


def shape_of(patch: Mask | np.ndarray, corner: tuple[int, int], size: Size) -> RunLengthShape:
    """The shape of a mask that lies in the picture with its left and top at `corner`."""
    rows, columns = np.nonzero(np.diff(np.pad(patch != 0, ((0, 0), (1, 1)))))
    shape: RunLengthShape = ((rows + corner[1]) * (size[0] + 1) + columns + corner[0]).tolist()
    return shape


def mask_of(shape: RunLengthShape, size: Size) -> Mask:
    width, height = size
    runs = np.diff([0, *shape, (width + 1) * height]).tolist()
    if runs[-1] < 0:
        raise UsageError(f"a shape lies outside the {width}x{height} picture.")
    return rle_mask(runs, (height, width + 1))[:, :width]
