"""Run `vidbw stylize` on files. One pass over the source feeds every output."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from vidbw.errors import UsageError
from vidbw.frames import Frame, Pixels
from vidbw.io.outputs import checked_target
from vidbw.io.sinks import check_transparency, open_file_sink, open_sink
from vidbw.io.stills import read_with_alpha
from vidbw.jobs.processing import Processor
from vidbw.jobs.subject import check_subject, read_subject
from vidbw.settings.stylize import StylizeOptions
from vidbw.stylizing.artwork import Artwork, as_stencil, intermediate_picture, paint
from vidbw.stylizing.scribbles import ScribbleError
from vidbw.stylizing.stylizer import draw, draw_photograph


class StylizeProcessor(Processor[StylizeOptions, Artwork]):
    def open_outputs(self) -> None:
        options, source, staging = self.options, self.source, self.staging
        check_subject(source, options, is_tracked=bool(options.outlines or options.model))
        dpi = options.dots_per_inch(source.size.width)
        for output in self.job.outputs:
            if checked_target(output).content == "curves":
                write = partial(_write_curves, options)
                self.add_sink(open_file_sink(output, source, staging, write), lambda art: art)
            else:
                if options.background == "transparent":  # Known before any network is fetched.
                    check_transparency(output)
                sink = open_sink(output, source, staging, dpi=dpi)
                self.add_sink(sink, partial(_as_frame, paint))
        for name, output in options.layer_outputs(source.is_still).items():
            picture = partial(intermediate_picture, name=name)
            self.add_sink(open_sink(output, source, staging), partial(_as_frame, picture))

    def process_frames(self) -> Generator[Artwork, None, None]:
        """Stylize the source with all that the options add: scribbles, a subject, bridges."""
        options = self.options
        scribbles = read_with_alpha(options.scribbles) if options.scribbles else None
        try:
            with closing(self._draw(scribbles)) as drawn:
                for art in drawn:
                    yield as_stencil(art, options) if options.is_stencil else art
        except ScribbleError as error:
            raise UsageError(f"{options.scribbles}: {error}") from None

    def _draw(self, scribbles: Pixels | None) -> Generator[Artwork, None, None]:
        options, source = self.options, self.source
        if options.outlines or options.model:
            from vidbw.jobs.tracked import tracker_setup

            with closing(tracker_setup(source, options).track()) as tracked:
                yield from draw(tracked, options, scribbles)
        elif source.is_still:
            (frame,) = source.frames()
            subject = read_subject(source, options).coverage(frame.pixels, str(source.path))
            yield draw_photograph(frame, options, scribbles, subject)
        else:
            with closing(source.frames()) as frames:
                yield from draw(frames, options, scribbles)


def _as_frame(picture: Callable[[Artwork], Pixels], art: Artwork) -> Frame:
    return replace(art.source, pixels=picture(art))


def _write_curves(options: StylizeOptions, path: Path, art: Artwork) -> None:
    from vidbw.io.vectors import encode_artwork

    path.write_bytes(encode_artwork(path.suffix, art, options))
