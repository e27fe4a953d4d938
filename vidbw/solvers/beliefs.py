"""Loopy min-sum belief propagation on two labels.

One number serves as a message: the log-odds, clipped to the weight of the link that carries it.
"""

import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.solvers.energy import Energy

_ROUNDS_AT_ONCE = 8


def propagate_beliefs(energy: Energy, iterations: int) -> Mask:
    """Label each pixel by its belief after some rounds, in each of which all messages move."""
    height, width = energy.pull.shape
    # Rows hold all their planes together, inside a margin that carries no messages.
    pull = np.pad(energy.pull.astype(np.float32), 1)
    links = np.pad(energy.links.transpose(1, 0, 2), ((1, 1), (0, 0), (1, 1))).astype(
        np.float32, "C"
    )
    messages = np.zeros((height + 2, 8, width + 2), np.float32)
    beliefs = np.zeros_like(pull)
    _propagate(pull, links, messages, iterations, beliefs)
    return beliefs[1:-1, 1:-1] > 0


@kernel
def _propagate(
    pull: Floats, links: Floats, messages: Floats, iterations: int, beliefs: Floats
) -> None:
    """Several rounds sweep down together, two rows apart, so that their rows stay in the cache.

    Plane k of `messages` goes along link k, and plane 4 + k comes back along it.
    """
    height = pull.shape[0] - 2
    recent = np.zeros((_ROUNDS_AT_ONCE, 2, pull.shape[1]), np.float32)
    for first in range(0, iterations, _ROUNDS_AT_ONCE):
        rounds = min(_ROUNDS_AT_ONCE, iterations - first)
        for front in range(height + 2 * rounds):
            for lag in range(rounds):
                y = front - 2 * lag
                if 0 <= y <= height:
                    here, below = recent[lag, y % 2], recent[lag, 1 - y % 2]
                    _believe(pull[y + 1], messages[y], messages[y + 1], below)
                    for k, right in enumerate((1, -1, 0, 1)):
                        there = below if k else here
                        _exchange(
                            here,
                            there[1 + right :],
                            links[y, k],
                            messages[y, k],
                            messages[y, 4 + k],
                        )
    for y in range(height):
        _believe(pull[y + 1], messages[y], messages[y + 1], beliefs[y + 1])


@kernel
def _believe(pull: Floats, above: Floats, own: Floats, belief: Floats) -> None:
    for x in range(pull.size - 2):
        arriving = own[0, x] + above[1, x + 2] + above[2, x + 1] + above[3, x]
        returning = own[4, x + 1] + own[5, x + 1] + own[6, x + 1] + own[7, x + 1]
        belief[x + 1] = pull[x + 1] + arriving + returning


@kernel
def _exchange(here: Floats, there: Floats, link: Floats, going: Floats, coming: Floats) -> None:
    for x in range(link.size - 2):
        weight, went, came = link[x + 1], going[x + 1], coming[x + 1]
        going[x + 1] = min(max(here[x + 1] - came, -weight), weight)
        coming[x + 1] = min(max(there[x] - went, -weight), weight)
