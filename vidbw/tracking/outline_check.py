"""Check outlines against the footage: is something there, and does another frame fit far better?

`benchmarks/outline_check.py` measures how often the verdicts are wrong.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Floats, Frame, Mask, Pixels
from vidbw.imaging import erode, gaussian, thickness
from vidbw.outlines import Outline
from vidbw.sources import FrameSource
from vidbw.tracking.tuning import OUTLINE_CHECK as TUNING

IF_RIGHT = "If they are right, add --trust-outlines."
_POINTS, _POINTS_KEPT, _BACKGROUND_FRAMES = 500, 200, 32


class WrongFrame(UsageError):
    """Outlines that were given for `frame` plainly fit the frame `better`."""

    def __init__(self, frame: int, better: int) -> None:
        self.frame, self.better = frame, better
        advice = "frames count from 0. If they are right, pass trust_outlines=True."
        super().__init__(f"the outlines given for frame {frame} fit frame {better}; {advice}")


class Fit(NamedTuple):
    score: float
    """By the frame alone, so it also serves people who never move and cameras that do."""
    contrast: float
    """The mean step in grey levels across the border."""
    foreground: float = 0.0
    """The share of the inside that differs from the background."""
    foreground_around: float = 0.0

    @property
    def total(self) -> float:
        return self.score + self.foreground - self.foreground_around

    @property
    def may_be_background(self) -> bool:
        return self.score < TUNING.clear and self.foreground < TUNING.least_foreground


Fits: TypeAlias = dict[int, Fit]
"""An outline's fit to some frames, by their numbers."""


