"""One pass of ffmpeg over a video, giving RGB frames with their timestamps."""

import re
from collections.abc import Callable, Generator, Sequence
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Pixels
from vidbw.io.colour import rgb_filters
from vidbw.io.ffmpeg import THREADS, FFmpeg, byte_range_arguments, input_arguments
from vidbw.io.image_opening import MAX_PIXELS
from vidbw.io.probe import StreamInfo
from vidbw.io.stills import on_white

_TIMESTAMPS = re.compile(r"<stamp (-?\d+) (-?\d+)>$")
_DAMAGE = re.compile(r"\[(?:error|fatal)\] |\[warning\] .*(?:[Cc]orrupt|[Tt]runcat)")


class DecodedFrame(NamedTuple):
    pts: int
    duration: int
    """As the file gives it, in the time base, or 0. Reliable only where no frame follows."""
    pixels: Pixels


def decode(
    info: StreamInfo,
    *,
    seek_point: int | None = None,
    stop: int | None = None,
    select: Sequence[str] = (),
    limit: int | None = None,
    pts_only: bool = False,
    on_damage: Callable[[], None] = lambda: None,
) -> Generator[DecodedFrame, None, None]:
    """Yield up to `limit` frames that pass the filters in `select`, from `seek_point` on.

    That is a timestamp or, in an elementary stream, a byte; there `stop` is the byte to stop at.
    With `pts_only` each frame is a single pixel. `on_damage` is called where the log shows damage.
    """
    arguments = ["-threads", str(THREADS), "-max_error_rate", "1", "-max_pixels", str(MAX_PIXELS)]
    if info.has_side_alpha:
        arguments += ["-c:v", "libvpx-vp9" if info.codec == "vp9" else "libvpx"]
    if pts_only:
        shape, filters = (1, 1, 3), [*select, "scale=1:1:flags=neighbor", "format=rgb24"]
    else:
        shape = (*info.size.shape, 4 if info.has_alpha else 3)
        deinterlace = ["bwdif=mode=send_frame:deint=interlaced", f"settb={info.time_base}"]
        filters = [*(deinterlace if info.is_interlaced else []), *select, *rgb_filters(info)]
    if seek_point is None:
        arguments += input_arguments(info.path)
    elif info.is_elementary:
        arguments += byte_range_arguments(info.path, info.container, seek_point, stop)
    else:
        arguments += input_arguments(info.path, seek=float(seek_point * info.time_base) + 1e-6)
    if info.alpha_stream:
        merged = f"[{info.stream}][{info.alpha_stream}]alphamerge"
        arguments += ["-filter_complex", ",".join([merged, *filters]), "-an"]
    else:
        arguments += ["-map", info.stream, "-vf", ",".join(filters)]
    arguments += ["-filter_threads", "1", "-threads", "1", "-fps_mode", "passthrough"]
    arguments += ["-enc_time_base", str(info.time_base)]
    # These reports have no field for a duration, so a packet's dts and pts carry its start and end.
    arguments += ["-bsf:v", "setts=dts=PTS:pts=PTS+DURATION"]
    arguments += ["-stats_mux_pre", "pipe:2", "-stats_mux_pre_fmt", "<stamp {dts} {pts}>"]
    if limit is not None:
        arguments += ["-frames:v", str(limit)]
    arguments += ["-thread_queue_size", "2"]  # The usual eight whole frames only take memory.
    arguments += ["-avioflags", "direct", "-f", "rawvideo", "-"]

    log, timing = _Log(), None
    with FFmpeg(arguments, level="warning", listen=log.listen) as ffmpeg:
        while True:
            pixels = np.empty(shape, np.uint8)
            if ffmpeg.stdout.readinto(pixels.data) < pixels.nbytes:
                break
            if (timing := log.next_timing(on_damage)) is None:
                break
            yield DecodedFrame(*timing, on_white(pixels) if shape[2] == 4 else pixels)
        # From a bad seek point nothing may come at all, which tells the caller to try another.
        if ffmpeg.was_killed or (ffmpeg.wait() and (seek_point is None or timing is not None)):
            raise VidbwError(f"{info.path}: cannot be read: {ffmpeg.failure()}")
        log.next_timing(on_damage)


class _Log:
    """Timestamps and signs of damage, in the order that ffmpeg reports them."""

    def __init__(self) -> None:
        self._events: SimpleQueue[tuple[int, int] | str | None] = SimpleQueue()
        self._is_reported = False  # Once between two frames is enough.

    def listen(self, line: str | None) -> None:
        if line is None:
            self._events.put(None)
        elif found := _TIMESTAMPS.search(line):
            self._is_reported = False
            self._events.put((int(found[1]), int(found[2]) - int(found[1])))
        elif _DAMAGE.search(line) and "monotonic" not in line and not self._is_reported:
            self._is_reported = True
            self._events.put(line)

    def next_timing(self, on_damage: Callable[[], None]) -> tuple[int, int] | None:
        """Wait for the next frame's pts and duration. None means that the log has ended."""
        while isinstance(event := self._events.get(), str):
            on_damage()
        if event is None:
            self._events.put(None)  # The end stays the end.
        return event
