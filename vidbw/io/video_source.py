"""Frames of a video file, with the same numbers and times wherever reading begins."""

import logging
import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Frame
from vidbw.io.decoding import decode
from vidbw.io.packets import JOINABLE, Index, clock_filters, has_rising_dts, read_index
from vidbw.io.probe import probe
from vidbw.io.source import Sound, Source, spread
from vidbw.settings.media import MediaOptions, parse_position

_CHECKED_FRAMES = 8
_FIRST_INDEXED = 4096
_MOST_FRAMES = 2**40
_STATE_LENGTH = ("avi", "flv", "matroska", "mov")
_LENGTH_SLACK = 0.25
"""Seconds by which a stated length may be off, for rounding and the delay of reordered frames."""
_LAUNCH_PIXELS = 20_000_000
"""Starting ffmpeg costs about as much as decoding this many pixels."""


class VideoSource(Source):
    def __init__(self, path: Path, options: MediaOptions) -> None:
        self._facts = facts = probe(path)
        is_given = not facts.states_rate and "fps" in options.model_fields_set
        super().__init__(path, facts.size, options.fps if is_given else float(facts.rate), options)
        self.states_rate = facts.states_rate
        if facts.sound:
            self.sound = Sound(*facts.sound, float(facts.first_stamp * facts.tick))
        self._known: Index | None = None
        self._is_seekable = True
        self._is_damaged = False

    def count(self) -> int:
        index = self._index(None)
        return len(index.stamps if index else self._decoded_times)

    def sound_after(self, frame: Frame) -> float:
        """A player holds the last picture for as long as the sound runs on."""
        if not frame.is_last:
            return 0.0
        return max(0.0, self._end_time - frame.time - (frame.duration or 1 / self.fps))

    def has_steady_clock(self, last: Frame) -> bool:
        """Where recordings are joined end to end, a part after `last` may repeat its times."""
        if last.clock_shift or last.is_last or self._facts.container not in JOINABLE:
            return not last.clock_shift
        return self._index(0) is not None or has_rising_dts(self.path, self._facts)

    @cached_property
    def _end_time(self) -> float:
        """The `end` setting, if it is a time."""
        end = parse_position(self._options.end or "0")
        return end if isinstance(end, float) else math.inf

    def _rough_count(self) -> int | None:
        # A bare stream's length is only a wild guess from its header's bit rate.
        index = self._index(None) if self._facts.is_bare else self._known
        if index and index.is_whole:
            return len(index.stamps)
        if self._facts.is_bare:
            return None
        return round(self._facts.duration * self._facts.rate) if self._facts.duration else None

    def has_frame(self, number: int) -> bool:
        index = self._index(number)
        return number < len(index.stamps if index else self._decoded_times)

    def _first_from(self, seconds: float) -> int:
        if seconds <= 0 or not self._facts.has_true_stamps:
            return super()._first_from(seconds)
        stamp = self._facts.first_stamp + seconds / self._facts.tick
        number = int(min(seconds * self.fps, _MOST_FRAMES))
        while index := self._index(number):
            number = int(np.searchsorted(index.stamps, stamp))
            if number < len(index.stamps) or index.is_whole:
                return number
        return int(np.searchsorted(self._decoded_times, seconds))

    def _read_range(self) -> Generator[Frame, None, None]:
        with closing(self._read(*self.range)) as frames:
            for frame in frames:
                # A frame that is held past the time asked for ends there.
                longest = max(self._end_time - frame.time, 1 / self.fps)
                yield replace(frame, duration=min(frame.duration or 1 / self.fps, longest))

    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        """A frame lasts until the next, whatever the file says, so one more is decoded."""
        with closing(self._decoded(start, end and end + 1)) as frames:
            held = next(frames, None)
            if held is None:
                return
            for frame in frames:
                yield replace(held, duration=frame.time - held.time)
                held = frame
        if held.number != end:
            yield self._until_stated_end(replace(held, is_last=True))

    def _until_stated_end(self, last: Frame) -> Frame:
        """Some files give the last frame's hold only as their own length.

        That length says nothing of the picture if the file has sound, or has been cut short.
        """
        facts = self._facts
        if facts.container not in _STATE_LENGTH or facts.sound or self._is_damaged:
            return last
        rest = (facts.duration or 0) - max(0, float(facts.first_stamp * facts.tick)) - last.time
        is_held = rest > (last.duration or 0) + _LENGTH_SLACK
        return replace(last, duration=rest) if is_held else last

    def _decoded(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        end = end and min(end, _MOST_FRAMES)
        if start > 0 and (index := self._index(start + 1)):
            return self._seek(index, start, end)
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
            for stamp, ticks, pixels in stamped:
                stated = self._time_of(stamp, number)
                # A recorder's clock may be set back; time goes on from where it was.
                if number and stated + shift <= time:
                    shift = time + 1 / self.fps - stated
                time = stated + shift
                if number >= start:
                    yield Frame(pixels, number, time, self._duration_of(ticks), clock_shift=shift)
                number += 1

    def _seek(
        self, index: Index, start: int, end: int | None, choose: Sequence[str] = ()
    ) -> Generator[Frame, None, None]:
        """Decode from a key frame. Where that does not give the frame, try from further back."""
        if start >= len(index.stamps):
            return
        filters = [f"trim=start_pts={index.border_before(start)}"] if start else []
        number, time, is_under_way = start, 0.0, False

        def on_damage() -> None:
            if is_under_way:  # Decoders also complain of what they missed before the key frame.
                self._damaged(number, time)

        key = index.key_for(start - self._facts.is_interlaced)
        for attempt in [*(k for k in (key, key - 1, key - 3) if k > 0), 0]:
            entry = int(index.entries[attempt]) if attempt else None
            clock = clock_filters(self.path, self._facts, index, attempt) if attempt else []
            if clock is None:
                continue
            stamped = decode(
                self.path,
                self._facts,
                entry=entry,
                choose=[*clock, *filters, *choose],
                limit=None if end is None else end - start,
                on_damage=on_damage,
            )
            with closing(stamped):
                first = list(islice(stamped, 1))
                if entry is not None and not (first and index.number_at(first[0].stamp) == start):
                    continue
                is_under_way = True
                for stamp, ticks, pixels in chain(first, stamped):
                    first.clear()
                    number = index.number_at(stamp) if choose else number
                    time = self._time_of(stamp, number)
                    yield Frame(pixels, number, time, self._duration_of(ticks))
                    number += 1
                return

    def _sample(self, start: int, end: int, count: int) -> Iterator[Frame]:
        numbers = spread(start, end, count)
        index = self._index(end)
        if index is None:
            wanted = set(numbers)
            return (frame for frame in self._decoded(start, end) if frame.number in wanted)
        nearby = [_near_key(index, number, (end - start) // (2 * count) - 1) for number in numbers]
        keys = [int(index.keys[key]) if (key := index.key_for(n)) >= 0 else 0 for n in nearby]
        launch = _LAUNCH_PIXELS / (self.size[0] * self.size[1]) + _CHECKED_FRAMES
        if sum(nearby) - sum(keys) + count * launch < end - start:
            return (frame for number in nearby for frame in self._decoded(number, number + 1))
        first, span = numbers[0], end - start
        evenly = f"select='lt(mod(n*{count},{span}),{count})'"
        frames = self._seek(index, first, first + count, [evenly])
        return (frame for frame in frames if frame.number < end)

    def _index(self, through: int | None) -> Index | None:
        """Return an index that reaches a frame or the end, or None if none can be trusted."""
        index = self._known
        if self._is_seekable and not (index and index.reaches(through)):
            # Twice as far as asked, so that reading on costs no more than one whole index.
            until = None if through is None else min(2 * through + _FIRST_INDEXED, _MOST_FRAMES)
            index = read_index(self.path, self._facts, until)
            if index and not index.reaches(through):
                index = read_index(self.path, self._facts)
            self._is_seekable = bool(index and (self._known or self._foretells(index)))
            self._known = index if self._is_seekable else None
        return index if self._is_seekable else None

    def _foretells(self, index: Index) -> bool:
        """Check the first frames, as a packet is not always one frame: it may be one field."""
        first = decode(self.path, self._facts, limit=_CHECKED_FRAMES, stamps_only=True)
        numbers = [index.number_at(frame.stamp) for frame in first]
        return numbers == list(range(min(_CHECKED_FRAMES, len(index.stamps))))

    @cached_property
    def _decoded_times(self) -> NDArray[np.float64]:
        frames = self._from_beginning(0, None, stamps_only=True)
        return np.fromiter((frame.time for frame in frames), np.float64)

    def _time_of(self, stamp: int, number: int) -> float:
        if not self._facts.has_true_stamps:
            return number / self.fps
        return float((stamp - self._facts.first_stamp) * self._facts.tick)

    def _duration_of(self, ticks: int) -> float:
        is_stated = ticks > 0 and self._facts.has_true_stamps and not self._facts.is_bare
        return float(ticks * self._facts.tick) if is_stated else 1 / self.fps

    def _damaged(self, number: int, time: float) -> None:
        if not self._is_damaged:
            self._is_damaged = True
            logging.getLogger("vidbw").warning(
                "%s: damaged or cut short near frame %d (%.1f s). "
                "The frames that can be read are used.",
                *(self.path, number, time),
            )


def _near_key(index: Index, number: int, reach: int) -> int:
    """Return a key frame within reach of a frame, or else the frame itself."""
    key = index.key_for(number)
    near = [int(k) for k in index.keys[max(key, 0) : key + 2] if abs(k - number) <= reach]
    return min(near, key=lambda k: abs(k - number), default=number)
