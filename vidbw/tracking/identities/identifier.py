"""Turn a stream of masks into frames with identities, a bounded look-ahead later."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Frame, Mask
from vidbw.outlines import Outline, Sighting, TrackedFrame
from vidbw.tracking.identities.blobs import outlined_blobs
from vidbw.tracking.identities.cells import Cells, cell_step, to_cells
from vidbw.tracking.identities.following import Follower
from vidbw.tracking.identities.linking import relink
from vidbw.tracking.identities.naming import Hint, Namer
from vidbw.tracking.identities.painting import paint
from vidbw.tracking.identities.shapes import Box, Shapes
from vidbw.tracking.identities.tracks import Claim, Track
from vidbw.tracking.identities.vetting import is_real

# Seconds.
_LOOK_AHEAD = 4.0
_RELINK_EVERY = 0.5
_HISTORY = 2.0
"""Steps are kept this long after their frame is finished."""
_LONGEST_LOST = 10.0
_USUAL_DURATION = 0.04

_LOOK_AHEAD_BYTES = 350_000_000
_MOST_WAITING = 300
_MOST_LOST = 30


@dataclass(frozen=True, slots=True)
class _Waiting:
    frame: Frame
    time: float
    packed_mask: NDArray[np.uint8]
    cells: Cells


class Identifier:
    """Feed it each frame with its mask; it returns frames as their look-ahead completes."""

    def __init__(
        self,
        shapes: Shapes,
        size: tuple[int, ...],
        outlines: Sequence[Outline] = (),
        hints: Sequence[Hint] = (),
    ) -> None:
        self._size = size
        self._step = step = cell_step(shapes, *size)
        rows, columns = (-(-length // step) for length in size)
        self._picture = Box.at(0, 0, columns, rows)
        self._follower = Follower(shapes.shrunk(step), rows, columns)
        self._outlines = {outline.frame: outline for outline in outlines}
        self._claims = _claims(outlines, hints, step)
        reserved = (claim.id for claims in self._claims.values() for _, claim in claims)
        self._namer = Namer(max(reserved, default=0))
        self._waiting: deque[_Waiting] = deque()
        self._last_stamp: float | None = None
        self._time = self._relinked = 0.0
        self._duration = _USUAL_DURATION

    @property
    def former_ids(self) -> dict[int, int]:
        return self._namer.former_ids

    def update(self, frame: Frame, mask: Mask) -> list[TrackedFrame]:
        self._advance_clock(frame.time)
        if outline := self._outlines.get(frame.number):
            mask = mask | (outline.ids > 0)
        cells = to_cells(frame.pixels, mask, self._step)
        self._follower.update(cells, self._time, self._duration, self._claims.get(frame.number, ()))
        waiting = _Waiting(frame, self._time, np.packbits(mask), cells)
        self._waiting.append(waiting)
        frame_bytes = frame.pixels.nbytes + waiting.packed_mask.nbytes + cells.nbytes
        room = min(max(_LOOK_AHEAD_BYTES // frame_bytes, 4), _MOST_WAITING)
        if self._time - self._relinked >= min(_RELINK_EVERY, room * self._duration / 4):
            self._relink()
        finished = []
        while len(self._waiting) > room or self._time - self._waiting[0].time > _LOOK_AHEAD:
            finished.append(self._finish_oldest())
        return finished

    def finish(self) -> list[TrackedFrame]:
        """The frames that are still waiting."""
        if self._waiting:
            self._relink()
        return [self._finish_oldest() for _ in range(len(self._waiting))]

    def _advance_clock(self, stamp: float) -> None:
        """Follow the timestamps, but keep moving where they repeat or run backwards."""
        elapsed = 0.0 if self._last_stamp is None else stamp - self._last_stamp
        self._last_stamp = stamp
        if elapsed > 1e-4:
            self._time += elapsed
            self._duration = min(elapsed, 1.0)
        else:
            self._time += self._duration

    def _relink(self) -> None:
        self._relinked, since = self._time, self._waiting[0].time
        tracks = self._follower.tracks
        self._follower.oddments.forget_before(since - _HISTORY)
        relink(tracks, since, self._time, self._picture)
        for track in tracks:
            if not track.id and track.is_ripe():
                self._follower.retrace(track, [(w.time, w.cells) for w in self._waiting])
        for track in tracks:
            if track.motion:
                track.forget_before(since - _HISTORY)
        # Finished tracks stay a while, in case their objects come back.
        done = [t for t in tracks if not t.motion and (not t.steps or t.steps[-1].time < since)]
        recent = [t for t in done if t.id and t.steps and since - t.steps[-1].time < _LONGEST_LOST]
        recent.sort(key=lambda track: -track.steps[-1].time)
        dropped = set(done) - set(recent[:_MOST_LOST])
        tracks[:] = [track for track in tracks if track not in dropped]

    def _finish_oldest(self) -> TrackedFrame:
        waiting = self._waiting.popleft()
        time, shapes = waiting.time, self._follower.shapes
        oddments = self._follower.oddments.tracks
        tracks = self._follower.tracks + oddments
        boxes = {
            track: box
            for track in tracks
            if (box := track.box_at(time))
            and (
                track.id
                or is_real(track, tracks, shapes, _USUAL_DURATION, self._time, track in oddments)
            )
        }
        self._namer.name(list(boxes), tracks, time)
        seen, unseen = {}, {}
        for track, box in boxes.items():
            step = track.step_at(time)
            if step and step.seen:
                seen[track.id] = self._follower.layer(track, step.box)
            else:
                unseen[track.id] = self._follower.layer(track, box)
        height, width = self._size
        mask = np.unpackbits(waiting.packed_mask, count=height * width).reshape(height, width)
        ids = paint(mask.view(bool), waiting.cells, self._step, self._follower.misses, seen, unseen)
        outline = self._outlines.get(waiting.frame.number)
        if outline and not outline.binary:
            ids = np.where(outline.ids > 0, outline.ids, ids * ~np.isin(ids, outline.ids))
        sightings = (self._sighting(track, box, ids) for track, box in boxes.items())
        objects = sorted(filter(None, sightings), key=lambda sighting: sighting.id)
        return TrackedFrame(waiting.frame, ids, tuple(objects))

    def _sighting(self, track: Track, box: Box, ids: NDArray[np.int32]) -> Sighting | None:
        x, y, width, height = box.scaled(self._step)
        left, top = max(x - width / 2, 0.0), max(y - height / 2, 0.0)
        right, bottom = min(x + width / 2, self._size[1]), min(y + height / 2, self._size[0])
        inside = right - left >= 1 and bottom - top >= 1
        if inside and (ids[int(top) : int(bottom), int(left) : int(right)] == track.id).any():
            return Sighting(track.id, (left, top, right - left, bottom - top), track.label)
        rows, columns = np.nonzero(ids == track.id)
        if len(rows):
            extent = (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
            left, top, width, height = map(float, extent)
            return Sighting(track.id, (left, top, width, height), track.label)
        if inside and (right - left) * (bottom - top) > width * height / 2:
            return Sighting(track.id, (left, top, right - left, bottom - top), track.label, True)
        return None


def _claims(
    outlines: Sequence[Outline], hints: Sequence[Hint], step: int
) -> dict[int, list[tuple[Box, Claim]]]:
    """Where the user's objects are, by frame number."""
    claims = defaultdict(list)
    for hint in hints:
        claim = Claim(hint.sighting.id, hint.sighting.label, drawn=False)
        claims[hint.frame].append((Box.at(*hint.sighting.box).scaled(1 / step), claim))
    for outline in outlines:
        if not outline.binary:
            claims[outline.frame] = [
                (blob.box.scaled(1 / step), Claim(name, blob.label, drawn=True))
                for name, blob in outlined_blobs(outline).items()
            ]
    return dict(claims)
