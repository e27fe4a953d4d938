"""From frames to artwork: measure, label, and redraw at full size."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np

from vidbw.cores import cores
from vidbw.errors import UsageError
from vidbw.frames import Frame, Mask, Pixels, Size, checked_pixels, copied_frame, is_picture
from vidbw.imaging import dilate, to_uint8
from vidbw.outlines import TrackedFrame
from vidbw.pipeline import map_ahead
from vidbw.settings.effects import RunContext, warn_of_no_effect
from vidbw.settings.stylize import StylizeSettings
from vidbw.settings.subject import AUTO, NONE
from vidbw.stylizing import subject as subjects
from vidbw.stylizing.accent import accent_margin
from vidbw.stylizing.artwork import Artwork, paint
from vidbw.stylizing.labeler import Labeler, MeasuredFrame
from vidbw.stylizing.methods import StylizingMethod, method_for
from vidbw.stylizing.pyramid import resized_like, working_picture
from vidbw.stylizing.redrawing import Redrawer
from vidbw.stylizing.scribbles import read_marks
from vidbw.stylizing.subject_choice import checked_mask, subject_request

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
    if getattr(settings.get("subject"), "shape", ())[1:] in ((2,), (4,)):  # points or boxes
        settings["subject"] = settings["subject"].tolist()
    mask = settings.pop("subject") if getattr(settings.get("subject"), "ndim", 0) > 1 else None
    chosen = StylizeSettings.of(**settings)
    if is_picture(source):
        return paint(_draw_picture(np.asarray(source), chosen, scribbles, mask))
    if mask is not None or chosen.subject not in ((), AUTO, NONE):
        raise UsageError("points, boxes and masks mark the subject of one picture, not of frames")
    warn_of_no_effect(chosen, RunContext())
    frames = (it if isinstance(it, TrackedFrame) else copied_frame(it) for it in source)
    return (paint(art) for art in draw(frames, chosen, scribbles))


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
        return Redrawer(settings).draw(Labeler(method, scribbles).update(item))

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
    frames: Iterable[Frame | TrackedFrame],
    settings: StylizeSettings,
    scribbles: Pixels | None = None,
) -> Generator[Artwork, None, None]:
    """Yield each frame's artwork. Only labeling needs the frame before, so the rest overlaps it."""
    method = method_for(settings)
    labeler, redrawer = Labeler(method, scribbles), Redrawer(settings)
    pairs = (_with_people(item, settings) for item in frames)
    measured = map_ahead(lambda it: measure_frame(*it, method), pairs, threads=1 + (cores() > 2))
    # On two cores, a further thread would only pass the GIL to and fro.
    followed = (
        map_ahead(labeler.follow, measured)
        if cores() > 2
        else (labeler.follow(it) for it in measured)
    )
    labeled = map_ahead(labeler.label, followed)
    with closing(measured), closing(followed), closing(labeled):
        for item in labeled:
            art, subject = redrawer.draw(item), item.measured.subject
            if subject is not None:
                ground = art if settings.background in (None, "keep", "calm") else None
                art = subjects.set_off(art, ground, subject, settings, item.marks)
            yield art


def _with_people(
    item: Frame | TrackedFrame, settings: StylizeSettings
) -> tuple[Frame, Mask | None]:
    """A frame, and its people if they are tracked."""
    settings.check_for_video(is_tracked=isinstance(item, TrackedFrame))
    return (item.frame, item.ids > 0) if isinstance(item, TrackedFrame) else (item, None)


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
    accent = accent_margin(picture, stats, method.settings)
    if accent is not None:  # It has the working size's borders, which fine ink would not meet.
        clear = ~dilate(resized_like(accent, stats.cells) > 0, 3)
        stats = replace(stats, may_be_fine=stats.may_be_fine * clear.astype(np.float32))
    return MeasuredFrame(frame, stats, accent)
