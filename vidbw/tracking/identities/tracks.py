"""One object's recent path and its looks."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

import numpy as np

from vidbw.frames import Floats
from vidbw.tracking.identities.claims import Claim
from vidbw.tracking.identities.colour_grid import COLOURS
from vidbw.tracking.identities.kalman import KalmanFilter
from vidbw.tracking.identities.layers import BANDS, View
from vidbw.tracking.identities.shapes import UNLABELLED, Box, Category
from vidbw.tracking.identities.tuning import MEASUREMENT

FULL_GAIN = 2.0
"""The least gain of an object in plain view."""
_SEEN_GAIN = 0.25
_SEEN_EXPOSURE = 0.12
_LONGEST_HIDDEN = 3.0
_LONGEST_HIDDEN_IF_WELL_KNOWN = 8.0
_LONGEST_ABSENT = 0.4
"""Seconds for which an object may be missing from a place where it would show."""
_COVERED = 0.3
_LOOK_MEMORY = 15.0
"""Seconds in plain view after which old colours have mostly faded."""


@dataclass(slots=True)
class Step:
    """An object in one frame."""

    time: float
    duration: float
    box: Box
    gain: float
    crowding: float
    exposure: float
    overflow: float
    clarity: float
    """From 0 to 1: how far its box and colours are its own and not a neighbour's."""
    colours: Floats
    """Weighted by clarity and duration."""
    size: float = 1.0
    """Of the whole object."""
    errors: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """Standard deviations of the box's centre column, top and foot."""
    claim: Claim | None = None
    score: float = 0.0
    """The detection's, or 0 for a template that was fitted to the foreground."""
    label: str = UNLABELLED
    """The detection's."""
    missed: bool = False
    """The detector looked at this frame, and did not find the object."""
    refuted: bool = False
    """At its last look the detector missed it, though it sees such sizes, or saw another kind."""
    margin: float = math.inf
    """By how much the link from the step before beat the next best, as a log likelihood."""

    @classmethod
    def measured(
        cls,
        time: float,
        duration: float,
        box: Box,
        gain: float,
        view: View,
        claim: Claim | None = None,
        doubt: float = 1.0,
    ) -> "Step":
        """A fitted template. Its errors grow with `doubt`, and with the frames in a second."""
        clarity = _visibility(gain) * max(1 - 1.5 * view.crowding, 0.1)
        colours = view.colours * (clarity**2 * duration)
        shown = view.crowding, view.exposure, view.overflow
        repeats = max(MEASUREMENT.interval / duration, 1)
        factor = doubt * box.size * math.sqrt(repeats / (0.05 + clarity))
        x, top, foot = (error * factor for error in MEASUREMENT.fit_errors)
        errors = x, top, foot
        return cls(time, duration, box, gain, *shown, clarity, colours, box.size, errors, claim)

    @property
    def visibility(self) -> float:
        return _visibility(self.gain)

    @property
    def seen(self) -> bool:
        """Some of it shows, if only a head above a wall."""
        return self.fits or self.exposure > _SEEN_EXPOSURE

    @property
    def fits(self) -> bool:
        return self.gain > _SEEN_GAIN or bool(self.drawn_id)

    @property
    def drawn_id(self) -> int:
        """The user's id for it if it was outlined in this frame, or 0. Hints only give names."""
        return self.claim.id if self.claim and self.claim.drawn else 0


def _visibility(gain: float) -> float:
    return min(max(gain / FULL_GAIN, 0), 1)


def no_colours() -> Floats:
    return np.zeros((BANDS, COLOURS), np.float32)


@dataclass(slots=True)
class Past:
    """All that is kept of the steps that have been forgotten."""

    colours: Floats = field(default_factory=no_colours)
    clear_time: float = 0.0
    evidence: float = 0.0
    drawn_id: int = 0
    """The id with which the user last outlined the object."""


