"""Many lessons from one outlined frame: its objects pasted elsewhere, changed, with shadows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.tracking.segmentation.classifier import Lesson
from vidbw.tracking.segmentation.imaging import (
    LUMA,
    as_bytes,
    filled_in,
    grown,
    pieces,
    resized,
    softened,
)
from vidbw.tracking.segmentation.scene import Scene

_OBJECT_PIXELS = 150_000
_COVER = 0.10
_MOST_LESSONS = 40
_RECOLOUR = 0.6
_FAKE = 0.6


@dataclass(frozen=True, slots=True)
class Cutout:
    """An object, in a box that is wide enough for its shadow."""

    colours: Floats
    mask: Mask
    shade: Floats
    """What its shadow and reflection multiply the ground by."""
    centre: tuple[float, float]


def cut_out(pixels: Pixels, objects: Mask, shaded: Mask, scene: Scene) -> list[Cutout]:
    """Cut out each object with the part of `shaded` that lies nearer to it than to any other."""
    colours = pixels.astype(np.float32)
    ratio = np.where(shaded[..., None], (colours + 4) / (scene.pixels + np.float32(4)), 1)
    ratio = filled_in(ratio.clip(0.1, 1.3), ~grown(objects, 2))
    _, nearest = cv2.distanceTransformWithLabels((~objects).view(np.uint8), cv2.DIST_L2, 3)
    cutouts = []
    for box, piece in pieces(objects, least_area=max(objects.sum() / 50, 6)):
        own = nearest == nearest[box][piece][0]
        left, top, width, height = cv2.boundingRect(
            grown(own & (shaded | objects), 4).view(np.uint8)
        )
        wide = np.s_[top : top + height, left : left + width]
        mask = (own & objects)[wide]
        share = softened(own[wide].astype(np.float32), 1.5)[..., None]
        rows, columns = np.nonzero(mask)
        centre = (float(columns.mean()), float(rows.mean()))
        inner = filled_in(colours[wide], mask)
        cutouts.append(Cutout(inner, mask, 1 + share * (ratio[wide] - 1), centre))
    return cutouts


def made_up_lessons(
    cutouts: Sequence[Cutout], plates: Sequence[Pixels], traffic: Floats, seed: int = 0
) -> Iterator[Lesson]:
    """Paste cutouts over `plates`, real views of the empty scene, mostly where `traffic` is."""
    random = np.random.default_rng(seed)
    size = traffic.shape
    chances = np.cumsum(traffic + 0.3 * traffic.mean() + 1e-6, dtype=np.float64)
    pasted = 0
    for index in random.permutation(_MOST_LESSONS):
        canvas = _weathered(plates[index % len(plates)], random)
        objects = np.zeros(size, np.bool_)
        figures: list[_Figure] = []
        area = 0
        while area < min(_COVER * traffic.size, _OBJECT_PIXELS / 8) and len(figures) < 30:
            y, x = divmod(int(np.searchsorted(chances, random.random() * chances[-1])), size[1])
            figures.append(_Figure(cutouts[int(random.integers(len(cutouts)))], x, y, size, random))
            area += int(figures[-1].mask.sum())
        for figure in figures:
            figure.cast_shadow(canvas)
        for figure in figures:
            figure.paint(canvas)
            objects[figure.box] |= figure.mask
        yield Lesson(as_bytes(canvas), objects, np.ones(size, np.float32))
        pasted += area
        if pasted > _OBJECT_PIXELS:
            return


def _weathered(plate: Pixels, random: np.random.Generator) -> Floats:
    """The plate a little out of place, in slightly uneven light."""
    shift = np.eye(2, 3)
    shift[:, 2] = random.normal(0, 0.15, 2)
    moved = cv2.warpAffine(plate, shift, plate.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    light = 1 + random.normal(0, 0.015, (4, 5, 1)) + random.normal(0, 0.003, (4, 5, 3))
    return moved.astype(np.float32) * resized(light.astype(np.float32), plate.shape)


class _Figure:
    """A cutout at a new place and size."""

    def __init__(
        self, cutout: Cutout, x: int, y: int, size: tuple[int, ...], random: np.random.Generator
    ) -> None:
        self._cutout, self._random = cutout, random
        scale = np.exp(random.uniform(np.log(0.5), np.log(1.5)))
        turn = cv2.getRotationMatrix2D(cutout.centre, random.normal(0, 4), scale)
        turn[0] *= np.exp(random.normal(0, 0.12))
        turn[:, 2] = (x, y) - turn[:, :2] @ cutout.centre
        reach = np.array(cutout.mask.shape[::-1]) * scale
        rows = np.nonzero(cutout.mask)[0]
        self._height = (np.ptp(rows) + 1) * scale
        low = (x, y) - np.array(cutout.centre) * scale - 0.5 * self._height
        left, top = np.maximum(low, 0).astype(int)
        right, bottom = np.minimum(low + reach + self._height + 2, size[::-1]).astype(int)
        self.box = np.s_[top:bottom, left:right]
        self._size = (int(right - left), int(bottom - top))
        turn[:, 2] -= (left, top)
        self._shade_map = turn
        # The sun stays where it is when the object turns round.
        mirror = np.array([[-1, 0, 2 * cutout.centre[0]], [0, 1, 0], [0, 0, 1]])
        self._map = turn @ mirror if random.random() < 0.5 else turn
        self._alpha = self._moved(cutout.mask.astype(np.float32), self._map, 0)
        self.mask = self._alpha > 0.5
        self._foot = (x - left, y - top + (rows.max() - cutout.centre[1]) * scale)

    def cast_shadow(self, canvas: Floats) -> None:
        random = self._random
        shade = self._moved(self._cutout.shade, self._shade_map, 1)
        canvas[self.box] *= np.maximum(shade, 0.05) ** np.float32(random.uniform(0.8, 1.2))
        if random.random() < _FAKE:
            lean = np.array(
                [
                    [1, random.normal(0, 0.6)],
                    [0, random.choice([-1, -1, 1]) * random.uniform(0.15, 0.6)],
                ]
            )
            if random.random() < 0.3:
                lean = np.eye(2)
            flat = np.c_[lean, self._foot - lean @ self._foot]
            if lean[1, 1] == 1:
                flat[:, 2] = random.normal(0, 0.15 * self._height, 2)
            shadow = cv2.warpAffine(self._alpha, flat, self._size)
            shadow = softened(shadow, min(random.uniform(0.01, 0.05) * self._height + 0.7, 5))
            depth = random.uniform(0.08, 0.45) * (1 + random.normal(0, 0.05, 3))
            canvas[self.box] *= 1 - shadow[..., None] * depth.astype(np.float32)

    def paint(self, canvas: Floats) -> None:
        random = self._random
        if not self.mask.any():
            return
        left, top, width, height = cv2.boundingRect(grown(self.mask, 3).view(np.uint8))
        tight = np.s_[top : top + height, left : left + width]
        ground = canvas[self.box][tight]
        colours = self._moved(self._cutout.colours, self._map, None)[tight]
        if random.random() < _RECOLOUR:
            colours = _recoloured(colours, self.mask[tight], ground, random)
        colours = colours * np.float32(np.exp(random.normal(0, 0.15)))
        colours += random.standard_normal((height, width, 1), np.float32) * random.uniform(0, 2)
        # Video keeps colour at half the resolution of brightness, so colour bleeds further.
        change = colours.clip(0, 255) - ground
        light = (change @ LUMA)[..., None]
        alpha = softened(self._alpha[tight], random.uniform(0.4, 0.9))[..., None]
        ground += alpha * light + softened(alpha * (change - light), 1.0)

    def _moved(self, picture: Floats, motion: np.ndarray, outside: float | None) -> Floats:
        mode = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
        border = (outside or 0,) * 3
        moved = cv2.warpAffine(picture, motion, self._size, borderMode=mode, borderValue=border)
        return cast("Floats", moved)


def _recoloured(colours: Floats, mask: Mask, ground: Floats, random: np.random.Generator) -> Floats:
    """Other clothes: each of a few bands keeps its folds and takes a new colour."""
    result = colours.copy()
    cuts = np.sort(random.uniform(0, len(mask), 2)).astype(int)
    for band in map(slice, (0, *cuts), (*cuts, None)):
        if not mask[band].any() or random.random() < 0.2:
            continue
        if random.random() < 0.2:
            colour = ground[band][mask[band]].mean(axis=0) * random.uniform(0.7, 1.2)
            colour += random.normal(0, 5, 3)
        else:
            colour = (
                random.uniform(0.25, 1) ** 2
                * 240
                * np.exp(random.normal(0, random.choice([0.05, 0.3]), 3))
            )
        folds = colours[band] - colours[band][mask[band]].mean(axis=0)
        result[band] = colour + folds * random.uniform(0.4, 1.2) * random.choice([-1, 1])
    return result
