"""Find which frame was outlined, when the user did not say."""

import math
from collections.abc import Sequence
from contextlib import closing

import cv2
import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.io.source import Source

_COMPARED_PIXELS = 150_000
_UNLIKE = 32
"""A larger difference counts no more, so that a marker's lines cost the same on every frame."""
_NEARBY = 10
_LOOK_ON = 60
"""Frames to read past a clear match, before the search ends early."""


def frames_showing(pictures: Sequence[Pixels], source: Source) -> list[int | None]:
    """The frame that each picture shows, perhaps drawn on or recompressed; None for no frame."""
    stride = math.ceil(math.sqrt(source.size[0] * source.size[1] / _COMPARED_PIXELS))
    size = (max(1, source.size[0] // stride), max(1, source.size[1] // stride))

    def thinned(pixels: Pixels) -> np.ndarray:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)

    wanted, searches = list(map(thinned, pictures)), [_Search() for _ in pictures]
    with closing(source.frames(0)) as frames:
        for frame in frames:
            seen = thinned(frame.pixels)
            for picture, search in zip(wanted, searches, strict=True):
                # Players and editors shift the tones of the frames that they save.
                shift = np.subtract(cv2.mean(picture), cv2.mean(seen)).clip(-_UNLIKE, _UNLIKE)
                change = cv2.absdiff(picture, cv2.add(seen, shift))
                _, change = cv2.threshold(change, _UNLIKE, 0, cv2.THRESH_TRUNC)
                search.add(frame.number, cv2.norm(change, cv2.NORM_L2SQR) / change.size)
            if all(search.is_settled(0.3) for search in searches):
                break
    return [search.frame if search.cost < (_UNLIKE / 2) ** 2 else None for search in searches]


def frame_fitting(mask: Mask, source: Source) -> int | None:
    """The frame whose edges follow a mask's border, or None if none stands out."""
    misfit, search, costs = _Misfit(mask), _Search(), []
    with closing(source.frames(0)) as frames:
        for frame in frames:
            costs.append(misfit(frame.pixels))
            search.add(frame.number, costs[-1])
            # The first frame is what most people outline.
            if search.frame == 0 and search.is_settled(0.7):
                return 0
    if search.cost < 0.8 * np.median(costs or [0]):
        return search.frame
    # People who hardly move fit every frame, and the first will do.
    return 0 if costs and costs[0] < min(1.1 * search.cost, 1 / 20) else None


def frame_meant(named: int, mask: Mask, source: Source) -> int:
    """The frame that a mask is named after, unless another fits it clearly better.

    Some programs number frames from 1, and some number only the frames that they save.
    """
    misfit = _Misfit(mask)
    costs = {f.number: misfit(f.pixels) for f in source.frames(max(0, named - 1), named + 1)}
    if named not in costs:
        return named
    near = named - 1 if costs.get(named - 1, math.inf) < 0.9 * costs[named] else named
    if costs[near] < 0.6 * np.median([misfit(frame.pixels) for frame in source.sample(5)]):
        return near
    if (best := frame_fitting(mask, source)) is None:
        return near
    (frame,) = source.frames(best, best + 1)
    return best if misfit(frame.pixels) < 0.6 * costs[near] else near


class _Misfit:
    """How little contrast a picture has across a mask's border."""

    def __init__(self, mask: Mask) -> None:
        blurred = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5)
        border = np.argwhere(mask > cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)))
        inwards = np.stack([slope[*border.T] for slope in np.gradient(blurred)], axis=1)
        inwards *= max(1.0, min(mask.shape) / 576) / np.maximum(np.hypot(*inwards.T), 1e-6)[:, None]
        self._inner, self._outer = (
            np.rint(border + steps * inwards).astype(int).clip(0, np.subtract(mask.shape, 1)).T
            for steps in (1.5, -2.5)
        )

    def __call__(self, pixels: Pixels) -> float:
        contrast = np.abs(pixels[*self._inner].astype(int) - pixels[*self._outer]).max(axis=1)
        return float(1 / (np.minimum(contrast, 2 * _UNLIKE).sum() / max(len(contrast), 1) + 1))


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
