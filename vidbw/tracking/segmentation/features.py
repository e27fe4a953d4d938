"""What the trees see of a region: how it differs from the empty scene, and what lies around."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Pixels
from vidbw.kernels import kernel
from vidbw.tracking.segmentation.imaging import Box
from vidbw.tracking.segmentation.scene import Scene

_OPPONENT = np.array(
    [[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]], np.float32
)
_SQUARES = {side: np.ones((side, side), np.uint8) for side in (3, 5, 7, 9)}

# The planes that `_compare` fills.
(
    _LUMA, _RED, _BLUE, _GROUND, _DISTANCE, _SURPRISE, _RATIO, _RED_SHIFT, _BLUE_SHIFT, _TINT,
    _NEW_EDGE, _LOST_EDGE, _KEPT_EDGE, _RIPPLE, _CHANGED, _BEYOND, _COMPARED,
) = range(17)  # fmt: skip
_BLURS = (
    *((plane, 3) for plane in (_SURPRISE, _TINT, _RIPPLE)),
    *((plane, 5) for plane in (_RATIO, _RED_SHIFT, _BLUE_SHIFT, _NEW_EDGE, _LOST_EDGE, _KEPT_EDGE)),
    *((plane, 9) for plane in (_CHANGED, _TINT, _RIPPLE)),
    *((plane, 17) for plane in (_CHANGED, _RATIO, _NEW_EDGE)),
)
LOOK_COUNT = _COMPARED + len(_BLURS) + 7

_SPREADS = (3, 7, 15, 31)
_SURROUNDINGS = 17
_PROBES = (
    *((2, dy, dx) for dy, dx in ((-4, 0), (4, 0), (0, -4), (0, 4))),
    *((3, dy, dx) for dy, dx in ((-12, 0), (12, 0), (0, -12), (0, 12))),
)
CONTEXT_COUNT = LOOK_COUNT + _SURROUNDINGS + len(_PROBES)
_LOOK_TAPS = np.array([(plane, 0, 0) for plane in range(LOOK_COUNT)])
_CONTEXT_TAPS = np.array([*((plane, 0, 0) for plane in range(_SURROUNDINGS)), *_PROBES])


class Region:
    """A part of a frame that differs from the scene, with a column of features for each pixel."""

    def __init__(self, pixels: Pixels, scene: Scene, box: Box, inside: Mask) -> None:
        self.box, self.inside = box, inside
        self._now, self._then = _opponent(pixels[box]), _opponent(scene.pixels[box])
        fenced = np.zeros((inside.shape[0], inside.shape[1] + 2), np.bool_)
        fenced[:, 1:-1] = inside
        edges = np.flatnonzero(fenced[:, 1:] != fenced[:, :-1])
        self._runs = edges.reshape(-1, 2)
        self._table = np.empty((CONTEXT_COUNT, np.count_nonzero(inside)), np.float32)
        noise = np.ascontiguousarray(scene.noise[:, box[0], box[1]])
        _gather(_look(self._now, self._then, noise), _LOOK_TAPS, self._runs, self._table)
        self.steps = np.zeros((4, *inside.shape), np.float32)
        """The change of colour from each pixel to the solvers' four neighbours."""
        _measure_steps(self._now, self.steps)

    def look(self) -> Floats:
        """(pixels, LOOK_COUNT)."""
        return self._table[:LOOK_COUNT].T

    def context(self, odds: Floats) -> Floats:
        """(pixels, CONTEXT_COUNT): the look, and what an earlier guess says of the surroundings."""
        belief = self.spread(chance_of(odds), 0)
        planes = _surroundings(belief, self._now, self._then, self.steps)
        _gather(planes, _CONTEXT_TAPS, self._runs, self._table[LOOK_COUNT:])
        return self._table.T

    def spread(self, values: Floats, outside: float) -> Floats:
        """Lay one value for each pixel that counts over the whole box."""
        plane = np.full(self.inside.shape, outside, np.float32)
        plane[self.inside] = values
        return plane


def chance_of(odds: Floats) -> Floats:
    return cast("Floats", 0.5 + 0.5 * np.tanh(0.5 * odds))


def _opponent(pixels: Pixels) -> Floats:
    return np.array(cv2.split(cv2.transform(pixels.astype(np.float32), _OPPONENT)))


