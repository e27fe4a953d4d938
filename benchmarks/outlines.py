"""Accuracy and speed of `vidbw track` from one outlined frame.

    python benchmarks/outlines.py accuracy SEQUENCE...
    python benchmarks/outlines.py speed VIDEO OUTLINES

A sequence is a folder with `video.mp4`, `outline.png`, `sequence.json` (which gives its
`outlined_frame`) and `truth/`, a PNG for each frame in CDnet's labels. The frames after the
outlined one are scored. Speed is the whole command to a mask folder, against decoding the video
and running OpenCV's MOG2 on one thread.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import timed
from peers import decode_and_mog2
from PIL import Image

from vidbw.metrics.masks import score_masks


def accuracy(sequences: list[Path]) -> None:
    rows = []
    for sequence in sequences:
        frame = json.loads((sequence / "sequence.json").read_bytes())["outlined_frame"]
        truths = sorted((sequence / "truth").glob("*.png"))[frame + 1 :]
        with tempfile.TemporaryDirectory() as folder:
            track(sequence / "video.mp4", sequence / "outline.png", frame, folder)
            masks = sorted(Path(folder).glob("*.png"))[frame + 1 :]
            scores = score_masks(
                (np.asarray(Image.open(path)) for path in masks),
                (np.asarray(Image.open(path).convert("L")) for path in truths),
            )
        rows.append((scores.region_f, scores.outline_f))
        print(
            "{:16} region F {:.3f}  outline F {:.3f}".format(sequence.name, *rows[-1]), flush=True
        )
    print("{:16} region F {:.3f}  outline F {:.3f}".format("mean", *np.mean(rows, axis=0)))


def speed(video: Path, outlines: Path, frame: int, repeats: int) -> None:
    def ours() -> None:
        with tempfile.TemporaryDirectory() as folder:
            track(video, outlines, frame, folder)

    runs = [(timed(lambda: decode_and_mog2(video)), timed(ours)) for _ in range(repeats)]
    peer, own = np.min(runs, axis=0)
    for name, (wall, cpu) in (("decode + MOG2", peer), ("vidbw track", own)):
        print(f"{name:14} {wall:6.2f} s wall {cpu:6.2f} s CPU")
    print("{:14} {:6.2f} x wall {:6.2f} x CPU".format("ratio", *own / peer))
    if sys.platform == "linux":
        import resource

        print(f"peak memory    {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MB")


def track(video: Path, outlines: Path, frame: int, folder: str) -> None:
    options = ["--outlines", str(outlines), "--frame", str(frame), "-o", f"{folder}/", "--quiet"]
    subprocess.run(["vidbw", "track", str(video), *options], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True, dest="command")
    commands.add_parser("accuracy").add_argument("sequences", nargs="+", type=Path)
    timing = commands.add_parser("speed")
    timing.add_argument("video", type=Path)
    timing.add_argument("outlines", type=Path)
    timing.add_argument("--frame", type=int, default=0)
    timing.add_argument("--repeats", type=int, default=2, help="the best of these counts")
    arguments = parser.parse_args()
    if arguments.command == "accuracy":
        accuracy(arguments.sequences)
    else:
        speed(arguments.video, arguments.outlines, arguments.frame, arguments.repeats)
