"""Explain the foreground as a stack of coloured, half-transparent templates.

A cell shows the first layer that covers it, or else the ground. A layer's *gain* is how much the
log likelihood of the picture falls without it, per cell of its own area: about 2.5 for someone in
plain view, 0 for someone wholly hidden, and negative for a template on empty ground.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Doubles, Floats, Mask
from vidbw.kernels import kernel
from vidbw.tracking.identities.colour_grid import COLOURS, ColourGrid
from vidbw.tracking.identities.shapes import BOX_COLUMNS, BOX_ROWS, COLUMNS, ROWS, USUAL_MISS, Box

BANDS = 7
"""Colours are kept apart for this many bands from head to foot."""
_MISS_MEMORY = 12.0
_STRAY = 0.05
"""The chance of foreground where no layer is."""
_EVIDENCE = 15.0
"""Neighbouring cells err together: a whole object is worth about this many independent ones."""
_FOUND = 1.8
"""A layer that starts with this gain is on its object, and needs no coarse search."""

ANYONE = np.ones((BANDS, COLOURS), np.float32)
"""The odds of a layer whose colours are unknown."""

_Arrays = tuple[ColourGrid, Floats, Doubles, Floats, Floats, NDArray[np.intp]]
"""The grid, the occlusion map, and the layers' boxes, templates, odds and order from the front."""


class Sprite(NamedTuple):
    """One layer of the stack: a coloured template at a place."""

    box: Box
    template: Floats
    odds: Floats
    """By band and colour: how much likelier it is on this object than on just anyone."""


class View(NamedTuple):
    """What can be seen of one layer."""

    colours: Floats
    """By band and colour, as shares of the layer's area."""
    crowding: float
    """The share of it that other layers overlap, in front or behind."""
    exposure: float
    """The share of it that shows foreground which no other layer could explain."""
    overflow: float
    """The share of its surroundings that is such foreground."""
    top: float
    bottom: float
    """The first and the last row of foreground under it."""


class Stack:
    """Layers over one frame. The lower an object's feet, the nearer it is."""

    def __init__(self, cells: ColourGrid, occlusion: Floats, layers: Sequence[Sprite]) -> None:
        boxes = np.array([layer.box for layer in layers], float).reshape(-1, 4)
        templates = np.array([layer.template for layer in layers], np.float32).reshape(
            -1, ROWS, COLUMNS
        )
        odds = np.array([layer.odds for layer in layers], np.float32).reshape(-1, BANDS, COLOURS)
        order = np.argsort(-boxes[:, 1] - boxes[:, 3] / 2, kind="stable")
        self._cells, self._boxes, self._templates = cells, boxes, templates
        self._arrays = cells, occlusion, boxes, templates, odds, order

    def touches(self) -> Mask:
        """For each pair of layers, whether their templates may overlap."""
        centres, sizes = self._boxes[:, :2], self._boxes[:, 2:]
        near = np.abs(centres[:, None] - centres) < 0.6 * (sizes[:, None] + sizes)
        return np.asarray(near.all(axis=2) & ~np.eye(len(near), dtype=bool))

    def box(self, index: int) -> Box:
        return Box(*self._boxes[index].tolist())

    def fit(self, index: int, expected: Box, spread: Box) -> float:
        """Move one layer to its likeliest box, the others held still, and return its gain."""
        return _fit(self._arrays, index, np.array(expected, float), np.array(spread, float))

    def observe(self, index: int, learning_rate: float = 0.0) -> View:
        """Update the occlusion map under one layer, and return what can be seen of the layer."""
        colours = np.zeros((BANDS, COLOURS), np.float32)
        return View(colours, *_view(self._arrays, index, learning_rate, colours))

    def cover(self) -> Floats:
        """The chance that some layer covers each cell."""
        cover = np.zeros(self._cells.shape, np.float32)
        _cover(self._boxes, self._templates, cover)
        return cover

    def shares(self, left: int, top: int, width: int, height: int) -> Floats:
        """For each layer, the likelihood that it is what each cell of a window shows."""
        shares = np.zeros((len(self._boxes), height, width), np.float32)
        _shares(self._arrays, left, top, shares)
        return shares


