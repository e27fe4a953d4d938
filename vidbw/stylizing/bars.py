"""Letterbox and pillarbox bars, which would otherwise set the level between ink and paper."""

import cv2
import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.stylizing.tuning import TUNING


def without_bars(picture: Pixels) -> tuple[Pixels, Mask | None]:
    """Return the picture mirrored into its bars, and where the bars are if it has any."""
    rows, columns = _bar(picture), _bar(picture.swapaxes(0, 1))
    if not rows and not columns:
        return picture, None
    inner = np.s_[rows : picture.shape[0] - rows, columns : picture.shape[1] - columns]
    bars = np.ones(picture.shape[:2], np.bool_)
    bars[inner] = False
    filled = cv2.copyMakeBorder(picture[inner], rows, rows, columns, columns, cv2.BORDER_REFLECT)
    return np.asarray(filled, np.uint8), bars


def _bar(picture: Pixels) -> int:
    """The height of equal black bars above and below, which end at a straight edge; or 0."""
    height, (thinnest, thickest) = len(picture), TUNING.bar_shares
    if max(picture[0].max(), picture[-1].max()) > TUNING.bar_black:
        return 0
    lit = (picture[:, ::4].reshape(height, -1) > TUNING.bar_black).mean(axis=1)
    top, bottom = int((lit > 0.02).argmax()), int((lit[::-1] > 0.02).argmax())
    bar = max(top, bottom) + 1  # The first row is part bar, after resampling.
    if abs(top - bottom) > 3 or not thinnest * height < bar - 1 < thickest * height:
        return 0
    return bar if lit[bar] + lit[-bar - 1] > 0.5 else 0
