"""How well subjects are found, beside GrabCut, and what they cost, beside the plain look.

    python benchmarks/subjects.py [FOLDER]... [--photos FOLDER] [--plain COMMAND]

Each FOLDER holds masks, NAME.png. A mask's photograph is NAME.jpg beside it, or anywhere under
--photos. The score is the mean IoU: with no help, from a click at the mask's innermost point, and
from the mask's box. Then the whole command is timed, the best of three, on the sample photograph
and on a 12-megapixel enlargement. --plain names another `vidbw` to draw the plain look with.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from footage import SAMPLES, make_photo
from measuring import measured
from PIL import Image

from vidbw import read_still
from vidbw.frames import Size
from vidbw.subjects import find_subject
from vidbw.subjects.things import innermost, overlap

COMMAND = [sys.executable, "-m", "vidbw"]


def grabcut(photo: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    labels = np.zeros(photo.shape[:2], np.uint8)
    inside = left + 1, top + 1, width - 2, height - 2  # It learns the ground from outside the box.
    cv2.grabCut(photo, labels, inside, None, None, 5, cv2.GC_INIT_WITH_RECT)
    return 255 * np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))


def scores(photo: np.ndarray, truth: np.ndarray) -> list[float]:
    left, top, width, height = cv2.boundingRect(truth.view(np.uint8))
    masks = [
        find_subject(photo),
        find_subject(photo, points=[tuple(innermost(truth) * Size.of(truth) - 0.5)]),
        find_subject(photo, boxes=[(left, top, left + width, top + height)]),
        grabcut(photo, left, top, width, height),
    ]
    return [0 if mask is None else overlap(mask > 127, truth) for mask in masks]


def show_scores(folder: Path, photos: Path | None) -> None:
    known = {path.stem: path for root in (photos, folder) if root for path in root.rglob("*.jpg")}
    rows = [
        scores(read_still(known[path.stem]), np.asarray(Image.open(path)) > 0)
        for path in sorted(folder.glob("*.png"))
    ]
    means = "".join(f"{mean:9.3f}" for mean in np.mean(rows, axis=0))
    print(f"{folder.name:16}{len(rows):6}{means}", flush=True)


def show_costs(photo: Path, plain: list[str], scratch: Path) -> None:
    width, height = Image.open(photo).size
    subjects = {
        "auto": "auto",
        "click": f"{width * 0.4:.0f},{height * 0.6:.0f}",
        "box": f"0,0,{width * 0.7:.0f},{height}",
    }
    job = ["stylize", photo, "-o", scratch / "out.png", "--overwrite", "--quiet"]
    commands = {name: [*COMMAND, *job, "--subject", value] for name, value in subjects.items()}
    base = None
    for name, command in ({"plain": [*plain, *job]} | commands).items():
        seconds, megabytes = min((measured(command) for _ in range(3)), key=lambda it: it[0].wall)
        base = base or seconds
        ratios = f"{seconds.wall / base.wall:9.1f}{seconds.cpu / base.cpu:9.1f}"
        print(f"{f'{width}x{height} {name}':22}{seconds.wall:9.2f}{ratios}{megabytes:9.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--plain", metavar="COMMAND")
    arguments = parser.parse_args()
    if arguments.folders:
        print(f"{'':16}{'masks':>6}{'auto':>9}{'click':>9}{'box':>9}{'GrabCut':>9}")
    for folder in arguments.folders:
        show_scores(folder, arguments.photos)
    print(f"{'':22}{'seconds':>9}{'x wall':>9}{'x CPU':>9}{'MB':>9}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        make_photo(scratch / "large.jpg", (4000, 3000))
        for photo in (SAMPLES / "astronaut.jpg", scratch / "large.jpg"):
            show_costs(photo, [arguments.plain] if arguments.plain else COMMAND, scratch)


if __name__ == "__main__":
    main()
