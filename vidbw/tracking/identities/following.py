"""Follow objects from one frame to the next: fit those we know, add newcomers, drop the lost."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from vidbw.frames import Floats
from vidbw.tracking.identities.cells import COLOURS, Cells
from vidbw.tracking.identities.layers import BANDS, USUAL_MISS, Layer, Stack
from vidbw.tracking.identities.motion import Motion
from vidbw.tracking.identities.shapes import Box, Kind, Shapes
from vidbw.tracking.identities.tracks import Claim, Step, Track

_FULL_GAIN = 2.0
_BIRTH_GAIN = 0.7
_SPECK = 0.04
"""A loose piece under this share of a usual object's box starts nothing."""
_LONGEST_HIDDEN = 3.0
_LONGEST_ABSENT = 0.4
"""Seconds for which an object may be missing from a place where it would show."""
_MOST_OBJECTS = 150
_MOST_BIRTHS = 24
_ANYONE = np.ones((BANDS, COLOURS), np.float32)


class Follower:
    """Keeps `tracks` up with the frames. All lengths are in cells."""

    def __init__(self, shapes: Shapes, height: int, width: int) -> None:
        self.tracks: list[Track] = []
        self.misses = np.full((height, width), USUAL_MISS, np.float32)
        self._shapes = shapes
        self._picture = Box.at(0, 0, width, height)
        self._everyone = np.full((BANDS, COLOURS), 1e-5, np.float32)

    def update(
        self, cells: Cells, time: float, duration: float, claims: Sequence[tuple[Box, Claim]]
    ) -> None:
        present = {track: track.motion for track in self.tracks if track.motion}
        for motion in present.values():
            motion.predict(time)
        claimed = self._match_claims(present, claims, time)
        layers = [self.layer(track, motion.box) for track, motion in present.items()]
        stack = Stack(cells, self.misses, layers)
        gains = self._fit(stack, list(present.values()))
        layers = [layer._replace(box=stack.box(i)) for i, layer in enumerate(layers)]

        for kind, layer, gain in self._newcomers(cells, layers, stack.cover()):
            motion = Motion(layer.box, time, self._shapes)
            self.tracks.append(Track(kind, layer.template, motion))
            present[self.tracks[-1]] = motion
            layers.append(layer)
            gains.append(gain)
        if len(layers) > len(stack):
            stack = Stack(cells, self.misses, layers)

        self._everyone *= max(0.5, 1 - duration / 120)
        for index, (track, motion) in enumerate(present.items()):
            box, gain = stack.box(index), gains[index]
            view = stack.view(index, min(duration, 0.1) * 1.5 if gain > 0.6 else 0.0)
            clarity = min(max(gain / _FULL_GAIN, 0), 1) * max(1 - 1.5 * view.crowding, 0.1)
            colours = view.colours * (clarity**2 * duration)
            track.add(Step(time, duration, box, gain, clarity, colours, claimed.get(track)))
            motion.correct(box, min(max(gain / _FULL_GAIN, 0), 1))
            self._everyone += colours
            if self._is_lost(track):
                track.lose()

    def layer(self, track: Track, box: Box) -> Layer:
        usual = self._everyone / self._everyone.sum(axis=1, keepdims=True)
        known = track.colours.sum(axis=1, keepdims=True) + 0.005
        own = np.maximum(track.colours, 0) + 0.005 * usual
        odds = 0.25 + 0.75 * np.minimum(own / (known * usual + 1e-9), 5)
        return Layer(box, track.template, odds)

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
                motion = Motion(self._whole_box(kind, box), time, self._shapes)
                matches[row] = Track(kind, kind.template, motion)
                present[matches[row]] = motion
                self.tracks.append(matches[row])
        return {track: claims[row][1] for row, track in matches.items()}

    def _nearest_kind(self, box: Box) -> Kind:
        return max(
            self._shapes.kinds,
            key=lambda kind: self._shapes.usual_box(kind, box.x, box.y).overlap(box),
        )

    def _whole_box(self, kind: Kind, box: Box) -> Box:
        """Complete a box that the picture's edge cuts, to the usual size."""
        usual, picture = self._shapes.usual_box(kind, box.x, box.y), self._picture
        x, width = _completed(box.x, box.width, usual.width, picture.width)
        y, height = _completed(box.y, box.height, usual.height, picture.height)
        if abs(np.log(height / usual.height)) < 0.25 and abs(np.log(width / usual.width)) < 0.6:
            width = usual.width * height / usual.height
        return Box(x, y, width, height)

    def _newcomers(
        self, cells: Cells, layers: list[Layer], cover: Floats
    ) -> list[tuple[Kind, Layer, float]]:
        """Put new layers on foreground that the others leave unexplained, largest piece first."""
        born: list[tuple[Kind, Layer, float]] = []
        tried: set[tuple[Box, int]] = set()
        while len(born) < _MOST_BIRTHS and len(layers) + len(born) < _MOST_OBJECTS:
            others = layers + [layer for _, layer, _ in born]
            for piece, area in self._unexplained(cells, cover):
                if (piece, area) in tried:
                    continue
                tried.add((piece, area))
                if newcomer := self._explain(cells, others, piece, area):
                    born.append(newcomer)
                    cover = Stack(cells, self.misses, [*others, newcomer[1]]).cover()
                    break
            else:
                break
        return born

    def _unexplained(self, cells: Cells, cover: Floats) -> list[tuple[Box, int]]:
        left_over = ((cells >= 0) & (cover < 0.2)).view(np.uint8)
        borders, _ = cv2.findContours(left_over, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        pieces = []
        for border in borders:
            left, top, width, height = cv2.boundingRect(border)
            if width * height < 6:
                continue
            piece = Box.at(left, top, width, height)
            area = int(np.count_nonzero(left_over[top : top + height, left : left + width]))
            if area >= _SPECK * self._least_area(piece):
                pieces.append((piece, area))
        return sorted(pieces, key=lambda piece: -piece[1])[:_MOST_BIRTHS]

    def _least_area(self, place: Box) -> float:
        scale = self._shapes.scale_at(place.x, place.y)
        return scale**2 * min(kind.width * kind.height for kind in self._shapes.kinds)

    def _explain(
        self, cells: Cells, others: list[Layer], piece: Box, area: int
    ) -> tuple[Kind, Layer, float] | None:
        """The new layer that best accounts for a piece, if any does."""
        margin = 0.3 * self._least_area(piece) ** 0.5
        around = Box(piece.x, piece.y, piece.width + margin, piece.height + margin)
        loose = not any(around.shared_area(other.box) for other in others)
        if not loose and area < 2 * _SPECK * self._least_area(piece):
            return None
        options = []
        for kind in self._shapes.kinds:
            usual = self._shapes.usual_box(kind, piece.x, piece.y)
            spread = Box(
                max(piece.width, usual.width) / 3,
                max(piece.height, usual.height) / 4,
                0.08 * usual.width,
                0.05 * usual.height,
            )
            stack = Stack(cells, self.misses, [*others, Layer(usual, kind.template, _ANYONE)])
            stack.fit(len(others), usual, spread)
            # Where it settled, perspective asks for another size.
            usual = self._shapes.usual_box(kind, *stack.box(len(others))[:2])
            spread = spread._replace(x=usual.width / 4, y=usual.height / 8)
            gain = stack.fit(len(others), usual, spread)
            layer = Layer(stack.box(len(others)), kind.template, _ANYONE)
            options.append((gain * usual.size**2, kind, layer, gain))
        _, kind, layer, gain = max(options, key=lambda option: option[0])
        cut = layer.box.shared_area(self._picture) < 0.7 * layer.box.size**2
        if gain > (_BIRTH_GAIN / 2 if loose and cut else _BIRTH_GAIN):
            return kind, layer, gain
        if loose and not cut:
            # Something unlike the outlined objects, such as a bag that was put down.
            return kind, Layer(piece, kind.template, _ANYONE), _BIRTH_GAIN
        return None

    def _is_lost(self, track: Track) -> bool:
        unseen = absent = 0.0
        for step in reversed(track.steps):
            if step.seen:
                break
            unseen += step.duration
            inside = step.box.shared_area(self._picture) / step.box.size**2
            absent += step.duration * (step.gain < -0.15 or inside < 0.4)
        known = track.past.evidence + sum(max(s.gain, 0) * s.duration for s in track.steps[:90])
        return absent > _LONGEST_ABSENT or unseen > min(_LONGEST_HIDDEN, known)


def _completed(centre: float, length: float, usual: float, end: float) -> tuple[float, float]:
    missing = max(usual - length, 0)
    if centre - length / 2 <= 2:
        return centre - missing / 2, length + missing
    if centre + length / 2 >= end - 2:
        return centre + missing / 2, length + missing
    return centre, length
