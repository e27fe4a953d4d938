"""Carry the background over a change that no tone curve undoes: a lamp, or the night mode.

Such a change keeps the scene's texture, which tells it from a large object. The new background is
the frame itself. Behind the objects it is predicted from the old one, by local linear regression.
"""

from collections.abc import Sequence

import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import (
    LUMA,
    as_grey,
    box_blur,
    connected_components,
    dilate,
    erode,
    gaussian,
    resize,
    resize_mask,
    to_uint8,
)
from vidbw.tracking.segmentation.sizing import limit_area
from vidbw.tracking.segmentation.tuning import RELIGHTING


class TextureComparison:
    """Where a frame has the texture of the background, in whatever light."""

    def __init__(self, pixels: Pixels, background: Pixels) -> None:
        self._size = limit_area(Size.of(background), RELIGHTING.area)
        now, before = (
            np.log(resize(as_grey(image), self._size, "area") + np.float32(8))
            for image in (pixels, background)
        )
        texture, old_texture = (grey - box_blur(grey, 2) for grey in (now, before))
        energy, old_energy = box_blur(texture**2, 2), box_blur(old_texture**2, 2)
        self._textured = energy + old_energy > RELIGHTING.min_texture**2
        product = box_blur(texture * old_texture, 2)
        # Without the floor, the rounding errors of a blank area would correlate half the time.
        norm = np.sqrt(np.abs(energy * old_energy)) + (RELIGHTING.min_texture / 4) ** 2
        self._kept = product > RELIGHTING.min_correlation * norm

    def is_relit(self, changed: Mask) -> bool:
        """Return whether most of the texture under the mask is still the background's."""
        judged = resize_mask(changed, self._size) & self._textured
        return bool(judged.sum() > 100 and self._kept[judged].mean() > 0.5)

    def objects(self, foreground: Mask) -> Mask:
        """Return the foreground less the areas that have only been relit."""
        share = box_blur((self._kept & self._textured).astype(np.float32), 2)
        relit = resize_mask(
            share > 0.5 * box_blur(self._textured.astype(np.float32), 2), Size.of(foreground)
        )
        objects = np.zeros_like(foreground)
        for roi, part in connected_components(foreground, 1):
            core = erode(part, 1)
            is_relit = relit[roi][core if core.any() else part].mean() > 0.7
            objects[roi] |= part & ~relit[roi] if is_relit else part
        return objects


def match_exposure(pixels: Pixels, background: Pixels) -> Pixels:
    """Return the frame about as bright as the background, at which the classifier was trained."""
    seen, target = pixels[::4, ::4], background[::4, ::4]
    gain = (target @ LUMA).mean() / ((seen @ LUMA).mean() + 1)
    headroom = 250 / (np.quantile(seen, 0.99) + 1)
    return to_uint8(pixels * np.float32(max(min(gain, headroom), 1)))


def predict_background(pixels: Pixels, guides: Sequence[Pixels], hidden: Mask) -> Pixels:
    """Return the frame without its objects, as a smoothly varying linear function of the `guides`.

    They show the empty scene in other light. Nothing is fitted under `hidden`, and other objects
    are left out as outliers, by iteratively reweighted least squares.
    """
    size, block = Size.of(pixels), RELIGHTING.block
    grid = Size(*(max(side // block, 1) for side in limit_area(size, RELIGHTING.area)))
    small = Size(grid.width * block, grid.height * block)
    ones = np.ones((*size.shape, 1), np.float32)
    terms = np.dstack([ones, *(guide / np.float32(128) for guide in guides)])
    count = terms.shape[2]

    def in_blocks(image: Floats) -> Floats:
        planes = np.dstack([resize(plane, small, "area") for plane in image.transpose(2, 0, 1)])
        blocks = planes.reshape(grid.height, block, grid.width, block, -1).swapaxes(1, 2)
        return blocks.reshape(*grid.shape, block * block, -1)

    inputs, seen = in_blocks(terms), in_blocks(pixels.astype(np.float32))
    clear = in_blocks(ones * ~dilate(hidden, 1)[..., None]) > 0.99
    both, weight = np.concatenate([inputs, seen], axis=3), clear.astype(np.float32) + 1e-6
    for _ in range(4):
        sums = ((inputs * weight).swapaxes(2, 3) @ both).reshape(*grid.shape, -1)
        # A little of the whole frame's fit carries over blocks that are wholly hidden.
        sums = gaussian(sums, 0.8) + 0.002 * sums.mean(axis=(0, 1))
        moments = sums.reshape(*grid.shape, count, -1).astype(float)
        normal = moments[..., :count] + 1e-4 * moments[..., :1, :1] * np.eye(count)
        coefficients = np.linalg.solve(normal, moments[..., count:]).astype(np.float32)
        error = np.abs(seen - inputs @ coefficients).mean(axis=3, keepdims=True)
        weight = clear / (1 + np.square(error / (4 * np.median(error) + 2))) ** 2 + 1e-6
    result = np.zeros(pixels.shape, np.float32)
    for index in range(count):
        plane = np.ascontiguousarray(coefficients[:, :, index])
        result += resize(plane, size, "bilinear") * terms[..., index, None]
    return to_uint8(result)
