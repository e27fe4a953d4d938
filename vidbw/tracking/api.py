"""`vidbw.track`: learn and track in one call, on a list of frames or on a stream."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import UsageError
from vidbw.frames import Frame, Mask, Pixels, is_picture
from vidbw.outlines import Outline, TrackedFrame
from vidbw.settings.kinds import parse_kinds
from vidbw.sources import FrameSource, MemorySource, StreamSource
from vidbw.tracking.model import TrackModel
from vidbw.tracking.setup import set_up_tracker
from vidbw.tracking.tracker import DEFAULT_PARTS, TrackerParts

_HIGHEST_ID = np.int64(2**30)


def track(
    frames: FrameSource | Iterable[Pixels | Frame],
    outlines: Outline | NDArray[Any] | Sequence[Outline] = (),
    *,
    find: str | Sequence[str] = (),
    frame: int = 0,
    fps: float = 25.0,
    ignore: Mask | None = None,
    model: TrackModel | None = None,
    trust_outlines: bool = False,
    parts: TrackerParts = DEFAULT_PARTS,
) -> Iterator[TrackedFrame]:
    """Outline and follow everyone who moves in fixed-camera footage.

    Args:
        frames: What `open_source` returns, or RGB or grey arrays, or `Frame`s. A source, list or
            array is sampled throughout. Any other iterable is read once, and its first seconds are
            held back to learn from.
        outlines: `Outline`s, or one array: a mask (boolean, or 0 and 255) or a picture of ids.
        find: The kinds of thing to detect, such as "person" or "car,bicycle". Then, as with a
            detector among the `parts`, no outlines are needed.
        frame: The frame that an array of outlines is of.
        fps: Frames a second of plain arrays; `Frame`s bring their own times.
        ignore: True where nothing is to be tracked.
        model: What `learn_tracker` learned from another recording. Outlines then only give ids.
        trust_outlines: Do not check that the outlines fit their frames.
        parts: Another segmenter or linker, or a detector.

    Yields:
        The frames in order, each with a picture of ids and a box for every object.

    Raises:
        ViewChanged: The camera moved. The frames before the move have been yielded.
    """
    if not isinstance(frames, np.ndarray | FrameSource) and is_picture(frames):
        raise UsageError("track needs frames: a list of them, or any other iterable")
    given, kinds = _as_outlines(outlines, frame), parse_kinds(find)
    if frame and all(outline.frame != frame for outline in given):
        logging.getLogger("vidbw").warning("frame has no effect unless the outlines are an array")
    if not (given or model or kinds or parts.detector):
        raise UsageError("track needs outlines or a model, a kind to find, or a detector")
    if not 0 < fps < np.inf:
        raise UsageError(f"fps must be a positive number, not {fps}")

    def tracked() -> Iterator[TrackedFrame]:
        source, check = _as_source(frames, fps), not trust_outlines
        setup = set_up_tracker(
            source,
            given,
            find=kinds,
            model=model,
            ignore=ignore,
            parts=parts,
            check_frames=check,
            check_background=check,
        )
        yield from setup.track()

    return tracked()


def _as_source(frames: FrameSource | Iterable[Pixels | Frame], fps: float) -> FrameSource:
    if isinstance(frames, Sequence | np.ndarray):
        return MemorySource(frames, fps)
    return frames if isinstance(frames, FrameSource) else StreamSource(frames, fps)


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
