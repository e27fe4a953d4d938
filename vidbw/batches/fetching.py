"""Download the networks that a batch needs, once, before its workers start."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeGuard

from vidbw.errors import VidbwError
from vidbw.jobs import Job
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.subject import AUTO, coordinates


def may_use_networks(options: MediaOptions) -> TypeGuard[StylizeOptions]:
    """Whether a job with these options may load networks. Its source is not looked at."""
    if not isinstance(options, StylizeOptions):
        return False
    is_marked = options.subject not in ((), AUTO) and not any(map(coordinates, options.subject))
    return options.asks_for_subject and not (is_marked or options.outlines or options.model)


def fetch_networks(jobs: Iterable[Job[MediaOptions]]) -> None:
    """Fetch what these jobs will use. Whatever goes wrong is left for each job to report."""
    settled: set[bool] = set()
    for job in jobs:
        if not may_use_networks(options := job.options):
            continue
        lengths = {len(coordinates(item)) for item in options.subject}
        if (only_boxes := 4 in lengths and 2 not in lengths) not in settled:
            with suppress(VidbwError):
                if _settle(job, options, only_boxes):
                    settled.add(only_boxes)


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
