"""Carry the user's ids from an outlined frame to where tracking will first meet their objects.

The linker looks only a few seconds ahead. So a trial pass tracks the stretch between the start and
each outlined frame, and its boxes become hints for the real pass.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

from vidbw.frames import Frame
from vidbw.outlines import Outline, TrackedFrame
from vidbw.tracking.parts import Hint, Linker
from vidbw.tracking.segmentation import ViewChanged
from vidbw.tracking.tuning import LINKING

Reader: TypeAlias = Callable[[int, int], Iterable[Frame]]
"""Gives the frames from the first number up to the second, which is excluded."""

_Trial: TypeAlias = Callable[[Outline, int, int], tuple[Iterator[TrackedFrame], Linker]]
"""Tracks such a range with a new tracker that knows one outline."""


def find_hints(outlines: Sequence[Outline], start: int, trial: _Trial) -> list[Hint]:
    """Return the first boxes, from frame `start` on, of each object that has the user's id."""
    hints: list[Hint] = []
    traced: set[int] = set()
    for outline in sorted(outlines, key=lambda outline: abs(outline.frame - start)):
        ids = set() if outline.binary else set(outline.ids[outline.ids > 0].tolist()) - traced
        traced |= ids
        if ids and outline.frame != start:
            trace = _trace_back if outline.frame > start else _trace_on
            hints += trace(outline, ids, start, trial)
    return hints


def _trace_back(outline: Outline, ids: set[int], start: int, trial: _Trial) -> list[Hint]:
    """Track an ever longer stretch before the outline, until it holds every entry."""
    length, each = LINKING.first_trace, LINKING.hints_each
    while True:
        first = max(start, outline.frame - length)
        frames, linker = trial(outline, first, outline.frame + each)
        entries: dict[int, list[Hint]] = defaultdict(list)
        with suppress(ViewChanged):
            for tracked in frames:
                for sighting in tracked.objects:
                    if not sighting.hidden and len(entries[sighting.id]) < each:
                        entries[sighting.id].append(Hint(tracked.frame.number, sighting))
        hints = [
            Hint(frame, replace(sighting, id=id, label=outline.labels.get(id, sighting.label)))
            for id in sorted(ids)
            for frame, sighting in entries[linker.former_ids.get(id, id)]
        ]
        if first == start or all(hint.frame > first + each for hint in hints):
            return hints
        length *= 4


def _trace_on(outline: Outline, ids: set[int], start: int, trial: _Trial) -> list[Hint]:
    """Follow the objects from the outline to `start`, or until they have all left."""
    hints, last_seen = [], outline.frame
    with suppress(ViewChanged):
        for tracked in trial(outline, outline.frame, start + LINKING.hints_each)[0]:
            number = tracked.frame.number
            present = [sighting for sighting in tracked.objects if sighting.id in ids]
            if present:
                last_seen = number
            elif number > last_seen + LINKING.longest_trace_gap:
                break
            if number >= start:
                hints += [Hint(number, sighting) for sighting in present]
    return hints
