"""Outline someone who is detected but has no foreground, being part of the background model."""

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import Roi, as_rgb, resize, resize_mask
from vidbw.solvers import NEIGHBOURS, Energy, min_cut
from vidbw.tracking.identities.shapes import BOX_COLUMNS, BOX_ROWS, COLUMNS, ROWS, Box

_AREA = 12_000
"""The most pixels that are cut."""
_SMOOTHNESS = 3.0


def silhouette_in(pixels: Pixels, box: Box, template: Floats) -> tuple[Roi, Mask] | None:
    """A graph cut with colour histograms, as in GrabCut, and with the template as a shape prior."""
    reach = box._replace(
        width=box.width * COLUMNS / BOX_COLUMNS, height=box.height * ROWS / BOX_ROWS
    )
    if not (inside := reach.within(Box.at(0, 0, *Size.of(pixels)))):
        return None
    left, top, width, height = map(int, inside.corner_and_size)
    roi = np.s_[top : top + height, left : left + width]
    size = Size(width, height).scaled(min((_AREA / (width * height)) ** 0.5, 1))
    image = as_rgb(resize(pixels[roi], size, "area"))
    xs = (left + (np.arange(size.width) + 0.5) * width / size.width - box.x) / box.width
    ys = (top + (np.arange(size.height) + 0.5) * height / size.height - box.y) / box.height
    places = np.meshgrid(xs * BOX_COLUMNS + (COLUMNS - 1) / 2, ys * BOX_ROWS + (ROWS - 1) / 2)
    columns, rows = (it.astype(np.float32) for it in places)
    prior = cv2.remap(template, columns, rows, cv2.INTER_LINEAR).clip(0.03, 0.97)
    prior[(abs(ys)[:, None] > 0.52) | (abs(xs) > 0.55)] = 1e-4

    bins = (np.sqrt(image / 256) * 12).astype(int) @ np.array([144, 12, 1])
    pairwise, colours = [], image.astype(np.float32)
    for offset, weight in zip(NEIGHBOURS, (1, 0.7, 1, 0.7), strict=True):
        step = np.abs(colours - np.roll(colours, np.negative(offset), (0, 1))).sum(axis=2)
        pairwise.append(weight * _SMOOTHNESS / (1 + (step / 30) ** 2))
    labels = prior > 0.5
    for _ in range(2):
        own, other = (
            (np.bincount(bins[part], minlength=12**3) + 0.5) / (part.sum() + 50)
            for part in (labels, ~labels)
        )
        unary = np.log(own / other)[bins] + np.log(prior / (1 - prior))
        labels = min_cut(Energy(unary.astype(np.float32), np.array(pairwise, np.float32)))
    return roi, resize_mask(labels, Size(width, height))
