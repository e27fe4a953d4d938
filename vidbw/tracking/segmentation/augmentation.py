"""Copy-paste augmentation: synthetic training samples from a few cutouts.

Objects are pasted elsewhere at other sizes and in other colours, with shadows and reflections.
"""

from collections.abc import Iterator, Sequence
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from vidbw.camera import Affine
from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import LUMA, dilate, gaussian, resize, to_uint8
from vidbw.tracking.segmentation.classifier import TrainingSample
from vidbw.tracking.segmentation.cutouts import Cutout
from vidbw.tracking.segmentation.illumination import is_grey
from vidbw.tracking.segmentation.registration import warp_to_frame
from vidbw.tracking.segmentation.tuning import AUGMENTATION


def synthetic_samples(
    cutouts: Sequence[Cutout],
    frames: Sequence[tuple[Pixels, Mask]],
    background: Pixels,
    effort: float,
) -> Iterator[TrainingSample]:
    """Yield `effort` times the usual amount of cutouts pasted over emptied frames.

    Each of `frames` has its change mask. Objects go mostly where changes are frequent.
    """
    random, size = np.random.default_rng(0), Size.of(background)
    traffic = np.sum([changed for _, changed in frames], axis=0, dtype=np.float32)
    cumulative = np.cumsum(traffic + 0.3 * traffic.mean() + 1e-6, dtype=np.float64)
    has_colour = not is_grey(frames[0][0])
    max_area, total_area = min(AUGMENTATION.coverage * size.area, AUGMENTATION.object_pixels / 8), 0

    def place(is_distant: bool) -> _PastedObject:
        pixel = int(np.searchsorted(cumulative, random.random() * cumulative[-1]))
        y, x = divmod(pixel, size.width)
        cutout = cutouts[int(random.integers(len(cutouts)))]
        scales = np.array(AUGMENTATION.scale_range)
        if is_distant:
            extent = max(cv2.boundingRect(cutout.mask.view(np.uint8))[2:])
            scales = np.minimum(np.divide(AUGMENTATION.distant_heights, extent), scales)
        return _PastedObject(cutout, (x, y), np.exp(random.uniform(*np.log(scales))), size, random)

    for _ in range(round(effort * AUGMENTATION.max_samples)):
        # A real frame keeps its noise, ripples and flutter, which the background image has lost.
        pixels, changed = frames[int(random.integers(len(frames)))]
        emptied = cast("Pixels", cv2.copyTo(background, changed.view(np.uint8), pixels.copy()))
        canvas = _jitter_background(emptied, AUGMENTATION.light_patches, random)
        objects: list[_PastedObject] = []
        area = 0
        while area < max_area and len(objects) < AUGMENTATION.max_objects:
            objects.append(place(is_distant=False))
            area += int(objects[-1].mask.sum())
        weight = np.ones_like(traffic)
        for _ in range(AUGMENTATION.distant_objects):
            objects.append(place(is_distant=True))
            weight[objects[-1].roi][dilate(objects[-1].mask, 1)] = AUGMENTATION.distant_weight
        foreground = np.zeros(size.shape, np.bool_)
        for index in random.integers(len(cutouts), size=AUGMENTATION.wide_shadows):
            if (depth := cutouts[index].shadow_depth) is not None:
                _add_wide_shadow(canvas, depth, random)
        for pasted in objects:
            pasted.draw_shading(canvas[pasted.roi])
        for pasted in objects:
            pasted.draw(canvas[pasted.roi])
            foreground[pasted.roi] |= pasted.mask
        for _ in range(AUGMENTATION.glares):
            _add_glare(canvas, random)
        image = to_uint8(canvas if has_colour else canvas @ np.tile(LUMA, (3, 1)).T)
        yield TrainingSample(image, foreground, weight, AUGMENTATION.sample_pixels)
        total_area += area
        if total_area > effort * AUGMENTATION.object_pixels:
            return


def _jitter_background(image: Pixels, patches: int, random: Generator) -> Floats:
    """The image a little out of place, in uneven light, with some patches of sun and shade."""
    moved = warp_to_frame(image, np.c_[np.eye(2), random.normal(0, 0.15, 2)])
    light = 1 + random.normal(0, 0.015, (4, 5, 1)) + random.normal(0, 0.003, (4, 5, 3))
    canvas = moved.astype(np.float32) * resize(light.astype(np.float32), Size.of(image), "halving")
    for _ in range(patches):
        height = int(random.uniform(15, 70))
        y, x = (int(random.integers(side)) for side in image.shape[:2])
        part = canvas[y : y + height, x : x + int(height * random.uniform(0.5, 2))]
        blob = resize(np.pad(random.random((3, 3), np.float32), 1), Size(20, 20), "halving")
        blob = resize(gaussian(blob, 1, truncate=None), Size.of(part), "halving")
        patch = np.clip((blob - 0.3) * random.uniform(2, 6), 0, 1)
        gain = random.uniform(-0.35, 0.35) * (1 + random.normal(0, 0.1, 3))
        part *= 1 + patch[..., None] * gain.astype(np.float32)
    return canvas


