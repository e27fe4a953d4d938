"""Picking tracked people out from their background."""

from dataclasses import replace

import numpy as np

from vidbw.frames import Floats, Mask, Size
from vidbw.imaging import dilate, gaussian, resize
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING


def margin(people: Mask, size: Size) -> Floats:
    """Return a soft mask of the working size, from -1 on the background to 1 inside people."""
    return gaussian(resize(people.astype(np.float32), size, "area"), 1) * 2 - 1


def emphasized(stats: Statistics, inside: Floats) -> Statistics:
    """Draw more of people and less of the ground, and rim them so that they never merge with it."""
    share = resized_like((inside + 1) / 2, stats.gain)
    on_people = dilate(share, 1) * np.maximum(stats.gain, TUNING.people_gain)
    gain = np.maximum(stats.gain * TUNING.background_gain, on_people)
    # Dark just inside the outline and light just outside: one of the two shows on any ground.
    rim: Floats = TUNING.rim_contrast * (inside - gaussian(inside, 2))
    texture = np.maximum(stats.texture, 1 - dilate(share, 2))
    return replace(stats, local_contrast=stats.local_contrast + rim, gain=gain, texture=texture)
