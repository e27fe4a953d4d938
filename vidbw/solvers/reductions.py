"""Kernels that turn a grid of pixels into a far smaller graph with the same cut.

Pixels are in flat order. Every pixel maps to a node; nodes FALSE and TRUE hold the fixed ones.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Doubles, Floats
from vidbw.kernels import kernel

Ints: TypeAlias = NDArray[np.int32]

FALSE, TRUE, FIRST_FREE = 0, 1, 2
_OPPOSED_PENALTY = 30.0
"""The extra weight that an edge needs to merge opposite unaries, per unit of their difference."""
_RECENT_EDGES, _HASH_PRIME = 1 << 13, 1597
"""The slots of the hash table that finds parallel edges, and what spreads node pairs over them."""


@kernel
def fix_pixels(unary: Floats, pairwise: Floats, width: int, nodes: Ints, free: Ints) -> int:
    """Fix each pixel whose unary outweighs its edges to free ones (exact). List the others."""
    size = unary.size
    total = np.empty(size, np.float32)
    for p in range(size):
        total[p] = pairwise[0, p] + pairwise[1, p] + pairwise[2, p] + pairwise[3, p]
    for k, step in enumerate((1, width - 1, width, width + 1)):
        arriving, leaving = total[step:], pairwise[k]
        for p in range(arriving.size):
            arriving[p] += leaving[p]
    for p in range(size):
        nodes[p] = FIRST_FREE if abs(unary[p]) < total[p] else int(unary[p] > 0)
    count = 0
    for p in range(size):
        if nodes[p] == FIRST_FREE:
            net, undecided = _conditioned(unary, pairwise, width, nodes, p)
            if abs(net) >= undecided:
                nodes[p] = net > 0
            else:
                free[count] = p
                count += 1
    return count


@kernel
def merge_pixels(
    unary: Floats, pairwise: Floats, width: int, strong: float, block: int, free: Ints, nodes: Ints
) -> int:
    """Number the free pixels, alike where strong edges join them in a block. Count the nodes."""
    parents = np.empty(free.size + FIRST_FREE, np.int32)
    count = FIRST_FREE
    row_start, row = 0, 0
    opens_block = np.empty(width, np.bool_)
    for column in range(width):
        opens_block[column] = column % block == 0
    row_opens_block = True
    for p in free:
        while p >= row_start + width:
            row_start += width
            row += 1
            row_opens_block = row % block == 0
        left = above = np.int32(FALSE)
        own, west, north = unary[p], p - 1, p - width
        if not opens_block[p - row_start] and _joins(pairwise[0, west], strong, own, unary[west]):
            left = nodes[west]
        if not row_opens_block and _joins(pairwise[2, north], strong, own, unary[north]):
            above = nodes[north]
        if left < FIRST_FREE and above < FIRST_FREE:
            nodes[p] = parents[count] = count
            count += 1
        elif left < FIRST_FREE or above < FIRST_FREE or left == above:
            nodes[p] = max(left, above)
        else:
            nodes[p] = _unite(parents, left, above)
    count = _number_roots(parents, count)
    for p in free:
        nodes[p] = parents[nodes[p]]
    return count


@kernel
def gather_graph(
    unary: Floats,
    pairwise: Floats,
    width: int,
    free: Ints,
    nodes: Ints,
    unaries: Doubles,
    ends: Ints,
    weights: Doubles,
) -> int:
    """Sum the pixels' terms into their nodes' unaries and edges. Count the edges."""
    recent = np.zeros(_RECENT_EDGES, np.int32)
    steps = (1, width - 1, width, width + 1)
    edges = 0
    for p in free:
        node = nodes[p]
        unaries[node] += _conditioned(unary, pairwise, width, nodes, p)[0]
        for k in range(4):
            weight = float(pairwise[k, p])
            if weight > 0:
                other = nodes[p + steps[k]]
                if other >= FIRST_FREE and other != node:
                    edges = _add_edge(node, other, weight, ends, weights, edges, recent)
    return edges


@kernel
def reduce_nodes(unaries: Doubles, ends: Ints, weights: Doubles, successors: Ints) -> int:
    """Give each node its node in a smaller graph (exact), and count those.

    A node is fixed if its unary outweighs its edges, and follows a neighbour if the edge to it
    outweighs its unary and its other edges together.
    """
    total, heaviest = np.zeros(unaries.size), np.zeros(unaries.size)
    leaders = np.zeros(unaries.size, np.int32)
    for edge in range(weights.size):
        for side in range(2):
            node = ends[edge, side]
            total[node] += weights[edge]
            if weights[edge] > heaviest[node]:
                heaviest[node], leaders[node] = weights[edge], ends[edge, 1 - side]
    for node in range(unaries.size):
        successors[node] = node
    for node in range(FIRST_FREE, unaries.size):
        if abs(unaries[node]) >= total[node]:
            _unite(successors, np.int32(node), np.int32(unaries[node] > 0))
        elif 2 * heaviest[node] >= total[node] + abs(unaries[node]):
            _unite(successors, np.int32(node), leaders[node])
    return _number_roots(successors, unaries.size)


@kernel
def contract_graph(
    unaries: Doubles, ends: Ints, weights: Doubles, successors: Ints, new_unaries: Doubles
) -> int:
    """Move unaries and edges onto the nodes' successors, the edges in place. Count the edges."""
    for node in range(unaries.size):
        new_unaries[successors[node]] += unaries[node]
    recent = np.zeros(_RECENT_EDGES, np.int32)
    edges = 0
    for edge in range(weights.size):
        a, b = successors[ends[edge, 0]], successors[ends[edge, 1]]
        low, high = min(a, b), max(a, b)
        if low < FIRST_FREE:
            new_unaries[high] += weights[edge] * (2 * low - 1)
        elif low != high:
            edges = _add_edge(low, high, weights[edge], ends, weights, edges, recent)
    return edges


