"""Learn sizes and shapes from the user's outlines and from the footage's own masks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Doubles, Floats, Mask
from vidbw.imaging import dilate
from vidbw.outlines import Outline
from vidbw.settings.kinds import KINDS
from vidbw.tracking.identities.blobs import Blob, connected_blobs, outlined_blobs
from vidbw.tracking.identities.occlusion import find_obstacles
from vidbw.tracking.identities.shapes import (
    BOX_COLUMNS,
    BOX_ROWS,
    COLUMNS,
    ROWS,
    UNLABELLED,
    Box,
    Category,
    Shapes,
)

_HEIGHT_SPREAD = 0.12
"""How much objects of one kind differ in log height at one place."""
_ASPECT_SPREAD = 0.45
_MOST_KINDS = 4
_ROLLED = 0.8


def learn_shapes(outlines: Sequence[Outline], masks: Sequence[Mask]) -> Shapes:
    """The outlines say what one object is; the masks show how its size changes with its place."""
    drawn = _drawn_blobs(outlines)
    if not drawn:
        raise UsageError("nothing is outlined; outline at least one object")
    found = _distinct(blob for mask in masks for blob in connected_blobs(mask))
    drawn, found = _least_cut(drawn, found)
    groups = _groups(drawn, any(outline.binary for outline in outlines))
    perspective = _perspective(groups[0], found)
    kinds = tuple(_kind(group, found, perspective, group is groups[0]) for group in groups)
    shapes = replace(perspective, kinds=kinds)
    return replace(shapes, obstacles=find_obstacles(shapes, masks))


def _drawn_blobs(outlines: Sequence[Outline]) -> list[Blob]:
    named = [{} if outline.binary else outlined_blobs(outline) for outline in outlines]
    blobs = []
    for outline, objects in zip(outlines, named, strict=True):
        if outline.binary:
            blobs += connected_blobs(outline.ids > 0, outline.labels.get(1, UNLABELLED))
        for name, blob in objects.items():
            largest = max(others[name].area for others in named if name in others)
            may_be_part = blob.area < largest or _touches_another(outline, name, blob)
            blobs.append(replace(blob, may_be_part=may_be_part))
    return blobs


def _touches_another(outline: Outline, name: int, blob: Blob) -> bool:
    left, top, width, height = map(round, blob.box.corner_and_size)
    near = outline.ids[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
    return not np.isin(near[dilate(near == name, 2)], (0, name)).all()


def _distinct(blobs: Iterable[Blob]) -> list[Blob]:
    """Something that stays put counts once, however many frames show it."""
    places = {}
    for blob in blobs:
        grain = 2.0 ** round(np.log2(blob.box.size / 4))
        places[(grain, *(round(value / grain) for value in blob.box))] = blob
    return list(places.values())


def _least_cut(drawn: list[Blob], found: list[Blob]) -> tuple[list[Blob], list[Blob]]:
    """Keep whole objects. Only in a close-up, where nobody is ever whole, do cut ones count."""
    usual_area = float(np.median([blob.area for blob in drawn]))
    for sides, ends in ((0, 0), (0, 1), (0, 2), (2, 2)):
        kept_drawn, kept_found = (
            [blob for blob in blobs if blob.cut_sides <= sides and blob.cut_ends <= ends]
            for blobs in (drawn, found)
        )
        kept_drawn = [blob for blob in kept_drawn if blob.area >= usual_area / 20]
        if kept_drawn:
            return kept_drawn, kept_found
        stand_ins = [blob for blob in kept_found if blob.area >= usual_area / 3]
        large = sum(blob.area >= usual_area / 3 for blob in found)
        if len(stand_ins) >= max(3, large / 5):
            label = _common_label(drawn)
            stand_ins.sort(key=lambda blob: blob.box.width / blob.box.height)
            # Groups are wider than individuals, so the narrower blobs are the safer examples.
            chosen = stand_ins[len(stand_ins) // 5 : len(stand_ins) // 2 + 1]
            return [replace(blob, label=label) for blob in chosen], kept_found
    return drawn, found


def _groups(drawn: list[Blob], binary: bool) -> list[list[Blob]]:
    """Sort the outlines into kinds, the largest group first.

    Labels that share a shape, such as names, stay together, and one label splits only over very
    different shapes. A binary mask's odd shapes are as likely groups or pieces, so it has one kind.
    """
    groups: list[list[Blob]] = []
    for blob in sorted(drawn, key=lambda blob: -blob.area):
        for group in groups:
            same_label = any(blob.label == member.label for member in group)
            leeway = _ASPECT_SPREAD * (2.2 if same_label else 1)
            if binary or abs(_log_aspect(group) - _log_aspect([blob])) < leeway:
                group.append(blob)
                break
        else:
            is_known = any(blob.label == member.label for group in groups for member in group)
            if not (is_known and blob.may_be_part):  # A half-hidden person is no new kind.
                groups.append([blob])
    return sorted(groups, key=len, reverse=True)[:_MOST_KINDS]


def _log_aspect(blobs: Sequence[Blob]) -> float:
    """By area and not by width, which doubles with every stride."""
    aspects = [np.log(blob.area / blob.box.height**2) for blob in blobs]
    return _median(aspects, [blob.area for blob in blobs])


def _median(values: Sequence[float], weights: Sequence[float] | Doubles) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _likeness(found: Sequence[Blob], drawn: Sequence[Blob]) -> Doubles:
    aspects = np.log([blob.area / blob.box.height**2 for blob in found])
    return _bell((aspects - _log_aspect(drawn)) / _ASPECT_SPREAD)


def _bell(deviations: Doubles) -> Doubles:
    return np.asarray(np.exp(-0.5 * deviations**2))


def _perspective(drawn: list[Blob], found: list[Blob]) -> Shapes:
    """Fit height to position: the line that most blobs agree with, then a plane near that line."""
    blobs = drawn + found
    x, y, height = np.array([(blob.box.x, blob.box.foot, blob.box.height) for blob in blobs]).T
    weight = _likeness(blobs, drawn) * np.minimum(1, height / np.max(height[: len(drawn)]))
    # A small outline is often a part of someone, so the large ones count for more.
    areas = np.array([blob.area for blob in drawn])
    weight[: len(drawn)] = max(2, weight.sum() / 5) * areas / areas.sum()

    def agreement(expected: Doubles) -> Doubles:
        return np.asarray(weight * _bell(np.log(height / np.maximum(expected, 1)) / _HEIGHT_SPREAD))

    anchors = np.argsort(-weight, kind="stable")[:40]
    # Size grows downwards, unless the camera is rolled, which takes more evidence.
    angles, slopes = np.meshgrid(np.radians([0, 45, -45, 90, -90]), np.linspace(0, 1.1, 34))
    gradients = (slopes * np.array([np.sin(angles), np.cos(angles)])).reshape(2, -1).T
    rises = gradients @ np.array([x, y])
    lines = height[anchors, None] + rises[:, None] - rises[:, anchors, None]
    merits = agreement(lines).sum(axis=2) * np.where(angles.reshape(-1, 1), _ROLLED, 1)
    best = np.unravel_index(merits.argmax(), merits.shape)
    expected, guess = lines[best], np.array([0, gradients[best[0], 0], 0])
    centre = np.average([x, y, height], axis=1, weights=agreement(expected))
    places = np.column_stack([np.ones_like(x), x - centre[0], y - centre[1]])
    # Cameras are level more often than not, so a slope across the picture needs more evidence.
    ridge = np.diag([0, 30.0, 0.05])
    for _ in range(6):
        weighted = places.T * agreement(expected) / np.maximum(expected, 1) ** 2
        level, per_column, per_row = fit = np.linalg.solve(
            weighted @ places + ridge, weighted @ height + ridge @ guess
        )
        expected = places @ fit
    least, greatest = np.quantile(
        height, [0.05, 0.95], weights=agreement(expected), method="inverted_cdf"
    )
    corner = level - per_column * centre[0] - per_row * centre[1]
    limits = max(4.0, 0.6 * float(least)), max(4.0, 3 * float(greatest))
    return Shapes((float(corner), float(per_column), float(per_row)), limits)


def _kind(drawn: list[Blob], found: list[Blob], perspective: Shapes, main: bool) -> Category:
    """Average the outlines and the blobs that resemble them."""
    blobs = drawn + found
    scales = np.array([perspective.scale_at(blob.box.x, blob.box.foot) for blob in blobs])
    heights = np.array([blob.box.height for blob in blobs]) / scales
    height = 1.0 if main else float(np.median(heights[: len(drawn)]))
    weight = _likeness(blobs, drawn) ** 4 * _bell(np.log(heights / height) / _HEIGHT_SPREAD)
    weight[: len(drawn)] = np.maximum(2 * weight[: len(drawn)], 0.5)
    aspects = [blob.box.width / blob.box.height for blob in blobs]
    aspect = _median(aspects, weight)
    best = np.argsort(-weight, kind="stable")[:100]
    mean = np.average([silhouette(blobs[i], aspect) for i in best], axis=0, weights=weight[best])
    template = cv2.GaussianBlur((mean + mean[:, ::-1]) / 2, (0, 0), 0.6)
    template = template * (0.97 / max(template.max(), 1e-6))
    return Category(_common_label(drawn), template.astype(np.float32), aspect * height, height)


def silhouette(blob: Blob, aspect: float) -> Floats:
    """A blob on a template's cells, centred across on its mass."""
    box = Box(
        float(np.nonzero(blob.pixels)[1].mean()),
        (blob.box.height - 1) / 2,
        aspect * blob.box.height,
        blob.box.height,
    )
    fine = 4
    across, down = box.width / BOX_COLUMNS / fine, box.height / BOX_ROWS / fine
    to_blob = np.array(
        [
            [across, 0, box.x - across * (COLUMNS * fine - 1) / 2],
            [0, down, box.y - down * (ROWS * fine - 1) / 2],
        ]
    )
    cells = cv2.warpAffine(
        blob.pixels.astype(np.float32),
        to_blob,
        (COLUMNS * fine, ROWS * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    return np.asarray(cv2.resize(cells, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA), np.float32)


def _common_label(blobs: Sequence[Blob]) -> str:
    label, count = Counter(blob.label for blob in blobs).most_common(1)[0]
    return label if count > len(blobs) / 2 or label in KINDS else UNLABELLED
