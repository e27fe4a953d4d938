"""The user's hard constraints: read from a picture, and followed through a shot."""

import cv2
import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Pixels
from vidbw.stylizing import filters
from vidbw.stylizing.motion import Motion, grid

_PURE_WITHIN, _SAME_WITHIN = 24, 12
_ALIKE, _UNLIKE = 0.15, 0.7  # differences from the scribbled frame, in spreads


class ScribbleError(UsageError):
    """The scribbles cannot be used."""


class Scribbles:
    """Carries coordinates along the motion, not the strokes, which would blur or stick."""

    def __init__(self, marks: Floats) -> None:
        self._marks = marks
        self._origin = grid(marks.shape)
        self._first: Floats | None = None
        self._has_ended = False

    def follow(self, lightness: Floats, motion: Motion | None) -> Floats | None:
        """Return the marks in the next frame, or None once there has been a cut."""
        now = filters.resize(lightness - lightness.mean(), self._marks.shape)
        if self._first is None:
            self._first = now
            return self._marks
        if motion is None or self._has_ended:
            self._has_ended = True
            return None
        self._origin = motion.carry_everywhere(self._origin)
        # Passers-by drag the flow with them. Under a still camera, what is as it was goes home.
        at_home = filters.box(np.abs(now - self._first), 3) < _ALIKE
        if at_home.mean() > 0.75 and motion.still(now.shape).mean() > 0.75:
            np.copyto(self._origin, grid(now.shape), where=at_home[..., None])
        first, marks = (
            np.asarray(cv2.remap(plane, self._origin, None, cv2.INTER_NEAREST), np.float32)
            for plane in (self._first, self._marks)
        )
        marks[filters.box(np.abs(now - first), 3) > _UNLIKE] = 0  # Something is in front.
        return marks


def read_marks(scribbles: Pixels, first: Pixels, shape: tuple[int, ...]) -> Floats:
    """Return -1 under black strokes, 1 under white ones and 0 elsewhere, at the working size.

    The strokes lie on a transparent ground, on a grey or coloured one, or on the first frame.
    """
    scribbles = np.asarray(scribbles)
    if scribbles.dtype != np.uint8 or scribbles.ndim not in (2, 3):
        raise ScribbleError("the scribbles must be a uint8 array: grey, RGB or RGBA")
    if scribbles.shape[:2] != first.shape[:2]:
        raise ScribbleError(
            "the scribbles are {1}x{0} but the picture is {3}x{2}; ".format(
                *scribbles.shape[:2], *first.shape[:2]
            )
            + "draw them at the picture's size"
        )
    layers = np.atleast_3d(scribbles)
    has_alpha = layers.shape[2] in (2, 4)
    colours = layers[..., :-1] if has_alpha else layers
    if has_alpha and (layers[..., -1] < 128).any():
        marks = np.where(colours.mean(axis=2) < 128, -1, 1) * (layers[..., -1] >= 128)
    else:
        marks = (colours.min(axis=2) > 255 - _PURE_WITHIN).astype(np.int8)
        marks -= colours.max(axis=2) < _PURE_WITHIN
        untouched = np.abs(colours.astype(np.int16) - np.atleast_3d(first)).max(2) < _SAME_WITHIN
        if untouched.mean() > 0.5:
            marks[untouched] = 0
        elif np.count_nonzero(marks) > 0.9 * marks.size:
            raise ScribbleError(
                "the scribbles are black or white nearly everywhere; "
                "leave the rest transparent or grey"
            )
    if not marks.any():
        raise ScribbleError("the scribbles hold no black or white strokes")
    share = filters.resize(marks.astype(np.float32), shape)
    return np.sign(share) * (np.abs(share) > 0.1)
