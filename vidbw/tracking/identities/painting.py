"""Share a frame's foreground pixels out among its objects."""

from collections.abc import Container, Mapping

import cv2
import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.outlines import Ids
from vidbw.tracking.identities.colour_grid import BACKGROUND, ColourGrid
from vidbw.tracking.identities.layers import Sprite, Stack
from vidbw.tracking.identities.shapes import Box

REACH = 0.6
"""A loose piece joins an object within this many of its sizes."""


def paint(
    mask: Mask,
    cells: ColourGrid,
    step: int,
    occlusion: Floats,
    seen: Mapping[int, Sprite],
    unseen: Mapping[int, Sprite],
    bounded: Container[int],
) -> tuple[Ids, dict[int, Box]]:
    """Return the picture of ids, and the extent of each id in it.

    Each connected piece goes to the objects on it. Unseen ones only get what is left over.
    The boxes of `bounded` ones hold all their limbs, so they get nothing far outside.
    """
    extents: dict[int, Box] = {}
    ids = np.zeros(mask.shape, np.int32)
    touched = (cells != BACKGROUND).view(np.uint8)
    borders, _ = cv2.findContours(touched, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for border in borders:
        left, top, width, height = cv2.boundingRect(border)
        piece = Box.at(left, top, width, height)
        owners = _on(piece, seen) or _on(piece, unseen) or _nearest(piece, seen)
        if not owners:
            continue
        inside = np.zeros((height, width), np.uint8)
        cv2.drawContours(inside, [border], 0, (1,), cv2.FILLED, offset=(-left, -top))
        window = np.s_[top * step : (top + height) * step, left * step : (left + width) * step]
        rows, columns = mask[window].shape
        enlarged = cv2.resize(inside, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
        pixels = mask[window] & (enlarged[:rows, :columns] > 0)
        parts = [pixels]
        if len(owners) > 1:
            shares = Stack(cells, occlusion, list(owners.values())).shares(left, top, width, height)
            blur = max(0.8, 0.05 * min(layer.box.size for layer in owners.values()))
            parts = _divided(pixels, shares * (inside / shares.sum(axis=0)), blur, step)
        for name, part in zip(owners, parts, strict=True):
            if name in bounded:
                _trim(part, owners[name].box.scaled(step), left * step, top * step)
            x, y, across, down = cv2.boundingRect(part.view(np.uint8))
            if across:
                np.copyto(ids[window], name, where=part)
                extent = Box.at(left * step + x, top * step + y, across, down)
                extents[name] = Box.around([extent, extents.get(name, extent)])
    return ids, extents


def _trim(part: Mask, box: Box, left: int, top: int) -> None:
    """Clear what lies well outside a box, in a mask whose corner is at `left` and `top`."""
    part[:, abs(np.arange(part.shape[1]) + left - box.x) > box.width / 2 + 0.25 * box.size] = False
    part[abs(np.arange(part.shape[0]) + top - box.y) > box.height / 2 + 0.1 * box.size] = False


def _divided(pixels: Mask, shares: Floats, blur: float, step: int) -> list[Mask]:
    """Each pixel goes to the largest share, smoothed so that the borders are clean curves."""
    rows, columns = pixels.shape
    best = np.full(pixels.shape, -1, np.float32)
    winner = np.zeros(pixels.shape, np.uint8)
    for index, share in enumerate(shares):
        coarse = cv2.GaussianBlur(share, (0, 0), blur)
        fine = cv2.resize(coarse, None, fx=step, fy=step)[:rows, :columns]
        winner[fine > best] = index
        np.maximum(best, fine, out=best)
    return [pixels & (winner == index) for index in range(len(shares))]


def _on(piece: Box, layers: Mapping[int, Sprite]) -> dict[int, Sprite]:
    return {
        name: layer
        for name, layer in layers.items()
        if piece.shared_area(layer.box) > 0.15 * min(piece.size, layer.box.size) ** 2
    }


def _nearest(piece: Box, layers: Mapping[int, Sprite]) -> dict[int, Sprite]:
    def gap(name: int) -> float:
        return piece.gap(layers[name].box) / layers[name].box.size

    name = min(layers, key=gap, default=None)
    return {name: layers[name]} if name is not None and gap(name) < REACH else {}
