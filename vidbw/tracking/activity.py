"""Where and when something moves in footage, judged cheaply from thumbnails."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidbw.frames import Frame, Mask, Pixels, Size
from vidbw.imaging import as_grey, opening, resize, resize_mask
from vidbw.tracking.segmentation.sizing import limit_area

_THUMBNAIL_AREA = 20_000
_LEAST_CHANGE = 16
"""In grey levels."""


def thumbnail(frame: Frame) -> Frame:
    """Return a frame as small and grey as `Activity` sees it."""
    size = limit_area(Size.of(frame.pixels), _THUMBNAIL_AREA)
    return replace(frame, pixels=as_grey(resize(frame.pixels, size, "area")))


class Activity:
    """Compares frames with the median of `samples`, except where they are to `ignore`."""

    def __init__(self, samples: Sequence[Frame], ignore: Mask) -> None:
        thumbnails = [thumbnail(sample).pixels for sample in samples]
        self._median = np.median(thumbnails, axis=0).astype(np.float32)
        self._ignore = resize_mask(ignore, Size.of(self._median))

    def motion(self, frame: Frame) -> Mask:
        """Return where a frame of any size differs from the median, as a thumbnail."""
        grey: Pixels = resize(thumbnail(frame).pixels, Size.of(self._median), "area")
        gain = np.median((self._median + 1) / (grey + np.float32(1)))  # Exposure is no motion.
        changed: Mask = (np.abs(grey * gain - self._median) > _LEAST_CHANGE) & ~self._ignore
        return opening(changed, (1, 0))

    def busiest(self, frames: Sequence[Frame], spans: int) -> list[int]:
        """Return the frames' numbers, busy ones first, taken from `spans` of time in turn.

        Those in which nothing moves are left out, unless that leaves none.
        """
        amounts = np.array([self.motion(frame).mean() for frame in frames])
        amounts[amounts > 0.6] = 0  # A flash, or another view.
        turns = np.zeros(len(frames))
        is_quiet = amounts <= amounts.max() / 10
        for span in np.array_split(np.flatnonzero(~is_quiet), spans):
            turns[span[np.argsort(-amounts[span], kind="stable")]] = np.arange(len(span))
        order = np.lexsort((-amounts, turns, is_quiet))[: max(np.count_nonzero(amounts), 1)]
        return [frames[index].number for index in order]
