"""One pass of ffmpeg over a video, giving RGB pictures with their timestamps."""

import io
import re
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Pixels
from vidbw.io.colour import has_alpha, to_rgb
from vidbw.io.ffmpeg import THREADS, FFmpeg, excerpt, footage, seek_to
from vidbw.io.probe import Facts
from vidbw.io.stills import MAX_PIXELS, on_white

_STAMP = re.compile(r"<stamp (-?\d+) (-?\d+)>$")
_DAMAGE = re.compile(r"\[(?:error|fatal)\] |\[warning\] .*(?:[Cc]orrupt|[Tt]runcat)")


class Decoded(NamedTuple):
    stamp: int
    ticks: int
    """The duration that the file gives it, or 0. Reliable only where no frame follows."""
    pixels: Pixels


def decode(
    path: Path,
    facts: Facts,
    *,
    entry: int | None = None,
    stop: int | None = None,
    choose: Sequence[str] = (),
    limit: int | None = None,
    stamps_only: bool = False,
    on_damage: Callable[[], None] = lambda: None,
) -> Generator[Decoded, None, None]:
    """Yield up to `limit` frames that pass the filters in `choose`, from `entry` on.

    The entry is a timestamp or, in a bare stream, a byte. There `stop` is the byte to stop at.
    """
    arguments = ["-threads", str(THREADS), "-max_error_rate", "1", "-max_pixels", str(MAX_PIXELS)]
    if facts.has_side_alpha:
        arguments += ["-c:v", "libvpx-vp9" if facts.codec == "vp9" else "libvpx"]
    if stamps_only:
        shape, filters = (1, 1, 3), [*choose, "scale=1:1:flags=neighbor", "format=rgb24"]
    else:
        shape = (facts.size[1], facts.size[0], 4 if has_alpha(facts) else 3)
        filters = [*_deinterlacing(facts), *choose, *to_rgb(facts)]
    if entry is None:
        arguments += footage(path)
    elif facts.is_bare:
        arguments += excerpt(path, facts.container, entry, stop)
    else:
        arguments += [*seek_to(float(entry * facts.tick) + 1e-6), *footage(path)]
    if facts.alpha_stream:
        merged = f"[{facts.stream}][{facts.alpha_stream}]alphamerge"
        arguments += ["-filter_complex", ",".join([merged, *filters]), "-an"]
    else:
        arguments += ["-map", facts.stream, "-vf", ",".join(filters)]
    arguments += ["-filter_threads", "1", "-threads", "1", "-fps_mode", "passthrough"]
    arguments += ["-enc_time_base", str(facts.tick)]
    # These reports have no field for a duration, so a packet's two stamps carry its start and end.
    arguments += ["-bsf:v", "setts=dts=PTS:pts=PTS+DURATION"]
    arguments += ["-stats_mux_pre", "pipe:2", "-stats_mux_pre_fmt", "<stamp {dts} {pts}>"]
    if limit is not None:
        arguments += ["-frames:v", str(limit)]
    arguments += ["-thread_queue_size", "2"]  # The usual eight whole frames only take memory.
    arguments += ["-avioflags", "direct", "-f", "rawvideo", "-"]

    log, stamp = _Log(), None
    with FFmpeg(arguments, level="warning", listen=log.listen) as ffmpeg:
        while _fill(pixels := np.empty(shape, np.uint8), ffmpeg.stdout):
            stamp = log.next_stamp(on_damage)
            if stamp is None:
                break
            yield Decoded(*stamp, on_white(pixels) if shape[2] == 4 else pixels)
        # From a bad entry nothing may come at all, which tells the caller to try another.
        if ffmpeg.was_stopped or (ffmpeg.wait() and (entry is None or stamp is not None)):
            raise VidbwError(f"{path}: cannot be read: {ffmpeg.failure()}")
        log.next_stamp(on_damage)


class _Log:
    """Timestamps and signs of damage, in the order that ffmpeg reports them."""

    def __init__(self) -> None:
        self._events: SimpleQueue[tuple[int, int] | str | None] = SimpleQueue()
        self._is_reported = False  # Once between two frames is enough.

    def listen(self, line: str | None) -> None:
        if line is None:
            self._events.put(None)
        elif stamp := _STAMP.search(line):
            self._is_reported = False
            self._events.put((int(stamp[1]), int(stamp[2]) - int(stamp[1])))
        elif _DAMAGE.search(line) and "monotonic" not in line and not self._is_reported:
            self._is_reported = True
            self._events.put(line)

    def next_stamp(self, on_damage: Callable[[], None]) -> tuple[int, int] | None:
        while isinstance(event := self._events.get(), str):
            on_damage()
        if event is None:
            self._events.put(None)  # The end stays the end.
        return event


def _deinterlacing(facts: Facts) -> list[str]:
    if not facts.is_interlaced:
        return []
    return ["bwdif=mode=send_frame:deint=interlaced", f"settb={facts.tick}"]


def _fill(pixels: Pixels, pipe: io.FileIO) -> bool:
    rest = pixels.data.cast("B")
    while rest and (count := pipe.readinto(rest)):
        rest = rest[count:]
    return not rest