def _look(now: Floats, then: Floats, noise: Floats) -> Floats:
    planes = np.empty((LOOK_COUNT, *now.shape[1:]), np.float32)
    planes[:3], planes[_GROUND] = now, then[0]
    padded = (
        cv2.copyMakeBorder(luma, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for luma in (now[0], then[0])
    )
    darkest, lightest = cv2.erode(then[0], _SQUARES[3]), cv2.dilate(then[0], _SQUARES[3])
    _compare(now, then, noise, *padded, darkest, lightest, planes)  # type: ignore[call-arg]
    for result, (plane, side) in zip(planes[_COMPARED:], _BLURS, strict=False):
        cv2.blur(planes[plane], (side, side), result)
    rest = planes[_COMPARED + len(_BLURS) :]
    # A border lies where the difference falls to half of what it is nearby.
    np.divide(planes[_DISTANCE], cv2.dilate(planes[_DISTANCE], _SQUARES[5]) + 4, out=rest[0])
    cv2.morphologyEx(planes[_SURPRISE], cv2.MORPH_CLOSE, _SQUARES[7], rest[1])
    cv2.morphologyEx(planes[_SURPRISE], cv2.MORPH_OPEN, _SQUARES[3], rest[2])
    cv2.morphologyEx(planes[_NEW_EDGE], cv2.MORPH_CLOSE, _SQUARES[9], rest[3])
    cv2.erode(planes[_RATIO], _SQUARES[5], rest[4])
    cv2.dilate(planes[_RATIO], _SQUARES[5], rest[5])
    rest[6] = noise[0]
    return planes


def _surroundings(belief: Floats, now: Floats, then: Floats, steps: Floats) -> Floats:
    planes = np.empty((_SURROUNDINGS, *belief.shape), np.float32)
    planes[0] = belief
    for result, side in zip(planes[1:], _SPREADS, strict=False):
        cv2.blur(belief, (side, side), result, borderType=cv2.BORDER_CONSTANT)
    _flow_between_edges(belief, steps, np.float32(0.97), np.float32(1 / 8), planes[5])
    _flow_between_edges(belief, steps, np.float32(0.90), np.float32(1 / 30), planes[6])
    _enclose(planes[1], planes[7:11])
    sure = belief * belief
    near = np.array([cv2.blur(plane, (11, 11)) for plane in (*(now * sure), sure)], np.float32)
    _match_colours(now, then, near, planes[11:14])
    _weigh_colours(now, belief, planes[14:16])
    cv2.morphologyEx(belief, cv2.MORPH_CLOSE, _SQUARES[9], planes[16])
    return planes


@kernel
def _compare(
    now: Floats,
    then: Floats,
    noise: Floats,
    luma: Floats,
    ground: Floats,
    darkest: Floats,
    lightest: Floats,
    planes: Floats,
) -> None:
    """`luma` and `ground` are the brightness of `now` and `then` with a border of one pixel."""
    zero, one, dark = np.float32(0), np.float32(1), np.float32(10)
    height, width = darkest.shape
    for y in range(height):
        # Several short loops vectorize where one long one would not.
        gain = planes[_RATIO, y]
        for x in range(width):
            gain[x] = (now[0, y, x] + dark) / (then[0, y, x] + dark)
        for channel in (1, 2):
            shift = planes[_RED_SHIFT + channel - 1, y]
            for x in range(width):
                shift[x] = now[channel, y, x] - min(gain[x], one) * then[channel, y, x]
        for x in range(width):
            tint = abs(planes[_RED_SHIFT, y, x]) + abs(planes[_BLUE_SHIFT, y, x])
            planes[_TINT, y, x] = tint / noise[1, y, x]
        for x in range(width):
            light = abs(now[0, y, x] - then[0, y, x])
            colour = abs(now[1, y, x] - then[1, y, x]) + abs(now[2, y, x] - then[2, y, x])
            planes[_DISTANCE, y, x] = light + colour
            planes[_SURPRISE, y, x] = light / noise[0, y, x] + colour / noise[1, y, x]
        for x in range(width):
            surprise = planes[_SURPRISE, y, x] * planes[_SURPRISE, y, x]
            planes[_CHANGED, y, x] = surprise / (surprise + np.float32(36))
        for x in range(width):
            planes[_BEYOND, y, x] = max(now[0, y, x] - lightest[y, x], darkest[y, x] - now[0, y, x])
        for x in range(width):
            across = luma[y + 1, x + 2] - luma[y + 1, x]
            down = luma[y + 2, x + 1] - luma[y, x + 1]
            was_across = (ground[y + 1, x + 2] - ground[y + 1, x]) * gain[x]
            was_down = (ground[y + 2, x + 1] - ground[y, x + 1]) * gain[x]
            edge, was = abs(across) + abs(down), abs(was_across) + abs(was_down)
            ripple = abs(across - was_across) + abs(down - was_down)
            unit = one / (edge + was + np.float32(6))
            planes[_NEW_EDGE, y, x] = max(edge - was, zero) / (noise[0, y, x] + np.float32(4))
            planes[_LOST_EDGE, y, x] = max(was - edge, zero) * unit
            planes[_KEPT_EDGE, y, x] = (edge + was - np.float32(2) * ripple) * unit
            planes[_RIPPLE, y, x] = ripple / (luma[y + 1, x + 1] + np.float32(30))


@kernel
def _measure_steps(now: Floats, steps: Floats) -> None:
    height, width = now.shape[1:]
    for link, (down, right) in enumerate(((0, 1), (1, -1), (1, 0), (1, 1))):
        first, end = max(-right, 0), width - max(right, 0)
        for y in range(height - down):
            step = steps[link, y, first:end]
            for channel in range(3):
                here = now[channel, y, first:end]
                there = now[channel, y + down, first + right : end + right]
                for x in range(end - first):
                    step[x] += abs(here[x] - there[x])


@kernel
def _flow_between_edges(
    belief: Floats, steps: Floats, keep: np.float32, softness: np.float32, result: Floats
) -> None:
    """Average along paths of even colour: the recursive filter of Gastal and Oliveira."""
    height, width = belief.shape
    across, down = np.empty_like(belief), np.empty_like(belief)
    for y in range(height):
        for x in range(width):
            east, south = steps[0, y, x] * softness, steps[2, y, x] * softness
            across[y, x] = keep / (np.float32(1) + east * east)
            down[y, x] = keep / (np.float32(1) + south * south)
            result[y, x] = belief[y, x]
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
def _enclose(belief: Floats, planes: Floats) -> None:
    """How near an object lies above, below, on both sides, and all around."""
    height, width = belief.shape
    above, below, sides, around = planes[0], planes[1], planes[2], planes[3]
    fade = np.float32(0.97)
    above[0], below[-1], sides[:, 0], around[:, -1] = 0, 0, 0, 0
    for y in range(1, height):
        up = height - 1 - y
        for x in range(width):
            above[y, x] = fade * max(above[y - 1, x], belief[y - 1, x])
        for x in range(width):
            below[up, x] = fade * max(below[up + 1, x], belief[up + 1, x])
    for x in range(1, width):
        back = width - 1 - x
        for y in range(height):
            sides[y, x] = fade * max(sides[y, x - 1], belief[y, x - 1])
            around[y, back] = fade * max(around[y, back + 1], belief[y, back + 1])
    for y in range(height):
        for x in range(width):
            sides[y, x] = min(sides[y, x], around[y, x])
            around[y, x] = min(sides[y, x], min(above[y, x], below[y, x]))


@kernel
def _match_colours(now: Floats, then: Floats, near: Floats, planes: Floats) -> None:
    """Set each pixel against the objects' colour nearby; `near` has its sums and their weight."""
    for y in range(now.shape[1]):
        for x in range(now.shape[2]):
            unit = np.float32(1) / (near[3, y, x] + np.float32(1e-4))
            to_object = to_ground = contrast = np.float32(0)
            for channel in range(3):
                colour = near[channel, y, x] * unit
                to_object += abs(now[channel, y, x] - colour)
                to_ground += abs(now[channel, y, x] - then[channel, y, x])
                contrast += abs(colour - then[channel, y, x])
            planes[0, y, x] = to_object
            planes[1, y, x] = contrast
            planes[2, y, x] = (to_ground + np.float32(2)) / (to_ground + to_object + np.float32(4))


@kernel
def _weigh_colours(now: Floats, belief: Floats, planes: Floats) -> None:
    """How much of each pixel's colour is believed to be object, and how common it is there."""
    height, width = belief.shape
    bins = np.empty((height, width), np.uint32)
    counts = np.zeros((32 * 16 * 16, 2), np.float32)
    for y in range(height):
        for x in range(width):
            luma = np.int32(np.sqrt(max(now[0, y, x], np.float32(0))) * np.float32(1.99))
            red = np.int32(now[1, y, x] * np.float32(1 / 6) + np.float32(64.5)) & 15
            blue = np.int32(now[2, y, x] * np.float32(1 / 6) + np.float32(64.5)) & 15
            bins[y, x] = luma << 8 | red << 4 | blue
    total = np.float32(1)
    for y in range(height):
        for x in range(width):
            counts[bins[y, x], 0] += belief[y, x]
            counts[bins[y, x], 1] += 1
            total += belief[y, x]
    for y in range(height):
        for x in range(width):
            believed, seen = counts[bins[y, x], 0], counts[bins[y, x], 1]
            planes[0, y, x] = (believed + np.float32(1)) / (seen + np.float32(2))
            planes[1, y, x] = believed / total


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