def _skylight(random: Generator) -> NDArray[np.float64]:
    """Factors on a shadow's depth: out of the sun, the ground is lit by the sky, which is blue."""
    blue = random.uniform(0, 0.1)
    return np.array([1 + blue, 1, 1 - 1.5 * blue])


def _add_wide_shadow(canvas: Floats, depth: Floats, random: Generator) -> None:
    """Draw the shadow of something larger than the outlined objects, or out of sight."""
    y, x = (int(random.integers(side)) for side in canvas.shape[:2])
    part = canvas[max(y - 60, 0) : y + 60, max(x - 60, 0) : x + 60]
    shape = np.zeros(part.shape[:2], np.float32)
    axes = random.uniform(50, 105), random.uniform(12, 50)
    cv2.ellipse(shape, ((min(x, 60), min(y, 60)), axes, random.normal(0, 20)), 1.0, -1)
    shape = gaussian(shape, random.uniform(1, 3))
    part *= 1 - shape[..., None] * (depth * random.uniform(0.85, 1.15) * _skylight(random))


def _add_glare(canvas: Floats, random: Generator) -> None:
    """Draw a pool of light, or the blur of an insect near the lens: both are bright and soft."""
    is_pool = random.random() < 0.5
    short = random.uniform(6, 24) if is_pool else random.uniform(2.5, 9)
    long = short * random.uniform(1, 2.5 if is_pool else 6)
    y, x = (int(random.integers(side)) for side in canvas.shape[:2])
    reach = int(2 * long)
    top, left = max(y - reach, 0), max(x - reach, 0)
    part = canvas[top : y + reach, left : x + reach]
    down, right = np.indices(part.shape[:2], np.float32)
    down, right = down + (top - y), right + (left - x)
    angle = random.uniform(0, np.pi)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    distance = ((cos * right + sin * down) / long) ** 2 + ((cos * down - sin * right) / short) ** 2
    glow = np.exp(-(distance ** random.uniform(1, 1.6)))[..., None]
    tint = (1 + random.normal(0, 0.1) * np.r_[1, 0, -1]).astype(np.float32)
    if is_pool:
        part += glow * tint * (part * random.uniform(0.3, 2.5) + random.uniform(0, 40))
    else:
        part += glow * random.uniform(0.3, 0.9) * (255 * tint - part)


