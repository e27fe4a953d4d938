"""Pictures and their drawings, at the size at which contours are sought."""

from dataclasses import dataclass

import cv2
import numpy as np

from vidbw.contouring.drawings import as_rgb, line_strengths
from vidbw.contouring.filters import blur
from vidbw.frames import Floats, Pixels

_WIDEST_LINE = 0.025
"""As a share of the picture's long side."""


@dataclass(frozen=True)
class Example:
    rgb: Pixels
    lines: Floats
    """Ink per pixel. Across a line of full strength it adds up to 1 or more."""

    def scaled(self, scale: float) -> "Example":
        rgb = _scaled(self.rgb, scale)
        lines = cv2.resize(self.lines, rgb.shape[1::-1], interpolation=_sampling(scale))
        return Example(rgb, np.asarray(lines / scale, np.float32))

    def nearness(self, sigma: float) -> Floats:
        """1 on a line of full strength, whatever its width, and falling off over about `sigma`."""
        spread = blur(self.lines, sigma) * np.float32(sigma * np.sqrt(2 * np.pi))
        typical = float(np.median(spread[self.lines > 0]))
        return np.minimum(spread / max(typical, 1), 1)


def prepare_example(photo: Pixels, drawing: Pixels, size: int) -> Example:
    example = Example(as_rgb(photo), line_strengths(photo, drawing))
    scale = size / max(photo.shape[:2])
    return _hollowed(example.scaled(scale) if scale < 1 else example)


def working_picture(picture: Pixels, size: int) -> Pixels:
    """Return the picture as RGB, shrunk if need be to a long side of `size`."""
    scale = size / max(picture.shape[:2])
    return as_rgb(_scaled(picture, scale) if scale < 1 else picture)


def _hollowed(example: Example) -> Example:
    """Reduce whatever is filled in, and far wider than a pen's line, to its border."""
    reach = max(6, round(_WIDEST_LINE * max(example.lines.shape) / 2))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    inked = (example.lines > 0).view(np.uint8)
    solid = cv2.morphologyEx(inked, cv2.MORPH_OPEN, disc) > 0
    inner = cv2.erode(inked, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0
    lines = np.where(solid & inner, np.float32(0), example.lines)
    return Example(example.rgb, lines) if lines.any() else example


def _scaled(picture: Pixels, scale: float) -> Pixels:
    width, height = (max(1, round(side * scale)) for side in picture.shape[1::-1])
    return np.asarray(cv2.resize(picture, (width, height), interpolation=_sampling(scale)))


def _sampling(scale: float) -> int:
    return cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
