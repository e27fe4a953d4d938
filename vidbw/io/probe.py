"""What a video's header and first frame say about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from vidbw.errors import VidbwError
from vidbw.frames import Size
from vidbw.io.ffmpeg import ELEMENTARY_STREAMS, FFmpeg, input_arguments
from vidbw.io.image_opening import MAX_PIXELS, too_large
from vidbw.io.sound import Sound
from vidbw.io.stills import is_heif_sequence

_UNKNOWN_RATE = Fraction(25)
_JPEG_STREAMS = ("jpeg_pipe", "mjpeg", "mpjpeg")
_H263_CLOCK = Fraction(30000, 1001)
"""H.261 and H.263 count time in these steps, but need not have a picture at each."""
_FIRST_VIDEO = "0:V:0"


class _Stream(NamedTuple):
    number: int
    language: str
    kind: str
    codec: str
    details: str


@dataclass(frozen=True)
class StreamInfo:
    """A video stream's properties. The names of formats and colours are ffmpeg's."""

    path: Path
    container: str
    stream: str
    """The video, as ffmpeg's `-map` names it."""
    alpha_stream: str | None
    """An AVIF sequence keeps transparency in a track of its own."""
    codec: str
    size: Size
    """Upright, in square pixels."""
    frame_rate: Fraction
    states_rate: bool
    """If not, `frame_rate` is only what ffmpeg assumes."""
    has_true_pts: bool
    """If not, the timestamps give the frames' order, but not their times."""
    duration: float | None
    """Of the whole file in seconds, where it is stated."""
    time_base: Fraction
    """The seconds in one unit of a timestamp."""
    start_pts: int
    """The timestamp of the first frame that can be decoded."""
    pixel_format: str
    colour_range: str
    matrix: str
    primaries: str
    transfer: str
    is_interlaced: bool
    has_side_alpha: bool
    """WebM keeps transparency in a second stream, which only libvpx decodes."""
    sound: Sound | None
    """The track that a player would choose."""

    @property
    def is_elementary(self) -> bool:
        """Whether there is no container, so that ffmpeg counts time from wherever it begins."""
        return self.container in ELEMENTARY_STREAMS.split(",")

    @property
    def has_alpha(self) -> bool:
        inline = re.match(r"yuva|gbrap|ya\d|pal8|rgba|bgra|argb|abgr|ayuv|vuya", self.pixel_format)
        return bool(inline or self.has_side_alpha or self.alpha_stream)

    @property
    def frame_duration(self) -> int:
        """At the nominal rate, in units of the time base."""
        return max(1, round(1 / self.frame_rate / self.time_base))


