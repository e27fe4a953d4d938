"""Any frame of a source, quickly: starting a decoder costs far more than one step of it."""

from collections import OrderedDict
from collections.abc import Generator
from threading import Lock

from vidbw.errors import VidbwError
from vidbw.frames import Frame
from vidbw.io.file_source import FileSource

_KEPT_BYTES = 400 * 2**20
_NEAR = 24
"""Frames that are read through in place of a seek, and that are read at once when stepping back."""


class FrameCache:
    """Keeps the latest frames, and the decoder open just after the last one read."""

    def __init__(self, source: FileSource) -> None:
        self._source = source
        self._capacity = max(2, _KEPT_BYTES // (3 * source.size.area))
        self._kept: OrderedDict[int, Frame] = OrderedDict()
        self._reader: Generator[Frame, None, None] | None = None
        self._next = 0
        self._lock = Lock()

    def frame(self, number: int) -> Frame:
        """Return a frame by its number in the whole source, or raise `VidbwError`."""
        with self._lock:
            if number not in self._kept:
                self._read_to(number)
            if number not in self._kept:
                raise VidbwError(f"{self._source.path}: frame {number} cannot be read.")
            self._kept.move_to_end(number)
            return self._kept[number]

    def close(self) -> None:
        """Stop the decoder. The next read starts another."""
        with self._lock:
            self._stop()

    def _read_to(self, number: int) -> None:
        if self._reader is None or not 0 <= number - self._next <= _NEAR:
            self._stop()
            is_stepping_back = number + 1 in self._kept
            first = max(0, number - is_stepping_back * min(_NEAR, self._capacity // 2))
            self._reader = self._source.frames(first)
        reader, self._reader = self._reader, None  # One that ends or fails is not used again.
        for frame in reader:
            self._kept[frame.number] = frame
            if len(self._kept) > self._capacity:
                self._kept.popitem(last=False)
            if frame.number >= number:
                self._reader, self._next = reader, frame.number + 1
                return

    def _stop(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None
