"""Judge the default look beside XDoG and the paper.

Usage: python benchmarks/looks.py flicker VIDEO...      steadiness over the first 60 frames
       python benchmarks/looks.py salience BSDS_FOLDER  borders against people's, on 40 of val
       python benchmarks/looks.py portraits FOLDER      NPRportrait: NAME.jpg, and parts in NAME.png
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from peers import published_base_plus_detail, xdog
from PIL import Image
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


SKIN, EYES, NOSE, HAIR, BROWS, LIPS, TEETH, MOUTH = 1, 3, 4, 6, 7, 9, 10, 11
TINTS = (0.55, 0.8, 1), (0.6, 1, 0.65), (1, 0.55, 0.95), (1, 0.7, 0.35)


def portraits(folder: Path) -> None:
    """Every third portrait was kept out of the search. Copies are judged as the original."""
    tones, sound = [], {"as taken": [], "grey": [], "tinted": [], "backlit": []}
    for n, path in enumerate(sorted(folder.glob("*.jpg"))):
        photo, parts = read_still(path), np.asarray(Image.open(path.with_suffix(".png")))
        grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
        person = cv2.GaussianBlur(np.float32(parts > 0), None, 1.5)[..., None]
        backlit = person * (photo / 2 + 6) + (1 - person) * (170 + photo / 3)
        tone, is_sound = portrait_judge(grey, parts)
        tones.append(tone)
        for rows, copy in zip(
            sound.values(), (photo, grey, photo * TINTS[n % 4], backlit), strict=True
        ):
            rows.append(is_sound(vidbw.stylize(np.uint8(copy)) < 128))
    darkest = np.argsort(tones)[: len(tones) // 3]
    for name, rows in sound.items():
        shares = np.mean(rows), np.mean(np.take(rows, darkest)), np.mean(rows[::3])
        print(
            "{}: {:.0%} sound, {:.0%} of the darkest third, {:.0%} held out".format(name, *shares)
        )


def portrait_judge(grey, parts):
    """The skin's tone, and a test of ink: few blots on lit skin, features drawn, dark hair ink."""
    left, top, *sides = cv2.boundingRect(np.uint8(np.isin(parts, (EYES, BROWS, NOSE, LIPS))))
    size = max(sides)
    rows, columns = np.indices(parts.shape)
    skin = np.isin(parts, (SKIN, NOSE)) & (
        abs(columns - left - sides[0] / 2) < sides[0] / 2 + size / 8
    )
    skin &= (rows >= top - size / 4) & (rows < top + sides[1] + size / 6)
    tone = np.median(grey[skin])
    lit = skin & (ndimage.gaussian_filter(grey, size / 60) > 0.6 * tone)
    eyes, count = ndimage.label(parts == EYES, np.ones((3, 3)))
    two = sorted((eyes == n + 1 for n in range(count)), key=np.sum)[-2:]
    gaps = [
        ndimage.distance_transform_edt(~it) for it in (*two, np.isin(parts, (LIPS, TEETH, MOUTH)))
    ]
    hair = parts == HAIR
    has_dark_hair = hair.mean() > 0.02 and np.median(grey[hair]) < 0.45 * tone

    def is_sound(ink):
        cores = ndimage.distance_transform_edt(ink) > size / 30
        blots = cores.any() & (ndimage.distance_transform_edt(~cores) <= size / 30)
        for gap in gaps:
            around = lit & (gap > size / 60) & (gap <= size / 10)
            is_lost = around.sum() >= 50 and blots[around].mean() >= 0.5
            if is_lost or ink[gap <= size / 60].mean() <= 0.06:
                return False
        return blots[lit].mean() <= 0.1 and not (has_dark_hair and ink[hair].mean() < 0.6)

    return tone, is_sound


if __name__ == "__main__":
    benchmarks = {"flicker": flicker, "salience": salience, "portraits": portraits}
    if len(sys.argv) < 3 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        benchmarks[sys.argv[1]](Path(name))
