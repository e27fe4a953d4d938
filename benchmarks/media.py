"""Time reading and writing beside OpenCV's video classes, in CPU milliseconds a frame.

Usage: python benchmarks/media.py [VIDEO]

ffmpeg's time is included, except on Windows, which does not report the time of child processes.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
from measuring import timed

from vidbw.frames import Frame
from vidbw.io.file_source import FileSource
from vidbw.io.sinks import open_sink
from vidbw.io.sources import open_source
from vidbw.io.staging import Staging

FRAMES = 100


def main() -> None:
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "samples/pets.mp4")
    source = open_source(path)
    art = [two_toned(frame) for frame in source.frames(0, FRAMES)]

    def compare(name: str, ours: Callable[[], object], peer: Callable[[], object]) -> None:
        mine, theirs = (1000 * timed(work).cpu / len(art) for work in (ours, peer))
        print(f"{name:12}{mine:8.1f} ms, OpenCV {theirs:6.1f} ms, ratio {mine / theirs:.2f}")

    compare("read RGB", lambda: sum(1 for _ in source.frames(0, FRAMES)), lambda: peer_read(path))
    with tempfile.TemporaryDirectory() as folder:
        peer = partial(peer_write, f"{folder}/peer.mp4", source, art)
        for name in ("art.mp4", "art.webm", "art.gif", "frames/"):
            compare(name, partial(write, f"{folder}/{name}", source, art), peer)


def two_toned(frame: Frame) -> Frame:
    _, labels = cv2.threshold(cv2.blur(frame.pixels[..., 1], (7, 7)), 128, 255, cv2.THRESH_BINARY)
    return replace(frame, pixels=cv2.GaussianBlur(labels, (3, 3), 0))


def write(output: str, source: FileSource, frames: list[Frame]) -> None:
    with Staging() as staging, open_sink(output, source, staging) as sink:
        for frame in frames:
            sink.write(frame)


def peer_read(path: Path) -> None:
    capture = cv2.VideoCapture(str(path))
    for _ in range(FRAMES):
        capture.read()


def peer_write(output: str, source: FileSource, frames: list[Frame]) -> None:
    """OpenCV's wheels write MPEG-4 part 2, without sound."""
    writer = cv2.VideoWriter(
        output, cv2.VideoWriter.fourcc(*"mp4v"), source.fps, source.size, False
    )
    for frame in frames:
        writer.write(frame.pixels)
    writer.release()


if __name__ == "__main__":
    main()
