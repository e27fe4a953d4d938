"""Minimum cuts: shrink the graph, and find the maximum flow of what remains."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Mask
from vidbw.solvers import reductions
from vidbw.solvers.energy import HARD, Energy
from vidbw.solvers.flow import sink_side
from vidbw.solvers.reductions import FALSE, TRUE

_WORTH_ANOTHER_ROUND = 0.8  # of the nodes left by the round before


@dataclass(frozen=True, slots=True)
class Merging:
    """The one inexact reduction: within each square block, strongly linked pixels move as one."""

    link: float
    block: int
    polish: bool = False
    """Cut again, exactly, among the pixels beside the borders, which merging leaves blocky."""


def min_cut(energy: Energy, merging: Merging | None = None) -> Mask:
    """Return a labeling of least energy or, with `merging`, of nearly the least."""
    labels = _cut_grid(energy, merging or Merging(np.inf, 1))
    if merging and merging.polish:
        beside = cv2.morphologyEx(labels.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
        fixed = labels * np.float32(2 * HARD) - np.float32(HARD)
        return min_cut(Energy(np.where(beside, energy.pull, fixed), energy.links))
    return labels


def _cut_grid(energy: Energy, merging: Merging) -> Mask:
    height, width = energy.pull.shape
    pull = np.ascontiguousarray(energy.pull, np.float32).ravel()
    links = np.ascontiguousarray(energy.links, np.float32).reshape(4, -1)

    nodes, free = np.empty(pull.size, np.int32), np.empty(pull.size, np.int32)
    free = free[: reductions.fix_pixels(pull, links, width, nodes, free)]
    count = reductions.merge_pixels(pull, links, width, merging.link, merging.block, free, nodes)
    pulls = np.zeros(count)
    ends, weights = np.empty((4 * free.size, 2), np.int32), np.empty(4 * free.size)
    edges = reductions.gather_graph(pull, links, width, free, nodes, pulls, ends, weights)
    labels = _cut_graph(pulls, ends[:edges], weights[:edges])

    result: Mask = nodes == TRUE
    result[free] = labels[nodes[free]]
    return result.reshape(height, width)


def _cut_graph(
    pulls: NDArray[np.float64], ends: NDArray[np.int32], weights: NDArray[np.float64]
) -> Mask:
    """Label the nodes of a graph, whose first two stand for all that is fixed."""
    successors = np.empty(pulls.size, np.int32)
    count = reductions.settle_nodes(pulls, ends, weights, successors)
    fewer = np.zeros(count)
    edges = reductions.contract_graph(pulls, ends, weights, successors, fewer)
    solve = _cut_graph if count < _WORTH_ANOTHER_ROUND * pulls.size else _cut_by_flow
    return solve(fewer, ends[:edges], weights[:edges])[successors]


def _cut_by_flow(
    pulls: NDArray[np.float64], ends: NDArray[np.int32], weights: NDArray[np.float64]
) -> Mask:
    labels = sink_side(pulls, ends, weights)
    labels[FALSE], labels[TRUE] = False, True
    return labels
