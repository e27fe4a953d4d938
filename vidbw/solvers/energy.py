"""The one energy format: a unary term for each pixel and a Potts weight for each edge."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vidbw.frames import Floats

NEIGHBOURS = ((0, 1), (1, -1), (1, 0), (1, 1))
"""Half of the 8-neighbourhood as (down, right): east, south-west, south, south-east."""

HARD = 1e6
"""A unary that no pairwise terms can outweigh: a hard constraint."""


@dataclass(frozen=True, slots=True)
class Energy:
    """A labeling pays |unary| where it opposes the unary's sign, and for each edge that it cuts."""

    unary: Floats
    """(height, width): the cost of False less the cost of True, so positive favours True."""

    pairwise: Floats
    """(4, height, width): the weights of the edges to the NEIGHBOURS, none negative. Those that
    leave the grid are set to 0, in place."""

    def __post_init__(self) -> None:
        if self.pairwise.shape != (4, *self.unary.shape):
            raise ValueError(
                f"pairwise {self.pairwise.shape} do not fit unaries {self.unary.shape}"
            )
        self.pairwise[1:, -1] = self.pairwise[1, :, 0] = self.pairwise[::3, :, -1] = 0

    @classmethod
    def from_pixel_weights(cls, unary: Floats, weights: Floats) -> Self:
        """Build an energy from one smoothness weight for each pixel.

        Args:
            unary: (height, width), positive where True is favoured.
            weights: (height, width), none negative.

        Returns:
            The energy in which each edge has the lesser of its two pixels' weights.
        """
        flat = weights.ravel()
        pairwise = np.empty((4, flat.size), np.float32)
        for edges, (down, right) in zip(pairwise, NEIGHBOURS, strict=True):
            step = down * unary.shape[1] + right  # Edges that wrap round are set to 0 afterwards.
            count = flat[step:].size
            np.minimum(flat[:count], flat[step:], out=edges[:count])
        return cls(unary, pairwise.reshape(4, *unary.shape))
