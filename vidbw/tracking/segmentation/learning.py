"""Learn a scene and its objects from outlined frames, or propose outlines where there are none."""

from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame, Mask, Pixels, checked_pixels
from vidbw.learner import BoostedTrees
from vidbw.outlines import Outline
from vidbw.tracking.segmentation.border import fit_tightness
from vidbw.tracking.segmentation.classifier import Lesson, fit_stages, judge
from vidbw.tracking.segmentation.cutouts import Cutout, cut_out, shadows_and_strangers
from vidbw.tracking.segmentation.emptying import survey
from vidbw.tracking.segmentation.footage import matched
from vidbw.tracking.segmentation.imaging import (
    as_rgb,
    blurred,
    closed,
    difference,
    grown,
    opened,
    resized,
    resized_mask,
    shrunk,
)
from vidbw.tracking.segmentation.model import SegmentationModel, check_size, checked_ignore
from vidbw.tracking.segmentation.sizing import working_size
from vidbw.tracking.segmentation.synthesis import made_up_lessons
from vidbw.tracking.segmentation.view import steadied

_OUTLINED_WEIGHT = 3.0
_GUESSED_WEIGHT = 0.5
_GUESSED_PICTURES = 12
_OUTLINED_BUDGET = 300_000
_GUESSED_BUDGET = 25_000
_DRAFT = 0.4
_SHORTEST_SIDE = 8


def learn_scene(
    examples: Sequence[tuple[Pixels, Outline]],
    samples: Sequence[Frame],
    ignore: Mask | None = None,
) -> SegmentationModel:
    """Learn what is object and what is ground from outlined frames.

    `samples` are frames spread through the footage; a stream may give few or none.
    """
    if not examples:
        raise UsageError("at least one outlined frame is needed")
    size = examples[0][0].shape[:2]
    if min(size) < _SHORTEST_SIDE:
        raise VidbwError(f"frames must be at least {_SHORTEST_SIDE} pixels high and wide")
    ignore = np.zeros(size, np.bool_) if ignore is None else checked_ignore(ignore, size)
    pictures, outlined = _matched_examples(examples, ignore)
    course = _Course(pictures, outlined, samples, resized_mask(ignore, pictures[0].shape))
    course.add_outlined()
    if not course.cutouts:
        raise VidbwError("nothing is outlined outside the ignored regions; outline those who move")
    course.add_guesses(course.fit(_DRAFT))
    stages = course.fit(1)
    found = [course.objects_in(picture, stages) for picture in pictures]
    return SegmentationModel(course.scene, stages, fit_tightness(found, outlined), ignore)


def propose(samples: Sequence[Frame], frame: Frame) -> Mask:
    """Outline what moves in `frame`, with no example but what differs plainly in `samples`."""
    size = frame.pixels.shape[:2]
    picture = as_rgb(resized(checked_pixels(frame.pixels), working_size(size, [])))
    course = _Course([picture], [], samples, np.zeros(picture.shape[:2], np.bool_))
    course.add_plain_differences()
    if not course.cutouts:
        return np.zeros(size, np.bool_)
    return resized_mask(course.objects_in(picture, course.fit(1)), size)


def _matched_examples(
    examples: Sequence[tuple[Pixels, Outline]], ignore: Mask
) -> tuple[list[Pixels], list[Mask]]:
    """The outlined frames and their masks at the working size, in the first's view and light."""
    for pixels, outline in examples:
        check_size(f"frame {outline.frame}", checked_pixels(pixels).shape[:2], ignore.shape)
        check_size(f"the outline of frame {outline.frame}", outline.ids.shape, ignore.shape)
    masks = [(outline.ids > 0) & ~ignore for _, outline in examples]
    working = working_size(ignore.shape, masks)
    pictures = [as_rgb(resized(checked_pixels(examples[0][0]), working))]
    outlined = [resized_mask(masks[0], working)]
    avoid = outlined[0] | resized_mask(ignore, working)
    for (pixels, outline), mask in zip(examples[1:], masks[1:], strict=True):
        match = next(matched([pixels], pictures[0], avoid), None)
        if match is None:
            raise VidbwError(
                f"the outlined frames {examples[0][1].frame} and {outline.frame} show different "
                "views; track each view apart, with --start and --end"
            )
        soft = resized(mask.view(np.uint8) * np.uint8(255), working)
        pictures.append(match[0])
        outlined.append(steadied(soft, match[1], np.zeros_like(soft)) > 127)
    return pictures, outlined