def explained(
    cells: ColourGrid, occlusion: Floats, layer: Sprite, others: list[Sprite], play: float = 0.005
) -> tuple[float, Box]:
    """The log likelihood that a layer adds after a little fitting, and its box."""
    stack = Stack(cells, occlusion, [*others, layer])
    gain = stack.fit(len(others), layer.box, spread_of(layer.box, play))
    return gain * layer.box.area * float(layer.template.sum()), stack.box(len(others))


def spread_of(box: Box, share: float) -> Box:
    """Leeway for a fit, in proportion to a box."""
    return Box(3 * share * box.width, 2 * share * box.height, share * box.width, share * box.height)


@kernel
def _span(centre: float, reach: float, first: int, end: int) -> tuple[int, int]:
    low = min(max(int(centre - reach), first), end)
    return low, max(min(int(centre + reach) + 1, end), low)


@kernel
def _extent(box: Doubles, left: int, top: int, right: int, bottom: int) -> tuple[int, ...]:
    """The cells of a window that a layer's template reaches."""
    left, right = _span(box[0], box[2] * COLUMNS / BOX_COLUMNS / 2, left, right)
    top, bottom = _span(box[1], box[3] * ROWS / BOX_ROWS / 2, top, bottom)
    return left, top, right, bottom


@kernel
def _row(box: Doubles, y: int) -> int:
    return min(max(int((y + 0.5 - box[1]) * BOX_ROWS / box[3] + ROWS / 2), 0), ROWS - 1)


@kernel
def _column(box: Doubles, x: int) -> int:
    return min(max(int((x + 0.5 - box[0]) * BOX_COLUMNS / box[2] + COLUMNS / 2), 0), COLUMNS - 1)


