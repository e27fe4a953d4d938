"""Minimum cuts: shrink the graph, and find the maximum flow of what remains."""

from dataclasses import dataclass

import numpy as np

from vidbw.frames import Doubles, Mask
from vidbw.imaging import dilate, erode
from vidbw.solvers import reductions
from vidbw.solvers.energy import HARD, Energy
from vidbw.solvers.flow import sink_side
from vidbw.solvers.reductions import FALSE, TRUE, Ints

_WORTH_ANOTHER_ROUND = 0.8  # of the nodes left by the round before


@dataclass(frozen=True, slots=True)
class Merging:
    """The one inexact reduction: within each square block, strongly joined pixels share a label."""

    min_weight: float
    """The pairwise weight above which two neighbours are merged."""
    block: int
    """The side of a block, in pixels."""
    polish: bool = False
    """Cut again, exactly, among the pixels beside the borders, which merging leaves blocky."""


def min_cut(energy: Energy, merging: Merging | None = None) -> Mask:
    """Minimize an energy by a graph cut.

    Args:
        energy: What to minimize.
        merging: Trades a little energy for speed. Without it the cut is exact.

    Returns:
        Each pixel's label.
    """
    labels = _cut_grid(energy, merging or Merging(np.inf, 1))
    if merging and merging.polish:
        beside = dilate(labels, 1) != erode(labels, 1)
        fixed = labels * np.float32(2 * HARD) - np.float32(HARD)
        return min_cut(Energy(np.where(beside, energy.unary, fixed), energy.pairwise))
    return labels


def _cut_grid(energy: Energy, merging: Merging) -> Mask:
    height, width = energy.unary.shape
    unary = np.ascontiguousarray(energy.unary, np.float32).ravel()
    pairwise = np.ascontiguousarray(energy.pairwise, np.float32).reshape(4, -1)

    nodes, free = np.empty(unary.size, np.int32), np.empty(unary.size, np.int32)
    free = free[: reductions.fix_pixels(unary, pairwise, width, nodes, free)]
    count = reductions.merge_pixels(
        unary, pairwise, width, merging.min_weight, merging.block, free, nodes
    )
    unaries = np.zeros(count)
    ends, weights = np.empty((4 * free.size, 2), np.int32), np.empty(4 * free.size)
    edges = reductions.gather_graph(unary, pairwise, width, free, nodes, unaries, ends, weights)
    labels = _cut_graph(unaries, ends[:edges], weights[:edges])

    result: Mask = nodes == TRUE
    result[free] = labels[nodes[free]]
    return result.reshape(height, width)


def _cut_graph(unaries: Doubles, ends: Ints, weights: Doubles) -> Mask:
    """Label the nodes of a graph, whose first two stand for all that is fixed."""
    successors = np.empty(unaries.size, np.int32)
    count = reductions.reduce_nodes(unaries, ends, weights, successors)
    fewer = np.zeros(count)
    edges = reductions.contract_graph(unaries, ends, weights, successors, fewer)
    solve = _cut_graph if count < _WORTH_ANOTHER_ROUND * unaries.size else sink_side
    labels = solve(fewer, ends[:edges], weights[:edges])
    labels[FALSE], labels[TRUE] = False, True
    return labels[successors]
