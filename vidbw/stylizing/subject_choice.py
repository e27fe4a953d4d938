"""Which pixels of a photograph are its subject: by the settings, masks or the picture's alpha."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Pixels, Size
from vidbw.settings.stylize import StylizeSettings
from vidbw.settings.subject import AUTO, coordinates
from vidbw.stylizing.tuning import TUNING


@dataclass(frozen=True)
class SubjectRequest:
    """What marks a photograph's subject, checked against the picture. No network has run yet."""

    masks: Sequence[Pixels] = ()
    points: Sequence[tuple[float, float]] = ()
    boxes: Sequence[tuple[float, float, float, float]] = ()
    is_auto: bool = False

    @property
    def needs_networks(self) -> bool:
        return bool(self.is_auto or self.points or self.boxes)

    def coverage(self, pixels: Pixels, name: str = "the picture") -> Pixels | None:
        """Return how much of each pixel is subject, from 0 to 255, or None if nothing is."""
        masks = list(self.masks)
        if self.needs_networks:
            from vidbw.subjects import find_subject

            found = find_subject(pixels, self.points, self.boxes)
            if found is not None and found.max() > 127:
                masks.append(found)
            elif not masks:
                message = "%s: no subject was found, so it has the plain look. A box can mark one."
                logging.getLogger("vidbw").warning(message, name)
        return reduce(np.maximum, masks) if masks else None


def subject_request(
    settings: StylizeSettings, size: Size, alpha: Pixels | None, masks: Sequence[Pixels] = ()
) -> SubjectRequest:
    """Return what marks the subject. `masks` are those that the user gave, already read.

    Raises:
        UsageError: A point or a box lies outside the picture.
    """
    points, boxes = [], []
    for item in settings.subject:
        match coordinates(item):
            case (x, y):
                if not (0 <= x < size.width and 0 <= y < size.height):
                    raise UsageError(_outside(f"point {item}", size))
                points.append((x, y))
            case (left, top, right, bottom):
                box = max(left, 0), max(top, 0), min(right, size.width), min(bottom, size.height)
                if box[2] <= box[0] or box[3] <= box[1]:
                    raise UsageError(_outside(f"box {item}", size))
                boxes.append(box)
    if masks or settings.subject not in ((), AUTO):
        return SubjectRequest(masks, points, boxes)
    if alpha is not None and settings.takes_alpha and _is_cut_out(alpha):
        return SubjectRequest([alpha])
    return SubjectRequest(is_auto=settings.asks_for_subject)


def _is_cut_out(alpha: Pixels) -> bool:
    """Whether an alpha channel parts a subject from a background."""
    return TUNING.min_clear_share <= float(np.mean(alpha < 128)) < 1


def checked_mask(mask: object, size: Size) -> Pixels:
    """Return a caller's mask as coverage from 0 to 255, or say what is wrong with it."""
    values = np.asarray(mask)
    if values.dtype.kind not in "buif" or values.shape[2:] not in ((), (1,), (3,)):
        raise UsageError(f"the subject's mask must be grey or boolean, not of shape {values.shape}")
    if Size.of(values) != size:
        raise UsageError(f"the subject's mask is {Size.of(values)} but the picture is {size}")
    values = np.nan_to_num(values if values.ndim == 2 else values.max(axis=2))
    if (top := float(values.max())) <= 0:
        raise UsageError("the subject's mask is empty. Make it True, or white, on the subject")
    if values.dtype.kind != "f" and top < 128:  # Labels, and not shares.
        values, top = values > 0, 1
    return np.asarray(np.rint(values.clip(0) * np.float32(255 / top)), np.uint8)


def _outside(place: str, size: Size) -> str:
    return (
        f"the subject's {place} is outside the picture, which is {size}. "
        "Count pixels from its top left corner."
    )
