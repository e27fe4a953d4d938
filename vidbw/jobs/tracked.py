"""From a source and the user's outlines to a stream of tracked frames."""

import ctypes
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame, Mask, Size
from vidbw.io.annotations import read_area, read_examples
from vidbw.io.annotations.rasterizing import polygon_mask
from vidbw.io.source import Source
from vidbw.io.track_models import load_track_model
from vidbw.outlines import Outline, TrackedFrame
from vidbw.settings.track import OutlineOptions, parse_points
from vidbw.tracking.counting import polygon_of
from vidbw.tracking.outline_fit import poor_fits, refuse_bare_ground
from vidbw.tracking.segmentation import sample_count, shrink_sample
from vidbw.tracking.tracker import Tracker, TrackModel, ViewChanged, learn_tracker


def tracked_frames(
    source: Source, options: OutlineOptions, outlines: Sequence[Outline] | None = None
) -> Generator[TrackedFrame, None, None]:
    """Learn, then track the source's chosen range. `outlines` stand in for the options' files.

    If the view changes, the frames before come first, and then `ViewChanged` is raised.
    """
    tracker = prepared_tracker(source, options, outlines)
    with closing(source.frames()) as frames:
        yield from tracker.run(frames)


def prepared_tracker(
    source: Source, options: OutlineOptions, outlines: Sequence[Outline] | None = None
) -> Tracker:
    ignore = ignored_area(options.ignore, source)
    if outlines is None and options.model:
        model = _reused(options.model, source, ignore)
        _return_freed_memory()
        return Tracker(model)
    if outlines is None:
        examples = read_examples(
            options.outlines, source, options.frame, trust=options.trust_outlines
        )
    else:
        examples = [(f.pixels, o) for o in outlines for f in source.frames(o.frame, o.frame + 1)]
    try:
        if not (options.trust_outlines or source.is_still):
            refuse_bare_ground(poor_fits(examples, source.frames))
        model = learn_tracker(examples, learning_samples(source), ignore)
    except VidbwError as error:
        raise VidbwError(f"{source.path}: {error}") from error
    _return_freed_memory()
    tracker = Tracker(model, [outline for _, outline in examples])
    tracker.trace_outlined(source.frames, source.range[0])
    return tracker


def learning_samples(source: Source) -> list[Frame]:
    return source.sample(sample_count(Size(*source.size)), shrink_sample)


def _return_freed_memory() -> None:
    """glibc would keep what learning freed, hundreds of megabytes in scattered pieces."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _reused(path: Path, source: Source, ignore: Mask | None) -> TrackModel:
    model = load_track_model(path)
    width, height = model.segmentation.size
    if (width, height) != source.size:
        raise VidbwError(
            f"{path}: learned on footage of {width}x{height}, but {source.path} is "
            f"{source.size[0]}x{source.size[1]}. Give --outlines for this footage."
        )
    try:
        return model.refit(learning_samples(source), ignore)
    except ViewChanged:
        raise VidbwError(
            f"{path}: learned on another view than {source.path} shows. "
            "Give --outlines for this footage."
        ) from None


def ignored_area(areas: Sequence[str | Path], source: Source) -> Mask | None:
    if not areas:
        return None
    ignore = np.zeros(source.size[::-1], bool)
    for area in areas:
        if isinstance(area, Path):
            mask = read_area(area, source)
        else:
            mask = polygon_mask(polygon_of(parse_points(area)), source.size)
        if not mask.any():
            width, height = source.size
            raise UsageError(f"--ignore {area} covers none of the {width}x{height} picture.")
        ignore |= mask
    if ignore.all():
        raise UsageError(f"{source.path}: --ignore covers the whole picture.")
    return ignore
