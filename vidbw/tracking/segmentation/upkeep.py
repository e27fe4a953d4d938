"""Keep the empty scene true while a recording plays."""

from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.kernels import kernel
from vidbw.tracking.segmentation.ghosts import presence
from vidbw.tracking.segmentation.imaging import (
    Box,
    as_bytes,
    blurred,
    difference,
    filled_in,
    grown,
    pieces,
    thickness,
)
from vidbw.tracking.segmentation.light import Exposure
from vidbw.tracking.segmentation.scene import NOISE_FLOOR, Scene, measure_changes

_EVERY = 6  # frames
_RATE = 0.06
_NOISE_RATE = 0.02
_SHELTER = 16  # pixels around an object, for its shadow and the parts that were missed

# The presence under which a still piece is a ghost: alone, as part of more, and once it is old.
_GHOST = 0.28
_PART_GHOST = 0.18
_OLD_GHOST = 0.58

_SLIVER = 10  # times as long as thick
_OLD = 5  # times _EVERY frames
_STILL = 3.0  # times the noise
_LUMA_FLOOR, _CHROMA_FLOOR = NOISE_FLOOR.ravel() ** 2


class Upkeep:
    """The ground follows the footage; under an object it never does, however long that stays."""

    def __init__(self, scene: Scene) -> None:
        self.scene = replace(scene, noise=scene.noise.copy(), unseen=scene.unseen.copy())
        self._mean = scene.pixels.astype(np.float32)
        self._home = scene
        self._hidden = list(pieces(scene.unseen, 8))
        self._changes = np.empty_like(scene.noise)
        self._earlier = scene.cover
        self._ages = np.zeros(scene.unseen.shape, np.uint8)
        self._count = 0

    def relight(self, light: Floats) -> None:
        self._home = replace(self._home, pixels=as_bytes(self._home.pixels * light))
        self._mean = np.minimum(self._mean * light, 255)
        self.scene = replace(self.scene, pixels=as_bytes(self._mean))

    def anchor(self) -> None:
        """Return to the learned light. Frames are relit to the scene and the scene follows them,
        so over hours the two would wander off together.
        """
        pixels = Exposure(self._home.pixels).relit(self.scene.pixels, self._home.unseen)
        self._mean += pixels.astype(np.float32) - self.scene.pixels
        self.scene = replace(self.scene, pixels=pixels)

    def learn(self, pixels: Pixels, objects: Mask) -> bool:
        """Take in a frame and its mask; say whether the scene has changed."""
        due = self._count % _EVERY == 0
        self._count += 1
        self._hidden = [
            (box, part) for box, part in self._hidden if self.scene.unseen[box][part].any()
        ]
        if not due and not self._hidden:
            return False
        for box, part in self._hidden:
            self._uncover(pixels, objects, box, part)
        if due:
            self._dispel_ghosts(pixels, objects)
            self._earlier = pixels
            measure_changes(pixels, self.scene.pixels, self._changes)
            near, sheltered = grown(objects, 3) | self.scene.unseen, grown(objects, _SHELTER)
            _follow(pixels, self._changes, near, sheltered, self._mean, self.scene.noise)
        self.scene = replace(self.scene, pixels=cast("Pixels", cv2.convertScaleAbs(self._mean)))
        return True

    def _dispel_ghosts(self, pixels: Pixels, objects: Mask) -> None:
        ages = np.zeros_like(self._ages)
        for box, whole in pieces(objects, 6, least_area=6):
            self._go_home(pixels, box, whole)
            now, empty, unseen = pixels[box], self.scene.pixels[box], self.scene.unseen[box]
            still = self._still(pixels, box)
            ages[box] += (whole & still) * np.minimum(self._ages[box] + 1, _OLD)
            if unseen.any():
                still &= ~unseen | self._uncovered(pixels, box)
            area = whole.sum()
            for part, piece in pieces(whole & still, 6, least_area=max(6, area / 20)):
                others = objects[box][part]
                limit = _GHOST if 2 * piece.sum() > area else _PART_GHOST
                if (ages[box][part][piece] == _OLD).sum() > 0.7 * area:
                    # The creeping edge of a shadow is a long sliver.
                    sliver = area > _SLIVER * thickness(whole) ** 2
                    limit = 1 if sliver or unseen[part][piece].mean() > 0.6 else _OLD_GHOST
                if presence(now[part], empty[part], piece, others, doubt=3) < limit:
                    gone = grown(piece, 3) & still[part] & (piece | ~others)
                    self._mean[box][part][gone] = now[part][gone]
                    unseen[part][gone] = False
        self._ages = ages

    def _go_home(self, pixels: Pixels, box: Box, whole: Mask) -> None:
        """Undo what was wrongly taken in, once the ground that was learned shows again."""
        now, noise = pixels[box], self.scene.noise[0][box]
        to_home = blurred(difference(now, self._home.pixels[box]), 5)
        to_scene = blurred(difference(now, self.scene.pixels[box]), 5)
        back = (to_home < _STILL * noise) & (2 * to_home < to_scene) & ~self._home.unseen[box]
        back = grown(back, 2) & grown(whole, 4) & (to_home < to_scene)
        self._mean[box][back] = self._home.pixels[box][back]

    def _uncover(self, pixels: Pixels, objects: Mask, box: Box, hidden: Mask) -> None:
        """Fill in the ground that an outlined object, by moving, shows for the first time."""
        now, cover = pixels[box], self.scene.cover[box]
        unseen = hidden & self.scene.unseen[box]
        changed, still = unseen & self._uncovered(pixels, box), self._still(pixels, box)
        shown = changed & ~grown(objects[box], 2)
        for part, piece in pieces(changed & still, 6, least_area=12):
            if presence(now[part], cover[part], piece, unseen[part]) < _GHOST:
                shown[part] |= piece
        # Once the object has gone, what has not changed is ground that happens to look like it.
        gone = not (objects[box] & ~grown(unseen, 3)).any()
        if gone and unseen.sum() < 0.35 * hidden.sum():
            shown |= unseen & still
        if shown.any():
            self._mean[box][shown] = now[shown]
            self.scene.unseen[box] &= ~shown
            self._mean[box] = filled_in(self._mean[box], ~self.scene.unseen[box])

    def _uncovered(self, pixels: Pixels, box: Box) -> Mask:
        """The unseen ground that no longer looks like whoever hid it."""
        scene = self.scene
        change = blurred(difference(pixels[box], scene.cover[box]), 3)
        return cast("Mask", scene.unseen[box] & (change > _STILL * scene.noise[0][box] + 4))

    def _still(self, pixels: Pixels, box: Box) -> Mask:
        change = blurred(difference(pixels[box], self._earlier[box]), 3)
        return cast("Mask", change < _STILL * self.scene.noise[0][box])


@kernel
def _follow(
    pixels: Pixels, changes: Floats, near: Mask, sheltered: Mask, mean: Floats, noise: Floats
) -> None:
    height, width = near.shape
    rates = np.empty(width, np.float32)
    for y in range(height):
        for x in range(width):
            calm = changes[0, y, x] < np.float32(2) * noise[0, y, x]
            rates[x] = np.float32(_RATE) * (~near[y, x] & (calm | ~sheltered[y, x]))
        now, then = pixels[y].ravel(), mean[y].ravel()
        for x in range(width):
            for channel in range(3):
                then[3 * x + channel] += rates[x] * (now[3 * x + channel] - then[3 * x + channel])
        for kind, floor in enumerate((_LUMA_FLOOR, _CHROMA_FLOOR)):
            for x in range(width):
                usual = noise[kind, y, x]
                change = min(changes[kind, y, x], np.float32(2.5) * usual)
                rate = np.float32(_NOISE_RATE) * (not sheltered[y, x])
                step = rate * (change * change + floor - usual * usual)
                noise[kind, y, x] = np.sqrt(usual * usual + step)
