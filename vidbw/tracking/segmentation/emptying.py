"""Find the empty scene in frames that are never empty.

The ground repeats itself exactly and people do not, so each cell takes the look that most frames
share. The outlines, and the edges around what differs, overrule that where someone lingers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Pixels
from vidbw.kernels import kernel
from vidbw.tracking.segmentation.ghosts import presence
from vidbw.tracking.segmentation.imaging import (
    as_bytes,
    blurred,
    closed,
    difference,
    filled_in,
    grown,
    opened,
    pieces,
    resized,
    resized_mask,
)
from vidbw.tracking.segmentation.scene import CELL, NOISE_FLOOR, Scene, measure_changes

_AGREEMENT = 3.0  # times the usual distance between two views of the ground


@dataclass(frozen=True, slots=True)
class Survey:
    scene: Scene
    busy: list[Mask]
    """For each picture, roughly where something is in front of the scene or shades it."""


def survey(pictures: Sequence[Pixels], outlined: Sequence[Mask]) -> Survey:
    """Survey steadied pictures in one light, of which the first ones have the given outlines."""
    size = pictures[0].shape[:2]
    votes = _Votes(pictures)
    for index, mask in enumerate(outlined):
        votes.rule_out(index, grown(resized(mask.astype(np.float32), votes.grid) > 0, 0))
    empty = votes.average()
    others = range(len(outlined), len(pictures), max(len(pictures) // 10, 1))
    for index in (*others, *range(len(outlined))):
        vouched = outlined[index] if index < len(outlined) else None
        if votes.dispel_ghosts(index, empty, vouched):
            empty = votes.average()
    unseen = resized_mask(votes.allowed.sum(axis=0) == 0, size)
    if unseen.any() and outlined:
        unseen = grown(unseen, CELL) & grown(np.any(outlined, axis=0), 2)
    empty = as_bytes(filled_in(empty.astype(np.float32), ~unseen))
    busy = [resized_mask(cells, size) for cells in votes.busy()]
    for index, mask in enumerate(outlined):
        busy[index] |= grown(mask, 2)
    return Survey(Scene(empty, _noise(pictures, busy, empty), unseen), busy)


class _Votes:
    """Which pictures show the ground in each cell."""

    def __init__(self, pictures: Sequence[Pixels]) -> None:
        self._pictures = pictures
        count, (height, width) = len(pictures), pictures[0].shape[:2]
        self.grid = (-(-height // CELL), -(-width // CELL))
        halves = [resized(picture, (2 * self.grid[0], 2 * self.grid[1])) for picture in pictures]
        self._apart = np.zeros((count, count, *self.grid), np.uint8)
        for first, second in zip(*np.triu_indices(count, 1), strict=True):
            gaps = resized(cv2.absdiff(halves[first], halves[second]), self.grid)
            distance = blurred(cv2.transform(gaps, np.full((1, 3), 2 / 3)), 3)
            self._apart[first, second] = self._apart[second, first] = distance
        self._usual = self._usual_distance()
        self.allowed = np.ones((count, *self.grid), np.bool_)
        self._best = np.zeros(self.grid, np.intp)
        self._support = np.zeros((count, *self.grid), np.float32)
        self._elect()

    def rule_out(self, index: int, cells: Mask) -> None:
        """What this picture shows in these cells is not the ground, in any picture."""
        # On water every look is near every other, so the tolerance of the calm parts holds there.
        tolerance = _AGREEMENT * np.minimum(self._usual, np.quantile(self._usual, 0.1))
        self.allowed &= ~(cells & (self._apart[index] < tolerance))
        self._elect()

    def dispel_ghosts(self, index: int, empty: Pixels, outlined: Mask | None) -> bool:
        """Rule out the present choice wherever this picture shows it to hold a thing."""
        picture = self._pictures[index]
        tolerance = resized(self._usual, empty.shape) * (_AGREEMENT / 2) + 6
        differs = closed(opened(blurred(difference(picture, empty), 3) > tolerance, 1), 2)
        steady = resized_mask(self._support[index] > 1.5, empty.shape)
        candidates = differs if outlined is None else differs & ~grown(outlined, 3)
        ghosts = np.zeros_like(differs)
        for box, piece in pieces(candidates, 4, least_area=30):
            # The user vouches for the ground in an outlined frame, so there a doubt is enough.
            limit = 0.25 if outlined is None else 0.55
            if steady[box][piece].mean() > 0.5:
                ghosts[box] |= piece & (
                    presence(picture[box], empty[box], piece, differs[box]) < limit
                )
        if not ghosts.any():
            return False
        cells = grown(resized_mask(ghosts, self.grid), 1) & self.allowed[index]
        nearer = self._from_best() < self._apart[index]
        self.allowed &= ~(cells & nearer)
        self._elect()
        return True

    def average(self) -> Pixels:
        size = self._pictures[0].shape
        distance = self._from_best() / self._usual
        weights = (self.allowed + np.float32(1e-4)) / (1 + (distance / 1.5) ** 6)
        weights /= weights.sum(axis=0)
        total = np.zeros(size, np.float32)
        for picture, weight in zip(self._pictures, weights, strict=True):
            _add_weighted(picture, resized(weight, size), total)
        return as_bytes(total)

    def busy(self) -> list[Mask]:
        apart = (self._from_best() > _AGREEMENT * self._usual) | ~self.allowed
        return [grown(opened(cells, 1), 1) for cells in apart]

    def _from_best(self) -> NDArray[np.uint8]:
        return np.take_along_axis(self._apart, self._best[None, None], axis=0).squeeze(0)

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

    def _elect(self) -> None:
        _count_support(self._apart, self.allowed, self._usual, self._support)
        smooth = np.array([blurred(support, 3) for support in self._support])
        self._best = np.where(self.allowed, smooth, -1).argmax(axis=0)


def _noise(pictures: Sequence[Pixels], busy: Sequence[Mask], empty: Pixels) -> Floats:
    changes = np.empty((2, *empty.shape[:2]), np.float32)
    total, count = np.zeros_like(changes), np.zeros_like(changes[0])
    for picture, taken in zip(pictures, busy, strict=True):
        measure_changes(picture, empty, changes)
        total += changes * changes * ~taken
        count += ~taken
    known = count >= min(3, count.max())
    planes = [blurred(filled_in(plane / np.maximum(count, 1), known), 3) for plane in total]
    noise: Floats = np.sqrt(np.maximum(planes, 0) + NOISE_FLOOR**2)
    return noise


@kernel
def _count_support(apart: NDArray[np.uint8], allowed: Mask, usual: Floats, support: Floats) -> None:
    count, height, width = allowed.shape
    for first in range(count):
        support[first] = 0
        for second in range(count):
            for y in range(height):
                for x in range(width):
                    distance = np.float32(apart[first, second, y, x]) / usual[y, x]
                    distance *= distance
                    vote = np.float32(allowed[second, y, x])
                    support[first, y, x] += vote / (np.float32(1) + distance * distance)


@kernel
def _add_weighted(picture: Pixels, weight: Floats, total: Floats) -> None:
    for y in range(weight.shape[0]):
        for x in range(weight.shape[1]):
            for channel in range(3):
                total[y, x, channel] += weight[y, x] * picture[y, x, channel]
