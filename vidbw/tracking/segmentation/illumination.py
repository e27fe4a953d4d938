"""Illumination compensation: a tone curve for each channel of the whole frame."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Mask, Pixels, Size
from vidbw.imaging import LUMA, resize
from vidbw.tracking.segmentation.sizing import limit_area
from vidbw.tracking.segmentation.tuning import ILLUMINATION

_SATURATED = 250
_LEVELS = np.arange(256.0)
_LOG_GAINS = np.linspace(-3, 3, 601)


class IlluminationCompensator:
    """Undoes changes of exposure, contrast and white balance, with a tone curve per channel."""

    def __init__(self, reference: Pixels) -> None:
        self._grid = limit_area(Size.of(reference), ILLUMINATION.probe_count)
        self._log_gain = 0.0
        self._curves = np.tile(_LEVELS, (3, 1))
        self._is_fitted = False
        self.mismatch = 0.0
        """The share of the last frame whose brightness was still off after compensation."""
        self.set_reference(reference)

    @property
    def noise_gain(self) -> float:
        """How much stronger than usual the noise of the last frame is, once it is brightened."""
        return max(1.0, 0.5 / float(np.exp(self._log_gain)))

    def set_reference(self, reference: Pixels) -> None:
        """Compensate towards this image from now on."""
        self._reference, self._target = reference, self._probe(reference)

    def compensate(self, pixels: Pixels, exclude: Mask) -> Pixels:
        """Refit the curves outside `exclude` if need be, and return the compensated frame."""
        clear = self._probe(exclude.view(np.uint8) * np.uint8(255)) < 32
        if clear.sum() < 30:
            clear[:] = True
        seen, target = self._probe(pixels)[clear].T, self._target[clear].T
        bias, mismatch = self._errors(seen, target)
        is_worse = mismatch > self.mismatch + ILLUMINATION.refit_mismatch
        if not self._is_fitted or bias > ILLUMINATION.refit_bias or is_worse:
            log_gains = np.log((LUMA @ seen + 1) / (LUMA @ target + 1))
            self._log_gain = _modal_log_gain(log_gains, self._log_gain)
            gain = np.exp(self._log_gain)
            self._curves = _fit_tone_curves(seen.astype(float), target.astype(float), gain)
            mismatch = self._errors(seen, target)[1]
        self._is_fitted, self.mismatch = True, mismatch
        if np.abs(self._curves - _LEVELS)[:, 30:220].max() < 1:
            return pixels
        table = np.ascontiguousarray(self._curves.T.round().clip(0, 255), np.uint8)
        result = cv2.LUT(pixels, table[None])
        if table[-1].min() < _SATURATED:
            # A saturated highlight may be as bright as anything.
            saturated = cv2.threshold(pixels, _SATURATED, 255, cv2.THRESH_BINARY)[1]
            result = cv2.max(result, cv2.min(saturated, self._reference))
        return cast("Pixels", result)

    def _errors(self, seen: Pixels, target: Pixels) -> tuple[float, float]:
        """The curves' largest bias in any channel, and the share of the probes that they miss."""
        errors = np.take_along_axis(self._curves, seen, axis=1) - target
        missed = np.abs(errors).mean(axis=0) > 0.06 * (LUMA @ target) + 2
        bias = np.abs(errors.clip(-3, 3).mean(axis=1)).max()
        return float(bias), float(missed.sum() / ILLUMINATION.probe_count)

    def _probe(self, image: Pixels) -> Pixels:
        sparse = resize(image, Size(4 * self._grid.width, 4 * self._grid.height), "bilinear")
        return resize(sparse, self._grid, "halving")


def is_grey(pixels: Pixels) -> bool:
    """Return whether an RGB frame has no colour, as in night mode."""
    red, green, blue = pixels[::8, ::8].astype(np.int16).transpose(2, 0, 1)
    return bool((np.abs(red - green) + np.abs(blue - green)).mean() < ILLUMINATION.grey_spread)


def _modal_log_gain(log_gains: NDArray[np.float64], previous: float) -> float:
    """The commonest value. A lorry's shadow is common too, so the previous value is favoured."""
    counts = np.bincount(np.searchsorted(_LOG_GAINS[:-1], log_gains), minlength=len(_LOG_GAINS))
    prior = 1 + 3 * np.exp(-(((_LOG_GAINS - previous) / 0.08) ** 2))
    return float(_LOG_GAINS[(np.convolve(counts, np.hanning(11), "same") * prior).argmax()])


def _fit_tone_curves(
    seen: NDArray[np.float64], target: NDArray[np.float64], gain: float
) -> NDArray[np.float64]:
    """Fit each channel's `seen` as a parabola of `target`, and return the inverses as tables.

    The fit is by iteratively reweighted least squares, and is regularised towards the plain gain.
    """
    usable = (seen < _SATURATED) & (target < _SATURATED)
    tone = target / 128
    terms = np.stack([np.ones_like(tone), tone, tone * tone], axis=1)
    excess = seen - gain * target
    residual = np.abs(excess).mean(axis=0)
    for _ in range(4):
        scale = 2 * np.partition(residual, len(residual) // 5)[len(residual) // 5] + 0.5
        weighted = terms * (usable / (1 + (residual / scale) ** 2) ** 2)[:, None]
        normal = weighted @ terms.transpose(0, 2, 1) + np.diag([0.5, 0.05, 0.5])
        coefficients = np.linalg.solve(normal, weighted @ excess[..., None])
        residual = np.abs(excess - (coefficients * terms).sum(axis=1)).mean(axis=0)
    curves = []
    for tones, (offset, slope, curvature) in zip(target, coefficients[..., 0], strict=True):
        # Beyond the tones that the reference has, the parabola is not to be trusted.
        knots = np.linspace(tones.min() + 1, tones.max() + 2, 12)
        shown = gain * knots + offset + slope * knots / 128 + curvature * (knots / 128) ** 2
        shown = np.maximum.accumulate(np.maximum(shown, 0.4 * gain * knots))
        curves.append(np.interp(_LEVELS, [0, *shown, 99 * shown[-1]], [0, *knots, 99 * knots[-1]]))
    return np.array(curves)
