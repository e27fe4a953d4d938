"""Changes of light: those of the whole picture, and a lamp that lights a part of it."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Pixels
from vidbw.tracking.segmentation.imaging import (
    LUMA,
    blurred,
    filled_in,
    grown,
    resized,
    resized_mask,
    softened,
)
from vidbw.tracking.segmentation.sizing import fitted

_PROBES = 1000
_CLIPPED = 250
_LEVELS = np.arange(256.0)
_STOPS = np.linspace(-3, 3, 601)
_LAMP_AREA = 30_000


class Exposure:
    """Undoes changes of exposure, contrast and white balance."""

    def __init__(self, scene: Pixels) -> None:
        self._grid = fitted(scene.shape, _PROBES)
        self._stop = 0.0
        self._curves = np.tile(_LEVELS, (3, 1))
        self.mismatch = 0.0
        """The share of the last frame whose brightness was still off afterwards."""
        self.aim_at(scene)

    @property
    def grain(self) -> float:
        """How much coarser than usual the noise of the last frame is, once it is brightened."""
        return max(1.0, 0.5 / float(np.exp(self._stop)))

    def aim_at(self, scene: Pixels) -> None:
        self._scene, self._wanted = scene, self._probe(scene)
        self._stale = True

    def relit(self, pixels: Pixels, avoid: Mask) -> Pixels:
        """Return the frame in the scene's light, as judged outside `avoid`."""
        clear = self._probe(avoid.view(np.uint8) * np.uint8(255)) < 32
        if clear.sum() < 30:
            clear[:] = True
        seen, wanted = self._probe(pixels)[clear].T, self._wanted[clear].T
        lean, mismatch = self._misfit(seen, wanted)
        if self._stale or lean > 0.7 or mismatch > self.mismatch + 0.03:
            self._stop = _commonest_stop(
                np.log((LUMA @ seen + 1) / (LUMA @ wanted + 1)), self._stop
            )
            self._curves = _tone_curves(
                seen.astype(float), wanted.astype(float), np.exp(self._stop)
            )
            mismatch = self._misfit(seen, wanted)[1]
        self._stale, self.mismatch = False, mismatch
        if np.abs(self._curves - _LEVELS)[:, 30:220].max() < 1:
            return pixels
        table = np.ascontiguousarray(self._curves.T.round().clip(0, 255), np.uint8)
        result = cv2.LUT(pixels, table[None])
        if table[-1].min() < _CLIPPED:
            # A clipped highlight may be as bright as anything.
            clipped = cv2.threshold(pixels, _CLIPPED, 255, cv2.THRESH_BINARY)[1]
            result = cv2.max(result, cv2.min(clipped, self._scene))
        return cast("Pixels", result)

    def _misfit(self, seen: Pixels, wanted: Pixels) -> tuple[float, float]:
        """How far the curves lean in any channel, and the share of probes that they miss."""
        errors = np.take_along_axis(self._curves, seen, axis=1) - wanted
        missed = np.abs(errors).mean(axis=0) > 0.06 * (LUMA @ wanted) + 2
        return float(np.abs(errors.clip(-3, 3).mean(axis=1)).max()), float(missed.sum() / _PROBES)

    def _probe(self, picture: Pixels) -> Pixels:
        height, width = self._grid
        return cast("Pixels", resized(cv2.resize(picture, (4 * width, 4 * height)), self._grid))


def lamp_light(pixels: Pixels, scene: Pixels, avoid: Mask) -> Floats | None:
    """What to multiply the scene by, if much of it keeps its pattern in another light."""
    size = fitted(scene.shape, _LAMP_AREA)
    now, then = (np.log(resized(picture, size) + np.float32(4)) for picture in (pixels, scene))
    change = now - then
    pattern, was = (grey - blurred(grey, 5) for grey in (now @ LUMA, then @ LUMA))
    energy = blurred(pattern**2 + was**2, 5)
    textured = energy > 0.04**2
    kept = 2 * blurred(pattern * was, 5) > 0.6 * energy
    clear = ~resized_mask(avoid, size)
    judged = clear & textured & (np.abs(change @ LUMA) > 0.06)
    if judged.sum() < 100 or kept[judged].mean() < 0.5:
        return None
    change = filled_in(change, clear & ~grown(textured & ~kept, 1))
    steps = (change * 80 + 128).round().clip(0, 255).astype(np.uint8)
    smooth = cv2.medianBlur(steps, 21).astype(np.float32)
    return resized(np.exp(softened(smooth - 128, 1) / 80), scene.shape)


def _commonest_stop(stops: NDArray[np.float64], before: float) -> float:
    """The commonest log of the gain. A lorry's shadow is common too, so no change is favoured."""
    counts = np.bincount(np.searchsorted(_STOPS[:-1], stops), minlength=len(_STOPS))
    density = np.convolve(counts, np.hanning(11), "same")
    return float(_STOPS[(density * (1 + 3 * np.exp(-(((_STOPS - before) / 0.08) ** 2)))).argmax()])


def _tone_curves(
    seen: NDArray[np.float64], wanted: NDArray[np.float64], gain: float
) -> NDArray[np.float64]:
    """Fit each channel's `seen` as a parabola of `wanted`; return the inverses as tables."""
    usable = (seen < _CLIPPED) & (wanted < _CLIPPED)
    tone = wanted / 128
    terms = np.stack([np.ones_like(tone), tone, tone * tone], axis=1)
    excess = seen - gain * wanted
    distance = np.abs(excess).mean(axis=0)
    for _ in range(4):
        scale = 2 * np.partition(distance, len(distance) // 5)[len(distance) // 5] + 0.5
        weighted = terms * (usable / (1 + (distance / scale) ** 2) ** 2)[:, None]
        normal = weighted @ terms.transpose(0, 2, 1) + np.diag([0.5, 0.05, 0.5])
        bend = np.linalg.solve(normal, weighted @ excess[..., None])
        distance = np.abs(excess - (bend * terms).sum(axis=1)).mean(axis=0)
    curves = []
    for tones, (flat, slope, curve) in zip(wanted, bend[..., 0], strict=True):
        # Beyond the tones that the scene has, the parabola is not to be trusted.
        knots = np.linspace(tones.min() + 1, tones.max() + 2, 12)
        shown = gain * knots + flat + slope * knots / 128 + curve * (knots / 128) ** 2
        shown = np.maximum.accumulate(np.maximum(shown, 0.4 * gain * knots))
        curves.append(np.interp(_LEVELS, [0, *shown, 99 * shown[-1]], [0, *knots, 99 * knots[-1]]))
    return np.array(curves)
