"""Dodging: a smooth area with dark features of its own is judged against its own tone.

One level between ink and paper would run through every face that is darker than its surroundings.
Lightness is in grey levels here, and maps are on cells.
"""

from dataclasses import replace

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import (
    box_blur,
    closing,
    dilate,
    erode,
    gaussian,
    label_components,
    opening,
    to_uint8,
)
from vidbw.stylizing import cues
from vidbw.stylizing.domain_transform import DomainTransform
from vidbw.stylizing.gradients import gradient_magnitude
from vidbw.stylizing.pyramid import halved, quantile
from vidbw.stylizing.reflectance import Reflectance
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING

_LOG_DARK = 4.2  # of a grey level of about 60


def ground_of(cells: Pixels) -> Floats:
    """Return lightness without small features, so that eyes and a mouth do not divide a face."""
    return cv2.medianBlur(closing(cells, 2), 5).astype(np.float32)


def dodged(
    stats: Statistics, share: Floats, grey: Floats, brightness: float, ratio: float
) -> Statistics:
    """Lower the level to `ratio` of an area's own `grey`, and draw by contrast relative to it."""
    black = TUNING.hazy_black * quantile(stats.pyramid.analysis_grey, 0.003)
    tone = stats.lightness_of(to_uint8(grey))
    own = stats.lightness_of(to_uint8(black + ratio * (grey - black)))
    own -= TUNING.dodged_brightness * (brightness - stats.spared) * tone
    level = stats.level + share * np.minimum(own - stats.level, 0)
    wanted = cues.limited(TUNING.dodged_gain / tone, stats.max_gain)
    gain = stats.gain + share * np.maximum(wanted - stats.gain, 0)
    # An iris or a brow is wider than a line, and lighter than so low a level.
    cells = stats.cells
    depth = (closing(cells, TUNING.feature_radius) - cells) / tone - TUNING.feature_min_depth
    emphasis = np.float32(TUNING.feature_emphasis) * share * np.maximum(depth, 0)
    emphasis, share = np.maximum(stats.emphasis, emphasis), np.maximum(stats.dodged, share)
    return replace(stats, level=level, gain=gain, dodged=share, emphasis=emphasis)


def featured_areas(
    surface: Reflectance, lettering: Floats, small_faces: Floats
) -> tuple[Floats, Floats, Floats]:
    """Find what is smooth, shaded and holds dark features: above all, faces.

    Args:
        surface: The picture. A skin-like hue adds to the evidence, but is not needed.
        lettering: Dark letters are features beyond doubt, and light ones only seem to be.
        small_faces: The evidence for those that are too small to be found here.

    Returns:
        Each cell's share in such an area, from 0 to 1; the area's mean lightness; and each cell's
        share in a small face, from brow to chin.
    """
    ground = ground_of(surface.cells)
    regions = _regions(ground)
    evidence, shading = _evidence(surface, regions)
    seeds = np.clip(evidence, 0, 1)
    # The eye of a large face looks somewhat like a small face.
    in_large = _ramp(_widely(seeds * surface.skin), TUNING.large_face)
    faces = np.clip(small_faces - TUNING.large_face_penalty * in_large, 0, 1)
    faces = np.clip(2 * gaussian(dilate(faces, 2), 1.5) - 0.4, 0, 1)
    faces *= dilate(np.abs(lettering), 5) == 0
    seeds = np.maximum(np.maximum(seeds, faces) * (erode(lettering, 5) >= 0), lettering)
    density, tone = _spread(seeds, ground, regions, TUNING.dodge_reach)
    # A road or a backdrop outvotes the few seeds at its rim. A page does not outvote its text.
    against = np.clip(5 * (TUNING.min_shading - shading), 0, 1) * (dilate(lettering, 20) <= 0)
    density -= TUNING.vote_against * regions.smooth([against], TUNING.dodge_reach)[0]
    share = _ramp(density, TUNING.dodge_density)
    if lettering.max() > 0:
        panels = _labelled_panels(lettering > 0.5, ground)
        share[panels], tone[panels] = 1, ground[panels]
    own = box_blur(faces * ground, 4) / (box_blur(faces, 4) + np.float32(1e-6))
    return np.maximum(share, faces), np.asarray(tone + faces * (own - tone), np.float32), faces


def scribbled_areas(strokes: Floats, ground: Floats) -> tuple[Floats, Floats]:
    """Return the share and the lightness of the areas that hold the strokes, which are 0 to 1."""
    density, tone = _spread(strokes, ground, _regions(ground), TUNING.scribble_reach)
    # However thin a stroke is, it reaches as far.
    share = _ramp(density, TUNING.scribble_density * float(np.average(density, weights=strokes)))
    tone = np.where(strokes > 0.5, np.minimum(ground, tone), tone)
    return np.maximum(share, strokes), tone