@kernel
def _conditioned(
    unary: Floats, pairwise: Floats, width: int, nodes: Ints, p: int
) -> tuple[float, float]:
    """A pixel's unary with its fixed neighbours' added, and the weight of its other edges."""
    net, undecided = np.float64(unary[p]), 0.0
    steps, last = (1, width - 1, width, width + 1), nodes.size - 1
    for k in range(4):
        before, after = np.uint64(max(p - steps[k], 0)), np.uint64(min(p + steps[k], last))
        arriving = pairwise[k, before] if p >= steps[k] else np.float32(0)
        for node, weight in ((nodes[before], arriving), (nodes[after], pairwise[k, np.uint64(p)])):
            net += weight * (int(node == TRUE) - int(node == FALSE))
            undecided += weight * (node >= FIRST_FREE)
    return net, undecided


@kernel
def _joins(weight: float, strong: float, a: float, b: float) -> bool:
    """Whether an edge merges two pixels. If their unaries have opposite signs, it needs more."""
    return weight > strong + (_OPPOSED_PENALTY * abs(a - b) if a * b < 0 else 0.0)


@kernel
def _add_edge(
    a: np.int32, b: np.int32, weight: float, ends: Ints, weights: Doubles, edges: int, recent: Ints
) -> int:
    """Add to a recent edge between the same nodes, or append one. A missed twin does no harm."""
    low, high = min(a, b), max(a, b)
    slot = (low * _HASH_PRIME + high) & (_RECENT_EDGES - 1)
    twin = recent[slot]
    if twin < edges and ends[twin, 0] == low and ends[twin, 1] == high:
        weights[twin] += weight
        return edges
    ends[edges, 0], ends[edges, 1], weights[edges] = low, high, weight
    recent[slot] = edges
    return edges + 1


@kernel
def _unite(parents: Ints, a: np.int32, b: np.int32) -> np.int32:
    """Join two sets under the lower of their roots, and return it."""
    while parents[a] != a:
        parents[a] = parents[parents[a]]
        a = parents[a]
    while parents[b] != b:
        parents[b] = parents[parents[b]]
        b = parents[b]
    parents[max(a, b)] = min(a, b)
    return min(a, b)


@kernel
def _number_roots(parents: Ints, size: int) -> int:
    """Replace each parent, which precedes its children, by its set's number. Count the sets."""
    parents[FALSE], parents[TRUE] = FALSE, TRUE
    count = FIRST_FREE
    for node in range(FIRST_FREE, size):
        if parents[node] == node:
            parents[node] = count
            count += 1
        else:
            parents[node] = parents[parents[node]]
    return count
