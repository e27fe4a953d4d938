"""Download the networks that a batch needs, once, before its workers start."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeGuard

from vidbw.errors import VidbwError
from vidbw.jobs import Job
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.subject import AUTO, coordinates
from vidbw.settings.track import OutlineOptions, TrackOptions


def may_use_networks(options: MediaOptions) -> bool:
    """Whether a job with these options may load networks. Its source is not looked at."""
    if isinstance(options, TrackOptions):
        return not (options.detections and options.is_taught)
    # The tracker decides for itself whether it needs the detector.
    return _seeks_subject(options) or (isinstance(options, OutlineOptions) and options.is_taught)


def fetch_networks(jobs: Iterable[Job[MediaOptions]]) -> None:
    """Fetch what these jobs will use. Whatever goes wrong is left for each job to report."""
    from vidbw import networks

    settled: set[bool] = set()
    for_tracking: set[str] = set()
    for job in jobs:
        if isinstance(options := job.options, TrackOptions):
            for_tracking |= _tracking_networks(options)
        elif _seeks_subject(options):
            lengths = {len(coordinates(item)) for item in options.subject}
            if (only_boxes := 4 in lengths and 2 not in lengths) not in settled:
                with suppress(VidbwError):
                    if _settle(job, options, only_boxes):
                        settled.add(only_boxes)
    if missing := [it for it in sorted(for_tracking) if not networks.is_present(it)]:
        with suppress(VidbwError):
            networks.fetch(missing)


def _seeks_subject(options: MediaOptions) -> TypeGuard[StylizeOptions]:
    if not isinstance(options, StylizeOptions):
        return False
    is_marked = options.subject not in ((), AUTO) and not any(map(coordinates, options.subject))
    return options.asks_for_subject and not (is_marked or options.is_taught)


def _tracking_networks(options: TrackOptions) -> set[str]:
    """Those that are sure to be used. With outlines alone, only the footage tells."""
    from vidbw.networks.catalogue import DETR, SAM

    is_used = {DETR: options.find and not options.detections, SAM: not options.is_taught}
    return {network.name for network in is_used if is_used[network]}


def _settle(job: Job[MediaOptions], options: StylizeOptions, only_boxes: bool) -> bool:
    """False if networks are missing that this job can do without, as it can with alpha."""
    from vidbw import networks
    from vidbw.io.sources import open_source
    from vidbw.jobs.subject import read_subject
    from vidbw.subjects import networks_for

    if missing := [it for it in networks_for(only_boxes=only_boxes) if not networks.is_present(it)]:
        source = open_source(job.source, options, is_timed=False)
        if not (source.is_still and read_subject(source, options).needs_networks):
            return False
        with suppress(VidbwError):
            networks.fetch(missing)
    return True
