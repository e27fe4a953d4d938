"""Lift objects, with their shadows, out of a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.tracking.segmentation.imaging import (
    LUMA,
    Box,
    blurred,
    filled_in,
    grown,
    opened,
    pieces,
    shrunk,
    softened,
    thickness,
)
from vidbw.tracking.segmentation.scene import Scene

_MOST_CUTOUTS = 12
_STRANGE = 0.4  # the share of a piece that looks unlike any shadow
_BODY = 0.4


@dataclass(frozen=True, slots=True)
class Cutout:
    """An object, in a box that is wide enough for its shadow."""

    colours: Floats
    mask: Mask
    shade: Floats
    """What its shadow and reflection multiply the ground by."""
    depth: Floats | None
    """How much of each channel the core of its shadow takes away, if it has one."""


def cut_out(pixels: Pixels, objects: Mask, shadows: Mask, scene: Scene) -> list[Cutout]:
    """Cut out the larger objects, each with the `shadows` that lie nearer to it than to others."""
    found = sorted(
        pieces(objects, least_area=max(objects.sum() / 50, 6)), key=lambda found: -found[1].sum()
    )
    if not found:
        return []
    _, nearest = cv2.distanceTransformWithLabels((~objects).view(np.uint8), cv2.DIST_L2, 3)
    taken, rims = shadows | objects, grown(objects, 2)
    cutouts = []
    for box, piece in found[:_MOST_CUTOUTS]:
        own = nearest == nearest[box][piece][0]
        left, top, width, height = cv2.boundingRect((own & taken).view(np.uint8))
        wide = np.s_[max(top - 4, 0) : top + height + 4, max(left - 4, 0) : left + width + 4]
        mask = own[wide] & objects[wide]
        ratio = np.where(shadows[wide][..., None], _ratio(pixels, scene, wide), 1)
        dark = 1 - ratio[own[wide] & ~rims[wide]]
        dark = dark[dark @ LUMA > 0.15]
        depth = np.quantile(dark, 0.7, axis=0) if len(dark) > 0.1 * piece.sum() else None
        share = softened(own[wide].astype(np.float32), 1.5)[..., None]
        shade = 1 + share * (filled_in(ratio.clip(0.1, 1.3), ~rims[wide]) - 1)
        cutouts.append(Cutout(filled_in(pixels[wide].astype(np.float32), mask), mask, shade, depth))
    return cutouts


def shadows_and_strangers(
    pixels: Pixels, objects: Mask, busy: Mask, scene: Scene
) -> tuple[Mask, Mask]:
    """Split what else differs from the scene into the objects' shadows and unmarked things."""
    shadows, strangers = np.zeros_like(busy), np.zeros_like(busy)
    for box, area in pieces(busy):
        ratio = _ratio(pixels, scene, box)
        gain = ratio @ LUMA
        tint = np.abs(blurred(ratio - gain[..., None], 3)) @ np.ones(3, np.float32)
        roughness = blurred(np.abs(gain - blurred(gain, 5)), 3)
        unlike_shadow = (gain < 0.25) | (gain > 1.2) | (tint > 0.25) | (roughness > 0.15 * gain)
        strong = (np.abs(blurred(gain, 3) - 1) > 0.25) | (tint > 0.25)
        # Next to an object, a thin shadow is all edges and looks rough; a person has a body.
        least = _BODY * thickness(objects[box] & area)
        for part, piece in pieces(opened(strong & area & ~grown(objects[box], 3), 1), 6):
            core = shrunk(piece, 2) if thickness(piece) > 7 else shrunk(piece, 1)
            touches = (grown(piece, 3) & grown(objects[box][part], 3)).any()
            if not touches or (
                thickness(piece) > least and unlike_shadow[part][core].mean() > _STRANGE
            ):
                strangers[box][part] |= grown(piece, 4)
        if least:
            shadows[box] |= area
    strangers &= ~objects
    return shadows & ~strangers, strangers


def _ratio(pixels: Pixels, scene: Scene, box: Box) -> Floats:
    return (pixels[box] + np.float32(4)) / (scene.pixels[box] + np.float32(4))
