"""Follow objects from one frame to the next: fit those we know, add newcomers, drop the lost."""

from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from vidbw.tracking.identities.cells import COLOURS, Cells
from vidbw.tracking.identities.layers import BANDS, Layer, Stack, View, spread_of
from vidbw.tracking.identities.merging import single_box
from vidbw.tracking.identities.motion import Motion
from vidbw.tracking.identities.newcomers import find_newcomers, is_dwarfed
from vidbw.tracking.identities.obstacles import LEAST_GAIN, starting_misses
from vidbw.tracking.identities.oddments import Oddments
from vidbw.tracking.identities.perspective import Perspective
from vidbw.tracking.identities.shapes import Box, Kind, Shapes
from vidbw.tracking.identities.tracks import Claim, Past, Step, Track

_FULL_GAIN = 2.0
_LONGEST_HIDDEN = 3.0
_LONGEST_ABSENT = 0.4
"""Seconds for which an object may be missing from a place where it would show."""
_MERGE_EVERY = 0.3
_MERGE_VOTES = 3
_TIGHTEST = 0.8
_LONGEST_RETRACED = 1.0
_LEAST_EXPOSURE = 0.15


class Follower:
    """Keeps `tracks` up with the frames. All lengths are in cells."""

    def __init__(self, shapes: Shapes, height: int, width: int) -> None:
        self.tracks: list[Track] = []
        self.oddments = Oddments()
        self.misses = starting_misses(shapes.obstacles, height, width)
        self._picture = Box.at(0, 0, width, height)
        self._perspective = Perspective(shapes, self._picture)
        self._merged = 0.0
        self._votes: dict[tuple[Track, Track], int] = {}
        self._everyone = np.full((BANDS, COLOURS), 1e-5, np.float32)

    @property
    def shapes(self) -> Shapes:
        return self._perspective.shapes

    def update(
        self, cells: Cells, time: float, duration: float, claims: Sequence[tuple[Box, Claim]]
    ) -> None:
        present = {track: track.motion for track in self.tracks if track.motion}
        for motion in present.values():
            motion.predict(time, self.shapes)
        claimed = self._match_claims(present, claims, time)
        layers = [self.layer(track, motion.box) for track, motion in present.items()]
        stack = Stack(cells, self.misses, layers)
        gains = self._fit(stack, list(present.values()))
        layers = [layer._replace(box=stack.box(i)) for i, layer in enumerate(layers)]

        newcomers, loose = find_newcomers(cells, self.misses, self.shapes, layers, stack.cover())
        for kind, layer, gain in newcomers:
            self._start(kind, layer.box, time, present)
            layers.append(layer)
            gains.append(gain)
        if len(layers) > len(stack):
            stack = Stack(cells, self.misses, layers)

        self.oddments.update(loose, [layer.box for layer in layers], time, duration)
        self._everyone *= max(0.5, 1 - duration / 120)
        for index, (track, motion) in enumerate(present.items()):
            box, gain = stack.box(index), gains[index]
            # Only passers-by teach where things stand in the way: a poor fit that stays would too.
            moved = motion.speed * duration
            view = stack.view(index, min(2 * moved / box.size, 0.5) * (gain > LEAST_GAIN))
            if self._is_body_part(track.kind, box, view, layers):
                gain, view = min(gain, 0.0), view._replace(exposure=0.0)
            if gain > _FULL_GAIN:
                box = self._tightened(box, view)
            step = _step(time, duration, box, gain, view, claimed.get(track))
            track.add(step)
            motion.correct(box, _visibility(gain))
            if step.clarity > 0.9 and self._picture.holds(box, 1):
                self._perspective.observe(track.kind, box, moved)
            self._everyone += step.colours
            if self._is_lost(track):
                track.lose()
        if time - self._merged >= _MERGE_EVERY:
            self._merged = time
            self._merge(cells, dict(zip(present, layers, strict=True)))

    def speeds(self) -> list[float]:
        """Of those in plain view, in sizes a second."""
        return [
            track.motion.speed / track.motion.box.size
            for track in self.tracks
            if track.motion and len(track.steps) > 3 and track.steps[-1].clarity > 0.7
        ]

    def retrace(self, track: Track, frames: Sequence[tuple[float, Cells]]) -> None:
        """Follow a newcomer back in time, into the group or past the edge that it came from."""
        track.retraced = True
        first = track.steps[0]
        known = track.steps[: track.index_at(first.time + 1)][::-1]
        motion = self._motion(track.kind, known[0].box, -known[0].time)
        for step in known[1:]:
            motion.predict(-step.time, self.shapes)
            motion.correct(step.box, _visibility(step.gain))
        earlier = Track(track.kind, motion, past=Past(evidence=_LONGEST_RETRACED))
        moves = []
        for time, cells in reversed(frames):
            if time >= first.time:
                continue
            motion.predict(-time, self.shapes)
            near = {
                other: then
                for other in self.tracks
                if (then := other.step_at(time)) and then.box.gap(motion.box) < motion.box.size / 2
            }
            layers = [self.layer(other, step.box) for other, step in near.items()]
            stack = Stack(cells, self.misses, [*layers, self.layer(track, motion.box)])
            # The neighbours were fitted without it, and have spread to cover it.
            for index, layer in enumerate(layers):
                stack.fit(index, layer.box, spread_of(layer.box, 0.05))
            gain = stack.fit(len(layers), motion.box, motion.spread)
            box = stack.box(len(layers))
            earlier.add(_step(time, first.duration, box, gain, stack.view(len(layers))))
            moves.append([(step, stack.box(i)) for i, step in enumerate(near.values())])
            motion.correct(box, _visibility(gain))
            if self._is_lost(earlier):
                break
        earlier.lose()
        for step, box in chain.from_iterable(moves[: len(earlier.steps)]):
            step.box = box
        track.steps[:0] = earlier.steps[::-1]
        track.colours += earlier.colours

    def layer(self, track: Track, box: Box) -> Layer:
        usual = self._everyone / self._everyone.sum(axis=1, keepdims=True)
        known = track.colours.sum(axis=1, keepdims=True) + 0.005
        own = np.maximum(track.colours, 0) + 0.005 * usual
        odds = 0.25 + 0.75 * np.minimum(own / (known * usual + 1e-9), 5)
        return Layer(box, track.kind.template, odds)

    def _merge(self, cells: Cells, layers: dict[Track, Layer]) -> None:
        """Join two layers that have never been apart, once one layer keeps doing as well."""
        votes = {}
        for elder, younger in combinations(layers, 2):
            pair = layers[elder].box, layers[younger].box
            if pair[0].gap(pair[1]) > 0 or not (elder.motion and younger.motion):
                continue
            if not (elder.is_doubtful(younger) or younger.is_doubtful(elder)):
                continue
            union = Box.around(pair)
            others = [
                layer
                for track, layer in layers.items()
                if track not in (elder, younger) and layer.box.gap(union) < 0
            ]
            if not (box := single_box(cells, self.misses, elder.kind, pair, others)):
                continue
            votes[elder, younger] = self._votes.get((elder, younger), 0) + 1
            if votes[elder, younger] >= _MERGE_VOTES:
                elder.absorb(younger, box)
        self._votes = votes

    def _fit(self, stack: Stack, motions: list[Motion]) -> list[float]:
        """Fit each in turn, and those who touch a second time."""
        gains = [stack.fit(i, motion.box, motion.spread) for i, motion in enumerate(motions)]
        for index in stack.touching():
            gains[index] = stack.fit(index, motions[index].box, motions[index].spread)
        return gains

    def _match_claims(
        self, present: dict[Track, Motion], claims: Sequence[tuple[Box, Claim]], time: float
    ) -> dict[Track, Claim]:
        """Pair the user's objects with tracks; one that was drawn and has none gets its own."""
        if not claims:
            return {}
        tracks = list(present)
        overlaps = np.array(
            [[box.overlap(motion.box) for motion in present.values()] for box, _ in claims]
        )
        pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
        matches = {row: tracks[column] for row, column in pairs if overlaps[row, column] > 0.25}
        for row, (box, claim) in enumerate(claims):
            if row not in matches and claim.drawn:
                kind = self._nearest_kind(box)
                matches[row] = self._start(kind, self._whole_box(kind, box), time, present)
        return {track: claims[row][1] for row, track in matches.items()}

    def _start(self, kind: Kind, box: Box, time: float, present: dict[Track, Motion]) -> Track:
        motion = self._motion(kind, box, time)
        track = Track(kind, motion)
        self.tracks.append(track)
        present[track] = motion
        return track

    def _motion(self, kind: Kind, box: Box, time: float) -> Motion:
        aspect = kind.width / kind.height
        return Motion(box, time, self.shapes, aspect if kind.upright else None)

    def _tightened(self, box: Box, view: View) -> Box:
        """Thin legs hold a template's end only loosely. In plain view the pixels say it better."""
        height = view.bottom - view.top
        plain = view.crowding < 0.02 and view.top > 1 and view.bottom < self._picture.height - 1
        if (
            not plain
            or height < _TIGHTEST * box.height
            or not self._picture.holds(box._replace(height=0))
        ):
            return box
        return box._replace(y=(view.top + view.bottom) / 2, height=height)

    def _is_body_part(self, kind: Kind, box: Box, view: View, layers: Sequence[Layer]) -> bool:
        """A small layer within a large one finds some gain by posing as its head or legs."""
        if view.exposure < _LEAST_EXPOSURE:
            return box.height < 0.75 * self.shapes.usual_box(kind, box).height or is_dwarfed(
                box, layers
            )
        return is_dwarfed(
            box, [other for other in layers if box.shared_area(other.box) > 0.6 * box.area]
        )

    def _nearest_kind(self, box: Box) -> Kind:
        return max(
            self.shapes.kinds,
            key=lambda kind: self.shapes.usual_box(kind, box).overlap(box),
        )

    def _whole_box(self, kind: Kind, box: Box) -> Box:
        """Complete a box that the picture's edge cuts, to the usual size."""
        usual, picture = self.shapes.usual_box(kind, box), self._picture
        x, width = _completed(box.x, box.width, usual.width, picture.width)
        y, height = _completed(box.y, box.height, usual.height, picture.height)
        if abs(np.log(height / usual.height)) < 0.25 and abs(np.log(width / usual.width)) < 0.6:
            width = usual.width * height / usual.height
        return Box(x, y, width, height)

    def _is_lost(self, track: Track) -> bool:
        unseen = absent = 0.0
        for step in track.steps_since_fitting():
            unseen += step.duration
            inside = step.box.shared_area(self._picture) / step.box.size**2
            absent += step.duration * (not step.seen and (step.gain < -0.15 or inside < 0.4))
        known = unseen and track.past.evidence + sum(
            max(s.gain, 0) * s.duration for s in track.steps
        )
        return absent > _LONGEST_ABSENT or unseen > min(_LONGEST_HIDDEN, known)


def _visibility(gain: float) -> float:
    return min(max(gain / _FULL_GAIN, 0), 1)


def _step(
    time: float, duration: float, box: Box, gain: float, view: View, claim: Claim | None = None
) -> Step:
    clarity = _visibility(gain) * max(1 - 1.5 * view.crowding, 0.1)
    colours = view.colours * (clarity**2 * duration)
    return Step(
        time,
        duration,
        box,
        gain,
        view.crowding,
        view.exposure,
        view.overflow,
        clarity,
        colours,
        claim,
    )


def _completed(centre: float, length: float, usual: float, end: float) -> tuple[float, float]:
    missing = max(usual - length, 0)
    if centre - length / 2 <= 2:
        return centre - missing / 2, length + missing
    if centre + length / 2 >= end - 2:
        return centre + missing / 2, length + missing
    return centre, length
