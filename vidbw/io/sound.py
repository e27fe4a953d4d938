"""The ffmpeg arguments that put a stretch of a source's sound beside finished pictures."""

import math
from pathlib import Path

from vidbw.io.ffmpeg import footage, seek_to
from vidbw.io.source import Sound

_LAYOUTS = "aformat=channel_layouts=mono|stereo|5.1|7.1"
_MIXED_DOWN = "pan=mono|c0<" + "+".join(f"c{channel}" for channel in range(64))
"""For channels whose places are unknown, which ffmpeg cannot put in any layout."""


def opening(path: Path, sound: Sound, start: float, is_steady: bool) -> list[str]:
    """Open the sound as the second input, on a clock that reads 0 at the time `start`."""
    begin = sound.origin + start
    # Seeking early lets the sound's decoder settle before the part that is kept.
    arguments = seek_to(begin - 2) if start > 2 and is_steady else []
    arguments += ["-itsoffset", f"{-begin:.6f}", *footage(path)]
    return [*arguments, "-map", "0:v", "-map", f"1:{sound.stream}", "-c:v", "copy"]


def copying(sound: Sound, suffix: str, length: float) -> list[str] | None:
    """Keep `length` seconds as they are, if players expect such sound in such a file."""
    if suffix == ".webm" or sound.codec not in ("aac", "mp3"):
        return None
    # Whole packets are kept, from one before the first frame to the end of the last.
    late = f"+gte(pts*tb,{length:.6f})" if math.isfinite(length) else ""
    keep = f"noise=drop='lt((pts+2*duration)*tb,0){late}'"
    return ["-c:a", "copy", "-bsf:a", keep, "-avoid_negative_ts", "disabled"]


def encodings(suffix: str, length: float, is_steady: bool) -> list[list[str]]:
    """Return the ways to encode `length` seconds, the most faithful first."""
    cut = "atrim=start=0" + f":end={length:.6f}" * math.isfinite(length)
    if not is_steady:
        cut = f"asetpts=STARTPTS+N/SR/TB,{cut}"
    filters = f"{cut},aresample=48000:async=1:first_pts=0,{_LAYOUTS}"
    codec = "libopus" if suffix == ".webm" else "aac"
    return [["-af", chain, "-c:a", codec] for chain in (filters, f"{_MIXED_DOWN},{filters}")]
