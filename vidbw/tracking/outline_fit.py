"""Check outlines against the footage: is something there, and does another frame fit far better?

A frame is judged alone, with no background model, so people who never move and cameras that do
make no difference. `benchmarks/outline_check.py` measures how often the verdicts are wrong.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Frame, Mask, Pixels
from vidbw.outlines import Outline
from vidbw.tracking.segmentation.imaging import resized, resized_mask, softened

Reader: TypeAlias = Callable[[int, int], Iterable[Frame]]
"""Gives the frames from the first number up to the second, which is excluded."""

NOTHING, WEAK, CLEAR = 0.15, 0.5, 0.8
"""Scores. Plain ground is near 0, a box round a person near 0.7, and a close outline over 1."""

NEAR, FAR, FURTHEST = 2, 250, 2500
"""How many frames to each side are searched, from a clear, a middling and a weak fit."""

IF_RIGHT = "If they are right, add --trust-outlines."

# How much better another frame must fit. Among many, one fits well by chance.
_DOUBTFUL_RATIO, _NEAR_RATIO, _FAR_RATIO, _GAP = 1.5, 1.7, 2.2, 0.45
_POINTS = 500
_CHANCE = 0.35


class Fit(NamedTuple):
    score: float
    contrast: float
    """The mean step in grey levels across the border."""


Fits: TypeAlias = dict[int, Fit]
"""An outline's fit to some frames, by their numbers."""