@dataclass(slots=True, eq=False, weakref_slot=True)
class Track:
    kind: Category
    motion: KalmanFilter | None
    """None once the object is lost."""
    steps: list[Step] = field(default_factory=list)
    past: Past = field(default_factory=Past)
    colours: Floats = field(default_factory=no_colours)
    """Of the past and all steps together."""
    id: int = 0
    """0 until it first appears in a finished frame."""
    label: str = ""
    claimed: bool = False
    """The user has outlined it as an object."""
    retraced: bool = False
    seconds_apart: float = 0.0
    """How long it has been seen well with nobody against it."""
    reaches: list[tuple[float, float, float]] = field(default_factory=list)
    """Recent times, each with how many widths its pixels lay past its box's left and right."""

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.colours += step.colours
        self.claimed |= bool(step.drawn_id)
        self.seconds_apart += step.duration * (step.clarity > 0.7 and step.crowding < 0.05)

    def put(self, step: Step) -> None:
        """Add a step at any time, in place of one that is there."""
        if rival := self.step_at(step.time):
            self.remove(rival)
        self.add(step)
        self.steps.sort(key=attrgetter("time"))

    def stretch(self, duration: float) -> None:
        """Let the last step stand for that many seconds."""
        step = self.steps[-1]
        self.remove(step)
        step.duration, step.colours = duration, step.colours * (duration / step.duration)
        self.add(step)

    def remove(self, step: Step) -> None:
        del self.steps[self.index_at(step.time)]
        self.colours -= step.colours

    def index_at(self, time: float) -> int:
        """Of the first step at or after a time."""
        return bisect_left(self.steps, time, key=attrgetter("time"))

    def step_at(self, time: float) -> Step | None:
        index = self.index_at(time)
        found = index < len(self.steps) and self.steps[index].time == time
        return self.steps[index] if found else None

    def is_present_at(self, time: float) -> bool:
        """A detection stands for the frames half-way to the next look, or to the footage's end."""
        if not self.steps:
            return False
        first, last = self.steps[0], self.steps[-1]
        before, after = (step.duration * bool(step.score) / 2 for step in (first, last))
        return first.time - before <= time <= last.time + after * (2.1 if self.motion else 1)

    def is_detected_near(self, time: float, reach: float = 0.55) -> bool:
        first, end = self.index_at(time - reach), self.index_at(time + reach)
        return any(step.score for step in self.steps[first:end])

    def steps_since_fitting(self) -> list[Step]:
        return list(takewhile(lambda step: not step.fits, reversed(self.steps)))

    def is_lost(self, picture: Box) -> bool:
        """The better an object is known, the longer it is believed to be behind someone."""
        missing = self.steps_since_fitting()
        if not missing:
            return False
        absent = sum(
            step.duration
            for step in missing
            if not step.seen
            and (step.gain < -0.15 or step.box.shared_area(picture) < 0.4 * step.box.area)
        )
        known = self.past.evidence + sum(max(step.gain, 0) * step.duration for step in self.steps)
        patience = min(
            known, _LONGEST_HIDDEN + 2 * self.seconds_apart, _LONGEST_HIDDEN_IF_WELL_KNOWN
        )
        uncovered = sum(step.duration for step in missing if step.crowding < _COVERED)
        if absent > _LONGEST_ABSENT or uncovered > _LONGEST_HIDDEN:
            return True
        return sum(step.duration for step in missing) > patience

    @property
    def has_vanished(self) -> bool:
        """It is out of sight with nobody to hide it, as after going through a door."""
        return bool(self.steps) and not self.steps[-1].seen and self.steps[-1].crowding < _COVERED

    def absorb(self, part: "Track", kind: Category, box: Box) -> None:
        """Take over another track, and the box that holds both."""
        self.kind = kind
        if self.motion:
            self.motion.kind, self.motion.box = kind, box
        self.claimed |= part.claimed
        steps = {step.time: step for step in self.steps}
        for step in part.steps:
            own = steps.setdefault(step.time, step)
            if own.seen and step.seen:
                own.box = Box.around([own.box, step.box])
                own.gain, own.claim = max(own.gain, step.gain), own.claim or step.claim
            elif step.seen:
                steps[step.time] = step
        self.steps = sorted(steps.values(), key=attrgetter("time"))
        self.colours = total_colours(self.steps) + self.past.colours
        if part.id and (part.claimed or not self.id):
            self.id, self.label = part.id, part.label
        part.motion, part.id = None, 0
        part.steps.clear()

    def lose(self) -> None:
        """Stop following, and take back the guesses made since it was last seen."""
        self.motion = None
        while self.steps and not self.steps[-1].seen:
            self.colours -= self.steps.pop().colours

    def forget_colours(self) -> None:
        self.colours, self.past.colours, nothing = no_colours(), no_colours(), no_colours()
        for step in self.steps:
            step.colours = nothing

    def forget_before(self, time: float) -> None:
        """Fold old steps into the past, all but the last one seen, from which gaps are filled."""
        old = self.index_at(time)
        anchor = next((i for i in range(old - 1, -1, -1) if self.steps[i].seen), 0)
        for step in self.steps[:anchor]:
            clear_time = step.clarity * step.duration
            faded = self.past.colours * min(1.0, clear_time / _LOOK_MEMORY)
            self.past.colours += step.colours - faded
            self.colours -= faded
            self.past.clear_time += clear_time
            self.past.evidence += max(step.gain, 0) * step.duration
            self.past.drawn_id = step.drawn_id or self.past.drawn_id
        del self.steps[:anchor]

    def cut_tail(self, time: float) -> "Track":
        """End before that time, and return the rest as a track of its own."""
        index = self.index_at(time)
        steps = self.steps[index:]
        tail = Track(self.kind, self.motion, steps, colours=total_colours(steps))
        tail.claimed, tail.seconds_apart = self.claimed, self.seconds_apart
        tail.retraced = self.retraced or index > 0
        del self.steps[index:]
        self.colours -= tail.colours
        self.lose()
        return tail

    def join(self, tail: "Track", time: float) -> None:
        """From that time on, continue as another track did."""
        self.cut_tail(time)
        self.steps += tail.steps
        self.colours += tail.colours
        self.motion, self.claimed = tail.motion, self.claimed or tail.claimed
        self.seconds_apart = max(self.seconds_apart, tail.seconds_apart)


def total_colours(steps: Sequence[Step]) -> Floats:
    colours = no_colours()
    for step in steps:
        colours += step.colours
    return colours
