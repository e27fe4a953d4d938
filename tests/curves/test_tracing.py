from itertools import pairwise

import numpy as np
import pytest
import shapely
from curve_helpers import blobs, disc, polylines
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from vidbw import UsageError, trace_regions, trace_strokes
from vidbw.curves.centrelines import thin
from vidbw.curves.tracing import drift

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def centres(mask):
    return np.argwhere(mask)[:, ::-1] + 0.5


def farthest(points, targets):
    tree = shapely.STRtree(targets)
    return tree.query_nearest(shapely.points(points), return_distance=True)[1].max()


@seeded
@given(blobs())
def test_without_smoothing_the_shapes_are_exactly_the_ink(ink):
    drawing = trace_regions(ink, 0)
    rings = polylines(drawing, 1)
    y, x = np.mgrid[: ink.shape[0], : ink.shape[1]] + 0.5
    coats = np.zeros(ink.shape, int)
    for a, b in pairwise(drawing.shape_starts):
        coats += shapely.contains_xy(shapely.Polygon(rings[a], rings[a + 1 : b]), x, y)
    assert drawing.straight.all()
    assert (coats == ink).all()


@seeded
@given(blobs(), st.sampled_from([0.1, 1, 3, 20]))
def test_borders_are_closed_and_stay_near_both_colours(ink, smoothing):
    drawing = trace_regions(ink, smoothing)
    for a, b in pairwise(drawing.path_starts):
        path = drawing.segments[a:b]
        assert (path[:, 0] == np.roll(path[:, 3], 1, axis=0)).all()
    if len(drawing.segments):
        points = np.vstack(polylines(drawing, 4))
        for side in (centres(ink), centres(~np.pad(ink, 1)) - 1):
            assert farthest(points, shapely.points(side)) <= drift(smoothing) + 0.1


@seeded
@given(blobs())
def test_holes_are_wound_against_their_outline(ink):
    drawing = trace_regions(ink)
    rings = [ring @ [1, 1j] for ring in polylines(drawing)]
    turns = [np.vdot(ring[:-1], ring[1:]).imag > 0 for ring in rings]
    assert np.flatnonzero(turns).tolist() == drawing.shape_starts[:-1].tolist()


@pytest.mark.parametrize("sides", [3, 4, 5, 6])
@pytest.mark.parametrize("turn", [0.1, 0.5, 1.3])
def test_a_polygon_keeps_its_corners_and_straight_edges(sides, turn):
    corners = 70 + 70j + 60 * np.exp(1j * (turn + 2 * np.pi * np.arange(sides) / sides))
    y, x = np.mgrid[:140, :140] + 0.5
    ink = shapely.intersects_xy(shapely.Polygon(np.c_[corners.real, corners.imag]), x, y)
    drawing = trace_regions(ink)
    assert drawing.straight.tolist() == [True] * sides
    assert farthest(drawing.segments[:, 0], shapely.points(corners.real, corners.imag)) < 1


@pytest.mark.parametrize("radius", [6, 30, 400])
def test_a_disc_is_a_few_smoothly_joined_curves(radius):
    drawing = trace_regions(disc(2 * radius + 9, radius))
    assert len(drawing.segments) <= 6
    assert np.abs(np.hypot(*(polylines(drawing)[0] - radius - 4.5).T) - radius).max() < 0.6
    start, out, back, end = (drawing.segments @ [1, 1j]).T
    assert np.abs(np.angle((out - start) / np.roll(end - back, 1))).max() < 1e-6


def test_a_rounded_rectangle_is_four_lines_and_four_bends():
    ink = ndimage.distance_transform_edt(~np.pad(np.ones((60, 120), bool), 20)) < 14.5
    drawing = trace_regions(ink)
    assert (len(drawing.segments), drawing.straight.sum()) == (8, 4)


def test_ink_that_fills_the_picture_reaches_its_corners():
    drawing = trace_regions(np.ones((3, 50), bool), 20)
    assert sorted(drawing.segments[:, 0].tolist()) == [[0, 0], [0, 3], [50, 0], [50, 3]]


def test_more_smoothing_gives_fewer_segments():
    ink = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(300, 300)), 6) > 0
    counts = [len(trace_regions(ink, smoothing).segments) for smoothing in (0, 1, 6)]
    assert counts[0] > counts[1] > counts[2]


@seeded
@given(blobs())
def test_thinning_keeps_the_topology(mask):
    def topology(lines):
        return ndimage.label(lines, np.ones((3, 3)))[1], ndimage.label(~np.pad(lines, 1))[1]

    assert topology(thin(mask)) == topology(mask)


@seeded
@given(blobs())
def test_thinning_matches_scikit_image(mask):
    morphology = pytest.importorskip("skimage.morphology", reason="scikit-image has no wheel here")
    assert (morphology.thin(mask[::-1])[::-1] == thin(mask)).all()


@seeded
@given(blobs(), st.sampled_from([0, 1, 4]))
def test_strokes_cover_every_line_and_nothing_else(mask, smoothing):
    lines = thin(mask)
    lines &= ndimage.convolve(lines.astype(int), np.ones((3, 3)), mode="constant") > 1
    strokes = polylines(trace_strokes(mask, smoothing), 16)
    assert bool(strokes) == lines.any()
    if strokes:
        assert farthest(centres(lines), list(map(shapely.LineString, strokes))) <= drift(smoothing)
        assert farthest(np.vstack(strokes), shapely.points(centres(lines))) <= drift(smoothing)


@seeded
@given(blobs())
def test_no_line_is_drawn_twice(mask):
    strokes = [shapely.LineString(line) for line in polylines(trace_strokes(mask, 0), 1)]
    assert shapely.union_all(strokes).length == pytest.approx(sum(s.length for s in strokes))


def test_strokes_run_straight_through_a_crossing_and_a_ring_is_closed():
    lines = disc(100, 45) & ~disc(100, 42)
    lines[50, 20:80] = lines[20:80, 50] = True
    drawing = trace_strokes(lines)
    assert drawing.closed.tolist() == [False, False, True]
    assert drawing.straight.sum() == 2


@pytest.mark.parametrize("trace", [trace_regions, trace_strokes])
def test_labels_that_are_not_a_mask_and_wild_smoothing_are_refused(trace):
    with pytest.raises(UsageError, match="bool array"):
        trace(np.zeros((4, 4), np.uint8))
    with pytest.raises(UsageError, match="smoothing"):
        trace(np.zeros((4, 4), bool), -1)
