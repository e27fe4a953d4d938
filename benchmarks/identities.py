"""Identities on PETS09-S2L1: as recorded, mirrored, rescaled and reversed.

Usage: python benchmarks/identities.py PETS_FOLDER [VARIANT]...

The folder holds video.avi, gt.txt, and outline.png for the first frame. Each variant is encoded
anew and given to the `vidbw track` command, and its boxes are mapped back before they are scored.
The truth leaves out everyone on the far side of the scene, so "near MOTA" repeats the score with
those who stand there taken out of both sides. Crossings are vidbw's count over the truth's,
both by vidbw's counter, on lines that span the paths but not the lawn behind them.
"""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from counting import HEIGHT, LINES, WIDTH, counted
from PIL import Image, ImageOps

from vidbw.io.annotations.boxes import read_boxes, read_truth
from vidbw.metrics.tracks import score_tracks

LAST_FRAME = 794
FAR_SIDE = 180
"""Feet above this row are beyond the area in which the truth scores people."""
LAWN = 130
CROSSED = ["x=250", "x=450", "x=650"]


@dataclass(frozen=True)
class Variant:
    scale: float = 1.0
    mirrored: bool = False
    reversed: bool = False


VARIANTS = {
    "original": Variant(),
    "mirrored": Variant(mirrored=True),
    "smaller": Variant(scale=0.625),
    "larger": Variant(scale=1.5),
    "reversed": Variant(reversed=True),
}


def prepared(folder: Path, variant: Variant, scratch: Path) -> tuple[Path, Path]:
    """The variant's video and outline."""
    if variant == Variant():
        return folder / "video.avi", folder / "outline.png"
    size = round(WIDTH * variant.scale), round(HEIGHT * variant.scale)
    filters = [f"scale={size[0]}:{size[1]}"]
    filters += ["hflip"] * variant.mirrored + ["reverse"] * variant.reversed
    video, outline = scratch / "video.avi", scratch / "outline.png"
    reading = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-i", folder / "video.avi"]
    subprocess.run([*reading, "-vf", ",".join(filters), "-q:v", "2", video], check=True)
    picture = Image.open(folder / "outline.png").resize(size, Image.Resampling.NEAREST)
    (ImageOps.mirror(picture) if variant.mirrored else picture).save(outline)
    return video, outline


def tracked(folder: Path, variant: Variant) -> np.ndarray:
    with tempfile.TemporaryDirectory() as scratch:
        video, outline = prepared(folder, variant, Path(scratch))
        result, frame = Path(scratch, "tracks.txt"), str(LAST_FRAME * variant.reversed)
        command = ["vidbw", "track", video, "--outlines", outline, "--frame", frame]
        subprocess.run([*command, "-o", result, "--quiet"], check=True)
        rows = read_boxes(result)
    rows[:, 2:] /= variant.scale
    if variant.mirrored:
        rows[:, 2] = WIDTH - rows[:, 2] - rows[:, 4]
    if variant.reversed:
        rows[:, 0] = LAST_FRAME - rows[:, 0]
    return rows


def below(rows: np.ndarray, foot_row: int) -> np.ndarray:
    return rows[rows[:, 3] + rows[:, 5] >= foot_row]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    boxes, is_scored, _ = read_truth(folder / "gt.txt")
    truth = boxes[is_scored]
    near_truth = below(truth, FAR_SIDE)
    true_counts = dict(zip(LINES, counted(below(truth, LAWN)), strict=True))
    for name in sys.argv[2:] or VARIANTS:
        rows = tracked(folder, VARIANTS[name])
        scores, counts = (
            score_tracks(rows, truth),
            dict(zip(LINES, counted(below(rows, LAWN)), strict=True)),
        )
        print(
            f"{name:9} HOTA {scores.hota:.1f}  MOTA {scores.mota:.1f}  IDF1 {scores.idf1:.1f}",
            f"switches {scores.switches}",
            f"near MOTA {score_tracks(below(rows, FAR_SIDE), near_truth).mota:.1f}",
            *(f"{line}: {counts[line]}/{true_counts[line]}" for line in CROSSED),
            sep="  ",
            flush=True,
        )
