"""Turn inputs and output name templates into jobs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from vidbw.errors import UsageError
from vidbw.io.spellings import Spellings
from vidbw.jobs.job import Job
from vidbw.settings.media import MediaOptions

Options = TypeVar("Options", bound=MediaOptions)


def plan_jobs(
    sources: Sequence[Path], outputs: Sequence[str], options: Options
) -> list[Job[Options]]:
    """Make a job of each source, with `{stem}` in the outputs replaced by its name."""
    shared, later = options.shared_by_inputs() or (None, options)
    if len(sources) > 1:
        for output in (*outputs, *(str(p) for p in options.paths("output") if p != shared)):
            if "{stem}" not in output:
                raise UsageError(f"{output}: with several inputs, put {{stem}} in the output name")
    jobs = [job_for(it, outputs, later if place else options) for place, it in enumerate(sources)]
    writers: dict[str, Job[Options]] = {}
    spellings = Spellings()
    for job in jobs if len(jobs) > 1 else ():
        for output in job.outputs:
            if (first := writers.setdefault(spellings.of(Path(output)), job)) is not job:
                raise UsageError(
                    f"{output}: both {first.source} and {job.source} would write it; "
                    "rename one, or run them apart"
                )
    return jobs


def job_for(source: Path, outputs: Sequence[str], options: Options) -> Job[Options]:
    """Fill in `{stem}`, in the outputs and in the files that the options name."""
    stem = stem_of(source)
    named = options.with_paths(lambda path: Path(str(path).replace("{stem}", stem)))
    return Job(source, tuple(output.replace("{stem}", stem) for output in outputs), named)


def stem_of(source: Path) -> str:
    whole = source.absolute()  # "." has no name of its own
    return whole.name if whole.is_dir() else whole.stem