class _Course:
    """What the forests are taught from: real lessons, and cutouts to make up more."""

    def __init__(
        self,
        first: Sequence[Pixels],
        outlined: Sequence[Mask],
        samples: Sequence[Frame],
        ignore: Mask,
    ) -> None:
        avoid = ignore | outlined[0] if outlined else ignore
        others = matched([sample.pixels for sample in samples], first[0], avoid)
        self._pictures = [*first, *(pixels for pixels, _ in others)]
        self._outlined, self._ignore = outlined, ignore
        found = survey(self._pictures, outlined)
        self.scene, self._busy = found.scene, found.busy
        self.cutouts: list[Cutout] = []
        self._lessons: list[Lesson] = []

    def add_outlined(self) -> None:
        budget = _OUTLINED_BUDGET // len(self._outlined)
        for pixels, objects, busy in zip(self._pictures, self._outlined, self._busy, strict=False):
            shadows, strangers = shadows_and_strangers(pixels, objects, busy, self.scene)
            unsure = grown(objects, 2) & ~objects
            # In a lone frame someone may have been overlooked. Further frames are corrections.
            if len(self._outlined) == 1:
                unsure |= strangers
            self._lessons.append(
                Lesson(pixels, objects, ~unsure * np.float32(_OUTLINED_WEIGHT), budget)
            )
            self.cutouts += cut_out(pixels, objects, shadows, self.scene)

    def add_guesses(self, draft: Sequence[BoostedTrees]) -> None:
        """Add what a draft finds in the samples: other people, in other poses and other places."""
        guessed = []
        for pixels, busy in self._some_samples():
            objects = self.objects_in(pixels, draft)
            shadows, strangers = shadows_and_strangers(pixels, objects, busy, self.scene)
            unsure = (grown(objects, 2) & ~shrunk(objects, 1)) | strangers
            self._lessons.append(
                Lesson(pixels, objects, ~unsure * np.float32(_GUESSED_WEIGHT), _GUESSED_BUDGET)
            )
            guessed += cut_out(pixels, objects, shadows, self.scene)
        self.cutouts = self.cutouts * max(len(guessed) // len(self.cutouts), 1) + guessed

    def add_plain_differences(self) -> None:
        for pixels, busy in self._some_samples():
            change = blurred(difference(pixels, self.scene.pixels), 3)
            strongest = cv2.dilate(change, np.ones((9, 9), np.uint8))
            plain = change > np.maximum(4 * self.scene.noise[0] + 10, strongest / 2)
            objects = opened(closed(plain, 2), 1) & busy
            self.cutouts += cut_out(pixels, objects, np.zeros_like(busy), self.scene)

    def fit(self, effort: float) -> tuple[BoostedTrees, ...]:
        made_up = made_up_lessons(self.cutouts, self._pictures, self._busy, self.scene, effort)
        return fit_stages(chain(self._lessons, made_up), self.scene, self._ignore, effort)

    def objects_in(self, pixels: Pixels, stages: Sequence[BoostedTrees]) -> Mask:
        return judge(stages, pixels, self.scene, self._ignore).objects

    def _some_samples(self) -> list[tuple[Pixels, Mask]]:
        step = max(len(self._pictures) // _GUESSED_PICTURES, 1)
        return list(zip(self._pictures, self._busy, strict=True))[len(self._outlined) :: step]
