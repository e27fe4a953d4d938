"""Run `vidbw stylize` on files. One pass over the source feeds every output."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from vidbw.errors import CannotGoOn, UsageError
from vidbw.frames import Frame, Pixels
from vidbw.io.outputs import kind_of
from vidbw.io.sinks import Sink, open_file_sink, open_sink
from vidbw.io.source import Source
from vidbw.io.staging import Staging
from vidbw.io.stills import read_with_alpha
from vidbw.jobs.job import Job, Progress, Result
from vidbw.jobs.opening import opened_source, stopped_at
from vidbw.settings.stylize import StylizeOptions
from vidbw.stylizing.artwork import INTERMEDIATES, Artwork, as_stencil, intermediate_picture, paint
from vidbw.stylizing.scribbles import ScribbleError
from vidbw.stylizing.stylizer import AnyFrame, draw

_Feed: TypeAlias = tuple[Sink[Any], Callable[[Artwork], object]]
"""A sink, and what to give it of each artwork."""


def run(job: Job[StylizeOptions], progress: Progress) -> Result:
    source = opened_source(job)
    done, stop = 0, None
    with (
        Staging(overwrite=job.options.overwrite, inputs=job.inputs) as staging,
        ExitStack() as stack,
    ):
        feeds = [
            (stack.enter_context(sink), convert) for sink, convert in _feeds(job, source, staging)
        ]
        try:
            for art in stack.enter_context(closing(artworks(source, job.options))):
                for sink, convert in feeds:
                    sink.write(convert(art))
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
            yield open_file_sink(output, source, staging, write), lambda art: art
        else:
            dpi = options.dots_per_inch(source.size[0])
            yield open_sink(output, source, staging, dpi=dpi), partial(_as_frame, paint)
    if options.layers:
        ending = ".png" if source.is_still else "-{frame}.png"
        for name in INTERMEDIATES if options.style == "base-detail" else INTERMEDIATES[:1]:
            sink = open_sink(str(options.layers / f"{name}{ending}"), source, staging)
            yield sink, partial(_as_frame, partial(intermediate_picture, name=name))


def _as_frame(picture: Callable[[Artwork], Pixels], art: Artwork) -> Frame:
    return replace(art.source, pixels=picture(art))


def _write_curves(options: StylizeOptions, path: Path, art: Artwork) -> None:
    from vidbw.io.vectors import encode_artwork

    path.write_bytes(encode_artwork(path.suffix, art, options))
