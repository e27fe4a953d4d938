"""The one energy format: a pull for each pixel and a weight for each link."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vidbw.frames import Floats, Mask

NEIGHBOURS = ((0, 1), (1, -1), (1, 0), (1, 1))
"""Half of the 8-neighbourhood as (down, right): east, south-west, south, south-east."""

HARD = 1e6
"""A pull that no links can outweigh."""


@dataclass(frozen=True, slots=True)
class Energy:
    """A labeling pays |pull| at each pixel that defies its pull, and each link that it cuts."""

    pull: Floats
    """(height, width); positive towards True."""

    links: Floats
    """(4, height, width), none negative, to the NEIGHBOURS. Any that leave the grid become 0."""

    def __post_init__(self) -> None:
        if self.links.shape != (4, *self.pull.shape):
            raise ValueError(f"links {self.links.shape} do not fit pulls {self.pull.shape}")
        self.links[1:, -1] = self.links[1, :, 0] = self.links[::3, :, -1] = 0

    @classmethod
    def from_stickiness(cls, pull: Floats, stickiness: Floats) -> Self:
        """Link each pair of neighbours by the lesser of their stickiness."""
        flat = stickiness.ravel()
        links = np.empty((4, flat.size), np.float32)
        for link, step in zip(links, _flat_steps(pull.shape[1]), strict=True):
            count = flat[step:].size
            np.minimum(flat[:count], flat[step:], out=link[:count])
        return cls(pull, links.reshape(4, *pull.shape))

    def cost(self, labels: Mask) -> float:
        total = np.abs(self.pull)[labels != (self.pull > 0)].sum(dtype=np.float64)
        for link, step in zip(self.links, _flat_steps(labels.shape[1]), strict=True):
            total += link[labels != np.roll(labels, -step)].sum(dtype=np.float64)
        return float(total)


def _flat_steps(width: int) -> list[int]:
    """The NEIGHBOURS in flat order. Steps that wrap round meet only links of no weight."""
    return [down * width + right for down, right in NEIGHBOURS]
