"""From frames to artwork: measure, label, tidy, redraw."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeAlias, overload

from vidbw.frames import Frame, Mask, Pixels, checked_pixels, is_picture
from vidbw.outlines import TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.settings.effects import Use, warn_of_idle
from vidbw.settings.stylize import StylizeSettings, rgb
from vidbw.stylizing import borders
from vidbw.stylizing.artwork import INTERMEDIATES, Artwork, Layer, paint
from vidbw.stylizing.labeler import Labeled, Labeler, measure_frame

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
    if is_picture(source):
        warn_of_idle(chosen, Use(is_still=True, has_people=False))
        (art,) = draw([checked_pixels(source)], chosen, scribbles)
        return paint(art)
    warn_of_idle(chosen, Use())
    return (paint(art) for art in draw(source, chosen, scribbles))


def draw(
    frames: Iterable[AnyFrame], settings: StylizeSettings, scribbles: Pixels | None = None
) -> Generator[Artwork, None, None]:
    """Stylize a stream. Only the labeling depends on the frame before, so the rest overlaps it."""
    measured = map_ahead(lambda own: measure_frame(*own, settings), map(_own, frames), threads=2)
    labeled = map_ahead(Labeler(settings, scribbles), measured, ahead=1)
    with closing(measured), closing(labeled):
        for item in labeled:
            yield _redraw(item, settings)


def _own(item: AnyFrame) -> tuple[Frame, Mask | None]:
    """Take a frame from the caller, who may fill the same array again while we work on it."""
    if isinstance(item, TrackedFrame):
        return item.frame, item.ids > 0
    frame = item if isinstance(item, Frame) else Frame(item)
    return replace(frame, pixels=checked_pixels(frame.pixels).copy()), None


def _redraw(item: Labeled, settings: StylizeSettings) -> Artwork:
    frame, labeling = item.measured.frame, item.labeling
    shape = frame.pixels.shape[:2]
    distance = -item.distance if settings.invert else item.distance
    layers = [
        Layer("ink", rgb(settings.ink_colour), ~borders.coverage(distance, shape, settings.binary))
    ]
    if settings.accent and item.accent_distance is not None:
        coverage = borders.coverage(item.accent_distance, shape, settings.binary)
        layers.append(Layer("accent", rgb(settings.accent), coverage))
    paper = None if settings.paper_colour == "transparent" else rgb(settings.paper_colour)
    planes = item.measured.stats.darkness, labeling.base, labeling.detail, labeling.band
    return Artwork(frame, tuple(layers), paper, dict(zip(INTERMEDIATES, planes, strict=True)))
