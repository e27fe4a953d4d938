"""From ridges and their strengths to lines, and from lines to the picture that was asked for."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vidbw.contouring.ridges import Ridges, draw_ridges
from vidbw.contouring.tuning import TUNING
from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import as_rgb, dilate, label_components
from vidbw.settings.contours import ContoursSettings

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
        return draw_ridges(lines, np.ones(len(lines.pixels), np.float32), Size.of(self.source))

    @cached_property
    def picture(self) -> Pixels:
        if self.settings.soft:
            return draw_ridges(self.ridges, self.strengths, Size.of(self.source))
        longest = max(self.source.shape[:2])
        width = self.settings.line_width or max(1, round(longest / TUNING.pixels_per_line_width))
        shape = cv2.MORPH_ELLIPSE if width > 2 else cv2.MORPH_RECT
        nib = cv2.getStructuringElement(shape, (width, width))
        ink = np.asarray(cv2.dilate(self.centre_lines, nib), np.uint8)
        if not self.settings.overlay:
            return ~ink
        picture = as_rgb(self.source).copy()
        picture[ink > 0] = _RED
        return picture


class LineSelector:
    """Chooses the ridges that become lines, and keeps to its choice from one frame to the next."""

    def __init__(self, settings: ContoursSettings) -> None:
        self._settings = settings
        self._before = np.zeros((0, 0), np.uint8)

    def update(self, source: Pixels, ridges: Ridges, strengths: Floats) -> Contours:
        """Take the next frame's ridges, with their strengths from 0 to 1, and choose its lines."""
        scores = strengths / self._settings.threshold
        if self._before.shape == ridges.size.shape:
            scores[self._before.ravel()[ridges.pixels] > 0] *= TUNING.temporal_gain
        chosen = _hysteresis(ridges, scores)
        chosen[chosen] = _without_spurs(ridges.only(chosen))
        self._before = dilate(ridges.painted(chosen), 1)
        return Contours(source, ridges, strengths, chosen, self._settings)


def _hysteresis(ridges: Ridges, scores: Floats) -> Mask:
    """Keep the connected runs of weak ridges that reach the threshold for some length."""
    weak = scores >= TUNING.low_threshold
    run = label_components(ridges.painted(weak).view(np.bool_)).ravel()[ridges.pixels]
    lengths, strong = np.bincount(run), np.bincount(run, scores >= 1)
    kept = (lengths >= TUNING.min_line_length) & (strong >= TUNING.min_strong_share * lengths)
    return np.asarray(weak & kept[run])


def _without_spurs(lines: Ridges) -> Mask:
    """Erode every loose end, then let the lines that still have an end grow out again."""
    stride = lines.size.width + 2
    rows, columns = np.divmod(lines.pixels, lines.size.width)
    places = (rows + 1) * stride + columns + 1
    half_turn = np.array([1, stride + 1, stride, stride - 1])
    ring = places + np.concatenate([half_turn, -half_turn])[:, None]
    plane = np.zeros((lines.size.height + 2) * stride, np.bool_)
    plane[places] = True

    def ends() -> Mask:
        around = plane[ring]
        runs = (around & ~np.roll(around, 1, axis=0)).sum(axis=0)
        return np.asarray(plane[places] & (runs <= 1) & (around.sum(axis=0) <= 3))

    for _ in range(TUNING.max_spur_length):
        plane[places[ends()]] = False
    kept, growing = plane[places], ends()
    for _ in range(TUNING.max_spur_length):
        plane[:] = False
        plane[places[growing]] = True
        growing = ~kept & plane[ring].any(axis=0)
        kept |= growing
    return np.asarray(kept)
