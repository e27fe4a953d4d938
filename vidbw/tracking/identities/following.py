"""Follow objects from one frame to the next: fit those we know, add newcomers, drop the lost."""

from collections.abc import Mapping, Sequence

from vidbw.tracking.identities.claims import Claim, first_guess, matched
from vidbw.tracking.identities.colour_grid import ColourGrid
from vidbw.tracking.identities.hypotheses import Merger, Splitter
from vidbw.tracking.identities.kalman import KalmanFilter
from vidbw.tracking.identities.layers import Sprite, Stack, View
from vidbw.tracking.identities.newcomers import find_newcomers, is_dwarfed
from vidbw.tracking.identities.occlusion import LEAST_GAIN
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.shapes import Box, Category
from vidbw.tracking.identities.tracks import FULL_GAIN, Step, Track
from vidbw.tracking.identities.unexplained import UnexplainedBlobs

_TRIAL_EVERY = 0.3
"""Seconds between trials of one layer for two, and of two for one."""
_TIGHTEST = 0.8
_LEAST_EXPOSURE = 0.15

_Present = dict[Track, KalmanFilter]
_Detections = Sequence[tuple[str, Box]]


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
        detections: _Detections,
    ) -> None:
        priors = self._priors
        present = {track: track.motion for track in self.tracks if track.motion}
        for motion in present.values():
            motion.predict(time, priors.shapes)
        claimed = self._claim(present, claims, time) if claims else {}
        if detections:
            self._start_detected(cells, present, detections, time)

        layers = [priors.layer(track, motion.box) for track, motion in present.items()]
        stack = Stack(cells, priors.occlusion, layers)
        gains = _fit_all(stack, list(present.values()))
        layers = [layer._replace(box=stack.box(index)) for index, layer in enumerate(layers)]

        newcomers, loose = find_newcomers(
            cells, priors.occlusion, priors.shapes, layers, stack.cover()
        )
        for kind, layer, gain in newcomers:
            self._start(kind, layer.box, time, present)
            layers.append(layer)
            gains.append(gain)
        if newcomers:
            stack = Stack(cells, priors.occlusion, layers)
        self.unexplained.update(loose, [layer.box for layer in layers], time, duration)

        for index, (track, motion) in enumerate(present.items()):
            box, gain, moved = stack.box(index), gains[index], motion.speed * duration
            # Only passers-by teach where things stand in the way: a poor fit that stays would too.
            view = stack.observe(index, min(2 * moved / box.size, 0.5) * (gain > LEAST_GAIN))
            if self._is_body_part(track, box, view, layers):
                gain, view = min(gain, 0.0), view._replace(exposure=0.0)
            if gain > FULL_GAIN:
                box = self._tightened(box, view)
            step = Step.measured(time, duration, box, gain, view, claimed.get(track))
            track.add(step)
            motion.correct(box, step.visibility)
            priors.observe(track, step, moved)
            if track.is_lost(priors.picture):
                track.lose()
        priors.end_frame(duration)
        if time - self._last_trial >= _TRIAL_EVERY:
            self._last_trial, by_track = time, dict(zip(present, layers, strict=True))
            self._merger.trial(cells, by_track)
            self.tracks += self._splitter.trial(cells, by_track)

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

    def _start_detected(
        self, cells: ColourGrid, present: _Present, detections: _Detections, time: float
    ) -> None:
        """Start a track at each detection that has none, the best first."""
        shapes, picture = self._priors.shapes, self._priors.picture
        boxes = [motion.box for motion in present.values()]
        pairs = matched([box for _, box in detections], boxes, [0.0] * len(boxes), picture)
        for index, (label, box) in enumerate(detections):
            if index not in pairs and _is_new(box, cells, present):
                self._start(*first_guess(label, box, shapes, picture), time, present)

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

    def _tightened(self, box: Box, view: View) -> Box:
        """Thin legs hold a template's end only loosely. In plain view the pixels say it better."""
        tight = box._replace(y=(view.top + view.bottom) / 2, height=view.bottom - view.top)
        plain = view.crowding < 0.02 and self._priors.picture.holds(tight, margin=1)
        return tight if plain and tight.height > _TIGHTEST * box.height else box


def _is_new(box: Box, cells: ColourGrid, present: _Present) -> bool:
    """A second box on someone would start a rival track, and then neither explains them."""
    left, top, width, height = (max(round(value), 0) for value in box.corner_and_size)
    foreground = (cells[top : top + height, left : left + width] >= 0).sum()
    shares = (box.shared_area(m.box) / min(box.area, m.box.area) for m in present.values())
    return foreground > 0.25 * box.area and max(shares, default=0) < 0.75


def _fit_all(stack: Stack, motions: list[KalmanFilter]) -> list[float]:
    """Fit each layer in turn, and those that touch a second time. Return their gains."""
    gains = [stack.fit(index, motion.box, motion.spread) for index, motion in enumerate(motions)]
    for index in stack.touching():
        gains[index] = stack.fit(index, motions[index].box, motions[index].spread)
    return gains
