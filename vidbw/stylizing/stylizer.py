"""From frames to artwork: measure, label, and redraw at full size."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, overload

import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Frame, Mask, Pixels, Size, checked_pixels, copied_frame, is_picture
from vidbw.outlines import TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.settings.effects import RunContext, warn_of_no_effect
from vidbw.settings.stylize import INTERMEDIATES, StylizeSettings, rgb
from vidbw.stylizing import people
from vidbw.stylizing.accent import accent_distance, accent_margin
from vidbw.stylizing.artwork import Artwork, Layer, paint
from vidbw.stylizing.borders import border_distance, coverage
from vidbw.stylizing.composition import Labeling
from vidbw.stylizing.methods import StylizingMethod, method_for
from vidbw.stylizing.optical_flow import FlowEstimator
from vidbw.stylizing.pyramid import working_picture
from vidbw.stylizing.scribbles import ScribbleTracker, read_marks
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.temporal import Bias, Planes, TemporalPrior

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

    Args:
        source: One uint8 picture, grey or RGB, or an iterable of pictures or `Frame`s of one size.
            Frames from `vidbw.track` are drawn with their people picked out.
        scribbles: A uint8 picture of the first frame's size, whose black and white strokes are
            obeyed. The rest is transparent, grey, or a copy of that frame.
        **settings: The flags of `vidbw stylize`, with underscores.

    Returns:
        A picture of the source's size, or a lazy iterator of them: grey, or RGB with colours, or
        RGBA on transparent paper.

    Raises:
        UsageError: A setting, a picture or the scribbles cannot be used.
    """
    chosen = StylizeSettings.of(**settings)
    if is_picture(source):
        warn_of_no_effect(chosen, RunContext(is_still=True, has_people=False))
        (art,) = draw([checked_pixels(source)], chosen, scribbles)
        return paint(art)
    warn_of_no_effect(chosen, RunContext())
    return (paint(art) for art in draw(source, chosen, scribbles))


def draw(
    frames: Iterable[AnyFrame], settings: StylizeSettings, scribbles: Pixels | None = None
) -> Generator[Artwork, None, None]:
    """Yield each frame's artwork. Only labeling needs the frame before, so the rest overlaps it."""
    method = method_for(settings)
    labeler = Labeler(method, scribbles)
    measured = map_ahead(lambda it: measure_frame(*it, method), map(_snapshot, frames), threads=2)
    labeled = map_ahead(lambda item: (item, *labeler.update(item)), measured, ahead=1)
    with closing(measured), closing(labeled):
        for item, labeling, distances in labeled:
            yield _redraw(item, labeling, distances, settings)


@dataclass(frozen=True, slots=True)
class MeasuredFrame:
    """All that can be known of a frame without the one before, at the working size."""

    frame: Frame
    stats: Statistics
    accent: Floats | None
    """Positive where the accent belongs."""
    silhouettes: Floats | None
    """Positive inside tracked people, if they alone are to be drawn."""


def _snapshot(item: AnyFrame) -> tuple[Frame, Mask | None]:
    """A caller's frame, safe to read on another thread, and its people if they are tracked."""
    if isinstance(item, TrackedFrame):
        return item.frame, item.ids > 0
    return copied_frame(item), None


def measure_frame(frame: Frame, tracked: Mask | None, method: StylizingMethod) -> MeasuredFrame:
    """Measure a frame, on any thread. `tracked` is True on its people, if they are tracked."""
    picture = working_picture(frame.pixels, method.settings.resolution)
    stats = method.measure(picture)
    accent, silhouettes = accent_margin(picture, stats, method.settings), None
    if tracked is not None:
        inside = people.margin(tracked, Size.of(picture))
        stats = people.emphasized(stats, inside)
        if method.settings.people == "silhouette":
            accent, silhouettes = None if accent is None else np.minimum(accent, inside), inside
    elif method.settings.people == "silhouette":
        raise UsageError("silhouettes are of tracked people, so they need vidbw.track's frames")
    return MeasuredFrame(frame, stats, accent, silhouettes)


class Labeler:
    """Labels frames in order, each biased by the one before."""

    def __init__(self, method: StylizingMethod, scribbled: Pixels | None) -> None:
        self._method, self._settings, self._scribbled = method, method.settings, scribbled
        self._flow = FlowEstimator() if method.settings.temporal or scribbled is not None else None
        self._prior = TemporalPrior(method.settings.temporal)
        self._scribbles: ScribbleTracker | None = None
        self._shape: tuple[int, ...] = ()

    def update(self, item: MeasuredFrame) -> tuple[Labeling, Planes]:
        """Label the next frame. Return that, and the signed distances to its layers' borders."""
        self._admit(item)
        flow = self._flow.update(item.stats.lightness) if self._flow else None
        marks = self._scribbles.update(item.stats.lightness, flow) if self._scribbles else None
        bias = self._prior.bias(flow, marks)
        labeling, planes = self._label(item, bias)
        if item.accent is not None:
            planes["accent"] = accent_distance(item.accent, bias, self._settings.speckle)
        self._prior.update(flow, planes)
        if self._prior.is_due_for_check:
            self._prior.correct_drift(self._label(item, Bias(scribbles=marks))[1])
        return labeling, planes

    def _admit(self, item: MeasuredFrame) -> None:
        """The first frame sets the size, and is the one that the scribbles were drawn on."""
        pixels = item.frame.pixels
        if not self._shape and self._scribbled is not None:
            marks = read_marks(self._scribbled, pixels, Size.of(item.stats.tone_margin))
            self._scribbles = ScribbleTracker(-marks if self._settings.invert else marks)
        self._shape = self._shape or pixels.shape[:2]
        if pixels.shape[:2] != self._shape:
            raise UsageError(f"the frames' shape changes from {self._shape} to {pixels.shape[:2]}")

    def _label(self, item: MeasuredFrame, bias: Bias) -> tuple[Labeling, Planes]:
        if item.silhouettes is None:
            labeling = self._method.label(item.stats, bias)
        else:
            margin = -item.silhouettes
            if bias.scribbles is not None:
                margin = np.where(bias.scribbles != 0, bias.scribbles, margin)
            labeling = Labeling(margin > 0, margin)
        planes: Planes = {"paper": border_distance(labeling.paper, labeling.margin)}
        return labeling, planes if labeling.base is None else planes | {"base": labeling.base}


def _redraw(
    item: MeasuredFrame, labeling: Labeling, distances: Planes, settings: StylizeSettings
) -> Artwork:
    """Draw each layer's borders at the frame's own size."""
    cover = partial(coverage, size=Size.of(item.frame.pixels), binary=settings.binary)
    ink = cover(-distances["paper"] if settings.invert else distances["paper"], outside=True)
    layers = [Layer("ink", rgb(settings.ink_colour), ink)]
    if settings.accent:
        layers.append(Layer("accent", rgb(settings.accent), cover(distances["accent"])))
    paper = None if settings.paper_colour == "transparent" else rgb(settings.paper_colour)
    planes = item.stats.weighted_contrast, labeling.base, labeling.detail, labeling.band
    return Artwork(item.frame, tuple(layers), paper, dict(zip(INTERMEDIATES, planes, strict=True)))
