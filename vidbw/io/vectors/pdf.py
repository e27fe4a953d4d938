"""A PDF of one page, exactly the drawing's size."""

import math
import zlib
from collections.abc import Sequence

from vidbw.frames import Rgb
from vidbw.io.vectors.page import Page, Syntax, VectorLayer, path_text

_FILLS = Syntax("# # m\n", "# # l\n", "# # # # # # c\n", "h\n", "", "f\n")
_STROKES = _FILLS._replace(close_shape="S\n")
# Readers refuse a side of more units than this, so a larger page needs a larger unit.
_LONGEST_SIDE = 14400


def encode(page: Page, layers: Sequence[VectorLayer]) -> bytes:
    """Return the file for these layers, which are listed from the bottom up."""
    points = page.width.millimetres * 72 / 25.4 / page.columns
    unit = math.ceil(points * max(page.columns, page.rows) / _LONGEST_SIDE)
    scale = points / unit
    width, height = f"{page.columns * scale:.6f}", f"{page.rows * scale:.6f}"
    parts = [f"{scale:.10f} 0 0 {-scale:.10f} 0 {height} cm {page.line_width:g} w 1 J 1 j\n"]
    if page.paper is not None:
        parts.append(f"{_paint(page.paper)}0 0 {page.columns} {page.rows} re f\n")
    for drawing, _, colour in layers:
        parts += [_paint(colour), path_text(drawing, _FILLS if drawing.filled else _STROKES)]
    stream = zlib.compress("".join(parts).encode(), 1)
    return _document(
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width} {height}] /UserUnit {unit} "
        "/Resources << >> /Contents 4 0 R >>".encode(),
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream" % (len(stream), stream),
    )


def _paint(colour: Rgb) -> str:
    levels = " ".join(f"{level / 255:.5f}" for level in colour)
    return f"{levels} rg {levels} RG\n"


def _document(*objects: bytes) -> bytes:
    """Number the objects from 1, which is the catalogue, and index them."""
    body = b"%PDF-1.6\n%\xe2\xe3\xcf\xd3\n"
    size = len(objects) + 1
    index = b"xref\n0 %d\n0000000000 65535 f \n" % size
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (size, len(body))
    return body + index + trailer
