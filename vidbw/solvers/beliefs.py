"""Loopy min-sum belief propagation on two labels.

One number serves as a message: the log-odds, clipped to the weight of the link that carries it.
"""

import math

import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.solvers.energy import Energy

_ROUNDS_AT_ONCE = 8
_LINE = 16  # floats in a cache line; rows that start on one are twice as fast
_PULL, _LINKS, _GOING, _COMING, _PLANES = 0, 1, 5, 9, 13


def propagate_beliefs(energy: Energy, iterations: int) -> Mask:
    """Label each pixel by its belief after some rounds, in each of which all messages move."""
    height, width = energy.pull.shape
    # A row keeps all its planes together, inside a margin that carries no messages.
    stride = _LINE * (-(-width // _LINE) + 2)
    rows = _aligned_zeros(height + 2, _PLANES, stride)
    rows[1:-1, _PULL, _LINE : _LINE + width] = energy.pull
    rows[1:-1, _LINKS:_GOING, _LINE : _LINE + width] = energy.links.transpose(1, 0, 2)
    beliefs = _aligned_zeros(max(height, 2 * _ROUNDS_AT_ONCE), stride)
    _propagate(rows, iterations, beliefs)
    return beliefs[:height, _LINE : _LINE + width] > 0


def _aligned_zeros(*shape: int) -> Floats:
    size = math.prod(shape)
    spare = np.zeros(size + _LINE, np.float32)
    start = -spare.ctypes.data // spare.itemsize % _LINE
    return spare[start : start + size].reshape(shape)


@kernel
def _propagate(rows: Floats, iterations: int, beliefs: Floats) -> None:
    """Several rounds sweep down together, two rows apart, so that their rows stay in the cache."""
    height = rows.shape[0] - 2
    for first in range(0, iterations, _ROUNDS_AT_ONCE):
        rounds = min(_ROUNDS_AT_ONCE, iterations - first)
        for front in range(height + 2 * rounds):
            for lag in range(rounds):
                y = front - 2 * lag
                if 0 <= y <= height:
                    here, below = 2 * lag + y % 2, 2 * lag + 1 - y % 2
                    _believe(rows, y + 1, beliefs, below)
                    _exchange(rows, y, beliefs, here, below)
    for y in range(height):
        _believe(rows, y + 1, beliefs, y)


@kernel
def _believe(rows: Floats, y: int, beliefs: Floats, into: int) -> None:
    for step in range(rows.shape[2] - 2 * _LINE):
        x = step + _LINE
        arriving = rows[y, _GOING, x - 1] + rows[y - 1, _GOING + 1, x + 1]
        arriving += rows[y - 1, _GOING + 2, x] + rows[y - 1, _GOING + 3, x - 1]
        returning = rows[y, _COMING, x] + rows[y, _COMING + 1, x]
        returning += rows[y, _COMING + 2, x] + rows[y, _COMING + 3, x]
        beliefs[into, x] = rows[y, _PULL, x] + arriving + returning


@kernel
def _exchange(rows: Floats, y: int, beliefs: Floats, here: int, below: int) -> None:
    """Renew the messages both ways along the links that start in one row."""
    for k, right in enumerate((1, -1, 0, 1)):
        there = below if k else here
        for step in range(rows.shape[2] - 2 * _LINE):
            x = step + _LINE
            weight = rows[y, _LINKS + k, x]
            going = beliefs[here, x] - rows[y, _COMING + k, x]
            coming = beliefs[there, np.uint64(x + right)] - rows[y, _GOING + k, x]
            rows[y, _GOING + k, x] = min(max(going, -weight), weight)
            rows[y, _COMING + k, x] = min(max(coming, -weight), weight)
