"""Follow objects from one frame to the next: fit those we know, add newcomers, drop the lost."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from vidbw.tracking.identities.claims import Claim, first_guess, matched
from vidbw.tracking.identities.colour_grid import ColourGrid
from vidbw.tracking.identities.hypotheses import Merger, Splitter
from vidbw.tracking.identities.kalman import KalmanFilter
from vidbw.tracking.identities.layers import Sprite, Stack, View
from vidbw.tracking.identities.looks import Found
from vidbw.tracking.identities.newcomers import find_newcomers, is_dwarfed
from vidbw.tracking.identities.occlusion import LEAST_GAIN
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.shapes import Box, Category
from vidbw.tracking.identities.tracks import FULL_GAIN, Step, Track
from vidbw.tracking.identities.trajectories import POSITION, VELOCITY, Trajectory
from vidbw.tracking.identities.tuning import MEASUREMENT
from vidbw.tracking.identities.unexplained import UnexplainedBlobs

_TRIAL_EVERY = 0.3
"""Seconds between trials of one layer for two, and of two for one."""
_KNOWN = 1.1
"""Seconds after its last detection for which the detector counts as knowing an object."""
_ALONE = 0.02
_TIGHTEST = 0.8
_LEAST_EXPOSURE = 0.15

_Present = dict[Track, KalmanFilter]


class Search(NamedTuple):
    """What the detector's last look says of the templates."""

    time: float
    supported: Collection[Track]
    """Those that it detected and left to their templates."""
    others: Sequence[Box]
    """Things of other kinds."""
    least_size: float

    def refutes(self, track: Track, step: Step) -> bool:
        if step.time - self.time > _KNOWN or track in self.supported:
            return False
        box, is_proven = step.box, self.least_size < math.inf
        is_other = any(box.shared_area(it) > box.area / 2 for it in self.others)
        # A small template that is not alone may be tiling something large.
        is_large = box.size > self.least_size or (is_proven and step.crowding + step.overflow > 0.2)
        return (is_other or is_large) and not track.is_detected_near(step.time, _KNOWN)


