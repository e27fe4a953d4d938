"""Piece one picture together from many, choosing for each cell the one to take it from.

A choice pays for a look that few pictures share, and for seams that show. It is made by
alpha-expansion, as in the photomontage of Agarwala et al.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Pixels
from vidbw.kernels import kernel
from vidbw.solvers import Energy, min_cut
from vidbw.tracking.segmentation.imaging import as_bytes, blurred, resized
from vidbw.tracking.segmentation.scene import CELL

_SEAM = 0.5
_WORST_SEAM = 8.0


class Montage:
    """Distances between pictures are in units of `usual`: that of two views of the same ground."""

    def __init__(self, pictures: Sequence[Pixels]) -> None:
        self._pictures = pictures
        count, (height, width) = len(pictures), pictures[0].shape[:2]
        self.grid = (-(-height // CELL), -(-width // CELL))
        self.halves = [
            resized(picture, (2 * self.grid[0], 2 * self.grid[1])) for picture in pictures
        ]
        self._apart = np.zeros((count, count, *self.grid), np.uint8)
        for first, second in zip(*np.triu_indices(count, 1), strict=True):
            gaps = resized(cv2.absdiff(self.halves[first], self.halves[second]), self.grid)
            distance = blurred(cv2.transform(gaps, np.full((1, 3), 2 / 3)), 3)
            self._apart[first, second] = self._apart[second, first] = distance
        self.usual = self._usual_distance()
        self.support = np.zeros((count, *self.grid), np.float32)
        """How many pictures share each picture's look, itself included."""
        _count_support(self._apart, self.usual, self.support)
        self.costs = -np.log(self.support)
        """What it costs to take each cell from each picture; add to it, then `choose`."""
        self.choice = np.zeros(self.grid, np.intp)

    def choose(self, sweeps: int) -> None:
        pull, links = np.empty(self.grid, np.float32), np.zeros((4, *self.grid), np.float32)
        for index in [*range(len(self.costs))] * sweeps:
            _expansion(self._apart, self.usual, self.costs, self.choice, index, pull, links)
            self.choice[min_cut(Energy(pull, links))] = index

    def distances_to(self, index: int) -> Floats:
        distances: Floats = self._apart[index] / self.usual
        return distances

    def distances_to_choice(self) -> Floats:
        distances: Floats = (
            np.take_along_axis(self._apart, self.choice[None, None], 0)[0] / self.usual
        )
        return distances

    def picture(self) -> Pixels:
        """The mean, in each cell, of the pictures that look like the chosen one."""
        size = self._pictures[0].shape
        weights = 1 / (1 + np.square(self.distances_to_choice() / 1.5) ** 3)
        weights /= weights.sum(axis=0)
        total = np.zeros(size, np.float32)
        for picture, weight in zip(self._pictures, weights, strict=True):
            _add_weighted(picture, resized(weight, size), total)
        return as_bytes(total)

    def _usual_distance(self) -> Floats:
        count = len(self._apart)
        if count < 4:
            return np.full(self.grid, 6, np.float32)
        pairs = np.ascontiguousarray(self._apart[np.triu_indices(count, 1)].transpose(1, 2, 0))
        ranked = np.sort(pairs, kind="stable")
        # The nearest few pairs still show the ground where it is hidden most of the time.
        low = ranked[..., pairs.shape[2] // 40].astype(np.float32)
        floor = np.float32(np.median(ranked[..., pairs.shape[2] // 8]))
        return np.maximum(blurred(low, 3), floor) + np.float32(1.5)


@kernel
def _count_support(apart: NDArray[np.uint8], usual: Floats, support: Floats) -> None:
    count, height, width = support.shape
    for first in range(count):
        for second in range(count):
            # Someone who lingers is in neighbouring pictures; the ground comes back later.
            vote = np.float32(0.5 if 0 < abs(first - second) <= 2 else 1)
            for y in range(height):
                for x in range(width):
                    distance = np.float32(apart[first, second, y, x]) / usual[y, x]
                    distance *= distance
                    support[first, y, x] += vote / (np.float32(1) + distance * distance)


@kernel
def _expansion(
    apart: NDArray[np.uint8],
    usual: Floats,
    costs: Floats,
    choice: NDArray[np.intp],
    offer: int,
    pull: Floats,
    links: Floats,
) -> None:
    """Fill in the energy whose True cells switch to the picture on offer."""
    height, width = choice.shape
    for y in range(height):
        for x in range(width):
            pull[y, x] = costs[choice[y, x], y, x] - costs[offer, y, x] - 0.01
    for y in range(height):
        for x in range(width):
            for down in range(2):
                v, u = y + down, x + 1 - down
                if v < height and u < width:
                    here, there = choice[y, x], choice[v, u]
                    unit = usual[y, x] + usual[v, u]
                    neither = _seam(apart[here, there, y, x], apart[here, there, v, u], unit)
                    first = _seam(apart[offer, there, y, x], apart[offer, there, v, u], unit)
                    second = _seam(apart[offer, here, y, x], apart[offer, here, v, u], unit)
                    link = max(first + second - neither, 0) / 2
                    links[2 * down, y, x] = link
                    pull[y, x] += neither + link - first
                    pull[v, u] += neither + link - second


@kernel
def _seam(here: int, there: int, unit: float) -> float:
    return _SEAM * min(max((float(here) + float(there)) / unit - 1, 0), _WORST_SEAM)


@kernel
def _add_weighted(picture: Pixels, weight: Floats, total: Floats) -> None:
    for y in range(weight.shape[0]):
        for x in range(weight.shape[1]):
            for channel in range(3):
                total[y, x, channel] += weight[y, x] * picture[y, x, channel]
