"""Many lessons from one outlined frame: its objects pasted elsewhere, changed, with shadows."""

from collections.abc import Iterator, Sequence
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from vidbw.frames import Floats, Mask, Pixels
from vidbw.tracking.segmentation.classifier import Lesson
from vidbw.tracking.segmentation.cutouts import Cutout
from vidbw.tracking.segmentation.imaging import LUMA, as_bytes, grown, resized, softened
from vidbw.tracking.segmentation.scene import Scene
from vidbw.tracking.segmentation.view import Motion

_OBJECT_PIXELS = 120_000
_BUDGET = 100_000
_COVER = 0.10  # of each lesson
_MOST_LESSONS = 30
_MOST_FIGURES = 40
_LIGHT_PATCHES = 6
_SCALES = (0.5, 1.8)

# How often a figure gets each of these.
_NEW_CLOTHES = 0.6
_CAMOUFLAGE = 0.2
_SHADOW = 0.6
_SUN = 0.25
_REFLECTION = 0.3
_SMEAR = 0.3
_GAPS = 0.2


def made_up_lessons(
    cutouts: Sequence[Cutout],
    pictures: Sequence[Pixels],
    busy: Sequence[Mask],
    scene: Scene,
    effort: float,
) -> Iterator[Lesson]:
    """Paste cutouts over emptied pictures, mostly in the places that are often `busy`."""
    random = np.random.default_rng(0)
    size = busy[0].shape
    traffic = np.sum(busy, axis=0, dtype=np.float32)
    chances = np.cumsum(traffic + 0.3 * traffic.mean() + 1e-6, dtype=np.float64)
    grey = np.ptp(pictures[0][::4, ::4], axis=2).mean() < 1.5
    pasted = 0
    for _ in range(round(effort * _MOST_LESSONS)):
        # A real picture keeps its noise, ripples and flutter, which the empty scene has lost.
        index = int(random.integers(len(pictures)))
        plate = cv2.copyTo(scene.pixels, busy[index].view(np.uint8), pictures[index].copy())
        canvas = _weathered(cast("Pixels", plate), random)
        figures: list[_Figure] = []
        area = 0
        while (
            area < min(_COVER * traffic.size, _OBJECT_PIXELS / 8) and len(figures) < _MOST_FIGURES
        ):
            y, x = divmod(int(np.searchsorted(chances, random.random() * chances[-1])), size[1])
            figures.append(
                _Figure(cutouts[int(random.integers(len(cutouts)))], (x, y), size, random)
            )
            area += int(figures[-1].mask.sum())
        objects = np.zeros(size, np.bool_)
        for figure in figures:
            figure.shade(canvas[figure.box])
        for figure in figures:
            figure.paint(canvas[figure.box])
            objects[figure.box] |= figure.mask
        yield Lesson(
            as_bytes(canvas @ np.tile(LUMA, (3, 1)).T if grey else canvas),
            objects,
            np.ones(size, np.float32),
            _BUDGET,
        )
        pasted += area
        if pasted > effort * _OBJECT_PIXELS:
            return


