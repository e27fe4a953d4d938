"""Cut objects, with their shadows, out of a frame, so that `augmentation` can paste them."""

from typing import NamedTuple

import cv2
import numpy as np

from vidbw import imaging
from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import LUMA, box_blur, connected_components, dilate, erode
from vidbw.tracking.segmentation.tuning import TRAINING


class Cutout(NamedTuple):
    """An object, in a box that is wide enough for its shadow."""

    colours: Floats
    mask: Mask
    shading: Floats
    """What its shadow and reflection multiply the background by."""
    shadow_depth: Floats | None
    """The share of each channel that the core of its shadow takes away, if it has one."""


def cut_out(
    pixels: Pixels, background: Pixels, objects: Mask, shadows: Mask, limit: int
) -> list[Cutout]:
    """Return the `limit` largest objects, each with the `shadows` that lie nearest to it."""
    parts = list(connected_components(objects, min_area=max(objects.sum() / 50, 6)))
    if not parts:
        return []
    _, nearest = cv2.distanceTransformWithLabels((~objects).view(np.uint8), cv2.DIST_L2, 3)
    changed, rims = shadows | objects, dilate(objects, 2)
    cutouts = []
    for box, part in sorted(parts, key=lambda found: -found[1].sum())[:limit]:
        own = nearest == nearest[box][part][0]
        left, top, width, height = cv2.boundingRect((own & changed).view(np.uint8))
        roi = np.s_[max(top - 4, 0) : top + height + 4, max(left - 4, 0) : left + width + 4]
        mask = own[roi] & objects[roi]
        ratio = np.where(shadows[roi][..., None], _ratio(pixels[roi], background[roi]), 1)
        darkening = 1 - ratio[own[roi] & ~rims[roi]]
        darkening = darkening[darkening @ LUMA > 0.15]
        has_shadow = len(darkening) > TRAINING.min_shadow_share * part.sum()
        depth = np.quantile(darkening, 0.7, axis=0) if has_shadow else None
        share = imaging.gaussian(own[roi].astype(np.float32), 1.5, truncate=None)[..., None]
        shading = 1 + share * (imaging.inpaint(ratio.clip(0.1, 1.3), ~rims[roi]) - 1)
        cutouts.append(
            Cutout(imaging.inpaint(pixels[roi].astype(np.float32), mask), mask, shading, depth)
        )
    return cutouts


def detect_shadows(
    pixels: Pixels, background: Pixels, objects: Mask, changed: Mask
) -> tuple[Mask, Mask]:
    """Split the `changed` pixels into the shadows of the `objects`, and unlabelled objects.

    A shadow touches its object, and dims the background smoothly without tinting it.
    """
    shadows, unlabelled = np.zeros_like(changed), np.zeros_like(changed)
    for roi, area in connected_components(changed):
        ratio = _ratio(pixels[roi], background[roi])
        gain = ratio @ LUMA
        tint = np.abs(box_blur(ratio - gain[..., None], 1)) @ np.ones(3, np.float32)
        is_tinted = tint > TRAINING.max_shadow_tint
        is_rough = box_blur(np.abs(gain - box_blur(gain, 2)), 1) > TRAINING.max_roughness * gain
        unlike_shadow = (gain != gain.clip(*TRAINING.shadow_gain_range)) | is_tinted | is_rough
        strong = (np.abs(box_blur(gain, 1) - 1) > 0.25) | is_tinted
        strong &= area & ~dilate(objects[roi], 3)
        # Next to an object, a thin shadow is all edges and looks rough; a person has a body.
        least = TRAINING.unlabelled_thickness * imaging.thickness(objects[roi] & area)
        for box, part in connected_components(imaging.opening(strong, 1), 6):
            width = imaging.thickness(part)
            unlike = unlike_shadow[box][erode(part, 2 if width > 7 else 1)]
            touches = (dilate(part, 3) & dilate(objects[roi][box], 3)).any()
            if not touches or (width > least and unlike.mean() > TRAINING.unlabelled_share):
                unlabelled[roi][box] |= dilate(part, 4)
        if least:
            shadows[roi] |= area
        # Nor may a missed foot or hand teach that such things are shadows.
        missed = (is_tinted | (gain > TRAINING.shadow_gain_range[1])) & area
        unlabelled[roi] |= dilate(imaging.opening(missed & ~dilate(objects[roi], 1), 1), 1)
    unlabelled &= ~objects
    return shadows & ~unlabelled, unlabelled


def _ratio(pixels: Pixels, background: Pixels) -> Floats:
    return (pixels + np.float32(4)) / (background + np.float32(4))
