"""Put new layers on the foreground that the known objects leave unexplained."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vidbw.frames import Floats
from vidbw.tracking.identities.colour_grid import ColourGrid
from vidbw.tracking.identities.layers import ANYONE, Sprite, Stack, spread_of
from vidbw.tracking.identities.shapes import Box, Category, Shapes

_BIRTH_GAIN = 0.6
# Shares of the box that is usual at that place.
_LEAST_LOOSE = 0.012
_LEAST_BORN = 0.08
_MOST_TRIES = 24
MOST_LAYERS = 150


class Newcomer(NamedTuple):
    kind: Category
    layer: Sprite
    gain: float


class _Piece(NamedTuple):
    area: int
    box: Box


def find_newcomers(
    cells: ColourGrid,
    occlusion: Floats,
    shapes: Shapes,
    known: Sequence[Sprite],
    cover: Floats,
    detected: Sequence[Sprite] = (),
) -> tuple[list[Newcomer], list[Box]]:
    """Return the new layers, and the loose pieces that are still left, largest first.

    What touches a `detected` layer is left to the detector.
    """
    layers, found = list(known), []
    tried: list[_Piece] = []
    pieces = _unexplained(cells, cover, shapes)
    while pieces and len(tried) < _MOST_TRIES and len(layers) < MOST_LAYERS:
        tried.append(pieces.pop())
        if not _is_loose(tried[-1].box, detected):
            continue
        if newcomer := _explain(cells, occlusion, shapes, layers, tried[-1]):
            found.append(newcomer)
            layers.append(newcomer.layer)
            cover = np.maximum(cover, Stack(cells, occlusion, [newcomer.layer]).cover())
            pieces = [piece for piece in _unexplained(cells, cover, shapes) if piece not in tried]
    return found, [piece.box for piece in tried if _is_loose(piece.box, layers)]


def is_dwarfed(box: Box, layers: Sequence[Sprite]) -> bool:
    """Against someone much taller, a layer is more likely their head than a far-off person."""
    return any(box.height < 0.6 * layer.box.height and box.gap(layer.box) < 0 for layer in layers)


def _is_loose(place: Box, layers: Sequence[Sprite]) -> bool:
    return all(place.gap(layer.box) > 0.12 * layer.box.size for layer in layers)


def _unexplained(cells: ColourGrid, cover: Floats, shapes: Shapes) -> list[_Piece]:
    left_over = ((cells >= 0) & (cover < 0.2)).view(np.uint8)
    borders, _ = cv2.findContours(left_over, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    pieces = []
    for border in borders:
        left, top, width, height = cv2.boundingRect(border)
        if min(width, height) < 2:
            continue
        box = Box.at(left, top, width, height)
        area = int(np.count_nonzero(left_over[top : top + height, left : left + width]))
        if area >= max(6, _LEAST_LOOSE * shapes.least_area(box)):
            pieces.append(_Piece(area, box))
    return sorted(pieces)


def _explain(
    cells: ColourGrid, occlusion: Floats, shapes: Shapes, others: list[Sprite], piece: _Piece
) -> Newcomer | None:
    place = piece.box
    least_area = shapes.least_area(place)
    loose = _is_loose(place, others)
    if piece.area < _LEAST_BORN * least_area:
        return None
    others = [other for other in others if place.gap(other.box) < 3 * math.sqrt(least_area)]
    options = [_usual(cells, occlusion, shapes, others, kind, place) for kind in shapes.kinds]
    best = max(options, key=lambda option: option.gain * option.layer.box.area)
    if best.layer.box.gap(place) > 0:
        return None  # It has slid off to something else.
    picture = Box.at(0, 0, cells.shape[1], cells.shape[0])
    if not loose:
        dwarfed = is_dwarfed(best.layer.box, others)
        return best if best.gain > _BIRTH_GAIN and not dwarfed else None
    if not picture.holds(place, margin=1.5):
        return best if best.gain > _BIRTH_GAIN / 3 else None
    # Alone and whole, it shows its own size: a child or a lorry.
    aspect = best.kind.width / best.kind.height
    shaped = abs(math.log(place.width / place.height / aspect)) < 0.5
    if shaped and place.height > best.layer.box.height / 2:
        own = Sprite(place._replace(width=aspect * place.height), best.kind.template, ANYONE)
        gain = _settle(cells, occlusion, others, own)
        if gain * own.box.area > 1.2 * best.gain * best.layer.box.area and gain > 2 * _BIRTH_GAIN:
            return Newcomer(best.kind, own, gain)
    return best if best.gain > _BIRTH_GAIN else None


def _settle(cells: ColourGrid, occlusion: Floats, others: list[Sprite], layer: Sprite) -> float:
    """The gain of a layer about where it is."""
    return Stack(cells, occlusion, [*others, layer]).fit(
        len(others), layer.box, spread_of(layer.box, 0.02)
    )


def _usual(
    cells: ColourGrid,
    occlusion: Floats,
    shapes: Shapes,
    others: list[Sprite],
    kind: Category,
    place: Box,
) -> Newcomer:
    """The best layer of the usual size near a place."""
    usual = shapes.usual_box(kind, place)
    stack = Stack(cells, occlusion, [*others, Sprite(usual, kind.template, ANYONE)])
    wide = spread_of(usual, 0.05)._replace(
        x=max(place.width, usual.width) / 3, y=max(place.height, usual.height) / 4
    )
    stack.fit(len(others), usual, wide)
    # Where it has settled, perspective asks for another size.
    usual = shapes.usual_box(kind, stack.box(len(others)))
    gain = stack.fit(len(others), usual, spread_of(usual, 0.05))
    return Newcomer(kind, Sprite(stack.box(len(others)), kind.template, ANYONE), gain)
