"""Finding small text: bands of thin upright strokes, with quiet rows above and below them."""

from dataclasses import replace

import cv2
import numpy as np

from vidbw.frames import Floats, Pixels
from vidbw.imaging import box_blur, closing, dilate, erode, gaussian, opening
from vidbw.stylizing.pyramid import halved, resized_like
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING


def find_lettering(stats: Statistics) -> Floats:
    """Return a map on cells: up to 1 on dark letters, down to -1 on light ones, 0 elsewhere."""
    grey, cells = stats.pyramid.standard_grey, stats.cells
    strokes = closing(grey, (0, 3)) - opening(grey, (0, 3))
    strokes = np.asarray(cv2.blur(halved(strokes), (9, 1)), np.uint8)
    band = np.asarray(cv2.erode(closing(strokes, (0, 2)), np.ones((2, 19), np.uint8)), np.uint8)
    around = dilate(opening(strokes, (7, 0)), (0, 2))
    excess = np.asarray(cv2.addWeighted(band, 1, around, -TUNING.lettering_ratio, 0), np.uint8)
    words = _on_cells(dilate(excess, (5, 24)), cells)
    share: Floats = np.clip(words * (3 / TUNING.lettering_contrast) - 2, 0, 1)
    if not share.any():
        return share
    bold = _mean_within(_is_bold(grey, cells), _on_cells(strokes, cells), 8)
    share *= np.clip(5.5 - 10 * _mean_within(bold, share, 7), 0, 1)
    # Letters pull their rows away from the lightness of the quiet ground beside them.
    busy = _on_cells(strokes, cells) / (words + 1)
    quiet: Floats = 1 / (1 + np.square(np.square(5 * busy)))
    pull = (_mean_within(cells, quiet, 5) - cells) * busy * share
    is_dark = box_blur(box_blur(pull, 6), 6) > 0.001
    # The map ends with the sign or the button that the letters are on.
    ground = np.where(is_dark, closing(cells, 2), opening(cells, 2))
    theirs = _mean_within(ground, _on_cells(dilate(excess, (1, 9)), cells) * share, 8)
    share *= np.clip(2 - np.abs(ground - theirs) / TUNING.lettering_ground, 0, 1)
    return np.where(is_dark, share, -share)


def with_lettering(stats: Statistics, lettering: Floats) -> Statistics:
    """Draw letters at a threshold that follows their contrast, and dark ones on paper."""
    if not lettering.any():
        return stats
    share, cells = np.abs(lettering), stats.cells
    grey = stats.pyramid.standard_grey
    lightest, darkest = (it(it(grey, 2)[::4, ::4], 2) for it in (dilate, erode))
    spread = resized_like(stats.lightness_of(lightest) - stats.lightness_of(darkest), cells)
    wanted = TUNING.lettering_gain / (gaussian(spread, 1.5) + 0.3)
    gain = np.asarray(stats.gain + share * (wanted - stats.gain), np.float32)
    # Light letters are judged by their ground too. If that is paper, they get an outline.
    ground = erode(cells, 1)
    change = np.where(
        lettering > 0, np.minimum(ground - 0.3 - stats.level, 0), np.minimum(cells - ground, 0.6)
    )
    return replace(stats, level=stats.level + share * change, gain=gain)


def _on_cells(plane: Pixels, cells: Floats) -> Floats:
    return resized_like(plane, cells).astype(np.float32)


def _is_bold(grey: Pixels, cells: Floats) -> Floats:
    """Where both letters and gaps are so wide that the working size holds them."""
    span = dilate(grey, 8) - erode(grey, 8)
    kept = cv2.subtract(dilate(erode(grey, 1), 8), erode(dilate(grey, 1), 8))
    is_bold: Floats = ((kept > span - span // 12) & (span > 60)).astype(np.float32)
    return resized_like(is_bold, cells)


def _mean_within(plane: Floats, weights: Floats, radius: int) -> Floats:
    total, weight = box_blur(plane * weights, radius), box_blur(weights, radius)
    return np.asarray(total / (weight + 1e-4), np.float32)
