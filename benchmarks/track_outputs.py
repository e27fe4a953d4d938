"""CPU time of each output of `vidbw track`, as a share of decoding and OpenCV's MOG2.

Usage: python benchmarks/track_outputs.py VIDEO OUTLINES FRAME
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
from measuring import timed
from peers import decode_and_mog2

from vidbw import Counter, Frame, Overlay
from vidbw.io.exports.coco import CocoWriter
from vidbw.io.exports.cvat import CvatWriter
from vidbw.io.exports.masks import palette_indices, write_mask
from vidbw.io.exports.tables import MotWriter, SightingsWriter
from vidbw.io.sources import open_source
from vidbw.jobs.tracked import tracker_setup
from vidbw.settings.track import OutlineOptions

FRAMES = 150


def masks() -> None:
    for tracked in frames:
        write_mask(folder / "mask.png", Frame(palette_indices(tracked.ids)))


def overlay() -> None:
    width, height = source.size
    counter = Counter({"middle": [(width / 2, 0), (width / 2, height)]})
    drawing = Overlay(counter)
    for tracked in frames:
        counter.update(tracked)
        drawing.draw(tracked)


def text(writer: type) -> None:
    with writer(folder / "tracks", source) as file:
        for tracked in frames:
            file.write(tracked)


def milliseconds(work: Callable[[], None]) -> float:
    return 1000 * timed(work).cpu / len(frames)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    video, outlines, frame = sys.argv[1:]
    options = OutlineOptions.of(outlines=outlines, frame=frame, end=FRAMES)
    source = open_source(video, options)
    frames = list(tracker_setup(source, options).track())
    writers = {"MOT": MotWriter, "CSV": SightingsWriter, "COCO": CocoWriter, "CVAT": CvatWriter}
    works = {"masks": masks, "overlay": overlay} | {n: partial(text, w) for n, w in writers.items()}
    with tempfile.TemporaryDirectory() as scratch:
        folder, peer = Path(scratch), milliseconds(partial(decode_and_mog2, video, len(frames)))
        print(f"MOG2     {peer:6.2f} ms a frame")
        for name, work in works.items():
            cost = milliseconds(work)
            print(f"{name:8} {cost:6.2f} ms a frame, {cost / peer:.2f} of MOG2")