def _labelled_panels(letters: Mask, ground: Floats) -> Mask:
    """The plain areas, each as a whole, of which dark letters cover a fair part."""
    panels = label_components(gradient_magnitude(ground) < TUNING.panel_gradient)
    covered, area = np.bincount(panels.ravel(), letters.ravel()), np.bincount(panels.ravel())
    return dilate((covered > TUNING.panel_share * area)[panels] & (panels > 0), 1)


def _regions(ground: Floats) -> DomainTransform:
    return DomainTransform(ground * np.float32(TUNING.barrier), TUNING.barrier_floor)


def _spread(
    seeds: Floats, tone: Floats, regions: DomainTransform, reach: float
) -> tuple[Floats, Floats]:
    """The seeds' density in each cell's region, and their mean tone there."""
    density, total = regions.smooth([seeds, seeds * tone], reach)
    return density, np.divide(total, density + np.float32(1e-6))


def _ramp(density: Floats, enough: float) -> Floats:
    return np.asarray(np.clip(density * (1.4 / enough) - 0.4, 0, 1), np.float32)


def _evidence(surface: Reflectance, regions: DomainTransform) -> tuple[Floats, Floats]:
    """How much a cell looks like part of a face, which begins at 0; and its shading, up to 1."""
    grey, logs = surface.pyramid.analysis_grey, surface.log(surface.cells)
    roughness = box_blur(halved(cv2.absdiff(grey, box_blur(grey, 1)).astype(np.float32)), 1)
    # Grain is as rough in the smoothest parts as in most others, which texture is not.
    least, usual = quantile(roughness, 0.05), quantile(roughness, 0.5)
    roughness -= least * min(max(5 * least / (usual + 0.1) - 2, 0), TUNING.grain_share)
    # In soft footage everything is smooth, so the measure follows the picture's sharper parts.
    sharpness = min(quantile(roughness, 0.9) / TUNING.usual_sharpness + 0.05, 1)
    allowed = TUNING.smooth_roughness * sharpness**TUNING.sharpness_exponent
    smooth: Floats = 1 / (1 + np.square(roughness / allowed))
    smooth, skin, near = regions.smooth([smooth, surface.skin, logs], TUNING.near_reach)
    # The median keeps dither and grain from passing for shading.
    slope = gradient_magnitude(surface.log(np.asarray(cv2.medianBlur(surface.cells, 3), np.uint8)))
    shading = np.minimum(slope / np.float32(TUNING.full_shading), 1)
    features, shading, far = regions.smooth([_features(surface), shading, logs], TUNING.far_reach)
    # Hair has features too, but is darker than the face beside it.
    weights = smooth * features + np.float32(1e-7)
    beside = _widely(weights * near) / _widely(weights)

    evidence = TUNING.feature_weight * np.log(
        features / TUNING.usual_features + TUNING.feature_floor
    )
    evidence += TUNING.smooth_weight * np.log(2 * smooth + 0.04)
    evidence += TUNING.shading_weight * (shading - 1) + TUNING.skin_weight * skin
    # A patch of skin's hue need not be smooth, which a small or a lined face is not.
    patch = TUNING.skin_patch_weight * (skin * (skin - _widely(skin)) - TUNING.usual_skin_patch)
    evidence = np.maximum(evidence, patch + TUNING.patch_share * evidence)
    evidence += TUNING.light_weight * (near - _LOG_DARK) + TUNING.lighter_weight * (near - far)
    # Near black, and with no sign of skin, it is cloth.
    evidence += TUNING.black_penalty * np.minimum(near - TUNING.log_black, 0) * (1 - skin)
    evidence += TUNING.darker_penalty * np.minimum(near - beside, 0)
    return np.asarray(evidence, np.float32), shading


def _features(surface: Reflectance) -> Floats:
    """Deep dark marks, by top-hats at two scales. Light marks beside them mean texture."""
    grey, cells, filled = surface.pyramid.analysis_grey, surface.cells, surface.filled
    # Eyes, brows and mouths lie across a picture; hair and folds mostly hang down it.
    logs = surface.log(cells)
    depth = filled(cells, (4, 0)) - logs
    depth += TUNING.small_feature_weight * halved(filled(grey, (3, 0)) - filled(grey, (0, 3)))
    depth -= TUNING.light_mark_penalty * (logs - surface.log(opening(cells, 2)))
    squared = np.square(np.clip(depth, 0, 1.5))
    return np.asarray(squared * squared / (squared + TUNING.feature_depth**2), np.float32)


def _widely(plane: Floats) -> Floats:
    return box_blur(box_blur(plane, 12), 12)
