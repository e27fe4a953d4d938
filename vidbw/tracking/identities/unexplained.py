"""Follow the loose pieces that no template explains: a bag put down, a ball, a dog.

They are kept out of the stack of layers, where a small free shape would settle on someone's head.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from vidbw.tracking.identities.painting import REACH
from vidbw.tracking.identities.shapes import COLUMNS, ROWS, UNLABELLED, Box, Category
from vidbw.tracking.identities.tracks import Step, Track, no_colours

_LONGEST_COVERED = 3.0
_LONGEST_ABSENT = 0.4
_MOST = 30
_KIND = Category(UNLABELLED, np.full((ROWS, COLUMNS), 0.5, np.float32), 1.0, 1.0)
_NO_COLOURS = no_colours()


class UnexplainedBlobs:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._present: list[Track] = []

    def update(
        self,
        pieces: Sequence[Box],
        objects: Sequence[Box],
        time: float,
        duration: float,
        is_watched: bool,
    ) -> None:
        """Match this frame's loose pieces by nearness. `objects` may cover missing ones."""
        free = list(pieces)
        present = []
        for track in self._present:
            last = track.steps[-1].box
            attended = is_attended(last, objects)
            nearest = min(free, key=last.distance, default=None)
            if nearest and last.gap(nearest) < last.size / 2:
                parts = [piece for piece in free if last.gap(piece) < 0] or [nearest]
                free = [piece for piece in free if piece not in parts]
                track.steps.append(_step(time, duration, Box.around(parts), 1.0, attended))
            else:
                covered = any(last.gap(box) < box.size / 3 for box in objects)
                track.steps.append(_step(time, duration, last, 0.0 if covered else -1.0, attended))
            missing = track.steps_since_fitting()
            absent = sum(step.duration for step in missing if step.gain < 0)
            if absent > _LONGEST_ABSENT or sum(s.duration for s in missing) > _LONGEST_COVERED:
                track.lose()
            else:
                present.append(track)
        for piece in free[: _MOST - len(present)]:
            present.append(
                Track(_KIND, None, [_step(time, duration, piece, 1.0, is_attended(piece, objects))])
            )
            self.tracks.append(present[-1])
        self._present = present
        for track in present:
            track.steps[-1].missed = is_watched

    def forget_before(self, time: float) -> None:
        self.tracks = [track for track in self.tracks if track.steps[-1].time >= time]
        for track in self.tracks:
            track.forget_before(time)


def is_attended(piece: Box, objects: Iterable[Box]) -> bool:
    """While it is this close to someone, it may be their head or their bag, and shares their id."""
    return any(piece.gap(box) < REACH * box.size for box in objects)


def _step(time: float, duration: float, box: Box, gain: float, attended: bool) -> Step:
    shown = float(attended), 0.0, 0.0
    return Step(time, duration, box, gain, *shown, max(gain, 0), _NO_COLOURS, box.size)
