"""Look for a picture, or for what a mask outlines, in the footage."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing

import cv2
import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.io.source import Source
from vidbw.tracking.outline_fit import POOR, Fit, OutlineFit

_COMPARED_PIXELS = 150_000
_UNLIKE = 32
"""A larger difference counts no more, so that a marker's lines cost the same on every frame."""
_SAME_VIEW, _SAME_PEOPLE = (_UNLIKE / 2) ** 2, (_UNLIKE * 2 / 3) ** 2
"""Mean squared differences: over the picture, and under its outlines, where JPEG does worse."""
_NEARBY = 10
_LOOK_ON = 60
"""Frames to read past a clear match, before the search ends early."""


def frames_showing(
    pictures: Iterable[tuple[int, Pixels, Mask | None]], source: Source
) -> dict[int, int | None]:
    """The frame that each picture shows, perhaps drawn on or recompressed; None for no frame.

    Each comes with its key, and with where its people are. Another recording by the same camera
    differs only there.
    """
    wanted = {
        key: (_thinned(picture), None if people is None else _thinned(people.view(np.uint8)))
        for key, picture, people in pictures
    }
    searches = {key: _Search() for key in wanted}
    among_people = dict.fromkeys(wanted, 0.0)
    with closing(source.frames(0, None if wanted else 0)) as frames:
        for frame in frames:
            seen = _thinned(frame.pixels)
            for key, (picture, people) in wanted.items():
                searches[key].add(frame.number, _difference(picture, seen))
                if people is not None and searches[key].frame == frame.number:
                    among_people[key] = _difference(picture, seen, people)
            if all(search.is_settled(0.3) for search in searches.values()):
                break
    return {
        key: search.frame if search.cost < _SAME_VIEW and among_people[key] < _SAME_PEOPLE else None
        for key, search in searches.items()
    }


def other_frame_shown(picture: Pixels, people: Mask, number: int, source: Source) -> int | None:
    """The frame that a picture shows, if that is plainly not the one of this number."""
    small, within = _thinned(picture), _thinned(people.view(np.uint8))

    def differences(start: int, end: int) -> dict[int, float]:
        frames = source.frames(start, end)
        return {
            frame.number: _difference(small, _thinned(frame.pixels), within) for frame in frames
        }

    costs = differences(number - 1, number + 2)
    if min(costs.values(), default=0) > _SAME_PEOPLE / 4:
        shown = frames_showing([(0, picture, people)], source)[0]
        costs |= {} if shown is None else differences(shown, shown + 1)
    best = min(costs, key=costs.__getitem__, default=number)
    return best if costs.get(number, 0) > max(3 * costs.get(best, 0), _SAME_PEOPLE / 4) else None


def likest_pictures(
    pictures: Iterable[tuple[int, Pixels]], numbers: Sequence[int], source: Source
) -> list[int]:
    """The keys of the pictures that are most like each of these frames."""
    seen = [_thinned(frame.pixels) for n in numbers for frame in source.frames(n, n + 1)]
    small = ((key, _thinned(picture)) for key, picture in pictures)
    costs = {key: [_difference(picture, each) for each in seen] for key, picture in small}
    keys = list(costs)
    return sorted({keys[row] for row in np.argmin([*costs.values()], axis=0)}) if keys else []


def frame_fitting(mask: Mask, source: Source) -> int | None:
    """The frame whose edges follow a mask's border, or None if none stands out."""
    measure, search, costs = OutlineFit(mask), _Search(), []
    first = best = Fit(0, 0)
    with closing(source.frames(0)) as frames:
        for frame in frames:
            fit = measure.of(frame.pixels)
            costs.append(1 / (fit.contrast + 1))
            search.add(frame.number, costs[-1])
            first = fit if frame.number == 0 else first
            best = fit if frame.number == search.frame else best
            # The first frame is what most people outline.
            if search.frame == 0 and search.is_settled(0.7):
                break
    if search.cost < 0.8 * np.median(costs or [0]) or search.is_settled(0.7):
        return search.frame if best.score > POOR else None
    # People who hardly move fit every frame, and the first will do.
    is_first = first.score > POOR and costs[0] < min(1.1 * search.cost, 1 / 20)
    return 0 if is_first else None


def _thinned(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    stride = math.ceil(math.sqrt(width * height / _COMPARED_PIXELS))
    size = (max(1, width // stride), max(1, height // stride))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST))


def _difference(picture: Pixels, seen: Pixels, within: Pixels | None = None) -> float:
    # Players and editors shift the tones of the frames that they save.
    shift = np.subtract(cv2.mean(picture), cv2.mean(seen)).clip(-_UNLIKE, _UNLIKE)
    change = cv2.absdiff(picture, cv2.add(seen, shift))
    _, change = cv2.threshold(change, _UNLIKE, 0, cv2.THRESH_TRUNC)
    count = change.size if within is None else 3 * cv2.countNonZero(within)
    return cv2.norm(change, cv2.NORM_L2SQR, mask=within) / max(count, 1)


class _Search:
    """The frame that costs least so far, and how far it stands out from its rivals."""

    def __init__(self) -> None:
        self.frame, self.cost = 0, math.inf
        self._latest, self._rival = 0, math.inf

    def add(self, frame: int, cost: float) -> None:
        if frame - self.frame > _NEARBY:
            self._rival = min(self._rival, max(cost, self.cost))
        if cost < self.cost:
            self.frame, self.cost = frame, cost
        self._latest = frame

    def is_settled(self, share: float) -> bool:
        return self._latest - self.frame >= _LOOK_ON and self.cost <= share * self._rival
