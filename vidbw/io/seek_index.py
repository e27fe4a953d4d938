"""An index of a video's frames, made from its packets without decoding them."""

from array import array
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.io.decoding import decode
from vidbw.io.ffmpeg import FFmpeg, input_arguments
from vidbw.io.probe import StreamInfo

JOINABLE = ("mpeg", "mpegts")
"""The containers whose files can be joined end to end, each part with a clock of its own."""

_NO_PTS = -(2**63)
_KEY, _DISCARD = 1, 4
_MAX_REORDER = 16
_PREROLL_BYTES = 8192
_STABLE_PTS = "asf avi dhav dv flv ivf matroska mov mpeg mpegts mxf nut ogg wtv yuv4mpegpipe"
"""The containers whose frames have the same timestamps after a seek."""


@dataclass(frozen=True)
class SeekIndex:
    """Where each frame is, and from where it can be decoded. Frames are numbered from 0."""

    pts: NDArray[np.int64]
    """Each frame's timestamp, rising."""
    keyframes: NDArray[np.int64]
    """The frames from which on decoding is exact, if it begins at the matching seek point."""
    seek_points: NDArray[np.int64]
    """For each keyframe, the timestamp to seek to or, in an elementary stream, the byte."""
    is_complete: bool
    """Whether the video ends where the index does."""

    def reaches(self, number: int | None) -> bool:
        """Return whether it covers a frame or, for None, the whole video."""
        return self.is_complete or (number is not None and number < len(self.pts))

    def number_at(self, pts: int) -> int:
        """Return the frame whose timestamp is nearest."""
        after = min(int(np.searchsorted(self.pts, pts)), len(self.pts) - 1)
        return after - (after > 0 and pts < self.midpoint_before(after))

    def midpoint_before(self, number: int) -> int:
        """Return the timestamp half way between a frame and the one before."""
        return int(self.pts[number - 1] + self.pts[number] + 1) // 2

    def keyframe_before(self, number: int) -> int:
        """Return the position in `keyframes` of the last one at or before a frame, or -1."""
        return int(np.searchsorted(self.keyframes, number, "right")) - 1

    def nearest_keyframe(self, number: int, reach: int) -> int:
        """Return a keyframe within `reach` frames of a frame, or else the frame itself."""
        key = self.keyframe_before(number)
        near = [int(k) for k in self.keyframes[max(key, 0) : key + 2] if abs(k - number) <= reach]
        return min(near, key=lambda k: abs(k - number), default=number)


def read_index(info: StreamInfo, until: int | None = None) -> SeekIndex | None:
    """Return an index of all packets or the first `until`, or None if timestamps are ambiguous."""
    if info.container in JOINABLE:
        until = None  # A seek could land in the wrong part.
    dts, packet_pts, sizes, flags = _packets(info, until).T
    if len(dts) == 0:
        return None
    is_keyframe, offsets = flags & _KEY > 0, np.cumsum(sizes) - sizes
    is_complete = until is None or len(dts) < until
    if info.is_elementary:
        keyframes = np.flatnonzero(is_keyframe)
        if len(keyframes) < 2 or (is_complete and sizes.sum() != info.path.stat().st_size):
            return None
        seek_points = offsets[keyframes]
        lost = int(keyframes[1]) - _count_frames(info, 0, int(seek_points[1]))
        pts = info.start_pts + info.frame_duration * np.arange(len(dts) - lost)
        keyframes = keyframes - lost + _MAX_REORDER
    elif not _rises(dts):
        return None
    elif (packet_pts != _NO_PTS).all():
        pts = np.sort(packet_pts[(flags & _DISCARD == 0) & (packet_pts >= info.start_pts)])
        keyframes = np.searchsorted(pts, packet_pts[is_keyframe])
        # MP4 and Matroska seek by pts, the others by dts.
        seek_points = (packet_pts if info.container in ("mov", "matroska") else dts)[is_keyframe]
    elif (dts != _NO_PTS).all() and len(dts) > 1:
        pts, keyframes = _pts_from_dts(dts, is_keyframe, info)
        seek_points = dts[is_keyframe]
    else:
        return None
    if info.container == "mpeg":
        # The first pack after a seek gives its timestamp to the wrong frame, so begin before it.
        earlier = np.searchsorted(offsets, offsets[is_keyframe] - _PREROLL_BYTES, "right") - 1
        seek_points = dts[earlier.clip(0)]
    if not info.is_elementary and info.container not in _STABLE_PTS.split():
        keyframes = keyframes[:0]
    if not is_complete:  # Packets not yet read may hold frames that are shown before the last few.
        pts = pts[: -2 * _MAX_REORDER]
    is_usable = len(pts) and (np.diff(pts) > 0).all()
    return SeekIndex(pts, keyframes, seek_points, is_complete) if is_usable else None


