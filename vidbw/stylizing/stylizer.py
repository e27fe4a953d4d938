"""From frames to artwork: measure, label, and redraw at full size."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Frame, Mask, Pixels, Size, checked_pixels, copied_frame, is_picture
from vidbw.imaging import Roi, to_uint8
from vidbw.outlines import TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.settings.effects import RunContext, warn_of_no_effect
from vidbw.settings.stylize import INTERMEDIATES, StylizeSettings, rgb
from vidbw.settings.subject import AUTO, NONE
from vidbw.stylizing import subject as subjects
from vidbw.stylizing.accent import accent_distance, accent_margin
from vidbw.stylizing.artwork import Artwork, Layer, paint
from vidbw.stylizing.borders import border_distance, coverage
from vidbw.stylizing.composition import Labeling
from vidbw.stylizing.methods import StylizingMethod, method_for
from vidbw.stylizing.optical_flow import FlowEstimator
from vidbw.stylizing.pyramid import working_picture
from vidbw.stylizing.scribbles import ScribbleTracker, read_marks
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.subject_choice import checked_mask, subject_request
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
            One picture may also be RGBA, and its alpha is then its subject. Frames from
            `vidbw.track` have their people as the subject.
        scribbles: A uint8 picture of the first frame's size, whose black and white strokes are
            obeyed. The rest is transparent, grey, or a copy of that frame.
        **settings: The flags of `vidbw stylize`, with underscores. For one picture, `subject` is
            "auto", a point (x, y), a box (left, top, right, bottom), a list of points and boxes, or
            a mask of the picture's size.

    Returns:
        A picture of the source's size, or a lazy iterator of them: grey, or RGB with colours, or
        RGBA if the paper or the background is transparent.

    Raises:
        UsageError: A setting, a picture or the scribbles cannot be used.
    """
    mask = settings.pop("subject") if getattr(settings.get("subject"), "ndim", 0) > 1 else None
    chosen = StylizeSettings.of(**settings)
    if is_picture(source):
        return paint(_draw_picture(np.asarray(source), chosen, scribbles, mask))
    if mask is not None or chosen.subject not in ((), AUTO, NONE):
        raise UsageError("points, boxes and masks mark the subject of one picture, not of frames")
    warn_of_no_effect(chosen, RunContext())
    return (paint(art) for art in draw(source, chosen, scribbles))


def _draw_picture(
    picture: Pixels, settings: StylizeSettings, scribbles: Pixels | None, mask: object
) -> Artwork:
    alpha = None
    if picture.dtype == np.uint8 and picture.shape[2:] == (4,) and picture.size:
        alpha = picture[..., 3].copy()
        picture = to_uint8(255 - ~picture[..., :3] * (picture[..., 3:] / np.float32(255)))
    pixels = checked_pixels(picture)
    if any(isinstance(item, Path) for item in settings.subject):
        raise UsageError("subject: give auto, points, boxes, or a mask as vidbw.read_still(name)")
    masks = [] if mask is None else [checked_mask(mask, Size.of(pixels))]
    request = subject_request(settings, Size.of(pixels), alpha, masks)
    run = RunContext(is_still=True, has_people=False, has_mask=bool(request.masks))
    warn_of_no_effect(settings, run)
    return draw_photograph(Frame(pixels), settings, scribbles, request.coverage(pixels))


def draw_photograph(
    frame: Frame, settings: StylizeSettings, scribbles: Pixels | None, subject: Pixels | None
) -> Artwork:
    """Draw one picture, given its subject's coverage or None.

    The subject and the background are measured and labeled apart, each as a picture in which it
    continues over the other. So neither's tones decide anything about the other.
    """

    def drawn(item: MeasuredFrame, method: StylizingMethod) -> Artwork:
        return _redraw(item, *Labeler(method, scribbles).update(item), settings)

    method, pixels = method_for(settings), frame.pixels
    if subject is None or settings.people == "silhouette":
        return drawn(measure_frame(frame, None, method), method)
    roi, scale = subjects.window(subject, settings)
    resolution = settings.resolution and max(round(scale * subject[roi].size ** 0.5), 1)
    closer = method_for(settings.model_copy(update={"resolution": resolution}))
    picture = working_picture(pixels[roi], resolution)
    if settings.tone:
        picture = subjects.subject_alone(picture, subject[roi])
        item = _measure_picture(frame, picture, closer)
        item = replace(item, stats=subjects.as_figure(item.stats, picture, subject[roi], settings))
    else:  # Only edges then part ink from paper, and without its own the subject is one blot.
        item = _measure_picture(frame, picture, closer)
    figure = drawn(replace(item, roi=roi), closer)

    ground = None
    if settings.background == "keep":
        ground = drawn(measure_frame(frame, None, method), method)
    elif settings.background in (None, "calm"):
        picture = subjects.background_alone(working_picture(pixels, settings.resolution), subject)
        calm = method_for(subjects.calm_settings(settings))
        item = _measure_picture(frame, picture, calm)
        stats = subjects.calmed(item.stats, picture, settings)
        no_accent = None if item.accent is None else np.full_like(item.accent, -1)
        ground = drawn(replace(item, stats=stats, accent=no_accent), calm)
    marks = None if scribbles is None else read_marks(scribbles, pixels, Size.of(pixels))
    # Twice the working size keeps the outline even, however far it is enlarged.
    return subjects.set_off(figure, ground, subject, settings, marks, roi, 2 * scale)


