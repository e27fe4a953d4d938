"""Frames in, masks out."""

from dataclasses import replace

import numpy as np

from vidbw.camera import Affine, CameraMotion
from vidbw.frames import Frame, Mask, Pixels, Size, checked_pixels
from vidbw.tracking.parts import Segmentation
from vidbw.tracking.segmentation.border import soft_mask
from vidbw.tracking.segmentation.classifier import Verdict, judge
from vidbw.tracking.segmentation.imaging import as_rgb, resized, resized_mask
from vidbw.tracking.segmentation.light import Exposure, lamp_light
from vidbw.tracking.segmentation.model import SegmentationModel, check_size
from vidbw.tracking.segmentation.upkeep import Upkeep
from vidbw.tracking.segmentation.view import Landmarks, ViewWatch, shaken, steadied

_RENEWAL = 250  # frames
_SUDDEN = 0.1  # of the picture


def segment_still(model: SegmentationModel, pixels: Pixels) -> Mask:
    """Return the full-size mask of one frame, of any size, taken alone; empty for another view."""
    return Segmenter(model)._segment(checked_pixels(pixels), 0).foreground


class Segmenter:
    """Finds what moves in the frames of one recording, given in order."""

    def __init__(self, model: SegmentationModel) -> None:
        self._model = model
        self._upkeep = Upkeep(model.scene)
        self._exposure = Exposure(model.scene.pixels)
        self._size = model.scene.unseen.shape
        self._count = 0
        self._verdict: Verdict | None = None
        self._ignore = resized_mask(model.ignore, self._size)
        self._landmarks = Landmarks(model.scene.pixels, self._ignore | model.scene.unseen)
        self._watch = ViewWatch(self._size)
        self._objects = np.zeros(self._size, np.bool_)

    def update(self, frame: Frame) -> Mask:
        """Return only the foreground mask of `segment(frame)`."""
        return self.segment(frame).foreground

    def segment(self, frame: Frame) -> Segmentation:
        """Return the frame's mask and camera motion, or raise `ViewChanged`.

        A cut is told from a flash only by lasting, so the error may name a frame a few calls back.
        """
        pixels = checked_pixels(frame.pixels)
        check_size(f"frame {frame.number}", pixels.shape[:2], self._model.size.shape)
        return self._segment(pixels, frame.number)

    def _segment(self, pixels: Pixels, number: int) -> Segmentation:
        pixels = as_rgb(resized(pixels, self._size))
        bearing = self._landmarks.locate(pixels)
        if not self._watch.shows_scene(bearing, number):
            return Segmentation(
                np.zeros_like(self._model.ignore), CameraMotion(is_registered=False)
            )
        upkeep = self._upkeep
        pixels = self._relit(steadied(pixels, bearing.motion, upkeep.scene.pixels))
        pixels = pixels.copy()  # it is kept, and the caller may reuse its buffer
        scene = upkeep.scene
        if self._exposure.grain > 1:
            scene = replace(scene, noise=scene.noise * self._exposure.grain)
        self._verdict = judge(self._model.stages, pixels, scene, self._ignore, self._verdict)
        self._objects = self._verdict.objects
        if upkeep.learn(pixels, self._objects):
            self._exposure.aim_at(upkeep.scene.pixels)
        self._count += 1
        if self._count % _RENEWAL == 0:
            upkeep.anchor()
            self._exposure.aim_at(upkeep.scene.pixels)
            self._landmarks = Landmarks(upkeep.scene.pixels, self._ignore | upkeep.scene.unseen)
        mask = shaken(soft_mask(self._objects, self._model.tightness), bearing.motion)
        foreground = (resized(mask, self._model.size.shape) > 127) & ~self._model.ignore
        return Segmentation(foreground, self._camera(bearing.motion))

    def _camera(self, affine: Affine | None) -> CameraMotion:
        if affine is None or self._watch.is_lost:
            return CameraMotion(is_registered=not self._watch.is_lost)
        scale = np.divide(self._model.size, Size.of(self._ignore))
        # Resizing maps pixel centres, so the origin moves as well.
        enlarge = np.r_[np.c_[np.diag(scale), (scale - 1) / 2], [[0, 0, 1]]]
        return CameraMotion(enlarge[:2] @ np.r_[affine, [[0, 0, 1]]] @ np.linalg.inv(enlarge))

    def _relit(self, pixels: Pixels) -> Pixels:
        exposure, upkeep, avoid = self._exposure, self._upkeep, self._objects | self._ignore
        before = exposure.mismatch
        pixels = exposure.relit(pixels, avoid)
        if exposure.mismatch > before + _SUDDEN:
            light = lamp_light(pixels, upkeep.scene.pixels, avoid)
            if light is not None:
                upkeep.relight(light)
                exposure.aim_at(upkeep.scene.pixels)
        return pixels
