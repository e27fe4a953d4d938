"""Run `vidbw contours` on files."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from vidbw.contouring.examples import Example, prepare_example
from vidbw.contouring.finding import find_contours
from vidbw.contouring.models import ContourModel, fit_model, model_for
from vidbw.contouring.rendering import Contours
from vidbw.curves import trace_strokes
from vidbw.errors import VidbwError
from vidbw.frames import Frame
from vidbw.io.contour_models import encode_contour_model, load_contour_model
from vidbw.io.outputs import checked_target
from vidbw.io.publishing import stamp
from vidbw.io.sinks import open_file_sink, open_sink
from vidbw.io.stills import read_still, read_with_alpha
from vidbw.io.vectors import VectorLayer, encode_curves
from vidbw.jobs.processing import Processor
from vidbw.settings.contours import DEFAULT_SIZE, ContoursOptions, ContoursSettings


class ContoursProcessor(Processor[ContoursOptions, tuple[Frame, Contours]]):
    def open_outputs(self) -> None:
        options, source, staging = self.options, self.source, self.staging
        dpi = options.dots_per_inch(source.size.width)
        for output in self.job.outputs:
            if checked_target(output).content == "curves":
                sink = open_file_sink(output, source, staging, partial(_write_strokes, options))
                self.add_sink(sink, lambda pair: replace(pair[0], pixels=pair[1].centre_lines))
            else:
                sink = open_sink(output, source, staging, dpi=dpi)
                self.add_sink(sink, lambda pair: replace(pair[0], pixels=pair[1].picture))

    def process_frames(self) -> Generator[tuple[Frame, Contours], None, None]:
        """Learn or load the model, save it if asked, and yield each frame with its contours."""
        options = self.options
        model = model_for(options, _given_model(options))
        if options.save_model:  # Staged only now: a file that holds this very model may stay.
            self.staging.write_once(options.save_model, encode_contour_model(model))
        with closing(self.source.frames()) as frames:
            yield from find_contours(frames, model, options)


def _write_strokes(options: ContoursOptions, path: Path, frame: Frame) -> None:
    drawing = trace_strokes(frame.pixels > 0, options.smoothing)
    layers, pen = [VectorLayer(drawing)], options.line_width or 1
    path.write_bytes(encode_curves(path.suffix, layers, width=options.width, line_width=pen))


def _given_model(options: ContoursOptions) -> ContourModel | None:
    if options.model:
        return load_contour_model(options.model)
    if not (pairs := options.example):
        return None
    settings = ContoursSettings(**options.model_dump(include={"method", "size", "patch_size"}))
    stamps = [(path.absolute(), stamp(path)) for pair in pairs for path in pair]
    return _learn_once(pairs, settings, str(stamps))


@lru_cache(maxsize=4)
def _learn_once(
    pairs: tuple[tuple[Path, Path], ...], settings: ContoursSettings, stamps: str
) -> ContourModel:
    """Jobs with the same examples share a model, until `stamps` shows that a file has changed."""
    size = settings.size or DEFAULT_SIZE
    return fit_model(len(pairs), lambda index: _read_example(*pairs[index], size), settings)


def _read_example(photo: Path, drawing: Path, size: int) -> Example:
    shown, drawn = read_still(photo), read_still(drawing)
    if drawn.min() == 255:  # White lines on a clear layer show only in its alpha.
        drawn = read_with_alpha(drawing)[..., 3]
    try:
        return prepare_example(shown, drawn, size)
    except VidbwError as error:
        raise VidbwError(f"{drawing}: {error}") from None
