"""The classifier's features: how each pixel differs from the background, and its auto-context.

Saved trees split on these features by column number. Their order and every constant in this file
are therefore format, not tuning: a change needs a new version of saved models, and a migration.

In this file, `frame` and `model` are the frame and the background image as (3, height, width)
planes of luma, red chroma and blue chroma. OpenCV is called directly, to write planes in place.
"""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import Roi
from vidbw.kernels import kernel
from vidbw.tracking.segmentation.background_model import BackgroundModel

_OPPONENT = np.array(
    [[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]], np.float32
)
_SQUARES = {side: np.ones((side, side), np.uint8) for side in (3, 5, 7, 9)}

# The planes that `_pixelwise_planes` fills. A z-score is a difference in units of the noise.
(
    _LUMA, _RED, _BLUE, _MODEL_LUMA, _DISTANCE, _Z_SCORE, _GAIN, _RED_SHIFT, _BLUE_SHIFT, _CHROMA_Z,
    _NEW_EDGE, _LOST_EDGE, _KEPT_EDGE, _GRADIENT_ERROR, _CHANGED, _OUTSIDE, _PIXELWISE_COUNT,
) = range(17)  # fmt: skip
_BLURS = (
    *((plane, 3) for plane in (_Z_SCORE, _CHROMA_Z, _GRADIENT_ERROR)),
    *((plane, 5) for plane in (_GAIN, _RED_SHIFT, _BLUE_SHIFT, _NEW_EDGE, _LOST_EDGE, _KEPT_EDGE)),
    *((plane, 9) for plane in (_CHANGED, _CHROMA_Z, _GRADIENT_ERROR)),
    *((plane, 17) for plane in (_CHANGED, _GAIN, _NEW_EDGE)),
)
_APPEARANCE_COUNT = _PIXELWISE_COUNT + len(_BLURS) + 7
_CONTEXT_PLANES = 17

# A tap makes one feature: it reads a plane at an offset (down, right) from the pixel.
_APPEARANCE_TAPS = np.array([(plane, 0, 0) for plane in range(_APPEARANCE_COUNT)])
_CONTEXT_TAPS = np.array(
    [(plane, 0, 0) for plane in range(_CONTEXT_PLANES)]
    + [(2, down, right) for down, right in ((-4, 0), (4, 0), (0, -4), (0, 4))]
    + [(3, down, right) for down, right in ((-12, 0), (12, 0), (0, -12), (0, 12))]
)
FEATURE_COUNTS = (_APPEARANCE_COUNT, _APPEARANCE_COUNT + len(_CONTEXT_TAPS))
"""Of the first stage, and of the auto-context stage."""


class RegionFeatures:
    """The features of the pixels `inside` one candidate region, whose box is `roi`."""

    def __init__(self, pixels: Pixels, background: BackgroundModel, roi: Roi, inside: Mask) -> None:
        self.inside = inside
        self._frame, self._model = _opponent(pixels[roi]), _opponent(background.image[roi])
        padded = np.zeros((inside.shape[0], inside.shape[1] + 2), np.bool_)
        padded[:, 1:-1] = inside
        self._runs = np.flatnonzero(padded[:, 1:] != padded[:, :-1]).reshape(-1, 2)
        self._table = np.empty((FEATURE_COUNTS[1], np.count_nonzero(inside)), np.float32)
        noise = np.ascontiguousarray(background.noise[:, *roi])
        planes = _appearance_planes(self._frame, self._model, noise)
        _gather(planes, _APPEARANCE_TAPS, self._runs, self._table)
        self.appearance = self._table[:_APPEARANCE_COUNT].T
        """(pixels, features) for the first stage."""
        self.contrast = np.zeros((4, *inside.shape), np.float32)
        """The step of colour from each pixel to the solvers' four neighbours."""
        _measure_contrast(self._frame, self.contrast)

    def add_context(self, scores: Floats) -> Floats:
        """Add the auto-context of the first stage's log-odds, and return (pixels, all features)."""
        posterior = self.to_image(sigmoid(scores), 0)
        planes = _context_planes(posterior, self._frame, self._model, self.contrast)
        _gather(planes, _CONTEXT_TAPS, self._runs, self._table[_APPEARANCE_COUNT:])
        return self._table.T

    def to_image(self, values: Floats, outside: float) -> Floats:
        """Return the whole box, with one of `values` for each pixel inside the region."""
        plane = np.full(self.inside.shape, outside, np.float32)
        plane[self.inside] = values
        return plane


