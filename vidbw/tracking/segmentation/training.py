"""Train a segmentation model from outlined frames, or propose outlines where there are none."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from vidbw import imaging
from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Frame, Mask, Pixels, Size, checked_pixels
from vidbw.imaging import as_rgb, dilate, erode, resize, resize_mask
from vidbw.learner import BoostedTrees
from vidbw.outlines import Outline
from vidbw.tracking.segmentation.alignment import align_samples
from vidbw.tracking.segmentation.augmentation import synthetic_samples
from vidbw.tracking.segmentation.background_initialisation import initialise_background
from vidbw.tracking.segmentation.boundary import fit_boundary_threshold
from vidbw.tracking.segmentation.classifier import TrainingSample, fit_stages, predict
from vidbw.tracking.segmentation.cutouts import Cutout, cut_out, detect_shadows
from vidbw.tracking.segmentation.model import SegmentationModel, check_shape, checked_ignore
from vidbw.tracking.segmentation.registration import warp_to_reference
from vidbw.tracking.segmentation.sizing import working_size
from vidbw.tracking.segmentation.tuning import TRAINING

_MIN_SIDE = 8


def learn_scene(
    examples: Sequence[tuple[Pixels, Outline]], samples: Sequence[Frame], ignore: Mask | None = None
) -> SegmentationModel:
    """Initialise the background model, and train the classifier on the outlined frames.

    Args:
        examples: Full-size frames with their outlines. The first sets the reference view.
        samples: Frames spread through the footage, of any size. A stream may give few or none.
        ignore: A full-size mask of the pixels that are never foreground.

    Returns:
        The model for a `Segmenter`. The same arguments always give the same model.

    Raises:
        UsageError: There is no example, or sizes differ.
        VidbwError: The frames are tiny or show different views, or nothing outlined stands out.
    """
    if not examples:
        raise UsageError("at least one outlined frame is needed")
    size = Size.of(checked_pixels(examples[0][0]))
    if min(size) < _MIN_SIDE:
        raise VidbwError(f"frames must be at least {_MIN_SIDE} pixels high and wide")
    ignore = np.zeros(size.shape, np.bool_) if ignore is None else checked_ignore(ignore, size)
    images, outlined = _align_examples(examples, ignore)
    data = _TrainingSet(images, outlined, samples, ignore)
    data.add_outlined()
    if not data.cutouts:
        raise VidbwError("nothing is outlined outside the ignored regions; outline those who move")
    data.add_pseudo_labels(data.fit(TRAINING.draft_effort))
    stages = data.fit()
    threshold = fit_boundary_threshold([data.predict(stages, image) for image in images], outlined)
    return SegmentationModel(data.background, stages, threshold, ignore)


def propose(samples: Sequence[Frame], frame: Frame) -> Mask:
    """Outline what moves in a frame, training only on what differs plainly from the background.

    Args:
        samples: Frames spread through the footage, of any size.
        frame: The one to outline.

    Returns:
        The foreground at the frame's size. It is empty if nothing moves in the samples.
    """
    pixels = checked_pixels(frame.pixels)
    size, nothing = Size.of(pixels), np.zeros(pixels.shape[:2], np.bool_)
    image = as_rgb(resize(pixels, working_size(size, []), "halving"))
    data = _TrainingSet([image], [], samples, nothing)
    data.add_thresholded_cutouts()
    return resize_mask(data.predict(data.fit(), image), size) if data.cutouts else nothing


def _align_examples(
    examples: Sequence[tuple[Pixels, Outline]], ignore: Mask
) -> tuple[list[Pixels], list[Mask]]:
    """The outlined frames and their masks at the working size, in the first's view and light."""
    for pixels, outline in examples:
        check_shape(f"frame {outline.frame}", checked_pixels(pixels).shape[:2], Size.of(ignore))
        check_shape(f"the outline of frame {outline.frame}", outline.ids.shape, Size.of(ignore))
    masks = [(outline.ids > 0) & ~ignore for _, outline in examples]
    size = working_size(Size.of(ignore), masks)
    images = [as_rgb(resize(checked_pixels(examples[0][0]), size, "halving"))]
    outlined = [resize_mask(masks[0], size)]
    exclude = outlined[0] | resize_mask(ignore, size)
    for (pixels, outline), mask in zip(examples[1:], masks[1:], strict=True):
        aligned = align_samples([pixels], images[0], exclude)
        if not aligned:
            raise VidbwError(
                f"the outlined frames {examples[0][1].frame} and {outline.frame} show different "
                "views; track each view apart, with --start and --end"
            )
        soft = resize(mask.view(np.uint8) * np.uint8(255), size, "halving")
        image, affine = aligned[0]
        images.append(image)
        outlined.append(warp_to_reference(soft, affine, np.zeros_like(soft)) > 127)
    return images, outlined


