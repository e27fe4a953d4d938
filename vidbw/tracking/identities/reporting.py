"""Finish a frame whose look-ahead is complete: who is in it, with which box and which pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from vidbw.camera import CameraMotion
from vidbw.frames import Frame, Mask, Size
from vidbw.imaging import Roi, label_components
from vidbw.outlines import Ids, Outline, Sighting, TrackedFrame
from vidbw.tracking.identities.blobs import outlined_blobs
from vidbw.tracking.identities.colour_grid import ColourGrid, colour_grid
from vidbw.tracking.identities.confirmation import is_confirmed, is_confirmed_blob
from vidbw.tracking.identities.following import Follower
from vidbw.tracking.identities.naming import Namer
from vidbw.tracking.identities.painting import paint
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.shapes import Box
from vidbw.tracking.identities.sightings import erase_sliver, sighting, with_load
from vidbw.tracking.identities.stills import silhouette_in
from vidbw.tracking.identities.tracks import Track
from vidbw.tracking.identities.trajectories import Trajectory
from vidbw.tracking.identities.unexplained import is_attended

_THIN = 0.65
"""A detected object with less than this share of the usual foreground is in the background."""


@dataclass(frozen=True, slots=True)
class WaitingFrame:
    """A frame within the look-ahead."""

    frame: Frame
    time: float
    packed_mask: NDArray[np.uint8]
    cells: ColourGrid
    camera: CameraMotion
    ignore: Mask | None


class Reporter:
    """Turns the follower's tracks into `TrackedFrame`s, in order."""

    def __init__(
        self,
        follower: Follower,
        priors: ScenePriors,
        step: int,
        outlines: Mapping[int, Outline],
        highest_reserved: int,
    ) -> None:
        self.namer = Namer(highest_reserved)
        self._follower, self._priors, self._step = follower, priors, step
        self._outlines = outlines
        self._trajectories: dict[Track, Trajectory] = {}
        self._stills: WeakKeyDictionary[Track, tuple[Box, Roi, Mask]] = WeakKeyDictionary()

    def forget_trajectories(self) -> None:
        """The tracks have changed."""
        self._trajectories.clear()

    def finish(self, waiting: WaitingFrame, now: float) -> TrackedFrame:
        time, size = waiting.time, Size.of(waiting.frame.pixels)
        boxes = self._named_boxes(time, now)
        detected = {track for track in boxes if track.is_detected_near(time)}
        mask = np.unpackbits(waiting.packed_mask, count=size.area).reshape(size.shape).view(bool)
        if self._add_stills(mask, waiting, {it: boxes[it] for it in boxes if it in detected}):
            waiting = replace(waiting, cells=colour_grid(waiting.frame.pixels, mask, self._step))
        if outline := self._outlines.get(waiting.frame.number):
            mask = _as_drawn(mask, outline, keep_overlooked=len(self._outlines) == 1)
        ids, extents = self._paint(mask, waiting, boxes, set() if outline else detected)
        if outline and not outline.binary:
            ids = np.where(outline.ids > 0, outline.ids, ids * ~np.isin(ids, outline.ids))
            ids = ids.astype(np.int32)
            extents = {name: blob.box for name, blob in outlined_blobs(Outline(ids)).items()}
        drawn = set(np.unique(ids[outline.ids > 0]).tolist()) if outline else set()
        picture, objects = Box.at(0, 0, *size), []
        for track in sorted(boxes, key=lambda track: track.id):
            box, extent = boxes[track].scaled(self._step), extents.get(track.id)
            if extent and not outline and erase_sliver(ids, track.id, box, extent, picture):
                continue
            if track not in detected:
                box = with_load(track, box, extent, time)
            confidence = self._trajectory(track).confidence_at(time)
            if found := sighting(track, box, extent, picture, confidence):
                objects.append(_drawn(found, extent) if extent and track.id in drawn else found)
        return TrackedFrame(waiting.frame, ids, tuple(objects), waiting.camera)

    def _trajectory(self, track: Track) -> Trajectory:
        if track not in self._trajectories:
            self._trajectories[track] = Trajectory(track.steps, self._priors)
        return self._trajectories[track]

    def _named_boxes(self, time: float, now: float) -> dict[Track, Box]:
        """Everyone and everything in the frame at that time."""
        follower, priors = self._follower, self._priors
        boxes = {
            track: self._trajectory(track).box_at(time)
            for track in follower.tracks
            if track.is_present_at(time)
            and (track.id or is_confirmed(track, follower.tracks, now, priors.picture))
            and self._trajectory(track).steps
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
                    if not any(step.claim for step in heir.steps):
                        heir.id, heir.label = blob.id, heir.kind.label
                    blob.id = 0
                    continue
            elif is_attended(step.box, objects) or not is_confirmed_blob(
                blob, time, now, priors.shapes, priors.picture
            ):
                continue
            boxes[blob] = step.box
        self.namer.name(list(boxes), follower.tracks, time)
        return boxes

    def _add_stills(self, mask: Mask, waiting: WaitingFrame, detected: Mapping[Track, Box]) -> bool:
        """Add to the mask those who are detected and lack foreground. Return whether any did."""
        if not detected:
            return False
        is_added, foreground = False, waiting.cells >= 0
        for track, box in detected.items():
            inside = box.within(self._priors.picture)
            if not inside or inside.filled(foreground) > _THIN * track.kind.fill:
                continue
            if track not in self._stills or self._stills[track][0].iou(box) < 0.85:
                found = silhouette_in(
                    waiting.frame.pixels, box.scaled(self._step), track.kind.template
                )
                if not found:
                    continue
                self._stills[track] = box, *found
            _, roi, silhouette = self._stills[track]
            mask[roi] |= silhouette if waiting.ignore is None else silhouette & ~waiting.ignore[roi]
            is_added = True
        return is_added

    def _paint(
        self, mask: Mask, waiting: WaitingFrame, boxes: Mapping[Track, Box], detected: set[Track]
    ) -> tuple[Ids, dict[int, Box]]:
        seen, unseen = {}, {}
        for track, box in boxes.items():
            step = track.step_at(waiting.time)
            if track.is_detected_near(waiting.time):
                seen[track.id] = self._priors.layer(track, box)
            elif step and step.seen:
                seen[track.id] = self._priors.layer(track, step.box)
            else:
                unseen[track.id] = self._priors.layer(track, box)
        bounded = {track.id for track in detected}
        return paint(mask, waiting.cells, self._step, self._priors.occlusion, seen, unseen, bounded)


def _drawn(whole: Sighting, extent: Box) -> Sighting:
    """The drawing's box is that of what shows, so where the object stands is given apart."""
    left, top, width, height = whole.box
    return replace(whole, box=extent.corner_and_size, foot=(left + width / 2, top + height))


def _as_drawn(mask: Mask, outline: Outline, keep_overlooked: bool) -> Mask:
    """The drawing. A lone one may leave people out, so foreground that is clear of it stays."""
    drawn = outline.ids > 0
    if not keep_overlooked:
        return drawn
    pieces = label_components(mask)
    return np.asarray(drawn | (mask & ~np.isin(pieces, pieces[drawn])))
