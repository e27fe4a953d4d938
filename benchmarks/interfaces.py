"""How everything.py times one feature on one input: by a peer, or through an interface."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import cv2
import psutil
from curves import potrace_svg
from footage import SAMPLES
from measuring import VIDBW, Seconds, measured, peak_memory, timed
from peers import decode_and_mog2, published_base_plus_detail, xdog
from studio_client import StudioClient

import vidbw
from vidbw.frames import Size
from vidbw.io.sources import open_source
from vidbw.io.vectors import VectorLayer, encode_curves
from vidbw.studio.shapes import shape_of

PICTURES = (".png", ".tif", ".jpg", ".webp", ".svg", ".pdf", ".dxf")
API_SHARE = 4
"""But for tracking, whose learning needs them all, the API gets one in so many of the frames."""
BATCH_PHOTOS, BATCH_CLIPS, PREVIEWS = 20, 2, 4


@dataclass(frozen=True)
class Feature:
    name: str
    command: str
    peer: str
    settings: dict[str, object] = field(default_factory=dict)
    output: str = ""
    """How the output's name ends, if not as a picture's or a video's would."""


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    size: tuple[int, int]
    frames: int
    outline: Path | None = None

    @property
    def pixels(self) -> int:
        return self.size[0] * self.size[1]


class Cost(NamedTuple):
    """Seconds a frame, and peak memory."""

    wall: float
    cpu: float
    megabytes: float

    @classmethod
    def of(cls, seconds: Seconds, megabytes: float, frames: int = 1) -> "Cost":
        return cls(seconds.wall / frames, seconds.cpu / frames, megabytes)


def starts(scratch: Path) -> Iterator[tuple[str, Callable[[], Cost]]]:
    """Whole runs that do next to no work. A first run has to compile."""
    clip, photo = SAMPLES / "pets.mp4", SAMPLES / "astronaut.jpg"
    commands = {
        "stylize": [clip, "--end=3", "-o", "art.mp4"],
        "contours": [photo, "-o", "lines.png"],
        "track": [clip, "--end=10", f"--outlines={SAMPLES / 'pets-outline.png'}", "-o", "t.csv"],
    }

    def cost(*words: object, **environment: str) -> Cost:
        return Cost.of(*measured([*VIDBW, *words], cwd=scratch, env=os.environ | environment))

    yield "start --help", partial(cost, "--help")
    for name, words in commands.items():
        work = partial(cost, name, *words, "--overwrite", "--quiet")
        yield f"first run {name}", partial(work, NUMBA_CACHE_DIR=str(scratch / f"{name} code"))
        yield f"start {name}", lambda work=work: min(work(), work())


def peer(name: str, source: Input) -> Cost:
    from skimage.feature import canny

    if name == "MOG2":
        return _cost_here(partial(decode_and_mog2, source.path, source.frames), source.frames)
    pixels = _frames(source, 1)[0]
    if name == "Potrace":
        return _quickest(partial(potrace_svg, vidbw.stylize(pixels, binary=True) == 0))
    plain = {"XDoG": xdog, "Canny": partial(canny, sigma=2)}.get(name, published_base_plus_detail)
    return _quickest(lambda: plain(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)))


@contextmanager
def opened(interface: str, source: Input) -> Iterator[Callable[[Feature], Cost]]:
    with tempfile.TemporaryDirectory() as folder:
        if interface == "API":
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                yield lambda feature: process.submit(_api, source, feature).result()
        elif interface.startswith("studio"):
            with _studio(source, Path(folder)) as (client, server):
                measure = _preview if interface.endswith("preview") else _export
                yield partial(measure, client, server, source)
        else:
            yield partial(_command if interface == "command" else _batch, Path(folder), source)


