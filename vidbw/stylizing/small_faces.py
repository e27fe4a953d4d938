"""Finding faces whose eyes are a few working pixels wide, by a ratio template after Sinha.

The template alone fires on much else, so it counts only on smooth ground that has features.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import box_blur, closing, dilate, erode, opening, resize
from vidbw.kernels import kernel
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.reflectance import Reflectance
from vidbw.stylizing.tuning import TUNING

_EYE_DISTANCE = 6  # in the template's pixels


def small_face_evidence(surface: Reflectance) -> Floats:
    """Return a map on cells that is above 0 in the middle of a small face, and 1 beyond doubt."""
    grey = surface.pyramid.analysis_grey
    sharp = surface.pyramid.standard_grey
    fine = surface.log(sharp)
    roughness = box_blur(resized_like(np.abs(fine - box_blur(fine, 1)), grey), 1)
    smooth: Floats = 1 / (1 + np.square(roughness / TUNING.small_face_roughness))
    across = surface.filled(grey, (2, 0)) - surface.filled(grey, (0, 2))

    def density(plane: Floats, radius: int, floor: float) -> Floats:
        mean = box_blur(box_blur(resized_like(plane, surface.cells), radius), radius // 2 + 1)
        return np.asarray(np.log(np.maximum(mean, 0) + floor), np.float32)

    skin = closing(box_blur(surface.skin, 2), 2)
    cues = (
        template_scores(surface, TUNING.small_face_eye_distances),
        box_blur(opening(skin, 2) - opening(skin, 13), 2),  # a patch of skin of a face's size
        density(np.clip(across - 0.05, 0, 0.3) * dilate(smooth, 2) ** 2, 4, 5e-4),  # eyes, a mouth
        density(np.clip(-across, 0, 1) ** 2, 12, 5e-4),  # hair, ears and a collar
        density(smooth, 12, 0.02),  # no clutter
    )
    evidence = sum(weight * it for weight, it in zip(TUNING.small_face_weights, cues, strict=True))
    darkness = np.minimum(box_blur(surface.log(surface.cells), 3) - TUNING.log_black, 0)
    evidence += TUNING.small_face_black_penalty * darkness - TUNING.small_face_threshold
    found = np.asarray(evidence, np.float32)
    return np.where(_is_graphic(sharp, found), np.float32(-1), found) if found.max() > 0 else found


def _is_graphic(grey: Pixels, cells: Floats) -> Mask:
    """Where most pixels near an edge have one of two levels, as in a title or a logo."""
    high, low = dilate(grey, 8), erode(grey, 8)
    near_edge = high - low > 60
    extreme = near_edge & (np.minimum(high - grey, grey - low) <= (high - low) // 16)
    some, every = (
        box_blur(resized_like(it * np.uint8(255), cells), 4) for it in (extreme, near_edge)
    )
    return np.asarray(some > every // 2 + 6)


def template_scores(surface: Reflectance, eye_distances: Iterable[float]) -> Floats:
    """The best score, at any scale, of a template whose face holds the cell."""
    sharp, best = surface.pyramid.standard_grey, np.zeros(surface.cells.shape, np.float32)
    for eye_distance in eye_distances:
        grey = resize(sharp, Size.of(sharp).scaled(_EYE_DISTANCE / eye_distance), "halving")
        rows = np.asarray(cv2.blur(grey, (3, 1)), np.uint8)
        logs, light = surface.log(grey), surface.log(rows)
        spread = np.sqrt(np.maximum(box_blur(logs * logs, 5) - box_blur(logs, 5) ** 2, 0))
        scores = np.zeros_like(grey)
        _score(logs, light, surface.log(closing(rows, (2, 0))) - light, spread, scores)
        best = np.maximum(best, resized_like(dilate(scores, (6, 5)), best) / np.float32(16))
    return box_blur(best, 1)


@kernel
def _score(logs: Floats, light: Floats, bars: Floats, spread: Floats, scores: Pixels) -> None:
    """Score each place as the point between two eyes, and note it at the nose, in sixteenths.

    `light` is `logs` blurred along rows, and `bars` its top-hat: the dark marks that lie across.
    """
    for y in range(1, len(logs) - 8):
        for x in range(5, logs.shape[1] - 5):
            left, right = _least(light, y, x - 3), _least(light, y, x + 3)
            bridge, unit = _mean(logs, y, x), spread[y + 3, x] + 0.04
            cheeks = min(light[y + 3, x - 3] - left, light[y + 3, x + 3] - right)
            # Every part must be there.
            gate = 3 * min(cheeks, bridge - max(left, right)) / unit + 0.3
            if gate <= 0:
                continue
            mouth, nose = _most(bars, y + 7, x), _most(bars, y + 4, x)
            score = 2.5 * min(bridge - (left + right) / 2, 2.5 * unit)
            score += 2 * min(_mean(bars, y, x - 3), _mean(bars, y, x + 3))
            score += 3.5 * min(mouth, 0.8 * unit) + 1.5 * nose
            # Stripes would pass so far, but they run on over the cheeks and past the mouth.
            score -= 3.5 * (_mean(bars, y + 3, x - 4) + _mean(bars, y + 3, x + 4))
            score -= 4.5 * max(_mean(bars, y + 6, x - 5), _mean(bars, y + 6, x + 5))
            score *= min(gate, 9 * mouth / unit + 0.3, 1) / unit
            scores[y + 3, x] = min(max(16 * score, 0), 255)


@kernel
def _least(plane: Floats, y: int, x: int) -> float:
    return float(min(plane[y - 1, x], plane[y, x], plane[y + 1, x]))


@kernel
def _most(plane: Floats, y: int, x: int) -> float:
    return float(max(plane[y - 1, x], plane[y, x], plane[y + 1, x]))


@kernel
def _mean(plane: Floats, y: int, x: int) -> float:
    return float(plane[y - 1, x] + plane[y, x] + plane[y + 1, x]) / 3
