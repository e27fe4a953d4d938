"""From ridges and their strengths to lines, and from lines to the picture that was asked for."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vidbw.contouring.drawings import as_rgb
from vidbw.contouring.ridges import Ridges, draw_ridges
from vidbw.frames import Floats, Mask, Pixels
from vidbw.settings.contours import ContoursSettings

_CARRIES_ON = 0.55
"""The share of the threshold that a line needs once it has begun."""

_HELD = 1.4
"""How much stronger a ridge counts where the frame before had a line."""

_SHORTEST = 6
_LONGEST_SPUR = 5
_PIXELS_PER_WIDTH = 700
_RED = (255, 0, 0)


@dataclass(frozen=True, eq=False)
class Contours:
    source: Pixels
    ridges: Ridges
    strengths: Floats
    chosen: Mask
    settings: ContoursSettings

    @cached_property
    def centre_lines(self) -> Pixels:
        """255 on the lines, one pixel wide, at the size of the source."""
        lines = self.ridges.only(self.chosen)
        return draw_ridges(lines, np.ones(len(lines.pixels), np.float32), self.source.shape)

    @cached_property
    def picture(self) -> Pixels:
        if self.settings.soft:
            return draw_ridges(self.ridges, self.strengths, self.source.shape)
        longest = max(self.source.shape[:2])
        width = self.settings.line_width or max(1, round(longest / _PIXELS_PER_WIDTH))
        nib = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE if width > 2 else cv2.MORPH_RECT, (width, width)
        )
        ink = np.asarray(cv2.dilate(self.centre_lines, nib), np.uint8)
        if not self.settings.overlay:
            return ~ink
        picture = as_rgb(self.source).copy()
        picture[ink > 0] = _RED
        return picture


class Pen:
    """Chooses the ridges that become lines, and keeps to its choice from one frame to the next."""

    def __init__(self, settings: ContoursSettings) -> None:
        self._settings = settings
        self._before = np.zeros((0, 0), np.uint8)

    def draw(self, source: Pixels, ridges: Ridges, strengths: Floats) -> Contours:
        merit = strengths / self._settings.threshold
        if self._before.shape == ridges.shape:
            merit[self._before.ravel()[ridges.pixels] > 0] *= _HELD
        chosen = _whole_lines(ridges, merit)
        chosen[chosen] = _without_spurs(ridges.only(chosen))
        self._before = np.asarray(cv2.dilate(ridges.painted(chosen), np.ones((3, 3), np.uint8)))
        return Contours(source, ridges, strengths, chosen, self._settings)


def _whole_lines(ridges: Ridges, merit: Floats) -> Mask:
    """Keep the connected runs of fair ridges that reach the threshold for some length."""
    fair = merit >= _CARRIES_ON
    _, runs = cv2.connectedComponents(ridges.painted(fair), connectivity=8)
    run = np.asarray(runs, np.intp).ravel()[ridges.pixels]
    lengths, strong = np.bincount(run), np.bincount(run, merit >= 1)
    return np.asarray(fair & ((lengths >= _SHORTEST) & (strong >= 0.2 * lengths))[run])


def _without_spurs(lines: Ridges) -> Mask:
    """Eat every loose end back, then let the lines that still have an end grow out again."""
    stride = lines.shape[1] + 2
    rows, columns = np.divmod(lines.pixels, lines.shape[1])
    places = (rows + 1) * stride + columns + 1
    half_turn = np.array([1, stride + 1, stride, stride - 1])
    ring = places + np.concatenate([half_turn, -half_turn])[:, None]
    plane = np.zeros((lines.shape[0] + 2) * stride, np.bool_)
    plane[places] = True

    def ends() -> Mask:
        around = plane[ring]
        runs = (around & ~np.roll(around, 1, axis=0)).sum(axis=0)
        return np.asarray(plane[places] & (runs <= 1) & (around.sum(axis=0) <= 3))

    for _ in range(_LONGEST_SPUR):
        plane[places[ends()]] = False
    kept, growing = plane[places], ends()
    for _ in range(_LONGEST_SPUR):
        plane[:] = False
        plane[places[growing]] = True
        growing = ~kept & plane[ring].any(axis=0)
        kept |= growing
    return np.asarray(kept)
