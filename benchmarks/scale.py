"""Ten times the footage may take at most 11 times as long, and 15% more memory.

    python benchmarks/scale.py [stylize] [track] [--minutes 60] [--size 320x240] [--fps 5]
                               [--resolution 600]

Each command writes every kind of output at once, first from a tenth of the footage and then from
all of it. The footage is the sample clip, played forth and back. The exit code is 1 if CPU time or
memory passes its limit; the wall clock is shown too, but it depends on what else is running.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from footage import make_clip, make_outline
from measuring import VIDBW, Seconds, measured

MOST_TIME, MOST_MEMORY = 11, 1.15
OUTPUTS = {
    "stylize": ["art.mp4", "art.webm", "art.gif", "frames/", "curves/{frame}.svg"],
    "track": ["tracked.mp4", "paths.png", "masks/", "t.txt", "t.json", "t.xml", "t.csv"],
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commands", nargs="*", default=list(OUTPUTS))
    parser.add_argument("--minutes", type=float, default=10, help="the longer footage")
    parser.add_argument("--size", default="320x240")
    parser.add_argument("--fps", type=int, default=5)
    parser.add_argument("--resolution", type=int, default=600, help="of stylize")
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    tenth = round(arguments.minutes * 6 * arguments.fps)
    passed = True
    for command in arguments.commands:
        print(f"{command}, {arguments.size} at {arguments.fps} frames a second", flush=True)
        measure = partial(cost, command, (width, height), arguments.fps, arguments.resolution)
        measure(30)  # Compiles the kernels.
        costs = []
        for frames in (tenth, 10 * tenth):
            (wall, cpu), megabytes = measure(frames)
            costs.append((wall, cpu, megabytes))
            row = f"{frames:7} frames {wall:8.1f} s wall {cpu:8.1f} s CPU {megabytes:6.0f} MB"
            print(row, flush=True)
        wall, cpu, memory = (long / short for short, long in zip(*costs, strict=True))
        print(f"{'ratio':>14} {wall:8.2f} x wall {cpu:8.2f} x CPU {memory:6.2f} x", flush=True)
        passed &= cpu <= MOST_TIME and memory <= MOST_MEMORY
    return int(not passed)


def cost(
    command: str, size: tuple[int, int], fps: int, resolution: int, frames: int
) -> tuple[Seconds, float]:
    with tempfile.TemporaryDirectory() as folder:
        clip = make_clip(Path(folder, "clip.mp4"), size, frames, fps)
        flags = [f"--output={output}" for output in OUTPUTS[command]]
        if command == "stylize":
            flags.append(f"--resolution={resolution}")
        else:
            width, height = size
            flags += [
                f"--outlines={make_outline(Path(folder, 'outline.png'), size)}",
                f"--line=middle={width // 2},0,{width // 2},{height}",
                f"--zone=left=0,0,{width // 3},{height}",
                *("--frame=0", "--summary=summary.csv", "--events=events.csv"),
            ]
        seconds, megabytes = measured([*VIDBW, command, clip, *flags, "--quiet"], cwd=folder)
        written = Path(folder, "masks" if command == "track" else "frames")
        assert len(list(written.iterdir())) == frames
    return seconds, megabytes


if __name__ == "__main__":
    sys.exit(main())
