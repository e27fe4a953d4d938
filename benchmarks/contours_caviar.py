"""The paper's CAVIAR experiment: outline one frame in red, and find the people in later frames.

    python benchmarks/contours_caviar.py FOLDER [--every N] [--plot FILE]

FOLDER holds one sequence of SBI2015, such as CAVIAR1: video.mp4; truth/000000.png and so on, where
255 is a person and 170 is undecided; outline.png, the truth of one frame; and sequence.json, whose
"outlined_frame" says which. A line pixel is right within 2 pixels of a person's edge, or of the
undecided band there, and an edge pixel is found when a line is that near.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

import vidbw
from vidbw.io.sources import open_source
from vidbw.io.stills import read_still

NEAR = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=10)
    parser.add_argument("--plot", type=Path, default=Path("out/caviar.png"))
    arguments = parser.parse_args()
    folder = arguments.folder
    frames = [frame.pixels for frame in open_source(folder / "video.mp4").frames()]
    outlined = json.loads((folder / "sequence.json").read_text("utf-8"))["outlined_frame"]
    people = read_still(folder / "outline.png")[..., 0] == 255
    drawing = np.where(edge(people)[..., None], np.uint8([255, 0, 0]), frames[outlined])
    later = [path for path in sorted(folder.glob("truth/*.png")) if int(path.stem) > outlined]
    truths = {int(path.stem): read_still(path)[..., 0] for path in later[:: arguments.every]}

    curves = {}
    for method in ("learned", "patches"):
        for name, pairs in (("one frame", [(frames[outlined], drawing)]), ("no example", [])):
            model = vidbw.learn_contours(pairs, method=method)
            found = {n: vidbw.contours(frames[n], model, soft=True) for n in truths}
            curves[f"{method}, {name}"] = precision_and_recall(found, truths)
    tracked = enumerate(vidbw.track(frames, people, frame=outlined))
    found = {n: edge(each.ids > 0) * np.uint8(255) for n, each in tracked if n in truths}
    curves["track, one frame"] = precision_and_recall(found, truths)
    report(curves, f"{folder.name}, {len(truths)} frames", arguments.plot)


def edge(mask):
    return mask > cv2.erode(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))


def precision_and_recall(found, truths):
    """Return both, at every strength that occurs."""
    counts = np.zeros((3, 256))
    for number, truth in truths.items():
        strengths, wanted, undecided = found[number], edge(truth == 255), truth == 170
        right = cv2.dilate((wanted | undecided).view(np.uint8), NEAR) > 0
        reached = cv2.dilate(strengths, NEAR)
        reached = np.maximum(reached, cv2.dilate(reached * undecided, np.ones((3, 3), np.uint8)))
        for row, values in zip(counts, (strengths[right], strengths, reached[wanted]), strict=True):
            row += np.bincount(values.ravel(), minlength=256)
    right, drawn, reached = counts[:, ::-1].cumsum(axis=1)
    used = np.flatnonzero(counts[1, :0:-1])
    return right[used] / drawn[used], reached[used] / reached[-1]


def report(curves, title, plot):
    figure = Figure(figsize=(6, 6), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="Recall", ylabel="Precision")
    print(f"{title:24} best F  precision  recall")
    for name, (precision, recall) in curves.items():
        scores = 2 * precision * recall / np.maximum(precision + recall, 1e-9)
        best = int(scores.argmax())
        print(f"{name:24} {scores[best]:6.3f} {precision[best]:10.3f} {recall[best]:7.3f}")
        axes.plot(recall, precision, "o-", markevery=[best], label=f"{name}: F {scores[best]:.2f}")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2)
    plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(plot, dpi=130)


if __name__ == "__main__":
    main()
