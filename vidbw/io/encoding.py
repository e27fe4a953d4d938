"""Write a video: the frames as they come, then the sound of the stretch that they cover."""

import logging
import math
import os
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from vidbw.errors import VidbwError, write_error
from vidbw.frames import Frame, Pixels, Size
from vidbw.io import matroska
from vidbw.io.ffmpeg import THREADS, FFmpeg, file_url
from vidbw.io.file_source import FileSource
from vidbw.io.sound import Sound, sound_copy, sound_encodings, sound_input
from vidbw.io.staging import Staging

_MUXERS = {
    ".mp4": "-movflags +faststart -f mp4",
    ".mov": "-movflags +faststart -f mov",
    ".mkv": "-f matroska",
    ".webm": "-f webm",
    ".gif": "-f gif",
}
# A fixed quantizer spares x264 its look-ahead, a quarter of its time.
_H264 = f"-c:v libx264 -preset ultrafast -qp 20 -threads {THREADS}"
_VP9 = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -row-mt 1 -crf 24 -b:v 0"
_PRORES = "-c:v prores_aw -profile:v 4 -vendor apl0"
_BT709 = "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709"
_GIF_TIMING = ("-fps_mode", "passthrough", "-enc_time_base", "1/100")
_MIN_GIF_FRAME = 0.02
"""Browsers slow a GIF right down if its frames are any shorter."""
_MAX_GIF_DELAY = 65535


