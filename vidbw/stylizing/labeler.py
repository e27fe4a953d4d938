"""Labeling frames in order: the one step of stylizing that needs the frame before."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidbw.errors import UsageError
from vidbw.frames import Floats, Frame, Pixels, Size
from vidbw.imaging import Roi, dilate
from vidbw.stylizing.accent import accent_distance
from vidbw.stylizing.borders import border_distance
from vidbw.stylizing.composition import Labeling
from vidbw.stylizing.fine_detail import FineDetail
from vidbw.stylizing.map_filter import MapFilter
from vidbw.stylizing.methods import StylizingMethod
from vidbw.stylizing.optical_flow import FlowEstimator, OpticalFlow
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.scribbles import ScribbleTracker, hard_marks, lightened, read_marks, soften
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.subject import WHOLE
from vidbw.stylizing.temporal import Bias, Planes, TemporalPrior


@dataclass(frozen=True, slots=True)
class MeasuredFrame:
    """All that can be known of a frame without the one before."""

    frame: Frame
    stats: Statistics
    accent: Floats | None
    """Positive where the accent belongs."""
    silhouettes: Floats | None = None
    """Positive inside tracked people, if they are to be drawn as silhouettes."""
    subject: Pixels | None = None
    """Otherwise their coverage, at full size."""
    roi: Roi = WHOLE
    """The part of the frame that was measured."""


class FollowedFrame(NamedTuple):
    """A frame with all that the frames before say about it, but for their labels."""

    measured: MeasuredFrame
    stats: Statistics
    flow: OpticalFlow | None
    marks: Floats | None


@dataclass(frozen=True, slots=True)
class LabeledFrame:
    """All that it takes to draw a frame at full size."""

    measured: MeasuredFrame
    stats: Statistics
    """As the frames before and the scribbles have changed them."""
    labeling: Labeling
    distances: Planes
    fine: FineDetail | None
    marks: Floats | None
    """The scribbles that are hard constraints: -1 for ink, and 1 for paper."""


class Labeler:
    """Labels frames in order, each biased by the one before."""

    def __init__(self, method: StylizingMethod, scribbled: Pixels | None) -> None:
        self._method, self._settings, self._scribbled = method, method.settings, scribbled
        self._flow = FlowEstimator() if method.settings.temporal or scribbled is not None else None
        self._prior = TemporalPrior(method.settings.temporal)
        self._filter = MapFilter(method)
        self._scribbles: ScribbleTracker | None = None
        self._shape: tuple[int, ...] = ()

    def update(self, item: MeasuredFrame) -> LabeledFrame:
        """Label the next frame: `follow`, and then `label`. Each may have a thread of its own."""
        return self.label(self.follow(item))

    def follow(self, item: MeasuredFrame) -> FollowedFrame:
        """Find the next frame's flow, and carry the maps and the scribbles along it."""
        self._admit(item)
        flow = self._flow.update(item.stats.lightness) if self._flow else None
        stats, marks = self._filter.update(item.stats, flow), None
        if self._scribbles and (all_marks := self._scribbles.update(stats, flow)) is not None:
            stats, marks = lightened(stats, all_marks, self._settings), hard_marks(all_marks)
        return FollowedFrame(item, stats, flow, marks)

    def label(self, followed: FollowedFrame) -> LabeledFrame:
        """Label the next frame that `follow` has returned."""
        item, stats, flow, marks = followed
        bias = self._prior.bias(flow, marks)
        labeling, planes = self._label(item, stats, bias)
        if item.accent is not None:
            planes["accent"] = accent_distance(item.accent, bias, self._settings.speckle)
        self._prior.update(flow, planes)
        if self._prior.is_due_for_check:
            self._prior.correct_drift(self._label(item, stats, Bias(scribbles=marks))[1])
        fine = self._fine_detail(stats, labeling, flow, marks)
        marks = -marks if marks is not None and self._settings.invert else marks
        return LabeledFrame(item, stats, labeling, planes, fine, marks)

    def _admit(self, item: MeasuredFrame) -> None:
        """The first frame sets the size, and is the one that the scribbles were drawn on."""
        pixels, settings = item.frame.pixels, self._settings
        if not self._shape and self._scribbled is not None:
            marks = read_marks(self._scribbled, pixels, Size.of(item.stats.smoothed), item.roi)
            marks = soften(marks, item.stats) if settings.scribbles_lighten else marks
            self._scribbles = ScribbleTracker(-marks if settings.invert else marks)
        self._shape = self._shape or pixels.shape[:2]
        if pixels.shape[:2] != self._shape:
            raise UsageError(f"the frames' shape changes from {self._shape} to {pixels.shape[:2]}")

    def _label(self, item: MeasuredFrame, stats: Statistics, bias: Bias) -> tuple[Labeling, Planes]:
        if item.silhouettes is None:
            labeling = self._method.label(stats, bias)
        else:
            margin = -item.silhouettes
            if bias.scribbles is not None:
                margin = np.where(bias.scribbles != 0, bias.scribbles, margin)
            labeling = Labeling(margin > 0, margin)
        planes: Planes = {"paper": border_distance(labeling.paper, labeling.margin)}
        return labeling, planes if labeling.base is None else planes | {"base": labeling.base}

    def _fine_detail(
        self, stats: Statistics, labeling: Labeling, flow: OpticalFlow | None, marks: Floats | None
    ) -> FineDetail | None:
        fineness = stats.fineness
        if labeling.base is None or fineness is None or not fineness.any():
            return None
        if marks is not None:
            fineness = fineness * ~dilate(resized_like(np.abs(marks), fineness) > 0, 1)
        bias = self._prior.stillness(flow, Size.of(fineness))
        return FineDetail.of(stats, fineness, labeling.base, self._settings.threshold, bias)
