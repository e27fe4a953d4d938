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
from vidbw.io.seals import COUNTS, Seal, seal_of

_SAMPLED = 64
_UNTOUCHED, _TOUCHED = ("auto", "file"), ("manual", "semi-auto")
"""A track's `source` in CVAT as it was imported, and what that becomes at the first edit."""
_LONGEST_SPLIT = 100
"""Frames. Ids further apart may be different ones that leave the same seal."""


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


def corrected_sheets(sheets: Sequence[Sheet], path: Path) -> list[Sheet]:
    """Of an export's sheets, in order, those that were edited or that were outlined before.

    The latter are marked as repeats. All sheets get back the ids that CVAT took from them.
    """
    drawn = _key_shapes(sheets)
    tracks: dict[object, list[_Drawn]] = defaultdict(list)
    for each in drawn:
        if isinstance(each.shape.owner, int):
            tracks[each.shape.owner].append(each)
    edited = {each.place for each in drawn if each.is_edited}
    edited |= {*_joins(tracks), *_splits(drawn)}
    edited |= _one_of_each_run(set(_miscounted(drawn)), edited)
    for track in tracks.values():
        span = range(track[0].place - 1, track[-1].place + 2)
        if track[0].shape.origin in _TOUCHED and edited.isdisjoint(span):
            edited.add(_likeliest_edit(track, path))

    repeats = {each.place for each in drawn if each.seal and each.seal.is_outlined} - edited
    if edited or repeats:  # No kind of object may be forgotten.
        for label in dict.fromkeys(each.shape.label for each in drawn):
            places = [each.place for each in drawn if each.shape.label == label]
            if edited.isdisjoint(places) and repeats.isdisjoint(places):
                repeats.add(places[len(places) // 2])
    for place in repeats:
        sheets[place].is_repeat = True
    if 0 in tracks:  # CVAT numbers from 0, and vidbw from 1.
        _restore_ids(sheets, tracks)
    return [sheets[place] for place in sorted(edited | repeats)]


def _key_shapes(sheets: Sequence[Sheet]) -> list[_Drawn]:
    shapes = [(place, s) for place, sheet in enumerate(sheets) for s in sheet.shapes if s.is_key]
    seals = [seal_of(shape.corners()) for _, shape in shapes]
    has_seals = sum(seal is not None for seal in seals) > len(seals) / 100
    return [
        _Drawn(place, shape, seal, seal is None if has_seals else not _is_whole(shape))
        for (place, shape), seal in zip(shapes, seals, strict=True)
    ]


def _is_whole(shape: Shape) -> bool:
    """No hand drags a corner onto a whole pixel."""
    corners = shape.corners()
    return bool(corners) and all(number % 1 == 0 for number in corners)


def _miscounted(drawn: list[_Drawn]) -> Iterator[int]:
    """The sheets from which a shape was deleted, or to which one was copied."""
    counts = Counter(each.place for each in drawn)
    return (e.place for e in drawn if e.seal and e.seal.shapes != counts[e.place] % COUNTS)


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
            if (
                before.shape.owner != each.shape.owner
                and each.place - before.place < _LONGEST_SPLIT
            ):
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


def _restore_ids(sheets: Sequence[Sheet], tracks: dict[object, list[_Drawn]]) -> None:
    """A track takes the id in its first seal. One that is new, or split off, gets a free one."""
    if not any(each.seal for track in tracks.values() for each in track):
        return
    owners: dict[int, object] = {}
    for owner, track in tracks.items():
        owners.setdefault(next((each.seal.id for each in track if each.seal), 0), owner)
    ids = {owner: id for id, owner in owners.items() if id}
    for sheet in sheets:
        sheet.shapes = [
            replace(shape, owner=ids.get(shape.owner, f"new {shape.owner}"))
            if shape.owner in tracks
            else shape
            for shape in sheet.shapes
        ]
