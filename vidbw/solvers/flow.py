"""Maximum flow by two search trees that are repaired after each augmentation, not grown anew.

Boykov and Kolmogorov, "An Experimental Comparison of Min-Cut/Max-Flow Algorithms for Energy
Minimization in Vision", 2004.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Doubles, Mask
from vidbw.kernels import borrowing_kernel
from vidbw.solvers.reductions import Ints

Records: TypeAlias = NDArray[Any]

_FREE, _SOURCE, _SINK = 0, 1, -1
_TERMINAL, _NONE = np.uint32(2**32 - 2), np.uint32(2**32 - 1)
_FAR = 2**31 - 1

# Indices are unsigned, which spares numba its test for negative ones.
_ARC = np.dtype([("residual", "f8"), ("head", "u4"), ("sister", "u4")])
_NODE = np.dtype(
    [
        ("residual", "f8"),  # of the arc from the source or, if negative, to the sink
        ("stamp", "i8"),  # the time at which `depth` was right
        ("depth", "i4"),
        ("first", "u4"),  # the arcs that leave the node are first, ..., end - 1
        ("end", "u4"),
        ("parent", "u4"),  # _TERMINAL for a root, and _NONE for an orphan or a free node
        ("to_parent", "u4"),  # an arc
        ("tree", "i1"),
        ("is_active", "?"),
    ],
    align=True,
)


def sink_side(unaries: Doubles, ends: Ints, weights: Doubles) -> Mask:
    """Return the smallest sink side of a minimum cut of an undirected graph.

    A positive unary is the capacity of an arc to the sink; a negative one, of one from the source.
    """
    nodes, arcs = np.zeros(unaries.size, _NODE), np.empty(2 * weights.size, _ARC)
    # Queues go round in rings, each with room for all nodes and a power of two long.
    active, orphans = np.empty((2, 1 << unaries.size.bit_length()), np.uint32)
    _max_flow(unaries, ends, weights, nodes, arcs, active, orphans)
    labels: Mask = nodes["tree"] == _SINK
    return labels


@borrowing_kernel
def _max_flow(
    unaries: Doubles,
    ends: Ints,
    weights: Doubles,
    nodes: Records,
    arcs: Records,
    active: Records,
    orphans: Records,
) -> None:
    _list_arcs(ends, weights, nodes, arcs)
    front = back = time = np.int64(0)
    for p in range(nodes.size):
        node = nodes[p]
        node["residual"], node["parent"] = -unaries[p], _NONE
        if unaries[p] != 0:
            node["tree"] = _SINK if unaries[p] > 0 else _SOURCE
            node["parent"], node["depth"] = _TERMINAL, 1
            back = _activate(nodes, np.uint32(p), active, back)
    while front < back:
        searcher = active[front & (active.size - 1)]
        bridge, back = _grow(nodes, arcs, searcher, active, back)
        if bridge == _NONE:
            nodes[searcher]["is_active"] = False
            front += 1
        else:
            time += 1
            count = _augment(nodes, arcs, bridge, orphans)
            back = _adopt(nodes, arcs, orphans, count, time, active, back)


@borrowing_kernel
def _list_arcs(ends: Ints, weights: Doubles, nodes: Records, arcs: Records) -> None:
    """Make two sister arcs of each edge, with each node's arcs side by side."""
    for edge in range(weights.size):
        for side in range(2):
            nodes[ends[edge, side]]["end"] += 1
    total = 0
    for p in range(nodes.size):
        degree = nodes[p]["end"]
        nodes[p]["first"] = nodes[p]["end"] = total
        total += degree
    for edge in range(weights.size):
        for side in range(2):
            tail, head = ends[edge, side], ends[edge, 1 - side]
            arc = arcs[nodes[tail]["end"]]
            arc["residual"], arc["head"], arc["sister"] = weights[edge], head, nodes[head]["end"]
        for side in range(2):
            nodes[ends[edge, side]]["end"] += 1


@borrowing_kernel
def _activate(nodes: Records, p: np.uint32, active: Records, back: np.int64) -> np.int64:
    """Queue a node unless it is queued, and return the queue's back."""
    if not nodes[p]["is_active"]:
        nodes[p]["is_active"] = True
        active[back & (active.size - 1)] = p
        back += 1
    return back


