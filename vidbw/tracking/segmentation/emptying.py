"""Find the empty scene in frames that are never empty.

The ground repeats itself exactly and people do not, so each cell leans to the look that most
frames share. The outlines, and the edges around what differs, overrule that where someone lingers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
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
    thickness,
)
from vidbw.tracking.segmentation.montage import Montage
from vidbw.tracking.segmentation.scene import CELL, NOISE_FLOOR, Scene, measure_changes

_AGREEMENT = 3.0  # times the usual distance between two views of the ground
_STEADY = 1.3  # votes, a picture's own included
_ROUNDS = 2

# Costs, on the scale of the log of a look's votes.
_UNLIKE_OUTLINED_GROUND = 1.0
_LIKE_OUTLINED_OBJECT = 4.0
_GHOST = 4.0


@dataclass(frozen=True, slots=True)
class Survey:
    scene: Scene
    busy: list[Mask]
    """For each picture, roughly where something is in front of the scene or shades it."""


def survey(pictures: Sequence[Pixels], outlined: Sequence[Mask]) -> Survey:
    """Survey steadied pictures in one light, of which the first ones have the given outlines."""
    size = pictures[0].shape[:2]
    montage = Montage(pictures)
    likeness = np.zeros_like(montage.costs)
    for index, mask in enumerate(outlined):
        likeness = np.maximum(likeness, _heed_outline(montage, index, mask))
    montage.choice = montage.costs.argmin(axis=0)
    montage.choose(2)
    empty = montage.picture()
    for _ in range(_ROUNDS):
        if not _dispel_ghosts(montage, empty, pictures, outlined):
            break
        montage.choose(1)
        empty = montage.picture()

    stuck = np.take_along_axis(likeness, montage.choice[None], 0)[0]
    unseen, cover = np.zeros(size, np.bool_), pictures[0].copy()
    for picture, mask in zip(pictures, outlined, strict=False):
        hidden = _never_left(picture, empty, resized(stuck, size), mask) & ~unseen
        # Around someone who sways, only the outlined picture is known to be clear.
        around = grown(hidden, 2 * CELL) & ~grown(mask, 3) & ~unseen
        empty[around] = picture[around]
        cover[hidden] = picture[hidden]
        unseen |= hidden
    empty = as_bytes(filled_in(empty.astype(np.float32), ~unseen))
    apart = montage.distances_to_choice() > _AGREEMENT
    busy = [resized_mask(grown(opened(cells, 1), 1), size) | unseen for cells in apart]
    for index, mask in enumerate(outlined):
        busy[index] |= grown(mask, 2)
    return Survey(Scene(empty, _noise(pictures, busy, empty), unseen, cover), busy)


def _heed_outline(montage: Montage, index: int, mask: Mask) -> Floats:
    """Add what an outlined picture tells to the costs; return each cell's likeness to objects."""
    halves = montage.halves
    objects = resized_mask(mask, halves[0].shape)
    likeness = np.zeros((len(halves), *objects.shape), np.float32)
    for box, piece in pieces(objects, 12):
        colours = np.array([half[box] for half in halves]) >> 4
        bins = colours @ np.array([256, 16, 1])
        ground = ~grown(objects[box], 1) & grown(piece, 8)
        inside, around = (
            np.bincount(bins[index][part], minlength=4096) / max(part.sum(), 1) + 1e-4
            for part in (piece, ground)
        )
        near = grown(piece, 6)
        likeness[:, box[0], box[1]][:, near] = ((inside - around) / (inside + around + 2e-3))[
            bins[:, near]
        ]
    likeness = np.array([resized(plane, montage.grid) for plane in likeness]).clip(0, 1)
    covered = resized(blurred(mask.astype(np.float32), CELL), montage.grid)
    alike = 1 / (1 + np.square(montage.distances_to(index) / 2) ** 2)
    montage.costs += _LIKE_OUTLINED_OBJECT * (likeness + alike * covered) / 2
    # Near the objects, the outlined picture has their shadows.
    clear = ~grown(covered > 0, 2 + int(thickness(mask) / CELL))
    montage.costs += _UNLIKE_OUTLINED_GROUND * (1 - alike) * clear
    return likeness


def _never_left(picture: Pixels, empty: Pixels, likeness: Floats, objects: Mask) -> Mask:
    """The outlined objects, or parts of them, that even the best montage still holds."""
    unseen = np.zeros_like(objects)
    for box, piece in pieces(objects, 2 * CELL):
        guess = as_bytes(filled_in(picture[box].astype(np.float32), ~grown(objects[box], 2)))
        kept = difference(picture[box], empty[box]) < 0.5 * difference(picture[box], guess)
        stuck = (likeness[box] > 0.5) & piece
        share = stuck.sum() / piece.sum()
        if share > 0.15 or kept[piece].mean() > 0.45:
            unseen[box] |= grown(piece, 3)
        elif share > 0.05:
            unseen[box] |= grown(piece, 3) & grown(opened(stuck, 2), 2 * CELL)
    return unseen


def _dispel_ghosts(
    montage: Montage, empty: Pixels, pictures: Sequence[Pixels], outlined: Sequence[Mask]
) -> bool:
    """Where two pictures, or an outlined one, show a ghost, charge for every look but theirs."""
    tolerance = resized(montage.usual, empty.shape) * (_AGREEMENT / 2) + 6
    votes = np.zeros(montage.grid, np.intp)
    near = np.minimum(montage.distances_to_choice() / 2, _AGREEMENT)
    cleared = np.zeros(near.shape, np.bool_)
    for index, picture in enumerate(pictures):
        differs = closed(opened(blurred(difference(picture, empty), 3) > tolerance, 1), 2)
        vouched = index < len(outlined)
        candidates = differs & ~grown(outlined[index], 3) if vouched else differs
        ghosts = np.zeros_like(differs)
        for box, piece in pieces(candidates, 6, least_area=30):
            if presence(picture[box], empty[box], piece, differs[box]) < (0.4 if vouched else 0.25):
                ghosts[box] |= piece
        if ghosts.any():
            cells = grown(resized_mask(ghosts, montage.grid), 1) & (
                montage.support[index] > _STEADY
            )
            votes += cells * (1 + vouched)
            cleared |= cells & (montage.distances_to(index) < near)
    haunted = (votes >= 2) & ~cleared
    montage.costs += np.float32(_GHOST) * haunted
    return bool(np.take_along_axis(haunted, montage.choice[None], 0).sum() > 3)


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