def pts_filters(info: StreamInfo, index: SeekIndex, key: int) -> list[str] | None:
    """Return the filters that give frames their true pts when decoding begins at keyframe `key`.

    None means that it cannot begin there. An elementary stream's first frame is found by counting
    how many packets before the next keyframe give no frame, because they refer to earlier ones.
    """
    if not info.is_elementary:
        return []
    if key + 1 == len(index.keyframes):
        return None
    start, stop = index.seek_points[key : key + 2].tolist()
    count = _count_frames(info, start, stop)
    first = index.keyframes[key + 1] - _MAX_REORDER - count
    pts = info.start_pts + first * info.frame_duration
    return [f"setpts=PTS-STARTPTS+{pts}"] if count else None


def has_rising_dts(info: StreamInfo) -> bool:
    """Return whether the decoding timestamps rise through the whole file."""
    return _rises(_packets(info)[:, 0])


def _rises(dts: NDArray[np.int64]) -> bool:
    return bool((np.diff(dts[dts != _NO_PTS]) > 0).all())


def _count_frames(info: StreamInfo, start: int, stop: int) -> int:
    return sum(1 for _ in decode(info, seek_point=start, stop=stop, pts_only=True))


def _pts_from_dts(
    dts: NDArray[np.int64], is_keyframe: NDArray[np.bool_], info: StreamInfo
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return pts and keyframes where packets have only a dts, as in AVI and MPEG-PS.

    There a frame is stamped by the packet that pushes it out of the decoder, so the pts run
    on past the last packet by the decoder's delay.
    """
    step = info.frame_duration
    first = int(np.searchsorted(dts, info.start_pts - step // 2))
    delay = max(0, first - int(is_keyframe.argmax()))
    if info.codec not in ("h264", "hevc"):
        delay = min(delay, 1)  # Any more are B-frames whose reference was never recorded.
    pts = np.concatenate([dts[first:], dts[-1] + step * np.arange(1, delay + 1)])
    return pts, np.flatnonzero(is_keyframe) - first + (delay > 0) * _MAX_REORDER


def _packets(info: StreamInfo, until: int | None = None) -> NDArray[np.int64]:
    """Return a row for each packet: its dts, pts, size and flags."""
    arguments = [*input_arguments(info.path), "-map", info.stream, "-c", "copy", "-copyinkf"]
    if until is not None:
        arguments += ["-frames:v", str(until)]
    values = array("q")
    time_base = info.time_base
    with FFmpeg([*arguments, "-flush_packets", "0", "-f", "framecrc", "-"]) as ffmpeg:
        for line in ffmpeg.stdout:
            if line.startswith(b"#tb"):
                time_base = Fraction(line.split()[-1].decode())
            elif not line.startswith(b"#") and len(fields := line.split(b",")) > 5:
                flags = fields[6].strip() if len(fields) > 6 else b""
                flag = int(flags[2:], 16) if flags.startswith(b"F=") else _KEY
                values.extend((int(fields[1]), int(fields[2]), int(fields[4]), flag))
        if ffmpeg.was_killed:
            raise VidbwError(f"{info.path}: {ffmpeg.failure()}")
    packets = np.array(values, np.int64).reshape(-1, 4)
    if time_base != info.time_base:
        times = packets[:, :2]
        known = times != _NO_PTS
        times[known] = np.round(times[known] * float(time_base / info.time_base))
    return packets
