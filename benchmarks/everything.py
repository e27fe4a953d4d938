"""Time every feature, through every interface, on small and large inputs, beside its peer.

    python benchmarks/everything.py [FILE]... [--outlines FILE] [--only PATTERN] [--all] [--list]

Without files, a thumbnail, a 24-megapixel photograph, and 480p, 1080p and 4K clips are made from
samples/. Given videos are cut to about as many pixels as those, and are tracked if --outlines
outlines their first frame. By default the API does every feature on every input, and the other
interfaces do a selection; --all does every combination. --only is a regular expression for rows
such as "command 1080p track", so `--only "4K|curves"` works.

A row gives milliseconds a frame by the wall clock, CPU time a frame, that as a multiple of the
peer's, and the peak memory of all processes. Peers are timed on frames in memory, and so is the
API, whose rows share a process for each input. Commands and batches include start-up, decoding
and writing. Needs `potrace`.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path

import interfaces
from footage import make_clip, make_outline, make_photo
from interfaces import Cost, Feature, Input

from vidbw.io.sources import open_source
from vidbw.settings.stylize import PRESETS

PHOTOS = {"thumbnail": (160, 120), "24MP": (6000, 4000)}
CLIPS = {"480p": (854, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
CLIP_PIXELS, FEWEST_FRAMES, MOST_FRAMES = 100e6, 12, 60
SMALL = 1e6
"""Above this many pixels, the paper's plain method takes gigabytes, and is left to --all."""

PLAIN_PRESETS = [name for name in PRESETS if name not in ("portrait", "paper")]
FEATURES = [
    *(Feature(name, "stylize", "XDoG", {"preset": name}) for name in PLAIN_PRESETS),
    Feature("portrait", "stylize", "XDoG", {"preset": "portrait"}),
    Feature("paper", "stylize", "plain paper", {"preset": "paper"}),
    *(Feature(name, "stylize", "XDoG", {"style": name}) for name in ("detail", "unified")),
    Feature("curves", "stylize", "Potrace", output=".svg"),
    Feature("bridges", "stylize", "Potrace", {"preset": "stencil", "bridges": True}, ".svg"),
    Feature("learned", "contours", "Canny"),
    Feature("patches", "contours", "Canny", {"method": "patches"}),
    Feature("track", "track", "MOG2", output="/"),
]
CENTRAL = ("ink", "curves", "learned", "track")
FORMATS = {
    "ink": ".mov .mkv .webm .gif .tif .jpg .webp /",
    "curves": ".pdf .dxf",
    "track": ".mp4 .png .txt .json .xml .csv",
}
PEERS = list(dict.fromkeys(feature.peer for feature in FEATURES))
Row = tuple[str, Feature]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--outlines", type=Path)
    parser.add_argument("--only", default="", metavar="PATTERN")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--list", action="store_true", help="name the rows without running them")
    arguments = parser.parse_args()
    wanted = re.compile(arguments.only).search
    print(f"{'':44}{'wall ms':>9}{'CPU ms':>9}{'MB':>6}  CPU beside the peer's")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, measure in interfaces.starts(scratch):
            if wanted(name):
                show(name, None if arguments.list else measure())
        for source in inputs(arguments.files, arguments.outlines, scratch):
            chosen = [row for row in rows(source, arguments.all) if wanted(name_of(row, source))]
            if arguments.list:
                for row in chosen:
                    show(name_of(row, source), None)
            elif chosen:
                run(chosen, made(source), arguments.all)


def inputs(files: list[Path], outlines: Path | None, scratch: Path) -> Iterator[Input]:
    for path in files:
        source = open_source(path)
        frames = min(source.count(), frames_for(source.size))
        outline = outlines.absolute() if outlines and not source.is_still else None
        yield Input(path.name, path.absolute(), source.size, frames, outline)
    if not files:
        for name, size in PHOTOS.items():
            yield Input(name, scratch / f"{name}.jpg", size, 1)
        for name, size in CLIPS.items():
            clip, outline = scratch / f"{name}.mp4", scratch / f"{name}.png"
            yield Input(name, clip, size, frames_for(size), outline)


def frames_for(size: tuple[int, int]) -> int:
    return min(max(round(CLIP_PIXELS / size[0] / size[1]), FEWEST_FRAMES), MOST_FRAMES)


def made(source: Input) -> Input:
    if not source.path.exists() and source.outline:
        make_clip(source.path, source.size, source.frames)
        make_outline(source.outline, source.size)
    elif not source.path.exists():
        make_photo(source.path, source.size)
    return source


def rows(source: Input, everything: bool) -> Iterator[Row]:
    is_small = source.pixels < SMALL
    features = [
        feature
        for feature in FEATURES
        if (feature.command != "track" or source.outline)
        and (feature.name != "portrait" or source.frames == 1)
        and (feature.name != "paper" or source.pixels < 3 * SMALL or everything)
    ]
    central = [feature for feature in features if feature.name in CENTRAL]
    yield from (("API", feature) for feature in features)
    is_cheap = everything or (is_small and source.frames == 1)
    yield from (("command", feature) for feature in (features if is_cheap else central))
    if everything or is_small:
        for feature in central:
            for ending in FORMATS.get(feature.name, "").split():
                if source.frames > 1 or ending in interfaces.PICTURES:
                    yield (
                        "command",
                        replace(feature, name=f"{feature.name} {ending}", output=ending),
                    )
        yield from (("batch", feature) for feature in (features if everything else central))
    for feature in features if everything or is_small else central:
        if feature.command == "stylize" and not feature.output:
            yield "studio preview", feature
    for feature in features if everything else central if is_small else ():
        if feature.command != "contours":
            yield "studio export", feature


def run(chosen: list[Row], source: Input, everything: bool) -> None:
    print(f"\n{source.name}: {source.size[0]}x{source.size[1]}, {source.frames} frames", flush=True)
    peers: dict[str, Cost] = {}
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        for peer in PEERS:
            is_affordable = peer != "plain paper" or source.pixels < SMALL or everything
            if is_affordable and any(feature.peer == peer for _, feature in chosen):
                peers[peer] = process.submit(interfaces.peer, peer, source).result()
                show(f"peer {source.name} {peer}", peers[peer])
    for interface, group in groupby(chosen, key=lambda row: row[0]):
        with interfaces.opened(interface, source) as measure:
            for row in group:
                cost, peer = measure(row[1]), row[1].peer
                beside = f"{cost.cpu / peers[peer].cpu:6.2f} x {peer}" if peer in peers else ""
                show(name_of(row, source), cost, beside)


def name_of(row: Row, source: Input) -> str:
    return f"{row[0]} {source.name} {row[1].name}"


def show(name: str, cost: Cost | None, beside: str = "") -> None:
    if cost:
        name = f"{name:44}{1000 * cost.wall:9.1f}{1000 * cost.cpu:9.1f}{cost.megabytes:6.0f}"
    print(name, beside, flush=True)


if __name__ == "__main__":
    sys.exit(main())