def sigmoid(scores: Floats) -> Floats:
    """Return the probabilities that these log-odds stand for."""
    return cast("Floats", 0.5 + 0.5 * np.tanh(0.5 * scores))


def _opponent(pixels: Pixels) -> Floats:
    return np.array(cv2.split(cv2.transform(pixels.astype(np.float32), _OPPONENT)))


def _appearance_planes(frame: Floats, model: Floats, noise: Floats) -> Floats:
    planes = np.empty((_APPEARANCE_COUNT, *frame.shape[1:]), np.float32)
    planes[:3], planes[_MODEL_LUMA] = frame, model[0]
    luma = cv2.copyMakeBorder(frame[0], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    model_luma = cv2.copyMakeBorder(model[0], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    low, high = cv2.erode(model[0], _SQUARES[3]), cv2.dilate(model[0], _SQUARES[3])
    _pixelwise_planes(frame, model, noise, luma, model_luma, low, high, planes)  # type: ignore[arg-type]
    for result, (plane, side) in zip(planes[_PIXELWISE_COUNT:], _BLURS, strict=False):
        cv2.blur(planes[plane], (side, side), result)
    rest = planes[_PIXELWISE_COUNT + len(_BLURS) :]
    # A border lies where the difference falls to half of what it is nearby.
    np.divide(planes[_DISTANCE], cv2.dilate(planes[_DISTANCE], _SQUARES[5]) + 4, out=rest[0])
    cv2.morphologyEx(planes[_Z_SCORE], cv2.MORPH_CLOSE, _SQUARES[7], rest[1])
    cv2.morphologyEx(planes[_Z_SCORE], cv2.MORPH_OPEN, _SQUARES[3], rest[2])
    cv2.morphologyEx(planes[_NEW_EDGE], cv2.MORPH_CLOSE, _SQUARES[9], rest[3])
    cv2.erode(planes[_GAIN], _SQUARES[5], rest[4])
    cv2.dilate(planes[_GAIN], _SQUARES[5], rest[5])
    rest[6] = noise[0]
    return planes


def _context_planes(posterior: Floats, frame: Floats, model: Floats, contrast: Floats) -> Floats:
    planes = np.empty((_CONTEXT_PLANES, *posterior.shape), np.float32)
    planes[0] = posterior
    for result, side in zip(planes[1:], (3, 7, 15, 31), strict=False):
        cv2.blur(posterior, (side, side), result, borderType=cv2.BORDER_CONSTANT)
    _edge_aware_blur(posterior, contrast, np.float32(0.97), np.float32(1 / 8), planes[5])
    _edge_aware_blur(posterior, contrast, np.float32(0.90), np.float32(1 / 30), planes[6])
    _enclosure(planes[1], planes[7:11])
    sure = posterior * posterior
    near = np.array([cv2.blur(plane, (11, 11)) for plane in (*(frame * sure), sure)], np.float32)
    _local_colour_distances(frame, model, near, planes[11:14])
    _colour_histogram_planes(frame, posterior, planes[14:16])
    cv2.morphologyEx(posterior, cv2.MORPH_CLOSE, _SQUARES[9], planes[16])
    return planes


@kernel
def _pixelwise_planes(
    frame: Floats,
    model: Floats,
    noise: Floats,
    luma: Floats,
    model_luma: Floats,
    low: Floats,
    high: Floats,
    planes: Floats,
) -> None:
    """`luma` and `model_luma` have a border of one pixel.

    `low` and `high` are the least and greatest luma of the background in each 3x3 square.
    """
    zero, one, dark = np.float32(0), np.float32(1), np.float32(10)
    height, width = low.shape
    for y in range(height):
        # Several short loops vectorize where one long one would not.
        gain = planes[_GAIN, y]
        for x in range(width):
            gain[x] = (frame[0, y, x] + dark) / (model[0, y, x] + dark)
        for channel in (1, 2):
            shift = planes[_RED_SHIFT + channel - 1, y]
            for x in range(width):
                shift[x] = frame[channel, y, x] - min(gain[x], one) * model[channel, y, x]
        for x in range(width):
            chroma = abs(planes[_RED_SHIFT, y, x]) + abs(planes[_BLUE_SHIFT, y, x])
            planes[_CHROMA_Z, y, x] = chroma / noise[1, y, x]
        for x in range(width):
            light = abs(frame[0, y, x] - model[0, y, x])
            colour = abs(frame[1, y, x] - model[1, y, x]) + abs(frame[2, y, x] - model[2, y, x])
            planes[_DISTANCE, y, x] = light + colour
            planes[_Z_SCORE, y, x] = light / noise[0, y, x] + colour / noise[1, y, x]
        for x in range(width):
            squared = planes[_Z_SCORE, y, x] * planes[_Z_SCORE, y, x]
            planes[_CHANGED, y, x] = squared / (squared + np.float32(36))
        for x in range(width):
            planes[_OUTSIDE, y, x] = max(frame[0, y, x] - high[y, x], low[y, x] - frame[0, y, x])
        for x in range(width):
            across = luma[y + 1, x + 2] - luma[y + 1, x]
            down = luma[y + 2, x + 1] - luma[y, x + 1]
            was_across = (model_luma[y + 1, x + 2] - model_luma[y + 1, x]) * gain[x]
            was_down = (model_luma[y + 2, x + 1] - model_luma[y, x + 1]) * gain[x]
            edge, was = abs(across) + abs(down), abs(was_across) + abs(was_down)
            error = abs(across - was_across) + abs(down - was_down)
            unit = one / (edge + was + np.float32(6))
            planes[_NEW_EDGE, y, x] = max(edge - was, zero) / (noise[0, y, x] + np.float32(4))
            planes[_LOST_EDGE, y, x] = max(was - edge, zero) * unit
            planes[_KEPT_EDGE, y, x] = (edge + was - np.float32(2) * error) * unit
            planes[_GRADIENT_ERROR, y, x] = error / (luma[y + 1, x + 1] + np.float32(30))


@kernel
def _measure_contrast(frame: Floats, contrast: Floats) -> None:
    """Add the L1 distance in colour to each of `solvers.NEIGHBOURS`."""
    height, width = frame.shape[1:]
    for neighbour, (down, right) in enumerate(((0, 1), (1, -1), (1, 0), (1, 1))):
        first, end = max(-right, 0), width - max(right, 0)
        for y in range(height - down):
            row = contrast[neighbour, y, first:end]
            for channel in range(3):
                here = frame[channel, y, first:end]
                there = frame[channel, y + down, first + right : end + right]
                for x in range(end - first):
                    row[x] += abs(here[x] - there[x])


@kernel
def _edge_aware_blur(
    posterior: Floats, contrast: Floats, decay: np.float32, sensitivity: np.float32, result: Floats
) -> None:
    """Average along paths of even colour, by the recursive filter of Gastal and Oliveira."""
    height, width = posterior.shape
    across, down = np.empty_like(posterior), np.empty_like(posterior)
    for y in range(height):
        for x in range(width):
            east, south = contrast[0, y, x] * sensitivity, contrast[2, y, x] * sensitivity
            across[y, x] = decay / (np.float32(1) + east * east)
            down[y, x] = decay / (np.float32(1) + south * south)
            result[y, x] = posterior[y, x]
    for sweep in range(2):
        for y in range(1, height):
            for x in range(width):
                result[y, x] += down[y - 1, x] * (result[y - 1, x] - result[y, x])
        for y in range(height - 2, -1, -1):
            for x in range(width):
                result[y, x] += down[y, x] * (result[y + 1, x] - result[y, x])
        if sweep == 0:
            for x in range(1, width):
                for y in range(height):
                    result[y, x] += across[y, x - 1] * (result[y, x - 1] - result[y, x])
            for x in range(width - 2, -1, -1):
                for y in range(height):
                    result[y, x] += across[y, x] * (result[y, x + 1] - result[y, x])


@kernel
def _enclosure(posterior: Floats, planes: Floats) -> None:
    """How near foreground lies above, below, on both sides, and all around."""
    height, width = posterior.shape
    above, below, sides, around = planes[0], planes[1], planes[2], planes[3]
    decay = np.float32(0.97)
    above[0], below[-1], sides[:, 0], around[:, -1] = 0, 0, 0, 0
    for y in range(1, height):
        up = height - 1 - y
        for x in range(width):
            above[y, x] = decay * max(above[y - 1, x], posterior[y - 1, x])
        for x in range(width):
            below[up, x] = decay * max(below[up + 1, x], posterior[up + 1, x])
    for x in range(1, width):
        back = width - 1 - x
        for y in range(height):
            sides[y, x] = decay * max(sides[y, x - 1], posterior[y, x - 1])
            around[y, back] = decay * max(around[y, back + 1], posterior[y, back + 1])
    for y in range(height):
        for x in range(width):
            sides[y, x] = min(sides[y, x], around[y, x])
            around[y, x] = min(sides[y, x], min(above[y, x], below[y, x]))


@kernel
def _local_colour_distances(frame: Floats, model: Floats, near: Floats, planes: Floats) -> None:
    """Compare each pixel with the mean foreground colour nearby: sums and weight are in `near`."""
    for y in range(frame.shape[1]):
        for x in range(frame.shape[2]):
            unit = np.float32(1) / (near[3, y, x] + np.float32(1e-4))
            to_object = to_model = separation = np.float32(0)
            for channel in range(3):
                colour = near[channel, y, x] * unit
                to_object += abs(frame[channel, y, x] - colour)
                to_model += abs(frame[channel, y, x] - model[channel, y, x])
                separation += abs(colour - model[channel, y, x])
            planes[0, y, x], planes[1, y, x] = to_object, separation
            planes[2, y, x] = (to_model + np.float32(2)) / (to_model + to_object + np.float32(4))


@kernel
def _colour_histogram_planes(frame: Floats, posterior: Floats, planes: Floats) -> None:
    """From a histogram of the region: P(foreground | colour), and P(colour | foreground)."""
    height, width = posterior.shape
    bins = np.empty((height, width), np.uint32)
    counts = np.zeros((32 * 16 * 16, 2), np.float32)
    for y in range(height):
        for x in range(width):
            luma = np.int32(np.sqrt(max(frame[0, y, x], np.float32(0))) * np.float32(1.99))
            red = np.int32(frame[1, y, x] * np.float32(1 / 6) + np.float32(64.5)) & 15
            blue = np.int32(frame[2, y, x] * np.float32(1 / 6) + np.float32(64.5)) & 15
            bins[y, x] = luma << 8 | red << 4 | blue
    total = np.float32(1)
    for y in range(height):
        for x in range(width):
            counts[bins[y, x], 0] += posterior[y, x]
            counts[bins[y, x], 1] += 1
            total += posterior[y, x]
    for y in range(height):
        for x in range(width):
            foreground, count = counts[bins[y, x], 0], counts[bins[y, x], 1]
            planes[0, y, x] = (foreground + np.float32(1)) / (count + np.float32(2))
            planes[1, y, x] = foreground / total


@kernel
def _gather(
    planes: Floats, taps: NDArray[np.int64], runs: NDArray[np.int64], table: Floats
) -> None:
    """Copy each tap (plane, down, right) along the runs, whose ends count rows of width + 1."""
    height, width = planes.shape[1:]
    column = 0
    for run in range(len(runs)):
        y, first = divmod(runs[run, 0], width + 1)
        length = runs[run, 1] - runs[run, 0]
        for tap in range(len(taps)):
            row = planes[taps[tap, 0], min(max(y + taps[tap, 1], 0), height - 1)]
            start, into = first + taps[tap, 2], table[tap, column : column + length]
            if start >= 0 and start + length <= width:
                part = row[start : start + length]
                for x in range(length):
                    into[x] = part[x]
            else:
                for x in range(length):
                    into[x] = row[min(max(start + x, 0), width - 1)]
        column += length
