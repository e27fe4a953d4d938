"""SVG with one path for each shape, no transforms, and a user unit that is the real unit."""

from collections.abc import Sequence

from vidbw.frames import Rgb
from vidbw.io.vectors.page import Page, Syntax, VectorLayer, path_text

_SYNTAX = Syntax("M# #", "L# #", "C# # # # # #", "Z", '<path d="', '"/>\n')


def encode(page: Page, layers: Sequence[VectorLayer]) -> bytes:
    """Return the file for these layers, which are listed from the bottom up."""
    in_pixels = page.width.unit == "px"
    unit = "" if in_pixels else page.unit
    scale = page.width.amount / page.columns if in_pixels else page.pixel
    width, height = f"{page.columns * scale:.8g}", f"{page.rows * scale:.8g}"
    pen = scale * page.line_width
    parts = [
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<svg xmlns="http://www.w3.org/2000/svg" version="1.1" width="{width}{unit}" '
        f'height="{height}{unit}" viewBox="0 0 {width} {height}">\n'
    ]
    if page.paper is not None:
        parts.append(
            f'<rect id="paper" width="{width}" height="{height}" fill="{_hex(page.paper)}"/>\n'
        )
    for drawing, name, colour in layers:
        paint = (
            f'fill="{_hex(colour)}"'
            if drawing.filled
            else f'fill="none" stroke="{_hex(colour)}" stroke-width="{pen:.4g}" '
            'stroke-linecap="round" stroke-linejoin="round"'
        )
        parts += [f'<g id="{name}" {paint}>\n', path_text(drawing, _SYNTAX, scale), "</g>\n"]
    return "".join([*parts, "</svg>\n"]).encode()


def _hex(colour: Rgb) -> str:
    return f"#{bytes(colour).hex()}"
