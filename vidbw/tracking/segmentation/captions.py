"""Tell the changing digits of a burnt-in clock from a small object."""

import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.imaging import as_grey, connected_components, dilate, opening
from vidbw.tracking.segmentation.tuning import CAPTIONS


def without_captions(foreground: Mask, pixels: Pixels, background: Pixels) -> Mask:
    """Return a region's foreground less the components in which strokes have replaced strokes."""
    kept = foreground.copy()
    for roi, part in connected_components(foreground, 4):
        if len(part) - 8 > CAPTIONS.max_height:
            continue
        now, before = as_grey(pixels[roi]), as_grey(background[roi])
        change = np.abs(now.astype(np.int16) - before)
        changed = part & (change > CAPTIONS.min_contrast / 2)
        if not changed.any():
            continue
        near = dilate(part, 2)
        for ink, old_ink in ((now, before), (~now, ~before)):
            strokes, old_strokes = _strokes(ink), _strokes(old_ink)
            is_text = min(strokes[near].mean(), old_strokes[near].mean()) > CAPTIONS.min_density
            if is_text and dilate(strokes | old_strokes, 1)[changed].mean() > CAPTIONS.stroke_share:
                kept[roi] &= ~part
    return kept


def _strokes(ink: Pixels) -> Mask:
    """Thin lines that are nearly white, by a top-hat filter."""
    contrast = ink - opening(ink, CAPTIONS.stroke_radius)
    return (contrast > CAPTIONS.min_contrast) & (ink > CAPTIONS.min_ink)
