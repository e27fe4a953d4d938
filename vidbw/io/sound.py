"""The ffmpeg arguments that put a stretch of a source's sound beside finished video."""

import math
from pathlib import Path
from typing import NamedTuple

from vidbw.io.ffmpeg import input_arguments

_LAYOUTS = "aformat=channel_layouts=mono|stereo|5.1|7.1"
_MIXED_DOWN = "pan=mono|c0<" + "+".join(f"c{channel}" for channel in range(64))
"""For channels whose places are unknown, which ffmpeg cannot put in any layout."""


class Sound(NamedTuple):
    """A file's sound track. `stream` is its number and `codec` its name, as ffmpeg has them."""

    stream: int
    codec: str
    origin: float
    """The time of frame 0 on the file's own clock."""


def sound_input(path: Path, sound: Sound, start: float, is_steady: bool) -> list[str]:
    """Return the arguments that open the sound as second input, with `start` seconds as time 0.

    Where the file's clock `is_steady`, its timestamps can be trusted to find a place.
    """
    begin = sound.origin + start
    # Seeking early lets the sound's decoder settle before the part that is kept.
    seek = begin - 2 if start > 2 and is_steady else None
    arguments = ["-itsoffset", f"{-begin:.6f}", *input_arguments(path, seek)]
    return [*arguments, "-map", "0:v", "-map", f"1:{sound.stream}", "-c:v", "copy"]


def sound_copy(sound: Sound, suffix: str, length: float) -> list[str] | None:
    """Return the arguments that copy `length` seconds, or None if players would not expect it."""
    if suffix == ".webm" or sound.codec not in ("aac", "mp3"):
        return None
    # Whole packets are kept, from one before the first frame to the end of the last.
    late = f"+gte(pts*tb,{length:.6f})" if math.isfinite(length) else ""
    keep = f"noise=drop='lt((pts+2*duration)*tb,0){late}'"
    return ["-c:a", "copy", "-bsf:a", keep, "-avoid_negative_ts", "disabled"]


def sound_encodings(suffix: str, length: float, is_steady: bool) -> list[list[str]]:
    """Return the ways to encode `length` seconds, the most faithful first."""
    cut = "atrim=start=0" + f":end={length:.6f}" * math.isfinite(length)
    if not is_steady:
        cut = f"asetpts=STARTPTS+N/SR/TB,{cut}"
    filters = f"{cut},aresample=48000:async=1:first_pts=0,{_LAYOUTS}"
    codec = "libopus" if suffix == ".webm" else "aac"
    return [["-af", chain, "-c:a", codec] for chain in (filters, f"{_MIXED_DOWN},{filters}")]
