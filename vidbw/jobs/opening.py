"""How every job begins, and how one ends early."""

from vidbw.errors import CannotGoOn, StoppedEarly, VidbwError
from vidbw.io.outputs import kind_of
from vidbw.io.source import Source
from vidbw.io.sources import open_source
from vidbw.jobs.job import Job
from vidbw.settings.effects import Use, warn_of_idle
from vidbw.settings.media import MediaOptions
from vidbw.settings.track import OutlineOptions


def opened_source(job: Job[MediaOptions]) -> Source:
    """Open a job's source, and warn of the settings that can do nothing to it."""
    options = job.options
    kinds = [kind_of(output) for output in job.outputs]
    contents = {kind.content for kind in kinds}
    has_people = isinstance(options, OutlineOptions) and bool(options.outlines or options.model)
    is_timed = has_people or "video" in contents or options.has_timed_range
    source = open_source(job.source, options, is_timed=is_timed)
    use = Use(
        suffixes=frozenset(kind.suffix for kind in kinds),
        makes_pixels=not contents.isdisjoint(("video", "still")),
        makes_curves="curves" in contents,
        is_still=source.is_still,
        has_own_rate=source.states_rate,
        is_timed=is_timed,
        has_people=has_people,
        has_model=bool(getattr(options, "model", None)),
    )
    if kinds:  # A batch has a job without outputs save a model, with the others' settings.
        warn_of_idle(options, use, as_flags=True)
    return source


def stopped_at(cause: CannotGoOn, source: Source, done: int) -> VidbwError:
    """What a job raises once it has finished its outputs with the frames that it has."""
    if not done:
        return VidbwError(f"{source.path}: {cause}")
    return StoppedEarly(f"{source.path}: {cause}\nThe outputs hold the {done} frames before it.")
