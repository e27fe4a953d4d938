"""Contrast of brightness, colour and texture at five scales.

Each cue is a stack of channels: the colours themselves, or the bins of a local histogram. Its
contrast is the length of the stack's gradient. Histograms enter by their square roots, which makes
that a Hellinger distance between the two sides of a pixel.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Pixels, Size
from vidbw.imaging import gaussian, resize
from vidbw.kernels import kernel

CUES = np.array([0, 1, 3, 5, 13, 29, 49])
"""Where each cue's channels begin: L, ab, roughness; the histograms of L, ab and texture."""

FIRST_BIN = 5
COARSE_FEATURES = 44
FINE_FEATURES = 7

_BINS = 8
_CUE_WEIGHTS = np.array([1, 4, 1, 0.1, 0.2, 0.2], np.float32)


@dataclass(frozen=True)
class Contrast:
    fine: Floats
    """(FINE_FEATURES, height, width). The first two planes are left for the coarse prediction."""
    coarse: Floats
    """(COARSE_FEATURES, ...) at half the size."""
    colours: Floats
    """L, a, b and two kinds of roughness, at half the size."""
    channels: Floats
    """The channels of all the cues, at a quarter of the size."""


def halve(plane: NDArray[Any]) -> Floats:
    """Shrink by two. Unlike `cv2.pyrDown`, this keeps the pixel centres that `resize` assumes."""
    height, width = plane.shape
    return resize(gaussian(plane, 0.6), Size((width + 1) // 2, (height + 1) // 2), "bilinear")


def measure_contrast(rgb: Pixels) -> Contrast:
    """Return the features of a working picture, and the channels that they come from."""
    lab = _lab(rgb)
    colours, channels = _channels(lab)

    fine = np.empty((FINE_FEATURES, *rgb.shape[:2]), np.float32)
    for slot, plane in zip(fine[2:], _fine_features(lab), strict=True):
        slot[:] = plane
    planes, stack = _features(colours), channels
    for _ in range(3):
        planes += _features(stack)
        stack = np.stack([halve(plane) for plane in stack])
    planes += [halve(fine[2]), halve(fine[3]), halve(fine[5])]
    coarse = np.empty((COARSE_FEATURES, *colours.shape[1:]), np.float32)
    for slot, plane in zip(coarse, planes, strict=True):
        cv2.resize(plane, Size.of(slot), dst=slot)
    return Contrast(fine, coarse, colours, channels)


def _lab(rgb: Pixels) -> list[Floats]:
    """Planes of lightness from 0 to 1, and of a and b on the same scale."""
    light, *opponents = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab))
    return [
        np.divide(light, 255, dtype=np.float32),
        *(np.divide(plane - np.float32(128), 100, dtype=np.float32) for plane in opponents),
    ]


def _channels(lab: list[Floats]) -> tuple[Floats, Floats]:
    light, red, yellow = (halve(plane) for plane in lab)
    smooth = gaussian(lab[0], 0.6)
    dx, dy = (np.asarray(cv2.Sobel(smooth, -1, 1 - dy, dy, scale=1 / 8)) for dy in range(2))
    slopes = [halve(np.abs(each)) for each in (dx, dy, dx + dy, dx - dy)]
    slopes[2:] = [slope * 0.707 for slope in slopes[2:]]
    energy = (slopes[0] + slopes[1] + slopes[2] + slopes[3]) / 4
    grain = lab[0] - smooth
    roughness = [np.log(energy + 3e-3) / 8, np.log(halve(np.abs(grain)) + 1e-3) / 8]
    colours = np.stack([light, red, yellow, *roughness])

    blobs = light - gaussian(light, 1.5)
    channels = [
        *(halve(plane) for plane in colours),
        *_histogram(light),
        # Most colours are pale, so the bins are narrowest around grey.
        *_histogram(_squashed(red, 0.16, 0.62)),
        *_histogram(_squashed(yellow, 0.16, 0.62)),
        *_histogram(np.asarray(roughness[0] * 2 + 1.47)),
        *(halve((slope / (energy + 5e-3)) ** 2 / 2) for slope in slopes),
        *_histogram(_squashed(blobs, 0.03, 0.6)),
    ]
    return colours, np.stack(channels)


def _squashed(values: Floats, knee: float, reach: float) -> Floats:
    """Map signed values to about 0 to 1, giving half of that to those within `knee` of zero."""
    return np.asarray(0.5 + reach * values / (np.abs(values) + knee))


def _histogram(values: Floats) -> list[Floats]:
    """Share each value, from 0 to 1, between the nearest two bins, and pool at half the size."""
    places = (values * (_BINS - 1)).clip(0, _BINS - 1)
    return [halve(np.maximum(1 - np.abs(places - index), 0)) for index in range(_BINS)]


def _fine_features(lab: list[Floats]) -> list[Floats]:
    squares, tensor = _gradients([gaussian(plane, 0.8) for plane in lab])
    light, colour = np.sqrt(squares)
    both = np.sqrt(tensor[0])
    beside = both / (gaussian(both, 1.2) + 1e-3)
    return [light, colour, beside, _relative(both, 2), _coherence(tensor, 1.2)]


def _features(stack: Floats) -> list[Floats]:
    """Each cue's contrast; how it stands out from its surroundings; how orderly those are."""
    smooth = [gaussian(plane, 0.8) for plane in stack]
    squares, tensor = _gradients(
        smooth[:FIRST_BIN] + [np.sqrt(bin_) for bin_ in smooth[FIRST_BIN:]]
    )
    strengths = [*np.sqrt(squares), np.sqrt(tensor[0])]
    relative = [_relative(strengths[cue], 1.5) for cue in (0, 1, -1)]
    return [*strengths, *relative, _coherence(tensor, 1.3)]


def _relative(strength: Floats, sigma: float) -> Floats:
    """Divisive normalization, by the mean over `sigma` pixels at half size."""
    around = resize(gaussian(halve(strength), sigma), Size.of(strength), "bilinear")
    return np.asarray(strength / (around + 1e-3))


def _gradients(planes: list[Floats]) -> tuple[Floats, Floats]:
    """Return each cue's squared gradient, and their joint tensor: xx + yy, xx - yy and 2 xy."""
    cues = np.searchsorted(CUES, np.arange(len(planes)), "right") - 1
    squares = np.zeros((cues[-1] + 1, *planes[0].shape), np.float32)
    tensor = np.zeros((3, *planes[0].shape), np.float32)
    for plane, cue in zip(planes, cues, strict=True):
        padded = cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        _add_gradient(np.asarray(padded), _CUE_WEIGHTS[cue], squares[cue], tensor)
    return squares, tensor


def _coherence(tensor: Floats, sigma: float) -> Floats:
    """1 where the gradients nearby are parallel, 0 where they point every way."""
    total, skew, shear = (gaussian(plane, sigma) for plane in tensor)
    return np.asarray(np.sqrt(skew * skew + shear * shear) / (total + 1e-5))


@kernel
def _add_gradient(padded: Floats, weight: np.float32, squares: Floats, tensor: Floats) -> None:
    for y in range(len(squares)):
        above, below = padded[y, 1:], padded[y + 2, 1:]
        left, right = padded[y + 1], padded[y + 1, 2:]
        square, total, skew, shear = squares[y], tensor[0, y], tensor[1, y], tensor[2, y]
        for x in range(len(square)):
            dx, dy = right[x] - left[x], below[x] - above[x]
            square[x] += dx * dx + dy * dy
            total[x] += weight * (dx * dx + dy * dy)
            skew[x] += weight * (dx * dx - dy * dy)
            shear[x] += weight * (dx * dy + dx * dy)
