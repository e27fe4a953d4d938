"""Saved trees split on features that went through these functions, so their values are pinned."""

import numpy as np
import pytest

from vidbw import imaging
from vidbw.frames import Size

RAMP = np.array([[0, 10, 40, 90, 160, 250, 30, 70]] * 8, np.float32)


@pytest.mark.parametrize(
    ("interpolation", "shrunk", "enlarged"),
    [
        ("nearest", [0, 40, 250], [40, 40, 90, 90, 160, 160]),
        ("bilinear", [8.333, 125, 36.667], [40, 52.5, 77.5, 107.5, 142.5, 160]),
        ("halving", [15, 135, 75.833], [40, 52.5, 77.5, 107.5, 142.5, 160]),
        ("area", [13.75, 130, 100], [40, 52.5, 77.5, 107.5, 142.5, 160]),
        ("cubic", [13.75, 130, 100], [34.727, 48.867, 71.289, 111.133, 145.898, 167.383]),
    ],
)
def test_interpolation(interpolation, shrunk, enlarged):
    small = imaging.resize(RAMP, Size(3, 2), interpolation)
    large = imaging.resize(RAMP[:2, 2:5], Size(6, 4), interpolation)
    np.testing.assert_allclose(small, [shrunk] * 2, atol=0.01)
    np.testing.assert_allclose(large, [enlarged] * 4, atol=0.01)


@pytest.mark.parametrize(
    ("truncate", "tail"),
    [
        (2.5, [0.40262, 0.2442, 0.05449, 0, 0]),
        (None, [0.39894, 0.24197, 0.05399, 0.00443, 0.00013]),
    ],
)
def test_the_gaussian_kernel(truncate, tail):
    impulse = np.eye(1, 11, 5, np.float32)
    np.testing.assert_allclose(imaging.gaussian(impulse, 1, truncate)[0, 5:10], tail, atol=2e-5)


def test_the_box_blur_mirrors_at_the_border():
    np.testing.assert_allclose(imaging.box_blur(RAMP, 1)[0, :3], [6.667, 16.667, 46.667], atol=0.01)


def test_erosion_does_not_start_from_the_border():
    mask = np.array([[1, 1, 1, 0, 0]] * 3, bool)
    assert imaging.erode(mask, 1).tolist() == [[True, True, False, False, False]] * 3


def test_a_mask_shrinks_by_majority():
    mask = np.array([[0, 1, 1, 1, 1, 0, 0, 0]] * 4, bool)
    assert imaging.resize_mask(mask, Size(2, 1)).tolist() == [[True, False]]


def test_an_area_opening_keeps_diagonal_lines_and_drops_specks():
    line = np.eye(6, dtype=bool)
    specked = line.copy()
    specked[0, 4:] = True
    assert imaging.label_components(specked).max() == 2
    assert (imaging.area_opening(specked, 3) == line).all()