class _PastedObject:
    """A cutout at a `scale`, centred on `place` (x, y). It draws on `roi` of the sample."""

    def __init__(
        self, cutout: Cutout, place: tuple[int, int], scale: float, size: Size, random: Generator
    ) -> None:
        self._cutout, self._random = cutout, random
        self._silhouette = cutout.mask.astype(np.float32)
        left, top, width, height = cv2.boundingRect(cutout.mask.view(np.uint8))
        centre = np.array([left + width / 2, top + height / 2])
        self._height = height * scale

        corner = place - centre * scale - self._height / 2
        extent = np.array(Size.of(cutout.mask)) * scale + self._height + 2
        low = np.maximum(corner, 0).astype(int)
        high = np.minimum(corner + extent, size).astype(int)
        self.roi = np.s_[low[1] : high[1], low[0] : high[0]]
        self._size = Size(*(high - low).tolist())
        self._foot = place - low + (0, self._height / 2)

        linear = cv2.getRotationMatrix2D((0, 0), random.normal(0, 4), scale)[:, :2]
        linear[0] *= np.exp(random.normal(0, 0.12))
        self._shading_affine = _affine(centre, place - low, linear)
        # The sun stays where it is when the object is mirrored.
        self._affine = _affine(centre, place - low, linear * (random.choice([-1, 1]), 1))
        self._alpha = self._warp(self._silhouette, self._affine, 0)
        if random.random() < AUGMENTATION.gap_probability:
            self._cut_gaps(place - low, width * scale)
        self.mask = self._alpha > 0.5

    def draw_shading(self, canvas: Floats) -> None:
        """Draw the cutout's own shadow, and by chance a synthetic shadow and a reflection."""
        random = self._random
        shading = self._warp(self._cutout.shading, self._shading_affine, 1)
        canvas *= np.maximum(shading, 0.05) ** np.float32(random.uniform(0.8, 1.2))
        if random.random() < AUGMENTATION.shadow_probability:
            depth = self._shadow_depth().astype(np.float32)
            canvas *= 1 - self._shadow_shape()[..., None] * depth
        if random.random() < AUGMENTATION.reflection_probability:
            flip = _affine(self._foot, self._foot, np.diag([1.0, -1.0]))
            affine = flip @ np.r_[self._affine, [[0, 0, 1]]]
            image = self._warp(self._cutout.colours, affine, None) - canvas
            image *= self._warp(self._silhouette, affine, 0)[..., None]
            image = gaussian(image, random.uniform(1, 3), truncate=None)
            canvas += image * np.float32(random.uniform(0.1, AUGMENTATION.max_reflection))
        if random.random() < AUGMENTATION.glass_probability:
            aside = random.choice([-0.5, 0.5]) * self._height, 0
            affine = self._affine + np.c_[np.zeros((2, 2)), aside]
            image = self._warp(self._cutout.colours, affine, None) - canvas
            image *= self._warp(self._silhouette, affine, 0)[..., None]
            canvas += gaussian(image, 1, truncate=None) * np.float32(random.uniform(0.1, 0.35))

    def draw(self, canvas: Floats) -> None:
        """Blend the object in, with the noise and the soft edges of video."""
        random = self._random
        if not self.mask.any():
            return
        left, top, width, height = cv2.boundingRect(dilate(self.mask, 3).view(np.uint8))
        tight = np.s_[top : top + height, left : left + width]
        behind = canvas[tight]
        colours = self._warp(self._cutout.colours, self._affine, None)[tight]
        if random.random() < AUGMENTATION.plain_probability:
            # Like a white van, this differs from a pool of light only by its edges.
            plain = random.uniform(120, 250) * (1 + random.normal(0, 0.03, 3))
            colours = (plain + random.uniform(0, 0.15) * (colours - plain)).astype(np.float32)
        elif random.random() < AUGMENTATION.recolour_probability:
            self._recolour(colours, self.mask[tight], behind)
        colours = colours * np.float32(np.exp(random.normal(0, 0.15)))
        colours += random.standard_normal((height, width, 1), np.float32) * random.uniform(0, 2)
        # Video keeps chroma at half the resolution of luma, so colour bleeds further.
        change = colours.clip(0, 255) - behind
        luma = (change @ LUMA)[..., None]
        alpha = gaussian(self._alpha[tight], random.uniform(0.4, 0.9), truncate=None)[..., None]
        change = alpha * luma + gaussian(alpha * (change - luma), 1.0, truncate=None)
        if random.random() < AUGMENTATION.motion_blur_probability:
            change = cv2.blur(change, (int(random.choice([3, 3, 5])), 1))
        behind += change

    def _cut_gaps(self, centre: NDArray[np.int64], width: float) -> None:
        """Open narrow gaps, like those between legs or under an arm, which outlines often skip."""
        random = self._random
        for _ in range(2):
            x, y = centre + random.uniform(-0.35, 0.35, 2) * (width, self._height)
            axes = (random.uniform(2, 3 + 0.1 * width), random.uniform(0.15, 0.4) * self._height)
            cv2.ellipse(self._alpha, ((x, y), axes, random.normal(0, 15)), 0.0, -1)

    def _recolour(self, colours: Floats, mask: Mask, behind: Floats) -> None:
        """Change the clothes: each of three horizontal bands keeps its folds in a new colour."""
        random = self._random
        cuts = np.sort(random.uniform(0, len(mask), 2)).astype(int)
        for band in map(slice, (0, *cuts), (*cuts, None)):
            if not mask[band].any() or random.random() < 0.2:
                continue
            if random.random() < AUGMENTATION.camouflage_probability:
                colour = behind[band][mask[band]].mean(axis=0) * random.uniform(0.7, 1.2)
                colour += random.normal(0, 5, 3)
            else:
                hue = np.exp(random.normal(0, random.choice([0.05, 0.3]), 3))
                colour = 240 * random.uniform(0.25, 1) ** 2 * hue
            folds = colours[band] - colours[band][mask[band]].mean(axis=0)
            colours[band] = colour + folds * random.uniform(0.4, 1.2) * random.choice([-1, 1])

    def _shadow_depth(self) -> NDArray[np.floating]:
        random, own = self._random, self._cutout.shadow_depth
        if own is not None and random.random() < AUGMENTATION.own_depth_probability:
            return own * random.uniform(0.85, 1.15) * _skylight(random)
        if random.random() < AUGMENTATION.sun_probability:
            return random.uniform(0.4, 0.65) * _skylight(random)
        return random.uniform(0.08, 0.45) * (1 + random.normal(0, 0.05, 3))

    def _shadow_shape(self) -> Floats:
        """A shadow that stands on a wall, or lies on the floor."""
        random, foot = self._random, self._foot
        if random.random() < 0.3:
            affine = _affine(foot, foot + random.normal(0, 0.15 * self._height, 2), np.eye(2))
        else:
            length = random.choice([-1, -1, 1]) * random.uniform(0.15, 0.6)
            affine = _affine(foot, foot, np.array([[1, random.normal(0, 0.6)], [0, length]]))
        sigma = min(random.uniform(0.01, 0.05) * self._height + 0.7, 5)
        return gaussian(self._warp(self._alpha, affine, 0), sigma, truncate=None)

    def _warp(self, image: Floats, affine: Affine, outside: float | None) -> Floats:
        mode = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
        border = (outside or 0,) * 3
        warped = cv2.warpAffine(image, affine, self._size, borderMode=mode, borderValue=border)
        return cast("Floats", warped)


def _affine(start: ArrayLike, end: ArrayLike, linear: ArrayLike) -> Affine:
    """The affine map with this linear part that takes `start` to `end`."""
    return cast("Affine", np.c_[linear, end - np.dot(linear, start)])
