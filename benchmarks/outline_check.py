"""How often the check of outlines refuses a right frame, and lets a wrong one pass.

Usage: python benchmarks/outline_check.py [--grey] SEQUENCE...

A sequence is a folder with video.mp4 and truth/, a mask for each frame in which 255 is the object.
Masks of eight frames are redrawn as people draw them, and given for their own frame and for others.
A frame counts as wrong where its own objects cover under half of the mask's.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import vidbw
from vidbw.sources import MemorySource
from vidbw.tracking.outline_check import check_outlines, fits_around, refuse_background

OFFSETS = (-150, -10, -1, 1, 3, 40)


def redrawn(mask, random):
    borders = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    polygons, boxes = np.zeros_like(mask), np.zeros_like(mask)
    for border in borders:
        left, top, width, height = cv2.boundingRect(border)
        size = (width * height) ** 0.5
        corners = cv2.approxPolyDP(border, 0.06 * size, True)
        corners = corners + random.normal(0, 0.03 * size, corners.shape)
        cv2.fillPoly(polygons, [corners.round().astype(np.int32)], 1)
        boxes[top : top + height, left : left + width] = 1
    loose = cv2.dilate(mask, np.ones((7, 7), np.uint8))
    return {"exact": mask, "loose": loose, "rough": polygons, "boxes": boxes}


def verdict(mask, number, frames):
    outline = vidbw.Outline(mask.astype(np.int32), number)
    try:
        doubts = check_outlines(
            [outline], fits_around([outline], source := MemorySource(frames, 25))
        )
        refuse_background([(frames[number].pixels, outline)], source)
    except vidbw.VidbwError:
        return "refused"
    return "warned" if doubts else "passed"


def main():
    counts, random = Counter(), np.random.default_rng(0)
    for folder in (Path(word) for word in sys.argv[1:] if word != "--grey"):
        frames = list(vidbw.open_source(folder / "video.mp4").frames())
        if "--grey" in sys.argv:
            frames = [replace(f, pixels=cv2.cvtColor(f.pixels, cv2.COLOR_RGB2GRAY)) for f in frames]
        files = sorted((folder / "truth").iterdir())[: len(frames)]
        truths = [np.uint8(np.array(Image.open(file).convert("L")) == 255) for file in files]
        peopled = [number for number, truth in enumerate(truths) if truth.sum() > 150]
        for number in random.choice(peopled, 8, replace=False).tolist():
            own = truths[number]
            others = [number + offset for offset in OFFSETS if 0 <= number + offset < len(truths)]
            wrong = [other for other in others if (own & truths[other]).sum() < own.sum() / 2]
            for kind, mask in redrawn(own, random).items():
                counts[kind, "right", verdict(mask, number, frames)] += 1
                counts.update((kind, "wrong", verdict(mask, other, frames)) for other in wrong)
    for kind, frame in dict.fromkeys(key[:2] for key in sorted(counts)):
        told = (f"{counts[kind, frame, it]:4} {it}" for it in ("passed", "warned", "refused"))
        print(f"{kind:6} {frame} frame:", *told)


if __name__ == "__main__":
    main()
