"""A thing's coarse mask, and how SAM is asked for one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Doubles, Floats, Mask, Pixels, Size
from vidbw.imaging import area_opening, dilate, gaussian
from vidbw.networks.sam import Sam
from vidbw.subjects.tuning import TUNING


@dataclass(frozen=True, eq=False)
class Thing:
    """One mask. Boxes, (left, top, right, bottom), and points are in shares of the picture."""

    logits: Floats
    quality: float
    """SAM's estimate of the mask's IoU."""

    @cached_property
    def mask(self) -> Mask:
        return self.logits > 0

    @cached_property
    def area(self) -> int:
        return int(self.mask.sum())

    @cached_property
    def box(self) -> Doubles:
        return box_of(self.mask)

    @cached_property
    def soundness(self) -> float:
        """Its quality, less a penalty for cells that the network is in two minds about."""
        sure, possible = ((self.logits > sign * TUNING.doubt_logit).sum() for sign in (1, -1))
        return float(self.quality - TUNING.doubt_weight * (1 - sure / max(possible, 1)))

    def holds(self, point: Doubles) -> bool:
        """Return whether a point lies on the thing."""
        return self.logit_at(point) > 0

    def logit_at(self, point: Doubles) -> float:
        """Return how surely a point lies on the thing."""
        size = Size.of(self.logits)
        column, row = np.minimum(point * size, np.subtract(size, 1)).astype(int)
        return float(self.logits[row, column])

    def touches(self, mask: Mask) -> bool:
        """Return whether the thing overlaps `mask`, or lies next to it."""
        return bool((dilate(self.mask, 1) & mask).any())

    def share_in(self, mask: Mask) -> float:
        """Return the share of the thing that `mask` covers."""
        return int((self.mask & mask).sum()) / max(self.area, 1)


class Outliner:
    """One picture, encoded once, in which SAM then outlines things quickly."""

    def __init__(self, sam: Sam, pixels: Pixels, side: int) -> None:
        self._sam, self._encoding = sam, sam.encode(pixels, side)
        self.size = Size(side // 4, side // 4)

    def readings(
        self, point: Doubles | None = None, box: Doubles | None = None, *, is_firm: bool = False
    ) -> list[Thing]:
        """Return each thing that a point or a box may mean, such as a shirt and its wearer.

        A prompt that `is_firm` adds that the box's upper corners are background.
        """
        points = [] if point is None else [point.tolist()]
        corners, outside = None, []
        if box is not None:
            # From a box that lies on the picture's rim, SAM tends to outline the background.
            inset = TUNING.rim_inset * (box[2:] - box[:2])
            corners = np.clip(box, [*inset, 0, 0], [1, 1, 1 - inset[0], 1]).tolist()
            outside = [corners[:2], corners[2:0:-1]] if is_firm else []
        masks = self._sam.decode(self._encoding, points, corners, outside)
        limit = TUNING.logit_limit
        return list(map(Thing, masks.logits.clip(-limit, limit), masks.quality.tolist()))

    def in_drawn_box(self, box: Doubles) -> Thing:
        """Return the thing in a box that a person drew, perhaps with room to spare."""
        inwards = np.concatenate([box[2:] - box[:2], box[:2] - box[2:]])
        things, scores = [], []
        for slack in TUNING.slacks:
            thing = self.in_box(inner := box + slack * inwards)
            fit = box_overlap(thing.box, inner)
            things.append(thing)
            scores.append(thing.soundness + fit - TUNING.slack_cost * slack)
        return blend(things, scores)

    def in_box(self, box: Doubles, attention: Floats | None = None) -> Thing:
        """Return the thing that best fills a box, its middle above all, and draws `attention`."""
        rows, columns = (
            ((np.arange(side) + 0.5) / side - (start + end) / 2) / ((end - start) / 2)
            for side, start, end in zip(self.size.shape, box[1::-1], box[:1:-1], strict=True)
        )
        focus = np.outer((1 - rows**2).clip(1e-9), (1 - columns**2).clip(1e-9))
        if attention is not None:
            focus *= attention
        focus /= focus.sum()

        def score(thing: Thing) -> float:
            held = TUNING.focus_weight * float(focus[thing.mask].sum())
            return thing.soundness + box_overlap(thing.box, box) + held

        readings = self.readings(box=box)
        if max(readings, key=score).soundness < TUNING.sure_soundness:
            readings += self.readings(_peak(gaussian(focus, 2)), box, is_firm=True)
        return blend(readings, [score(it) for it in readings])


def _peak(image: NDArray[Any]) -> Doubles:
    return (np.array(np.unravel_index(image.argmax(), image.shape))[::-1] + 0.5) / Size.of(image)


def blend(things: list[Thing], scores: list[float]) -> Thing:
    """Return the mean of those that score best. A near tie then does not flip the result."""
    weights = np.exp((np.array(scores) - max(scores)) / TUNING.choice_softness)
    logits = np.average([it.logits for it in things], axis=0, weights=weights)
    quality = np.average([it.quality for it in things], weights=weights)
    return Thing(logits.astype(np.float32), float(quality))


def union(things: list[Thing]) -> Mask:
    """Return the cells that any of some things cover."""
    return np.asarray(np.any([it.mask for it in things], axis=0))


def box_of(mask: Mask) -> Doubles:
    """Return a mask's box, without the specks that SAM leaves far from a thing."""
    left, top, width, height = cv2.boundingRect(
        area_opening(mask, 0.02 * mask.sum()).view(np.uint8)
    )
    return np.asarray(np.divide([left, top, left + width, top + height], Size.of(mask) * 2))


def innermost(mask: Mask) -> Doubles:
    """Return the point of a mask that is farthest from its border."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return _peak(depth)


def overlap(first: Mask, second: Mask) -> float:
    """Return the IoU of two masks."""
    return int((first & second).sum()) / max(int((first | second).sum()), 1)


def box_overlap(first: Doubles, second: Doubles) -> float:
    """Return the IoU of two boxes."""
    sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    common = sides.clip(0).prod()
    either = np.prod(first[2:] - first[:2]) + np.prod(second[2:] - second[:2]) - common
    return float(common / either) if common else 0.0