class OutlineFit:
    """How well pictures agree with a mask. It reads a fixed number of pixels at any size.

    The score adds two cues: edges that run along the mask's border, which tell a close outline's
    very frame, and colours inside that differ from those around, which also serve boxes.
    """

    def __init__(self, mask: Mask) -> None:
        solid = mask.astype(np.uint8)
        distance = cv2.distanceTransform(1 - solid, cv2.DIST_L2, 3)
        border = _some_points(solid > erode(solid, 1))
        smooth = np.pad(gaussian(solid.astype(np.float32), 1.5, truncate=None), (0, 1))
        inwards = np.stack([np.gradient(smooth, axis=axis)[*border.T] for axis in (0, 1)], 1)
        inwards *= max(1.0, min(mask.shape) / 576) / np.maximum(np.hypot(*inwards.T), 1e-6)[:, None]
        along = inwards[:, ::-1] * (1, -1)
        edge = border - inwards / 2
        groups = [
            _some_points(mask),
            _some_points(~mask & (distance <= max(3, 0.3 * thickness(mask)))),
            _some_points(np.ones_like(mask)),
            *(edge + 2 * step for step in (inwards, -inwards, along, -along)),
        ]
        points = np.rint(groups).astype(int).clip(0, np.subtract(mask.shape, 1))
        self._rows, self._columns = points[..., 0], points[..., 1]
        self._fits: Fits = {}
        self._kept: list[Pixels] = []

    def of(self, pixels: Pixels) -> Fit:
        """The fit to one picture, which tells nothing of the foreground."""
        return _fit(self._values(pixels))

    def add(self, frame: Frame) -> None:
        """Measure one more frame, for `fits`."""
        values = self._values(frame.pixels)
        self._fits[frame.number] = _fit(values)
        self._kept.append(values[:2, :_POINTS_KEPT].clip(0, 255).astype(np.uint8))

    def fits(self) -> Fits:
        """The fits to the frames that were added, against their median as the background."""
        if not self._kept:
            return {}
        background = np.median(self._kept[:: len(self._kept) // _BACKGROUND_FRAMES + 1], axis=0)
        changes = (np.abs(values - background).max(axis=2) for values in self._kept)
        shares = (((change - 10) / 20).clip(0, 1).mean(axis=1).tolist() for change in changes)
        return {
            number: Fit(fit.score, fit.contrast, *share)
            for (number, fit), share in zip(self._fits.items(), shares, strict=True)
        }

    def _values(self, pixels: Pixels) -> Floats:
        values = np.atleast_3d(pixels)[self._rows, self._columns].astype(np.float32)
        # Dark and hazy footage is stretched to the usual contrast.
        tones = np.sort(values[2], axis=None)
        low, high = tones[len(tones) // 100], tones[-len(tones) // 100]
        return np.asarray((values - low) * np.clip(200 / (high - low + 1), 1, 8))


def check_outlines(outlines: Sequence[Outline], found: Sequence[Fits]) -> list[str]:
    """Raise `WrongFrame` for outlines that plainly do not fit, and return warnings about others.

    `found` is what `fits_around` gives for them.
    """
    fitted = list(zip(outlines, found, strict=True))
    for outline, fits in fitted:
        if (better := better_frame(fits, outline.frame)) is not None:
            raise WrongFrame(outline.frame, better)
    return [words for outline, fits in fitted if (words := _doubt(fits, outline.frame))]


def refuse_background(examples: Sequence[tuple[Pixels, Outline]], source: FrameSource) -> None:
    """Raise `VidbwError` if nothing stands out under an outline, and its place never changes.

    Outlines of other footage fit no frame at all, and would teach that the background moves.
    """
    poor = [it for pixels, it in examples if OutlineFit(it.ids > 0).of(pixels).score < TUNING.poor]
    found = fits_within(poor, source, [TUNING.furthest] * len(poor))
    for outline, fits in zip(poor, found, strict=True):
        if outline.ids.any() and fits[outline.frame].may_be_background:
            raise VidbwError(
                f"frame {outline.frame} shows only the ground under its outlines.\n"
                f"They were drawn on another frame, or on other footage. {IF_RIGHT}"
            )


def fits_around(outlines: Sequence[Outline], source: FrameSource) -> list[Fits]:
    """Each outline's fit to its frame and to others: the worse it fits, the further they reach."""
    fits = fits_within(outlines, source, [TUNING.near] * len(outlines))
    missing = Fit(TUNING.clear, 0)  # The caller reports a frame that is not there.
    own = [found.get(it.frame, missing).score for it, found in zip(outlines, fits, strict=True)]
    doubtful = [place for place, score in enumerate(own) if score < TUNING.clear]
    reaches = [TUNING.furthest if own[place] < TUNING.weak else TUNING.far for place in doubtful]
    further = fits_within([outlines[place] for place in doubtful], source, reaches)
    for place, found in zip(doubtful, further, strict=True):
        fits[place] = found
    return fits


def fits_within(
    outlines: Sequence[Outline], source: FrameSource, reaches: Sequence[int]
) -> list[Fits]:
    """Each outline's fit to the frames within its reach. No frame is read twice."""
    spans = [
        range(max(0, outline.frame - reach), outline.frame + reach + 1)
        for outline, reach in zip(outlines, reaches, strict=True)
    ]
    measures = [OutlineFit(outline.ids > 0) for outline in outlines]
    done = 0
    for start, stop in sorted((span.start, span.stop) for span in spans):
        for frame in source.frames(max(start, done), stop):
            for span, measure in zip(spans, measures, strict=True):
                if frame.number in span:
                    measure.add(frame)
        done = max(done, stop)
    return [measure.fits() for measure in measures]


def better_frame(fits: Fits, frame: int) -> int | None:
    """The frame that an outline plainly belongs to, if that is not `frame`."""
    own = fits[frame].total
    least = max(TUNING.wrong_ratio * own, own + TUNING.wrong_excess)
    return next((other for other in _rivals(fits, frame) if fits[other].total > least), None)


def _doubt(fits: Fits, frame: int) -> str | None:
    """Words for an outline that is suspect, though not plainly of another frame."""
    if rivals := _rivals(fits, frame):
        return f"the outlines of frame {frame} fit frame {rivals[0]} better; check which it is"
    own = fits[frame]
    if own.total < TUNING.poor or own.may_be_background:
        return f"little in frame {frame} moves or stands out under its outlines; check the frame"
    return None


def _rivals(fits: Fits, frame: int) -> list[int]:
    """The frames that fit much better than this one, the best first."""
    own = fits[frame]
    least = max(TUNING.weak, TUNING.doubtful_ratio * own.total)
    # Where someone has stood for long, their absence is foreground, but has a weaker border.
    rivals = [n for n, fit in fits.items() if fit.total > least and fit.contrast > own.contrast]
    rivals = [number for number in rivals if not fits[number].may_be_background]
    return sorted(rivals, key=lambda n: fits[n].total * fits[n].contrast, reverse=True)


def _fit(values: Floats) -> Fit:
    contrasts = np.abs(values[3::2] - values[4::2]).max(axis=2)
    across, along = np.minimum(contrasts, 64).mean(axis=1)
    light = values[:2].mean(axis=2, keepdims=True)
    hues = ((values[:2] - light)[..., ::2] / 24).round().clip(-3, 3) + 3
    bins = (light[..., 0].clip(0, 255) // 16 + hues @ (16, 112)[: hues.shape[2]]).astype(int)
    inside, around = (np.bincount(part, minlength=16 * 49) / _POINTS for part in bins)
    hellinger = np.sqrt(max(0, 1 - np.sqrt(inside * around).sum()))
    score = (across - along) / (across + along + 8) + 2 * hellinger - TUNING.chance
    return Fit(float(score), float(across))


def _some_points(mask: Mask) -> np.ndarray:
    """Rows and columns, spread over a mask. An empty one gives the corner."""
    places = np.flatnonzero(mask) if mask.any() else np.zeros(1, int)
    # Steps of the golden ratio fall in step with no width.
    chosen = places[(np.arange(_POINTS) * 0.6180339887 % 1 * len(places)).astype(int)]
    return np.stack(np.divmod(chosen, mask.shape[1]), axis=1)
