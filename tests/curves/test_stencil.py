from itertools import pairwise

import numpy as np
import pytest
import shapely
from curve_helpers import blobs, disc, polylines
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from vidbw import UsageError, make_stencil, trace_regions
from vidbw.curves.tracing import drift
from vidbw.curves.tuning import CurveTuning
from vidbw.settings.curves import StencilOptions

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
features = st.floats(0.5, 9)


def cut_sheet(ink, smoothing):
    """What is left of the sheet when the traced curves are cut."""
    drawing = trace_regions(ink, smoothing)
    rings = polylines(drawing)
    cuts = [
        shapely.make_valid(shapely.Polygon(rings[a], rings[a + 1 : b]))
        for a, b in pairwise(drawing.shape_starts)
    ]
    return shapely.box(0, 0, drawing.width, drawing.height) - shapely.union_all(cuts)


def count_bridges(ink, stencil):
    return ndimage.label(ink & ~stencil)[1]


@seeded
@given(blobs(smallest=30), features, st.booleans())
def test_the_paper_is_nowhere_thinner_than_the_minimum(ink, feature, bridges):
    paper = np.pad(~make_stencil(ink, feature, bridges=bridges), 1)
    radius = feature / 2 + 0.5
    middles = ndimage.distance_transform_edt(paper) >= radius
    # A disc of the minimum width reaches all the paper, but for the sheet's own four corners.
    unreached = paper & (ndimage.distance_transform_edt(~middles) > radius + 1)
    edge = int(radius) + 1
    assert not unreached[edge:-edge, edge:-edge].any()
    if bridges:
        assert ndimage.label(paper)[1] == 1
        assert ndimage.label(middles, np.ones((3, 3)))[1] == 1


@seeded
@given(blobs(smallest=30), features, st.sampled_from([0, 0.3, 1, 1, 4]))
def test_the_cut_sheet_is_one_piece_and_nowhere_thinner_than_the_minimum(ink, feature, smoothing):
    sheet = cut_sheet(make_stencil(ink, feature, smoothing=smoothing), smoothing)
    assert sheet.geom_type == "Polygon"
    # Buffering leaves specks of rounding error.
    (middles,) = (
        part for part in shapely.get_parts(sheet.buffer(-feature / 2)) if part.area > 1e-3
    )
    # No disc reaches into a corner, so corners may stand out by a little.
    assert (sheet - middles.buffer(feature / 2 * 2**0.5 + drift(smoothing))).area < 1e-3


def test_a_small_island_gets_one_bridge_where_the_ink_is_thinnest():
    ink = disc(200, 40) & ~disc(200, 14, (112, 100))
    stencil = make_stencil(ink, 4)
    assert count_bridges(ink, stencil) == 1
    assert not stencil[100, 120:145].any()


def test_a_large_island_is_held_from_several_sides():
    ink = disc(400, 150) & ~disc(400, 135)
    stencil = make_stencil(ink, 4)
    assert 3 <= count_bridges(ink, stencil) <= 6
    assert shapely.MultiPoint(np.argwhere(ink & ~stencil)).convex_hull.area > 0.25 * np.pi * 135**2


def test_a_large_part_that_hangs_by_one_neck_is_braced():
    ink = disc(400, 150) & ~disc(400, 135)
    ink[:200, 195:205] = False
    assert count_bridges(ink, make_stencil(ink, 4)) >= 2


def test_a_speck_far_from_the_shore_is_cut_away_not_bridged():
    ink = disc(300, 120)
    assert (make_stencil(ink & ~disc(300, 5), 4) == ink).all()


def test_a_thin_line_of_paper_is_widened_not_lost():
    ink = np.pad(np.ones((100, 100), bool), 30)
    ink[78:82] = False
    assert not make_stencil(ink, 8)[76:84].any()


def test_without_bridges_islands_stay_loose():
    ink = disc(200, 60) & ~disc(200, 40)
    assert (make_stencil(ink, 4, bridges=False) == ink).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (6, 2)])
def test_a_picture_narrower_than_the_frame_is_all_paper(shape):
    assert not make_stencil(np.ones(shape, bool)).any()


def test_a_minimum_wider_than_the_picture_is_refused():
    with pytest.raises(UsageError, match="fit in the picture"):
        make_stencil(disc(20, 5), 30)


@pytest.mark.parametrize(
    ("values", "pixels"),
    [
        ({"bridges": True}, None),
        ({"min_feature": 6}, 6),
        ({"min_feature": "6px", "width": "1m"}, 6),
        ({"min_feature": "1.5mm", "width": "12 CM"}, 15),
        ({"min_feature": "2.54mm", "width": "10in"}, 12),
    ],
)
def test_the_minimum_is_pixels_or_a_real_length(values, pixels):
    options = StencilOptions.of(**values)
    assert options.is_stencil
    assert options.min_feature_pixels(1200) == pytest.approx(pixels)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"width": 120}, "needs a unit"),
        ({"width": "12,5cm"}, "not a length"),
        ({"width": "0mm"}, "between"),
        ({"min_feature": "1mm"}, "needs the real width"),
        ({"min_feature": 2, "width": "120mm"}, "2mm or 2px"),
    ],
)
def test_unclear_lengths_are_refused(values, message):
    with pytest.raises(UsageError, match=message):
        StencilOptions.of(**values)


def test_a_large_stencil_planned_on_a_coarse_grid_holds_together(monkeypatch):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(700, 901)), 28)
    fine = make_stencil(noise > 0, 30)
    monkeypatch.setattr("vidbw.curves.stencil.TUNING", CurveTuning(plan_pixels=1))
    coarse = make_stencil(noise > 0, 30)
    middles = ndimage.distance_transform_edt(np.pad(~coarse, 1)) >= 15.5
    assert ndimage.label(middles, np.ones((3, 3)))[1] == 1
    assert 0.95 < np.mean(coarse == fine) < 1
