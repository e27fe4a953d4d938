"""Tell the changing digits of a burnt-in clock from a small object."""

import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.imaging import connected_components, dilate, opening
from vidbw.tracking.segmentation.tuning import CAPTIONS


def without_captions(foreground: Mask, now: Pixels, before: Pixels) -> Mask:
    """Return a region's foreground less the components in which strokes have replaced strokes.

    `now` and `before` are the frame and the background, in grey.
    """
    kept = foreground.copy()
    for ink, old_ink in ((now, before), (~now, ~before)):
        old_strokes = _strokes(old_ink)
        if np.count_nonzero(old_strokes) < CAPTIONS.min_area:
            continue
        strokes = _strokes(ink)
        for roi, part in connected_components(foreground, 2):
            if len(part) > CAPTIONS.max_height:
                continue
            near = dilate(part, 2)
            inked = min(np.count_nonzero(each[roi] & near) for each in (strokes, old_strokes))
            if inked < CAPTIONS.min_density * np.count_nonzero(near):
                continue
            change = np.abs(now[roi].astype(np.int16) - before[roi])
            changed = part & (change > CAPTIONS.min_contrast / 2)
            on_strokes = changed & dilate(strokes[roi] | old_strokes[roi], 1)
            if on_strokes.sum() > CAPTIONS.stroke_share * changed.sum():
                kept[roi] &= ~part
    return kept


def _strokes(ink: Pixels) -> Mask:
    """Thin lines that are nearly white, by a top-hat filter."""
    contrast = ink - opening(ink, CAPTIONS.stroke_radius)
    return (contrast > CAPTIONS.min_contrast) & (ink > CAPTIONS.min_ink)
