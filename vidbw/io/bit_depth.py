"""Images of more than 8 bits, or of signed numbers, and how they are brought down to 8."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vidbw.frames import Pixels, Size

Levels: TypeAlias = tuple[float, float]
"""The stored values of black and white."""

_SENSOR_BITS = (8, 10, 12, 14, 16)
_UNDERSHOOT = 0.05
"""Values no further below 0 than this share of the highest are noise or ringing round black."""


@dataclass(frozen=True)
class DeepImage:
    """An image's stored values that are not uint8, as (height, width, channels)."""

    values: NDArray[Any]
    bits: int
    mode: str = "L"
    """Pillow's name for the channels: L, RGB, or either with alpha."""
    is_inverted: bool = False
    profile: bytes | None = None

    @property
    def full_scale(self) -> int:
        return 1 if self.values.dtype.kind == "f" else (1 << min(self.bits, 16)) - 1

    def extremes(self) -> Levels:
        """Return the lowest and highest finite values of the colours, with 0 among them."""
        colours = self.values[..., : 3 if self.mode.startswith("RGB") else 1]
        if colours.dtype.kind == "f":
            colours = colours[np.isfinite(colours)]
        return float(colours.min(initial=0)), float(colours.max(initial=0))

    def to_8_bit(self, levels: Levels | None = None) -> Image.Image:
        """Return it scaled between `levels`, or else between its own."""
        black, white = levels or common_levels([self])
        if len(self.mode) >= 3 and self.values.dtype == np.uint16 and white == 65535:
            pixels = (self.values >> 8).astype(np.uint8)  # As Pillow reads other deep colour.
            return pillow_image(pixels, self.mode, self.profile)
        pixels = _scaled(self.values, black, white)
        if self.is_inverted:
            pixels[..., 0] = 255 - pixels[..., 0]
        if self.mode[-1] in "Aa":
            pixels[..., -1] = _scaled(self.values[..., -1], 0, self.full_scale)
        return pillow_image(pixels, self.mode, self.profile)


StoredImage: TypeAlias = Image.Image | DeepImage | Pixels
"""As it is stored. An array is RGB that needs no conversion."""


def pillow_image(pixels: NDArray[Any], mode: str, profile: bytes | None) -> Image.Image:
    """Return 8-bit channels as an image of Pillow's `mode`, with an ICC profile attached."""
    image = Image.frombytes(mode, Size.of(pixels), np.ascontiguousarray(pixels).data)
    if mode.endswith("a"):  # Premultiplied.
        image = image.convert(mode.upper())
    image.info["icc_profile"] = profile
    return image


def common_levels(images: Iterable[DeepImage]) -> Levels:
    """Return one scale for all frames of a clip, so that it does not flicker.

    Cameras put 10, 12 or 14 bits in 16 without saying so. White is the least that holds the values.
    """
    lowest, highest, full_scale = 0.0, 0.0, 1
    for stored in images:
        low, high = stored.extremes()
        lowest, highest = min(lowest, low), max(highest, high)
        full_scale = max(full_scale, stored.full_scale)
        if stored.values.dtype.kind == "u" and stored.bits <= 16 and high > full_scale / 4:
            break  # No later frame could change the answer.
    whites = (white for bits in _SENSOR_BITS if highest <= (white := (1 << bits) - 1) < full_scale)
    white_level = max(next(whites, full_scale), highest)
    return (lowest, highest) if lowest < -_UNDERSHOOT * highest else (0, white_level)


def _scaled(values: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    scaled = np.subtract(values, black, dtype=np.result_type(values, np.float32))
    scaled *= 255 / (white - black)
    if values.dtype.kind == "f":
        np.nan_to_num(scaled, copy=False)
    return np.asarray(scaled.clip(0, 255, out=scaled).round(out=scaled), np.uint8)
