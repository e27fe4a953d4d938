"""From a job's options and files to the tracker's set-up."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Mask
from vidbw.io.annotations import read_area, read_detections, read_outline_files
from vidbw.io.annotations.rasterizing import polygon_mask
from vidbw.io.file_source import FileSource
from vidbw.io.track_models import load_track_model
from vidbw.networks import NetworkUnavailable
from vidbw.settings.track import OutlineOptions, TrackOptions, parse_points
from vidbw.tracking.counting import polygon_of
from vidbw.tracking.segmentation import ViewChanged
from vidbw.tracking.setup import TrackerSetup, set_up_tracker
from vidbw.tracking.tracker import TrackerParts


def tracker_setup(source: FileSource, options: OutlineOptions) -> TrackerSetup:
    """Read the files that the options name, and learn to track the source."""
    set_up = partial(set_up_tracker, source, ignore=ignored_area(options.ignore, source))
    if isinstance(options, TrackOptions):
        set_up = partial(set_up, find=options.find, parts=_parts(source, options))
    if not options.model:
        trust = options.trust_outlines
        outlines = read_outline_files(options.outlines, source, options.frame, trust=trust)
        try:
            return set_up(outlines, check_background=not trust)
        except NetworkUnavailable:
            raise
        except VidbwError as error:
            raise VidbwError(f"{source.path}: {error}") from error
    model = load_track_model(options.model)
    mismatch = f"footage of {model.size}, but {source.path} is {source.size}"
    if model.size == source.size:
        try:
            return set_up(model=model)
        except ViewChanged:
            mismatch = f"another view than {source.path} shows"
    raise VidbwError(f"{options.model}: learned on {mismatch}. Give --outlines for this footage.")


def _parts(source: FileSource, options: TrackOptions) -> TrackerParts:
    if not options.detections:
        return TrackerParts()
    label = options.find[0] if len(options.find) == 1 else "object"
    return TrackerParts(detector=read_detections(options.detections, source, label))


def ignored_area(areas: Sequence[str | Path], source: FileSource) -> Mask | None:
    """Return the union of `--ignore` areas, each a file or points as text, or None for none."""
    if not areas:
        return None
    ignore = np.zeros(source.size.shape, bool)
    for area in areas:
        if isinstance(area, Path):
            mask = read_area(area, source)
        else:
            mask = polygon_mask(polygon_of(parse_points(area)), source.size)
        if not mask.any():
            raise UsageError(f"--ignore {area} covers none of the {source.size} picture.")
        ignore |= mask
    if ignore.all():
        raise UsageError(f"{source.path}: --ignore covers the whole picture.")
    return ignore
