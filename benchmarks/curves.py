"""Curves beside Potrace's, on the same labels: agreement when rendered back, segments and time.

    python benchmarks/curves.py FOLDER [--count N] [--enlarge X] [--preset NAME] [--labels]

FOLDER holds photographs, which are stylized first, or with --labels black-and-white pictures.
Needs `potrace` and `rsvg-convert`. A segment is a line or a cubic in the SVG.
"""

import argparse
import io
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

import vidbw
from vidbw.io.vectors import VectorLayer, encode_curves


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--enlarge", type=float, default=1)
    parser.add_argument("--preset")
    parser.add_argument("--labels", action="store_true")
    arguments = parser.parse_args()
    paths = sorted(p for p in arguments.folder.iterdir() if p.suffix.lower() in (".jpg", ".png"))
    our_svg(np.eye(9, dtype=bool))  # Loads the compiled code.
    scores = np.array([compare(ink_of(path, arguments)) for path in paths[: arguments.count]])
    ours, theirs = scores[:, 0], scores[:, 1]

    print(f"{len(scores)} pictures  agreement %  segments  CPU ms")
    for name, rows in (("vidbw", ours), ("potrace", theirs)):
        agreement, segments, seconds = rows.mean(axis=0)
        print(f"{name:12} {agreement:11.3f} {segments:9.0f} {1000 * seconds:7.1f}")
    gap, share = ours[:, 0] - theirs[:, 0], ours[:, 1] / np.maximum(theirs[:, 1], 1)
    print(f"agreement less Potrace's: mean {gap.mean():+.3f}, worst {gap.min():+.3f} points")
    print(f"segments over Potrace's: mean {share.mean():.2f}, worst {share.max():.2f}")
    print(f"time over Potrace's: {ours[:, 2].sum() / theirs[:, 2].sum():.2f}")


def ink_of(path, arguments):
    picture = Image.open(path).convert("RGB")
    if arguments.labels:
        return np.array(picture.convert("L")) < 128
    size = [round(side * arguments.enlarge) for side in picture.size]
    pixels = np.array(picture.resize(size, Image.Resampling.LANCZOS))
    settings = {"preset": arguments.preset} if arguments.preset else {}
    return vidbw.stylize(pixels, binary=True, **settings) == 0


def compare(ink):
    rows = []
    for tracer in (our_svg, potrace_svg):
        svg, seconds = tracer(ink)
        rows.append((100 * np.mean(rendered(svg, ink.shape) == ink), count_segments(svg), seconds))
    return rows


def our_svg(ink):
    start = time.process_time()
    return encode_curves(
        ".svg", [VectorLayer(vidbw.trace_regions(ink))]
    ), time.process_time() - start


def potrace_svg(ink):
    bitmap = io.BytesIO()
    Image.fromarray(~ink).save(bitmap, "PPM")
    before = os.times()
    svg = subprocess.check_output(["potrace", "--svg"], input=bitmap.getvalue())
    after = os.times()
    return svg, sum(after[2:4]) - sum(before[2:4])


def rendered(svg, shape):
    command = ["rsvg-convert", "-u", "-b", "white", "-h", str(shape[0]), "-w", str(shape[1])]
    picture = Image.open(io.BytesIO(subprocess.check_output(command, input=svg)))
    return np.array(picture.convert("L")) < 128


def count_segments(svg):
    paths = " ".join(re.findall(r' d="([^"]*)"', svg.decode()))
    return sum(
        len(numbers.split()) // (6 if command in "cC" else 2)
        for command, numbers in re.findall("([cClL])([^a-zA-Z]*)", paths)
    )


if __name__ == "__main__":
    main()
