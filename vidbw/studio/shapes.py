"""Masks as the page holds them.

A shape is a run-length code: the rising offsets at which its runs begin and end, by turns. The
offset of a pixel is `y * (width + 1) + x`: the spare column keeps every run within one row.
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
    shape: RunLengthShape = ((rows + corner[1]) * (size.width + 1) + columns + corner[0]).tolist()
    return shape


def mask_of(shape: RunLengthShape, size: Size) -> Mask:
    """Return a shape as a mask of the whole picture."""
    runs = np.diff([0, *shape, (size.width + 1) * size.height]).tolist()
    if runs[-1] < 0:
        raise UsageError(f"a shape lies outside the {size} picture.")
    return rle_mask(runs, (size.height, size.width + 1))[:, :-1]