def probe(path: Path) -> StreamInfo:
    """Return what the header and first frame say, or raise VidbwError if none can be decoded."""
    log = _first_frame_log(path, _FIRST_VIDEO)
    header = log.partition("[info] Stream mapping:")[0]
    # Lines are matched from their start, where a file's own metadata cannot stand.
    line = r"^\[info\] +Stream #0:(\d+)[^(\s]*(\S*): (Video|Audio): (\w+)(.*)"
    streams = [_Stream(int(number), *rest) for number, *rest in re.findall(line, header, re.M)]
    videos = [s for s in streams if s.kind == "Video" and "(attached pic)" not in s.details]
    stream, alpha_stream = _FIRST_VIDEO, None
    # An AVIF or HEIF sequence lists its still pictures first. Only its tracks have a language.
    tracks = [video for video in videos if video.language]
    if tracks and is_heif_sequence(path):
        videos, stream = tracks, f"0:{tracks[0].number}"
        alpha_stream = next((f"0:{s.number}" for s in tracks[1:] if " gray" in s.details), None)
        log = _first_frame_log(path, stream)
    timing = _timing(log)
    frame = re.search(
        r"\] n: *0 pts: *(-?\d+) .* fmt:(\w+) .*sar:(\d+)/(\d+) s:(\d+)x(\d+) i:(\w)", log
    )
    colour = re.search(r"_range:(\S+) color_space:(\S+) color_primaries:(\S+) color_trc:(\S+)", log)
    if not (videos and timing and frame):
        raise _probe_error(path, log, has_streams=bool(streams), has_video=bool(videos))

    width, height = int(frame[5]), int(frame[6])
    aspect = Fraction(int(frame[3]), int(frame[4]) or 1) or 1
    if re.search(r"Display Matrix: rotation of -?90", header):  # The stored width is stretched.
        height = max(1, round(height / aspect))
    else:
        width = max(1, round(width * aspect))
    if width * height > MAX_PIXELS:
        raise too_large(path)
    codec = videos[0].codec
    opened = re.search(r"^\[info\] Input #0, (\w+)", header, re.M)
    container = opened[1] if opened else ""
    rate = _nominal_rate(int(timing[2]), int(timing[3]), videos[0].details)
    states_rate = _states_rate(path, container, rate)
    # ffmpeg takes each step of a raw MPEG-4 stream's clock for a frame, however fine they are.
    is_misread = container == "m4v" and bool(re.search(r"\] n: *0 .* duration: *0 ", log))
    start_pts, time_base = int(frame[1]), Fraction(timing[1])
    length = re.search(r"^\[info\]   Duration: (\d+):(\d+):([\d.]+)", header, re.M)
    colour_range, matrix, primaries, transfer = colour.groups() if colour else ("unknown",) * 4
    return StreamInfo(
        path=path,
        container=container,
        stream=stream,
        alpha_stream=alpha_stream,
        codec=codec,
        size=Size(width, height),
        frame_rate=rate,
        states_rate=states_rate,
        has_true_pts=states_rate and not is_misread,
        duration=int(length[1]) * 3600 + int(length[2]) * 60 + float(length[3]) if length else None,
        time_base=time_base,
        start_pts=start_pts,
        pixel_format=frame[2],
        colour_range=colour_range,
        matrix=matrix,
        primaries=primaries,
        transfer=transfer,
        is_interlaced=frame[7] != "P",
        has_side_alpha=codec in ("vp8", "vp9") and bool(re.search(r"(?i)alpha_mode *: 1", header)),
        sound=_default_sound(streams, float(start_pts * time_base)),
    )


def _default_sound(streams: list[_Stream], origin: float) -> Sound | None:
    """Broadcasts mark no default, and may announce a track that they never send."""
    tracks = [stream for stream in streams if stream.kind == "Audio"]
    best = max(tracks, key=lambda s: ("(default)" in s.details, " Hz" in s.details), default=None)
    return Sound(best.number, best.codec, origin) if best else None


def _states_rate(path: Path, container: str, rate: Fraction) -> bool:
    if container in _JPEG_STREAMS:
        return False
    if container in ("h261", "h263"):
        return rate != _H263_CLOCK
    if rate != _UNKNOWN_RATE or container == "mpegvideo":
        return True
    if container == "yuv4mpegpipe":
        with path.open("rb") as file:
            return bool(re.search(rb" F[1-9]", file.readline(256)))
    if container not in ELEMENTARY_STREAMS.split(","):
        return True
    # ffmpeg does not tell a stated 25 from its own default, so see if it follows another default.
    timing = _timing(_first_frame_log(path, _FIRST_VIDEO, ["-framerate", "24"]))
    return not (timing and timing.group(2, 3) == ("24", "1"))


def _timing(log: str) -> re.Match[str] | None:
    return re.search(r"\] config in time_base: (\d+/\d+), frame_rate: (\d+)/(\d+)", log)


def _first_frame_log(path: Path, stream: str, options: Sequence[str] = ()) -> str:
    lines: list[str] = []
    arguments = [
        *("-threads", "1", "-skip_loop_filter", "all", "-max_pixels", str(MAX_PIXELS)),
        *options,
        *input_arguments(path),
        *("-map", stream, "-vf", "showinfo=checksum=0", "-fps_mode", "passthrough"),
        *("-frames:v", "1", "-f", "null", "-"),
    ]
    with FFmpeg(arguments, level="info", listen=lambda line: lines.append(line or "")) as ffmpeg:
        if ffmpeg.was_killed:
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


def _probe_error(path: Path, log: str, *, has_streams: bool, has_video: bool) -> VidbwError:
    if re.search(r"exceeds specified max pixel count|Picture size [1-9]\d*x\d+ is invalid", log):
        return too_large(path)
    if has_video:
        reason = "no frame of its video can be decoded. It is damaged, or in an unknown codec."
    elif has_streams:
        reason = "it holds no video, only sound."
    elif "moov atom not found" in log:
        reason = "the video has no index: its recording or copy was cut short. Copy it again."
    else:
        reason = "not a video or picture in any format that can be read."
    return VidbwError(f"{path}: {reason}")
