"""Picking tracked people out from their background."""

from dataclasses import replace

import numpy as np

from vidbw.frames import Floats, Mask
from vidbw.stylizing import filters
from vidbw.stylizing.statistics import Statistics

_GROUND_GAIN, _PEOPLE_GAIN = 0.2, 3.0
_RIM = 1.5


def margin(people: Mask, shape: tuple[int, ...]) -> Floats:
    """From -1 on the ground to 1 inside people, at the working size."""
    return filters.gaussian(filters.resize(people.astype(np.float32), shape), 1) * 2 - 1


def pick_out(stats: Statistics, inside: Floats) -> Statistics:
    """Draw more of people and less of the ground, and rim them so that they never merge with it."""
    share = filters.resize((inside + 1) / 2, stats.worth.shape)
    near = filters.highest(share, 1)
    worth = np.maximum(
        stats.worth * np.float32(_GROUND_GAIN), near * np.maximum(stats.worth, _PEOPLE_GAIN)
    )
    # Dark just inside the outline and light just outside: one of the two shows on any ground.
    rim: Floats = np.float32(_RIM) * (inside - filters.gaussian(inside, 2))
    calm = np.maximum(stats.calm, 1 - filters.highest(share, 2))
    return replace(stats, contrast=stats.contrast + rim, worth=worth, calm=calm)
