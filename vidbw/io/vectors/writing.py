"""Lay a drawing out on a page, and hand it to the format that the suffix names."""

from importlib import import_module
from pathlib import Path
from typing import TypeAlias

from PIL import ImageColor

from vidbw.curves.drawing import Drawing
from vidbw.errors import UsageError
from vidbw.io.outputs import SUFFIXES
from vidbw.io.staging import Staging
from vidbw.io.vectors.page import Layer, Page, Rgb
from vidbw.settings.curves import Length, checked_width

CURVE_SUFFIXES = frozenset(SUFFIXES["curves"])

Colour: TypeAlias = Rgb | str


def write_curves(
    path: Path | str,
    drawing: Drawing,
    *,
    width: str | None = None,
    ink: Colour = "black",
    paper: Colour | None = "white",
    accent: tuple[Drawing, Colour] | None = None,
    line_width: float = 1,
    overwrite: bool = False,
) -> None:
    """Write a drawing as .svg, .pdf or .dxf, whole or not at all.

    `width` is a real length such as "120mm"; without it, a pixel is 1/96 inch. A `paper` of None
    is transparent. `accent` is a second drawing of the same size, painted over the first.
    `line_width` is that of strokes, in pixels.
    """
    suffix = Path(path).suffix
    data = encode_curves(
        suffix, drawing, width=width, ink=ink, paper=paper, accent=accent, line_width=line_width
    )
    with Staging(overwrite=overwrite) as staging:
        staging.file(path).write_bytes(data)


def encode_curves(
    suffix: str,
    drawing: Drawing,
    *,
    width: str | None = None,
    ink: Colour = "black",
    paper: Colour | None = "white",
    accent: tuple[Drawing, Colour] | None = None,
    line_width: float = 1,
) -> bytes:
    """Return the file that `write_curves` would write."""
    if suffix.lower() not in CURVE_SUFFIXES:
        raise UsageError(f"curves are written as .svg, .pdf or .dxf, not as {suffix!r}")
    if not 0 < line_width < 1e6:
        raise UsageError(f"line_width must be a positive number of pixels, not {line_width}")
    layers = [Layer("ink", drawing, _rgb(ink))]
    if accent is not None:
        if (accent[0].width, accent[0].height) != (drawing.width, drawing.height):
            raise UsageError("the accent must be traced from a mask of the same size as the ink")
        layers.append(Layer("accent", accent[0], _rgb(accent[1])))
    length = Length(drawing.width, "px") if width is None else Length.parse(checked_width(width))
    page = Page(
        drawing.width, drawing.height, length, None if paper is None else _rgb(paper), line_width
    )
    # Imported by name, as the DXF library is slow to load.
    data: bytes = import_module(f"vidbw.io.vectors{suffix.lower()}").encode(page, layers)
    return data


def _rgb(colour: Colour) -> Rgb:
    try:
        red, green, blue = bytes(
            ImageColor.getrgb(colour) if isinstance(colour, str) else list(colour)
        )
    except (TypeError, ValueError):
        raise UsageError(
            f"{colour!r} is not a colour such as 'navy', '#1a2b3c' or (26, 43, 60)"
        ) from None
    return red, green, blue
