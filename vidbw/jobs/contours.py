"""Run `vidbw contours` on files."""

from contextlib import ExitStack, closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from vidbw.contouring.examples import Example, prepare_example
from vidbw.contouring.finding import find_contours
from vidbw.contouring.models import ContourModel, fit_model, model_for
from vidbw.curves import trace_strokes
from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame
from vidbw.io.contour_models import encode_contour_model, load_contour_model
from vidbw.io.outputs import kind_of
from vidbw.io.sinks import open_file_sink, open_sink
from vidbw.io.staging import Staging
from vidbw.io.stills import read_still, read_with_alpha
from vidbw.io.vectors import VectorLayer, encode_curves
from vidbw.jobs.job import Job, Progress, Result
from vidbw.jobs.opening import opened_source
from vidbw.settings.contours import DEFAULT_SIZE, ContoursOptions, ContoursSettings


def run(job: Job[ContoursOptions], progress: Progress) -> Result:
    options = job.options
    source = opened_source(job)
    done = 0
    with Staging(overwrite=options.overwrite, inputs=job.inputs) as staging, ExitStack() as stack:
        sinks, dpi = [], options.dots_per_inch(source.size[0])
        for output in job.outputs:
            curved = kind_of(output).content == "curves"
            if curved:
                sink = open_file_sink(output, source, staging, partial(_write_strokes, options))
            else:
                sink = open_sink(output, source, staging, dpi=dpi)
            sinks.append((stack.enter_context(sink), curved))

        model = model_for(options, _taught(options))
        if options.save_model:
            _save_once(model, options.save_model, job)

        frames = stack.enter_context(closing(source.frames()))
        for frame, found in stack.enter_context(closing(find_contours(frames, model, options))):
            for sink, curved in sinks:
                sink.write(replace(frame, pixels=found.centre_lines if curved else found.picture))
            done += 1
            progress(done, source.expected)
    return Result(done)


def _write_strokes(options: ContoursOptions, path: Path, frame: Frame) -> None:
    drawing = trace_strokes(frame.pixels > 0, options.smoothing)
    layers, pen = [VectorLayer(drawing)], options.line_width or 1
    path.write_bytes(encode_curves(path.suffix, layers, width=options.width, line_width=pen))


def _taught(options: ContoursOptions) -> ContourModel | None:
    if options.model:
        return load_contour_model(options.model)
    if not (pairs := options.example):
        return None
    settings = ContoursSettings(**options.model_dump(include={"method", "size", "patch_size"}))
    return _learn_once(pairs, settings, tuple(_stamp(path) for pair in pairs for path in pair))


@lru_cache(maxsize=4)
def _learn_once(
    pairs: tuple[tuple[Path, Path], ...], settings: ContoursSettings, stamps: object
) -> ContourModel:
    """Jobs with the same examples share a model, until `stamps` shows that a file has changed."""
    size = settings.size or DEFAULT_SIZE
    return fit_model(len(pairs), lambda index: _read_example(*pairs[index], size), settings)


def _stamp(path: Path) -> tuple[Path, int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise VidbwError(f"{path}: cannot read the example: {error.strerror}") from None
    return path.absolute(), status.st_size, status.st_mtime_ns


def _read_example(photo: Path, drawing: Path, size: int) -> Example:
    shown, drawn = read_still(photo), read_still(drawing)
    if drawn.min() == 255:  # White lines on a clear layer show only in its alpha.
        drawn = read_with_alpha(drawing)[..., 3]
    try:
        return prepare_example(shown, drawn, size)
    except VidbwError as error:
        raise VidbwError(f"{drawing}: {error}") from None


def _save_once(model: ContourModel, path: Path, job: Job[ContoursOptions]) -> None:
    """Write the model, unless an earlier job, or one in another worker, has written this one."""
    if any(path.resolve() == Path(output).resolve() for output in job.outputs):
        raise UsageError(f"{path}: an output has this name too. Save the model under another.")
    data = encode_contour_model(model)

    def is_there() -> bool:
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data

    try:
        if not is_there():
            with Staging(overwrite=job.options.overwrite, inputs=job.inputs) as staging:
                staging.file(path).write_bytes(data)
    except VidbwError:
        if not is_there():
            raise