def _api(source: Input, feature: Feature) -> Cost:
    if feature.command == "track":
        frames = list(open_source(source.path).frames(0, source.frames))
        outlines = vidbw.read_outlines(source.outline, open_source(source.path), [0])
        _warm_up_tracking()
        return _cost_here(lambda: deque(vidbw.track(frames, outlines), 0), len(frames))
    frames = _frames(source, max(1, source.frames // API_SHARE))
    settings = {name: value for name, value in feature.settings.items() if name != "bridges"}
    draw = partial(getattr(vidbw, feature.command), **settings)
    if source.frames == 1:  # A list of one would be a video, which has no subject.
        draw = partial(map, draw)
    small = [cv2.resize(frames[0], (96, 64))] * 2
    if feature.output == ".svg":
        frames, small = ([art < 128 for art in draw(each)] for each in (frames, small))
        draw = partial(map, partial(_curves, "bridges" in feature.settings))
    deque(draw(small), 0)  # Loads the compiled code.
    return _quickest(lambda: deque(draw(frames), 0), len(frames))


def _curves(bridges: bool, ink) -> bytes:
    drawing = vidbw.trace_regions(vidbw.make_stencil(ink) if bridges else ink)
    return encode_curves(".svg", [VectorLayer(drawing)])


@cache
def _warm_up_tracking() -> None:
    source = open_source(SAMPLES / "pets.mp4")
    outlines = vidbw.read_outlines(SAMPLES / "pets-outline.png", source, [0])
    deque(vidbw.track(list(source.frames(0, 10)), outlines), 0)


def _command(folder: Path, source: Input, feature: Feature) -> Cost:
    flags = [f"--{name}={value}" for name, value in _options(source, feature, "out").items()]
    command = [*VIDBW, feature.command, source.path, *flags, "--quiet"]
    cost = Cost.of(*measured(command, cwd=folder), source.frames)
    shutil.rmtree(folder / "out")
    return cost


def _batch(folder: Path, source: Input, feature: Feature) -> Cost:
    count = BATCH_PHOTOS if source.frames == 1 and source.pixels < 1e6 else BATCH_CLIPS
    job = {feature.command: str(source.path)}
    jobs = [job | _options(source, feature, f"out/{number}") for number in range(count)]
    (folder / "jobs.yaml").write_text(json.dumps({"jobs": jobs}), "utf-8")
    command = [*VIDBW, "batch", "jobs.yaml", "--quiet"]
    cost = Cost.of(*measured(command, cwd=folder), count * source.frames)
    shutil.rmtree(folder / "out")
    return cost


def _options(source: Input, feature: Feature, folder: str) -> dict[str, object]:
    ending = feature.output or (".png" if source.frames == 1 else ".mp4")
    is_sequence = ending in PICTURES and source.frames > 1 and feature.command != "track"
    output = f"{folder}/{'{frame}' if is_sequence else 'result'}{ending}"
    outlines = {"outlines": str(source.outline), "frame": 0} if feature.command == "track" else {}
    return {"output": output, "end": source.frames, **feature.settings, **outlines}


@contextmanager
def _studio(source: Input, folder: Path) -> Iterator[tuple[StudioClient, psutil.Process]]:
    copy = Path(shutil.copy(source.path, folder))
    command = [*VIDBW, "studio", str(copy), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with closing(StudioClient(server.stdout.readline().split()[-1], copy.name)) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()


def _preview(client: StudioClient, server: psutil.Process, source: Input, feature: Feature) -> Cost:
    def drag_a_slider() -> None:
        for step in range(1, PREVIEWS + 1):
            client.preview(0, **feature.settings, threshold=0.4 + step / 100)

    client.preview(0, **feature.settings)
    return _cost_of_server(server, drag_a_slider, PREVIEWS)


def _export(client: StudioClient, server: psutil.Process, source: Input, feature: Feature) -> Cost:
    output = _options(source, feature, f"out/{feature.name}")["output"]
    work = {"look": feature.settings, "end": source.frames, "outputs": {feature.command: [output]}}
    if feature.command == "track":
        ids = vidbw.read_outlines(source.outline, open_source(source.path), [0])[0].ids
        shapes = {id: shape_of(ids == id, (0, 0), Size.of(ids)) for id in range(1, ids.max() + 1)}
        work["outlines"] = {0: {id: shape for id, shape in shapes.items() if shape}}

    def export() -> None:
        client.start_job(feature.command, **work)
        while client.is_busy():
            time.sleep(0.05)

    return _cost_of_server(server, export, source.frames)


def _cost_of_server(server: psutil.Process, work: Callable[[], object], frames: int) -> Cost:
    before = sum(server.cpu_times()[:4])
    with peak_memory(server.pid) as peak:
        wall = timed(work).wall
    return Cost.of(Seconds(wall, sum(server.cpu_times()[:4]) - before), peak.megabytes, frames)


def _cost_here(work: Callable[[], object], frames: int) -> Cost:
    with peak_memory(os.getpid()) as peak:
        seconds = timed(work)
    return Cost.of(Seconds(seconds.wall, seconds.cpu - peak.cpu), peak.megabytes, frames)


def _quickest(work: Callable[[], object], frames: int = 1) -> Cost:
    """Work that is over in a moment is repeated, to time it at all."""
    once = _cost_here(work, frames)
    repeats = min(50, int(0.2 / (once.wall * frames)))
    if repeats < 2:
        return once
    return _cost_here(lambda: [work() for _ in range(repeats)], frames * repeats)


def _frames(source: Input, count: int) -> list:
    return [frame.pixels for frame in open_source(source.path).frames(0, count)]
