"""The speed of contours, as ratios of CPU time to a peer's on one thread.

    python benchmarks/contours.py [BSDS_FOLDER]

BSDS_FOLDER holds BSDS500's images/ and groundTruth/. Without it the sample photograph is timed,
and the model of 200 examples is left out.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from skimage.feature import canny

import vidbw
from vidbw.contouring.patches import kernels, patches_of
from vidbw.contouring.patterns import GREYS, match_patterns, steps
from vidbw.imaging import as_grey
from vidbw.io.stills import read_still


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bsds", type=Path, nargs="?")
    bsds = parser.parse_args().bsds
    cv2.setNumThreads(1)
    if bsds:
        photos = [read_still(path) for path in sorted((bsds / "images/val").glob("*.jpg"))[::5]]
        pairs = [bsds_pair(path) for path in sorted((bsds / "images/train").glob("*.jpg"))[:200]]
    else:
        photos = [read_still(Path(__file__).parents[1] / "samples/astronaut.jpg")] * 20
        pairs = [(photos[0], vidbw.contours(photos[0]))]

    vidbw.learn_contours(pairs[:1])  # Loads the compiled code.
    for count in sorted({0, 1, len(pairs)}):
        learning, model = timed(vidbw.learn_contours, pairs[:count])
        ours, theirs = np.median([beside_canny(photo, model) for photo in photos], axis=0)
        print(
            f"{count:3} examples: {1000 * ours:.1f} ms a picture, {ours / theirs:.1f} times "
            f"Canny's; learning {learning:.2f} s, or {learning / ours:.0f} pictures"
        )

    patches = patches_of(as_grey(photos[0]), 5).reshape(-1, 5, 5)
    match_patterns(patches[:1])
    (ours, found), (theirs, expected) = timed(match_patterns, patches), timed(by_numpy, patches)
    assert np.array_equal(found, expected)
    print(
        f"14 patterns on every pixel: {1000 * ours:.0f} ms, {theirs / ours:.0f} times faster than "
        f"NumPy's distance matrices ({theirs:.2f} s), with the same labels"
    )


def bsds_pair(photo):
    people = loadmat(photo.parents[2] / "groundTruth/train" / f"{photo.stem}.mat")["groundTruth"][0]
    share = np.mean([person["Boundaries"][0, 0] > 0 for person in people], axis=0)
    return read_still(photo), (255 * share).astype(np.uint8)


def beside_canny(photo, model):
    ours, _ = timed(vidbw.contours, photo, model)
    theirs, _ = timed(canny, as_grey(photo), 2)
    return ours, theirs


def by_numpy(patches):
    """Equation 1 as a distance matrix for each pattern and kernel, by BLAS in float32."""
    queries = patches.reshape(len(patches), -1).astype(np.float32)
    shapes, contour = steps(5)
    least = np.full((len(GREYS), len(queries)), np.inf, np.float32)
    found = np.zeros(least.shape, bool)
    order = np.argsort(contour, kind="stable")  # Ties go to the first: no contour.
    for kernel in kernels(5).astype(np.float32):
        own = queries**2 @ kernel
        for level, (ground, shape) in enumerate(GREYS):
            pattern = np.where(shapes[order], shape, ground).astype(np.float32)
            distances = own[:, None] - queries @ (2 * kernel * pattern).T + pattern**2 @ kernel
            best = distances.argmin(axis=1)
            distance, label = distances[np.arange(len(best)), best], contour[order][best]
            wins = (distance < least[level]) | ((distance == least[level]) & ~label)
            least[level, wins], found[level, wins] = distance[wins], label[wins]
    return found


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


if __name__ == "__main__":
    main()
