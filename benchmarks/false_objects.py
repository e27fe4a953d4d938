"""What is not an object, staged over real footage: does it make foreground, or tracks?

    python benchmarks/false_objects.py [--video VIDEO --outline MASK] [--only WORD...]

Each case alters the first 100 frames, from frame 25 on, and passes them through H.264. It is scored
against the result for the clean clip. `false` is the foreground that the clean clip lacks, and
`lost` the reverse, as shares of the clean foreground; frames that the segmenter gives up as
unusable count only in `unusable`. The mask outlines frame 0. The default is the sample clip.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
from footage import SAMPLE_FRAMES, SAMPLES
from PIL import Image

import vidbw
from vidbw.frames import Frame, Size
from vidbw.imaging import dilate, gaussian, resize, to_uint8
from vidbw.outlines import Outline
from vidbw.tracking.segmentation import Segmenter, ViewChanged, learn_scene

WIDTH, START, FPS = 384, 25, 10
Change = Callable[[np.ndarray, int, np.ndarray], np.ndarray]
"""From a frame in floats, its number less `START` and its clean foreground, to the new frame."""


def blob(frame, x, y, width, height, power=1.0):
    """A soft ellipse, whose place and size are shares of the frame."""
    down, right = np.indices(frame.shape[:2]) / np.reshape(frame.shape[:2], (2, 1, 1))
    return np.exp(-((((right - x) / width) ** 2 + ((down - y) / height) ** 2) ** power))[..., None]


def pool(frame, n, _, *, size, y, gain, speed, tint=(1, 1, 1), power=1.0):
    glow = blob(frame, 1.1 - speed * n, y, *size, power) * tint
    return frame * (1 + gain * glow) + 20 * glow


def night_mode(frame, n, _, *, foliage, vignette, noise, end=99, ramp=1):
    grey = frame @ (0.4, 0.45, 0.15) + np.clip((frame[..., 1] - frame[..., 2]) * foliage, 0, 90)
    grey = grey[..., None] * (1 - vignette + 1.1 * vignette * blob(frame, 0.5, 0.6, 0.5, 0.6))
    grey += np.random.default_rng(n + START).normal(0, noise, grey.shape)
    return frame + (grey - frame) * (np.clip((n + 1) / ramp, 0, 1) if n < end else 0)


def day_mode(frame, n, people):
    return night_mode(frame, n + START, people, foliage=1.6, vignette=0.5, noise=3, end=START + 10)


def lamp(frame, n, _):
    return frame * (0.6 + 0.9 * blob(frame, 0.6, 0.4, 0.3, 0.4)) if n >= 0 else frame


def reflection(frame, n, people, *, strength, blur, is_floor):
    mirrored, alpha = np.zeros_like(frame), np.zeros(people.shape, np.float32)
    if is_floor:
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(people)[2][1:]:
            box = np.s_[top : top + height, left : left + width]
            below = np.s_[top + height : top + 2 * height, left : left + width]
            rows = len(alpha[below])
            mirrored[below], alpha[below] = frame[box][::-1][:rows], people[box][::-1][:rows]
    else:
        mirrored, alpha = frame[:, ::-1], people[:, ::-1]
    change = gaussian((mirrored - frame) * alpha[..., None], blur)
    return frame + strength * change * (1 - people[..., None]) * (n >= 0)


def damage(frame, n, _, *, kind, length, rows=(0.4, 1.0)):
    if not 0 <= n < length:
        return frame
    top, bottom = (int(share * len(frame)) // 16 * 16 for share in rows)
    frame, random = frame.copy(), np.random.default_rng(0)
    if kind == "smear":
        frame[top:bottom] = frame[top]
    elif kind == "green":
        frame[top:bottom] = (0, 135, 0)
    else:
        for _ in range(10):
            y, x = 16 * random.integers(np.array(frame.shape[:2]) // 16)
            box = np.s_[y : y + 16 * random.integers(1, 3), x : x + 16 * random.integers(1, 6)]
            shifted = np.roll(frame, (24, 40), (0, 1))[box] + random.normal(0, 30, 3)
            frame[box] = 128 if kind == "grey" else shifted
    return frame


def insect(frame, n, _, *, radius, blur, opacity):
    if n < 0 or n % 20 > 12:
        return frame
    alpha, random = np.zeros(frame.shape[:2], np.float32), np.random.default_rng(n // 20)
    path = np.r_[0.1, random.uniform(0.2, 0.8)] + random.normal((0.06, 0), 0.04, (14, 2)).cumsum(0)
    ends = (path[n % 20 : n % 20 + 2] * Size.of(frame)).astype(int).tolist()
    cv2.line(alpha, *ends, opacity, 2 * radius)
    return frame + gaussian(alpha, blur)[..., None] * (250 - frame)


def clock(frame, n, _, *, scale, weight, paper=None, edge=False):
    seconds = 20 * 3600 - 6 + (n + START) // FPS
    text = f"2027-01-04 {seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    pixels, place = to_uint8(frame), (10, len(frame) - 12)
    if paper is not None:
        pixels[-12 - int(32 * scale) : -6, 4 : int(400 * scale)] = paper
    for ink, extra in [(0, 2)] * edge + [(0 if paper else 255, 0)]:
        cv2.putText(pixels, text, place, 0, scale, (ink,) * 3, weight + extra, cv2.LINE_AA)
    return pixels


def at_dusk(change: Change) -> Change:
    return lambda frame, n, people: change(0.4 * frame, n, people)


CASES: dict[str, Change] = {
    "pool, headlights": at_dusk(partial(pool, size=(0.16, 0.1), y=0.7, gain=2.2, speed=0.04)),
    "pool, over people": at_dusk(partial(pool, size=(0.2, 0.15), y=0.4, gain=1.5, speed=0.03)),
    "pool, torch": at_dusk(partial(pool, size=(0.05, 0.05), y=0.6, gain=2, speed=0.015, power=2)),
    "pool, warm": partial(pool, size=(0.1, 0.1), y=0.5, gain=0.8, speed=0.02, tint=(1, 0.8, 0.5)),
    "night": partial(night_mode, foliage=1.6, vignette=0.55, noise=3),
    "night and back": partial(night_mode, foliage=1.6, vignette=0.55, noise=3, end=35),
    "night, plain": partial(night_mode, foliage=0, vignette=0, noise=2),
    "night, noisy": partial(night_mode, foliage=3, vignette=0.7, noise=6),
    "night, in 8 frames": partial(night_mode, foliage=1.6, vignette=0.55, noise=3, ramp=8),
    "night to day": day_mode,
    "lamp": lamp,
    "reflection, floor": partial(reflection, strength=0.3, blur=1.5, is_floor=True),
    "reflection, wet floor": partial(reflection, strength=0.5, blur=1, is_floor=True),
    "reflection, glass": partial(reflection, strength=0.2, blur=0.6, is_floor=False),
    "reflection, dark glass": partial(reflection, strength=0.35, blur=1, is_floor=False),
    "damage, smear": partial(damage, kind="smear", length=12),
    "damage, deep smear": partial(damage, kind="smear", length=25, rows=(0.15, 1)),
    "damage, green band": partial(damage, kind="green", length=25, rows=(0.7, 0.85)),
    "damage, green half": partial(damage, kind="green", length=8),
    "damage, grey blocks": partial(damage, kind="grey", length=12),
    "damage, wrong blocks": partial(damage, kind="wrong", length=25),
    "insect, faint": partial(insect, radius=5, blur=4, opacity=0.5),
    "insect, bright": at_dusk(partial(insect, radius=6, blur=3, opacity=0.9)),
    "insect, thin": at_dusk(partial(insect, radius=2, blur=1.5, opacity=0.8)),
    "clock, white": partial(clock, scale=0.5, weight=1),
    "clock, edged": partial(clock, scale=0.7, weight=2, edge=True),
    "clock, on black": partial(clock, scale=0.6, weight=2, paper=0),
    "clock, on white": partial(clock, scale=0.45, weight=1, paper=235),
}


def read(video: Path, count: int = SAMPLE_FRAMES) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(video))
    while count and (pixels := capture.read()[1]) is not None:
        count -= 1
        size = Size(WIDTH, round(WIDTH * len(pixels) / pixels.shape[1] / 2) * 2)
        yield resize(np.ascontiguousarray(pixels[..., ::-1]), size, "area")


def staged(frames: list[np.ndarray], people: np.ndarray, change: Change) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        path, options = Path(folder, "clip.mp4"), ["-crf", "20", "-threads", "1"]
        writer = imageio_ffmpeg.write_frames(
            path,
            Size.of(frames[0]),
            fps=FPS,
            quality=None,
            macro_block_size=2,
            output_params=options,
        )
        writer.send(None)
        for n, (frame, mask) in enumerate(zip(frames, people, strict=True)):
            writer.send(to_uint8(change(frame.astype(np.float32), n - START, mask.view(np.uint8))))
        writer.close()
        return list(read(path))


def segment(frames: list[np.ndarray], ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The foreground of each frame, and whether it was usable."""
    numbered = [Frame(pixels, n, n / FPS) for n, pixels in enumerate(frames)]
    segmenter = Segmenter(learn_scene([(frames[0], Outline(ids))], numbered[::2]))
    masks, cameras = zip(*map(segmenter.segment, numbered), strict=True)
    return np.array(masks), np.array([camera.is_registered for camera in cameras])


