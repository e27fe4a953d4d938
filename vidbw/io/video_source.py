"""Frames of a video file, with the same numbers and times wherever reading begins."""

import logging
import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from threading import Event
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Frame
from vidbw.io.decoding import decode
from vidbw.io.file_source import FileSource, spread
from vidbw.io.probe import probe
from vidbw.io.seek_index import JOINABLE, SeekIndex, has_rising_dts, pts_filters, read_index
from vidbw.settings.media import MediaOptions, parse_position

_Frames: TypeAlias = Generator[Frame, None, None]

_CHECKED_FRAMES = 8
_FIRST_INDEXED = 4096
_MAX_FRAMES = 2**40
_STATE_LENGTH = ("avi", "flv", "matroska", "mov")
_LENGTH_SLACK = 0.25
"""Seconds by which a stated length may be off, for rounding and the delay of reordered frames."""
_LAUNCH_PIXELS = 20_000_000
"""Starting ffmpeg costs about as much as decoding this many pixels."""


class VideoSource(FileSource):
    """Seeks by an index of packets where that is exact, and else decodes from the start."""

    def __init__(self, path: Path, options: MediaOptions) -> None:
        self._info = info = probe(path)
        is_given = not info.states_rate and "fps" in options.model_fields_set
        fps = options.fps if is_given else float(info.frame_rate)
        super().__init__(path, info.size, fps, options)
        self.states_rate, self.sound = info.states_rate, info.sound
        self._seek_index: SeekIndex | None = None
        self._is_seekable = True
        self._has_warned = False

    def count(self) -> int:
        return self._count_through(None)

    def has_frame(self, number: int) -> bool:
        return number < self._count_through(number)

    def sound_after(self, frame: Frame) -> float:
        """Return the seconds after a last frame: a player holds it while the sound runs on."""
        if not frame.is_last:
            return 0.0
        return max(0.0, self._end_time - frame.time - (frame.duration or 1 / self.fps))

    def has_steady_clock(self, last: Frame) -> bool:
        """Return False also if a recording joined on after `last` repeats its timestamps."""
        if last.clock_shift or last.is_last or self._info.container not in JOINABLE:
            return not last.clock_shift
        return self._index(0) is not None or has_rising_dts(self._info)

    @cached_property
    def _end_time(self) -> float:
        """The `end` setting, if it is a time."""
        end = parse_position(self._options.end or "0")
        return end if isinstance(end, float) else math.inf

    def _rough_count(self) -> int | None:
        # An elementary stream's length is only a wild guess from its header's bit rate.
        index = self._index(None) if self._info.is_elementary else self._seek_index
        if index and index.is_complete:
            return len(index.pts)
        if self._info.is_elementary:
            return None
        return round(self._info.duration * self._info.frame_rate) if self._info.duration else None

    def _count_through(self, number: int | None) -> int:
        index = self._index(number)
        return len(index.pts if index else self._decoded_times)

    def _first_from(self, seconds: float) -> int:
        if seconds <= 0 or not self._info.has_true_pts:
            return super()._first_from(seconds)
        pts = self._info.start_pts + seconds / self._info.time_base
        number = int(min(seconds * self.fps, _MAX_FRAMES))
        while index := self._index(number):
            number = int(np.searchsorted(index.pts, pts))
            if number < len(index.pts) or index.is_complete:
                return number
        return int(np.searchsorted(self._decoded_times, seconds))

    def _read_range(self) -> _Frames:
        with closing(self._read(*self.range)) as frames:
            for frame in frames:
                # A frame that is held past the time asked for ends there.
                longest = max(self._end_time - frame.time, 1 / self.fps)
                yield replace(frame, duration=min(frame.duration or 1 / self.fps, longest))

    def _read(self, start: int, end: int | None) -> _Frames:
        """A frame lasts until the next, whatever the file says, so one more is decoded."""
        damage = Event()
        with closing(self._decoded(start, end and end + 1, damage)) as frames:
            held = next(frames, None)
            if held is None:
                return
            for frame in frames:
                yield replace(held, duration=frame.time - held.time)
                held = frame
        if held.number != end:
            duration = held.duration if damage.is_set() else self._last_duration(held)
            yield replace(held, duration=duration, is_last=True)

    def _last_duration(self, last: Frame) -> float | None:
        """Some files give it only by their own length, which says nothing if they have sound."""
        info = self._info
        rest = (info.duration or 0) - max(0, float(info.start_pts * info.time_base)) - last.time
        is_held = rest > (last.duration or 0) + _LENGTH_SLACK
        is_stated = info.container in _STATE_LENGTH and not info.sound
        return rest if is_held and is_stated else last.duration

    def _decoded(self, start: int, end: int | None, damage: Event) -> _Frames:
        """`damage` is set if ffmpeg complains during this pass."""
        end = end and min(end, _MAX_FRAMES)
        if start > 0 and (index := self._index(start + 1)):
            return self._seek(index, start, end, damage)
        return self._from_beginning(start, end, damage)

    def _from_beginning(
        self, start: int, end: int | None, damage: Event, *, pts_only: bool = False
    ) -> _Frames:
        number, time, shift = 0, 0.0, 0.0

        def on_damage() -> None:
            damage.set()
            self._warn_of_damage(number, time)

        decoded = decode(self._info, limit=end, pts_only=pts_only, on_damage=on_damage)
        with closing(decoded):
            for pts, duration, pixels in decoded:
                stated = self._time_of(pts, number)
                # A recorder's clock may be set back; time goes on from where it was.
                if number and stated + shift <= time:
                    shift = time + 1 / self.fps - stated
                time = stated + shift
                if number >= start:
                    yield Frame(pixels, number, time, self._seconds(duration), clock_shift=shift)
                number += 1

    def _seek(
        self, index: SeekIndex, start: int, end: int | None, damage: Event, *select: str
    ) -> _Frames:
        """Decode from a keyframe. Where that does not give the frame, try from further back."""
        if start >= len(index.pts):
            return
        trim = [f"trim=start_pts={index.midpoint_before(start)}"] if start else []
        number, time, is_under_way = start, 0.0, False

        def on_damage() -> None:
            damage.set()
            if is_under_way:  # Decoders also complain of what they missed before the keyframe.
                self._warn_of_damage(number, time)

        key = index.keyframe_before(start - self._info.is_interlaced)
        for attempt in [*(k for k in (key, key - 1, key - 3) if k > 0), 0]:
            retime = pts_filters(self._info, index, attempt) if attempt else []
            if retime is None:
                continue
            decoded = decode(
                self._info,
                seek_point=int(index.seek_points[attempt]) if attempt else None,
                select=[*retime, *trim, *select],
                limit=None if end is None else end - start,
                on_damage=on_damage,
            )
            with closing(decoded):
                first = list(islice(decoded, 1))
                if attempt and not (first and index.number_at(first[0].pts) == start):
                    continue
                is_under_way = True
                for pts, duration, pixels in chain(first, decoded):
                    first.clear()
                    number = index.number_at(pts) if select else number
                    time = self._time_of(pts, number)
                    yield Frame(pixels, number, time, self._seconds(duration))
                    number += 1
                return

    def _sample(self, start: int, end: int, count: int) -> Iterator[Frame]:
        numbers = spread(start, end, count)
        index = self._index(end)
        if index is None:
            wanted = set(numbers)
            return (frame for frame in self._decoded(start, end, Event()) if frame.number in wanted)
        first, span = numbers[0], end - start
        nearby = [index.nearest_keyframe(number, span // (2 * count) - 1) for number in numbers]
        keyframes = [index.keyframes[k] for k in map(index.keyframe_before, nearby) if k >= 0]
        launch = _LAUNCH_PIXELS / self.size.area + _CHECKED_FRAMES
        if sum(nearby) - sum(keyframes) + count * launch < span:
            return (frame for n in nearby for frame in self._decoded(n, n + 1, Event()))
        evenly = f"select='lt(mod(n*{count},{span}),{count})'"
        frames = self._seek(index, first, first + count, Event(), evenly)
        return (frame for frame in frames if frame.number < end)

    def _index(self, through: int | None) -> SeekIndex | None:
        """Return an index that reaches a frame or the end, or None if none can be trusted."""
        index = self._seek_index
        if self._is_seekable and not (index and index.reaches(through)):
            # Twice as far as asked, so that reading on costs no more than one whole index.
            until = None if through is None else min(2 * through + _FIRST_INDEXED, _MAX_FRAMES)
            index = read_index(self._info, until)
            if index and not index.reaches(through):
                index = read_index(self._info)
            self._is_seekable = bool(index and (self._seek_index or self._matches_decoder(index)))
            self._seek_index = index if self._is_seekable else None
        return self._seek_index

    def _matches_decoder(self, index: SeekIndex) -> bool:
        """Check the first frames, as a packet is not always one frame: it may be one field."""
        first = decode(self._info, limit=_CHECKED_FRAMES, pts_only=True)
        numbers = [index.number_at(frame.pts) for frame in first]
        return numbers == list(range(min(_CHECKED_FRAMES, len(index.pts))))

    @cached_property
    def _decoded_times(self) -> NDArray[np.float64]:
        frames = self._from_beginning(0, None, Event(), pts_only=True)
        return np.fromiter((frame.time for frame in frames), np.float64)

    def _time_of(self, pts: int, number: int) -> float:
        if not self._info.has_true_pts:
            return number / self.fps
        return float((pts - self._info.start_pts) * self._info.time_base)

    def _seconds(self, duration: int) -> float:
        is_stated = duration > 0 and self._info.has_true_pts and not self._info.is_elementary
        return float(duration * self._info.time_base) if is_stated else 1 / self.fps

    def _warn_of_damage(self, number: int, time: float) -> None:
        if not self._has_warned:
            self._has_warned = True
            logging.getLogger("vidbw").warning(
                "%s: damaged or cut short near frame %d (%.1f s). "
                "The frames that can be read are used.",
                *(self.path, number, time),
            )
