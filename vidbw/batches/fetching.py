"""Download the networks that a batch needs, once, before its workers start."""

from collections.abc import Iterable
from contextlib import suppress

from vidbw.errors import VidbwError
from vidbw.jobs import Job
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.subject import AUTO, coordinates


def fetch_networks(jobs: Iterable[Job[MediaOptions]]) -> None:
    """Fetch what these jobs will use. Whatever goes wrong is left for each job to report."""
    settled: set[bool] = set()
    for job in jobs:
        options = job.options
        if not (isinstance(options, StylizeOptions) and options.asks_for_subject):
            continue
        is_auto = not options.subject or options.subject == AUTO
        if is_auto not in settled and (is_auto or any(map(coordinates, options.subject))):
            with suppress(VidbwError):
                if _settle(job, options, is_auto):
                    settled.add(is_auto)


def _settle(job: Job[MediaOptions], options: StylizeOptions, is_auto: bool) -> bool:
    """False if networks are missing that this job can do without, as it can with alpha."""
    from vidbw import networks
    from vidbw.io.sources import open_source
    from vidbw.jobs.subject import read_subject
    from vidbw.subjects import networks_for

    if missing := [name for name in networks_for(is_auto) if not networks.is_present(name)]:
        source = open_source(job.source, options, is_timed=False)
        if not (source.is_still and read_subject(source, options).needs_networks):
            return False
        with suppress(VidbwError):
            networks.fetch(missing)
    return True