def errors(masks: np.ndarray, clean: np.ndarray) -> tuple[float, float]:
    false, lost = (
        sum((one & ~dilate(other, 2)).sum() for one, other in zip(*pair, strict=True))
        for pair in ((masks, clean), (clean, masks))
    )
    return false / clean.sum(), lost / clean.sum()


def count_tracks(frames: list[np.ndarray], ids: np.ndarray) -> int:
    tracked = vidbw.track(frames, ids, fps=FPS, trust_outlines=True)
    return len({sighting.id for frame in tracked for sighting in frame.objects})


def main(video: Path, outline: Path, words: list[str]) -> None:
    frames = list(read(video))
    with Image.open(outline) as picture:
        ids = resize(np.asarray(picture), Size.of(frames[0]), "nearest").astype(np.int32)
    clean, _ = segment(frames, ids)
    print(f"{'clean':24} {count_tracks(frames, ids):3} tracks")
    for name, change in CASES.items():
        if words and not any(word in name for word in words):
            continue
        altered = staged(frames, clean, change)
        try:
            masks, usable = segment(altered, ids)
            tracks = count_tracks(altered, ids)
        except ViewChanged as error:
            print(f"{name:24} {error}")
            continue
        false, lost = errors(masks[usable], clean[usable])
        figures = f"false {false:6.1%}  lost {lost:6.1%}  unusable {(~usable).sum():2}"
        print(f"{name:24} {tracks:3} tracks  {figures}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--video", type=Path, default=SAMPLES / "pets.mp4")
    parser.add_argument("--outline", type=Path, default=SAMPLES / "pets-outline.png")
    parser.add_argument("--only", nargs="+", default=[], help="cases with one of these words")
    arguments = parser.parse_args()
    main(arguments.video, arguments.outline, arguments.only)
