"""DXF with one entity for each path, so that a cutter never has to join pieces."""

import io
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from ezdxf import units, zoom
from ezdxf.filemanagement import new
from ezdxf.layouts.layout import Modelspace
from ezdxf.lldxf.const import LINEWEIGHT_DEFAULT, VALID_DXF_LINEWEIGHTS

from vidbw.curves.drawing import Drawing
from vidbw.io.vectors.page import Page, VectorLayer

# Cutters tell layers apart by AutoCAD's colour numbers. From the bottom layer up, they are black
# (or white), red, green, magenta, yellow and cyan. The paper's is blue.
_LAYER_COLOURS, _PAPER_COLOUR = (7, 1, 3, 6, 2, 4), 5


def encode(page: Page, layers: Sequence[VectorLayer]) -> bytes:
    """Return the file for these layers, which are listed from the bottom up."""
    document = new("R2000", units=units.IN if page.unit == "in" else units.MM)
    space = document.modelspace()
    colours = cycle(_LAYER_COLOURS)
    # The sheet is cut last, whatever its shape.
    for drawing, name, _ in sorted(layers, key=lambda layer: layer.name == "paper"):
        colour = _PAPER_COLOUR if name == "paper" else next(colours)
        document.layers.add(name, color=colour, lineweight=_lineweight(page))
        _add_paths(space, drawing, page.pixel, name)
    width, height = page.columns * page.pixel, page.rows * page.pixel
    if page.paper is not None:
        document.layers.add("paper", color=_PAPER_COLOUR)
        corners = [(0, 0), (width, 0), (width, height), (0, height)]
        space.add_lwpolyline(corners, close=True, dxfattribs={"layer": "paper"})
    space.reset_extents((0, 0, 0), (width, height, 0))
    zoom.window(space, (0, 0), (width, height))
    text = io.StringIO()
    document.write(text)
    return document.encode(text.getvalue())


def _lineweight(page: Page) -> int:
    """DXF has a fixed set of them, in hundredths of a millimetre."""
    if page.line_width == 1:
        return LINEWEIGHT_DEFAULT
    wanted = 100 * page.line_width * page.width.millimetres / page.columns
    return int(min(VALID_DXF_LINEWEIGHTS, key=lambda weight: abs(weight - wanted)))


def _add_paths(space: Modelspace, drawing: Drawing, scale: float, layer: str) -> None:
    upright = np.round((drawing.segments * (1, -1) + (0, drawing.height)) * scale, 6)
    # Backwards, so that whatever lies inside a piece is cut before the piece falls out.
    for path in reversed(range(len(drawing.closed))):
        part = slice(drawing.path_starts[path], drawing.path_starts[path + 1])
        segments, closed = upright[part], bool(drawing.closed[path])
        end = segments[-1:, 3]
        if drawing.straight[part].all():
            corners = segments[:, 0] if closed else np.vstack([segments[:, 0], end])
            space.add_lwpolyline(corners.tolist(), close=closed, dxfattribs={"layer": layer})
        else:
            # A B-spline whose inner knots are threefold is exactly a chain of cubic Beziers.
            count = len(segments)
            knots = [0, *np.repeat(np.arange(count + 1), 3).tolist(), count]
            controls = np.vstack([segments[:, :3].reshape(-1, 2), end])
            spline = space.add_open_spline(controls.tolist(), 3, knots, {"layer": layer})
            spline.closed = closed
