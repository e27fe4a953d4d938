"""From frames to artwork: measure, label, and redraw at full size."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, overload

from vidbw.frames import Frame, Mask, Pixels, Size, checked_pixels, is_picture
from vidbw.outlines import TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.settings.effects import RunContext, warn_of_no_effect
from vidbw.settings.stylize import StylizeSettings, rgb
from vidbw.stylizing.artwork import INTERMEDIATES, Artwork, Layer, paint
from vidbw.stylizing.borders import coverage
from vidbw.stylizing.labeler import Labeler, MeasuredFrame, measure_frame
from vidbw.stylizing.methods import method_for
from vidbw.stylizing.styles import Labeling
from vidbw.stylizing.temporal import Planes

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
    measured = map_ahead(lambda own: measure_frame(*own, method), map(_own, frames), threads=2)
    labeled = map_ahead(lambda item: (item, *labeler.update(item)), measured, ahead=1)
    with closing(measured), closing(labeled):
        for item, labeling, distances in labeled:
            yield _redraw(item, labeling, distances, settings)


def _own(item: AnyFrame) -> tuple[Frame, Mask | None]:
    """Take a frame from the caller, who may fill the same array again while we work on it."""
    if isinstance(item, TrackedFrame):
        return item.frame, item.ids > 0
    frame = item if isinstance(item, Frame) else Frame(item)
    return replace(frame, pixels=checked_pixels(frame.pixels).copy()), None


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
    planes = item.stats.darkness, labeling.base, labeling.detail, labeling.band
    return Artwork(item.frame, tuple(layers), paper, dict(zip(INTERMEDIATES, planes, strict=True)))
