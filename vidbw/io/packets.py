"""An index of a video's frames, made from its packets without decoding them."""

import io
from array import array
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.io.decoding import decode
from vidbw.io.ffmpeg import FFmpeg, footage
from vidbw.io.probe import Facts

JOINABLE = ("mpeg", "mpegts")
"""The containers whose files can be joined end to end, each part with a clock of its own."""

_NO_STAMP = -(2**63)
_KEY, _DISCARD = 1, 4
_MOST_REORDERED = 16
_RUN_UP_BYTES = 8192
_STAMPED = "asf avi dhav dv flv ivf matroska mov mpeg mpegts mxf nut ogg wtv yuv4mpegpipe"
"""The containers whose frames have the same timestamps after a seek."""


@dataclass(frozen=True)
class Index:
    stamps: NDArray[np.int64]
    """Each frame's timestamp, rising."""
    keys: NDArray[np.int64]
    """The frames from which on decoding is whole, if it begins at the matching entry."""
    entries: NDArray[np.int64]
    """For each key, the timestamp to seek to or, in a bare stream, the byte."""
    is_whole: bool
    """Whether the video ends where the index does."""

    def reaches(self, number: int | None) -> bool:
        return self.is_whole or (number is not None and number < len(self.stamps))

    def number_at(self, stamp: int) -> int:
        """Return the frame whose timestamp is nearest."""
        after = min(int(np.searchsorted(self.stamps, stamp)), len(self.stamps) - 1)
        return after - (after > 0 and stamp < self.border_before(after))

    def border_before(self, number: int) -> int:
        return int(self.stamps[number - 1] + self.stamps[number] + 1) // 2

    def key_for(self, number: int) -> int:
        """Return the place in `keys` of the last one at or before a frame, or -1."""
        return int(np.searchsorted(self.keys, number, "right")) - 1


def read_index(path: Path, facts: Facts, until: int | None = None) -> Index | None:
    """Index the frames, or the first `until` packets. None if timestamps cannot tell them apart."""
    if facts.container in JOINABLE:
        until = None  # A seek could land in the wrong part.
    decoded, shown, sizes, flags = _packets(path, facts, until).T
    if len(decoded) == 0:
        return None
    is_key = flags & _KEY > 0
    is_whole = until is None or len(decoded) < until
    if facts.is_bare:
        keys, offsets = np.flatnonzero(is_key), np.cumsum(sizes) - sizes
        if len(keys) < 2 or (is_whole and sizes.sum() != path.stat().st_size):
            return None
        entries = offsets[keys]
        lost = int(keys[1]) - _count_frames(path, facts, 0, int(entries[1]))
        stamps = facts.first_stamp + facts.step * np.arange(len(decoded) - lost)
        keys = keys - lost + _MOST_REORDERED
    elif not _rises(decoded):
        return None
    elif (shown != _NO_STAMP).all():
        stamps = np.sort(shown[(flags & _DISCARD == 0) & (shown >= facts.first_stamp)])
        keys = np.searchsorted(stamps, shown[is_key])
        # MP4 and Matroska seek by the time of showing, the others by the time of decoding.
        entries = (shown if facts.container in ("mov", "matroska") else decoded)[is_key]
    elif (decoded != _NO_STAMP).all() and len(decoded) > 1:
        stamps, keys = _by_decoding_time(decoded, is_key, facts)
        entries = decoded[is_key]
    else:
        return None
    if facts.container == "mpeg":
        # The first pack after a seek gives its timestamp to the wrong frame, so begin before it.
        offsets = np.cumsum(sizes) - sizes
        earlier = np.searchsorted(offsets, offsets[is_key] - _RUN_UP_BYTES, "right") - 1
        entries = decoded[earlier.clip(0)]
    if not facts.is_bare and facts.container not in _STAMPED.split():
        keys = keys[:0]
    if not is_whole:  # Packets not yet read may hold frames that are shown before the last few.
        stamps = stamps[: -2 * _MOST_REORDERED]
    is_usable = len(stamps) and (np.diff(stamps) > 0).all()
    return Index(stamps, keys, entries, is_whole) if is_usable else None


def clock_filters(path: Path, facts: Facts, index: Index, key: int) -> list[str] | None:
    """Return the filters that give frames their true stamps when decoding begins at a key.

    None means that it cannot begin there. A bare stream's first frame is found by counting how
    many packets before the next key give no frame, because they lean on earlier ones.
    """
    if not facts.is_bare:
        return []
    if key + 1 == len(index.keys):
        return None
    start, stop = index.entries[key : key + 2].tolist()
    count = _count_frames(path, facts, start, stop)
    first = index.keys[key + 1] - _MOST_REORDERED - count
    return [f"setpts=PTS-STARTPTS+{facts.first_stamp + first * facts.step}"] if count else None


def has_rising_dts(path: Path, facts: Facts) -> bool:
    """Return whether the decoding timestamps rise through the whole file."""
    return _rises(_packets(path, facts, None)[:, 0])


def _rises(stamps: NDArray[np.int64]) -> bool:
    return bool((np.diff(stamps[stamps != _NO_STAMP]) > 0).all())


def _count_frames(path: Path, facts: Facts, start: int, stop: int) -> int:
    return sum(1 for _ in decode(path, facts, entry=start, stop=stop, stamps_only=True))


def _by_decoding_time(
    decoded: NDArray[np.int64], is_key: NDArray[np.bool_], facts: Facts
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return stamps and keys where packets lack times of showing, as in AVI and MPEG-PS.

    There a frame is stamped by the packet that pushes it out of the decoder, so the stamps run
    on past the last packet by the decoder's delay.
    """
    step = facts.step
    first = int(np.searchsorted(decoded, facts.first_stamp - step // 2))
    delay = max(0, first - int(is_key.argmax()))
    if facts.codec not in ("h264", "hevc"):
        delay = min(delay, 1)  # Any more are B-frames whose reference was never recorded.
    stamps = np.concatenate([decoded[first:], decoded[-1] + step * np.arange(1, delay + 1)])
    return stamps, np.flatnonzero(is_key) - first + (delay > 0) * _MOST_REORDERED


def _packets(path: Path, facts: Facts, until: int | None) -> NDArray[np.int64]:
    """Return a row for each packet: when it is decoded, when it is shown, its size and flags."""
    arguments = [*footage(path), *["-map", facts.stream, "-c", "copy", "-copyinkf"]]
    if until is not None:
        arguments += ["-frames:v", str(until)]
    values = array("q")
    tick = facts.tick
    with FFmpeg([*arguments, "-flush_packets", "0", "-f", "framecrc", "-"]) as ffmpeg:
        for line in io.BufferedReader(ffmpeg.stdout):
            if line.startswith(b"#tb"):
                tick = Fraction(line.split()[-1].decode())
            elif not line.startswith(b"#") and len(fields := line.split(b",")) > 5:
                flags = fields[6].strip() if len(fields) > 6 else b""
                flag = int(flags[2:], 16) if flags.startswith(b"F=") else _KEY
                values.extend((int(fields[1]), int(fields[2]), int(fields[4]), flag))
        if ffmpeg.was_stopped:
            raise VidbwError(f"{path}: {ffmpeg.failure()}")
    packets = np.array(values, np.int64).reshape(-1, 4)
    if tick != facts.tick:
        stamps = packets[:, :2]
        known = stamps != _NO_STAMP
        stamps[known] = np.round(stamps[known] * float(tick / facts.tick))
    return packets