class VideoWriter:
    """Encodes frames with their own times. A second pass adds the sound, or a GIF's palette."""

    def __init__(self, name: Path, source: FileSource, staging: Staging) -> None:
        self._name = name
        self._suffix = name.suffix.lower()
        self._source = source
        self._staging = staging
        self._target = self._first_pass = staging.add_file(name)
        self._running = ExitStack()
        self._ffmpeg: FFmpeg | None = None
        self._start_time = self._time = 0.0
        self._duration = 0.0
        """Of the last frame so far."""
        self._last_frame: Frame | None = None
        self._chroma = b""
        self._palette: Path | None = None
        self._padding = [0, 0]

    def write(self, frame: Frame) -> None:
        """Send the next frame to ffmpeg, which the first one starts. Times are made to rise."""
        duration = frame.duration or 1 / self._source.fps
        if self._ffmpeg is None:
            self._ffmpeg = self._start(frame.pixels)
            self._start_time = self._time = frame.time
        elif frame.time <= self._time:
            self._time += 1 / self._source.fps
        elif self._suffix == ".gif" and frame.time - self._time < _MIN_GIF_FRAME - 1e-4:
            if duration < 2 * _MIN_GIF_FRAME:
                return
            self._time += _MIN_GIF_FRAME  # A frame that is held must be seen, if late.
            duration -= self._time - frame.time
        else:
            self._time = frame.time
        self._duration = max(duration, _MIN_GIF_FRAME) if self._suffix == ".gif" else duration
        self._last_frame = frame
        pixels = self._raw_frame(frame.pixels)
        length = pixels.nbytes + len(self._chroma)
        header = matroska.frame_header(self._time - self._start_time, self._duration, length)
        for data in header, pixels.data.cast("B"), self._chroma:
            self._send(self._ffmpeg, data)

    def finish(self) -> None:
        """Complete the file, or raise VidbwError."""
        assert self._ffmpeg and self._last_frame
        self._check(self._ffmpeg)
        if self._first_pass == self._target:
            return
        if self._palette:
            dither = "[0:v][1:v]paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle"
            second = ["-i", file_url(self._palette), "-lavfi", dither, "-fps_mode", "passthrough"]
            # The waiting frames have kept their times, but not their durations.
            delay = min(round(self._duration * 100), _MAX_GIF_DELAY)
            self._check(self._second_pass([*second, "-final_delay", str(delay)]))
        elif self._source.sound:
            self._add_sound(self._source.sound, self._last_frame)
        self._first_pass.unlink()

    def stop(self) -> None:
        """Kill any ffmpeg that still runs. Another thread may be writing to it."""
        self._running.close()

    def _add_sound(self, sound: Sound, last: Frame) -> None:
        length = self._time - self._start_time + self._duration + self._source.sound_after(last)
        is_steady = self._source.has_steady_clock(last)
        opened = sound_input(self._source.path, sound, self._start_time, is_steady)
        copy = is_steady and sound_copy(sound, self._suffix, length)
        if copy and self._succeeded(self._second_pass([*opened, *copy])):
            return
        reasons = []
        for encoding in sound_encodings(self._suffix, length, is_steady):
            if self._succeeded(ffmpeg := self._second_pass([*opened, *encoding])):
                return
            # If all goes well with nothing to write to, the fault was in the writing.
            if self._succeeded(self._second_pass([*opened, *encoding], is_trial=True)):
                raise self._failure(ffmpeg)
            reasons.append(ffmpeg.failure())
        # Hours of video are not thrown away for sound that cannot be decoded.
        self._check(self._second_pass(["-c", "copy"]))
        message = "%s: its sound cannot be read, so %s is silent (%s)"
        logging.getLogger("vidbw").warning(message, self._source.path, self._name, reasons[0])

    def _second_pass(self, middle: list[str], *, is_trial: bool = False) -> FFmpeg:
        arguments = ["-i", file_url(self._first_pass), *middle, "-map_chapters", "-1"]
        if is_trial:
            arguments += ["-f", "null", "-"]
        else:
            arguments += [*_MUXERS[self._suffix].split(), file_url(self._target)]
        # A list of packets that only we read: without us, ffmpeg meets a broken pipe and stops.
        arguments += ["-map", "0:v", "-c", "copy", "-f", "framecrc", "-"]
        ffmpeg = self._running.enter_context(FFmpeg(arguments))
        while ffmpeg.stdout.read(1 << 16):
            pass
        return ffmpeg

    def _start(self, pixels: Pixels) -> FFmpeg:
        """Start the first pass, into scratch files if a second pass is to follow."""
        channels = pixels.shape[2] if pixels.ndim == 3 else 1
        if self._suffix in (".mp4", ".mov", ".mkv") and channels != 4:  # H.264 needs even sides.
            self._padding = [side % 2 for side in self._source.size]
        size = Size(*np.add(self._source.size, self._padding).tolist())
        fourcc = {1: b"Y800", 3: b"RGB\x18", 4: b"RGBA"}[channels]
        if self._suffix != ".gif":
            if self._source.sound:
                self._first_pass = self._staging.add_scratch(self._target, self._suffix)
            outputs = self._video_arguments(channels)
            if channels == 1:  # Sent as the encoder wants it, which spares ffmpeg a conversion.
                fourcc = b"I420"
                self._chroma = b"\x80" * (2 * math.prod((side + 1) // 2 for side in size))
        elif channels == 1:
            outputs = [*_GIF_TIMING, "-pix_fmt", "gray", "-f", "gif", file_url(self._target)]
        else:  # The palette is known only at the end, so the frames wait on disk, not in memory.
            self._first_pass = self._staging.add_scratch(self._target, ".nut")
            self._palette = self._staging.add_scratch(self._target, ".nut")
            outputs = [
                *(*_GIF_TIMING, "-c:v", "utvideo", "-f", "nut", file_url(self._first_pass)),
                *("-vf", "palettegen", "-c:v", "rawvideo", "-f", "nut", file_url(self._palette)),
            ]
        source = ["-probesize", "32", "-f", "matroska", "-i", "-", "-filter_threads", "1"]
        ffmpeg = self._running.enter_context(FFmpeg([*source, *outputs]))
        self._send(ffmpeg, matroska.header(size, fourcc, self._source.fps))
        return ffmpeg

    def _video_arguments(self, channels: int) -> list[str]:
        if self._suffix == ".webm":
            codec, layout = _VP9, "yuva420p" if channels == 4 else "yuv420p"
        else:
            codec, layout = (_PRORES, "yuva444p10le") if channels == 4 else (_H264, "yuv420p")
        to_yuv = f"scale=out_color_matrix=bt709:out_range=tv:flags=area,format={layout},"
        muxer = _MUXERS[self._suffix]
        if self._first_pass != self._target:
            muxer = muxer.removeprefix("-movflags +faststart")
        # A clock on which the nominal rate is exact, and fine enough for any other.
        ticks = Fraction(self._source.fps).limit_denominator(1001).numerator
        timing = f"-fps_mode passthrough -enc_time_base 1/{ticks * math.ceil(30000 / ticks)}"
        filters = _BT709 if channels == 1 else to_yuv + _BT709
        return [*f"-vf {filters} {codec} {timing} {muxer}".split(), file_url(self._first_pass)]

    def _raw_frame(self, pixels: Pixels) -> Pixels:
        right, bottom = self._padding
        if right or bottom:
            padded = cv2.copyMakeBorder(pixels, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
            pixels = np.asarray(padded, np.uint8)
        if self._chroma:
            return np.asarray(cv2.convertScaleAbs(pixels, alpha=219 / 255, beta=16), np.uint8)
        return np.ascontiguousarray(pixels)

    def _send(self, ffmpeg: FFmpeg, data: bytes | memoryview) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[ffmpeg.stdin.write(rest) :]
        except OSError:
            raise self._failure(ffmpeg) from None

    def _check(self, ffmpeg: FFmpeg) -> None:
        if not self._succeeded(ffmpeg):
            raise self._failure(ffmpeg)

    def _succeeded(self, ffmpeg: FFmpeg) -> bool:
        """Whether a pass ended well. Raises if it ended in a way that no other pass could mend."""
        if ffmpeg.was_killed or ffmpeg.no_room:
            raise self._failure(ffmpeg)
        return ffmpeg.wait() == 0

    def _failure(self, ffmpeg: FFmpeg) -> VidbwError:
        reason = ffmpeg.failure()
        code = ffmpeg.no_room
        return write_error(self._name, OSError(code or 0, os.strerror(code) if code else reason))
