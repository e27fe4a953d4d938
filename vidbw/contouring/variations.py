"""More to learn from when examples are few: the same things at other sizes and in other places."""

from collections.abc import Iterator

import cv2
import numpy as np

from vidbw.contouring.examples import Example
from vidbw.contouring.filters import blur
from vidbw.frames import Mask

VARIATIONS = 5

_LARGEST_SHARE = 0.25
"""Outlined things that fill more of the picture than this are the scene, and are not moved."""

_COPIED_SHARE = 0.12
_MOST_COPIES = 14
_SMALLEST_THING = 40


def variations(example: Example, random: np.random.Generator) -> Iterator[Example]:
    """Yield VARIATIONS examples, the first of them unchanged."""
    yield example
    things = _outlined_things(example)
    for scale in (1, 1, 0.8, 1.15) if things else (0.6, 0.75, 0.9, 1.25):
        yield (_with_copies(example, things, random) if things else example).scaled(scale)


def _outlined_things(example: Example) -> list[tuple[Example, Mask]]:
    """Cut out what the lines enclose, if that is a few things on one ground."""
    drawn = (example.lines > 0).view(np.uint8)
    walls = cv2.dilate(drawn, np.ones((3, 3), np.uint8))
    count, rooms, stats, _ = cv2.connectedComponentsWithStats(1 - walls, connectivity=4)
    if count < 3:
        return []
    ground = rooms == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA])
    inside = cv2.erode((~ground).view(np.uint8), np.ones((3, 3), np.uint8))
    if inside.mean() > _LARGEST_SHARE:
        return []
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(inside)
    things = []
    for number, (x, y, width, height, area) in enumerate(stats[1:], 1):
        box = np.s_[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
        mask = pieces[box] == number
        # A stroke that encloses nothing is not a thing.
        if area >= _SMALLEST_THING and (mask & (walls[box] == 0)).any():
            things.append((Example(example.rgb[box], example.lines[box] * mask), mask))
    return things


def _with_copies(
    example: Example, things: list[tuple[Example, Mask]], random: np.random.Generator
) -> Example:
    rgb, lines = example.rgb.copy(), example.lines.copy()
    height, width = lines.shape
    covered = 0.0
    for _ in range(_MOST_COPIES):
        thing, mask = things[random.integers(len(things))]
        scale = np.exp(random.uniform(-0.6, 0.35))
        stretch = scale * np.exp(random.uniform(-0.2, 0.2)) * random.choice([-1, 1])
        turn = np.array([[stretch, random.normal(0, 0.1) * scale], [0, scale]])
        place = random.uniform(0, (width, height)) - turn @ mask.shape[::-1] / 2
        matrix = np.column_stack([turn, place])
        cover, ink = (
            np.asarray(cv2.warpAffine(plane, matrix, (width, height)))
            for plane in (blur(mask.astype(np.float32), 0.5), thing.lines)
        )
        colours = cv2.warpAffine(
            thing.rgb, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        light = np.exp(random.normal(0, 0.3) + random.normal(0, 0.05, 3))
        under = cover > 0
        share = cover[under, None]
        rgb[under] = (rgb[under] * (1 - share) + colours[under] * light * share).clip(0, 255)
        lines = np.maximum(lines * (cover < 0.5), ink / np.float32(scale))
        covered += cover.mean()
        if covered > _COPIED_SHARE:
            break
    return Example(rgb, lines)
