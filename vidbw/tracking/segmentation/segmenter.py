"""Frames in, masks out."""

import numpy as np

from vidbw.frames import Frame, Mask, Pixels, checked_pixels
from vidbw.tracking.segmentation.classifier import find_objects
from vidbw.tracking.segmentation.imaging import as_rgb, resized, resized_mask
from vidbw.tracking.segmentation.light import relit
from vidbw.tracking.segmentation.model import SceneModel, check_size
from vidbw.tracking.segmentation.scene import Scene
from vidbw.tracking.segmentation.view import Landmarks, ViewChanged, ViewWatch, shaken, steadied


def segment_still(model: SceneModel, pixels: Pixels) -> Mask:
    """Return the full-size mask of one frame, of any size, taken alone; empty for another view."""
    try:
        return Segmenter(model).update(Frame(resized(pixels, model.size)))
    except ViewChanged:
        return np.zeros(model.size, np.bool_)


class Segmenter:
    """Finds what moves in the frames of one recording, given in order."""

    def __init__(self, model: SceneModel) -> None:
        self._model = model
        self._scene = Scene(model.scene.pixels.copy(), model.scene.noise, model.scene.unseen)
        self._mean = self._scene.pixels.astype(np.float32)
        self._size = self._scene.unseen.shape
        self._ignore = resized_mask(model.ignore, self._size)
        self._landmarks = Landmarks(self._scene.pixels, self._ignore | self._scene.unseen)
        self._watch = ViewWatch(self._size)
        self._objects = np.zeros(self._size, np.bool_)

    def update(self, frame: Frame) -> Mask:
        """Return the frame's mask, or raise `ViewChanged` if the camera has moved."""
        pixels = checked_pixels(frame.pixels)
        check_size(f"frame {frame.number}", pixels.shape[:2], self._model.size)
        pixels = as_rgb(resized(pixels, self._size))
        bearing = self._landmarks.locate(pixels)
        self._watch.check(bearing, frame.number)
        if bearing.blank:
            return np.zeros(self._model.size, np.bool_)
        scene = self._scene
        pixels = steadied(pixels, bearing.motion, scene.pixels)
        pixels = relit(pixels, scene.pixels, self._objects | self._ignore)
        self._objects = find_objects(self._model.stages, pixels, scene, self._ignore)
        mask = shaken(self._objects.view(np.uint8) * np.uint8(255), bearing.motion)
        return (resized(mask, self._model.size) > 127) & ~self._model.ignore
