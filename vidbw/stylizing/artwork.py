"""The stylizer's result: layers of flat colour on paper, and what can be made of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Frame, Mask, Pixels, Rgb, Size
from vidbw.imaging import as_rgb, resize
from vidbw.settings.curves import StencilOptions


@dataclass(frozen=True, slots=True)
class Layer:
    """One flat colour, and where it lies."""

    name: str
    """The name of its group or layer in a file of curves."""
    colour: Rgb
    coverage: Pixels
    """The share of each pixel that it covers, from 0 to 255."""

    @property
    def mask(self) -> Mask:
        """The pixels that are at least half covered."""
        return self.coverage > 127


@dataclass(frozen=True, slots=True)
class Artwork:
    """A stylized frame at full size."""

    source: Frame
    layers: tuple[Layer, ...]
    """From the bottom up: each hides what it covers of those before it. A darker tone therefore
    nests inside a lighter one, which needs no hole for it. An accent may lie anywhere."""
    paper: Rgb | None
    """The colour under all layers. None is transparent."""
    intermediates: Mapping[str, NDArray[Any] | None] = field(default_factory=dict)
    """Those of `INTERMEDIATES` that the style has, each at the size at which it was computed."""
    sheet: Pixels | None = None
    """The coverage of the paper, if it is cut to a shape. The layers end where it does."""

    @property
    def number(self) -> int:
        """The source frame's number."""
        return self.source.number

    @property
    def size(self) -> Size:
        """The size of every layer."""
        return Size.of(self.layers[0].coverage)


def paint(art: Artwork) -> Pixels:
    """Composite the layers: grey for black on white, RGBA if any is clear, otherwise RGB."""
    if art.sheet is not None:
        return np.dstack([as_rgb(paint(replace(art, sheet=None))), art.sheet])
    bottom, *upper = art.layers
    if not upper and (bottom.colour, art.paper) == ((0, 0, 0), (255, 255, 255)):
        return ~bottom.coverage
    # The paper is flat, so a table composites the bottom layer.
    ink = bottom.colour if art.paper else (*bottom.colour, 255)
    paper = art.paper or (*bottom.colour, 0)
    table = np.rint(np.linspace(ink, paper, 256)).astype(np.uint8)[::-1, None].copy()
    picture = np.asarray(cv2.LUT(cv2.merge([bottom.coverage] * len(ink)), table), np.uint8)
    for layer in upper:
        _composite_over(picture.reshape(-1, len(ink)), layer)
    return picture


def as_stencil(art: Artwork, options: StencilOptions) -> Artwork:
    """Return the artwork as it would be cut from one sheet, which is what no layer covers.

    The layers come back two-level and disjoint, so that a cutter does not cut anything twice.
    What is newly cut away goes to the bottom layer.
    """
    from vidbw.curves import make_stencil

    masks = [layer.mask for layer in art.layers]
    cut = make_stencil(
        np.logical_or.reduce(masks),
        options.min_feature_pixels(art.size.width),
        bridges=options.bridges,
        smoothing=options.smoothing,
    )
    for mask in reversed(masks[1:]):
        mask &= cut
        cut &= ~mask
    layers = (
        replace(layer, coverage=mask * np.uint8(255))
        for layer, mask in zip(art.layers, [cut, *masks[1:]], strict=True)
    )
    return replace(art, layers=tuple(layers))


def intermediate_picture(art: Artwork, name: str) -> Pixels:
    """Return one of `INTERMEDIATES` at full size, or plain grey if the style does not have it."""
    plane = art.intermediates.get(name)
    if plane is None:
        return np.full(art.size.shape, 128, np.uint8)
    if name == "data":  # Weighted local contrast, which has no bounds.
        plane = np.tanh(-plane)
    levels = plane * 255 if plane.dtype == np.bool_ else plane * 127.5 + 128
    return resize(np.asarray(levels, np.uint8), art.size, "area")


def _composite_over(pixels: Pixels, layer: Layer) -> None:
    """Porter and Duff's "over", in place, on rows of RGB or straight RGBA."""
    covered, channels = np.flatnonzero(layer.coverage), pixels.shape[1]
    over = layer.coverage.ravel()[covered, None] / np.float32(255)
    under = (1 - over) * (pixels[covered, 3:] / np.float32(255) if channels == 4 else 1)
    mixed = (over * layer.colour + under * pixels[covered, :3]) / (over + under)
    pixels[covered] = np.rint(np.hstack([mixed, 255 * (over + under)]))[:, :channels]
