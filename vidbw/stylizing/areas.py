"""The areas that are drawn by rules of their own: faces and the like, hair, and lettering."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidbw.frames import Floats
from vidbw.imaging import box_blur, closing, dilate, opening
from vidbw.settings.stylize import StylizeSettings
from vidbw.stylizing import dodging
from vidbw.stylizing.hair import find_hair
from vidbw.stylizing.lettering import find_lettering, with_lettering
from vidbw.stylizing.pyramid import halved
from vidbw.stylizing.reflectance import Reflectance
from vidbw.stylizing.small_faces import small_face_evidence
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING


class Areas(NamedTuple):
    """Maps on cells. They belong to things, so in video they can be carried along by the flow."""

    share: Floats
    """From 0 to 1: how far a cell is judged against its own area."""
    tone: Floats
    """That area's lightness, over the picture's mean. Unlike lightness, it survives a fade."""
    small: Floats
    """From 0 to 1: the faces whose features are too small for the working size."""
    lettering: Floats
    """Up to 1 on small dark letters, and down to -1 on light ones."""
    hair: Floats
    """From 0 to 1: dark hair, if the look is so bright that it would be lost."""


def find_areas(stats: Statistics, settings: StylizeSettings, before: Areas | None) -> Areas:
    """Search a picture for the areas that the settings ask for. `before` has its shot's so far."""
    surface = Reflectance(stats.pyramid)
    lettering = find_lettering(stats) if settings.draws_fine else np.zeros_like(stats.level)
    share, tone, faces = dodging.featured_areas(surface, lettering, small_face_evidence(surface))
    # A dark look lifts little but skin, if any can be seen.
    skin = np.minimum(3 * box_blur(dilate(surface.skin, 3), 3), 1)
    darkness = min(max(-settings.brightness, 0), 1) * float(skin.max())
    doubt = np.maximum(_blurred(stats), darkness * (1 - skin))
    share = np.asarray(np.maximum(share * (1 - doubt), faces), np.float32)
    # A face this wide is dodged like a small one, but the working size holds its features.
    wide = opening(closing(surface.skin, 2), TUNING.wide_face_radius)
    faces *= settings.draws_fine * (1 - np.clip(3 * box_blur(dilate(wide, 5), 2) - 0.5, 0, 1))
    hair = np.zeros_like(share)
    if settings.spares_hair:
        hair = find_hair(surface, share, stats.bars, before.hair if before else None)
    return Areas(share, tone / mean_grey(stats), faces, lettering, hair)


def with_areas(stats: Statistics, areas: Areas, settings: StylizeSettings) -> Statistics:
    """Return the statistics with the areas' own level, gain and fineness."""
    share = areas.share * np.float32(min(settings.shadows, 1))
    grey = areas.tone * mean_grey(stats)
    if areas.hair.any():
        lean = TUNING.hair_lean * max(settings.brightness - 1, 0)
        spared = areas.hair * np.float32(settings.brightness + lean)
        stats = replace(stats, level=stats.level + spared, spared=spared)
    stats = dodging.dodged(stats, share, grey, settings.brightness, TUNING.dodged_level)
    # Filtered over time, the maps never quite reach 0 or 1.
    letters, faces = (
        np.clip(np.abs(it) * np.float32(1.6) - 0.3, 0, 1) * stats.may_be_fine
        for it in (areas.lettering, areas.small)
    )
    stats = with_lettering(stats, np.copysign(letters, areas.lettering))
    return replace(stats, fineness=np.where(faces > letters, -faces, letters))


def _blurred(stats: Statistics) -> Floats:
    """From 0 to 1: the background that is out of focus, and so looks as smooth as skin.

    A backlit face is as dull as such a background, but it has fine contrast beside the coarse.
    """
    soft, defocus = box_blur(stats.lightness, 1), np.minimum(stats.defocus, 1)
    fine, coarse = (
        box_blur(box_blur(halved(np.abs(band)) * defocus, 8), 8)
        for band in (stats.lightness - soft, soft - box_blur(soft, 4))
    )
    is_blurred = np.clip((TUNING.blurred_below - fine / (coarse + 1e-6)) / 0.07, 0, 1)
    return np.asarray(is_blurred * np.minimum(2 * box_blur(defocus, 3), 1), np.float32)


def mean_grey(stats: Statistics) -> float:
    """Return the picture's mean grey level, which is never 0."""
    return float(stats.pyramid.analysis_grey[::2, ::2].mean() + 0.01)
