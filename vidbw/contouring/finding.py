"""Find the contours of a picture, or of a stream of frames."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, overload

from vidbw.contouring.examples import working_picture
from vidbw.contouring.models import ContourModel, model_for
from vidbw.contouring.rendering import Contours, LineSelector
from vidbw.contouring.ridges import Ridges
from vidbw.cores import cores
from vidbw.frames import Floats, Frame, Pixels, checked_pixels, is_picture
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
        pixels = checked_pixels(source)
        return LineSelector(chosen).update(pixels, *_detect(model, pixels)).picture
    # Copied, because frames are read ahead and the caller may fill the same array again.
    frames = (
        Frame(checked_pixels(frame.pixels if isinstance(frame, Frame) else frame).copy())
        for frame in source
    )
    return (found.picture for _, found in find_contours(frames, model, chosen))


def find_contours(
    frames: Iterable[Frame], model: ContourModel, settings: ContoursSettings
) -> Generator[tuple[Frame, Contours], None, None]:
    """Yield each frame with its contours, in order. Detection runs ahead on several threads."""
    selector = LineSelector(settings)
    threads = min(cores(), _MOST_THREADS)
    detections = map_ahead(
        lambda frame: (frame, _detect(model, frame.pixels)), frames, threads=threads, ahead=threads
    )
    with closing(detections):
        for frame, detected in detections:
            yield frame, selector.update(frame.pixels, *detected)


def _detect(model: ContourModel, picture: Pixels) -> tuple[Ridges, Floats]:
    return model.detect(working_picture(picture, model.size))
