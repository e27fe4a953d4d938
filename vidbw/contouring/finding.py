"""Find the contours of a picture, or of a stream of frames."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, overload

from vidbw.contouring.examples import working_picture
from vidbw.contouring.models import ContourModel, model_for
from vidbw.contouring.rendering import Contours, LineSelector
from vidbw.contouring.ridges import Ridges
from vidbw.cores import cores
from vidbw.frames import Floats, Frame, Pixels, checked_pixels, copied_frame, is_picture
from vidbw.pipeline import map_ahead
from vidbw.settings.contours import ContoursSettings
from vidbw.settings.effects import RunContext, warn_of_no_effect

_MOST_THREADS = 4


@overload
def contours(source: Pixels, model: ContourModel | None = None, **settings: Any) -> Pixels: ...
@overload
def contours(
    source: Iterable[Pixels | Frame], model: ContourModel | None = None, **settings: Any
) -> Iterator[Pixels]: ...
def contours(
    source: Pixels | Iterable[Pixels | Frame], model: ContourModel | None = None, **settings: Any
) -> Pixels | Iterator[Pixels]:
    """Draw the contours of a picture in black on white, or stream those of any iterable of frames.

    Args:
        source: One uint8 picture, grey or RGB, or an iterable of pictures or `Frame`s.
        model: From `learn_contours` or `load_contour_model`. Without one, artificial patterns
            stand in for examples.
        **settings: The flags of `vidbw contours`, with underscores.

    Returns:
        A picture of the source's size, or a lazy iterator of them: grey lines, grey strengths
        with `soft=True`, or RGB with `overlay=True`.

    Raises:
        UsageError: A setting, a picture or the model cannot be used.
    """
    chosen = ContoursSettings.of(**settings)
    warn_of_no_effect(chosen, RunContext(has_model=model is not None))
    model = model_for(chosen, model)
    if is_picture(source):
        ((_, found),) = find_contours([Frame(checked_pixels(source))], model, chosen)
        return found.picture
    return (found.picture for _, found in find_contours(map(copied_frame, source), model, chosen))


def find_contours(
    frames: Iterable[Frame], model: ContourModel, settings: ContoursSettings
) -> Generator[tuple[Frame, Contours], None, None]:
    """Yield each frame with its contours, in order. Detection runs ahead on several threads."""

    def detect(frame: Frame) -> tuple[Frame, Ridges, Floats]:
        return frame, *model.detect(working_picture(frame.pixels, model.size))

    selector, threads = LineSelector(settings), min(cores(), _MOST_THREADS)
    with closing(map_ahead(detect, frames, threads=threads, ahead=threads)) as detections:
        for frame, ridges, strengths in detections:
            yield frame, selector.update(frame.pixels, ridges, strengths)
