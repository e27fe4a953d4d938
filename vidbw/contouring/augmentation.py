"""Data augmentation for few examples: rescaling, and copy-paste of the outlined things."""

from collections.abc import Iterator

import cv2
import numpy as np

from vidbw.contouring.examples import Example
from vidbw.contouring.tuning import TUNING
from vidbw.frames import Mask, Size
from vidbw.imaging import connected_components, dilate, erode, gaussian

VARIATIONS = 5


def variations(example: Example, random: np.random.Generator) -> Iterator[Example]:
    """Yield VARIATIONS examples, the first of them unchanged."""
    yield example
    things = _outlined_things(example)
    for scale in (1, 1, 0.8, 1.15) if things else (0.6, 0.75, 0.9, 1.25):
        yield (_with_copies(example, things, random) if things else example).scaled(scale)


def _outlined_things(example: Example) -> list[tuple[Example, Mask]]:
    """Cut out what the lines enclose, if that is a few things on one ground."""
    walls = dilate(example.lines > 0, 1)
    count, areas, stats, _ = cv2.connectedComponentsWithStats((~walls).view("u1"), connectivity=4)
    if count < 3:
        return []
    inside = erode(areas != 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA]), 1)
    if inside.mean() > TUNING.max_object_share:
        return []
    return [
        (Example(example.rgb[box], example.lines[box] * mask), mask)
        for box, mask in connected_components(inside, 2, TUNING.min_object_area)
        if (mask & ~walls[box]).any()  # A stroke that encloses nothing is not a thing.
    ]


def _with_copies(
    example: Example, things: list[tuple[Example, Mask]], random: np.random.Generator
) -> Example:
    rgb, lines = example.rgb.copy(), example.lines.copy()
    size, covered = Size.of(lines), 0.0
    for _ in range(TUNING.max_pastes):
        thing, mask = things[random.integers(len(things))]
        scale = np.exp(random.uniform(-0.6, 0.35))
        stretch = scale * np.exp(random.uniform(-0.2, 0.2)) * random.choice([-1, 1])
        turn = np.array([[stretch, random.normal(0, 0.1) * scale], [0, scale]])
        place = random.uniform(0, size) - turn @ Size.of(mask) / 2
        matrix = np.column_stack([turn, place])
        cover, ink = (
            np.asarray(cv2.warpAffine(plane, matrix, size))
            for plane in (gaussian(mask.astype(np.float32), 0.5), thing.lines)
        )
        colours = cv2.warpAffine(thing.rgb, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        light = np.exp(random.normal(0, 0.3) + random.normal(0, 0.05, 3))
        under = cover > 0
        share = cover[under, None]
        rgb[under] = (rgb[under] * (1 - share) + colours[under] * light * share).clip(0, 255)
        lines = np.maximum(lines * (cover < 0.5), ink / np.float32(scale))
        covered += cover.mean()
        if covered > TUNING.pasted_share:
            break
    return Example(rgb, lines)