class OutlineFit:
    """How well a picture agrees with a mask. It reads a fixed number of pixels at any size.

    Two cues are added: edges that run along the mask's border, which tell a close outline's exact
    frame, and colours inside that differ from those around, which also serve boxes.
    """

    def __init__(self, mask: Mask) -> None:
        solid = mask.astype(np.uint8)
        depth = cv2.distanceTransform(np.pad(solid, 1), cv2.DIST_L2, 3).max()
        distance = cv2.distanceTransform(1 - solid, cv2.DIST_L2, 3)
        border = _some_points(solid > cv2.erode(solid, np.ones((3, 3), np.uint8)))
        smooth = np.pad(softened(solid.astype(np.float32), 1.5), (0, 1))
        inwards = np.stack([np.gradient(smooth, axis=axis)[*border.T] for axis in (0, 1)], 1)
        inwards *= max(1.0, min(mask.shape) / 576) / np.maximum(np.hypot(*inwards.T), 1e-6)[:, None]
        along = inwards[:, ::-1] * (1, -1)
        edge = border - inwards / 2
        groups = [
            _some_points(mask),
            _some_points(~mask & (distance <= max(3, 0.6 * depth))),
            _some_points(np.ones_like(mask)),
            *(edge + 2 * step for step in (inwards, -inwards, along, -along)),
        ]
        points = np.rint(groups).astype(int).clip(0, np.subtract(mask.shape, 1))
        self._rows, self._columns = points[..., 0], points[..., 1]

    def __call__(self, pixels: Pixels) -> Fit:
        values = np.atleast_3d(pixels)[self._rows, self._columns].astype(np.float32)
        # Dark and hazy footage is stretched to the usual contrast.
        tones = np.sort(values[2], axis=None)
        low, high = tones[len(tones) // 100], tones[-len(tones) // 100]
        values = (values - low) * np.clip(200 / (high - low + 1), 1, 8)

        contrasts = np.abs(values[3::2] - values[4::2]).max(axis=2)
        across, along = np.minimum(contrasts, 64).mean(axis=1)
        light = values[:2].mean(axis=2, keepdims=True)
        hues = ((values[:2] - light)[..., ::2] / 24).round().clip(-3, 3) + 3
        bins = (light[..., 0].clip(0, 255) // 16 + hues @ (16, 112)[: hues.shape[2]]).astype(int)
        inside, around = (np.bincount(part, minlength=16 * 49) / _POINTS for part in bins)
        hellinger = np.sqrt(max(0, 1 - np.sqrt(inside * around).sum()))
        score = (across - along) / (across + along + 8) + 2 * hellinger - _CHANCE
        return Fit(float(score), float(across))


def fits_around(outlines: Sequence[Outline], read: Reader) -> list[Fits]:
    """Each outline's fit to its frame and to others: the worse it fits, the further they reach."""
    fits = fits_within(outlines, read, [NEAR] * len(outlines))
    own = [
        found.get(it.frame, Fit(CLEAR, 0)).score for it, found in zip(outlines, fits, strict=True)
    ]
    doubtful = [place for place, fit in enumerate(own) if fit < CLEAR]
    reaches = [FURTHEST if own[place] < WEAK else FAR for place in doubtful]
    further = fits_within([outlines[place] for place in doubtful], read, reaches)
    for place, found in zip(doubtful, further, strict=True):
        fits[place] = found
    return fits


def fits_within(outlines: Sequence[Outline], read: Reader, reaches: Sequence[int]) -> list[Fits]:
    """Each outline's fit to the frames within its reach. No frame is read twice."""
    spans = [
        range(max(0, outline.frame - reach), outline.frame + reach + 1)
        for outline, reach in zip(outlines, reaches, strict=True)
    ]
    measures = [OutlineFit(outline.ids > 0) for outline in outlines]
    fits: list[Fits] = [{} for _ in outlines]
    done = 0
    for start, stop in sorted((span.start, span.stop) for span in spans):
        for frame in read(max(start, done), stop):
            for span, measure, found in zip(spans, measures, fits, strict=True):
                if frame.number in span:
                    found[frame.number] = measure(frame.pixels)
        done = max(done, stop)
    return fits


def better_frame(fits: Fits, frame: int) -> int | None:
    """The frame that an outline plainly belongs to, if that is not `frame`."""
    plain = (
        other
        for other in _rivals(fits, frame)
        if fits[other].score > fits[frame].score + _GAP
        and fits[other].score
        > fits[frame].score * (_NEAR_RATIO if abs(other - frame) <= NEAR else _FAR_RATIO)
    )
    return next(plain, None)


def doubt(fits: Fits, frame: int) -> str | None:
    """Words for an outline that is suspect, though not plainly of another frame."""
    if rivals := _rivals(fits, frame):
        return f"the outlines of frame {frame} fit frame {rivals[0]} better; check which it is"
    if frame in fits and fits[frame].score < 2 * NOTHING:
        return f"little in frame {frame} stands out under its outlines; check that it is the frame"
    return None


def _rivals(fits: Fits, frame: int) -> list[int]:
    """The frames that fit much better than this one, the best first."""
    if (own := fits.get(frame)) is None:
        return []
    least = max(WEAK, _DOUBTFUL_RATIO * own.score)
    rivals = [n for n, fit in fits.items() if fit.score > least and fit.contrast > own.contrast]
    return sorted(rivals, key=lambda n: fits[n].score * fits[n].contrast, reverse=True)


def refuse_bare_ground(
    examples: Sequence[tuple[Pixels, Outline]], samples: Sequence[Frame]
) -> None:
    """Outlines of other footage fit no frame at all, and would teach that the ground moves."""
    for pixels, outline in examples:
        if is_on_ground(pixels, outline.ids > 0, samples):
            raise VidbwError(
                f"frame {outline.frame} shows only the ground under its outlines.\n"
                f"They were drawn on another frame, or on other footage. {IF_RIGHT}"
            )


def is_on_ground(pixels: Pixels, mask: Mask, samples: Sequence[Frame]) -> bool:
    """Whether nothing stands out under a mask, and its place looks as it always does."""
    if not samples or not mask.any() or OutlineFit(mask)(pixels).score >= NOTHING:
        return False
    size = samples[0].pixels.shape
    fit = OutlineFit(resized_mask(mask, size))
    usual = np.median([fit(sample.pixels).score for sample in samples])
    return bool(fit(resized(pixels, size)).score < usual + NOTHING)


def _some_points(mask: Mask) -> np.ndarray:
    """Rows and columns, spread over a mask. An empty one gives the corner."""
    places = np.flatnonzero(mask) if mask.any() else np.zeros(1, int)
    # Steps of the golden ratio fall in step with no width.
    chosen = places[(np.arange(_POINTS) * 0.6180339887 % 1 * len(places)).astype(int)]
    return np.stack(np.divmod(chosen, mask.shape[1]), axis=1)
