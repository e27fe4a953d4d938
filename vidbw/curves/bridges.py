"""Tie the islands of a stencil's core to its frame with short, straight bridges."""

from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects
from scipy.sparse import coo_array
from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

from vidbw.curves.drawing import Points
from vidbw.curves.tuning import TUNING
from vidbw.frames import Doubles, Floats, Indices, Mask
from vidbw.imaging import area_opening, label_components
from vidbw.kernels import kernel

Pieces: TypeAlias = NDArray[np.int32]
"""A picture of piece numbers, from 1. The rest is 0."""


class _Crossings(NamedTuple):
    """Where bridges could go, shortest first. Each is listed from both of its ends."""

    island: Indices
    other: Indices
    start: Points
    end: Points
    cost: Doubles
    """Length, and a little more for a slant."""


def join_islands(core: Mask, depth: Floats, radius: float) -> Mask:
    """Return the core with bridges drawn in, less the islands that are not worth a bridge.

    A large part that hangs by a neck counts as an island. `depth` is the paper's distance from the
    ink, and `radius` half the width that a bridge will have. The frame is the top left piece.
    """
    neck = TUNING.firm_neck * radius
    pieces = _split_at_necks(core, area_opening(depth >= neck, (2 * neck) ** 2))
    core, count = pieces > 0, int(pieces.max()) + 1
    if count <= 2:
        return core
    crossings = _find_crossings(core, pieces)
    order, parent, holding = _spanning_tree(crossings, count, int(pieces[0, 0]))
    sides = [(y.stop - y.start, x.stop - x.start) for y, x in find_objects(pieces)]
    extent = np.hypot(*np.transpose([(0, 0), *sides]))
    area = np.bincount(pieces.ravel()) + 2 * radius * extent + 2 * radius**2

    # Leaves first: an island stays if it and all that it carries outweigh its bridge.
    kept, carried = np.zeros(count, np.bool_), np.ones(count, np.int64)
    gap = np.abs(crossings.end - crossings.start)[holding] - 2 * radius
    for island in order[:0:-1]:
        carried[parent[island]] += carried[island]
        kept[island] = area[island] >= 2 * radius * gap[island]
        if kept[island]:
            area[parent[island]] += area[island]
    kept[order[0]] = True
    for island in order[1:]:
        kept[island] &= kept[parent[island]]

    islands = order[1:][kept[order[1:]]]
    bridges = list(holding[islands])
    rank = np.zeros(count, np.int64)
    rank[order] = np.arange(len(order))
    # What hangs from an island cannot hold it. In depth-first order, that follows the island.
    later = rank[crossings.other] - rank[crossings.island]
    holds = np.flatnonzero(
        kept[crossings.other] & ((later < 0) | (later >= carried[crossings.island]))
    )
    holds = holds[np.argsort(crossings.island[holds], kind="stable")]
    firsts = np.searchsorted(crossings.island[holds], np.arange(count + 1))
    least, most = np.multiply(TUNING.overhang, 2 * radius)
    for island in islands[extent[islands] > least]:
        near = np.clip(0.55 * extent[island], least, most)
        # Three bridges stop it twisting. Only a vast island needs more.
        overhangs = [near] * 2 + [max(near, max(core.shape) / 3)] * 3
        offers = holds[firsts[island] : firsts[island + 1]]
        bridges += _braces(crossings, holding[island], offers, overhangs, radius)

    joined = kept[pieces].view(np.uint8)
    for start, end in zip(crossings.start[bridges], crossings.end[bridges], strict=True):
        cv2.line(joined, (int(start.real), int(start.imag)), (int(end.real), int(end.imag)), 1)
    return np.asarray(joined.view(np.bool_))


def _split_at_necks(core: Mask, broad: Mask) -> Pieces:
    """Give each pixel of the core to the nearest broad part, going by way of the core."""
    seeds = np.ones_like(broad)  # The frame is one part, with all that touches it.
    seeds[1:-1, 1:-1] = broad[1:-1, 1:-1]
    pieces = label_components(seeds)
    _spread(core, pieces, np.empty(np.count_nonzero(core | seeds), np.int32))
    rest = core & (pieces == 0)
    pieces[rest] = label_components(rest)[rest] + pieces.max()
    return pieces


def _find_crossings(core: Mask, pieces: Pieces) -> _Crossings:
    """Wherever two pieces are equally near, the line between their nearest points crosses ink."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~core).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    # Labels count the core's pixels in raster order, from 1.
    pixels = np.append(0, np.flatnonzero(core))
    piece_of = pieces.ravel()[pixels]
    owner = piece_of[nearest]
    across, down = owner[:, 1:] != owner[:, :-1], owner[1:] != owner[:-1]
    one = np.append(nearest[:, 1:][across], nearest[1:][down])
    two = np.append(nearest[:, :-1][across], nearest[:-1][down])
    one, two = np.append(one, two), np.append(two, one)
    start, end = (
        pixels[label] % core.shape[1] + 1j * (pixels[label] // core.shape[1])
        for label in (one, two)
    )
    span = end - start
    cost = abs(span) + TUNING.slant_cost * np.minimum(abs(span.real), abs(span.imag))
    order = np.argsort(cost, kind="stable")
    island, other = piece_of[one].astype(np.int64), piece_of[two].astype(np.int64)
    return _Crossings(island[order], other[order], start[order], end[order], cost[order])


def _spanning_tree(
    crossings: _Crossings, count: int, frame: int
) -> tuple[Indices, Indices, Indices]:
    """The pieces depth first from the frame, each one's parent, and the crossing that holds it."""
    pairs, best = np.unique(crossings.island * count + crossings.other, return_index=True)
    ends = (crossings.island[best].astype(np.int32), crossings.other[best].astype(np.int32))
    tree = minimum_spanning_tree(coo_array((crossings.cost[best], ends), shape=(count, count)))
    order, parent = depth_first_order(tree, frame, directed=False)
    islands = order[1:].astype(np.int64)
    holding = np.zeros(count, np.int64)
    holding[islands] = best[np.searchsorted(pairs, islands * count + parent[islands])]
    return order, parent, holding


def _braces(
    crossings: _Crossings, first: int, offers: Indices, overhangs: list[float], radius: float
) -> list[int]:
    """Short bridges, far from `first` and each other, while some border is an overhang from all."""
    border, cost = crossings.start[offers], crossings.cost[offers] + 2 * radius
    loose = np.abs(border - crossings.start[first])
    braces: list[int] = []
    for overhang in overhangs:
        # A bridge that is long beside the overhang that it ends is unsightly, and holds little.
        longest = loose / 3 if braces else loose
        useful = np.flatnonzero((loose > overhang) & (cost < longest))
        if not len(useful):
            break
        best = useful[np.argmin(cost[useful] / loose[useful])]
        braces.append(offers[best])
        loose = np.minimum(loose, np.abs(border - border[best]))
    return braces


@kernel
def _spread(core: Mask, pieces: Pieces, queue: NDArray[np.int32]) -> None:
    height, width = core.shape
    done = end = 0
    for y in range(height):
        for x in range(width):
            if pieces[y, x]:
                queue[end] = y * width + x
                end += 1
    while done < end:
        y, x = queue[done] // width, queue[done] % width
        done += 1
        for row in range(max(0, y - 1), min(height, y + 2)):
            for column in range(max(0, x - 1), min(width, x + 2)):
                if core[row, column] and not pieces[row, column]:
                    pieces[row, column] = pieces[y, x]
                    queue[end] = row * width + column
                    end += 1
