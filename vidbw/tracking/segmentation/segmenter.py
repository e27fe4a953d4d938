"""Background subtraction, frame by frame."""

from dataclasses import replace

import numpy as np

from vidbw.camera import CameraMotion
from vidbw.frames import Frame, Mask, Pixels, Size, checked_pixels
from vidbw.imaging import (
    as_grey,
    as_rgb,
    colour_difference,
    dilate,
    label_components,
    resize,
    resize_mask,
)
from vidbw.tracking.parts import Segmentation
from vidbw.tracking.segmentation import registration
from vidbw.tracking.segmentation.background_model import BackgroundModel, residual_of
from vidbw.tracking.segmentation.background_update import BackgroundUpdater
from vidbw.tracking.segmentation.boundary import soft_mask, without_halo
from vidbw.tracking.segmentation.classifier import Prediction, predict
from vidbw.tracking.segmentation.damage import DamageMonitor, is_banded
from vidbw.tracking.segmentation.illumination import IlluminationCompensator, is_grey
from vidbw.tracking.segmentation.model import SegmentationModel, check_shape
from vidbw.tracking.segmentation.relighting import (
    TextureComparison,
    match_exposure,
    predict_background,
)
from vidbw.tracking.segmentation.tuning import BOUNDARY, DAMAGE, REGISTRATION, RELIGHTING, UPDATE
from vidbw.tracking.segmentation.view_changes import ViewMonitor


def segment_still(model: SegmentationModel, pixels: Pixels) -> Mask:
    """Segment one frame alone.

    Args:
        model: From `learn_scene`.
        pixels: A grey or RGB frame, of any size.

    Returns:
        The foreground at the model's full size. It is empty if the frame shows another view.
    """
    return Segmenter(model)._segment(checked_pixels(pixels), 0).foreground