@kernel
def _context(arrays: _Arrays, index: int, window: tuple[int, ...]) -> Floats:
    """What the other layers make of each cell of a window.

    With cover `a` and likelihood `p`, the layer multiplies a cell's likelihood by
    `1 + a * (p * context[0] - context[1])`. `context[2]` is the chance that no other covers it.
    """
    cells, occlusion, boxes, templates, odds, order = arrays
    left, top, right, bottom = window
    context = np.empty((bottom - top, right - left, 3), np.float32)
    # At first the planes hold the likelihood from in front, from behind, and what is uncovered.
    let_through = np.empty((bottom - top, right - left), np.float32)
    for y in range(bottom - top):
        for x in range(right - left):
            context[y, x, 0], context[y, x, 1], context[y, x, 2] = 0, 0, 1
            let_through[y, x] = 1
    side = 0
    for other in order:
        if other == index:
            side = 1
            continue
        box = boxes[other]
        x0, y0, x1, y1 = _extent(box, left, top, right, bottom)
        for y in range(y0, y1):
            row = _row(box, y)
            for x in range(x0, x1):
                cover, code = templates[other, row, _column(box, x)], cells[y, x]
                own = odds[other, row * BANDS // ROWS, code] if code >= 0 else occlusion[0, y, x]
                context[y - top, x - left, side] += context[y - top, x - left, 2] * cover * own
                context[y - top, x - left, 2] *= 1 - cover
                if side == 0:
                    let_through[y - top, x - left] *= 1 - cover
    for y in range(bottom - top):
        for x in range(right - left):
            ground = _STRAY if cells[top + y, left + x] >= 0 else 1.0
            behind = context[y, x, 1] + context[y, x, 2] * ground
            inverse = 1 / (context[y, x, 0] + behind)
            context[y, x, 0], context[y, x, 1] = let_through[y, x] * inverse, behind * inverse
    return context


@kernel
def _gain(
    cells: ColourGrid,
    occlusion: Floats,
    template: Floats,
    odds: Floats,
    context: Floats,
    window: tuple[int, ...],
    box: Doubles,
) -> float:
    """The log likelihood that a layer adds, in cells."""
    left, top, right, bottom = window
    across, down = box[2] / BOX_COLUMNS, box[3] / BOX_ROWS
    total = 0.0
    for row in range(ROWS):
        at_y = box[1] + (row + 0.5 - ROWS / 2) * down
        if at_y < top or at_y >= bottom:
            continue
        y, band, product = int(at_y), row * BANDS // ROWS, 1.0
        for column in range(COLUMNS):
            cover = template[row, column]
            at_x = box[0] + (column + 0.5 - COLUMNS / 2) * across
            if cover < 0.02 or at_x < left or at_x >= right:
                continue
            x = int(at_x)
            own = odds[band, cells[y, x]] if cells[y, x] >= 0 else occlusion[0, y, x]
            product *= 1 + cover * (
                own * context[y - top, x - left, 0] - context[y - top, x - left, 1]
            )
        total += math.log(product)
    return float(total * across * down)


@kernel
def _surprise(box: Doubles, expected: Doubles, spread: Doubles) -> float:
    """Heavy-tailed in position, because people do turn on their heels."""
    moved = ((box[0] - expected[0]) / spread[0]) ** 2 + ((box[1] - expected[1]) / spread[1]) ** 2
    grown = ((box[2] - expected[2]) / spread[2]) ** 2 + ((box[3] - expected[3]) / spread[3]) ** 2
    return float(4 * math.log(1 + moved / 8) + grown / 2)


# Across, down, the top edge, the bottom edge and the width.
_MOVES = np.array(
    [[1, 0, 0, 0], [0, 0.5, 0, 0], [0, -0.25, 0, 0.5], [0, 0.25, 0, 0.5], [0, 0, 1, 0]]
)


@kernel
def _fit(arrays: _Arrays, index: int, expected: Doubles, spread: Doubles) -> float:
    """A coarse search over position, then ever smaller moves of position and size."""
    cells, occlusion, boxes, templates, odds, _ = arrays
    template, own_odds = templates[index], odds[index]
    width, height = expected[2], expected[3]
    reach_x, reach_y = 3 * spread[0] + width / 4, 3 * spread[1] + height / 8
    left, right = _span(expected[0], reach_x + width + 2 * spread[2], 0, cells.shape[1])
    top, bottom = _span(expected[1], reach_y + 0.65 * height + 2 * spread[3], 0, cells.shape[0])
    window = (left, top, right, bottom)
    context = _context(arrays, index, window)
    mass = 0.0
    for row in range(ROWS):
        for column in range(COLUMNS):
            mass += template[row, column] * width * height / (BOX_ROWS * BOX_COLUMNS)

    best, trial = boxes[index], np.empty(4)
    best_gain = _gain(cells, occlusion, template, own_odds, context, window, best) / mass
    best_score = _EVIDENCE * best_gain - _surprise(best, expected, spread)
    stride_x, stride_y = max(width / 3, reach_x / 6), max(height / 6, reach_y / 4)
    steps_x, steps_y = int(reach_x / stride_x), int(reach_y / stride_y)
    if best_gain > _FOUND:
        steps_x = steps_y = 0
    for down in range(-steps_y, steps_y + 1):
        for across in range(-steps_x, steps_x + 1):
            trial[0], trial[1] = expected[0] + across * stride_x, expected[1] + down * stride_y
            trial[2], trial[3] = width, height
            gain = _gain(cells, occlusion, template, own_odds, context, window, trial) / mass
            score = _EVIDENCE * gain - _surprise(trial, expected, spread)
            if score > best_score:
                best_score, best_gain = score, gain
                for axis in range(4):
                    best[axis] = trial[axis]

    length = 1 / 6
    for _ in range(12):
        improved = False
        for move in range(2 * len(_MOVES)):
            for axis in range(4):
                change = _MOVES[move // 2, axis] * length * expected[2 + axis % 2]
                trial[axis] = best[axis] + (change if move % 2 else -change)
            if trial[2] < 1 or trial[3] < 1:
                continue
            gain = _gain(cells, occlusion, template, own_odds, context, window, trial) / mass
            score = _EVIDENCE * gain - _surprise(trial, expected, spread)
            if score > best_score:
                best_score, best_gain, improved = score, gain, True
                for axis in range(4):
                    best[axis] = trial[axis]
        if not improved:
            length /= 2
            if length < 1 / 30:
                break
    return float(best_gain)


@kernel
def _view(arrays: _Arrays, index: int, learning_rate: float, colours: Floats) -> tuple[float, ...]:
    cells, occlusion, boxes, templates, odds, _ = arrays
    box = boxes[index]
    window = _extent(box, 0, 0, cells.shape[1], cells.shape[0])
    left, top, right, bottom = window
    context = _context(arrays, index, window)
    mass, crowded, exposed, around, spilt = 1e-6, 0.0, 0.0, 1e-6, 0.0
    highest, lowest = bottom, top
    for y in range(top, bottom):
        row = _row(box, y)
        band = row * BANDS // ROWS
        for x in range(left, right):
            cover, code = templates[index, row, _column(box, x)], cells[y, x]
            alone = context[y - top, x - left, 2]
            mass += cover
            crowded += cover * (1 - alone)
            if cover < 0.1:
                around += alone
                spilt += alone * (code >= 0)
            if code >= 0:
                exposed += cover * alone**4
                own = cover * odds[index, band, code] * context[y - top, x - left, 0]
                share = own / (1 + own - cover * context[y - top, x - left, 1])
                colours[band, code] += share * cover / (box[2] * box[3])
                if cover > 0.03:
                    highest, lowest = min(highest, y), y
    # Beyond the object's own pixels, a miss may only mean that the box is too tall.
    for y in range(highest, lowest + 1 if learning_rate > 0 else 0):
        for x in range(left, right):
            if templates[index, _row(box, y), _column(box, x)] > 0.7:
                occlusion[1, y, x] = min(occlusion[1, y, x] + learning_rate, _MISS_MEMORY)
                target = USUAL_MISS if cells[y, x] >= 0 else 1.0
                occlusion[0, y, x] += (
                    learning_rate * (target - occlusion[0, y, x]) / occlusion[1, y, x]
                )
    return crowded / mass, exposed / mass, spilt / around, float(highest), lowest + 1.0


@kernel
def _cover(boxes: Doubles, templates: Floats, cover: Floats) -> None:
    for index in range(len(boxes)):
        box = boxes[index]
        left, top, right, bottom = _extent(box, 0, 0, cover.shape[1], cover.shape[0])
        for y in range(top, bottom):
            row = _row(box, y)
            for x in range(left, right):
                cover[y, x] += (1 - cover[y, x]) * templates[index, row, _column(box, x)]


@kernel
def _shares(arrays: _Arrays, left: int, top: int, shares: Floats) -> None:
    cells, _, boxes, templates, odds, order = arrays
    for y in range(top, top + shares.shape[1]):
        for x in range(left, left + shares.shape[2]):
            let_through = 1.0
            for index in order:
                box = boxes[index]
                row = _row(box, y)
                far = ((x - box[0]) / box[2]) ** 2 + ((y - box[1]) / box[3]) ** 2
                # The faint skirt hands an outstretched arm to the nearest body.
                cover = 0.01 / (1 + 4 * far) ** 2
                if far < 1:
                    cover += 0.99 * templates[index, row, _column(box, x)]
                own = odds[index, row * BANDS // ROWS, cells[y, x]] if cells[y, x] >= 0 else 1.0
                shares[index, y - top, x - left] = let_through * cover * own
                let_through *= 1 - cover
