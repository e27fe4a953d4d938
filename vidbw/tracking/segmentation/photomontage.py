"""Piece one image together from many, labelling each cell with the image to take it from.

The unary cost is high for an appearance that few images share, and the pairwise cost for a seam
that shows. Alpha-expansion minimises their sum, as in the photomontage of Agarwala et al.
"""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Pixels, Size
from vidbw.imaging import Array, box_blur, resize, to_uint8
from vidbw.kernels import kernel
from vidbw.solvers import Energy, min_cut
from vidbw.tracking.segmentation.background_model import CELL
from vidbw.tracking.segmentation.tuning import INITIALISATION


class Photomontage:
    """The labelling problem over aligned images. Add to `unary`, and then `solve`."""

    def __init__(self, images: Sequence[Pixels]) -> None:
        self.images = images
        self.grid = grid = Size(*(-(-side // CELL) for side in Size.of(images[0])))
        doubled = Size(2 * grid.width, 2 * grid.height)
        self.thumbnails = [resize(image, doubled, "halving") for image in images]
        self._distances = np.zeros((len(images), len(images), *grid.shape), np.uint8)
        for one, other in zip(*np.triu_indices(len(images), 1), strict=True):
            gaps = cv2.absdiff(self.thumbnails[one], self.thumbnails[other])
            distance = cv2.transform(resize(gaps, grid, "halving"), np.full((1, 3), 2 / 3))
            self._distances[one, other] = self._distances[other, one] = box_blur(distance, 1)
        self.usual_distance = self._usual_distance()
        """Between two views of the same background, in each cell: the unit of all distances."""
        self.support = np.zeros((len(images), *grid.shape), np.float32)
        """How many images share each image's appearance in each cell, itself included."""
        _count_support(self._distances, self.usual_distance, self.support)
        self.unary = -np.log(self.support)
        """(images, rows, columns): the cost of taking each cell from each image."""
        self.labels = np.zeros(grid.shape, np.intp)

    def solve(self, sweeps: int) -> Pixels:
        """Improve `labels` by `sweeps` rounds of alpha-expansion, and return the composite.

        Each of its cells is the mean of the images that look like the chosen one.
        """
        unary = np.empty(self.grid.shape, np.float32)
        pairwise = np.zeros((4, *self.grid.shape), np.float32)
        seams = self.usual_distance, INITIALISATION.seam_cost, INITIALISATION.max_seam_distance
        for alpha in [*range(len(self.images))] * sweeps:
            _expansion(self._distances, *seams, self.unary, self.labels, alpha, unary, pairwise)
            self.labels[min_cut(Energy(unary, pairwise))] = alpha
        weights = 1 / (1 + np.square(self.distances_to_chosen() / 1.5) ** 3)
        weights /= weights.sum(axis=0)
        total = np.zeros(self.images[0].shape, np.float32)
        for image, weight in zip(self.images, weights, strict=True):
            _add_weighted(image, resize(weight, Size.of(image), "halving"), total)
        return to_uint8(total)

    def chosen(self, values: Array) -> Array:
        """Return, from (images, rows, columns), each cell's value for its chosen image."""
        return cast("Array", np.take_along_axis(values, self.labels[None], 0)[0])

    def distances_to(self, index: int) -> Floats:
        """Return (images, rows, columns): how far each image is from the image `index`."""
        return cast("Floats", self._distances[index] / self.usual_distance)

    def distances_to_chosen(self) -> Floats:
        """Return (images, rows, columns): how far each image is from each cell's chosen one."""
        distances = np.take_along_axis(self._distances, self.labels[None, None], 0)[0]
        return cast("Floats", distances / self.usual_distance)

    def _usual_distance(self) -> Floats:
        count = len(self.images)
        if count < 4:
            return np.full(self.grid.shape, 6, np.float32)
        pairs = np.ascontiguousarray(self._distances[np.triu_indices(count, 1)].transpose(1, 2, 0))
        ranked = np.sort(pairs, kind="stable")
        # The nearest few pairs still show the background where it is hidden most of the time.
        low = ranked[..., pairs.shape[2] // 40].astype(np.float32)
        floor = np.float32(np.median(ranked[..., pairs.shape[2] // 8]))
        return np.maximum(box_blur(low, 1), floor) + np.float32(1.5)


@kernel
def _count_support(distances: NDArray[np.uint8], usual: Floats, support: Floats) -> None:
    count, height, width = support.shape
    for first, second in np.ndindex(count, count):
        # Someone who lingers is in neighbouring images; the background comes back later.
        vote = np.float32(0.5 if 0 < abs(first - second) <= 2 else 1)
        for y in range(height):
            for x in range(width):
                distance = np.float32(distances[first, second, y, x]) / usual[y, x]
                distance *= distance
                support[first, y, x] += vote / (np.float32(1) + distance * distance)


@kernel
def _expansion(
    distances: NDArray[np.uint8],
    usual: Floats,
    seam_cost: float,
    max_seam: float,
    costs: Floats,
    labels: NDArray[np.intp],
    alpha: int,
    unary: Floats,
    pairwise: Floats,
) -> None:
    """Fill in the binary energy whose True cells switch to the label `alpha`."""

    def seam(one: int, other: int, y: int, x: int, v: int, u: int) -> float:
        total = float(distances[one, other, y, x]) + float(distances[one, other, v, u])
        return seam_cost * min(max(total / float(usual[y, x] + usual[v, u]) - 1, 0), max_seam)

    height, width = labels.shape
    for y, x in np.ndindex(height, width):
        unary[y, x] = costs[labels[y, x], y, x] - costs[alpha, y, x] - 0.01
    for y, x, down in np.ndindex(height, width, 2):
        v, u = y + down, x + 1 - down
        if v < height and u < width:
            # The seam to the east or south, if neither cell switches, or only the first or second.
            here, there = int(labels[y, x]), int(labels[v, u])
            neither = seam(here, there, y, x, v, u)
            first, second = seam(alpha, there, y, x, v, u), seam(alpha, here, y, x, v, u)
            pairwise[2 * down, y, x] = weight = max(first + second - neither, 0) / 2
            unary[y, x] += neither + weight - first
            unary[v, u] += neither + weight - second


@kernel
def _add_weighted(image: Pixels, weight: Floats, total: Floats) -> None:
    for y in range(weight.shape[0]):
        for x in range(weight.shape[1]):
            for channel in range(3):
                total[y, x, channel] += weight[y, x] * image[y, x, channel]
