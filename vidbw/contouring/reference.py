"""The paper's matching against reference pairs that the user drew.

Equation 1 is never less than the plain sum of squares, and that is never less than the squared
difference of the two patches' sums over m^2. So the reference's patches are kept in order of their
sums, and a search moves outward from the query's own until nothing further can be nearer.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidbw.contouring.examples import Example
from vidbw.contouring.patches import (
    LINE_WEIGHT,
    PATCH_SIZES,
    discontinuous,
    lines_of_interest,
    patches_of,
    thinned,
    with_neighbours,
)
from vidbw.contouring.ridges import Ridges
from vidbw.errors import VidbwError
from vidbw.frames import Floats, Indices, Pixels
from vidbw.imaging import as_grey
from vidbw.kernels import kernel

MAX_REFERENCE_PIXELS = 5_000_000
_FAR = 2**30


@dataclass(frozen=True, eq=False)
class ReferenceModel:
    size: int
    patches: Pixels
    """(n, m * m), in order of their sums."""
    strengths: Floats
    """The drawn line at the centre of each, or 0."""

    @classmethod
    def of(cls, examples: Iterable[Example], size: int, side: int) -> Self:
        """Keep every `side` by `side` patch of the examples, which have a long side of `size`."""
        parts, lines, pixels = [], [], 0
        for example in examples:
            pixels += example.lines.size
            if pixels > MAX_REFERENCE_PIXELS:
                raise VidbwError(
                    f"the method `patches` takes examples of up to {MAX_REFERENCE_PIXELS:,} pixels "
                    "in all; use fewer, a smaller size, or the method `learned`"
                )
            parts.append(patches_of(as_grey(example.rgb), side).reshape(-1, side * side))
            lines.append(np.minimum(example.lines.ravel(), 1))
        patches, strengths = np.concatenate(parts), np.concatenate(lines)
        order = np.argsort(_sums(patches), kind="stable")
        return cls(size, patches[order], strengths[order])

    @property
    def side(self) -> int:
        return isqrt(self.patches.shape[1])

    def detect(self, rgb: Pixels) -> tuple[Ridges, Floats]:
        """Return a working picture's ridges, and the strength of the matches along them."""
        grey = as_grey(rgb)
        asked = discontinuous(grey, self.side)
        votes = np.zeros(grey.shape, np.float32)
        votes[asked] = self.match(patches_of(grey, self.side)[asked])
        return thinned(votes * with_neighbours(votes > 0))

    def match(self, patches: Pixels) -> Floats:
        """Return 0 for each (n, m, m) patch whose best match is no contour pixel's, or is a tie.

        Otherwise it is that match's strength, times a half for a narrow win and 1 for a clear one.
        """
        queries = patches.reshape(len(patches), self.side**2)
        # Like queries in a row read the same stretch of the reference, which stays in the cache.
        order = np.argsort(_sums(queries), kind="stable")
        drawn, plain = self._indexes
        to_drawn, which = drawn.nearest(queries[order], np.zeros(len(queries), np.int64))
        to_plain, _ = plain.nearest(queries[order], to_drawn)
        won = to_drawn < to_plain
        votes = np.zeros(len(queries), np.float32)
        margin = 1 - to_drawn[won] / to_plain[won] / 2
        votes[order[won]] = self.strengths[self.strengths > 0][which[won]] * margin
        return votes

    @cached_property
    def _indexes(self) -> tuple["_Index", "_Index"]:
        drawn = self.strengths > 0
        return _Index(self.patches[drawn]), _Index(self.patches[~drawn])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the arrays of a saved model, by name."""
        arrays = {"method": np.array("reference"), "size": np.array(self.size)}
        return {**arrays, "patches": self.patches, "strengths": self.strengths}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild the model from `to_arrays`, or raise a VidbwError if they are damaged."""
        patches, strengths = arrays["patches"], arrays["strengths"]
        sound = (
            patches.dtype == np.uint8
            and strengths.dtype == np.float32
            and strengths.ndim == 1
            and patches.shape in [(len(strengths), side * side) for side in PATCH_SIZES]
            and len(patches) <= MAX_REFERENCE_PIXELS
            and ((strengths >= 0) & (strengths <= 1)).all()
            and (np.diff(_sums(patches)) >= 0).all()
        )
        if not sound:
            raise VidbwError("its patches are damaged")
        return cls(int(arrays["size"]), patches, strengths)


class _Index:
    def __init__(self, patches: Pixels) -> None:
        self._sums = _sums(patches)
        self._planes = np.ascontiguousarray(patches.T)
        self._lines = lines_of_interest(isqrt(patches.shape[1]))

    def nearest(self, queries: Pixels, enough: Indices) -> tuple[Indices, Indices]:
        """Return each query's least distance and its patch, or the first that is near `enough`."""
        distances, which = np.full(len(queries), _FAR), np.zeros(len(queries), np.int64)
        sums = _sums(queries)
        places = np.searchsorted(self._sums, sums)
        _search(
            queries, sums, places, enough, self._planes, self._sums, self._lines, distances, which
        )
        return distances, which


def _sums(patches: Pixels) -> Indices:
    return np.asarray(patches.sum(axis=1, dtype=np.int64))


@kernel
def _search(
    queries: Pixels,
    query_sums: Indices,
    places: Indices,
    enough: Indices,
    planes: Pixels,
    sums: Indices,
    lines: Indices,
    distances: Indices,
    which: Indices,
) -> None:
    plain = np.zeros(256, np.float32)
    for q in range(len(queries)):
        query, low, high = queries[q], places[q], places[q]
        while distances[q] > enough[q]:
            below = query_sums[q] - sums[low - 1] if low > 0 else _FAR
            above = sums[high] - query_sums[q] if high < len(sums) else _FAR
            if min(below, above) ** 2 >= distances[q] * len(query):
                break
            if below < above:
                start, end = max(low - len(plain), 0), low
                low = start
            else:
                start, end = high, min(high + len(plain), len(sums))
                high = end
            plain[:] = 0
            for cell in range(len(query)):
                values, value = planes[cell, start:end], np.float32(query[cell])
                for i in range(len(values)):
                    gap = np.float32(values[i]) - value
                    plain[i] += gap * gap
            bound = np.float32(distances[q])
            for i in range(end - start):
                if plain[i] < bound:
                    for line in lines:
                        distance = np.int64(plain[i])
                        for cell in line:
                            difference = np.int64(planes[cell, start + i]) - np.int64(query[cell])
                            distance += (LINE_WEIGHT - 1) * difference * difference
                        if distance < distances[q]:
                            distances[q], which[q] = distance, start + i
                    bound = np.float32(distances[q])
