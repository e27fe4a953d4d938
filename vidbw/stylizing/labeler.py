"""The two steps that take a frame to its borders: measuring it, and labeling it in its turn."""

from dataclasses import dataclass, replace

import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Frame, Mask, Pixels
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD
from vidbw.stylizing import people
from vidbw.stylizing.accent import accent_margin
from vidbw.stylizing.bars import without_bars
from vidbw.stylizing.borders import border_distance
from vidbw.stylizing.despeckle import despeckle, spot_weights
from vidbw.stylizing.filters import highest
from vidbw.stylizing.motion import MotionMeter
from vidbw.stylizing.scribbles import Scribbles, read_marks
from vidbw.stylizing.statistics import Statistics, measure, working_picture
from vidbw.stylizing.styles import Labeling, label
from vidbw.stylizing.temporal import Bias, Memory


@dataclass(frozen=True, slots=True)
class Measured:
    frame: Frame
    stats: Statistics
    accent: Floats | None
    """Positive where the accent belongs."""
    people: Floats | None
    """Positive inside tracked people."""
    bars: Mask | None


@dataclass(frozen=True, slots=True)
class Labeled:
    measured: Measured
    labeling: Labeling
    distance: Floats
    accent_distance: Floats | None


def measure_frame(frame: Frame, tracked: Mask | None, settings: StylizeSettings) -> Measured:
    picture = working_picture(frame.pixels, settings.resolution)
    filled, bars = (picture, None) if settings.as_published else without_bars(picture)
    stats = measure(filled, settings)
    accent = accent_margin(picture, stats, settings)
    if tracked is None:
        if settings.people == "silhouette":
            raise UsageError("silhouettes are of tracked people, so they need vidbw.track's frames")
        return Measured(frame, stats, accent, None, bars)
    inside = people.margin(tracked, picture.shape)
    if accent is not None and settings.people == "silhouette":
        accent = np.minimum(accent, inside)
    return Measured(frame, people.pick_out(stats, inside), accent, inside, bars)


class Labeler:
    """Labels frames in order, each biased by the one before."""

    def __init__(self, settings: StylizeSettings, scribbled: Pixels | None) -> None:
        self._settings, self._scribbled = settings, scribbled
        self._meter = MotionMeter() if settings.temporal or scribbled is not None else None
        self._memory = Memory(settings.temporal)
        self._scribbles: Scribbles | None = None
        self._shape: tuple[int, ...] = ()

    def __call__(self, item: Measured) -> Labeled:
        self._admit(item)
        motion = self._meter.update(item.stats.plain) if self._meter else None
        marks = self._scribbles.follow(item.stats.plain, motion) if self._scribbles else None
        bias = replace(self._memory.recall(motion), scribbles=marks)
        labeling, distance = self._label(item, bias)
        accent = None if item.accent is None else self._place_accent(item.accent, bias)
        self._memory.keep(motion, distance, labeling.base, accent)
        if self._memory.is_due_for_review:
            alone, distance_alone = self._label(item, Bias(scribbles=marks))
            self._memory.review(distance_alone, alone.base)
        return Labeled(item, labeling, distance, accent)

    def _admit(self, item: Measured) -> None:
        """The first frame sets the size, and is the one that the scribbles were drawn on."""
        pixels = item.frame.pixels
        if not self._shape and self._scribbled is not None:
            marks = read_marks(self._scribbled, pixels, item.stats.tone.shape)
            self._scribbles = Scribbles(-marks if self._settings.invert else marks)
        self._shape = self._shape or pixels.shape[:2]
        if pixels.shape[:2] != self._shape:
            raise UsageError(f"the frames' shape changes from {self._shape} to {pixels.shape[:2]}")

    def _label(self, item: Measured, bias: Bias) -> tuple[Labeling, Floats]:
        settings = self._settings
        if item.people is not None and settings.people == "silhouette":
            ground = -item.people
            if bias.scribbles is not None:
                ground = np.where(bias.scribbles != 0, bias.scribbles, ground)
            return Labeling(ground > 0), border_distance(ground > 0, ground)
        labeling = label(item.stats, settings, bias)
        paper, margin = labeling.paper, labeling.margin
        if item.bars is not None:
            paper = bias.constrain(np.where(item.bars | ~paper, -1, 1).astype(np.float32)) > 0
            if margin is not None:  # With nothing to lean on, the bar's edge is straight.
                margin = np.where(highest(item.bars.view(np.uint8), 1), np.float32(1), margin)
        weights = spot_weights(paper, None if settings.as_published else margin, bias.paper)
        if bias.scribbles is not None:
            weights[bias.scribbles != 0] = HARD
        paper = despeckle(paper, settings.speckle, weights)
        return replace(labeling, paper=paper), border_distance(paper, margin)

    def _place_accent(self, margin: Floats, bias: Bias) -> Floats:
        if bias.accent is not None:
            margin = margin + np.float32(0.5) * bias.accent
        if bias.scribbles is not None:
            margin = np.where(bias.scribbles != 0, np.float32(-1), margin)
        inside = despeckle(margin > 0, self._settings.speckle, np.ones_like(margin))
        return border_distance(inside, margin)
