"""Judge the default look beside XDoG and the paper.

Usage: python benchmarks/looks.py flicker VIDEO...      steadiness over the first 60 frames
       python benchmarks/looks.py salience BSDS_FOLDER  borders against people's, on 40 of val
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from peers import published_base_plus_detail, xdog
from scipy import io, ndimage

import vidbw
from vidbw.io.sources import open_source
from vidbw.io.stills import read_still


def flicker(path: Path) -> None:
    """A flip is a change of colour at a scene point whose neighbourhood has not changed."""
    frames = [frame.pixels for frame in open_source(path).frames(0, 60)]
    greys = np.array([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames])
    steady, alone = (np.array(list(vidbw.stylize(frames, temporal=t))) > 127 for t in (1, 0))
    peer = [xdog(grey) for grey in greys]
    flips = []
    for n in range(1, len(frames)):
        origin, moves, unchanged = follow(greys[n - 1], greys[n])
        if unchanged.mean() >= 0.5:  # Less is a cut.
            flips.append(
                [
                    flipped(*p[n - 1 : n + 1], origin, moves)[unchanged].mean()
                    for p in (steady, peer)
                ]
            )
    ours, theirs = np.transpose(flips)
    agrees, changing = (steady == alone)[1:], np.abs(np.diff(np.int16(greys), axis=0)) > 20
    print(
        f"{path.name}: {theirs.mean() / ours.mean():.1f} times steadier than XDoG, "
        f"worst frame {ours.max():.2%}; same as frames alone {agrees.mean():.3f}, "
        f"on moving pixels {agrees[changing].mean():.3f}"
    )


def follow(before, now):
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(now, before, None)
    moves = np.linalg.norm(flow, axis=2) >= 0.5
    flow[~moves] = 0
    origin = np.float32(flow + np.stack(np.meshgrid(*map(np.arange, now.shape[::-1])), axis=2))
    mismatch = cv2.absdiff(now, cv2.remap(before, origin, None, cv2.INTER_LINEAR))
    return origin, moves, cv2.blur(mismatch, (7, 7)) < 5


def flipped(before, now, origin, moves):
    """A moving point may take its colour from any pixel next to where it came from."""
    was = cv2.remap(np.uint8(before), origin, None, cv2.INTER_NEAREST) > 0
    mixed = ndimage.maximum_filter(was, 3) != ndimage.minimum_filter(was, 3)
    return (was != now) & ~(moves & mixed)


def salience(bsds: Path) -> None:
    """Borders count as found within 0.75% of the diagonal. Tone is a correlation with the grey."""
    scores = {"vidbw": [], "paper": [], "XDoG": []}
    for path in sorted(bsds.glob("images/val/*.jpg"))[:40]:
        photo = read_still(path)
        grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
        truth = io.loadmat(bsds / f"groundTruth/val/{path.stem}.mat", simplify_cells=True)
        drawings = [person["Boundaries"] > 0 for person in truth["groundTruth"]]
        reach = 0.0075 * np.linalg.norm(grey.shape)
        near_drawn = ndimage.distance_transform_edt(~np.any(drawings, axis=0)) <= reach
        results = vidbw.stylize(photo) > 127, published_base_plus_detail(grey), xdog(grey)
        for rows, paper in zip(scores.values(), results, strict=True):
            borders = cv2.Canny(np.uint8(paper) * 255, 50, 150) > 0
            near_border = ndimage.distance_transform_edt(~borders) <= reach
            found = np.mean([near_border[drawing].mean() for drawing in drawings])
            tone = np.corrcoef(ndimage.gaussian_filter(paper * 1.0, 3).flat, grey.flat)[0, 1]
            rows.append((near_drawn[borders].mean(), found, tone))
    for name, rows in scores.items():
        precision, recall, tone = np.nan_to_num(rows).mean(axis=0)
        print(f"{name}: F {2 / (1 / precision + 1 / recall):.3f}, tone {tone:.3f}")


if __name__ == "__main__":
    benchmarks = {"flicker": flicker, "salience": salience}
    if len(sys.argv) < 3 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        benchmarks[sys.argv[1]](Path(name))
