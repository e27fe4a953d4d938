"""Go on learning how size depends on place, from the objects that are being followed."""

from dataclasses import replace

import numpy as np

from vidbw.tracking.identities.shapes import Box, Category, Shapes

_PRIOR = 3.0
"""What was learned beforehand counts as much as a walk of this many body sizes at each corner."""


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
