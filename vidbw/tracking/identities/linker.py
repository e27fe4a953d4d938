"""The default linker: fits templates to the foreground, and corrects ids within a look-ahead."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidbw.camera import CameraMotion
from vidbw.frames import Frame, Size
from vidbw.outlines import Ids, Outline, TrackedFrame
from vidbw.tracking.identities.blobs import outlined_blobs
from vidbw.tracking.identities.claims import claims_by_frame
from vidbw.tracking.identities.clock import Clock
from vidbw.tracking.identities.colour_grid import ColourGrid, cell_step, colour_grid
from vidbw.tracking.identities.confirmation import is_confirmed, is_confirmed_blob
from vidbw.tracking.identities.following import Follower
from vidbw.tracking.identities.naming import Namer
from vidbw.tracking.identities.painting import paint
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.relinking import relink
from vidbw.tracking.identities.retracing import retrace_newcomers
from vidbw.tracking.identities.shapes import Box, Shapes
from vidbw.tracking.identities.sightings import erase_sliver, sighting, update_limbs, with_limbs
from vidbw.tracking.identities.tracks import Track
from vidbw.tracking.identities.unexplained import is_attended
from vidbw.tracking.parts import Evidence, Hint
from vidbw.tracking.tuning import LINKING

# Seconds.
_RELINK_EVERY = 0.5
_HISTORY = 2.0
"""Steps are kept this long after their frame is finished."""

_LOOK_AHEAD_BYTES = 350_000_000
_MOST_WAITING = 300
_MOST_LOST = 30


@dataclass(frozen=True, slots=True)
class _Waiting:
    frame: Frame
    time: float
    packed_mask: NDArray[np.uint8]
    cells: ColourGrid
    camera: CameraMotion


class TemplateLinker:
    """A `Linker` that explains the foreground with one template for each object.

    A detection that no track covers starts one. Camera motion is only passed on to the result.
    """

    def __init__(
        self, shapes: Shapes, size: Size, outlines: Sequence[Outline], hints: Sequence[Hint] = ()
    ) -> None:
        self._size = size
        self._step = step = cell_step(shapes, *size.shape)
        rows, columns = (-(-length // step) for length in size.shape)
        self._priors = ScenePriors(shapes.shrunk(step), rows, columns)
        self._follower = Follower(self._priors)
        self._outlines = {outline.frame: outline for outline in outlines}
        self._claims = claims_by_frame(outlines, hints, step)
        reserved = (claim.id for claims in self._claims.values() for claim in claims)
        self._namer = Namer(max(reserved, default=0))
        self._waiting: deque[_Waiting] = deque()
        self._clock = Clock()
        self._relinked = 0.0

    @property
    def former_ids(self) -> dict[int, int]:
        return self._namer.former_ids

    def update(self, frame: Frame, evidence: Evidence) -> Iterator[TrackedFrame]:
        mask = evidence.foreground
        self._clock.advance(frame.time)
        now, duration = self._clock.time, self._clock.duration
        if outline := self._outlines.get(frame.number):
            mask = mask | (outline.ids > 0)
        cells = colour_grid(frame.pixels, mask, self._step)
        detections = [
            (found.label, Box.at(*found.box).scaled(1 / self._step))
            for found in sorted(evidence.detections, key=lambda found: -found.score)
            if found.score >= LINKING.least_detection_score
        ]
        self._follower.update(cells, now, duration, self._claims.get(frame.number, {}), detections)
        self._clock.note_speeds(self._follower.speeds())
        waiting = _Waiting(frame, now, np.packbits(mask), cells, evidence.camera)
        self._waiting.append(waiting)
        frame_bytes = frame.pixels.nbytes + waiting.packed_mask.nbytes + cells.nbytes
        room = min(max(_LOOK_AHEAD_BYTES // frame_bytes, 4), _MOST_WAITING)
        if now - self._relinked >= min(_RELINK_EVERY, room * duration / 4):
            self._relink()
        while len(self._waiting) > room or now - self._waiting[0].time > LINKING.look_ahead:
            yield self._finish_oldest()

    def finish(self) -> Iterator[TrackedFrame]:
        """The frames that are still waiting."""
        if self._waiting:
            self._relink()
        for track in self._follower.tracks:
            if track.has_vanished:
                track.lose()
        while self._waiting:
            yield self._finish_oldest()

    def _relink(self) -> None:
        now, since = self._clock.time, self._waiting[0].time
        tracks = self._follower.tracks
        self._follower.unexplained.forget_before(since - _HISTORY)
        relink(tracks, since, self._relinked, self._priors.picture)
        self._relinked = now
        grids = [(frame.time, frame.cells) for frame in self._waiting]
        retrace_newcomers(tracks, grids, self._priors)
        for track in tracks:
            if track.motion:
                track.forget_before(since - _HISTORY)
        # Finished tracks stay a while, in case their objects come back.
        done = [t for t in tracks if not t.motion and (not t.steps or t.steps[-1].time < since)]
        lost = LINKING.longest_lost
        recent = [t for t in done if t.id and t.steps and since - t.steps[-1].time < lost]
        recent.sort(key=lambda track: -track.steps[-1].time)
        dropped = set(done) - set(recent[:_MOST_LOST])
        tracks[:] = [track for track in tracks if track not in dropped]

    def _finish_oldest(self) -> TrackedFrame:
        waiting = self._waiting.popleft()
        boxes = self._named_boxes(waiting.time)
        ids, extents = self._paint(waiting, boxes)
        outline = self._outlines.get(waiting.frame.number)
        if outline and not outline.binary:
            ids = np.where(outline.ids > 0, outline.ids, ids * ~np.isin(ids, outline.ids))
            ids = ids.astype(np.int32)
            extents = {name: blob.box for name, blob in outlined_blobs(Outline(ids)).items()}
        picture = Box.at(0, 0, *self._size)
        objects = []
        for track in sorted(boxes, key=lambda track: track.id):
            box, extent = boxes[track].scaled(self._step), extents.get(track.id)
            if extent and not outline and erase_sliver(ids, track.id, box, extent, picture):
                continue
            update_limbs(track, box, extent, waiting.time)
            if found := sighting(track, with_limbs(track, box), extent, picture):
                objects.append(found)
        return TrackedFrame(waiting.frame, ids, tuple(objects), waiting.camera)

    def _named_boxes(self, time: float) -> dict[Track, Box]:
        """Everyone and everything in the frame at that time."""
        follower, now = self._follower, self._clock.time
        boxes = {
            track: box
            for track in follower.tracks
            if (box := track.box_at(time)) and (track.id or is_confirmed(track, now))
        }
        objects = list(boxes.values())
        for blob in follower.unexplained.tracks:
            if not (step := blob.step_at(time)):
                continue
            if blob.id:
                # What began as a head over a wall has grown into someone.
                heir = next(
                    (t for t, box in boxes.items() if not t.id and box.gap(step.box) < 0), None
                )
                if heir and blob.steps[-1].time < now:
                    if not heir.claimed:
                        heir.id, heir.label = blob.id, heir.kind.label
                    blob.id = 0
                    continue
            elif is_attended(step.box, objects) or not is_confirmed_blob(
                blob, time, now, self._priors.shapes, self._priors.picture
            ):
                continue
            boxes[blob] = step.box
        self._namer.name(list(boxes), follower.tracks, time)
        return boxes

    def _paint(self, waiting: _Waiting, boxes: dict[Track, Box]) -> tuple[Ids, dict[int, Box]]:
        seen, unseen = {}, {}
        for track, box in boxes.items():
            step = track.step_at(waiting.time)
            if step and step.seen:
                seen[track.id] = self._priors.layer(track, step.box)
            else:
                unseen[track.id] = self._priors.layer(track, box)
        bits = np.unpackbits(waiting.packed_mask, count=self._size.area)
        mask = bits.reshape(self._size.shape).view(bool)
        return paint(mask, waiting.cells, self._step, self._priors.occlusion, seen, unseen)
