"""Mattes: a solid white subject on black, with any soft edge, as photo editors save a selection."""

from pathlib import Path

import numpy as np

from vidbw.frames import Pixels, Size
from vidbw.imaging import as_grey, dilate, erode
from vidbw.io.annotations.stroke_filling import border_pixels
from vidbw.io.annotations.tuning import TUNING
from vidbw.io.stills import STILL_SUFFIXES, read_still_and_alpha


def read_matte(path: Path, size: Size) -> Pixels | None:
    """Return a matte's coverage, or None if the file is no matte of this size.

    Unlike `read_outlines`, it keeps the soft edge, and is quick on a large photograph.
    """
    if path.suffix.lower() not in STILL_SUFFIXES:
        return None
    pixels, alpha = read_still_and_alpha(path)
    if Size.of(pixels) != size or (alpha is not None and alpha.min() < 255):
        return None
    step = max(int(TUNING.line_radius * max(size)), 1)
    sample = pixels[::step, ::step]
    white, black = sample.min(axis=2) > 255 - TUNING.noise, sample.max(axis=2) == 0
    is_grey = np.ptp(sample, axis=2).max() <= TUNING.noise
    is_solid = 2 * erode(white, 2).sum() > white.sum()
    if not (is_grey and is_solid and black.any() and (white | black).mean() > TUNING.matte_share):
        return None
    # A soft edge is a ramp. A flat grey is one more object's label.
    grey = sample[..., 0].copy()
    is_label = (dilate(grey, 1) == erode(grey, 1)) & (grey > TUNING.noise) & ~white
    if is_label.mean() > TUNING.label_share:
        return None
    # White along most of the border is paper round a dark figure, or else a close-up.
    border = border_pixels(white).mean()
    is_close_up = border < TUNING.close_up_border and white[len(white) // 2, white.shape[1] // 2]
    return as_grey(pixels) if border <= TUNING.paper_border or is_close_up else None
