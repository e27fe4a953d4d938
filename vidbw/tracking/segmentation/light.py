"""Bring a frame into the light of the empty scene."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Mask, Pixels
from vidbw.tracking.segmentation.imaging import resized, resized_mask
from vidbw.tracking.segmentation.sizing import fitted

_PROBES = 1200
_CLIPPED = 250
_LEVELS = np.arange(256.0)


def relit(pixels: Pixels, scene: Pixels, avoid: Mask) -> Pixels:
    """Undo a change of exposure, contrast or white balance, judged outside `avoid`."""
    size = fitted(scene.shape, _PROBES)
    clear = ~resized_mask(avoid, size)
    seen, wanted = (resized(picture, size)[clear].T.astype(float) for picture in (pixels, scene))
    if seen.shape[1] < 30:
        return pixels
    curves = _tone_curves(seen, wanted)
    if np.abs(curves - _LEVELS)[:, 30:220].max() < 1:
        return pixels
    table = np.ascontiguousarray(curves.T.round().clip(0, 255), np.uint8)
    result = cv2.LUT(pixels, table[None])
    if table[-1].min() < _CLIPPED:
        # A clipped highlight may be as bright as anything.
        clipped = cv2.threshold(pixels, _CLIPPED, 255, cv2.THRESH_BINARY)[1]
        result = cv2.max(result, cv2.min(clipped, scene))
    return cast("Pixels", result)


def _tone_curves(seen: NDArray[np.float64], wanted: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each channel, a parabola through the probes that most of the picture agrees on."""
    usable = (seen < _CLIPPED) & (wanted < _CLIPPED)
    gain = np.median((wanted + 2) / (seen + 2), axis=1, keepdims=True)
    terms = (seen[..., None] / 128) ** np.arange(3)
    excess = wanted - gain * seen
    misfit = excess
    for _ in range(3):
        distance = np.abs(misfit).mean(axis=0)
        scale = 2 * np.partition(distance, len(distance) // 3)[len(distance) // 3] + 0.5
        weighted = (terms * (usable / (1 + (distance / scale) ** 2) ** 2)[..., None]).mT
        bend = np.linalg.solve(weighted @ terms + 0.3 * np.eye(3), weighted @ excess[..., None])
        misfit = excess - (terms @ bend)[..., 0]
    # Beyond the tones that the scene has, the parabola is not to be trusted.
    within = _LEVELS.clip(seen.min(axis=1, keepdims=True), seen.max(axis=1, keepdims=True))
    curves = gain * _LEVELS + ((within[..., None] / 128) ** np.arange(3) @ bend)[..., 0]
    return np.maximum.accumulate(curves, axis=1)
