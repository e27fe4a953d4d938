"""Share a frame's foreground pixels out among its objects."""

from collections.abc import Mapping

import cv2
import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.outlines import Ids
from vidbw.tracking.identities.cells import GROUND, Cells
from vidbw.tracking.identities.layers import Layer, Stack
from vidbw.tracking.identities.shapes import Box

REACH = 0.6
"""A loose piece joins an object within this many of its sizes."""


def paint(
    mask: Mask,
    cells: Cells,
    step: int,
    misses: Floats,
    seen: Mapping[int, Layer],
    unseen: Mapping[int, Layer],
) -> Ids:
    """Each connected piece goes to the objects on it. Unseen ones only get what is left over."""
    ids = np.zeros(mask.shape, np.int32)
    touched = (cells != GROUND).view(np.uint8)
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
        if len(owners) == 1:
            ids[window][pixels] = next(iter(owners))
            continue
        shares = Stack(cells, misses, list(owners.values())).shares(left, top, width, height)
        shares *= inside / shares.sum(axis=0)
        blur = max(0.8, 0.05 * min(layer.box.size for layer in owners.values()))
        smooth = [
            cv2.resize(cv2.GaussianBlur(share, (0, 0), blur), None, fx=step, fy=step)[
                :rows, :columns
            ][pixels]
            for share in shares
        ]
        ids[window][pixels] = np.array(list(owners))[np.argmax(smooth, axis=0)]
    return ids


def _on(piece: Box, layers: Mapping[int, Layer]) -> dict[int, Layer]:
    return {
        name: layer
        for name, layer in layers.items()
        if piece.shared_area(layer.box) > 0.15 * min(piece.size, layer.box.size) ** 2
    }


def _nearest(piece: Box, layers: Mapping[int, Layer]) -> dict[int, Layer]:
    def gap(name: int) -> float:
        return piece.gap(layers[name].box) / layers[name].box.size

    name = min(layers, key=gap, default=None)
    return {name: layers[name]} if name is not None and gap(name) < REACH else {}
