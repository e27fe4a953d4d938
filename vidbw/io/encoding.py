"""Write a video: the pictures as they come, then the sound of the stretch that they cover."""

import errno
import logging
import math
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Frame, Pixels
from vidbw.io import matroska
from vidbw.io.ffmpeg import THREADS, FFmpeg, file_url, footage, seek_to
from vidbw.io.source import Sound, Source
from vidbw.io.staging import Staging, write_error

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
_SHORTEST_GIF_FRAME = 0.0199
"""Browsers slow a GIF right down if its frames are any shorter."""


class VideoWriter:
    def __init__(self, name: Path, source: Source, staging: Staging) -> None:
        self._name = name
        self._suffix = name.suffix.lower()
        self._source = source
        self._staging = staging
        self._target = self._pictures = staging.file(name)
        self._running = ExitStack()
        self._ffmpeg: FFmpeg | None = None
        self._first = self._last = 0.0
        self._chroma = b""
        self._palette: Path | None = None
        is_h264 = self._suffix in (".mp4", ".mov", ".mkv")
        self._padding = [side % 2 * is_h264 for side in source.size]

    def write(self, frame: Frame) -> None:
        if self._ffmpeg is None:
            self._ffmpeg = self._start(frame.pixels)
            self._first = self._last = frame.time
        elif frame.time <= self._last:
            self._last += 1 / self._source.fps
        elif self._suffix == ".gif" and frame.time - self._last < _SHORTEST_GIF_FRAME:
            return
        else:
            self._last = frame.time
        pixels = self._prepared(frame.pixels)
        length = pixels.nbytes + len(self._chroma)
        self._send(self._ffmpeg, matroska.frame_header(self._last - self._first, length))
        self._send(self._ffmpeg, pixels.data.cast("B"))
        self._send(self._ffmpeg, self._chroma)

    def finish(self) -> None:
        assert self._ffmpeg
        self._check(self._ffmpeg)
        if self._pictures == self._target:
            return
        if self._palette:
            dither = "[0:v][1:v]paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle"
            second = ["-i", file_url(self._palette), "-lavfi", dither, "-fps_mode", "passthrough"]
            self._check(self._second_pass(second))
        elif self._source.sound:
            ffmpeg = self._second_pass(self._sound_arguments(self._source.sound))
            if ffmpeg.wait() and not ffmpeg.was_stopped:
                # Hours of pictures are not thrown away for sound that cannot be decoded.
                self._check(self._second_pass(["-c", "copy"]))
                message = "%s: its sound cannot be read, so %s is silent (%s)"
                logging.getLogger("vidbw").warning(
                    message, self._source.path, self._name, ffmpeg.failure()
                )
            else:
                self._check(ffmpeg)
        self._pictures.unlink()

    def stop(self) -> None:
        self._running.close()

    def _second_pass(self, middle: list[str]) -> FFmpeg:
        arguments = ["-i", file_url(self._pictures), *middle, "-map_chapters", "-1"]
        arguments += [*_MUXERS[self._suffix].split(), file_url(self._target)]
        # A list of packets that only we read: without us, ffmpeg meets a broken pipe and stops.
        arguments += ["-map", "0:v", "-c", "copy", "-f", "framecrc", "-"]
        ffmpeg = self._running.enter_context(FFmpeg(arguments))
        while ffmpeg.stdout.read(1 << 16):
            pass
        return ffmpeg

    def _start(self, pixels: Pixels) -> FFmpeg:
        channels = pixels.shape[2] if pixels.ndim == 3 else 1
        if channels == 4:
            self._padding = [0, 0]
        width, height = np.add(self._source.size, self._padding).tolist()
        fourcc = {1: b"Y800", 3: b"RGB\x18", 4: b"RGBA"}[channels]
        if self._suffix == ".gif":
            outputs = self._gif_arguments(channels)
        else:
            outputs = self._video_arguments(channels)
            if channels == 1:  # Sent as the encoder wants it, which spares ffmpeg a conversion.
                fourcc = b"I420"
                self._chroma = b"\x80" * (2 * math.ceil(width / 2) * math.ceil(height / 2))
        source = ["-probesize", "32", "-f", "matroska", "-i", "-", "-filter_threads", "1"]
        ffmpeg = self._running.enter_context(FFmpeg([*source, *outputs]))
        self._send(ffmpeg, matroska.header((width, height), fourcc, self._source.fps))
        return ffmpeg

    def _video_arguments(self, channels: int) -> list[str]:
        if self._suffix == ".webm":
            codec, layout = _VP9, "yuva420p" if channels == 4 else "yuv420p"
        else:
            codec, layout = (_PRORES, "yuva444p10le") if channels == 4 else (_H264, "yuv420p")
        to_yuv = f"scale=out_color_matrix=bt709:out_range=tv:flags=area,format={layout},"
        muxer = _MUXERS[self._suffix]
        if self._source.sound:
            self._pictures = self._staging.scratch(self._target, self._suffix)
            muxer = muxer.removeprefix("-movflags +faststart")
        # A clock on which the nominal rate is exact, and fine enough for any other.
        beats = Fraction(self._source.fps).limit_denominator(1001).numerator
        timing = f"-fps_mode passthrough -enc_time_base 1/{beats * math.ceil(30000 / beats)}"
        filters = _BT709 if channels == 1 else to_yuv + _BT709
        return [*f"-vf {filters} {codec} {timing} {muxer}".split(), file_url(self._pictures)]

    def _gif_arguments(self, channels: int) -> list[str]:
        timing = ["-fps_mode", "passthrough", "-enc_time_base", "1/100"]
        if channels == 1:
            return [*timing, "-pix_fmt", "gray", "-f", "gif", file_url(self._target)]
        # The palette is known only at the end, so the frames wait on disk rather than in memory.
        self._pictures = self._staging.scratch(self._target, ".nut")
        self._palette = self._staging.scratch(self._target, ".nut")
        return [
            *(*timing, "-c:v", "utvideo", "-f", "nut", file_url(self._pictures)),
            *("-vf", "palettegen", "-c:v", "rawvideo", "-f", "nut", file_url(self._palette)),
        ]

    def _sound_arguments(self, sound: Sound) -> list[str]:
        begin = sound.origin + self._first
        length = self._last - self._first + 1 / self._source.fps
        # Seeking early lets the sound's decoder settle before the part that is kept.
        arguments = seek_to(begin - 2) if self._first > 2 and sound.has_steady_clock else []
        arguments += ["-itsoffset", f"{-begin:.6f}", *footage(self._source.path)]
        arguments += ["-map", "0:v", "-map", "1:a:0", "-c:v", "copy"]
        if self._suffix != ".webm" and sound.codec in ("aac", "mp3") and sound.has_steady_clock:
            # Whole packets are kept, from one before the first frame to the end of the last.
            keep = f"noise=drop='lt((pts+2*duration)*tb,0)+gte(pts*tb,{length:.6f})'"
            arguments += ["-c:a", "copy", "-bsf:a", keep, "-avoid_negative_ts", "disabled"]
        else:
            layouts = "aformat=channel_layouts=mono|stereo|5.1|7.1"
            cut = f"atrim=start=0:end={length:.6f},aresample=48000:async=1:first_pts=0,{layouts}"
            if not sound.has_steady_clock:
                cut = f"asetpts=STARTPTS+N/SR/TB,{cut}"
            arguments += ["-af", cut, "-c:a", "libopus" if self._suffix == ".webm" else "aac"]
        return arguments

    def _prepared(self, pixels: Pixels) -> Pixels:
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
        if ffmpeg.wait() or _is_disk_full(ffmpeg):
            raise self._failure(ffmpeg)

    def _failure(self, ffmpeg: FFmpeg) -> VidbwError:
        reason = ffmpeg.failure()
        return write_error(
            self._name, OSError(errno.ENOSPC if _is_disk_full(ffmpeg) else 0, reason)
        )


def _is_disk_full(ffmpeg: FFmpeg) -> bool:
    return any("No space left on device" in complaint for complaint in ffmpeg.complaints)
