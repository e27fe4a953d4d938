import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from peers import cost, plain_beliefs, plain_cut
from scipy import sparse
from scipy.sparse import csgraph

from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD, NEIGHBOURS, Energy, Merging, min_cut, propagate_beliefs
from vidbw.solvers.flow import sink_side
from vidbw.stylizing import composition, methods
from vidbw.stylizing.pyramid import working_picture
from vidbw.stylizing.temporal import Bias


@st.composite
def energies(draw, longest=14):
    """Eighths add up exactly and tie often. Some unaries are hard, and many edges are absent."""
    shape = draw(st.integers(1, longest)), draw(st.integers(1, longest))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    strongest = draw(st.sampled_from([2, 8, 40]))
    unary = random.integers(-strongest, strongest + 1, shape) / 8
    unary[random.random(shape) < draw(st.sampled_from([0, 0.1]))] *= HARD
    pairwise = random.integers(0, 9, (4, *shape)) / 8
    pairwise *= random.random(pairwise.shape) < draw(st.sampled_from([0.2, 0.5, 1]))
    return Energy(unary.astype(np.float32), pairwise.astype(np.float32))


def graph_of(energy):
    """The unaries, ends and weights of the whole grid."""
    way, y, x = np.nonzero(energy.pairwise)
    down, right = np.array(NEIGHBOURS)[way].T
    width = energy.unary.shape[1]
    ends = np.c_[y * width + x, (y + down) * width + x + right].astype(np.int32)
    return energy.unary.ravel().astype(float), ends, energy.pairwise[way, y, x].astype(float)


def scipy_sink_side(unaries, ends, weights):
    """The nodes that still reach the sink after SciPy's maximum flow, counted in whole eighths."""
    nodes = np.arange(unaries.size)
    source, sink = unaries.size, unaries.size + 1
    tails = np.r_[ends[:, 0], ends[:, 1], np.where(unaries > 0, nodes, source)]
    heads = np.r_[ends[:, 1], ends[:, 0], np.where(unaries > 0, sink, nodes)]
    eighths = (8 * np.r_[weights, weights, abs(unaries)]).astype(np.int32)
    capacity = sparse.csr_array((eighths, np.int32([tails, heads])), shape=(sink + 1, sink + 1))
    residual = capacity - csgraph.maximum_flow(capacity, source, sink).flow
    return np.isin(nodes, csgraph.breadth_first_order((residual > 0).T, sink)[0])


@settings(max_examples=400)
@given(energies())
def test_without_merging_the_cut_is_exact(energy):
    exact = scipy_sink_side(*graph_of(energy)).reshape(energy.unary.shape)
    assert cost(energy, min_cut(energy)) == cost(energy, exact)


@settings(max_examples=200)
@given(energies(longest=40))
def test_the_flow_of_a_grid_gives_the_smallest_sink_side(energy):
    graph = graph_of(energy)
    assert (sink_side(*graph) == scipy_sink_side(*graph)).all()


@settings(max_examples=200)
@given(st.integers(2, 300), st.integers(0, 5), st.integers(0, 2**32))
def test_the_flow_of_any_graph_gives_the_smallest_sink_side(size, degree, seed):
    """With parallel edges, edges of no weight, lone nodes, and long paths between few unaries."""
    random = np.random.default_rng(seed)
    unaries = random.integers(-40, 41, size) / 8 * (random.random(size) < random.random())
    ends = random.integers(0, size, (degree * size, 2), np.int32)
    ends = ends[ends[:, 0] != ends[:, 1]]
    graph = unaries, ends, random.integers(0, 9, len(ends)) / 8
    assert (sink_side(*graph) == scipy_sink_side(*graph)).all()


@given(energies(longest=40))
def test_ties_fall_as_in_pymaxflow(energy):
    pytest.importorskip("maxflow", reason="PyMaxflow has no wheel here")
    assert (sink_side(*graph_of(energy)) == plain_cut(energy).ravel()).all()


@settings(max_examples=25)
@given(energies(longest=3))
def test_no_labeling_costs_less(energy):
    labelings = itertools.product([False, True], repeat=energy.unary.size)
    least = min(cost(energy, np.reshape(labels, energy.unary.shape)) for labels in labelings)
    assert cost(energy, min_cut(energy)) == least


@given(energies())
def test_merging_keeps_hard_constraints(energy):
    hard = np.abs(energy.unary) > 1000
    assert (min_cut(energy, Merging(0.1, 4, polish=True))[hard] == (energy.unary[hard] > 0)).all()


@pytest.mark.parametrize("preset", ["paper", "ink"])
@pytest.mark.parametrize(("style", "limit"), [("base-detail", 1.01), ("detail", 1.04)])
def test_every_cut_of_real_frames_is_nearly_exact(
    astronaut, walkers, preset, style, limit, monkeypatch
):
    pytest.importorskip("maxflow", reason="PyMaxflow has no wheel here")
    ratios = []

    def checked_cut(energy, merging=None):
        labels = min_cut(energy, merging)
        ratios.append(cost(energy, labels) / cost(energy, plain_cut(energy)))
        return labels

    for module in (methods, composition):
        monkeypatch.setattr(module, "min_cut", checked_cut)
    method = methods.method_for(StylizeSettings(preset=preset, style=style))
    for picture in (astronaut, cv2.pyrDown(walkers[0])):
        method.label(method.measure(working_picture(picture, method.settings.resolution)), Bias())
    assert 0.9999 < min(ratios) <= max(ratios) < limit


@given(energies(), st.integers(0, 20))
def test_beliefs_are_those_of_plain_numpy(energy, iterations):
    energy = Energy(energy.unary.clip(-100, 100), energy.pairwise)
    assert (propagate_beliefs(energy, iterations) == plain_beliefs(energy, iterations)).all()


def test_beliefs_are_exact_on_a_chain():
    random = np.random.default_rng(0)
    energy = Energy(random.normal(size=(1, 40)).astype("f4"), random.random((4, 1, 40), "f4") * 2)
    assert (propagate_beliefs(energy, 40) == min_cut(energy)).all()
