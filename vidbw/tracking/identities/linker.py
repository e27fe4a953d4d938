"""The default linker: weighs foreground, detections and colours, within a look-ahead."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vidbw.frames import Frame, Size
from vidbw.outlines import Outline, TrackedFrame
from vidbw.tracking.identities.association import Association
from vidbw.tracking.identities.claims import Claim, claims_by_frame
from vidbw.tracking.identities.clock import Clock
from vidbw.tracking.identities.colour_grid import ColourGrid, cell_step, colour_grid
from vidbw.tracking.identities.detector_quality import DetectorQuality
from vidbw.tracking.identities.discontinuities import FreezeMonitor, LightMonitor
from vidbw.tracking.identities.following import Follower, Search
from vidbw.tracking.identities.looks import Found, Look, measure_look
from vidbw.tracking.identities.newcomers import MOST_LAYERS
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.reporting import Reporter, WaitingFrame
from vidbw.tracking.identities.retracing import retrace_newcomers
from vidbw.tracking.identities.shapes import Box, Shapes
from vidbw.tracking.identities.tracks import Track
from vidbw.tracking.identities.tuning import ASSOCIATION, MEASUREMENT
from vidbw.tracking.parts import Evidence, Hint
from vidbw.tracking.tuning import LINKING

_HISTORY = 2.0
"""Steps are kept for this many seconds after their frame is finished."""

_LOOK_AHEAD_BYTES = 350_000_000
_MOST_WAITING = 300
_MOST_LOST = 30


class TemplateLinker:
    """A `Linker` that measures objects by detections, or else by templates on the foreground.

    Camera motion is only passed on to the result.
    """

    def __init__(
        self, shapes: Shapes, size: Size, outlines: Sequence[Outline], hints: Sequence[Hint] = ()
    ) -> None:
        self._step = step = cell_step(shapes, *size.shape)
        rows, columns = (-(-length // step) for length in size.shape)
        self._priors = ScenePriors(shapes.shrunk(step), rows, columns)
        self._follower = Follower(self._priors)
        self._outlines = {outline.frame: outline for outline in outlines}
        self._claims = claims_by_frame(outlines, hints, step)
        reserved = max((it.id for claims in self._claims.values() for it in claims), default=0)
        self._reporter = Reporter(self._follower, self._priors, step, self._outlines, reserved)
        self._waiting: deque[WaitingFrame] = deque()
        self._clock = Clock()
        self._looks: list[Look] = []
        self._quality = DetectorQuality()
        self._freezes, self._light = FreezeMonitor(), LightMonitor()
        # When each last happened, by the clock.
        self._associated = self._followed = self._relit = 0.0
        self._searched = -math.inf
        self._search = Search(-math.inf, (), (), math.inf)
        self._registers = False
        """The segmenter has recognised the view at some time. A user's may never say so."""
        self._said: set[str] = set()

    @property
    def former_ids(self) -> dict[int, int]:
        return self._reporter.namer.former_ids

    def update(self, frame: Frame, evidence: Evidence) -> Iterator[TrackedFrame]:
        mask = evidence.foreground
        self._clock.advance(frame.time)
        now, duration = self._clock.time, self._clock.duration
        if outline := self._outlines.get(frame.number):
            mask = mask | (outline.ids > 0)
        cells = colour_grid(frame.pixels, mask, self._step)
        # A flash or a damaged frame says nothing, and tracks are carried across it.
        self._registers |= evidence.camera.is_registered
        if evidence.camera.is_registered or not self._registers or mask.any():
            if self._light.has_switched(frame.pixels, mask, duration):
                self._forget_colours()
            self._measure(cells, evidence, frame.number)
        waiting = WaitingFrame(
            frame, now, np.packbits(mask), cells, evidence.camera, evidence.ignore
        )
        self._waiting.append(waiting)
        frame_bytes = frame.pixels.nbytes + waiting.packed_mask.nbytes + cells.nbytes
        room = min(max(_LOOK_AHEAD_BYTES // frame_bytes, 4), _MOST_WAITING)
        if now - self._associated >= min(ASSOCIATION.every, room * duration / 4):
            self._associate()
        while len(self._waiting) > room or now - self._waiting[0].time > LINKING.look_ahead:
            yield self._reporter.finish(self._waiting.popleft(), now)

    def finish(self) -> Iterator[TrackedFrame]:
        """The frames that are still waiting."""
        if self._waiting:
            self._associate()
        for track in self._follower.tracks:
            if track.has_vanished:
                track.lose()
        while self._waiting:
            yield self._reporter.finish(self._waiting.popleft(), self._clock.time)

    def _measure(self, cells: ColourGrid, evidence: Evidence, number: int) -> None:
        """Add this frame's steps: the detections first, and then templates for everyone else."""
        now, follower = self._clock.time, self._follower
        if (frozen := self._freezes.update(cells >= 0, now)) is not None:
            self._take_back(frozen)
        is_jump = now - self._followed > MEASUREMENT.longest_step
        if is_jump:  # Templates would settle on the wrong people. Association bridges the gap.
            for track in follower.tracks:
                track.lose()
                if len(track.steps) == 1:  # The first frame's duration was only a guess.
                    track.stretch(self._clock.duration)
        self._followed = now

        boxes, is_watched = self._follow(cells, evidence, self._claims.get(number, {}))
        self._clock.note_speeds(follower.speeds())
        waited = now - self._looks[-1].time if self._looks else math.inf
        if waited >= ASSOCIATION.cut_interval and not is_watched:
            self._looks.append(Look.at_foreground(now, boxes))
        if len(boxes) >= MOST_LAYERS:
            self._warn(number, f"over {MOST_LAYERS} objects are in view, and some get no ids")
        if self._clock.interval > MEASUREMENT.longest_interval and len(boxes) > 1:
            self._warn(number, "frames are seconds apart, so ids and counts are unreliable")

    def _follow(
        self, cells: ColourGrid, evidence: Evidence, claims: Mapping[Claim, Box]
    ) -> tuple[list[Box], bool]:
        """Return everyone's box, and whether the detector leads."""
        now, follower, waited = self._clock.time, self._follower, self._clock.time - self._searched
        found = [(Box.at(*it.box).scaled(1 / self._step), *it[1:]) for it in evidence.detections]
        is_searched = (evidence.searched or bool(found)) and waited > MEASUREMENT.shortest_look
        if is_searched:
            self._quality.observe(now, found)
        is_from_above = self._priors.shapes.plane[2] < MEASUREMENT.from_above
        templates_lead = is_from_above and self._quality.is_unsteady
        is_watched = (is_searched or waited < MEASUREMENT.watch) and not templates_lead
        supported: set[Track] = set()
        if is_watched and (is_searched or any(claim.drawn for claim in claims)):
            self._take_detections(found, claims, cells)
            claims = {}
        elif is_searched:
            found, supported = follower.unfollowed(found)
            self._take_detections(found, {}, cells)
        if is_searched:
            others = [Box.at(*it.box).scaled(1 / self._step) for it in evidence.others]
            self._search = Search(now, supported, others, self._quality.least_size)
        boxes = follower.update(cells, now, self._clock.duration, claims, is_watched, self._search)
        return boxes, is_watched

    def _warn(self, number: int, limit: str) -> None:
        if limit not in self._said:
            self._said.add(limit)
            logging.getLogger("vidbw").warning("frame %d is beyond the tracker: %s", number, limit)

    def _forget_colours(self) -> None:
        """Settle the links that the old colours can decide, and go on by motion alone."""
        self._associate()
        self._relit = self._clock.time
        for track in self._follower.tracks:
            track.forget_colours()

    def _take_back(self, frozen: float) -> None:
        """Treat the frames since that time as repeats, which show what it showed."""
        self._followed = frozen = max(frozen, self._waiting[0].time)
        for track in self._follower.tracks:
            repeats = track.cut_tail(math.nextafter(frozen, math.inf)).steps
            if drawn := next((step for step in repeats if step.drawn_id), None):
                track.put(replace(drawn, time=frozen))
        self._looks = [look for look in self._looks if look.time <= frozen]
        self._waiting = deque(replace(it, time=min(it.time, frozen)) for it in self._waiting)
        self._reporter.forget_trajectories()

    def _take_detections(
        self, found: Sequence[Found], claims: Mapping[Claim, Box], cells: ColourGrid
    ) -> None:
        now, tracks = self._clock.time, self._follower.tracks
        duration = min(now - self._searched, MEASUREMENT.interval)
        look = measure_look(found, claims, cells, self._priors, now, duration, self._quality.errors)
        self._searched = now
        self._looks.append(look)
        for step, kind in zip(look.steps, look.kinds, strict=True):
            if step.score >= MEASUREMENT.sure_score:
                tracks.append(Track(kind, None))
                tracks[-1].add(step)
        Association(tracks, self._looks, self._priors, now).sweep(now)
        for track in tracks:
            if track.step_at(now):
                self._follower.resume(track)

    def _associate(self) -> None:
        """Weigh all links within the look-ahead again, and forget what lies behind it."""
        now, since = self._clock.time, self._waiting[0].time
        tracks, lost = self._follower.tracks, LINKING.longest_lost
        self._follower.unexplained.forget_before(since - _HISTORY)
        self._looks = [look for look in self._looks if look.time > since - lost]
        association = Association(tracks, self._looks, self._priors, now)
        association.merge_twins()
        association.sweep(max(since, self._relit))
        self._associated = now
        grids = {it.time: it.cells for it in self._waiting}  # Frozen frames share a time.
        retrace_newcomers(tracks, list(grids.items()), self._priors)
        self._reporter.forget_trajectories()
        # Finished tracks stay a while, in case their objects come back.
        done = {t for t in tracks if not t.motion and (not t.steps or t.steps[-1].time < since)}
        recent = [t for t in tracks if t in done and t.id and t.steps]
        recent = [track for track in recent if since - track.steps[-1].time < lost]
        recent.sort(key=lambda track: -track.steps[-1].time)
        tracks[:] = [track for track in tracks if track not in done or track in recent[:_MOST_LOST]]
        for track in tracks:
            if track not in done:
                track.forget_before(since - _HISTORY)
