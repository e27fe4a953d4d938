"""Whether, when and where the built-in detector looks. It costs as much as ten frames' masks."""

import logging
import math
from collections.abc import Sequence

import numpy as np

from vidbw.frames import Frame, Mask, Pixels, Size
from vidbw.imaging import connected_components
from vidbw.networks import NetworkUnavailable
from vidbw.outlines import Outline
from vidbw.runtime import return_freed_memory
from vidbw.settings.kinds import KINDS
from vidbw.tracking.detection import detect_apart
from vidbw.tracking.identities import Box, Shapes, drawn_boxes
from vidbw.tracking.identities.tuning import MEASUREMENT
from vidbw.tracking.parts import Detection
from vidbw.tracking.tuning import ATTENTION

_SURVEY_PIXELS = 60_000


def is_crowded(shapes: Shapes, masks: Sequence[Mask]) -> bool:
    """Whether objects overlap too much for templates. The lower the camera, the deeper they do."""
    counts = np.array([count for mask in masks for _, count in _blobs(mask, shapes)]).clip(0, 4)
    share = counts[counts > ATTENTION.group].sum() / max(counts.sum(), 1)
    lowness = min(max(shapes.plane[2], 0), 1)
    return bool(share * lowness**1.5 > ATTENTION.crowded)


def recognised_kinds(pixels: Pixels, outline: Outline) -> tuple[str, ...]:
    """Return the detector's names for what is outlined, or none unless it knows most of it."""
    drawn = drawn_boxes(outline)
    whole = Box.at(0, 0, *Size.of(pixels))
    least = min(box.size for box in drawn)
    found = [
        (Box.at(*it.box), it.label)
        for it in _detect_around(pixels, drawn, least, whole, [tuple(KINDS)])[0]
        if it.score >= MEASUREMENT.sure_score
    ]
    names = []
    for box in drawn:
        # A blob of a binary mask may be a group.
        inside = [(it, kind) for it, kind in found if it.shared_area(box) > 0.7 * it.area]
        if inside and Box.around([it for it, _ in inside]).iou(box) > 0.5:
            names.append(max(inside, key=lambda pair: pair[0].iou(box))[1])
    return tuple(sorted(set(names))) if len(names) >= len(drawn) / 2 else ()


def say_unavailable(error: NetworkUnavailable) -> None:
    """Say in one line that tracking goes on without the detector."""
    logging.getLogger("vidbw").warning(
        "tracking without the detector, so ids in groups are less sure: %s",
        str(error).splitlines()[0],
    )


class Attention:
    """Runs the detector on one run of frames: often on groups, seldom on lone objects."""

    def __init__(self, shapes: Shapes, kinds: Sequence[str], ignore: Mask) -> None:
        """Look for those `kinds`, outside the `ignore` mask."""
        self._shapes, self._ignore = shapes, ignore
        self._groups = kinds, [kind for kind in KINDS if kind not in kinds]
        self._picture = Box.at(0, 0, *Size.of(ignore))
        self._looked = self._grouped = self._surveyed = -math.inf
        self._found: list[Detection] = []
        self._was_empty = False
        self.others: list[Detection] = []
        """What the last look was sure to be of other kinds."""

    def look(self, frame: Frame, foreground: Mask) -> list[Detection] | None:
        """Return what the next frame holds, or None if it is not looked at."""
        waited = abs(frame.time - self._looked) + 0.01
        if waited < ATTENTION.group_interval:
            return None
        blobs = _blobs(foreground, self._shapes)
        boxes = [box for box, _ in blobs]
        known = [Box.at(*it.box) for it in self._found if it.score >= MEASUREMENT.sure_score]
        if any(count > ATTENTION.group for _, count in blobs) or _share_a_blob(known, boxes):
            self._grouped = frame.time
        if abs(frame.time - self._grouped) > ATTENTION.linger and waited < ATTENTION.lone_interval:
            return None
        # With no foreground then or now, it would find the same.
        if blobs or not self._was_empty:
            places = boxes + known
            if abs(frame.time - self._surveyed) > ATTENTION.survey_interval:
                places, self._surveyed = [], frame.time
                return_freed_memory()  # Crops of many sizes leave the heap full of gaps.
            least = min((self._least_size(box) for box in places), default=1.0)
            found, others = _detect_around(frame.pixels, places, least, self._picture, self._groups)
            self.others = [it for it in others if it.score >= MEASUREMENT.sure_score]
            self._found = [it for it in found if not is_ignored(it, self._ignore)]
        self._looked, self._was_empty = frame.time, not blobs
        return self._found

    def _least_size(self, place: Box) -> float:
        return math.sqrt(self._shapes.least_area(place))


def is_ignored(detection: Detection, ignore: Mask) -> bool:
    """Whether most of a detection lies in the regions to leave out, or none in the picture."""
    left, top, width, height = map(round, detection.box)
    window = ignore[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    return bool(2 * np.count_nonzero(window) >= window.size)


def _blobs(mask: Mask, shapes: Shapes) -> list[tuple[Box, float]]:
    """Each connected component that is no speck, with the number of usual objects that it fills."""
    step = max(round(math.sqrt(mask.size / _SURVEY_PIXELS)), 1)
    blobs = []
    for (rows, columns), part in connected_components(np.array(mask[::step, ::step], bool)):
        box = Box.at(columns.start, rows.start, *Size.of(part)).scaled(step)
        count = int(np.count_nonzero(part)) * step**2 / shapes.usual_pixels(box)
        if count > ATTENTION.speck:
            blobs.append((box, count))
    return blobs


def _share_a_blob(objects: Sequence[Box], blobs: Sequence[Box]) -> bool:
    return any(sum(blob.shared_area(it) > it.area / 2 for it in objects) > 1 for blob in blobs)


def _detect_around(
    pixels: Pixels,
    places: Sequence[Box],
    least_size: float,
    picture: Box,
    groups: Sequence[Sequence[str]],
) -> list[list[Detection]]:
    """Detect in a crop that holds the `places`, enlarged no more than the least object needs."""
    padded = [
        box._replace(width=box.width + box.size / 2, height=box.height + box.size / 2)
        for box in places
    ]
    wanted = (Box.around(padded).within(picture) if padded else None) or picture
    scale = min(ATTENTION.object_size / least_size, math.sqrt(ATTENTION.area / wanted.area))
    # DETR needs context, and goes wrong on strips.
    least = max(ATTENTION.least_side / scale, max(wanted[2:]) / ATTENTION.longest_aspect)
    width, height = (
        min(max(side, least), end) for side, end in zip(wanted[2:], picture[2:], strict=True)
    )
    left = round(min(max(wanted.x - width / 2, 0), picture.width - width))
    top = round(min(max(wanted.y - height / 2, 0), picture.height - height))
    crop = pixels[top : top + math.ceil(height), left : left + math.ceil(width)]
    area = min(max(width * height * scale**2, ATTENTION.least_side**2), ATTENTION.area)
    return [
        [
            Detection((x + left, y + top, across, down), score**ATTENTION.calibration, label)
            for (x, y, across, down), score, label in found
        ]
        for found in detect_apart(crop, groups, area)
    ]
