"""Pictures for the page."""

from typing import NamedTuple

import cv2
import numpy as np

from vidbw.frames import Pixels
from vidbw.io.stills import encode_png

# Colour at full resolution, because people ten pixels wide are outlined on these.
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


class EncodedImage(NamedTuple):
    data: bytes
    media_type: str


def as_png(pixels: Pixels) -> EncodedImage:
    return EncodedImage(encode_png(pixels), "image/png")


def as_jpeg(pixels: Pixels) -> EncodedImage:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), _JPEG)
    return EncodedImage(data.tobytes(), "image/jpeg")


def shrink_to_fit(pixels: Pixels, side: int) -> Pixels:
    """Scale a picture down to fit a square."""
    height, width = pixels.shape[:2]
    scale = min(side / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
