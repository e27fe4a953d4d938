"""Track a source, and feed every output from the one pass."""

from contextlib import closing

from vidbw.errors import CannotGoOn, UsageError, VidbwError
from vidbw.io.source import Source
from vidbw.io.staging import Staging
from vidbw.jobs.job import Job, Progress, Result
from vidbw.jobs.opening import opened_source, stopped_at
from vidbw.jobs.track_outputs import Outputs
from vidbw.jobs.tracked import prepared_tracker
from vidbw.settings.track import TrackOptions, parse_named_points
from vidbw.tracking.counting import Counter


def run(job: Job[TrackOptions], progress: Progress) -> Result:
    options = job.options
    source = opened_source(job)
    counter = _counter(options, source)
    done, stop = 0, None
    with (
        Staging(overwrite=options.overwrite, inputs=job.inputs) as staging,
        Outputs(job, source, staging, counter) as outputs,
    ):
        progress(0, source.expected)
        tracker = prepared_tracker(source, options)
        outputs.begin(tracker)
        try:
            with closing(source.frames()) as frames, closing(tracker.run(frames)) as stream:
                for done, tracked in enumerate(stream, 1):
                    outputs.write(tracked)
                    progress(done, source.expected)
        except CannotGoOn as error:
            stop = stopped_at(error, source, done)
        if not done:
            raise stop or VidbwError(f"{source.path}: no frame can be read.")
        outputs.finish()
    if stop:
        raise stop
    return Result(done, outputs.report.text(source.path.name, done))


def _counter(options: TrackOptions, source: Source) -> Counter:
    counter = Counter(
        parse_named_points(options.line, "line"), parse_named_points(options.zone, "zone")
    )
    width, height = source.size
    for region in counter.regions:
        xs, ys = zip(*region.points, strict=True)
        if max(xs) <= 1 or max(ys) <= 1 or min(xs) >= width or min(ys) > height:
            raise UsageError(
                f"{source.path}: {region.name!r} lies outside the {width}x{height} picture. "
                "Give its points in pixels from the top left corner."
            )
    return counter
