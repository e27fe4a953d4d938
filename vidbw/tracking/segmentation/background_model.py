"""The background model, a mean and a noise level for each pixel, and a frame's residual from it.

`background_initialisation` builds the model, and `background_update` keeps it up to date.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import Roi, box_blur, closing, connected_components, dilate, inpaint
from vidbw.kernels import kernel

CELL = 4
"""The side, in pixels, of the squares in which coarse decisions are made."""

MIN_VARIANCE = np.array([4.0, 1.0], np.float32)
"""Added to the measured variance of luma and of chroma. Saved trees split on residuals in units
of the noise, so this and the definition of a residual are format, not tuning."""


@dataclass(frozen=True, slots=True)
class BackgroundModel:
    """What the camera sees when nobody is there, at the working size.

    A `BackgroundUpdater` works on a copy of its own, whose arrays it changes in place.
    """

    image: Pixels
    """The mean, rounded to bytes. The updater keeps it in floats as well."""
    noise: Floats
    """(2, height, width): the standard deviation of the luma residual and of the chroma's."""
    unobserved: Mask
    """Never seen without an object in front, so that `image` is inpainted there."""
    occluders: Pixels
    """An image that shows the objects in front of the unobserved background."""


def candidate_regions(
    pixels: Pixels, background: BackgroundModel, ignore: Mask, sigmas: float
) -> list[tuple[Roi, Mask]]:
    """Return the regions around cells whose mean residual is over `sigmas` times the noise.

    Each is a box, and the mask of the pixels to classify within it.
    """
    height, width = ignore.shape
    sums = np.zeros((-(-height // CELL), -(-width // CELL)), np.float32)
    _sum_cell_residuals(pixels, background.image, background.noise, ignore, sums)
    changed = closing(dilate(sums > sigmas * CELL**2, 1), 2)
    regions = []
    for (rows, columns), cells in connected_components(changed, 1):
        roi = np.s_[
            rows.start * CELL : rows.stop * CELL, columns.start * CELL : columns.stop * CELL
        ]
        allowed = ~ignore[roi]
        inside = cells.repeat(CELL, 0).repeat(CELL, 1)[: allowed.shape[0], : allowed.shape[1]]
        if (inside & allowed).any():
            regions.append((roi, inside & allowed))
    return regions


def estimate_noise(images: Sequence[Pixels], changes: Sequence[Mask], mean: Pixels) -> Floats:
    """Return `BackgroundModel.noise` around `mean`, from each image outside its change mask."""
    total = np.zeros((2, *mean.shape[:2]), np.float32)
    count = np.zeros_like(total[0])
    for image, changed in zip(images, changes, strict=True):
        total += np.square(residual_of(image, mean)) * ~changed
        count += ~changed
    known = count >= min(3, count.max())
    variance = [box_blur(inpaint(plane / np.maximum(count, 1), known), 1) for plane in total]
    noise: Floats = np.sqrt(np.maximum(variance, 0) + MIN_VARIANCE[:, None, None])
    return noise


@kernel
def residual_of(pixels: Pixels, background: Pixels) -> Floats:
    """Return (2, height, width): the absolute differences in luma and in chroma."""
    result = np.empty((2, *pixels.shape[:2]), np.float32)
    for y in range(len(pixels)):
        _row_residuals(pixels[y].ravel(), background[y].ravel(), result[0, y], result[1, y])
    return result


@kernel
def _sum_cell_residuals(
    pixels: Pixels, background: Pixels, noise: Floats, ignore: Mask, sums: Floats
) -> None:
    height, width = ignore.shape
    luma, chroma = np.empty(width, np.float32), np.empty(width, np.float32)
    columns = np.zeros(width, np.float32)
    for y in range(height):
        _row_residuals(pixels[y].ravel(), background[y].ravel(), luma, chroma)
        luma_noise, chroma_noise, skip = noise[0, y], noise[1, y], ignore[y]
        for x in range(width):
            sigmas = max(luma[x] / luma_noise[x], chroma[x] / chroma_noise[x])
            columns[x] += min(sigmas, np.float32(10)) * np.float32(not skip[x])
        if y % CELL == CELL - 1 or y == height - 1:
            for x in range(width):
                sums[y // CELL, x // CELL] += columns[x]
            columns[:] = 0


@kernel
def _row_residuals(row: Pixels, background: Pixels, lumas: Floats, chromas: Floats) -> None:
    for x in range(len(lumas)):
        red = np.float32(row[3 * x]) - np.float32(background[3 * x])
        green = np.float32(row[3 * x + 1]) - np.float32(background[3 * x + 1])
        blue = np.float32(row[3 * x + 2]) - np.float32(background[3 * x + 2])
        luma = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue
        lumas[x] = abs(luma)
        chromas[x] = np.float32(0.5) * (abs(red - luma) + abs(blue - luma))
