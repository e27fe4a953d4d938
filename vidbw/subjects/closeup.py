"""A second look at the chosen things, in a crop round them, where SAM sees more of their border."""

from typing import NamedTuple

import cv2
import numpy as np

from vidbw.frames import Doubles, Floats, Pixels, Size
from vidbw.imaging import Roi
from vidbw.networks.sam import Sam
from vidbw.runtime import return_freed_memory
from vidbw.subjects import borders
from vidbw.subjects.things import Outliner, Thing, blend, overlap
from vidbw.subjects.tuning import TUNING


class Choice(NamedTuple):
    """A piece of the subject."""

    thing: Thing
    drawn: Doubles | None = None
    """The user's box, if it came from one."""

    @property
    def box(self) -> Doubles:
        return self.thing.box if self.drawn is None else self.drawn


def outline_closely(sam: Sam, pixels: Pixels, choices: list[Choice]) -> Pixels:
    """Return how much of each pixel the choices cover, from 0 to 255."""
    size = Size.of(pixels)
    covered = np.zeros(size.shape, np.uint8)
    boxes = np.array([choice.box for choice in choices])
    for group in group_for_crops(boxes, size, TUNING.most_crops):
        rows, columns = crop = crop_round(boxes[group], size)
        frame = np.divide([columns.start, rows.start, columns.stop, rows.stop], size * 2)
        outliner = Outliner(sam, pixels[crop], TUNING.fine_side)
        logits = np.max([_logits(outliner, frame, choices[index]) for index in group], axis=0)
        return_freed_memory()  # The networks leave 0.4 GB of gaps, too small for a large picture.
        found = borders.coverage(borders.tidied(logits), pixels[crop])
        covered[crop] = np.maximum(covered[crop], found)
    return covered


def group_for_crops(boxes: Doubles, size: Size, most: int) -> list[list[int]]:
    """Return the rows of `boxes`, which are in shares of the picture, for up to `most` crops.

    A crop is slow, so things share one, unless that would leave them small in it.
    """

    def area(group: list[int]) -> int:
        rows, columns = crop_round(boxes[group], size)
        return int((rows.stop - rows.start) * (columns.stop - columns.start))

    groups: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda it: -area([it])):
        growths = [area([*it, index]) / (area(it) + area([index])) for it in groups]
        if groups and (min(growths) < TUNING.crop_growth or len(groups) == most):
            groups[int(np.argmin(growths))].append(index)
        else:
            groups.append([index])
    return groups


def crop_round(boxes: Doubles, size: Size) -> Roi:
    """Return the crop that holds some `boxes`, in shares of the picture, with a margin."""
    boxes = boxes * (size * 2)
    start, end = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    margin = TUNING.crop_margin * np.prod(end - start) ** 0.5 + 1
    left, top = np.maximum(start - margin, 0).astype(int)
    right, bottom = np.minimum(np.ceil(end + margin), size).astype(int)
    return slice(top, bottom), slice(left, right)


def _logits(outliner: Outliner, frame: Doubles, choice: Choice) -> Floats:
    """Blend both looks at a thing in a crop, whose box in the picture is `frame`."""
    start, extent = frame[:2], frame[2:] - frame[:2]
    box = ((choice.box.reshape(2, 2) - start) / extent).ravel()
    cells = np.array(Size.of(choice.thing.logits))
    step = extent * cells / outliner.size
    to_coarse = np.column_stack([np.diag(step), start * cells + step / 2 - 0.5])
    coarse = cv2.warpAffine(
        choice.thing.logits,
        to_coarse,
        outliner.size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if choice.drawn is not None:
        fine = outliner.in_drawn_box(box)
    else:
        readings = outliner.readings(box=box)
        fine = blend(
            readings,
            [
                it.soundness + TUNING.agreement_weight * overlap(it.mask, coarse > 0)
                for it in readings
            ],
        )
    # The coarse look counts for less, the larger its cells are in the crop.
    weight = 1 / (1 + np.prod(step) ** TUNING.zoom_exponent)
    if choice.drawn is None and overlap(fine.mask, coarse > 0) < TUNING.least_agreement:
        weight = 0
    return np.asarray(
        weight * fine.logits + (1 - weight) * coarse - TUNING.border_logit, np.float32
    )
