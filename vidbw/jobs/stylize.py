"""Run `vidbw stylize` on files. One pass over the source feeds every output."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from vidbw.errors import CannotGoOn, UsageError
from vidbw.frames import Frame, Pixels
from vidbw.io.outputs import kind_of
from vidbw.io.sinks import Sink, open_sink
from vidbw.io.source import Source
from vidbw.io.staging import Staging
from vidbw.io.stills import read_with_alpha
from vidbw.jobs.job import Job, Progress, Result
from vidbw.jobs.opening import opened_source, stopped_at
from vidbw.settings.stylize import StylizeOptions, rgb
from vidbw.stylizing.painting import LAYER_NAMES, Artwork, layer_picture, paint
from vidbw.stylizing.scribbles import ScribbleError
from vidbw.stylizing.stylizer import AnyFrame, draw

_Feed: TypeAlias = tuple[Sink, Callable[[Artwork], Pixels]]


def run(job: Job[StylizeOptions], progress: Progress) -> Result:
    source = opened_source(job)
    done, stop = 0, None
    with (
        Staging(overwrite=job.options.overwrite, inputs=job.inputs) as staging,
        ExitStack() as stack,
    ):
        feeds = [
            (stack.enter_context(sink), picture) for sink, picture in _feeds(job, source, staging)
        ]
        try:
            for art in stack.enter_context(closing(artworks(source, job.options))):
                for sink, picture in feeds:
                    sink.write(replace(art.source, pixels=picture(art)))
                done += 1
                progress(done, source.expected)
        except CannotGoOn as error:
            stop = stopped_at(error, source, done)
            if not done:
                raise stop from None
    if stop:
        raise stop
    return Result(done)


def artworks(source: Source, options: StylizeOptions) -> Generator[Artwork, None, None]:
    """Stylize a source with all that the options add: scribbles, tracked people, bridges."""
    scribbles = read_with_alpha(options.scribbles) if options.scribbles else None
    frames: Generator[AnyFrame, None, None]
    if options.outlines or options.model:
        from vidbw.jobs.tracked import tracked_frames

        frames = tracked_frames(source, options)
    else:
        frames = source.frames()
    try:
        with closing(frames), closing(draw(frames, options, scribbles)) as drawn:
            for art in drawn:
                yield as_stencil(art, options) if options.is_stencil else art
    except ScribbleError as error:
        raise UsageError(f"{options.scribbles}: {error}") from None


def _feeds(
    job: Job[StylizeOptions], source: Source, staging: Staging
) -> Generator[_Feed, None, None]:
    options = job.options
    for output in job.outputs:
        if kind_of(output).content == "curves":
            write = partial(_write_curves, options)
            yield open_sink(output, source, staging, write_file=write), _inks
        else:
            dpi = options.dots_per_inch(source.size[0])
            yield open_sink(output, source, staging, dpi=dpi), partial(paint, settings=options)
    if options.layers:
        ending = ".png" if source.is_still else "-{frame}.png"
        for name in LAYER_NAMES if options.style == "base-detail" else LAYER_NAMES[:1]:
            output = str(options.layers / f"{name}{ending}")
            yield open_sink(output, source, staging), partial(layer_picture, name=name)


def _inks(art: Artwork) -> Pixels:
    """A plane for the ink and, if there is one, another for the accent."""
    planes = [art.paper < 128] if art.accent is None else [art.paper < 128, art.accent > 127]
    return np.stack(planes).view(np.uint8)


def _write_curves(options: StylizeOptions, path: Path, frame: Frame) -> None:
    from vidbw.curves import trace_regions
    from vidbw.io.vectors import encode_curves

    ink, *accent = (trace_regions(plane > 0, options.smoothing) for plane in frame.pixels)
    data = encode_curves(
        path.suffix.lower(),
        ink,
        width=options.width,
        ink=rgb(options.ink_colour),
        paper=None if options.paper_colour == "transparent" else rgb(options.paper_colour),
        accent=(accent[0], rgb(options.accent)) if options.accent else None,
    )
    path.write_bytes(data)


def as_stencil(art: Artwork, options: StylizeOptions) -> Artwork:
    """Ink and accent are both cut away, so the sheet is what neither covers."""
    from vidbw.curves import make_stencil

    inks = _inks(art).view(np.bool_)
    cut = make_stencil(
        np.asarray(inks.any(axis=0)),
        options.min_feature_pixels(art.paper.shape[1]),
        bridges=options.bridges,
        smoothing=options.smoothing,
    )
    if art.accent is None:
        return replace(art, paper=~cut * np.uint8(255))
    accent = cut & inks[1]  # Kept out of the ink, so that a cutter does not cut it twice.
    return replace(art, paper=(~cut | accent) * np.uint8(255), accent=accent * np.uint8(255))