def draw(
    frames: Iterable[AnyFrame], settings: StylizeSettings, scribbles: Pixels | None = None
) -> Generator[Artwork, None, None]:
    """Yield each frame's artwork. Only labeling needs the frame before, so the rest overlaps it."""
    method = method_for(settings)
    labeler = Labeler(method, scribbles)
    snapshots = (_snapshot(item, settings) for item in frames)
    measured = map_ahead(lambda it: measure_frame(*it, method), snapshots, threads=2)
    labeled = map_ahead(lambda it: (it, *labeler.update(it), labeler.marks), measured, ahead=1)
    with closing(measured), closing(labeled):
        for item, labeling, distances, marks in labeled:
            art = _redraw(item, labeling, distances, settings)
            if item.subject is not None:
                ground = art if settings.background in (None, "keep", "calm") else None
                art = subjects.set_off(art, ground, item.subject, settings, marks)
            yield art


@dataclass(frozen=True, slots=True)
class MeasuredFrame:
    """All that can be known of a frame without the one before, at the working size."""

    frame: Frame
    stats: Statistics
    accent: Floats | None
    """Positive where the accent belongs."""
    silhouettes: Floats | None = None
    """Positive inside tracked people, if they are to be drawn as silhouettes."""
    subject: Pixels | None = None
    """Otherwise their coverage, at full size."""
    roi: Roi = subjects.WHOLE
    """The part of the frame that was measured."""


def _snapshot(item: AnyFrame, settings: StylizeSettings) -> tuple[Frame, Mask | None]:
    """A caller's frame, safe to read on another thread, and its people if they are tracked."""
    settings.check_for_video(is_tracked=isinstance(item, TrackedFrame))
    if isinstance(item, TrackedFrame):
        return item.frame, item.ids > 0
    return copied_frame(item), None


def measure_frame(frame: Frame, tracked: Mask | None, method: StylizingMethod) -> MeasuredFrame:
    """Measure a frame, on any thread. `tracked` is True on its people, if they are tracked."""
    settings = method.settings
    picture = working_picture(frame.pixels, settings.resolution)
    item = _measure_picture(frame, picture, method)
    if tracked is None:
        if settings.people == "silhouette":
            raise UsageError("silhouettes are of tracked people, so they need vidbw.track's frames")
        return item
    # People are measured with their scene, whose tones hold still while they come and go.
    cover = tracked * np.uint8(255)
    inside = subjects.soft_margin(cover, Size.of(picture))
    if settings.people == "silhouette":
        accent = None if item.accent is None else np.minimum(item.accent, inside)
        return replace(item, accent=accent, silhouettes=inside)
    stats = subjects.emphasized(item.stats, inside, calm=settings.background != "keep")
    return replace(item, stats=stats, subject=cover)


def _measure_picture(frame: Frame, picture: Pixels, method: StylizingMethod) -> MeasuredFrame:
    stats = method.measure(picture)
    return MeasuredFrame(frame, stats, accent_margin(picture, stats, method.settings))


class Labeler:
    """Labels frames in order, each biased by the one before."""

    def __init__(self, method: StylizingMethod, scribbled: Pixels | None) -> None:
        self._method, self._settings, self._scribbled = method, method.settings, scribbled
        self._flow = FlowEstimator() if method.settings.temporal or scribbled is not None else None
        self._prior = TemporalPrior(method.settings.temporal)
        self._scribbles: ScribbleTracker | None = None
        self._shape: tuple[int, ...] = ()
        self.marks: Floats | None = None
        """Where the scribbles lie in the latest frame: -1 for ink, and 1 for paper."""

    def update(self, item: MeasuredFrame) -> tuple[Labeling, Planes]:
        """Label the next frame. Return that, and the signed distances to its layers' borders."""
        self._admit(item)
        flow = self._flow.update(item.stats.lightness) if self._flow else None
        marks = self._scribbles.update(item.stats.lightness, flow) if self._scribbles else None
        self.marks = -marks if marks is not None and self._settings.invert else marks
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
            marks = read_marks(self._scribbled, pixels, Size.of(item.stats.tone_margin), item.roi)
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
    cover = partial(coverage, size=Size.of(item.frame.pixels[item.roi]), binary=settings.binary)
    ink = cover(-distances["paper"] if settings.invert else distances["paper"], outside=True)
    layers = [Layer("ink", rgb(settings.ink_colour), ink)]
    if settings.accent:
        layers.append(Layer("accent", rgb(settings.accent), cover(distances["accent"])))
    paper = None if settings.paper_colour == "transparent" else rgb(settings.paper_colour)
    planes = item.stats.weighted_contrast, labeling.base, labeling.detail, labeling.band
    return Artwork(item.frame, tuple(layers), paper, dict(zip(INTERMEDIATES, planes, strict=True)))