class Follower:
    """Keeps `tracks` and `unexplained` up with the frames."""

    def __init__(self, priors: ScenePriors) -> None:
        self.tracks: list[Track] = []
        self.unexplained = UnexplainedBlobs()
        self._priors = priors
        self._merger, self._splitter = Merger(priors), Splitter(priors)
        self._last_trial = 0.0

    def update(
        self,
        cells: ColourGrid,
        time: float,
        duration: float,
        claims: Mapping[Claim, Box],
        is_watched: bool,
        search: Search,
    ) -> list[Box]:
        """Add a step to each track that has none at this time, and return everyone's box.

        While the detector watches, it alone places those that it knows and whoever touches them.
        """
        priors = self._priors
        present = {track: track.motion for track in self.tracks if track.motion}
        for motion in present.values():
            motion.predict(time, priors.shapes)
        claimed = self._claim(present, claims, time) if claims else {}

        layers = [priors.layer(track, motion.box) for track, motion in present.items()]
        stack = Stack(cells, priors.occlusion, layers)
        held = {index for index, track in enumerate(present) if track.step_at(time)}
        for track, claim in claimed.items():
            if step := track.step_at(time):
                step.claim, track.claimed = claim, track.claimed or claim.drawn
        known = [is_watched and track.is_detected_near(time, _KNOWN) for track in present]
        if any(known):
            held.update(np.nonzero(stack.touches() & np.logical_or.outer(known, known))[0].tolist())
        gains = _fit_all(stack, list(present.values()), held)
        layers = [layer._replace(box=stack.box(index)) for index, layer in enumerate(layers)]

        detected = list(compress(layers, known))
        newcomers, loose = find_newcomers(
            cells, priors.occlusion, priors.shapes, layers, stack.cover(), detected
        )
        for kind, layer, gain in newcomers:
            self._start(kind, layer.box, time, present)
            layers.append(layer)
            gains.append(gain)
            known.append(False)
        if newcomers:
            stack = Stack(cells, priors.occlusion, layers)
        self.unexplained.update(
            loose, [it.box for it in layers], time, duration, time - search.time < _KNOWN
        )

        for index, (track, motion) in enumerate(present.items()):
            step, moved = None, motion.speed * duration
            if index not in held:
                measured = self._measure(track, stack, index, gains[index], moved, layers)
                doubt = MEASUREMENT.fit_beside_detections if known[index] else 1.0
                step = Step.measured(time, duration, *measured, claimed.get(track), doubt)
                step.missed = search.time == time and track not in search.supported
                step.refuted = search.refutes(track, step)
            if step and (not known[index] or step.clarity > MEASUREMENT.clear or step.drawn_id):
                track.add(step)
                motion.correct(step.box, step.visibility)
                priors.observe(track, step, moved)
            is_stale = not track.steps or time - track.steps[-1].time > MEASUREMENT.watch
            if is_stale or track.is_lost(priors.picture):
                track.lose()
        priors.end_frame(duration)
        if time - self._last_trial >= _TRIAL_EVERY:
            pairs = enumerate(zip(present, layers, strict=True))
            free = [pair for index, pair in pairs if not (known[index] or index in held)]
            self._last_trial, by_track = time, dict(free)
            self._merger.trial(cells, by_track)
            self.tracks += self._splitter.trial(cells, by_track)
        return [layer.box for layer in layers]

    def unfollowed(self, found: Sequence[Found]) -> tuple[list[Found], set[Track]]:
        """Return the detections that no template follows, and the tracks that follow the others."""
        tracks = [it for it in self.tracks if it.motion and it.steps and it.steps[-1].fits]
        boxes, picture = [track.steps[-1].box for track in tracks], self._priors.picture
        pairs = matched([box for box, _, _ in found], boxes, [0.0] * len(boxes), picture)
        left = [
            one
            for index, one in enumerate(found)
            if index not in pairs and all(one[0].shared_area(it) < 0.5 * it.area for it in boxes)
        ]
        return left, {tracks[index] for index in pairs.values()}

    def resume(self, track: Track) -> None:
        """Follow a track on from its last step, which a detection has given it."""
        trajectory, step = Trajectory(track.steps, self._priors), track.steps[-1]
        (x, top, foot), (across, *down) = trajectory.forward[-1, :, [POSITION, VELOCITY]].tolist()
        height, kind = max(foot - top, step.box.height), track.kind
        width = height * kind.width / kind.height if kind.upright else step.box.width
        box = Box(x, top + height / 2, width, height)
        motion = KalmanFilter(kind, box, step.time, self._priors.shapes)
        track.motion = motion.moving((across, sum(down) / 2))
        self._priors.observe(track, step, motion.speed * step.duration)

    def speeds(self) -> list[float]:
        """Of those in plain view, in sizes a second."""
        return [
            track.motion.speed / track.motion.box.size
            for track in self.tracks
            if track.motion and len(track.steps) > 3 and track.steps[-1].clarity > 0.7
        ]

    def _claim(
        self, present: _Present, claims: Mapping[Claim, Box], time: float
    ) -> dict[Track, Claim]:
        """Pair the user's objects with tracks; one that was drawn and has none gets its own."""
        picture, tracks = self._priors.picture, list(present)
        boxes = [motion.box for motion in present.values()]
        visibilities = [track.steps[-1].visibility if track.steps else 0.0 for track in tracks]
        pairs = matched(list(claims.values()), boxes, visibilities, picture)
        claimed = {}
        for index, (claim, box) in enumerate(claims.items()):
            if index in pairs:
                claimed[tracks[pairs[index]]] = claim
            elif claim.drawn:
                kind, whole = first_guess(claim.label, box, self._priors.shapes, picture)
                claimed[self._start(kind, whole, time, present)] = claim
        return claimed

    def _measure(
        self,
        track: Track,
        stack: Stack,
        index: int,
        gain: float,
        moved: float,
        layers: list[Sprite],
    ) -> tuple[Box, float, View]:
        box = stack.box(index)
        # Only passers-by teach where things stand in the way: a poor fit that stays would too.
        view = stack.observe(index, min(2 * moved / box.size, 0.5) * (gain > LEAST_GAIN))
        if self._is_body_part(track, box, view, layers):
            gain, view = min(gain, 0.0), view._replace(exposure=0.0)
        if gain > FULL_GAIN:
            box = self._tightened(track.kind, box, view)
        return self._on_its_feet(box, view), gain, view

    def _on_its_feet(self, box: Box, view: View) -> Box:
        """Of someone who steps in from the side the legs show first, and pull the template down."""
        picture, spare = self._priors.picture, box.foot - view.bottom
        is_cut = abs(box.x - picture.x) + box.width / 2 > picture.width / 2
        is_plain = view.crowding < _ALONE and box.foot < picture.height
        is_low = is_cut and is_plain and 0 < spare < box.height / 4
        return box._replace(y=box.y - spare) if is_low else box

    def _start(self, kind: Category, box: Box, time: float, present: _Present) -> Track:
        motion = KalmanFilter(kind, box, time, self._priors.shapes)
        track = Track(kind, motion)
        self.tracks.append(track)
        present[track] = motion
        return track

    def _is_body_part(self, track: Track, box: Box, view: View, layers: Sequence[Sprite]) -> bool:
        """A small layer within a large one finds some gain by posing as its head or legs."""
        if track.claimed:
            return False
        alike = [layer for layer in layers if layer.template is track.kind.template]
        if view.exposure >= _LEAST_EXPOSURE:
            return is_dwarfed(
                box, [one for one in alike if box.shared_area(one.box) > 0.6 * box.area]
            )
        usual = self._priors.shapes.usual_box(track.kind, box)
        return box.height < 0.75 * usual.height or is_dwarfed(box, alike)

    def _tightened(self, kind: Category, box: Box, view: View) -> Box:
        """Thin legs hold a template's end only loosely. In plain view the pixels say it better."""
        tight = box._replace(y=(view.top + view.bottom) / 2, height=view.bottom - view.top)
        plain = view.crowding < _ALONE and self._priors.picture.holds(tight, margin=1)
        usual = min(box.height, self._priors.shapes.usual_box(kind, tight).height)
        return tight if plain and tight.height > _TIGHTEST * usual else box


def _fit_all(stack: Stack, motions: list[KalmanFilter], held: set[int]) -> list[float]:
    """Fit each layer that is not held, and those that touch a second time. Return their gains."""
    gains = [0.0] * len(motions)

    def fit(indices: Iterable[int]) -> None:
        for index in indices:
            if index not in held:
                gains[index] = stack.fit(index, motions[index].box, motions[index].spread)

    fit(range(len(motions)))
    fit(np.flatnonzero(stack.touches().any(axis=1)).tolist())
    return gains
