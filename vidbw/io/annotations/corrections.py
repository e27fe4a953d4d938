"""Find what the user has changed in vidbw's own export, after a trip through CVAT.

The other frames are the tracker's own work, mistakes included, and are no use for training.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidbw.io.annotations.image_annotations import AnnotatedShape, ImageAnnotations
from vidbw.io.annotations.tuning import TUNING
from vidbw.io.watermarks import COUNTS, DIGITS, Watermark, label_code, read_watermark

_SAMPLED = 64
_UNTOUCHED, _TOUCHED = ("auto", "file"), ("manual", "semi-auto")
"""A track's `source` in CVAT as it was imported, and what that becomes at the first edit."""

log = logging.getLogger("vidbw")


class _KeyShape(NamedTuple):
    """A shape that was drawn in its frame, and not interpolated."""

    place: int
    """Of its image in the file."""
    shape: AnnotatedShape
    mark: Watermark | None
    is_edited: bool


def is_export(images: Sequence[ImageAnnotations]) -> bool:
    """Return whether a tracker made most of a file, and not the user."""
    sample = [shape for image in images[:: len(images) // _SAMPLED + 1] for shape in image.shapes]
    if sum(read_watermark(shape.vertices()) is not None for shape in sample) > len(sample) / 10:
        return True
    # Without watermarks, an export is known by its whole vertices in every frame.
    plain = sum(shape.is_keyframe and _is_whole(shape) for shape in sample)
    is_imported = any(shape.cvat_source in (*_UNTOUCHED, "semi-auto") for shape in sample)
    return is_imported and plain > len(sample) / 2


class CorrectedExport:
    """A file that vidbw wrote, as it has come back."""

    def __init__(self, images: Sequence[ImageAnnotations]) -> None:
        self._keys = _key_shapes(images)
        self._tracks: dict[object, list[_KeyShape]] = defaultdict(list)
        for each in self._keys:
            if isinstance(each.shape.instance, int):
                self._tracks[each.shape.instance].append(each)
        self._images, self._ids = images, _former_ids(self._tracks)

    @property
    def images(self) -> list[ImageAnnotations]:
        """All of them, with the ids that CVAT took away."""
        return [self._restored(image) for image in self._images]

    def corrections(self, path: Path) -> list[ImageAnnotations]:
        """Return the edited images and, marked as repeats, those that were outlined before."""
        keys = self._keys
        edited = {each.place for each in keys if each.is_edited}
        edited |= {*_joins(self._tracks), *_splits(keys)}
        edited |= _one_of_each_run(set(_miscounted(keys)), edited)
        for track in _relabelled(list(self._tracks.values())):
            if edited.isdisjoint(each.place for each in track):
                edited.add(track[len(track) // 2].place)
        for track in self._tracks.values():
            span = range(track[0].place - 1, track[-1].place + 2)
            if track[0].shape.cvat_source in _TOUCHED and edited.isdisjoint(span):
                edited.add(_likeliest_edit(track, path))

        repeats = {each.place for each in keys if each.mark and each.mark.is_outlined} - edited
        if edited or repeats:  # No kind of object may be forgotten.
            for label in dict.fromkeys(each.shape.label for each in keys):
                places = [each.place for each in keys if each.shape.label == label]
                if edited.isdisjoint(places) and repeats.isdisjoint(places):
                    repeats.add(places[len(places) // 2])
        places = sorted(edited | repeats)
        if not edited:
            message = "%s: no corrections were found in it; --frame names the frames to use"
            log.warning(message, path)
        if len(places) > TUNING.max_corrections:
            used = f"only {TUNING.max_corrections} of its {len(places)} corrected frames are used"
            log.warning("%s: %s; --frame names the ones to use", path, used)
        return [self._restored(self._images[place], place in repeats) for place in places]

    def _restored(self, image: ImageAnnotations, is_repeat: bool = False) -> ImageAnnotations:
        shapes = [replace(s, instance=self._ids.get(s.instance, s.instance)) for s in image.shapes]
        return replace(image, shapes=shapes, is_repeat=is_repeat)


def _key_shapes(images: Sequence[ImageAnnotations]) -> list[_KeyShape]:
    shapes = [(n, s) for n, image in enumerate(images) for s in image.shapes if s.is_keyframe]
    marks = [read_watermark(shape.vertices()) for _, shape in shapes]
    has_marks = sum(mark is not None for mark in marks) > len(marks) / 100
    return [
        _KeyShape(place, shape, mark, mark is None if has_marks else not _is_whole(shape))
        for (place, shape), mark in zip(shapes, marks, strict=True)
    ]


def _is_whole(shape: AnnotatedShape) -> bool:
    """No hand drags a vertex onto a whole pixel. A watermark may have been rounded to a tenth."""
    parts = [number % 1 for number in shape.vertices()]
    return bool(parts) and max(parts[:DIGITS]) < 0.11 and not any(parts[DIGITS:])


def _miscounted(keys: list[_KeyShape]) -> Iterator[int]:
    """The images from which a shape was deleted, or to which one was copied."""
    counts = Counter(each.place for each in keys)
    for place, _, mark, _ in keys:
        if mark and mark.shapes != counts[place] % COUNTS:
            yield place


def _one_of_each_run(places: set[int], covered: set[int]) -> set[int]:
    """A deleted track shows in all its frames, and one of them is enough to learn from."""
    runs = groupby(enumerate(sorted(places)), lambda pair: pair[1] - pair[0])
    listed = ([place for _, place in run] for _, run in runs)
    return {run[len(run) // 2] for run in listed if len(run) > 1 or covered.isdisjoint(run)}


def _joins(tracks: dict[object, list[_KeyShape]]) -> Iterator[int]:
    """The images on both sides of where two of the tracker's ids were merged."""
    for track in tracks.values():
        ids = [(each.place, each.mark.id) for each in track if each.mark]
        for (before, old), (after, new) in pairwise(ids):
            if old != new:
                yield from (before, after)


def _splits(keys: list[_KeyShape]) -> Iterator[int]:
    """The images on both sides of where one of the tracker's ids passes to another track."""
    latest: dict[int, _KeyShape] = {}
    for each in keys:
        if each.mark and isinstance(each.shape.instance, int):
            before = latest.get(each.mark.id, each)
            if before.shape.instance != each.shape.instance:
                yield from (before.place, each.place)
            latest[each.mark.id] = each


def _likeliest_edit(track: list[_KeyShape], path: Path) -> int:
    """In a track that CVAT says was touched: where its shape jumps, if it has no watermarks."""
    if track[0].mark or len(track) < 3:
        return track[len(track) // 2].place
    message = "%s: track %s was edited, but it is only a guess where; --frame names the frames"
    log.warning(message, path, track[0].shape.instance)
    corners = [np.reshape(each.shape.vertices(), (-1, 2)) for each in track]
    extents = [(*points.min(axis=0), *points.max(axis=0)) for points in corners]
    return track[1 + int(np.abs(np.diff(extents, 2, axis=0)).sum(axis=1).argmax())].place


def _relabelled(tracks: list[list[_KeyShape]]) -> Iterator[list[_KeyShape]]:
    """The tracks whose label was changed, unless it was renamed for all who had it."""
    firsts = [next((each for each in track if each.mark), track[0]) for track in tracks]
    names = defaultdict(set)
    for first in firsts:
        names[first.mark and first.mark.label].add(first.shape.label)
    for track, (_, shape, mark, _) in zip(tracks, firsts, strict=True):
        if mark and mark.label != label_code(shape.label) and len(names[mark.label]) > 1:
            yield track


def _former_ids(tracks: dict[object, list[_KeyShape]]) -> dict[object, int | str]:
    """If tracks were renumbered: the id in each one's first watermark, or a name for a new one."""
    former = {
        instance: next((each.mark.id for each in track if each.mark), 0)
        for instance, track in tracks.items()
    }
    kept = [instance == id for instance, id in former.items() if id]
    if not kept or (0 not in tracks and sum(kept) > len(kept) / 2):  # CVAT numbers from 0.
        return {}
    first_with = {id: instance for instance, id in reversed(former.items()) if id}
    return {
        instance: id if first_with.get(id) == instance else f"new {instance}"
        for instance, id in former.items()
    }