class _TrainingSet:
    """Labelled frames and their background model, with the cutouts that augmentation pastes."""

    def __init__(
        self,
        examples: Sequence[Pixels],
        outlined: Sequence[Mask],
        samples: Sequence[Frame],
        ignore: Mask,
    ) -> None:
        self._outlined = outlined
        self._ignore = resize_mask(ignore, Size.of(examples[0]))
        exclude = self._ignore | outlined[0] if outlined else self._ignore
        aligned = align_samples([frame.pixels for frame in samples], examples[0], exclude)
        images = [*examples, *(pixels for pixels, _ in aligned)]
        self.background, changes = initialise_background(images, outlined)
        self._frames = list(zip(images, changes, strict=True))
        step = max(len(images) // TRAINING.pseudo_label_frames, 1)
        self._unlabelled_frames = self._frames[len(outlined) :: step]
        self._real: list[TrainingSample] = []
        self.cutouts: list[Cutout] = []

    def add_outlined(self) -> None:
        """Add the user's frames, leaving out a rim around each outline."""
        budget = TRAINING.outlined_pixels // len(self._outlined)
        for (pixels, changed), objects in zip(self._frames, self._outlined, strict=False):
            unlabelled = self._add_cutouts(pixels, objects, changed)
            unknown = dilate(objects, 2) & ~objects
            # In a lone frame someone may have been overlooked. Further frames are corrections.
            if len(self._outlined) == 1:
                unknown |= unlabelled
            weight = ~unknown * np.float32(TRAINING.outlined_weight)
            self._real.append(TrainingSample(pixels, objects, weight, budget))

    def add_pseudo_labels(self, draft: Sequence[BoostedTrees]) -> None:
        """Add what a draft finds in the samples: other people, in other poses and other places."""
        outlined = self.cutouts
        self.cutouts = []
        for pixels, changed in self._unlabelled_frames:
            objects = self.predict(draft, pixels)
            unlabelled = self._add_cutouts(pixels, objects, changed)
            unknown = (dilate(objects, 2) & ~erode(objects, 1)) | unlabelled
            weight = ~unknown * np.float32(TRAINING.pseudo_label_weight)
            self._real.append(TrainingSample(pixels, objects, weight, TRAINING.pseudo_label_pixels))
        # The outlined objects are repeated, so that they are pasted about as often as the others.
        self.cutouts = outlined * max(len(self.cutouts) // len(outlined), 1) + self.cutouts

    def add_thresholded_cutouts(self) -> None:
        """Add what a plain threshold on the difference from the background finds in the samples."""
        image, limit = self.background.image, TRAINING.max_cutouts
        for pixels, changed in self._unlabelled_frames:
            difference = imaging.box_blur(imaging.colour_difference(pixels, image), 1)
            threshold = np.maximum(4 * self.background.noise[0] + 10, dilate(difference, 4) / 2)
            objects = imaging.opening(imaging.closing(difference > threshold, 2), 1) & changed
            self.cutouts += cut_out(pixels, image, objects, np.zeros_like(changed), limit)

    def fit(self, effort: float = 1) -> tuple[BoostedTrees, ...]:
        """Fit the classifier to the real samples and to synthetic ones."""
        extra = synthetic_samples(self.cutouts, self._frames, self.background.image, effort)
        return fit_stages(chain(self._real, extra), self.background, self._ignore, effort)

    def predict(self, stages: Sequence[BoostedTrees], pixels: Pixels) -> Mask:
        """Return the foreground of an aligned frame."""
        return predict(stages, pixels, self.background, self._ignore).foreground

    def _add_cutouts(self, pixels: Pixels, objects: Mask, changed: Mask) -> Mask:
        """Add the objects with their shadows; return the mask of others, which have no label."""
        image = self.background.image
        shadows, unlabelled = detect_shadows(pixels, image, objects, changed)
        self.cutouts += cut_out(pixels, image, objects, shadows, TRAINING.max_cutouts)
        return unlabelled
