"""Frames of a video file, with the same numbers and times wherever reading begins."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Frame, Pixels
from vidbw.io.decoding import decode
from vidbw.io.packets import Index, read_index
from vidbw.io.probe import probe
from vidbw.io.source import Sound, Source, spread
from vidbw.settings.media import MediaOptions

_CHECKED_FRAMES = 8
_LAUNCH_PIXELS = 20_000_000
"""Starting ffmpeg costs about as much as decoding this many pixels."""


class VideoSource(Source):
    def __init__(self, path: Path, options: MediaOptions) -> None:
        self._facts = facts = probe(path)
        super().__init__(path, facts.size, float(facts.rate), options)
        if facts.sound_codec:
            self.sound = Sound(facts.sound_codec, float(facts.first_stamp * facts.tick))

    def count(self) -> int:
        return len(self._times)

    def _rough_count(self) -> int | None:
        if "_times" in vars(self):
            return self.count()
        return round(self._facts.duration * self.fps) if self._facts.duration else None

    def _first_from(self, seconds: float) -> int:
        return int(np.searchsorted(self._times, seconds)) if seconds > 0 else 0

    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        if start > 0 and self._index:
            return self._seek(self._index, start, end)
        return self._from_beginning(start, end)

    def _from_beginning(
        self, start: int, end: int | None, *, stamps_only: bool = False
    ) -> Generator[Frame, None, None]:
        number, time, shift = 0, 0.0, 0.0
        stamped = decode(
            self.path,
            self._facts,
            limit=end,
            stamps_only=stamps_only,
            on_damage=lambda: self._damaged(number, time),
        )
        with closing(stamped):
            for stamp, pixels in stamped:
                # A recorder's clock may be set back; time goes on from where it was.
                if number and self._time_of(stamp) + shift <= time:
                    shift = time + 1 / self.fps - self._time_of(stamp)
                time = self._time_of(stamp) + shift
                if number >= start:
                    yield Frame(pixels, number, time)
                number += 1

    def _seek(
        self, index: Index, start: int, end: int | None, choose: Sequence[str] = ()
    ) -> Generator[Frame, None, None]:
        """Decode from a key frame. Where that does not give the frame, try from further back."""
        if start >= len(index.stamps):
            return
        filters = [f"trim=start_pts={index.border_before(start)}"] if start else []
        number, is_under_way = start, False

        def on_damage() -> None:
            if is_under_way:  # Decoders also complain of what they missed before the key frame.
                self._damaged(number, float(self._times[min(number, self.count() - 1)]))

        key = index.key_for(start - self._facts.is_interlaced)
        for entry in [*(int(index.entries[k]) for k in (key, key - 2) if k > 0), None]:
            stamped = decode(
                self.path,
                self._facts,
                entry=entry,
                choose=[*filters, *choose],
                limit=None if end is None else end - start,
                on_damage=on_damage,
            )
            with closing(stamped):
                first: list[tuple[int, Pixels]] = list(islice(stamped, 1))
                if entry is not None and not (first and index.number_at(first[0][0]) == start):
                    continue
                is_under_way = True
                for stamp, pixels in chain(first, stamped):
                    first.clear()
                    number = index.number_at(stamp) if choose else number
                    yield Frame(pixels, number, self._time_of(stamp))
                    number += 1
                return

    def _sample(self, start: int, end: int, count: int) -> list[Frame]:
        numbers = spread(start, end, count)
        index = self._index
        if index is None:
            wanted = set(numbers)
            return [frame for frame in self._read(start, end) if frame.number in wanted]
        nearby = [_near_key(index, number, (end - start) // (2 * count) - 1) for number in numbers]
        keys = [int(index.keys[key]) if (key := index.key_for(n)) >= 0 else 0 for n in nearby]
        launch = _LAUNCH_PIXELS / (self.size[0] * self.size[1]) + _CHECKED_FRAMES
        if sum(nearby) - sum(keys) + count * launch < end - start:
            return [frame for number in nearby for frame in self._read(number, number + 1)]
        first, span = numbers[0], end - start
        evenly = f"select='lt(mod(n*{count},{span}),{count})'"
        frames = self._seek(index, first, first + count, [evenly])
        return [frame for frame in frames if frame.number < end]

    @cached_property
    def _index(self) -> Index | None:
        """The index, if it foretells the first frames: a packet is not always one frame."""
        index = read_index(self.path, self._facts)
        if index is None:
            return None
        first = decode(self.path, self._facts, limit=_CHECKED_FRAMES, stamps_only=True)
        numbers = [index.number_at(stamp) for stamp, _ in first]
        return index if numbers == list(range(min(_CHECKED_FRAMES, len(index.stamps)))) else None

    @cached_property
    def _times(self) -> NDArray[np.floating]:
        if self._index:
            return (self._index.stamps - self._facts.first_stamp) * float(self._facts.tick)
        frames = self._from_beginning(0, None, stamps_only=True)
        return np.fromiter((frame.time for frame in frames), np.float64)

    def _time_of(self, stamp: int) -> float:
        return float((stamp - self._facts.first_stamp) * self._facts.tick)

    def _damaged(self, number: int, time: float) -> None:
        self._warn_once(
            f"damaged or cut short near frame {number} ({time:.1f} s). "
            "The frames that can be read are used."
        )


def _near_key(index: Index, number: int, reach: int) -> int:
    """Return a key frame within reach of a frame, or else the frame itself."""
    key = index.key_for(number)
    near = [int(k) for k in index.keys[max(key, 0) : key + 2] if abs(k - number) <= reach]
    return min(near, key=lambda k: abs(k - number), default=number)
