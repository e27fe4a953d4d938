"""Masks to trace, and drawings as plain geometry."""

from itertools import pairwise

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage


@st.composite
def blobs(draw, smallest=1):
    """Thresholded noise, from pixel speckle to large smooth shapes."""
    shape = draw(st.integers(smallest, 110)), draw(st.integers(smallest, 110))
    noise = np.random.default_rng(draw(st.integers(0, 10**6))).random(shape)
    field = ndimage.gaussian_filter(noise, draw(st.sampled_from([0, 0.8, 1.5, 3, 6])))
    return field < np.quantile(field, draw(st.floats(0.1, 0.9)))


def disc(size, radius, centre=None):
    y, x = np.mgrid[:size, :size] + 0.5
    cx, cy = centre or (size / 2, size / 2)
    return np.hypot(x - cx, y - cy) < radius


def polylines(drawing, steps=32):
    """Each path as points, its end included."""
    t = np.arange(steps)[:, None] / steps
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    points = weights @ drawing.segments
    return [
        np.vstack([*points[a:b], drawing.segments[b - 1, 3]])
        for a, b in pairwise(drawing.path_starts)
    ]
