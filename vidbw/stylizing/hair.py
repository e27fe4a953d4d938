"""Finding dark hair: what is rough, much darker than a large face, and lies round it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask
from vidbw.imaging import box_blur, closing, dilate, erode, label_components, opening
from vidbw.stylizing.pyramid import halved, resized_like
from vidbw.stylizing.reflectance import Reflectance
from vidbw.stylizing.small_faces import template_scores
from vidbw.stylizing.tuning import TUNING


def find_hair(
    surface: Reflectance, share: Floats, bars: Mask | None, before: Floats | None
) -> Floats:
    """Return a map on cells, from 0 to 1.

    `share` marks the smooth areas with dark features. `before` is the shot's map so far. It takes
    clear evidence to depart from that, or hair would come and go.
    """
    logs, grey = surface.log(surface.pyramid.analysis_grey), surface.cells
    # In ratios of lightness, even black hair is rougher than a backdrop.
    is_rough = box_blur(halved(np.abs(logs - box_blur(logs, 1))), 1) > TUNING.hair_roughness
    evidence = _face_evidence(surface, share, is_rough)
    if bars is not None:  # The mirror image that fills them has no face and no hair.
        outside = resized_like(bars * np.uint8(255), grey)
        grey, evidence = grey | outside, evidence * (outside == 0)
    slack = 0 if before is None else np.copysign(TUNING.large_face_slack, before.max() - 0.5)
    if evidence.max() + slack < TUNING.large_face_threshold:
        return np.zeros_like(share)
    faces = evidence > evidence.max() - TUNING.large_face_spread
    # Hysteresis: a part that is surely dark brings its highlights along.
    dark, dim = np.multiply(TUNING.hair_darkness, np.quantile(grey[dilate(faces, 5)], 0.7))
    parts = label_components(opening((grey < dim) & closing(is_rough, 1), 1))
    near, far = (dilate(faces, reach) for reach in TUNING.hair_reach)
    y, x = np.argwhere(faces).mean(axis=0).astype(int).tolist()
    near[y:] = False  # Lower down it is a collar.
    sure, within, area = (_counts(parts, it) for it in (near & (grey < dark), far, parts > 0))
    hair = ((sure > TUNING.min_hair_area) & (within > TUNING.hair_share * area) & (area > 0))[parts]
    hair = closing(hair, 3)
    hair |= _enclosed((grey < dark) & ~hair, hair)
    found: Floats = dilate(hair & _frames(hair, y, x), 1).astype(np.float32)
    return box_blur(found, 1)


def _frames(hair: Mask, y: int, x: int) -> bool:
    """Whether it arches over a face at that cell, and leaves the face clear."""
    rows, columns = hair[:y].nonzero()
    sectors, _ = np.histogram(np.arctan2(y - rows, columns - x), 12, (0, np.pi))
    covered = hair[max(y - 8, 0) : y + 8, max(x - 8, 0) : x + 8].mean()
    return bool((sectors > 10).mean() > TUNING.hair_arch and covered < TUNING.hair_over_face)


def _counts(parts: NDArray[np.int32], mask: Mask) -> NDArray[Any]:
    return np.bincount(parts.ravel(), mask.ravel())


def _enclosed(smooth: Mask, hair: Mask) -> Mask:
    """The smooth patches whose rim is mostly hair. A backdrop has the picture's edge too."""
    parts = label_components(smooth)
    rim = smooth & ~erode(np.pad(smooth, 1), 1)[1:-1, 1:-1]
    shared = _counts(parts, rim & dilate(hair, 1))
    return np.asarray((shared > TUNING.hair_rim * _counts(parts, rim))[parts])


def _face_evidence(surface: Reflectance, share: Floats, is_rough: Mask) -> Floats:
    """High where the template matches, on skin or a featured area, amid calm."""
    cues = (
        (template_scores(surface, TUNING.large_face_eye_distances), 4),
        (np.maximum(share, surface.skin), 8),
        ((~is_rough).astype(np.float32), 30),
    )
    means = (box_blur(box_blur(plane, radius), radius) for plane, radius in cues)
    weighted = zip(TUNING.large_face_weights, means, strict=True)
    return np.asarray(sum(weight * mean for weight, mean in weighted), np.float32)
