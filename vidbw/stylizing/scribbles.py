"""The user's strokes: read from a picture, and followed through a shot."""

from dataclasses import replace

import cv2
import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Pixels, Size
from vidbw.imaging import Roi, box_blur, label_components, opening, resize
from vidbw.settings.stylize import StylizeSettings
from vidbw.stylizing import dodging
from vidbw.stylizing.optical_flow import OpticalFlow, pixel_grid
from vidbw.stylizing.pyramid import halved, resized_like
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING

_PURE_WITHIN, _SAME_WITHIN = 24, 12  # grey levels, which allow for compression
_SOFT = 0.5


class ScribbleError(UsageError):
    """The scribbles cannot be used."""


class ScribbleTracker:
    """Warps coordinates by the optical flow, not the strokes, which would blur or stick."""

    def __init__(self, marks: Floats) -> None:
        self._marks = marks
        self._origin = pixel_grid(Size.of(marks))
        self._first: Floats | None = None
        self._has_ended = False

    def update(self, stats: Statistics, flow: OpticalFlow | None) -> Floats | None:
        """Take the next frame. Return the marks in it, or None after a cut."""
        now = resized_like(stats.lightness - stats.lightness.mean(), self._marks)
        if self._first is None:
            self._first = now
            return self._marks
        if flow is None or self._has_ended:
            self._has_ended = True
            return None
        self._origin = np.dstack([flow.warp(it, everywhere=True) for it in _split(self._origin)])
        # Passers-by drag the flow with them. Under a still camera, what is unchanged is put back.
        unchanged = box_blur(np.abs(now - self._first), 3) < TUNING.scribble_unchanged
        if unchanged.mean() > 0.75 and flow.still(Size.of(now)).mean() > 0.75:
            np.copyto(self._origin, pixel_grid(Size.of(now)), where=unchanged[..., None])
        first, marks = (
            np.asarray(cv2.remap(plane, self._origin, None, cv2.INTER_NEAREST), np.float32)
            for plane in (self._first, self._marks)
        )
        marks[box_blur(np.abs(now - first), 3) > TUNING.scribble_occluded] = 0
        return marks


def _split(planes: Floats) -> Floats:
    return np.ascontiguousarray(planes.transpose(2, 0, 1))


def soften(marks: Floats, stats: Statistics) -> Floats:
    """Return the marks with a lesser value on each paper stroke that lies on a dark area.

    Such a stroke asks to see what is there. One on a light area can only be meant to erase.
    """
    ground = dodging.ground_of(halved(stats.pyramid.analysis_grey))
    is_dark = (stats.cells < stats.level) | (ground < TUNING.scribble_dark)
    strokes = label_components(marks > 0).ravel()
    dark = np.bincount(strokes, resized_like(opening(is_dark, 2) * np.float32(1), marks).ravel())
    lightens = dark > TUNING.scribble_dark_share * np.bincount(strokes)
    return np.where((marks > 0) & lightens[strokes].reshape(marks.shape), np.float32(_SOFT), marks)


def hard_marks(marks: Floats) -> Floats:
    """Return the marks without those that `soften` has picked."""
    return np.trunc(marks)


def lightened(stats: Statistics, marks: Floats, settings: StylizeSettings) -> Statistics:
    """Judge the areas under softened strokes against their own tone."""
    strokes = resized_like((marks == _SOFT).astype(np.float32), stats.level)
    if not strokes.any():
        return stats
    ground = dodging.ground_of(halved(stats.pyramid.analysis_grey))
    share, tone = dodging.scribbled_areas(strokes, ground)
    stats = dodging.dodged(stats, share, tone, max(settings.brightness, 0), TUNING.scribbled_level)
    # Black has no tone to be lighter than, and out of focus it would be flattened to ink again.
    extra = np.float32(TUNING.scribble_margin) * (share + 2 * strokes)
    return replace(stats, level=stats.level - extra, defocus=stats.defocus * (1 - share))


def read_marks(scribbles: Pixels, first: Pixels, size: Size, roi: Roi = np.s_[:, :]) -> Floats:
    """Return -1 under black strokes, 1 under white ones and 0 elsewhere, at the working `size`.

    The strokes lie on a transparent ground, on a grey or coloured one, or on the first frame.
    The result shows the part `roi` of it.
    """
    scribbles = np.asarray(scribbles)
    if scribbles.dtype != np.uint8 or scribbles.ndim not in (2, 3):
        raise ScribbleError("the scribbles must be a uint8 array: grey, RGB or RGBA")
    if scribbles.shape[:2] != first.shape[:2]:
        raise ScribbleError(
            f"the scribbles are {Size.of(scribbles)} but the picture is {Size.of(first)}; "
            "draw them at the picture's size"
        )
    channels = np.atleast_3d(scribbles)
    has_alpha = channels.shape[2] in (2, 4)
    colours = channels[..., :-1] if has_alpha else channels
    if has_alpha and (channels[..., -1] < 128).any():
        marks = np.where(colours.mean(axis=2) < 128, -1, 1) * (channels[..., -1] >= 128)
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
    share = resize(marks[roi].astype(np.float32), size, "area")
    return np.sign(share) * (np.abs(share) > 0.1)