@borrowing_kernel
def _grow(
    nodes: Records, arcs: Records, p: np.uint32, active: Records, back: np.int64
) -> tuple[np.uint32, np.int64]:
    """Add a node's free neighbours to its tree, until an arc joins the source's to the sink's."""
    node = nodes[p]
    tree = node["tree"]
    if tree == _FREE:
        return _NONE, back
    for a in range(node["first"], node["end"]):
        arc = arcs[a]
        downstream = np.uint32(a) if tree == _SOURCE else arc["sister"]
        if arcs[downstream]["residual"] > 0:
            other = nodes[arc["head"]]
            if other["tree"] == -tree:
                return downstream, back
            if other["tree"] == _FREE:
                other["tree"] = tree
                back = _activate(nodes, arc["head"], active, back)
            elif other["stamp"] > node["stamp"] or other["depth"] <= node["depth"]:
                continue  # This node is not known to offer it a shorter way to the terminal.
            other["parent"], other["to_parent"] = p, arc["sister"]
            other["stamp"], other["depth"] = node["stamp"], node["depth"] + 1
    return _NONE, back


@borrowing_kernel
def _augment(nodes: Records, arcs: Records, bridge: np.uint32, orphans: Records) -> int:
    """Saturate the path through a bridge. List the nodes that this cuts off, and count them."""
    middle = arcs[bridge]
    halves = (arcs[middle["sister"]]["head"], _SOURCE), (middle["head"], _SINK)
    flow = middle["residual"]
    for p, tree in halves:
        node = nodes[p]
        while node["parent"] != _TERMINAL:
            up = node["to_parent"]
            flow = min(flow, arcs[arcs[up]["sister"] if tree == _SOURCE else up]["residual"])
            node = nodes[node["parent"]]
        flow = min(flow, tree * node["residual"])

    middle["residual"] -= flow
    arcs[middle["sister"]]["residual"] += flow
    count = 0
    for p, tree in halves:
        while p != _TERMINAL:
            node = nodes[p]
            parent = node["parent"]
            if parent == _TERMINAL:
                node["residual"] -= tree * flow
                left = node["residual"]
            else:
                up = arcs[node["to_parent"]]
                down = arcs[up["sister"]]
                up["residual"] += tree * flow
                down["residual"] -= tree * flow
                left = down["residual"] if tree == _SOURCE else up["residual"]
            if left == 0:
                node["parent"] = _NONE
                orphans[count] = p
                count += 1
            p = parent
    return count


@borrowing_kernel
def _adopt(
    nodes: Records,
    arcs: Records,
    orphans: Records,
    count: int,
    time: np.int64,
    active: Records,
    back: np.int64,
) -> np.int64:
    """Give each orphan the parent nearest its terminal, or free it and orphan its children."""
    ring = orphans.size - 1
    # Those nearest the terminals first, as the others may then hang from them again.
    for i in range(count // 2):
        orphans[i], orphans[count - 1 - i] = orphans[count - 1 - i], orphans[i]
    done = 0
    while done < count:
        p = orphans[done & ring]
        done += 1
        node = nodes[p]
        tree, least = node["tree"], _FAR
        best = _NONE
        for a in range(node["first"], node["end"]):
            arc = arcs[a]
            if nodes[arc["head"]]["tree"] == tree:
                upstream = arc["sister"] if tree == _SOURCE else np.uint32(a)
                if arcs[upstream]["residual"] > 0:
                    depth = _depth(nodes, arc["head"], time)
                    if depth < least:
                        least, best = depth, np.uint32(a)
        if best != _NONE:
            node["parent"], node["to_parent"] = arcs[best]["head"], best
            node["stamp"], node["depth"] = time, least + 1
            continue
        node["tree"] = _FREE
        for a in range(node["first"], node["end"]):
            arc = arcs[a]
            other = nodes[arc["head"]]
            if other["tree"] == tree:
                if arcs[arc["sister"] if tree == _SOURCE else np.uint32(a)]["residual"] > 0:
                    back = _activate(nodes, arc["head"], active, back)
                if other["parent"] == p:
                    other["parent"] = _NONE
                    orphans[count & ring] = arc["head"]
                    count += 1
    return back


@borrowing_kernel
def _depth(nodes: Records, start: np.uint32, time: np.int64) -> int:
    """Count the arcs to a node's terminal, and note that along the way. _FAR if it is cut off."""
    p, depth = start, 0
    while p != _TERMINAL:
        node = nodes[p]
        if node["stamp"] == time:
            depth += node["depth"]
            break
        if node["parent"] == _NONE:
            return _FAR
        p, depth = node["parent"], depth + 1
    p, left = start, depth
    while p != _TERMINAL and nodes[p]["stamp"] != time:
        node = nodes[p]
        node["stamp"], node["depth"] = time, left
        p, left = node["parent"], left - 1
    return depth
