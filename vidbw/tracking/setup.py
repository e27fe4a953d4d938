"""The one way from footage and outlines to a tracker, for the commands, the API and the studio."""

import logging
import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from vidbw.errors import UsageError
from vidbw.frames import Frame, Mask, Pixels, Size
from vidbw.networks import fetch
from vidbw.networks.catalogue import DETR
from vidbw.outlines import Outline, TrackedFrame
from vidbw.runtime import return_freed_memory
from vidbw.settings.kinds import parse_kinds
from vidbw.sources import FrameSource
from vidbw.tracking.finding import NothingFound, find_examples
from vidbw.tracking.model import TrackModel, learn_tracker
from vidbw.tracking.outline_check import check_outlines, fits_around, refuse_background
from vidbw.tracking.segmentation import sample_count, shrink_sample
from vidbw.tracking.segmentation.model import check_shape
from vidbw.tracking.tracker import DEFAULT_PARTS, Tracker, TrackerParts


@dataclass(frozen=True)
class TrackerSetup:
    """A source with all that was learned to track it."""

    source: FrameSource
    model: TrackModel
    outlines: Sequence[Outline]
    parts: TrackerParts

    def track(
        self, start: int | None = None, end: int | None = None
    ) -> Generator[TrackedFrame, None, None]:
        """Yield `source.frames(start, end)`, tracked by a new `Tracker`."""
        tracker = Tracker(self.model, self.outlines, self.parts)
        tracker.trace_outlined(self.source.frames, self.source.first if start is None else start)
        with closing(self.source.frames(start, end)) as frames:
            yield from tracker.run(frames)


def set_up_tracker(
    source: FrameSource,
    outlines: Sequence[Outline] = (),
    *,
    find: str | Sequence[str] = (),
    model: TrackModel | None = None,
    ignore: Mask | None = None,
    check_frames: bool = False,
    check_background: bool = False,
    samples: Sequence[Frame] = (),
    parts: TrackerParts = DEFAULT_PARTS,
) -> TrackerSetup:
    """Learn to track a source from outlines, or adapt a saved model to it.

    Args:
        source: The footage. Of a stream, only what its buffer reaches is learned from. Without
            outlines or a model, it is read on until there is an example.
        outlines: What to learn from. Beside a model, they only give ids.
        find: The kinds of thing to detect. Without outlines or a model, examples of them are found.
        model: What was learned from another recording of the same view.
        ignore: True where nothing is to be tracked.
        check_frames: Refuse outlines that fit another frame, and warn of doubtful ones. The readers
            of outline files do this themselves, as they may renumber the frames.
        check_background: Refuse outlines under which there is only background.
        samples: `learning_samples(source)`, if the caller has kept them.
        parts: Another segmenter or linker, or a detector.

    Returns:
        What tracks the source, as often as the source can be read.
    """
    kinds = parse_kinds(find)
    if kinds and not parts.detector:
        fetch([DETR.name])  # It was asked for, so the job does not go on without.
    needed = 0 if model else min((outline.frame for outline in outlines), default=0)
    reach = source.buffer(needed, sample_count(source.size), shrink_sample)
    reached = [outline for outline in outlines if outline.frame <= max(reach, needed)]
    examples = [(_outlined_pixels(source, outline), outline) for outline in reached]
    if check_frames and not source.is_still:
        for doubt in check_outlines(reached, fits_around(reached, source)):
            logging.getLogger("vidbw").warning("%s", doubt)
    if check_background and not source.is_still:
        refuse_background(examples, source)
    samples = samples or learning_samples(source)
    while not (model or examples):
        try:
            examples = find_examples(source, samples, kinds, parts.detector, ignore)
        except NothingFound:
            if (further := _read_on(source, reach)) == reach:
                raise
            reach, samples = further, learning_samples(source)
        return_freed_memory()
    if model:
        model = replace(model.refit(samples, ignore), kinds=kinds or model.kinds)
    else:
        model = learn_tracker(examples, samples, ignore, kinds or (() if parts.detector else None))
    del samples, examples
    return_freed_memory()  # glibc would keep hundreds of megabytes, in scattered pieces.
    return TrackerSetup(source, model, outlines, parts)


def learning_samples(source: FrameSource) -> list[Frame]:
    """Return the frames that the background and the shapes are learned from, at reduced size."""
    return source.sample(sample_count(source.size), shrink_sample)


def _read_on(source: FrameSource, reach: float) -> float:
    """Have a stream hold back as many frames again, and return its new reach."""
    if math.isinf(reach):
        return reach
    return source.buffer(
        2 * int(reach) + 1 - source.first, sample_count(source.size), shrink_sample
    )


def _outlined_pixels(source: FrameSource, outline: Outline) -> Pixels:
    if (frame := source.frame(outline.frame)) is None:
        raise UsageError(f"frame {outline.frame} is outlined, but is not among the frames")
    check_shape(f"the outline of frame {outline.frame}", outline.ids.shape, Size.of(frame.pixels))
    return frame.pixels
