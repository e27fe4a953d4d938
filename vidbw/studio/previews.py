"""Previews of a look and of the tracker, made by the code that the commands run."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import islice
from typing import cast

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame
from vidbw.io.exports.track_report import TrackReport
from vidbw.jobs import Progress
from vidbw.jobs.globs import Match
from vidbw.jobs.plan import plan_jobs
from vidbw.jobs.processing import write_frames
from vidbw.jobs.subject import check_subject
from vidbw.outlines import TrackedFrame
from vidbw.settings.stylize import INTERMEDIATES, StylizeOptions
from vidbw.settings.track import parse_named_points
from vidbw.studio.clip import Clip
from vidbw.studio.folder import StudioFolder
from vidbw.studio.pictures import EncodedImage, as_png, shrink_to_fit
from vidbw.studio.shapes import shape_of
from vidbw.studio.work import Work
from vidbw.stylizing.artwork import as_stencil, intermediate_picture, paint
from vidbw.stylizing.stylizer import draw, draw_photograph, stylize
from vidbw.tracking.counting import Counter
from vidbw.tracking.silhouettes import silhouettes

MOTION_SECONDS, TRIAL_SECONDS = 3, 5
_MOST_FRAMES = 300
"""Of a motion preview or a trial, however high the frame rate."""
_THUMBNAIL_FROM, _THUMBNAIL_SIDE = 640, 112
"""In pixels: the long side at which a thumbnail is stylized, and the side at which it is shown."""


def look_options(folder: StudioFolder, clip: Clip, work: Work) -> StylizeOptions:
    """Return the look's settings, with any mask found as the job finds it: inside the folder."""
    source, options = Match(str(clip.whole.path)), StylizeOptions.of(**work.look)
    (planned,) = plan_jobs([source], (), options, lambda name: str(folder.path(name)))
    check_subject(clip.whole, options, is_tracked=work.uses_outlines)
    return cast("StylizeOptions", planned.job.options)


def still(
    clip: Clip, work: Work, options: StylizeOptions, number: int, intermediate: str | None
) -> EncodedImage:
    """One frame, as the first frame of a job comes out."""
    frame = clip.tracked_at(number, work) if work.uses_outlines else clip.cache.frame(number)
    (picture,) = _stylized(clip, [frame], number, work, options, intermediate)
    return picture


def thumbnail(frame: Frame, preset: str) -> EncodedImage:
    """The middle of a frame, which tells presets apart better than the whole of it."""
    # With no subject, so that nothing is downloaded before the user chooses the preset.
    art = stylize(shrink_to_fit(frame.pixels, _THUMBNAIL_FROM), preset=preset, subject="none")
    side = -(-min(art.shape[:2]) * 2 // 3)
    top, left = ((length - side) // 2 for length in art.shape[:2])
    return as_png(shrink_to_fit(art[top : top + side, left : left + side], _THUMBNAIL_SIDE))


def motion(
    clip: Clip,
    work: Work,
    options: StylizeOptions,
    first: int,
    intermediate: str | None,
    keep: Callable[[EncodedImage], None],
    progress: Progress,
) -> dict[str, object]:
    """Stylize a few seconds, handing each picture to `keep`."""
    length = _length(clip, work, first, MOTION_SECONDS)
    read = clip.tracked_from if work.uses_outlines else clip.frames_from
    with (
        closing(read(first, work)) as frames,
        closing(_stylized(clip, islice(frames, length), first, work, options, intermediate)) as art,
    ):
        done, stop = write_frames(clip.whole, art, keep, lambda done: progress(done, length))
    if stop:
        raise VidbwError(stop)
    return {"first": first, "end": first + done}


def trial(clip: Clip, work: Work, first: int, progress: Progress) -> dict[str, object]:
    """Track a few seconds. If the camera moves in them, the frames before are still shown."""
    length = _length(clip, work, first, TRIAL_SECONDS)
    counter = _counter(work)
    report = TrackReport(counter)
    found: dict[int, list[dict[str, object]]] = {}

    def keep(tracked: TrackedFrame) -> None:
        shapes = {
            who.id: shape_of(mask, corner, work.size) for who, corner, mask in silhouettes(tracked)
        }
        found[tracked.frame.number] = [
            {
                "id": int(who.id),
                "name": who.label,
                "box": [round(float(number), 1) for number in who.box],
                "shape": shapes.get(who.id, []),
            }
            for who in tracked.objects
        ]
        report.add_events(counter.update(tracked))
        report.update(tracked)

    with closing(clip.tracked_from(first, work)) as frames:
        some = islice(frames, length)
        _, stop = write_frames(clip.whole, some, keep, lambda done: progress(done, length))
    error = stop.replace(str(clip.whole.path), clip.whole.path.name)
    report.add_events(counter.finish())
    report.finish()
    summary = report.text(clip.whole.path.name, len(found))
    return {
        "first": first,
        "end": max(found) + 1,
        "frames": found,
        "summary": f"{summary}\n{error}" if error else summary,
    }


def _stylized(
    clip: Clip,
    frames: Iterable[Frame | TrackedFrame],
    first: int,
    work: Work,
    options: StylizeOptions,
    intermediate: str | None,
) -> Generator[EncodedImage, None, None]:
    if intermediate not in (None, *INTERMEDIATES):
        raise UsageError(f"{intermediate!r} is none of the layers: {', '.join(INTERMEDIATES)}")
    has_scribbles = first == work.start and not work.scribbles.is_empty
    scribbles = work.scribbles.picture(work.size) if has_scribbles else None
    if clip.whole.is_still and not work.uses_outlines:
        photo, subject = clip.cache.frame(0), clip.subject(options)
        drawn = (draw_photograph(photo, options, scribbles, subject) for _ in frames)
    else:
        drawn = draw(frames, options, scribbles)
    with closing(drawn):
        for art in drawn:
            if intermediate:
                yield as_png(intermediate_picture(art, intermediate))
            else:
                yield as_png(paint(as_stencil(art, options) if options.is_stencil else art))


def _length(clip: Clip, work: Work, first: int, seconds: int) -> int:
    source = clip.chosen(work)
    end = work.end if work.end and first < work.end else clip.whole.count()
    return max(1, min(round(seconds * source.fps), _MOST_FRAMES, end - first))


def _counter(work: Work) -> Counter:
    try:
        named = [parse_named_points(tuple(work.region_texts(k)), k) for k in ("line", "zone")]
    except ValueError as error:
        raise UsageError(str(error)) from None
    return Counter(*named)
