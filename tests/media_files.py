"""Small media files for the tests, made and read back with ffmpeg alone."""

import subprocess
from fractions import Fraction
from pathlib import Path

import imageio_ffmpeg
import numpy as np

from vidbw.io.sinks import open_sink
from vidbw.io.sources import open_source
from vidbw.io.staging import Staging
from vidbw.settings.media import MediaOptions

PETS = Path(__file__).parents[1] / "samples" / "pets.mp4"
H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"


def ffmpeg(*arguments, feed=b""):
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=feed, stdout=subprocess.PIPE, check=True).stdout


def clip(path, options=H264, seconds=4, beep=None):
    """A test card in which no two frames are alike, at 25 a second, with a beep at a time."""
    inputs = ["-f", "lavfi", "-i", f"testsrc2=s=160x96:r=25:d={seconds}"]
    if beep is not None:
        tone = f"0.5*sin(2*PI*880*t)*between(t,{beep},{beep + 0.2})"
        inputs += ["-f", "lavfi", "-i", f"aevalsrc='{tone}':s=48000:d={seconds}"]
    ffmpeg(*inputs, *options.split(), "-threads", "1", path)
    return path


def encode(path, frames, options):
    height, width, channels = frames[0].shape
    raw = f"-f rawvideo -pix_fmt {'rgba' if channels == 4 else 'rgb24'} -s {width}x{height} -i -"
    ffmpeg(*raw.split(), *options.split(), path, feed=np.array(frames, np.uint8).tobytes())
    return path


def sound_of(path):
    """Return when the sound first gets loud and when it ends, in seconds from the first frame."""
    origin = open_source(path).sound.origin
    timed = f"asetpts=PTS-({origin})/TB,aresample=8000:async=1:first_pts=0:min_hard_comp=0.01"
    raw = ffmpeg("-copyts", "-i", path, "-af", timed, "-ac", "1", "-f", "f32le", "-")
    samples = np.frombuffer(raw, np.float32)
    return np.flatnonzero(abs(samples) > 0.1)[0] / 8000, len(samples) / 8000


def convert(path, output, change=lambda frame: frame, overwrite=False, **options):
    source = open_source(path, MediaOptions.of(**options))
    with (
        Staging(overwrite=overwrite, inputs=[path]) as staging,
        open_sink(str(output), source, staging) as sink,
    ):
        for frame in source.frames():
            sink.write(change(frame))
    return output


def ends_of(path):
    """Return when each stream's last packet ends, in seconds: the video's, then the sound's."""
    listing = ffmpeg("-i", path, "-map", "0", "-c", "copy", "-f", "framecrc", "-").decode()
    ticks, ends = [], {}
    for line in listing.splitlines():
        if line.startswith("#tb"):
            ticks.append(Fraction(line.split()[-1]))
        elif not line.startswith("#"):
            stream, _, shown, duration = map(int, line.split(",")[:4])
            ends[stream] = max(ends.get(stream, 0), float((shown + duration) * ticks[stream]))
    return [ends[stream] for stream in sorted(ends)]
