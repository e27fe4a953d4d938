"""Find the frame that an image shows, or that a mask outlines."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing

import cv2
import numpy as np

from vidbw.frames import Mask, Pixels, Size
from vidbw.imaging import resize
from vidbw.io.annotations.tuning import TUNING
from vidbw.io.file_source import FileSource
from vidbw.tracking.outline_check import Fit, OutlineFit
from vidbw.tracking.tuning import OUTLINE_CHECK


def find_images(
    images: Iterable[tuple[int, Pixels, Mask | None]], source: FileSource
) -> dict[int, int | None]:
    """Return the frame that each image shows, perhaps drawn on or recompressed; None for no frame.

    Each comes with its key, and with a mask of its objects. Another recording by the same camera
    differs only there.
    """
    wanted = {
        key: (_subsampled(image), None if objects is None else _subsampled(objects.view(np.uint8)))
        for key, image, objects in images
    }
    matches = {key: _BestMatch() for key in wanted}
    objects_mse = dict.fromkeys(wanted, 0.0)
    with closing(source.frames(0, None if wanted else 0)) as frames:
        for frame in frames:
            seen = _subsampled(frame.pixels)
            for key, (image, objects) in wanted.items():
                if matches[key].add(frame.number, _mse(image, seen)) and objects is not None:
                    objects_mse[key] = _mse(image, seen, objects)
            if all(match.is_clear(TUNING.image_match_ratio) for match in matches.values()):
                break
    view, under = TUNING.same_view_mse, TUNING.same_objects_mse
    return {
        key: match.frame if match.cost < view and objects_mse[key] < under else None
        for key, match in matches.items()
    }


def find_image(image: Pixels, source: FileSource, objects: Mask | None = None) -> int | None:
    """Return what `find_images` does, for one image."""
    return find_images([(0, image, objects)], source)[0]


def other_frame_shown(image: Pixels, objects: Mask, number: int, source: FileSource) -> int | None:
    """Return the frame that an image shows, if that is plainly not the one of this number."""
    small, within = _subsampled(image), _subsampled(objects.view(np.uint8))
    tolerance = TUNING.same_objects_mse / 4

    def errors(start: int, end: int) -> dict[int, float]:
        return {
            f.number: _mse(small, _subsampled(f.pixels), within) for f in source.frames(start, end)
        }

    costs = errors(number - 1, number + 2)
    if min(costs.values(), default=0) > tolerance:
        shown = find_image(image, source, objects)
        costs |= {} if shown is None else errors(shown, shown + 1)
    best = min(costs, key=costs.__getitem__, default=number)
    return best if costs.get(number, 0) > max(3 * costs.get(best, 0), tolerance) else None


def nearest_images(
    images: Iterable[tuple[int, Pixels]], numbers: Sequence[int], source: FileSource
) -> list[int]:
    """Return the keys of the images that are most like each of these frames."""
    seen = [_subsampled(frame.pixels) for n in numbers for frame in source.frames(n, n + 1)]
    small = ((key, _subsampled(image)) for key, image in images)
    costs = {key: [_mse(image, each) for each in seen] for key, image in small}
    keys = list(costs)
    return sorted({keys[row] for row in np.argmin([*costs.values()], axis=0)}) if keys else []


def find_mask(mask: Mask, source: FileSource) -> int | None:
    """Return the frame whose edges follow a mask's border, or None if none stands out."""
    measure, match, costs = OutlineFit(mask), _BestMatch(), []
    first = best = Fit(0, 0)
    with closing(source.frames(0)) as frames:
        for frame in frames:
            fit = measure.of(frame.pixels)
            costs.append(1 / (fit.contrast + 1))
            best = fit if match.add(frame.number, costs[-1]) else best
            first = fit if frame.number == 0 else first
            # The first frame is what most people outline.
            if match.frame == 0 and match.is_clear(TUNING.mask_match_ratio):
                break
    if match.cost < 0.8 * np.median(costs or [0]) or match.is_clear(TUNING.mask_match_ratio):
        return match.frame if best.score > OUTLINE_CHECK.poor else None
    # People who hardly move fit every frame, and the first will do.
    is_first = first.score > OUTLINE_CHECK.poor and costs[0] < min(1.1 * match.cost, 1 / 20)
    return 0 if is_first else None


def _subsampled(pixels: Pixels) -> Pixels:
    size = Size.of(pixels)
    stride = math.ceil(math.sqrt(size.area / TUNING.compared_pixels))
    return resize(pixels, Size(*(max(1, side // stride) for side in size)), "nearest")


def _mse(image: Pixels, seen: Pixels, within: Pixels | None = None) -> float:
    """The mean of the squared differences, each truncated, once the mean tones are matched."""
    limit = TUNING.max_difference
    # Players and editors shift the tones of the frames that they save.
    shift = np.subtract(cv2.mean(image), cv2.mean(seen)).clip(-limit, limit)
    change = cv2.absdiff(image, cv2.add(seen, shift))
    _, change = cv2.threshold(change, limit, 0, cv2.THRESH_TRUNC)
    count = change.size if within is None else 3 * cv2.countNonZero(within)
    return cv2.norm(change, cv2.NORM_L2SQR, mask=within) / max(count, 1)


class _BestMatch:
    """The frame that costs least so far, with the runner-up's cost for a ratio test."""

    def __init__(self) -> None:
        self.frame, self.cost = 0, math.inf
        self._latest, self._runner_up = 0, math.inf

    def add(self, frame: int, cost: float) -> bool:
        """Take the next frame's cost, and return whether it is the lowest so far."""
        if frame - self.frame > TUNING.neighbour_frames:
            self._runner_up = min(self._runner_up, max(cost, self.cost))
        if cost < self.cost:
            self.frame, self.cost = frame, cost
        self._latest = frame
        return frame == self.frame

    def is_clear(self, ratio: float) -> bool:
        has_looked_on = self._latest - self.frame >= TUNING.look_ahead_frames
        return has_looked_on and self.cost <= ratio * self._runner_up
