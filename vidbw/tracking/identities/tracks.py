"""One object's recent path and its looks."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

import numpy as np

from vidbw.frames import Floats
from vidbw.tracking.identities.cells import COLOURS
from vidbw.tracking.identities.layers import BANDS
from vidbw.tracking.identities.motion import Motion
from vidbw.tracking.identities.shapes import Box, Kind

_SEEN_GAIN = 0.25
_SEEN_EXPOSURE = 0.12
_LOOK_MEMORY = 15.0
"""Seconds in plain view after which old colours have mostly faded."""
_SMOOTHING = 0.35
"""Seconds."""


@dataclass(frozen=True, slots=True)
class Claim:
    """The user's name for an object."""

    id: int
    label: str
    drawn: bool
    """It was outlined in this very frame, and not traced from another."""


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
    claim: Claim | None = None

    @property
    def seen(self) -> bool:
        """Some of it shows, if only a head above a wall."""
        return self.fits or self.exposure > _SEEN_EXPOSURE

    @property
    def fits(self) -> bool:
        return self.gain > _SEEN_GAIN or self.claim is not None


def no_colours() -> Floats:
    return np.zeros((BANDS, COLOURS), np.float32)


@dataclass(slots=True)
class Past:
    """All that is kept of the steps that have been forgotten."""

    colours: Floats = field(default_factory=no_colours)
    clear_time: float = 0.0
    evidence: float = 0.0


@dataclass(slots=True, eq=False)
class Track:
    kind: Kind
    motion: Motion | None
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

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.colours += step.colours
        self.claimed |= step.claim is not None
        self.seconds_apart += step.duration * (step.clarity > 0.7)

    def index_at(self, time: float) -> int:
        """Of the first step at or after a time."""
        return bisect_left(self.steps, time, key=attrgetter("time"))

    def step_at(self, time: float) -> Step | None:
        index = self.index_at(time)
        found = index < len(self.steps) and self.steps[index].time == time
        return self.steps[index] if found else None

    def steps_since_fitting(self) -> list[Step]:
        return list(takewhile(lambda step: not step.fits, reversed(self.steps)))

    def is_ripe(self) -> bool:
        """Whether it has just been seen long enough to be followed back from its first step."""
        fitting = sum(step.duration for step in self.steps if step.fits)
        return not self.retraced and fitting >= 1.0

    def is_doubtful(self, other: "Track") -> bool:
        """Whether it may be a part of the other, and not an object of its own."""
        if self.claimed:
            return False
        return (
            self.seconds_apart < 0.3 or self.steps[-1].box.height < 0.6 * other.steps[-1].box.height
        )

    def absorb(self, part: "Track", box: Box) -> None:
        """Take over another track, and the box that holds both."""
        if self.motion:
            self.motion.box = box
        self.claimed |= part.claimed
        for step in part.steps:
            if own := self.step_at(step.time):
                own.claim = own.claim or step.claim
        if part.id and (part.claimed or not self.id):
            self.id, self.label = part.id, part.label
        part.motion, part.id = None, 0
        part.steps.clear()

    def lose(self) -> None:
        """Stop following, and take back the guesses made since it was last seen."""
        self.motion = None
        while self.steps and not self.steps[-1].seen:
            self.steps.pop()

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
        del self.steps[:anchor]

    def exchange_tails(self, other: "Track", time: float) -> None:
        """From that time on, each continues as the other did."""
        mine, theirs = self.index_at(time), other.index_at(time)
        self.steps[mine:], other.steps[theirs:] = other.steps[theirs:], self.steps[mine:]
        self.motion, other.motion = other.motion, self.motion
        self.seconds_apart = other.seconds_apart = max(self.seconds_apart, other.seconds_apart)
        for track in (self, other):
            if track.motion is None:
                track.lose()
            track.colours = total_colours(track.steps) + track.past.colours

    def box_at(self, time: float) -> Box | None:
        """The smoothed box, carried across gaps; None before the first step and after the last."""
        if not self.steps or not self.steps[0].time <= time <= self.steps[-1].time:
            return None
        first = self.index_at(time - 2.5 * _SMOOTHING)
        last = min(self.index_at(time + 2.5 * _SMOOTHING), len(self.steps) - 1)
        while first > 0 and (self.steps[first].time > time or not self.steps[first].seen):
            first -= 1
        while last < len(self.steps) - 1 and not self.steps[last].seen:
            last += 1
        near = self.steps[first : last + 1]
        times = np.array([step.time for step in near]) - time
        boxes = np.array([step.box for step in near])
        if self.step_at(time) is None:
            return Box(*(float(np.interp(0, times, values)) for values in boxes.T))
        weights = np.array([0.05 + step.clarity for step in near])
        weights *= np.exp(-0.5 * (times / _SMOOTHING) ** 2)
        weights /= weights.sum()
        mean_time, mean = weights @ times, weights @ boxes
        offsets = times - mean_time
        slope = (weights * offsets) @ boxes / (weights @ offsets**2 + 1e-4)
        mean[:2] -= slope[:2] * mean_time
        return Box(*mean.tolist())


def total_colours(steps: Sequence[Step]) -> Floats:
    colours = no_colours()
    for step in steps:
        colours += step.colours
    return colours
