"""Two-label energies on the pixel grid, and the ways to minimize them."""

from vidbw.solvers.beliefs import propagate_beliefs
from vidbw.solvers.cut import Merging, min_cut
from vidbw.solvers.energy import HARD, NEIGHBOURS, Energy

__all__ = ["HARD", "NEIGHBOURS", "Energy", "Merging", "min_cut", "propagate_beliefs"]
