"""Lay a drawing out on a page, and hand it to the format that the suffix names."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from vidbw.curves import Drawing, trace_regions
from vidbw.errors import UsageError
from vidbw.frames import Rgb
from vidbw.io.outputs import SUFFIXES
from vidbw.io.staging import Staging
from vidbw.io.vectors.page import Page, VectorLayer
from vidbw.settings.curves import CurveOptions, Length, checked_width
from vidbw.settings.stylize import rgb
from vidbw.stylizing.artwork import Artwork, Layer


def write_curves(
    path: Path | str,
    drawing: Drawing,
    *,
    width: str | None = None,
    ink: Rgb | str = "black",
    paper: Rgb | str | None = "white",
    accent: tuple[Drawing, Rgb | str] | None = None,
    line_width: float = 1,
    overwrite: bool = False,
) -> None:
    """Write a drawing as a file of curves, whole or not at all.

    Args:
        path: Its suffix chooses the format: .svg, .pdf or .dxf.
        drawing: From `trace_regions` or `trace_strokes`.
        width: The real width, such as "120mm". Without it, a pixel is 1/96 inch.
        ink: The drawing's colour: a name, "#rrggbb", or red, green and blue from 0 to 255.
        paper: The colour behind it. None is transparent.
        accent: A second drawing of the same size and its colour, painted over the first.
        line_width: The width of strokes, in pixels.
        overwrite: Whether to replace a file that exists.

    Raises:
        UsageError: The suffix, a colour, a width or the accent's size is wrong.
        VidbwError: The file exists already, or cannot be written.
    """
    layers = [VectorLayer(drawing, "ink", rgb(ink))]
    if accent is not None:
        if (accent[0].width, accent[0].height) != (drawing.width, drawing.height):
            raise UsageError("the accent must be traced from a mask of the same size as the ink")
        layers.append(VectorLayer(accent[0], "accent", rgb(accent[1])))
    sheet = None if paper is None else rgb(paper)
    data = encode_curves(Path(path).suffix, layers, width=width, paper=sheet, line_width=line_width)
    with Staging(overwrite=overwrite) as staging:
        staging.add_file(path).write_bytes(data)


def encode_artwork(suffix: str, art: Artwork, options: CurveOptions) -> bytes:
    """Trace every layer of a stylized frame.

    Args:
        suffix: The format: .svg, .pdf or .dxf.
        art: Its layers keep their order, names and colours. A shaped sheet comes first.
        options: The smoothing and the real width.

    Returns:
        The file's content.
    """
    layers, paper = list(art.layers), art.paper
    if art.sheet is not None and paper is not None:
        within = (replace(it, coverage=np.minimum(it.coverage, art.sheet)) for it in layers)
        layers, paper = [Layer("paper", paper, art.sheet), *within], None
    traced = [
        VectorLayer(trace_regions(layer.mask, options.smoothing), layer.name, layer.colour)
        for layer in layers
    ]
    return encode_curves(suffix, traced, width=options.width, paper=paper)


def encode_curves(
    suffix: str,
    layers: Sequence[VectorLayer],
    *,
    width: str | None = None,
    paper: Rgb | None = (255, 255, 255),
    line_width: float = 1,
) -> bytes:
    """Lay drawings out on one page.

    Args:
        suffix: The format: .svg, .pdf or .dxf.
        layers: Drawings of one size, from the bottom up.
        width: The real width, such as "120mm". Without it, a pixel is 1/96 inch.
        paper: The colour behind them. None is transparent.
        line_width: The width of strokes, in pixels.

    Returns:
        The file's content.

    Raises:
        UsageError: The suffix or a width is wrong.
    """
    if suffix.lower() not in SUFFIXES["curves"]:
        raise UsageError(f"curves are written as .svg, .pdf or .dxf, not as {suffix!r}")
    if not 0 < line_width < 1e6:
        raise UsageError(f"line_width must be a positive number of pixels, not {line_width}")
    drawing = layers[0].drawing
    length = Length(drawing.width, "px") if width is None else Length.parse(checked_width(width))
    page = Page(drawing.width, drawing.height, length, paper, line_width)
    # Imported by name, as the DXF library is slow to load.
    data: bytes = import_module(f"vidbw.io.vectors{suffix.lower()}").encode(page, layers)
    return data
