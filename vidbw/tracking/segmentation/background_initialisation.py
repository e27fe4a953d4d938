"""Initialise the background model from frames that may never be empty.

The background repeats itself exactly and people do not, so each cell prefers the appearance that
most frames share. The outlines and a test for ghosts overrule that where someone lingers.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vidbw import imaging
from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import (
    box_blur,
    colour_difference,
    dilate,
    inpaint,
    opening,
    resize,
    resize_mask,
    thickness,
)
from vidbw.tracking.segmentation.background_model import CELL, BackgroundModel, estimate_noise
from vidbw.tracking.segmentation.ghosts import edge_ratio
from vidbw.tracking.segmentation.photomontage import Photomontage
from vidbw.tracking.segmentation.tuning import INITIALISATION


def initialise_background(
    images: Sequence[Pixels], outlined: Sequence[Mask]
) -> tuple[BackgroundModel, list[Mask]]:
    """Build the model from aligned images, of which the first ones have the `outlined` masks.

    Return it with a change mask for each image: roughly where objects or their shadows are.
    """
    size = Size.of(images[0])
    montage = Photomontage(images)
    likeness = np.zeros_like(montage.unary)
    for index, mask in enumerate(outlined):
        likeness = np.maximum(likeness, _add_outline_costs(montage, index, mask))
    montage.labels = montage.unary.argmin(axis=0)
    background = montage.solve(sweeps=2)
    for _ in range(INITIALISATION.ghost_rounds):
        if not _add_ghost_costs(montage, background, outlined):
            break
        background = montage.solve(sweeps=1)

    alike = resize(montage.chosen(likeness), size, "halving") > 0.5
    unobserved, occluders = np.zeros(size.shape, np.bool_), images[0].copy()
    is_usual = montage.chosen(montage.support) > INITIALISATION.usual_share * len(images)
    for index, (image, mask) in enumerate(zip(images, outlined, strict=False)):
        differs = montage.chosen(montage.distances_to(index)) > INITIALISATION.match_distance
        shown = resize_mask(is_usual & differs, size)
        hidden = _stationary_objects(image, background, alike, shown, mask) & ~unobserved
        # Around someone who sways, only the outlined image is known to be clear.
        around = dilate(hidden, 2 * CELL) & ~dilate(mask, 3) & ~unobserved
        background[around] = image[around]
        occluders[hidden] = image[hidden]
        unobserved |= hidden
    background = imaging.to_uint8(inpaint(background.astype(np.float32), ~unobserved))

    differing = montage.distances_to_chosen() > INITIALISATION.match_distance
    changes = [resize_mask(dilate(opening(cells, 1), 1), size) | unobserved for cells in differing]
    for index, mask in enumerate(outlined):
        changes[index] |= dilate(mask, 2)
    noise = estimate_noise(images, changes, background)
    return BackgroundModel(background, noise, unobserved, occluders), changes


def _add_outline_costs(montage: Photomontage, index: int, mask: Mask) -> Floats:
    """Add an outlined image's evidence to the unary costs.

    Return how much each cell of each image has the colours of an outlined object, from 0 to 1.
    """
    thumbnails = montage.thumbnails
    objects = resize_mask(mask, Size.of(thumbnails[0]))
    likeness = np.zeros((len(thumbnails), *objects.shape), np.float32)
    for roi, part in imaging.connected_components(objects, 12):
        bins = (np.array([image[roi] for image in thumbnails]) >> 4) @ np.array([256, 16, 1])
        inside, around = (
            np.bincount(bins[index][area], minlength=4096) / max(area.sum(), 1) + 1e-4
            for area in (part, ~dilate(objects[roi], 1) & dilate(part, 8))
        )
        near, by_colour = dilate(part, 6), (inside - around) / (inside + around + 2e-3)
        likeness[:, *roi][:, near] = by_colour[bins[:, near]]
    likeness = np.array([resize(plane, montage.grid, "halving") for plane in likeness]).clip(0, 1)
    covered = resize(cv2.blur(mask.astype(np.float32), (CELL, CELL)), montage.grid, "halving")
    similarity = 1 / (1 + np.square(montage.distances_to(index) / 2) ** 2)
    montage.unary += INITIALISATION.outlined_object_cost * (likeness + similarity * covered) / 2
    # Near the objects, the outlined image has their shadows.
    clear = ~dilate(covered > 0, 2 + int(thickness(mask) / CELL))
    montage.unary += INITIALISATION.outlined_background_cost * (1 - similarity) * clear
    return likeness


def _add_ghost_costs(montage: Photomontage, background: Pixels, outlined: Sequence[Mask]) -> bool:
    """Where two images, or an outlined one, show a ghost, penalise every appearance but theirs.

    Return whether that touches enough of the chosen cells to solve again.
    """
    usual = resize(montage.usual_distance, Size.of(background), "halving")
    tolerance = usual * (INITIALISATION.match_distance / 2) + 6
    votes = np.zeros(montage.grid.shape, np.intp)
    near = np.minimum(montage.distances_to_chosen() / 2, INITIALISATION.match_distance)
    exempt = np.zeros(near.shape, np.bool_)
    for index, image in enumerate(montage.images):
        differs = box_blur(colour_difference(image, background), 1) > tolerance
        differs = imaging.closing(opening(differs, 1), 2)
        is_outlined = index < len(outlined)
        candidates = differs & ~dilate(outlined[index], 3) if is_outlined else differs
        limit = (
            INITIALISATION.outlined_ghost_edge_ratio
            if is_outlined
            else INITIALISATION.ghost_edge_ratio
        )
        ghosts = np.zeros_like(differs)
        is_shared = montage.support[index] > INITIALISATION.ghost_min_support
        shared = resize(is_shared.view(np.uint8), Size.of(image), "nearest")
        for roi, part in imaging.connected_components(candidates, 6, min_area=30):
            # Most differences are passers-by, whom no other image shows in the same place.
            if shared[roi][part].mean() < INITIALISATION.ghost_shared_area:
                continue
            if edge_ratio(image[roi], background[roi], part, differs[roi]) < limit:
                ghosts[roi] |= part
        if ghosts.any():
            cells = dilate(resize_mask(ghosts, montage.grid), 1) & is_shared
            votes += cells * (1 + is_outlined)
            exempt |= cells & (montage.distances_to(index) < near)
    penalised = (votes >= 2) & ~exempt
    montage.unary += np.float32(INITIALISATION.ghost_cost) * penalised
    return bool(montage.chosen(penalised).sum() > 3)


def _stationary_objects(
    image: Pixels, background: Pixels, alike: Mask, shown: Mask, objects: Mask
) -> Mask:
    """The outlined objects, or parts of them, that even the best montage still holds.

    `alike` is where the montage has the colours of an outlined object. `shown` is where many
    images agree on something else than `image` has, however like the object that may be.
    """
    stationary = np.zeros_like(objects)
    for roi, part in imaging.connected_components(objects, 2 * CELL):
        pixels = image[roi]
        guess = imaging.to_uint8(inpaint(pixels.astype(np.float32), ~dilate(objects[roi], 2)))
        kept = colour_difference(pixels, background[roi]) < 0.5 * colour_difference(pixels, guess)
        share = alike[roi][part].mean()
        if (
            share > INITIALISATION.stationary_colour_share
            or (kept & ~shown[roi])[part].mean() > INITIALISATION.stationary_share
        ):
            stationary[roi] |= dilate(part, 3)
        elif share > INITIALISATION.part_stationary_colour_share:
            held = opening(alike[roi] & part & ~shown[roi], 2)
            stationary[roi] |= dilate(part, 3) & dilate(held, 2 * CELL)
    return stationary
