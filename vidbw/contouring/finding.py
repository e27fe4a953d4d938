"""Find the contours of a picture, or of a stream of frames."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any

from numpy.typing import ArrayLike

from vidbw.contouring.examples import working_picture
from vidbw.contouring.models import ContourModel, model_for
from vidbw.contouring.rendering import Contours, Pen
from vidbw.contouring.ridges import Ridges
from vidbw.frames import Floats, Frame, Pixels, checked_pixels
from vidbw.pipeline import map_ahead
from vidbw.settings.contours import ContoursSettings

_MOST_THREADS = 4


def contours(picture: ArrayLike, model: ContourModel | None = None, **settings: Any) -> Pixels:
    """Return the contours of a grey or RGB uint8 picture, as black lines on white.

    `model` comes from `learn_contours`; without one, artificial patterns stand in for examples.
    The settings are the command's: `soft=True` gives strengths and `overlay=True` an RGB picture.
    """
    chosen = ContoursSettings.of(**settings)
    pixels = checked_pixels(picture)
    return Pen(chosen).draw(pixels, *_detect(model_for(chosen, model), pixels)).picture


def contours_frames(
    frames: Iterable[ArrayLike | Frame], model: ContourModel | None = None, **settings: Any
) -> Generator[Pixels, None, None]:
    """Like `contours`, for each frame of a video in turn, with lines steadied between frames."""
    chosen = ContoursSettings.of(**settings)
    # Copied, because frames are read ahead and a camera's reader may reuse its buffer.
    copies = (
        Frame(checked_pixels(frame.pixels if isinstance(frame, Frame) else frame).copy())
        for frame in frames
    )
    return (found.picture for _, found in find_contours(copies, model_for(chosen, model), chosen))


def find_contours(
    frames: Iterable[Frame], model: ContourModel, settings: ContoursSettings
) -> Generator[tuple[Frame, Contours], None, None]:
    pen = Pen(settings)
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    detections = map_ahead(
        lambda frame: (frame, _detect(model, frame.pixels)), frames, threads=threads, ahead=threads
    )
    with closing(detections):
        for frame, detected in detections:
            yield frame, pen.draw(frame.pixels, *detected)


def _detect(model: ContourModel, picture: Pixels) -> tuple[Ridges, Floats]:
    return model.detect(working_picture(picture, model.size))
