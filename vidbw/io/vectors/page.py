"""What the formats share: the page, its layers, and paths as text."""

from typing import NamedTuple

import numpy as np

from vidbw.curves.drawing import Drawing
from vidbw.frames import Rgb
from vidbw.settings.curves import Length


class VectorLayer(NamedTuple):
    """A drawing in one colour, with the name of its group or layer in the file."""

    drawing: Drawing
    name: str = "ink"
    colour: Rgb = (0, 0, 0)


class Page(NamedTuple):
    columns: int
    rows: int
    width: Length
    paper: Rgb | None
    line_width: float = 1
    """Of strokes, in pixels."""

    @property
    def unit(self) -> str:
        """Inches if the width was given in them, and otherwise millimetres."""
        return "in" if self.width.unit == "in" else "mm"

    @property
    def pixel(self) -> float:
        """A pixel's side, in that unit."""
        return (self.width.amount if self.unit == "in" else self.width.millimetres) / self.columns


class Syntax(NamedTuple):
    """A format's path commands, with a # for each number."""

    move: str
    line: str
    curve: str
    close: str
    open_shape: str
    close_shape: str


def path_text(drawing: Drawing, syntax: Syntax, scale: float = 1.0) -> str:
    """Every shape of the drawing, to a hundredth of a pixel or better."""
    # A row for each segment, and a column for each command that it may bring.
    commands = [syntax.open_shape, syntax.move, syntax.line, syntax.curve]
    commands += [syntax.close, syntax.close_shape]
    used = np.zeros((len(drawing.segments), len(commands)), np.bool_)
    shapes = drawing.path_starts[drawing.shape_starts]
    used[shapes[:-1], 0] = used[drawing.path_starts[:-1], 1] = True
    used[:, 2], used[:, 3] = drawing.straight, ~drawing.straight
    used[drawing.path_starts[1:] - 1, 4] = drawing.closed
    used[shapes[1:] - 1, 5] = True
    formats = np.array([command.replace("#", "%.10g") for command in commands], object)
    template = "".join(formats[np.nonzero(used)[1]].tolist())

    written = np.stack([used[:, 1], used[:, 3], used[:, 3], np.ones_like(drawing.straight)], 1)
    decimals = int(np.ceil(2 - np.log10(scale)))
    # Adding zero turns -0 into 0.
    numbers = np.round(drawing.segments[written] * scale, decimals) + 0.0
    return template % tuple(numbers.ravel().tolist())
