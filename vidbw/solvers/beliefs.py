"""Loopy min-sum belief propagation on two labels.

One number serves as a message: the log-odds, clipped to the weight of the edge that carries it.
"""

import math

import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.kernels import kernel
from vidbw.solvers.energy import Energy

_ROUNDS_AT_ONCE = 8
_LINE = 16  # floats in a cache line; rows that start on one are twice as fast
_UNARY, _PAIRWISE, _FORWARD, _BACKWARD, _PLANES = 0, 1, 5, 9, 13


def propagate_beliefs(energy: Energy, iterations: int) -> Mask:
    """Minimize an energy approximately, by loopy belief propagation.

    Args:
        energy: What to minimize.
        iterations: The number of synchronous rounds, in each of which every message is updated.

    Returns:
        Each pixel's label: the sign of its belief.
    """
    height, width = energy.unary.shape
    # A row keeps all its planes together, inside a margin that carries no messages.
    stride = _LINE * (-(-width // _LINE) + 2)
    rows = _aligned_zeros(height + 2, _PLANES, stride)
    rows[1:-1, _UNARY, _LINE : _LINE + width] = energy.unary
    rows[1:-1, _PAIRWISE:_FORWARD, _LINE : _LINE + width] = energy.pairwise.transpose(1, 0, 2)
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
                    _sum_beliefs(rows, y + 1, beliefs, below)
                    _pass_messages(rows, y, beliefs, here, below)
    for y in range(height):
        _sum_beliefs(rows, y + 1, beliefs, y)


@kernel
def _sum_beliefs(rows: Floats, y: int, beliefs: Floats, into: int) -> None:
    for step in range(rows.shape[2] - 2 * _LINE):
        x = step + _LINE
        arriving = rows[y, _FORWARD, x - 1] + rows[y - 1, _FORWARD + 1, x + 1]
        arriving += rows[y - 1, _FORWARD + 2, x] + rows[y - 1, _FORWARD + 3, x - 1]
        returning = rows[y, _BACKWARD, x] + rows[y, _BACKWARD + 1, x]
        returning += rows[y, _BACKWARD + 2, x] + rows[y, _BACKWARD + 3, x]
        beliefs[into, x] = rows[y, _UNARY, x] + arriving + returning


@kernel
def _pass_messages(rows: Floats, y: int, beliefs: Floats, here: int, below: int) -> None:
    """Update the messages both ways along the edges that start in one row."""
    for k, right in enumerate((1, -1, 0, 1)):
        there = below if k else here
        for step in range(rows.shape[2] - 2 * _LINE):
            x = step + _LINE
            weight = rows[y, _PAIRWISE + k, x]
            forward = beliefs[here, x] - rows[y, _BACKWARD + k, x]
            backward = beliefs[there, np.uint64(x + right)] - rows[y, _FORWARD + k, x]
            rows[y, _FORWARD + k, x] = min(max(forward, -weight), weight)
            rows[y, _BACKWARD + k, x] = min(max(backward, -weight), weight)
