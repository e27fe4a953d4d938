"""Background subtraction, frame by frame."""

from dataclasses import replace

import numpy as np

from vidbw.camera import CameraMotion
from vidbw.frames import Frame, Mask, Pixels, Size, checked_pixels
from vidbw.imaging import as_rgb, resize, resize_mask
from vidbw.tracking.parts import Segmentation
from vidbw.tracking.segmentation import registration
from vidbw.tracking.segmentation.background_update import BackgroundUpdater
from vidbw.tracking.segmentation.boundary import soft_mask
from vidbw.tracking.segmentation.classifier import Prediction, predict
from vidbw.tracking.segmentation.illumination import IlluminationCompensator, local_gain
from vidbw.tracking.segmentation.model import SegmentationModel, check_shape
from vidbw.tracking.segmentation.tuning import ILLUMINATION, UPDATE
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
        self._background = BackgroundUpdater(model.background)
        self._illumination = IlluminationCompensator(model.background.image)
        self._registrar = self._new_registrar()
        self._monitor = ViewMonitor(self._size)
        self._previous: Prediction | None = None
        self._count = 0

    def segment(self, frame: Frame) -> Segmentation:
        """Segment the next frame, and update the background model with it.

        Args:
            frame: Grey or RGB, of the model's size.

        Returns:
            The foreground and the camera motion, both in full-size pixels. A frame that is not
            recognised has the identity for its motion, and no foreground unless something has
            gradually covered the view.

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
        pixels = as_rgb(resize(pixels, self._size, "halving"))
        found = self._registrar.register(pixels)
        is_registered, is_occluded = self._monitor.update(found, number)
        if is_registered:
            affine = registration.rescale_motion(found.affine, self._size, model.size)
            camera = CameraMotion(affine, is_registered=True)
        elif not is_occluded:
            return Segmentation(np.zeros(model.size.shape, np.bool_), camera)

        pixels = registration.warp_to_reference(pixels, found.affine, self._background.model.image)
        # The frame is kept, and the caller may reuse its buffer.
        pixels = self._compensate_illumination(pixels).copy()
        self._previous = self._predict(pixels)
        foreground = self._previous.foreground
        self._update_background(pixels, foreground)

        soft = soft_mask(foreground, model.boundary_threshold)
        soft = resize(registration.warp_to_frame(soft, found.affine), model.size, "halving")
        return Segmentation((soft > 127) & ~model.ignore, camera)

    def _compensate_illumination(self, pixels: Pixels) -> Pixels:
        """Match the frame to the background. After a local change, match the background to it."""
        illumination = self._illumination
        exclude = self._ignore | self._previous.foreground if self._previous else self._ignore
        before = illumination.mismatch
        pixels = illumination.compensate(pixels, exclude)
        if illumination.mismatch > before + ILLUMINATION.local_mismatch:
            gain = local_gain(
                pixels, self._background.model.image, exclude, ILLUMINATION.local_area
            )
            if gain is not None:
                self._background.apply_gain(gain)
                illumination.set_reference(self._background.model.image)
        return pixels

    def _predict(self, pixels: Pixels) -> Prediction:
        background = self._background.model
        if self._illumination.noise_gain > 1:
            background = replace(background, noise=background.noise * self._illumination.noise_gain)
        return predict(self._model.stages, pixels, background, self._ignore, self._previous)

    def _update_background(self, pixels: Pixels, foreground: Mask) -> None:
        if self._background.update(pixels, foreground):
            self._illumination.set_reference(self._background.model.image)
        self._count += 1
        if self._count % UPDATE.drift_interval == 0:
            self._background.correct_drift()
            self._illumination.set_reference(self._background.model.image)
            self._registrar = self._new_registrar()

    def _new_registrar(self) -> registration.Registrar:
        background = self._background.model
        exclude = self._ignore | background.unobserved
        return registration.Registrar(background.image, exclude)
