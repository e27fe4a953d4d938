"""Finer detail for small lettering and small faces, which the working size cannot hold.

There the details are thresholded again, in a smaller neighbourhood of the frame's own pixels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from vidbw.frames import Floats, Pixels, Size
from vidbw.imaging import Roi, as_grey, box_blur, dilate, gaussian
from vidbw.kernels import kernel
from vidbw.stylizing.borders import LEVELS_PER_PIXEL
from vidbw.stylizing.pyramid import halved
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING

_STRIP = 16  # cells. Tiles no higher keep the memory small, even for a page of text.


@dataclass(frozen=True, slots=True)
class FineDetail:
    """What it takes to draw a frame's fine details, once it is labeled."""

    working_size: Size
    maps: Floats
    """On cells: the fineness; the base; the threshold in grey levels; and the temporal bias."""

    @classmethod
    def of(
        cls, stats: Statistics, fineness: Floats, base: Floats, threshold: float, bias: Floats
    ) -> Self:
        """Gather the maps, which are on cells. `bias` says how firmly to keep the last frame."""
        slope = np.gradient(stats.to_lightness)[halved(stats.pyramid.analysis_grey)]
        step = TUNING.fine_threshold * threshold / (stats.gain * slope + np.float32(1e-4))
        step = np.maximum(step, TUNING.fine_min_step)
        base = np.clip(2 * gaussian(base, 0.8), -1, 1) - TUNING.fine_emphasis * stats.emphasis
        return cls(
            Size.of(stats.smoothed), np.asarray(cv2.merge([fineness, base, step, bias]), np.float32)
        )

    def draw(self, levels: Pixels, pixels: Pixels, before: Pixels | None) -> None:
        """Blend the details into the paper's `enlarged` distances, in place.

        `pixels` is the frame, and `before` holds the last frame's distances. All have one size.
        """
        size = Size.of(levels)
        zoom = (size.area / self.working_size.area) ** 0.5
        radius = max(round(TUNING.fine_radius * zoom), 2)
        limits = zoom, LEVELS_PER_PIXEL, TUNING.border_hysteresis * LEVELS_PER_PIXEL
        for tile, has_letters, has_faces in _tiles(self.maps[..., 0], size):
            rows, columns = ((it.start, it.stop) for it in tile)
            top, left = max(rows[0] - radius, 0), max(columns[0] - radius, 0)
            part = pixels[top : rows[1] + radius, left : columns[1] + radius]
            grey = as_grey(part).astype(np.float32)
            maps = self._maps_in(tile, size)
            # Pixels are as noisy in a small picture as in a large one, hence the least zoom.
            sharp, soft = (blur * max(zoom, 1.4) for blur in TUNING.fine_blurs)
            letters = gaussian(grey, sharp) if has_letters else grey
            faces = gaussian(grey, soft) if has_faces else grey
            planes = maps, letters, faces, box_blur(grey, radius)
            last = levels if before is None else before
            _blend(*planes, (top, left), rows, columns, limits, last, levels)

    def _maps_in(self, roi: Roi, size: Size) -> Floats:
        """The maps, sampled at the pixels of a part of the frame."""
        (rows, columns), (across, down) = roi, np.divide(Size.of(self.maps), size)
        left, top = (columns.start + 0.5) * across - 0.5, (rows.start + 0.5) * down - 0.5
        to_cells = np.array([[across, 0, left], [0, down, top]])
        part = columns.stop - columns.start, rows.stop - rows.start
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        sampled = cv2.warpAffine(self.maps, to_cells, part, flags=flags, borderMode=border)
        return np.asarray(sampled, np.float32)


def _tiles(fineness: Floats, size: Size) -> Iterator[tuple[Roi, bool, bool]]:
    """Disjoint rectangles that cover all that is fine, and whether each has letters, and faces."""
    across, down = np.divide(size, Size.of(fineness)).tolist()
    is_fine = np.pad(dilate(fineness != 0, 1), ((0, -len(fineness) % _STRIP), (1, 1)))
    strips = is_fine.reshape(-1, _STRIP, is_fine.shape[1])
    for (n, left), (_, right) in (
        np.argwhere(np.diff(strips.any(axis=1))).reshape(-1, 2, 2).tolist()
    ):
        _, top, _, height = cv2.boundingRect(strips[n, :, left + 1 : right + 1].view(np.uint8))
        top += n * _STRIP
        rows = slice(round(top * down), round((top + height) * down))
        columns = slice(round(left * across), round(right * across))
        if rows.start < rows.stop and columns.start < columns.stop:
            held = fineness[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : right + 1]
            yield (rows, columns), held.max() > 0, held.min() < 0


@kernel
def _blend(
    maps: Floats,
    sharp: Floats,
    soft: Floats,
    mean: Floats,
    corner: tuple[int, int],
    rows: tuple[int, int],
    columns: tuple[int, int],
    limits: tuple[float, float, float],
    before: Pixels,
    levels: Pixels,
) -> None:
    """`maps` cover the rows and columns of `levels`. The planes of grey begin at `corner`."""
    (zoom, unit, slack), (height, width) = limits, mean.shape
    for y in range(*rows):
        v, cells = y - corner[0], maps[y - rows[0]]
        above, below = max(v - 1, 0), min(v + 1, height - 1)
        for x in range(*columns):
            n, u = x - columns[0], x - corner[1]
            fineness, base, step, bias = cells[n, 0], cells[n, 1], cells[n, 2], cells[n, 3]
            if abs(fineness) < 0.01:
                continue
            grey = sharp if fineness > 0 else soft  # Letters need every pixel; skin has pores.
            last, coarse = before[y, x] - 127.5, levels[y, x] - 127.5
            base += bias * min(max(2 * last / unit, -0.5), 0.5)
            across = grey[v, min(u + 1, width - 1)] - grey[v, max(u - 1, 0)]
            slope = 0.5 * zoom * np.sqrt(across**2 + (grey[below, u] - grey[above, u]) ** 2)
            distance = (grey[v, u] - mean[v, u] + step * base) / (slope + 0.1 * step)
            now = coarse + abs(fineness) * (unit * min(max(distance, -1), 1) - coarse)
            is_jitter = abs(now - last) < bias * slack and now * last > 0
            levels[y, x] = np.uint8((last if is_jitter else now) + 128)
