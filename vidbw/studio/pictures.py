"""Pictures for the page."""

from typing import NamedTuple

import cv2

from vidbw.frames import Pixels, Size
from vidbw.imaging import resize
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
    """Encode without loss, for previews that must equal a job's output."""
    return EncodedImage(encode_png(pixels), "image/png")


def as_jpeg(pixels: Pixels) -> EncodedImage:
    """Encode RGB pixels quickly, for the frames of the source."""
    _, data = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), _JPEG)
    return EncodedImage(data.tobytes(), "image/jpeg")


def shrink_to_fit(pixels: Pixels, side: int) -> Pixels:
    """Scale a picture down, by averaging, until it fits a square of `side` pixels."""
    size = Size.of(pixels)
    return resize(pixels, size.scaled(min(side / max(size), 1)), "area")
