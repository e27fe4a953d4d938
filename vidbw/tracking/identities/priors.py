"""Scene priors: perspective, the occlusion map and the usual colours. All lengths are in cells."""

from dataclasses import replace

import numpy as np

from vidbw.frames import Doubles
from vidbw.tracking.identities.colour_grid import COLOURS
from vidbw.tracking.identities.layers import BANDS, Sprite
from vidbw.tracking.identities.occlusion import filled_in, starting_occlusion
from vidbw.tracking.identities.shapes import Box, Category, Shapes
from vidbw.tracking.identities.tracks import Step, Track
from vidbw.tracking.identities.tuning import MOTION

_COLOUR_MEMORY_SECONDS = 120.0
_FIRST_GUESS = 0.005
"""The weight of everyone's colours in those of an object; a few frames outweigh it."""
_PRIOR = 3.0
"""What was learned beforehand counts as much as a walk of this many body sizes at each corner."""


class ScenePriors:
    """Its perspective, its obstacles and the colours that are usual there, all kept up to date."""

    def __init__(self, shapes: Shapes, height: int, width: int) -> None:
        self.picture = Box.at(0, 0, width, height)
        self.occlusion = starting_occlusion(shapes.obstacles, height, width)
        middle = self.picture._replace(height=0)
        narrowest = min(shapes.usual_box(kind, middle).width for kind in shapes.kinds)
        self.occlusion[0] = filled_in(self.occlusion[0], narrowest)
        self._perspective = Perspective(shapes, self.picture)
        self._everyone = np.zeros((BANDS, COLOURS), np.float32)
        self._usual = np.full((BANDS, COLOURS), 1 / COLOURS, np.float32)

    @property
    def shapes(self) -> Shapes:
        return self._perspective.shapes

    def foreshortening(self, heights: Doubles) -> Doubles:
        """How far the column, the top and the foot of such boxes move, for one pace on the ground.

        The steeper the perspective, the lower the camera. Its focal length is taken to be the
        picture's longer side.
        """
        slope = self.shapes.plane[2]
        foot = heights / max(slope * max(self.picture[2:]), 1e-6)
        shares = np.array([np.ones_like(foot), foot * max(abs(1 - slope), 0.7), foot])
        return np.asarray(shares.T.clip(MOTION.least_vertical, 1))

    def layer(self, track: Track, box: Box) -> Sprite:
        """An object's colours count by how rare they are, within limits, as light changes."""
        own = np.maximum(track.colours, 0)
        known = own.sum(axis=1, keepdims=True) + _FIRST_GUESS
        odds = (own / self._usual + _FIRST_GUESS) / known
        return Sprite(box, track.kind.template, 0.25 + 0.75 * np.minimum(odds, 5))

    def observe(self, track: Track, step: Step, moved: float) -> None:
        self._everyone += step.colours
        if step.clarity > 0.9 and self.picture.holds(step.box, 1):
            self._perspective.observe(track.kind, step.box, moved)

    def end_frame(self, duration: float) -> None:
        self._everyone *= 1 - duration / _COLOUR_MEMORY_SECONDS
        counts = self._everyone + 1e-5
        self._usual = counts / counts.sum(axis=1, keepdims=True)


class Perspective:
    """A running least-squares fit. A stream's first seconds may show only part of the ground."""

    def __init__(self, shapes: Shapes, picture: Box) -> None:
        self.shapes = shapes
        self._normal, self._target = np.zeros((3, 3)), np.zeros(3)
        self._pending: list[tuple[float, float, float, float]] = []
        corner, per_column, per_row = shapes.plane
        for x in (0, picture.width):
            for y in (picture.height / 3, picture.height):
                scale = corner + per_column * x + per_row * y
                self._pending.append((x, y, scale, _PRIOR / shapes.scale_at(x, y) ** 2))

    def observe(self, kind: Category, box: Box, moved: float) -> None:
        """Take in a whole object in plain view. Weight goes by distance, so standing adds none."""
        expected, scale = self.shapes.scale_at(box.x, box.foot), box.height / kind.height
        if 0.6 < scale / expected < 1.6:
            self._pending.append((box.x, box.foot, scale, moved / box.size / expected**2))
        if len(self._pending) >= 32:
            self._refit()

    def _refit(self) -> None:
        x, y, scale, weight = np.array(self._pending).T
        self._pending.clear()
        places = np.array([np.ones_like(x), x, y])
        self._normal += (places * weight) @ places.T
        self._target += (places * weight) @ scale
        plane = tuple(np.linalg.solve(self._normal, self._target).tolist())
        self.shapes = replace(self.shapes, plane=plane)
