"""Score the studio's proposals, and time a slider's preview beside the command.

Usage: python benchmarks/studio.py proposals SEQUENCE...
       python benchmarks/studio.py latency VIDEO

A sequence is a folder with video.mp4, truth/000000.png and so on, outline.png (the truth of one
frame), and sequence.json, whose "outlined_frame" names that frame. The tracker is scored on the
frames after it: taught by the truth, and by one click on "Accept all", both in that frame and in
the frame that the studio suggests.
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from threading import Thread

import numpy as np
from measuring import timed
from studio_client import StudioClient

from vidbw.io.stills import read_labels
from vidbw.jobs import Job, run
from vidbw.metrics.masks import score_masks
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.track import TrackOptions
from vidbw.studio.clip import Clip
from vidbw.studio.proposals import proposed_shapes, suggested_frame
from vidbw.studio.server import Server
from vidbw.studio.store import write_outlines
from vidbw.studio.work import Work

TIMED_FRAMES = 90


def score_proposals(sequence: Path, scratch: Path) -> None:
    video = sequence / "video.mp4"
    given = json.loads((sequence / "sequence.json").read_text())["outlined_frame"]
    truths = [read_labels(path) for path in sorted((sequence / "truth").glob("*.png"))]

    def tracked(outlines: Path, frame: int) -> float:
        options = TrackOptions.of(outlines=outlines, frame=frame, overwrite=True)
        run(Job(video, (f"{scratch}/masks/",), options))
        masks = map(read_labels, sorted((scratch / "masks").iterdir())[given + 1 :])
        return score_masks(masks, truths[given + 1 :]).region_f

    true = tracked(sequence / "outline.png", given)
    print(f"{sequence.name}: region F {true:.3f} from the true outline of frame {given}")
    clip = Clip(video)
    samples = clip.samples(clip.whole)
    for name, frame in ("suggested", suggested_frame(samples)), ("same", given):
        shapes = proposed_shapes(samples, clip.cache.frame(frame))
        if not shapes:
            print(f"  {name} frame {frame}: no proposals")
            continue
        work = Work(size=clip.whole.size, outlines={frame: dict(enumerate(shapes, 1))})
        write_outlines(work, scratch / "outlines.json")
        own = score_masks([work.painted_outlines()[0].ids], [truths[frame]]).region_f
        score = tracked(scratch / "outlines.json", frame)
        print(
            f"  {name} frame {frame}: {score:.3f} ({score - true:+.3f}) "
            f"from {len(shapes)} proposals, whose own region F is {own:.3f}"
        )
    clip.cache.close()


def time_preview(video: Path, scratch: Path) -> None:
    """A preview is timed from its request until it is decoded. Neither side counts start-up."""
    copy = Path(shutil.copy(video, scratch))
    server = Server(copy)
    thread = Thread(target=server.serve)
    thread.start()
    try:
        with closing(StudioClient(server.address, copy.name)) as client:
            values = np.linspace(0.25, 0.6, 22)
            previews = [timed(partial(client.preview, 10, threshold=value)) for value in values][2:]
    finally:
        server.stop()
        thread.join()

    def command(frames: int) -> None:
        options = StylizeOptions.of(end=frames, overwrite=True)
        run(Job(copy, (str(scratch / "stylized.mp4"),), options))

    _, short, long = (timed(partial(command, n)) for n in (5, 5, 5 + TIMED_FRAMES))
    for place, clock in enumerate(("wall", "CPU")):
        ours = 1000 * median(times[place] for times in previews)
        frame = 1000 * (long[place] - short[place]) / TIMED_FRAMES
        print(f"{clock}: preview {ours:.0f} ms, a frame {frame:.0f} ms, ratio {ours / frame:.2f}")


if __name__ == "__main__":
    measures = {"proposals": score_proposals, "latency": time_preview}
    if len(sys.argv) < 3 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    for argument in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as folder:
            measures[sys.argv[1]](Path(argument), Path(folder))
