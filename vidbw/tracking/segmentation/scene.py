"""The empty scene, and the regions in which a frame differs from it."""

from dataclasses import dataclass

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.kernels import kernel
from vidbw.tracking.segmentation.imaging import Box, closed, grown, pieces

CELL = 4
"""The side of the squares in which coarse decisions are made."""

NOISE_FLOOR = np.array([2.0, 1.0], np.float32)[:, None, None]
_STIRRED = 3.0


@dataclass(frozen=True, slots=True)
class Scene:
    """What the camera sees when nobody is there, at the working size."""

    pixels: Pixels
    noise: Floats
    """(2, height, width): the usual size of a change in brightness, and of one in colour."""
    unseen: Mask
    """Never seen without someone in front, so that `pixels` is a guess."""
    cover: Pixels
    """A frame that shows who stands in front of the unseen ground."""


def stirred_regions(pixels: Pixels, scene: Scene, ignore: Mask) -> list[tuple[Box, Mask]]:
    """The places worth a closer look, each as a box and the pixels that count within it."""
    height, width = ignore.shape
    change = np.zeros((-(-height // CELL), -(-width // CELL)), np.float32)
    _sum_changes(pixels, scene.pixels, scene.noise, ignore, change)
    regions = []
    for (rows, columns), cells in pieces(closed(grown(change > _STIRRED * CELL**2, 1), 2), 1):
        box = np.s_[
            rows.start * CELL : rows.stop * CELL, columns.start * CELL : columns.stop * CELL
        ]
        allowed = ~ignore[box]
        inside = cells.repeat(CELL, 0).repeat(CELL, 1)[: allowed.shape[0], : allowed.shape[1]]
        if (inside & allowed).any():
            regions.append((box, inside & allowed))
    return regions


@kernel
def _sum_changes(pixels: Pixels, empty: Pixels, noise: Floats, ignore: Mask, sums: Floats) -> None:
    height, width = ignore.shape
    row = np.empty(width, np.float32)
    for y in range(height):
        now, then = pixels[y].ravel(), empty[y].ravel()
        for x in range(width):
            red = np.float32(now[3 * x]) - np.float32(then[3 * x])
            green = np.float32(now[3 * x + 1]) - np.float32(then[3 * x + 1])
            blue = np.float32(now[3 * x + 2]) - np.float32(then[3 * x + 2])
            luma = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue
            chroma = np.float32(0.5) * (abs(red - luma) + abs(blue - luma))
            change = max(abs(luma) / noise[0, y, x], chroma / noise[1, y, x])
            row[x] = np.float32(0) if ignore[y, x] else min(change, np.float32(10))
        cells = sums[y // CELL]
        for x in range(width):
            cells[x // CELL] += row[x]


@kernel
def measure_changes(pixels: Pixels, empty: Pixels, changes: Floats) -> None:
    """Fill (2, height, width) with the changes whose usual size is `Scene.noise`."""
    for y in range(pixels.shape[0]):
        now, then = pixels[y].ravel(), empty[y].ravel()
        for x in range(pixels.shape[1]):
            red = np.float32(now[3 * x]) - np.float32(then[3 * x])
            green = np.float32(now[3 * x + 1]) - np.float32(then[3 * x + 1])
            blue = np.float32(now[3 * x + 2]) - np.float32(then[3 * x + 2])
            luma = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue
            changes[0, y, x] = abs(luma)
            changes[1, y, x] = np.float32(0.5) * (abs(red - luma) + abs(blue - luma))
