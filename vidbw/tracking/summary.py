"""What each track amounts to: when, from where to where, and how far."""

import math
from dataclasses import dataclass

from vidbw.outlines import TrackedFrame
from vidbw.tracking.counting import FootPoint, foot_points
from vidbw.tracking.tuning import LINKING


@dataclass(slots=True)
class TrackSummary:
    """One track in brief. Distances are in pixels, and times in seconds."""

    first: FootPoint
    last: FootPoint
    milestone: FootPoint
    """Distance is measured between points a step apart, so that jitter adds none."""
    covered: float = 0.0
    frames: int = 0
    hidden_frames: int = 0
    confidence: float = 0.0
    """From 0 to 1: the mean over its frames."""

    @property
    def duration(self) -> float:
        return self.last.time - self.first.time

    @property
    def distance(self) -> float:
        return self.covered + math.dist(self.milestone.point, self.last.point)


class TrackSummaries:
    """Follows the tracks in view, and hands each over when it has ended."""

    def __init__(self) -> None:
        self._open: dict[int, TrackSummary] = {}

    def update(self, tracked: TrackedFrame) -> list[TrackSummary]:
        """Take the next frame, and return the tracks that can no longer go on."""
        for step in foot_points(tracked):
            track = self._open.setdefault(step.sighting.id, TrackSummary(step, step, step))
            track.last = step
            track.frames += 1
            track.confidence += (step.sighting.confidence - track.confidence) / track.frames
            track.hidden_frames += step.sighting.hidden
            if math.dist(track.milestone.point, step.point) > step.stride:
                track.covered, track.milestone = track.distance, step
        return self._expire(tracked.frame.time - LINKING.longest_gap)

    def finish(self) -> list[TrackSummary]:
        """Return the tracks that were still open when the footage ended."""
        return self._expire(math.inf)

    def _expire(self, unseen_since: float) -> list[TrackSummary]:
        gone = [id for id, track in self._open.items() if track.last.time < unseen_since]
        return [self._open.pop(id) for id in gone]
