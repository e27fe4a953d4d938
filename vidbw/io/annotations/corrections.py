"""Find what the user has changed in vidbw's own export, after a trip through CVAT.

The other frames are the tracker's own work, mistakes included, and would teach it nothing.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidbw.io.annotations.sheets import Shape, Sheet
from vidbw.io.seals import COUNTS, DIGITS, Seal, label_code, seal_of

_SAMPLED = 64
_UNTOUCHED, _TOUCHED = ("auto", "file"), ("manual", "semi-auto")
"""A track's `source` in CVAT as it was imported, and what that becomes at the first edit."""


class _Drawn(NamedTuple):
    """A key shape."""

    place: int
    """Of its sheet."""
    shape: Shape
    seal: Seal | None
    is_edited: bool


def is_export(sheets: Sequence[Sheet]) -> bool:
    """Whether a tracker made most of a file, and not the user."""
    sample = [shape for sheet in sheets[:: len(sheets) // _SAMPLED + 1] for shape in sheet.shapes]
    if sum(seal_of(shape.corners()) is not None for shape in sample) > len(sample) / 10:
        return True
    # Without seals, an export is known by its whole corners in every frame.
    plain = sum(shape.is_key and _is_whole(shape) for shape in sample)
    is_imported = any(shape.origin in (*_UNTOUCHED, "semi-auto") for shape in sample)
    return is_imported and plain > len(sample) / 2


class Export:
    """A file that vidbw wrote, as it has come back."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets = sheets
        self._drawn = _key_shapes(sheets)
        self._tracks: dict[object, list[_Drawn]] = defaultdict(list)
        for each in self._drawn:
            if isinstance(each.shape.owner, int):
                self._tracks[each.shape.owner].append(each)
        self._ids = _former_ids(self._tracks)

    def sheets(self) -> list[Sheet]:
        """All of them, with the ids that CVAT took away."""
        return [self._restored(sheet) for sheet in self._sheets]

    def corrections(self, path: Path) -> list[Sheet]:
        """The sheets that were edited and, marked as repeats, those that were outlined before."""
        drawn = self._drawn
        edited = {each.place for each in drawn if each.is_edited}
        edited |= {*_joins(self._tracks), *_splits(drawn)}
        edited |= _one_of_each_run(set(_miscounted(drawn)), edited)
        for track in _relabelled(list(self._tracks.values())):
            if edited.isdisjoint(each.place for each in track):
                edited.add(track[len(track) // 2].place)
        for track in self._tracks.values():
            span = range(track[0].place - 1, track[-1].place + 2)
            if track[0].shape.origin in _TOUCHED and edited.isdisjoint(span):
                edited.add(_likeliest_edit(track, path))

        repeats = {each.place for each in drawn if each.seal and each.seal.is_outlined} - edited
        if edited or repeats:  # No kind of object may be forgotten.
            for label in dict.fromkeys(each.shape.label for each in drawn):
                places = [each.place for each in drawn if each.shape.label == label]
                if edited.isdisjoint(places) and repeats.isdisjoint(places):
                    repeats.add(places[len(places) // 2])
        return [
            replace(self._restored(self._sheets[place]), is_repeat=place in repeats)
            for place in sorted(edited | repeats)
        ]

    def _restored(self, sheet: Sheet) -> Sheet:
        shapes = [replace(it, owner=self._ids.get(it.owner, it.owner)) for it in sheet.shapes]
        return replace(sheet, shapes=shapes)


def _key_shapes(sheets: Sequence[Sheet]) -> list[_Drawn]:
    shapes = [(place, s) for place, sheet in enumerate(sheets) for s in sheet.shapes if s.is_key]
    seals = [seal_of(shape.corners()) for _, shape in shapes]
    has_seals = sum(seal is not None for seal in seals) > len(seals) / 100
    return [
        _Drawn(place, shape, seal, seal is None if has_seals else not _is_whole(shape))
        for (place, shape), seal in zip(shapes, seals, strict=True)
    ]


def _is_whole(shape: Shape) -> bool:
    """No hand drags a corner onto a whole pixel. A seal may have been rounded to a tenth."""
    parts = [number % 1 for number in shape.corners()]
    return bool(parts) and max(parts[:DIGITS]) < 0.11 and not any(parts[DIGITS:])


def _miscounted(drawn: list[_Drawn]) -> Iterator[int]:
    """The sheets from which a shape was deleted, or to which one was copied."""
    counts = Counter(each.place for each in drawn)
    for place, _, seal, _ in drawn:
        if seal and seal.shapes != counts[place] % COUNTS:
            yield place


def _one_of_each_run(places: set[int], covered: set[int]) -> set[int]:
    """A deleted track leaves its mark on all its frames, and one of them teaches as much."""
    runs = groupby(enumerate(sorted(places)), lambda pair: pair[1] - pair[0])
    listed = ([place for _, place in run] for _, run in runs)
    return {run[len(run) // 2] for run in listed if len(run) > 1 or covered.isdisjoint(run)}


def _joins(tracks: dict[object, list[_Drawn]]) -> Iterator[int]:
    """The sheets on both sides of where two of the tracker's ids were merged."""
    for track in tracks.values():
        ids = [(each.place, each.seal.id) for each in track if each.seal]
        for (before, old), (after, new) in pairwise(ids):
            if old != new:
                yield from (before, after)


def _splits(drawn: list[_Drawn]) -> Iterator[int]:
    """The sheets on both sides of where one of the tracker's ids passes to another track."""
    latest: dict[int, _Drawn] = {}
    for each in drawn:
        if each.seal and isinstance(each.shape.owner, int):
            before = latest.get(each.seal.id, each)
            if before.shape.owner != each.shape.owner:
                yield from (before.place, each.place)
            latest[each.seal.id] = each


def _likeliest_edit(track: list[_Drawn], path: Path) -> int:
    """In a track that CVAT says was touched: where its shape jumps, unless seals rule that out."""
    if track[0].seal or len(track) < 3:
        return track[len(track) // 2].place
    message = "%s: track %s was edited, but it is only a guess where; --frame names the frames"
    logging.getLogger("vidbw").warning(message, path, track[0].shape.owner)
    corners = [np.reshape(each.shape.corners(), (-1, 2)) for each in track]
    extents = [(*points.min(axis=0), *points.max(axis=0)) for points in corners]
    return track[1 + int(np.abs(np.diff(extents, 2, axis=0)).sum(axis=1).argmax())].place


def _relabelled(tracks: list[list[_Drawn]]) -> Iterator[list[_Drawn]]:
    """The tracks whose label was changed, unless it was renamed for all who had it."""
    firsts = [next((each for each in track if each.seal), track[0]) for track in tracks]
    names = defaultdict(set)
    for first in firsts:
        names[first.seal and first.seal.label].add(first.shape.label)
    for track, (_, shape, seal, _) in zip(tracks, firsts, strict=True):
        if seal and seal.label != label_code(shape.label) and len(names[seal.label]) > 1:
            yield track


def _former_ids(tracks: dict[object, list[_Drawn]]) -> dict[object, int | str]:
    """If the tracks were renumbered: the id in each one's first seal, or a name for a new one."""
    former = {
        owner: next((each.seal.id for each in track if each.seal), 0)
        for owner, track in tracks.items()
    }
    kept = [owner == id for owner, id in former.items() if id]
    if not kept or (0 not in tracks and sum(kept) > len(kept) / 2):  # CVAT numbers from 0.
        return {}
    heirs = {id: owner for owner, id in reversed(former.items()) if id}
    return {owner: id if heirs.get(id) == owner else f"new {owner}" for owner, id in former.items()}
