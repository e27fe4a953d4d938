"""`vidbw.track`: learn and track in one call, on a list of frames or on a stream."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import UsageError
from vidbw.frames import Frame, Mask, Pixels, Size, checked_pixels, is_picture
from vidbw.outlines import Outline, TrackedFrame
from vidbw.tracking.outline_fit import Reader, better_frame, doubt, fits_around, refuse_bare_ground
from vidbw.tracking.segmentation import sample_count, shrink_sample
from vidbw.tracking.tracker import Tracker, TrackModel, learn_tracker

_HIGHEST_ID = np.int64(2**30)
_WARM_UP_SECONDS = 10.0
_WARM_UP_BYTES = 250_000_000

Item = TypeVar("Item")


def track(
    frames: Iterable[Pixels | Frame],
    outlines: Outline | NDArray[Any] | Sequence[Outline] = (),
    *,
    frame: int = 0,
    fps: float = 25.0,
    ignore: Mask | None = None,
    model: TrackModel | None = None,
    trust_outlines: bool = False,
) -> Iterator[TrackedFrame]:
    """Outline and follow everyone who moves in fixed-camera footage.

    Args:
        frames: RGB or grey arrays, or `Frame`s. A list or array is sampled throughout. Any other
            iterable is read once, and its first seconds are held back to learn from.
        outlines: `Outline`s, or one array: a mask (boolean, or 0 and 255) or a picture of ids.
        frame: The frame that such an array outlines.
        fps: The rate of plain arrays; `Frame`s bring their own times.
        ignore: True where nothing is to be tracked.
        model: What `learn_tracker` learned from another recording. Outlines then only give ids.
        trust_outlines: Do not check that the outlines fit their frames.

    Yields:
        The frames in order, each with a picture of ids and a box for every object.

    Raises:
        ViewChanged: The camera moved. The frames before the move have been yielded.
    """
    if not isinstance(frames, np.ndarray) and is_picture(frames):
        raise UsageError("track needs frames: a list of them, or any other iterable")
    given = _as_outlines(outlines, frame)
    if frame and all(outline.frame != frame for outline in given):
        logging.getLogger("vidbw").warning("frame has no effect unless the outlines are an array")
    if not given and model is None:
        raise UsageError("track needs outlines or a model")
    if not 0 < fps < np.inf:
        raise UsageError(f"fps must be a positive number, not {fps}")
    if isinstance(frames, Sequence | np.ndarray):
        return _track_stored(frames, given, fps, ignore, model, trust_outlines)
    stream = (_as_frame(item, index, fps, copy=True) for index, item in enumerate(frames))
    return _track_stream(stream, given, ignore, model, trust_outlines)


def _track_stored(
    stored: Sequence[Pixels | Frame] | NDArray[Any],
    outlines: list[Outline],
    fps: float,
    ignore: Mask | None,
    model: TrackModel | None,
    is_trusted: bool,
) -> Iterator[TrackedFrame]:
    numbers = [item.number if isinstance(item, Frame) else i for i, item in enumerate(stored)]

    def read(first: int, end: int) -> Iterator[Frame]:
        return (_as_frame(stored[i], i, fps) for i, n in enumerate(numbers) if first <= n < end)

    if not numbers:
        raise UsageError("there are no frames to track")
    if numbers != sorted(set(numbers)):
        raise UsageError("the frames' numbers must increase; number them, or pass plain arrays")
    count = sample_count(Size.of(_as_frame(stored[0], 0, fps).pixels))
    samples = [
        shrink_sample(_as_frame(stored[i], i, fps)) for i in _spread(range(len(numbers)), count)
    ]
    examples = [_example(outline, read(outline.frame, outline.frame + 1)) for outline in outlines]
    if not is_trusted:
        _check(examples, read)
    tracker = Tracker(_learned(examples, samples, ignore, model), outlines)
    del samples
    tracker.trace_outlined(read, numbers[0])
    yield from tracker.run(read(numbers[0], numbers[-1] + 1))


def _track_stream(
    stream: Iterator[Frame],
    outlines: list[Outline],
    ignore: Mask | None,
    model: TrackModel | None,
    is_trusted: bool,
) -> Iterator[TrackedFrame]:
    first = min(outlines, key=lambda outline: outline.frame, default=None)
    held, samples = _warm_up(stream, first.frame if first and model is None else 0)
    examples = [
        _example(outline, held)
        for outline in outlines
        if outline.frame <= held[-1].number or (outline is first and model is None)
    ]

    def read(start: int, end: int) -> list[Frame]:
        return [frame for frame in held if start <= frame.number < end]

    if not is_trusted:
        _check(examples, read)
    tracker = Tracker(_learned(examples, samples, ignore, model), outlines)
    del samples
    tracker.trace_outlined(read, held[0].number)
    yield from tracker.run(chain((held.popleft() for _ in range(len(held))), stream))


def _warm_up(stream: Iterator[Frame], outlined: int) -> tuple[deque[Frame], list[Frame]]:
    """Read somewhat past the outlined frame. Return the frames still held, and samples of all."""
    held: deque[Frame] = deque()
    samples: list[Frame] = []
    stride, read, count = 1, 0, 0
    until = np.inf
    for read, frame in enumerate(stream, 1):
        held.append(frame)
        count = sample_count(Size.of(frame.pixels))
        if (read - 1) % stride == 0:
            samples.append(shrink_sample(frame))
        if len(samples) > count:
            samples, stride = samples[::2], stride * 2
        full = len(held) * frame.pixels.nbytes > _WARM_UP_BYTES
        if frame.number >= outlined:
            until = min(until, frame.time + _WARM_UP_SECONDS)
            if full or frame.time >= until:
                break
        elif full:
            held.popleft()
    if not read:
        raise UsageError("there are no frames to track")
    if read > len(held) and held[-1].number >= outlined:
        logging.getLogger("vidbw").warning(
            "a stream cannot be rewound, so tracking starts at frame %d", held[0].number
        )
    return held, samples


def _check(examples: list[tuple[Pixels, Outline]], read: Reader) -> None:
    outlines = [outline for _, outline in examples]
    fitted = list(zip(outlines, fits_around(outlines, read), strict=True))
    for outline, fits in fitted:
        if (better := better_frame(fits, outline.frame)) is not None:
            raise UsageError(
                f"the outlines given for frame {outline.frame} fit frame {better}; "
                "frames count from 0. If they are right, pass trust_outlines=True."
            )
        if words := doubt(fits, outline.frame):
            logging.getLogger("vidbw").warning("%s", words)
    refuse_bare_ground(fitted)


def _learned(
    examples: list[tuple[Pixels, Outline]],
    samples: list[Frame],
    ignore: Mask | None,
    model: TrackModel | None,
) -> TrackModel:
    return model.refit(samples, ignore) if model else learn_tracker(examples, samples, ignore)


def _example(outline: Outline, frames: Iterable[Frame]) -> tuple[Pixels, Outline]:
    pixels = next((frame.pixels for frame in frames if frame.number == outline.frame), None)
    if pixels is None:
        raise UsageError(f"frame {outline.frame} is outlined, but is not among the frames")
    if pixels.shape[:2] != outline.ids.shape:
        raise UsageError(
            f"the outlines have shape {outline.ids.shape}, but the frames {pixels.shape[:2]}"
        )
    return pixels, outline


def _as_outlines(given: Outline | NDArray[Any] | Sequence[Outline], frame: int) -> list[Outline]:
    if isinstance(given, Outline):
        return [given]
    if not isinstance(given, np.ndarray) and all(isinstance(item, Outline) for item in given):
        return list(given)
    ids = np.asarray(given)
    if ids.ndim != 2 or ids.dtype.kind not in "bui" or ((ids < 0) | (ids > _HIGHEST_ID)).any():
        raise UsageError(
            "outlines must be Outlines, or a (height, width) array of booleans or ids to 2**30, "
            f"not {ids.dtype} of shape {ids.shape}"
        )
    if not ids.any():
        raise UsageError("nothing is outlined; outline at least one object")
    binary = set(np.unique(ids[ids > 0]).tolist()) in ({1}, {255})
    return [Outline((ids > 0 if binary else ids).astype(np.int32), frame, binary=binary)]


def _as_frame(item: Pixels | Frame, index: int, fps: float, copy: bool = False) -> Frame:
    """A stream's frames are copied, because cameras hand out one buffer again and again."""
    frame = item if isinstance(item, Frame) else Frame(item, index, index / fps)
    pixels = checked_pixels(frame.pixels)
    return replace(frame, pixels=pixels.copy() if copy else pixels)


def _spread(items: Sequence[Item], count: int) -> list[Item]:
    places = np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    return [items[place] for place in places]
