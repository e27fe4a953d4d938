"""Undo splits: a lorry, or someone larger than expected, may have been tiled with small layers."""

import math
from collections.abc import Sequence

from vidbw.frames import Floats
from vidbw.tracking.identities.cells import Cells
from vidbw.tracking.identities.layers import ANYONE, Layer, Stack, spread_of
from vidbw.tracking.identities.shapes import Box, Kind

_AS_GOOD = 0.96
"""One layer is preferred if it explains this share of what two do."""


def single_box(
    cells: Cells, misses: Floats, kind: Kind, pair: tuple[Box, Box], others: Sequence[Layer]
) -> Box | None:
    """The box of one object that accounts for the shape of both, if there is one."""
    union = Box.around(pair)
    aspect = kind.width / kind.height
    leeway = 1.15 if kind.upright else 1.6
    if union.width / union.height > 1.4 * leeway * aspect:
        return None
    width = min(max(union.width, aspect * union.height / leeway), aspect * union.height * leeway)
    around = [layer._replace(odds=ANYONE) for layer in others]
    first, _ = _explained(cells, misses, kind, pair[0], around, 0.005)
    around_first = [*around, Layer(pair[0], kind.template, ANYONE)]
    second, _ = _explained(cells, misses, kind, pair[1], around_first, 0.005)
    both, box = _explained(cells, misses, kind, union._replace(width=width), around, 0.05)
    in_shape = abs(math.log(box.width / box.height / aspect)) < math.log(1.15 * leeway)
    return box if in_shape and both > _AS_GOOD * (first + second) > 0 else None


def _explained(
    cells: Cells, misses: Floats, kind: Kind, box: Box, others: list[Layer], play: float
) -> tuple[float, Box]:
    stack = Stack(cells, misses, [*others, Layer(box, kind.template, ANYONE)])
    gain = stack.fit(len(others), box, spread_of(box, play))
    return gain * box.area, stack.box(len(others))
