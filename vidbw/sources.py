"""What the algorithms know of footage: `FrameSource`, and its two forms that need no files.

`vidbw.io.file_source.FileSource` is the form for videos, stills and folders.
"""

import logging
import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import UsageError
from vidbw.frames import Frame, Pixels, Size, checked_pixels, copied_frame

Shrink: TypeAlias = Callable[[Frame], Frame]

_BUFFER_SECONDS = 10.0
_BUFFER_BYTES = 250_000_000


class FrameSource(ABC):
    """One recording: frames of one size, whose numbers and times increase.

    Numbers may have gaps and the length need not be known, so it may be a file, many files in a
    row, or a live stream.
    """

    size: Size
    first: int
    """The number of the first frame to work on."""
    is_still = False

    @abstractmethod
    def frames(
        self, start: int | None = None, end: int | None = None
    ) -> Generator[Frame, None, None]:
        """Yield the frames to work on or, given either argument, those numbered `start` to `end`.

        `end` is excluded. Frames that are missing, or out of a stream's reach, are left out.
        """

    @abstractmethod
    def sample(self, count: int, shrink: Shrink = lambda frame: frame) -> list[Frame]:
        """Return up to `count` frames, spread evenly over those to work on.

        Each goes through `shrink` as it is read, so that large frames never pile up.
        """

    def frame(self, number: int) -> Frame | None:
        """Return one frame, or None if it is missing or out of reach."""
        return next(iter(list(self.frames(number, number + 1))), None)

    def buffer(self, through: int, count: int, shrink: Shrink) -> float:
        """Bring frame `through`, its neighbours and `sample(count, shrink)` within reach.

        Only a source that cannot be rewound has anything to do. Returns the highest frame number
        that can be read ahead of the work.
        """
        return math.inf


class MemorySource(FrameSource):
    """A caller's list or array of pictures. Plain arrays are timed at `fps` frames a second."""

    def __init__(self, items: Sequence[Pixels | Frame] | NDArray[Any], fps: float) -> None:
        self._items, self._fps = items, fps
        self._numbers = [it.number if isinstance(it, Frame) else i for i, it in enumerate(items)]
        if not self._numbers:
            raise UsageError("there are no frames")
        if self._numbers != sorted(set(self._numbers)):
            raise UsageError("the frames' numbers must increase; number them, or pass plain arrays")
        self.size, self.first = Size.of(self._at(0).pixels), self._numbers[0]

    def frames(
        self, start: int | None = None, end: int | None = None
    ) -> Generator[Frame, None, None]:
        return (self._at(i) for i, n in enumerate(self._numbers) if _is_within(n, start, end))

    def sample(self, count: int, shrink: Shrink = lambda frame: frame) -> list[Frame]:
        places = np.linspace(0, len(self._numbers) - 1, min(count, len(self._numbers)))
        return [shrink(self._at(round(place))) for place in places.tolist()]

    def _at(self, index: int) -> Frame:
        return _as_frame(self._items[index], index, self._fps)


class StreamSource(FrameSource):
    """Pictures that can be read only once. Plain arrays are timed at `fps` frames a second.

    `frames()` uses the stream up. Every other read sees only what `buffer` has held back.
    """

    def __init__(self, items: Iterable[Pixels | Frame], fps: float) -> None:
        self._stream = (copied_frame(_as_frame(it, index, fps)) for index, it in enumerate(items))
        self._held = deque(islice(self._stream, 1))
        if not self._held:
            raise UsageError("there are no frames")
        self._samples: list[Frame] = []
        self._has_skipped = False
        self.size, self.first = Size.of(self._held[0].pixels), self._held[0].number

    def frames(
        self, start: int | None = None, end: int | None = None
    ) -> Generator[Frame, None, None]:
        if start is not None or end is not None:
            yield from [frame for frame in self._held if _is_within(frame.number, start, end)]
            return
        if self._has_skipped:
            message = "a stream cannot be rewound, so the work starts at frame %d"
            logging.getLogger("vidbw").warning(message, self.first)
        self._samples = []
        while self._held:
            yield self._held.popleft()
        yield from self._stream

    def sample(self, count: int, shrink: Shrink = lambda frame: frame) -> list[Frame]:
        """Return the samples that `buffer` took, and shrank."""
        return self._samples[:count]

    def buffer(self, through: int, count: int, shrink: Shrink) -> float:
        held, stride, until = self._held, 1, math.inf
        for index, frame in enumerate(chain([held.pop()], self._stream)):
            held.append(frame)
            if index % stride == 0:
                self._samples.append(shrink(frame))
            if len(self._samples) > count:
                self._samples, stride = self._samples[::2], stride * 2
            is_full = len(held) * frame.pixels.nbytes > _BUFFER_BYTES
            if frame.number >= through:
                until = min(until, frame.time + _BUFFER_SECONDS)
                if is_full or frame.time >= until:
                    break
            elif is_full and len(held) > 1:
                held.popleft()
        if held[0].number > self.first:
            self.first, self._has_skipped = held[0].number, True
        return held[-1].number


def _is_within(number: int, start: int | None, end: int | None) -> bool:
    return (start is None or start <= number) and (end is None or number < end)


def _as_frame(item: Pixels | Frame, index: int, fps: float) -> Frame:
    frame = item if isinstance(item, Frame) else Frame(item, index, index / fps)
    return replace(frame, pixels=checked_pixels(frame.pixels))
