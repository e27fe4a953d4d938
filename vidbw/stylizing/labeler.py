"""The two steps that take a frame to its borders: measuring it, and labeling it in its turn."""

from dataclasses import dataclass, replace

import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Frame, Mask, Pixels, Size
from vidbw.stylizing import people
from vidbw.stylizing.accent import accent_distance, accent_margin
from vidbw.stylizing.borders import border_distance
from vidbw.stylizing.methods import StylizingMethod
from vidbw.stylizing.optical_flow import FlowEstimator
from vidbw.stylizing.pyramid import working_picture
from vidbw.stylizing.scribbles import ScribbleTracker, read_marks
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.styles import Labeling
from vidbw.stylizing.temporal import Bias, Planes, TemporalPrior


@dataclass(frozen=True, slots=True)
class MeasuredFrame:
    """All that can be known of a frame without the one before, at the working size."""

    frame: Frame
    stats: Statistics
    accent: Floats | None
    """Positive where the accent belongs."""
    silhouettes: Floats | None
    """Positive inside tracked people, if they alone are to be drawn."""


def measure_frame(frame: Frame, tracked: Mask | None, method: StylizingMethod) -> MeasuredFrame:
    """Measure a frame, on any thread. `tracked` is True on its people, if they are tracked."""
    picture = working_picture(frame.pixels, method.settings.resolution)
    stats = method.measure(picture)
    accent, silhouettes = accent_margin(picture, stats, method.settings), None
    if tracked is not None:
        inside = people.margin(tracked, Size.of(picture))
        stats = people.emphasized(stats, inside)
    if method.settings.people == "silhouette":
        if tracked is None:
            raise UsageError("silhouettes are of tracked people, so they need vidbw.track's frames")
        accent, silhouettes = None if accent is None else np.minimum(accent, inside), inside
    return MeasuredFrame(frame, stats, accent, silhouettes)


class Labeler:
    """Labels frames in order, each biased by the one before."""

    def __init__(self, method: StylizingMethod, scribbled: Pixels | None) -> None:
        self._method, self._settings, self._scribbled = method, method.settings, scribbled
        self._flow = FlowEstimator() if method.settings.temporal or scribbled is not None else None
        self._prior = TemporalPrior(method.settings.temporal)
        self._scribbles: ScribbleTracker | None = None
        self._shape: tuple[int, ...] = ()

    def update(self, item: MeasuredFrame) -> tuple[Labeling, Planes]:
        """Label the next frame. Return that, and the signed distances to its layers' borders."""
        self._admit(item)
        flow = self._flow.update(item.stats.lightness) if self._flow else None
        marks = self._scribbles.update(item.stats.lightness, flow) if self._scribbles else None
        bias = replace(self._prior.bias(flow), scribbles=marks)
        labeling, planes = self._label(item, bias)
        if item.accent is not None:
            planes["accent"] = accent_distance(item.accent, bias, self._settings.speckle)
        self._prior.update(flow, planes)
        if self._prior.is_due_for_check:
            self._prior.correct_drift(self._label(item, Bias(scribbles=marks))[1])
        return labeling, planes

    def _admit(self, item: MeasuredFrame) -> None:
        """The first frame sets the size, and is the one that the scribbles were drawn on."""
        pixels = item.frame.pixels
        if not self._shape and self._scribbled is not None:
            marks = read_marks(self._scribbled, pixels, Size.of(item.stats.tone))
            self._scribbles = ScribbleTracker(-marks if self._settings.invert else marks)
        self._shape = self._shape or pixels.shape[:2]
        if pixels.shape[:2] != self._shape:
            raise UsageError(f"the frames' shape changes from {self._shape} to {pixels.shape[:2]}")

    def _label(self, item: MeasuredFrame, bias: Bias) -> tuple[Labeling, Planes]:
        if item.silhouettes is None:
            labeling = self._method.label(item.stats, bias)
        else:
            margin = -item.silhouettes
            if bias.scribbles is not None:
                margin = np.where(bias.scribbles != 0, bias.scribbles, margin)
            labeling = Labeling(margin > 0, margin)
        planes = {"paper": border_distance(labeling.paper, labeling.margin)}
        return labeling, planes if labeling.base is None else planes | {"base": labeling.base}