def _weathered(plate: Pixels, random: Generator) -> Floats:
    """The plate a little out of place, in uneven light, with some patches of sun and shade."""
    shift = np.c_[np.eye(2), random.normal(0, 0.15, 2)]
    moved = cv2.warpAffine(plate, shift, plate.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    light = 1 + random.normal(0, 0.015, (4, 5, 1)) + random.normal(0, 0.003, (4, 5, 3))
    canvas = moved.astype(np.float32) * resized(light.astype(np.float32), plate.shape)
    for _ in range(_LIGHT_PATCHES):
        height = int(random.uniform(15, 70))
        y, x = (int(random.integers(side)) for side in plate.shape[:2])
        part = canvas[y : y + height, x : x + int(height * random.uniform(0.5, 2))]
        blob = softened(resized(np.pad(random.random((3, 3), np.float32), 1), (20, 20)), 1)
        patch = np.clip((resized(blob, part.shape) - 0.3) * random.uniform(2, 6), 0, 1)
        gain = random.uniform(-0.35, 0.35) * (1 + random.normal(0, 0.1, 3))
        part *= 1 + patch[..., None] * gain.astype(np.float32)
    return canvas


class _Figure:
    """A cutout at a new place and size. It draws on `box` of the lesson."""

    def __init__(
        self, cutout: Cutout, place: tuple[int, int], size: tuple[int, ...], random: Generator
    ) -> None:
        self._cutout, self._random = cutout, random
        self._shape = cutout.mask.astype(np.float32)
        left, top, width, height = cv2.boundingRect(cutout.mask.view(np.uint8))
        centre = np.array([left + width / 2, top + height / 2])
        scale = np.exp(random.uniform(*np.log(_SCALES)))
        self._height = height * scale

        corner = place - centre * scale - self._height / 2
        extent = np.array(cutout.mask.shape[::-1]) * scale + self._height + 2
        low = np.maximum(corner, 0).astype(int)
        high = np.minimum(corner + extent, size[::-1]).astype(int)
        self.box = np.s_[low[1] : high[1], low[0] : high[0]]
        self._size = tuple((high - low).tolist())
        self._foot = place - low + (0, self._height / 2)

        turn = cv2.getRotationMatrix2D((0, 0), random.normal(0, 4), scale)[:, :2]
        turn[0] *= np.exp(random.normal(0, 0.12))
        self._shade_motion = _taking(centre, place - low, turn)
        # The sun stays where it is when the object turns round.
        self._motion = _taking(centre, place - low, turn * (random.choice([-1, 1]), 1))
        self._alpha = self._moved(self._shape, self._motion, 0)
        if random.random() < _GAPS:
            self._part(place - low, width * scale)
        self.mask = self._alpha > 0.5

    def _part(self, centre: NDArray[np.int64], width: float) -> None:
        """Open narrow gaps, like those between legs or under an arm, which outlines often skip."""
        random = self._random
        for _ in range(2):
            x, y = centre + random.uniform(-0.35, 0.35, 2) * (width, self._height)
            axes = (random.uniform(2, 3 + 0.1 * width), random.uniform(0.15, 0.4) * self._height)
            cv2.ellipse(self._alpha, ((x, y), axes, random.normal(0, 15)), 0.0, -1)

    def shade(self, canvas: Floats) -> None:
        random = self._random
        shade = self._moved(self._cutout.shade, self._shade_motion, 1)
        canvas *= np.maximum(shade, 0.05) ** np.float32(random.uniform(0.8, 1.2))
        if random.random() < _SHADOW:
            depth: NDArray[np.floating] = random.uniform(0.08, 0.45) * (
                1 + random.normal(0, 0.05, 3)
            )
            if random.random() < _SUN:
                # Out of the sun, the ground is lit by the sky, which is blue.
                depth = random.uniform(0.4, 0.65) * (
                    1 + random.uniform(0, 0.1) * np.array([1, 0, -1.5])
                )
            if self._cutout.depth is not None and random.random() < 0.3:
                depth = self._cutout.depth * random.uniform(0.85, 1.1)
            canvas *= 1 - self._silhouette()[..., None] * depth.astype(np.float32)
        if random.random() < _REFLECTION:
            flip = _taking(self._foot, self._foot, np.diag([1.0, -1.0]))
            motion = flip @ np.r_[self._motion, [[0, 0, 1]]]
            image = self._moved(self._cutout.colours, motion, None) - canvas
            image *= self._moved(self._shape, motion, 0)[..., None]
            canvas += softened(image, random.uniform(1, 3)) * np.float32(random.uniform(0.1, 0.4))

    def paint(self, canvas: Floats) -> None:
        random = self._random
        if not self.mask.any():
            return
        left, top, width, height = cv2.boundingRect(grown(self.mask, 3).view(np.uint8))
        tight = np.s_[top : top + height, left : left + width]
        ground = canvas[tight]
        colours = self._moved(self._cutout.colours, self._motion, None)[tight]
        if random.random() < _NEW_CLOTHES:
            colours = _recoloured(colours, self.mask[tight], ground, random)
        colours = colours * np.float32(np.exp(random.normal(0, 0.15)))
        colours += random.standard_normal((height, width, 1), np.float32) * random.uniform(0, 2)
        # Video keeps colour at half the resolution of brightness, so colour bleeds further.
        change = colours.clip(0, 255) - ground
        light = (change @ LUMA)[..., None]
        alpha = softened(self._alpha[tight], random.uniform(0.4, 0.9))[..., None]
        change = alpha * light + softened(alpha * (change - light), 1.0)
        ground += (
            cv2.blur(change, (int(random.choice([3, 3, 5])), 1))
            if random.random() < _SMEAR
            else change
        )

    def _silhouette(self) -> Floats:
        """A shadow that lies on the floor, or stands on a wall."""
        random, foot = self._random, self._foot
        if random.random() < 0.3:
            motion = _taking(foot, foot + random.normal(0, 0.15 * self._height, 2), np.eye(2))
        else:
            length = random.choice([-1, -1, 1]) * random.uniform(0.15, 0.6)
            motion = _taking(foot, foot, np.array([[1, random.normal(0, 0.6)], [0, length]]))
        softness = min(random.uniform(0.01, 0.05) * self._height + 0.7, 5)
        return softened(self._moved(self._alpha, motion, 0), softness)

    def _moved(self, picture: Floats, motion: Motion, outside: float | None) -> Floats:
        mode = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
        border = (outside or 0,) * 3
        moved = cv2.warpAffine(picture, motion, self._size, borderMode=mode, borderValue=border)
        return cast("Floats", moved)


def _taking(start: ArrayLike, end: ArrayLike, linear: ArrayLike) -> Motion:
    """The affine map with this linear part that takes `start` to `end`."""
    return cast("Motion", np.c_[linear, end - np.dot(linear, start)])


def _recoloured(colours: Floats, mask: Mask, ground: Floats, random: Generator) -> Floats:
    """Other clothes: each of a few bands keeps its folds and takes a new colour."""
    result = colours.copy()
    cuts = np.sort(random.uniform(0, len(mask), 2)).astype(int)
    for band in map(slice, (0, *cuts), (*cuts, None)):
        if not mask[band].any() or random.random() < 0.2:
            continue
        if random.random() < _CAMOUFLAGE:
            colour = ground[band][mask[band]].mean(axis=0) * random.uniform(0.7, 1.2)
            colour += random.normal(0, 5, 3)
        else:
            hue = np.exp(random.normal(0, random.choice([0.05, 0.3]), 3))
            colour = 240 * random.uniform(0.25, 1) ** 2 * hue
        folds = colours[band] - colours[band][mask[band]].mean(axis=0)
        result[band] = colour + folds * random.uniform(0.4, 1.2) * random.choice([-1, 1])
    return result