class Segmenter:
    """Finds the foreground and the camera motion in the frames of one recording, given in order."""

    def __init__(self, model: SegmentationModel) -> None:
        """Start from the model's background.

        Args:
            model: From `learn_scene`. It is not changed, so segmenters can share it.
        """
        self._model = model
        self._size = Size.of(model.background.image)
        self._ignore = resize_mask(model.ignore, self._size)
        self._start_from(model.background)
        self._damage = DamageMonitor(self._size.shape)
        self._is_colour_blind = self._was_grey = is_grey(model.background.image)
        self._usual_change = 0.0
        self._monitor = ViewMonitor(self._size)
        self._previous: Prediction | None = None
        self._count = self._skipped = 0

    def segment(self, frame: Frame) -> Segmentation:
        """Segment the next frame, and update the background model with it.

        Args:
            frame: Grey or RGB, of the model's size.

        Returns:
            The foreground and the camera motion, both in full-size pixels. A frame that is not
            recognised has the identity for its motion, and no foreground unless something has
            gradually covered the view. A badly damaged frame counts as not recognised.

        Raises:
            ViewChanged: The camera has moved, or the footage cuts. A cut is told from a flash
                only by lasting, so the error may name a frame a few calls back.
            UsageError: The frame has another size.
        """
        pixels = checked_pixels(frame.pixels)
        check_shape(f"frame {frame.number}", pixels.shape[:2], self._model.size)
        return self._segment(pixels, frame.number)

    def update(self, frame: Frame) -> Mask:
        """Do as `segment` does, for callers that need no camera motion.

        Args:
            frame: The next frame.

        Returns:
            The foreground mask.
        """
        return self.segment(frame).foreground

    def _segment(self, pixels: Pixels, number: int) -> Segmentation:
        model, camera = self._model, CameraMotion()
        pixels = resize(pixels, self._size, "halving")
        # Trees that have seen no colour would make nothing of it once day comes.
        pixels = as_rgb(as_grey(pixels) if self._is_colour_blind else pixels)
        found = self._registrar.follow(pixels)
        is_damaged = not found.is_matched_centrally and is_banded(
            pixels, self._background.model.image, found.is_matched
        )
        is_registered, is_occluded = self._monitor.update(found, number, is_damaged)
        foreground = None
        if is_registered or is_occluded:
            background = self._background.model.image
            foreground = self._subtract(
                registration.warp_to_reference(pixels, found.affine, background)
            )
        self._skipped = self._skipped + 1 if foreground is None else 0
        if foreground is None:
            return Segmentation(np.zeros(model.size.shape, np.bool_), camera)
        if is_registered:
            affine = registration.rescale_motion(found.affine, self._size, model.size)
            camera = CameraMotion(affine, is_registered=True)
        soft = soft_mask(foreground, model.boundary_threshold)
        soft = resize(registration.warp_to_frame(soft, found.affine), model.size, "halving")
        return Segmentation((soft > 127) & ~model.ignore, camera)

    def _subtract(self, aligned: Pixels) -> Mask | None:
        """Return the foreground of an aligned frame, or None if too much of it is damaged."""
        previous, damage = self._previous, self._damage
        objects = previous.foreground if previous else np.zeros_like(self._ignore)
        pixels = self._illumination.compensate(aligned, self._ignore | objects | damage.mask)
        damage.heal(pixels, self._background.model.image)
        if self._is_upset(aligned, objects) and self._relight(aligned, pixels, objects):
            pixels = self._illumination.compensate(aligned, self._ignore | objects)
            previous = None
        # The frame is kept, and the caller may reuse its buffer.
        current = self._predict(pixels.copy(), self._background.model, previous)
        if previous and damage.detect(current, previous):
            current.foreground[damage.mask] = False
        if np.count_nonzero(damage.mask) > DAMAGE.unusable_share * self._size.area:
            return None
        self._previous = current
        self._update_background(current.pixels, current.foreground)
        # The halo is left out only now, so that it does not seep into the background.
        if self._model.boundary_threshold >= BOUNDARY.max_threshold:
            return without_halo(current.foreground, current.scores)
        return current.foreground

    def _is_upset(self, aligned: Pixels, objects: Mask) -> bool:
        """Whether colour has come or gone, or far more is unlike the background than of late."""
        was_grey, self._was_grey = self._was_grey, is_grey(aligned)
        share = self._illumination.mismatch + np.count_nonzero(objects) / objects.size
        rise = share - self._usual_change
        self._usual_change += rise / RELIGHTING.trigger_frames
        return bool(rise > RELIGHTING.trigger) or was_grey != self._was_grey

    def _relight(self, aligned: Pixels, compensated: Pixels, objects: Mask) -> bool:
        """If the frame shows the scene in another light, start again from it and return True."""
        old, trained = self._background.model, self._model.background
        texture = TextureComparison(aligned, old.image)
        if not texture.is_relit(colour_difference(compensated, old.image) > RELIGHTING.min_change):
            return False
        pixels = match_exposure(aligned, trained.image)
        hidden = dilate(texture.objects(objects), RELIGHTING.margin) | self._damage.mask
        image = predict_background(pixels, [old.image, trained.image], hidden | old.unobserved)
        deviation = 1.5 * np.median(residual_of(pixels, image), axis=(1, 2), keepdims=True)
        new = BackgroundModel(image, np.maximum(trained.noise, deviation), old.unobserved, pixels)
        found = self._predict(pixels, new, None).foreground
        if self._previous and self._skipped <= REGISTRATION.max_glitch_frames:
            # What is found far from any known object is more likely a fault of the prediction.
            near = dilate(hidden, RELIGHTING.reach * (1 + self._skipped))
            labels = label_components(found)
            found &= np.isin(labels, labels[near])
        hidden |= dilate(texture.objects(found), RELIGHTING.margin) | old.unobserved
        image[~hidden] = pixels[~hidden]
        self._start_from(new)
        return True

    def _predict(
        self, pixels: Pixels, background: BackgroundModel, previous: Prediction | None
    ) -> Prediction:
        if self._illumination.noise_gain > 1:
            background = replace(background, noise=background.noise * self._illumination.noise_gain)
        ignore = self._ignore | self._damage.mask
        return predict(self._model.stages, pixels, background, ignore, previous)

    def _update_background(self, pixels: Pixels, foreground: Mask) -> None:
        if self._damage.mask.any():
            return
        if self._background.update(pixels, foreground):
            self._illumination.set_reference(self._background.model.image)
        self._count += 1
        if self._count % UPDATE.drift_interval == 0:
            self._background.correct_drift()
            self._illumination.set_reference(self._background.model.image)
            self._registrar = self._new_registrar()

    def _start_from(self, background: BackgroundModel) -> None:
        self._background = BackgroundUpdater(background)
        self._illumination = IlluminationCompensator(background.image)
        self._registrar = self._new_registrar()

    def _new_registrar(self) -> registration.Registrar:
        background = self._background.model
        exclude = self._ignore | background.unobserved
        return registration.Registrar(background.image, exclude)
