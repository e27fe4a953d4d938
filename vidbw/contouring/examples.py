"""Pictures and their drawings, at the size at which contours are sought."""

from dataclasses import dataclass

import cv2
import numpy as np

from vidbw.contouring.drawings import line_strengths
from vidbw.contouring.tuning import TUNING
from vidbw.frames import Floats, Pixels, Size
from vidbw.imaging import Array, as_rgb, gaussian, resize


@dataclass(frozen=True)
class Example:
    rgb: Pixels
    lines: Floats
    """Ink per pixel. Across a line of full strength it adds up to 1 or more."""

    def scaled(self, scale: float) -> "Example":
        """Return it `scale` times as large, with as much ink across each line as before."""
        return Example(_scaled(self.rgb, scale), np.asarray(_scaled(self.lines, scale) / scale))

    def soft_targets(self, sigma: float) -> Floats:
        """Return 1 on a full-strength line of any width, falling off over about `sigma` pixels."""
        spread = gaussian(self.lines, sigma) * np.float32(sigma * np.sqrt(2 * np.pi))
        typical = float(np.median(spread[self.lines > 0]))
        return np.minimum(spread / max(typical, 1), 1)


def prepare_example(photo: Pixels, drawing: Pixels, size: int) -> Example:
    """Read a drawing's lines, and shrink the pair to a long side of at most `size` pixels."""
    example = Example(as_rgb(photo), line_strengths(photo, drawing))
    scale = size / max(photo.shape[:2])
    return _hollowed(example.scaled(scale) if scale < 1 else example)


def working_picture(picture: Pixels, size: int) -> Pixels:
    """Return the picture as RGB, shrunk if need be to a long side of `size`."""
    scale = size / max(picture.shape[:2])
    return as_rgb(_scaled(picture, scale) if scale < 1 else picture)


def _hollowed(example: Example) -> Example:
    """Reduce whatever is filled in, and far wider than a pen's line, to its border."""
    reach = max(6, round(TUNING.max_line_width * max(example.lines.shape) / 2))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    inked = (example.lines > 0).view(np.uint8)
    solid = cv2.morphologyEx(inked, cv2.MORPH_OPEN, disc) > 0
    inner = cv2.erode(inked, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0
    lines = np.where(solid & inner, np.float32(0), example.lines)
    return Example(example.rgb, lines) if lines.any() else example


def _scaled(image: Array, scale: float) -> Array:
    return resize(image, Size.of(image).scaled(scale), "area")
