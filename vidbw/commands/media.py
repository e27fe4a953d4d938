"""The commands that turn media into outputs: `stylize`, `contours` and `track`."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from vidbw.commands.terminal import Quiet, say
from vidbw.errors import StoppedEarly, VidbwError
from vidbw.jobs import Job, Result, run
from vidbw.jobs.globs import Match, find
from vidbw.jobs.messages import each_warning_once
from vidbw.jobs.plan import PlannedJob, check_and_link, plan_jobs
from vidbw.progress import progress_bar
from vidbw.settings.contours import ContoursOptions
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.track import TrackOptions

_InputPaths: TypeAlias = Annotated[
    list[Path],
    Parameter(name="INPUT", help="Videos, stills or folders of frames.", negative=()),
]
_OutputNames: TypeAlias = Annotated[
    list[str],
    Parameter(
        name=["--output", "-o"],
        help="A file or folder/; its name says the kind. May be repeated.",
        negative=(),
    ),
]
_FLAGS = Parameter(name="*", negative_iterable=())
"""Makes a flag of each field of a settings class."""

log = logging.getLogger("vidbw")


def stylize(
    inputs: _InputPaths,
    /,
    *,
    output: _OutputNames,
    options: Annotated[StylizeOptions | None, _FLAGS] = None,
    quiet: Quiet = False,
) -> int:
    """Turn video and photographs into bold black-and-white art.

    An output is a video (.mp4 .mov .mkv .webm .gif), a still (.png .tif .jpg .webp), curves (.svg
    .pdf .dxf), a folder/ of frames, or a sequence such as `folder/{frame}.svg`.

    ```
    vidbw stylize clip.mov -o clip-bw.mp4
    vidbw stylize clip.mov -o frames/ --start 10s --end 12s --preset noir
    vidbw stylize *.jpg -o "cut/{stem}.svg" --preset stencil --width 120mm
    ```
    """
    return _run_jobs(inputs, output, options or StylizeOptions(), quiet)


def contours(
    inputs: _InputPaths,
    /,
    *,
    output: _OutputNames,
    options: Annotated[ContoursOptions | None, _FLAGS] = None,
    quiet: Quiet = False,
) -> int:
    """Find outlines in photographs and video, the way an example shows.

    It needs no example to begin with. The outputs are those of `vidbw stylize`.

    ```
    vidbw contours photo.jpg -o lines.svg
    vidbw contours clip.mov -o lines.mp4 --example frame.png drawing.png
    vidbw contours *.jpg -o "edges/{stem}.png" --soft --model mine.npz
    ```
    """
    return _run_jobs(inputs, output, options or ContoursOptions(), quiet)


def track(
    inputs: _InputPaths,
    /,
    *,
    output: _OutputNames,
    options: Annotated[TrackOptions | None, _FLAGS] = None,
    quiet: Quiet = False,
) -> int:
    """Outline and follow everyone who moves in fixed-camera footage.

    Name what to find, or outline it in one frame. An output is a video with outlines, ids and
    trails, a .png of all paths, a folder/ of masks, or tracks as .txt (MOTChallenge), .json (COCO),
    .xml (CVAT) or .csv. To draw the outlines, run `vidbw studio`.

    ```
    vidbw track lobby.mp4 --find person -o tracked.mp4 -o tracks.csv
    vidbw track lobby.mp4 --outlines mask.png --frame 120 -o masks/
    vidbw track a.mp4 --outlines a.json --line door=300,80,300,400 -o paths.png
    ```
    """
    return _run_jobs(inputs, output, options or TrackOptions.of(), quiet)


@each_warning_once()
def _run_jobs(
    sources: Sequence[Path], outputs: Sequence[str], options: MediaOptions, quiet: bool
) -> int:
    """Run a job for each source, carrying on past failures, and return the exit code."""
    if quiet:
        log.setLevel(logging.WARNING)
    jobs = plan_jobs(_expanded(sources), outputs, options)
    check_and_link(jobs)
    failed = False
    unwritten: set[PlannedJob] = set()
    for planned in jobs:
        try:
            planned.check_needs(unwritten)
            result = run(planned.job) if quiet else _run_with_bar(planned.job)
        except VidbwError as error:
            if len(jobs) == 1:
                raise
            log.error("%s", error)
            failed = True
            if not isinstance(error, StoppedEarly):
                unwritten.add(planned)
        else:
            if result.summary and not quiet:
                say(result.summary)
    return int(failed)


def _expanded(sources: Sequence[Path]) -> list[Match]:
    """Windows' shells leave `*.jpg` to the program. What matches nothing is reported later."""
    expanded = []
    for source in sources:
        matches = find(source.as_posix(), os.curdir) if "*" in str(source) else ()
        expanded += list(matches) or [Match(str(source))]
    return expanded


def _run_with_bar(job: Job[MediaOptions]) -> Result:
    with progress_bar(desc=job.source.name, unit=" frames") as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total and max(total, done)
            bar.update(done - bar.n)

        return run(job, show)
