"""Smooth lines and lettering for the overlay and the still of paths."""

from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np

from vidbw.frames import Pixels, Rgb
from vidbw.settings.track import Point
from vidbw.text import printable

INK: Rgb = (18, 20, 26)
WHITE: Rgb = (255, 255, 255)

_SHIFT = 4
"""OpenCV takes fractions of a pixel as this many extra bits."""


class Pen:
    """Draws in place on RGB, or premultiplied RGBA, at a weight that suits the picture's size."""

    def __init__(self, canvas: Pixels) -> None:
        self.canvas = canvas
        self.height, self.width = canvas.shape[:2]
        scale = np.sqrt(self.height * self.width) / 640
        self.weight = max(1, round(1.6 * scale))
        self.text_size = max(9, round(13 * scale))
        self._tags: list[tuple[int, int, int]] = []

    def line(self, points: Sequence[Point], colour: Rgb, weight: int | None = None) -> None:
        """Draw a polyline through (x, y) points, `weight` pixels wide or as wide as is usual."""
        thickness = weight or self.weight
        cv2.polylines(
            self.canvas, [_fixed(points)], False, (*colour, 255), thickness, cv2.LINE_AA, _SHIFT
        )

    def fill(self, points: Sequence[Point], colour: Rgb) -> None:
        """Fill the polygon with these (x, y) corners."""
        cv2.fillPoly(self.canvas, [_fixed(points)], (*colour, 255), cv2.LINE_AA, _SHIFT)

    def dot(self, point: Point, radius: float, colour: Rgb) -> None:
        """Fill a disc of `radius` pixels."""
        x, y = _fixed([point])[0].tolist()
        size = round(radius * (1 << _SHIFT))
        cv2.circle(self.canvas, (x, y), size, (*colour, 255), cv2.FILLED, cv2.LINE_AA, _SHIFT)

    def tag(
        self, text: str, at: Point, ground: Rgb, ink: Rgb = INK, align: Point = (0.5, 1)
    ) -> None:
        """Letter on a rounded plate, moved into the picture and above earlier ones if need be.

        `align` is the place on the plate, as shares of its width and height, that goes to `at`.
        """
        plate, opacity = _plate(text, self.text_size, ground, ink)
        height, width = min(len(plate), self.height), min(plate.shape[1], self.width)
        left = min(max(round(at[0] - align[0] * width), 0), self.width - width)
        top = min(max(round(at[1] - align[1] * height), 0), self.height - height)
        for other_top, other_left, other_right in sorted(self._tags, reverse=True):
            is_in_way = abs(top - other_top) < height and other_left - width < left < other_right
            if is_in_way and other_top >= height:
                top = other_top - height
        self._tags.append((top, left, left + width))
        under = self.canvas[top : top + height, left : left + width]
        over = plate[:height, :width, : under.shape[2]].astype(np.float32)
        under[:] = under + opacity[:height, :width] * (over - under)


def _fixed(points: Sequence[Point]) -> np.ndarray:
    return np.rint(np.multiply(points, 1 << _SHIFT)).astype(np.int32)


@cache
def _font() -> cv2.FontFace:
    return cv2.FontFace("sans")


@lru_cache(256)
def _plate(text: str, size: int, ground: Rgb, ink: Rgb) -> tuple[np.ndarray, np.ndarray]:
    text = printable(text[:80])
    margin, height = round(0.4 * size), round(1.35 * size)
    width = cv2.getTextSize((0, 0), text, (0, 0), _font(), size, 600)[2] + 2 * margin
    plate = np.full((height, width, 3), ground, np.uint8)
    cv2.putText(plate, text, (margin, round(1.03 * size)), ink, _font(), size, 600)
    radius = 0.35 * size
    rows, columns = np.ogrid[:height, :width]
    beyond_x = np.maximum(abs(columns + 0.5 - width / 2) - (width / 2 - radius), 0)
    beyond_y = np.maximum(abs(rows + 0.5 - height / 2) - (height / 2 - radius), 0)
    opacity = 0.92 * np.clip(radius + 0.5 - np.hypot(beyond_x, beyond_y), 0, 1)
    return cv2.cvtColor(plate, cv2.COLOR_RGB2RGBA), opacity[..., None].astype(np.float32)
