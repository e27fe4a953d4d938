"""From frames to artwork: measure, label, tidy, redraw."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, overload

import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Frame, Mask, Pixels, checked_pixels
from vidbw.outlines import TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD
from vidbw.stylizing import borders, people
from vidbw.stylizing.despeckle import despeckle, spot_weights
from vidbw.stylizing.motion import MotionMeter
from vidbw.stylizing.painting import Artwork, accent_margin, paint
from vidbw.stylizing.scribbles import read_marks
from vidbw.stylizing.statistics import Statistics, measure, working_picture
from vidbw.stylizing.styles import Labeling, label
from vidbw.stylizing.temporal import Bias, Memory

AnyFrame: TypeAlias = Pixels | Frame | TrackedFrame


@overload
def stylize(source: Pixels, *, scribbles: Pixels | None = None, **settings: Any) -> Pixels: ...
@overload
def stylize(
    source: Iterable[AnyFrame], *, scribbles: Pixels | None = None, **settings: Any
) -> Iterator[Pixels]: ...
def stylize(
    source: Pixels | Iterable[AnyFrame], *, scribbles: Pixels | None = None, **settings: Any
) -> Pixels | Iterator[Pixels]:
    """Turn a picture into black-and-white art, or any iterable of frames into a stream of it.

    Pictures are uint8, grey or RGB. The settings are the flags of `vidbw stylize`, with
    underscores. Results have their source's size: grey, or RGB with colours, or RGBA on
    transparent paper. Frames from `vidbw.track` are drawn with their people picked out.
    """
    chosen = StylizeSettings.of(**settings)
    if isinstance(source, np.ndarray) and source.ndim < 4:
        (art,) = draw([source], chosen, scribbles)
        return paint(art, chosen)
    return (paint(art, chosen) for art in draw(source, chosen, scribbles))


def draw(
    frames: Iterable[AnyFrame], settings: StylizeSettings, scribbles: Pixels | None = None
) -> Generator[Artwork, None, None]:
    """Stylize a stream. Only the labeling depends on the frame before, so the rest overlaps it."""
    measured = map_ahead(lambda item: _measure(item, settings), map(_own, frames), threads=2)
    labeled = map_ahead(_Labeler(settings, scribbles), measured, ahead=1)
    with closing(measured), closing(labeled):
        for item in labeled:
            yield _redraw(item, settings)


@dataclass(frozen=True, slots=True)
class _Measured:
    frame: Frame
    stats: Statistics
    accent: Floats | None
    people: Floats | None


@dataclass(frozen=True, slots=True)
class _Labeled:
    measured: _Measured
    labeling: Labeling
    distance: Floats
    accent_distance: Floats | None


def _own(item: AnyFrame) -> tuple[Frame, Mask | None]:
    """Take a frame from the caller, who may fill the same array again while we work on it."""
    if isinstance(item, TrackedFrame):
        return item.frame, item.ids > 0
    frame = item if isinstance(item, Frame) else Frame(item)
    return replace(frame, pixels=checked_pixels(frame.pixels).copy()), None


def _measure(item: tuple[Frame, Mask | None], settings: StylizeSettings) -> _Measured:
    frame, tracked = item
    picture = working_picture(frame.pixels, settings.resolution)
    stats = measure(picture, settings)
    inside = None if tracked is None else people.margin(tracked, picture.shape)
    if inside is not None:
        stats = people.pick_out(stats, inside)
    return _Measured(frame, stats, accent_margin(picture, stats, settings), inside)


class _Labeler:
    """Labels frames in order, each biased by the one before."""

    def __init__(self, settings: StylizeSettings, scribbles: Pixels | None) -> None:
        self._settings, self._scribbles = settings, scribbles
        self._meter = MotionMeter() if settings.temporal or scribbles is not None else None
        self._memory: Memory | None = None
        self._shape: tuple[int, ...] = ()

    def __call__(self, item: _Measured) -> _Labeled:
        memory, settings = self._memory_for(item), self._settings
        motion = self._meter.update(item.stats.plain) if self._meter else None
        bias = memory.recall(motion)
        if item.people is not None and settings.people == "silhouette":
            labeling = Labeling(item.people < 0, item.people)
        else:
            labeling = label(item.stats, settings, bias)
            labeling = replace(labeling, paper=self._tidy(labeling, bias))
        distance = borders.border_distance(labeling.paper, labeling.margin)
        accent = None if item.accent is None else self._place_accent(item.accent, bias)
        return _Labeled(item, labeling, *memory.keep(motion, distance, labeling.base, accent))

    def _memory_for(self, item: _Measured) -> Memory:
        pixels = item.frame.pixels
        if self._memory is None:
            marks = None
            if self._scribbles is not None:
                marks = read_marks(self._scribbles, pixels, item.stats.tone.shape)
                marks *= -1 if self._settings.invert else 1
            self._memory, self._shape = Memory(self._settings.temporal, marks), pixels.shape[:2]
        if pixels.shape[:2] != self._shape:
            raise UsageError(f"the frames' shape changes from {self._shape} to {pixels.shape[:2]}")
        return self._memory

    def _tidy(self, labeling: Labeling, bias: Bias) -> Mask:
        margin = labeling.margin if self._settings.texture else None
        weights = spot_weights(labeling.paper, margin, bias.paper)
        if bias.scribbles is not None:
            weights[bias.scribbles != 0] = HARD
        return despeckle(labeling.paper, self._settings.speckle, weights)

    def _place_accent(self, margin: Floats, bias: Bias) -> Floats:
        if bias.accent is not None:
            margin = margin + np.float32(0.5) * bias.accent
        if bias.scribbles is not None:
            margin = np.where(bias.scribbles != 0, np.float32(-1), margin)
        inside = despeckle(margin > 0, self._settings.speckle, np.ones_like(margin))
        return borders.border_distance(inside, margin)


def _redraw(item: _Labeled, settings: StylizeSettings) -> Artwork:
    frame, accent = item.measured.frame, item.accent_distance
    shape = frame.pixels.shape[:2]
    distance = -item.distance if settings.invert else item.distance
    return Artwork(
        frame,
        borders.coverage(distance, shape, settings.binary),
        None if accent is None else borders.coverage(accent, shape, settings.binary),
        item.measured.stats,
        item.labeling,
    )
