"""What a video's header and first frame say about it."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from vidbw.errors import VidbwError
from vidbw.io.ffmpeg import BARE_STREAMS, FFmpeg, footage
from vidbw.io.stills import MAX_PIXELS, too_large

_UNKNOWN_RATE = Fraction(25)


@dataclass(frozen=True)
class Facts:
    container: str
    codec: str
    size: tuple[int, int]
    """Upright, in square pixels."""
    rate: Fraction
    duration: float | None
    tick: Fraction
    """The seconds in one unit of a timestamp."""
    first_stamp: int
    pixel_format: str
    levels: str
    matrix: str
    primaries: str
    transfer: str
    is_interlaced: bool
    has_side_alpha: bool
    """WebM keeps transparency in a second stream, which only libvpx decodes."""
    sound_codec: str | None

    @property
    def is_bare(self) -> bool:
        """Whether there is no container, so that ffmpeg counts time from wherever it begins."""
        return self.container in BARE_STREAMS.split(",")

    @property
    def step(self) -> int:
        """The ticks from one frame to the next, at the nominal rate."""
        return max(1, round(1 / self.rate / self.tick))


def probe(path: Path) -> Facts:
    log = _first_frame_log(path)
    header = log.partition("[info] Stream mapping:")[0]
    # Lines are matched from their start, where a file's own metadata cannot stand.
    streams = re.findall(r"^\[info\] +Stream #0:\d+\S*: (Video|Audio): (\w+)(.*)", header, re.M)
    videos = [s for s in streams if s[0] == "Video" and "(attached pic)" not in s[2]]
    clock = re.search(r"\] config in time_base: (\d+/\d+), frame_rate: (\d+)/(\d+)", log)
    frame = re.search(
        r"\] n: *0 pts: *(-?\d+) .* fmt:(\w+) .*sar:(\d+)/(\d+) s:(\d+)x(\d+) i:(\w)", log
    )
    colour = re.search(r"_range:(\S+) color_space:(\S+) color_primaries:(\S+) color_trc:(\S+)", log)
    if not (videos and clock and frame):
        raise _refusal(path, log, has_streams=bool(streams), has_video=bool(videos))

    width, height = int(frame[5]), int(frame[6])
    aspect = Fraction(int(frame[3]), int(frame[4]) or 1) or 1
    if re.search(r"Display Matrix: rotation of -?90", header):  # The stored width is stretched.
        height = max(1, round(height / aspect))
    else:
        width = max(1, round(width * aspect))
    if width * height > MAX_PIXELS:
        raise too_large(path)
    _, codec, details = videos[0]
    container = re.search(r"^\[info\] Input #0, (\w+)", header, re.M)
    length = re.search(r"^\[info\]   Duration: (\d+):(\d+):([\d.]+)", header, re.M)
    levels, matrix, primaries, transfer = colour.groups() if colour else ("unknown",) * 4
    return Facts(
        container=container[1] if container else "",
        codec=codec,
        size=(width, height),
        rate=_nominal_rate(int(clock[2]), int(clock[3]), details),
        duration=int(length[1]) * 3600 + int(length[2]) * 60 + float(length[3]) if length else None,
        tick=Fraction(clock[1]),
        first_stamp=int(frame[1]),
        pixel_format=frame[2],
        levels=levels,
        matrix=matrix,
        primaries=primaries,
        transfer=transfer,
        is_interlaced=frame[7] != "P",
        has_side_alpha=codec in ("vp8", "vp9") and bool(re.search(r"(?i)alpha_mode *: 1", header)),
        sound_codec=next((s[1] for s in streams if s[0] == "Audio"), None),
    )


def _first_frame_log(path: Path) -> str:
    lines: list[str] = []
    arguments = [
        *(
            "-threads",
            "1",
            "-skip_loop_filter",
            "all",
            "-max_pixels",
            str(MAX_PIXELS),
            *footage(path),
        ),
        *("-map", "0:V:0", "-vf", "showinfo=checksum=0", "-fps_mode", "passthrough"),
        *("-frames:v", "1", "-f", "null", "-"),
    ]
    with FFmpeg(arguments, level="info", listen=lambda line: lines.append(line or "")) as ffmpeg:
        if ffmpeg.was_stopped:
            raise VidbwError(f"{path}: {ffmpeg.failure()}")
    return "\n".join(lines)


def _nominal_rate(numerator: int, denominator: int, details: str) -> Fraction:
    """Take ffmpeg's exact guess, unless uneven timestamps have led it far from the average."""
    guess = Fraction(numerator, denominator) if numerator and denominator else None
    stated = re.search(r", ([\d.]+) fps", details)
    average = Fraction(stated[1]) if stated else None
    if guess and average and guess > 1.9 * average:
        return average
    return guess or average or _UNKNOWN_RATE


def _refusal(path: Path, log: str, *, has_streams: bool, has_video: bool) -> VidbwError:
    if re.search(r"exceeds specified max pixel count|Picture size [1-9]\d*x\d+ is invalid", log):
        return too_large(path)
    if has_video:
        fault = "no frame of its video can be decoded. It is damaged, or in an unknown codec."
    elif has_streams:
        fault = "it holds no video, only sound."
    elif "moov atom not found" in log:
        fault = "the video has no index: its recording or copy was cut short. Copy it again."
    else:
        fault = "not a video or picture in any format that can be read."
    return VidbwError(f"{path}: {fault}")
