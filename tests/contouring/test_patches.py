import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import vidbw
from vidbw.contouring import patches
from vidbw.contouring.examples import Example
from vidbw.contouring.patterns import GREYS, match_patterns, pattern_levels, steps
from vidbw.contouring.reference import ReferenceModel
from vidbw.imaging import as_grey, as_rgb

greys = st.integers(0, 255)
seeded = settings(derandomize=True, deadline=None, max_examples=80)


def equation_1(queries, references, side):
    """The least distance of each query from any reference, under any kernel."""
    squares = (queries.reshape(len(queries), 1, -1).astype(int) - references) ** 2
    return (squares @ patches.kernels(side).T).min(axis=(1, 2))


def some_patches(picture, side, count):
    grey = as_grey(picture)
    found = patches.patches_of(grey, side)[patches.discontinuous(grey, side)]
    return found[:: len(found) // count]


def equation_2(ground_a, shape_a, ground_b, shape_b):
    d_a, d_b, d_g = shape_a - ground_a, shape_b - ground_b, ground_b - ground_a
    return (d_a > 0 and 2 * d_g < d_a < 2 * d_b + 2 * d_g) or 2 * d_b + 2 * d_g < d_a < 0


def test_each_kernel_weights_a_different_line_through_the_centre():
    weights = patches.kernels(5).reshape(-1, 5, 5)
    assert len(np.unique(weights, axis=0)) == 8
    assert ((weights == 3).sum(axis=(1, 2)) == 5).all() and (weights[:, 2, 2] == 3).all()
    assert np.array_equal(weights, weights[:, ::-1, ::-1])


@pytest.mark.parametrize("side", [3, 5, 7])
def test_the_patterns_match_as_equation_1_says(portrait, side):
    queries, (shapes, contour) = some_patches(portrait, side, 150), steps(side)
    found = match_patterns(queries)
    assert found.any()
    for level, (ground, shape) in zip(found, GREYS, strict=True):
        pattern = np.where(shapes, shape, ground)
        to_contour, to_other = (equation_1(queries, pattern[c], side) for c in (contour, ~contour))
        assert np.array_equal(level, to_contour < to_other)


@pytest.mark.parametrize("side", [3, 5, 7])
def test_a_reference_matches_as_equation_1_says(portrait, head, side):
    pair = portrait[:70, 70:120], head[:70, 70:120] * np.uint8(255)
    model = vidbw.learn_contours([pair], method="patches", patch_size=side)
    queries, drawn = some_patches(portrait[:110, 60:160], side, 300), model.strengths > 0
    to_drawn, to_plain = (equation_1(queries, model.patches[c], side) for c in (drawn, ~drawn))
    won = to_drawn < to_plain
    assert won.any()
    expected = np.where(won, 1 - to_drawn / np.maximum(to_plain, 1) / 2, 0)
    np.testing.assert_allclose(model.match(queries), expected, atol=1e-6)


@seeded
@given(greys, greys)
@example(16, 200)
def test_equation_2_holds_exactly_for_straight_steps(one, other):
    ground, shape = sorted((one, other))
    shapes, contour = steps(5)
    found = match_patterns(np.where(shapes, shape, ground).astype(np.uint8).reshape(-1, 5, 5))
    for level, pattern in zip(found, GREYS, strict=True):
        assert np.array_equal(level, contour & equation_2(*pattern, ground, shape))


@seeded
@given(greys, greys, greys, greys)
@example(200, 100, 60, 20)
def test_equation_2_for_a_dark_shape_also_needs_a_light_enough_ground(a, b, c, d):
    (shape_a, ground_a), (shape_b, ground_b) = sorted((a, b)), sorted((c, d))
    on_shape = np.tile(np.arange(12) >= 6, (5, 1))
    line = np.tile(np.arange(12) == 6, (5, 1))
    reference, query = (
        np.where(on_shape, *pair).astype(np.uint8)
        for pair in ((shape_a, ground_a), (shape_b, ground_b))
    )
    model = ReferenceModel.of([Example(as_rgb(reference), line.astype(np.float32))], 99, 5)
    found = model.match(patches.patches_of(query, 5)[2]) > 0
    missing_condition = shape_a - ground_a < 2 * (ground_b - ground_a)
    expected = equation_2(ground_a, shape_a, ground_b, shape_b) and missing_condition
    assert np.array_equal(found, line[2] & expected)


def test_each_level_finds_the_steps_that_cross_its_grey():
    stairs = np.tile(np.repeat([5, 40, 120, 250], 10).astype(np.uint8), (12, 1))
    columns = [np.flatnonzero(level[6]).tolist() for level in pattern_levels(stairs)]
    assert columns == [[10]] * 2 + [[20]] * 5 + [[30]] * 7
    lines = vidbw.contours(stairs, method="patches", levels=[4])
    assert np.flatnonzero(lines[6] == 0).tolist() == [20]


def test_a_step_too_small_to_be_a_discontinuity_is_no_contour():
    faint = np.tile(np.repeat([124, 132], 10).astype(np.uint8), (12, 1))
    assert match_patterns(patches.patches_of(faint, 5)[6]).any()
    assert not pattern_levels(faint).any()


def test_a_contour_pixel_needs_a_neighbour():
    matched = np.zeros((6, 6), bool)
    matched[[0, 3, 4], [0, 3, 4]] = True
    assert np.argwhere(patches.with_neighbours(matched)).tolist() == [[3, 3], [4, 4]]
