"""What videos, stills and frame folders have in common."""

import math
from abc import abstractmethod
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path

from vidbw.errors import UsageError
from vidbw.frames import Frame, Pixels, Size
from vidbw.io.sound import Sound
from vidbw.settings.media import MediaOptions, parse_position
from vidbw.sources import FrameSource, Shrink

TIME_SLACK = 0.0005
"""A frame this many seconds before a time counts as at it: containers round to milliseconds."""


class FileSource(FrameSource):
    """Footage on disk, read as RGB as often as needed. Nothing stays open between passes."""

    states_rate = True
    """Whether the source has its own times, so that the `fps` setting can do nothing."""
    sound: Sound | None = None
    alpha: Pixels | None = None
    """A still's own alpha. Its frame is laid on white."""

    def __init__(self, path: Path, size: Size, fps: float, options: MediaOptions) -> None:
        self.path = path
        self.size = size
        """Upright and in square pixels."""
        self.fps = fps
        """The nominal rate. Each frame carries its true time."""
        self._options = options

    def frames(
        self, start: int | None = None, end: int | None = None
    ) -> Generator[Frame, None, None]:
        if start is None and end is None:
            yield from self._read_range()
        elif end is None or max(start or 0, 0) < end:
            yield from self._read(max(start or 0, 0), end)

    def sound_after(self, frame: Frame) -> float:
        """Return for how many seconds after a frame's end the sound may still belong to it."""
        return 0.0

    def has_steady_clock(self, last: Frame) -> bool:
        """Return whether timestamps can find the sound for an output that ends with `last`."""
        return not last.clock_shift

    def sample(self, count: int, shrink: Shrink = lambda frame: frame) -> list[Frame]:
        start, end = self.range
        if end is None or not self.has_frame(end - 1):
            end = self.count()
        count = min(count, end - start)
        return list(map(shrink, self._sample(start, end, count))) if count > 0 else []

    @abstractmethod
    def count(self) -> int:
        """Return the number of frames in the whole source."""

    def has_frame(self, number: int) -> bool:
        """Return whether the source is that long, which may be quicker than `count`."""
        return number < self.count()

    @cached_property
    def range(self) -> tuple[int, int | None]:
        """The first chosen frame, and the one after the last (None to read on to the end)."""
        options = self._options
        start = 0 if options.start is None else self._number_of(options.start)
        end = None if options.end is None else self._number_of(options.end)
        if start > 0 and not self.has_frame(start):
            raise UsageError(
                f"{self.path}: --start {options.start} is past its last frame, {self.count() - 1}."
            )
        if end is not None and end <= start:
            raise UsageError(
                f"{self.path}: no frame lies between --start {options.start or 0} and "
                f"--end {options.end}. The end is excluded."
            )
        return start, end

    @property
    def expected(self) -> int | None:
        """About how many frames the chosen range has. A hint, for showing progress."""
        start, end = self.range
        ends = [number for number in (end, self._rough_count()) if number is not None]
        return max(1, min(ends) - start) if ends else None

    @abstractmethod
    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]: ...

    def _read_range(self) -> Generator[Frame, None, None]:
        return self._read(*self.range)

    def _sample(self, start: int, end: int, count: int) -> Iterator[Frame]:
        return (frame for n in spread(start, end, count) for frame in self._read(n, n + 1))

    def _rough_count(self) -> int | None:
        return self.count()

    def _number_of(self, text: str) -> int:
        position = parse_position(text)
        return position if isinstance(position, int) else self._first_from(position - TIME_SLACK)

    def _first_from(self, seconds: float) -> int:
        return max(0, math.ceil(seconds * self.fps))


def spread(start: int, end: int, count: int) -> list[int]:
    """Return the middles of `count` equal parts of a range."""
    return [start + (2 * part + 1) * (end - start) // (2 * count) for part in range(count)]
