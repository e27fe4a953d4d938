"""What lies along and beside a ridge: the paper's neighbour constraint, to be learned."""

import numpy as np

from vidbw.contouring.contrast import FIRST_BIN, Contrast, halve
from vidbw.contouring.regions import REGION_COLOURS, REGION_FEATURES, describe_regions
from vidbw.contouring.ridges import Ridges
from vidbw.frames import Floats
from vidbw.imaging import gaussian

SHAPE_FEATURES = 29 + REGION_FEATURES
"""The leading features, which say how much of an edge a point is, but not of what."""

CONTEXT_FEATURES = SHAPE_FEATURES + REGION_COLOURS + 6 * FIRST_BIN
"""Those, and then the appearance of both sides."""


def describe_ridges(strength: Floats, contrast: Contrast, ridges: Ridges) -> Floats:
    """Return (CONTEXT_FEATURES, n) features of the ridges of `strength`."""
    regions = describe_regions(strength, contrast.channels, ridges)
    return np.stack([*_surroundings(strength, ridges), *regions, *_appearance(contrast, ridges)])


def _surroundings(strength: Floats, ridges: Ridges) -> list[Floats]:
    """Whether the curve goes on, and whether it stands alone or among competitors."""
    near = halve(gaussian(strength, 0.9))
    wide = gaussian(halve(near), 1.2)
    widest = gaussian(halve(wide), 2)
    here = ridges.sample(strength)
    rows = [here, here / strength.mean()]
    for along in (3, 6, 10, 16):
        ahead, behind = ridges.sample(near, 0, along), ridges.sample(near, 0, -along)
        rows += [np.minimum(ahead, behind), np.maximum(ahead, behind)]
    for across, plane in ((2.5, strength), (5, near), (8, near), (14, wide), (28, widest)):
        left, right = ridges.sample(plane, across), ridges.sample(plane, -across)
        competitor = np.maximum(left, right)
        rows += [np.minimum(left, right), competitor, here / (competitor + 1e-6)]
    for plane in (wide, widest):
        around = ridges.sample(plane)
        rows += [around, here / (around + 1e-6)]
    return rows


def _appearance(contrast: Contrast, ridges: Ridges) -> list[Floats]:
    """The colour and roughness of the lighter side, then of the darker, at three distances."""
    middle = contrast.channels[:FIRST_BIN]
    far = np.stack([gaussian(halve(plane), 1) for plane in middle])
    rows: list[Floats] = []
    for across, planes in ((3, contrast.colours), (7, middle), (18, far)):
        left, right = ridges.sample(planes, across), ridges.sample(planes, -across)
        if not rows:
            lighter = left[0] > right[0]
        rows += [*np.where(lighter, left, right), *np.where(lighter, right, left)]
    return rows
