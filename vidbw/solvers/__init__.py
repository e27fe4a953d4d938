"""Binary Markov random fields on the pixel grid, minimized by graph cut or belief propagation."""

from vidbw.solvers.beliefs import propagate_beliefs
from vidbw.solvers.cut import Merging, min_cut
from vidbw.solvers.energy import HARD, NEIGHBOURS, Energy

__all__ = ["HARD", "NEIGHBOURS", "Energy", "Merging", "min_cut", "propagate_beliefs"]
