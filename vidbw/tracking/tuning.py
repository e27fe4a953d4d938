"""The tuning of each stage after segmentation, which has its own in `segmentation.tuning`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkingTuning:
    """What the linker shares with the stages round it."""

    look_ahead: float = 4.0
    """Seconds for which a frame is held back, to be corrected with hindsight."""
    longest_lost: float = 10.0
    """Seconds more for which a lost object can get its id back."""
    least_detection_score: float = 0.5
    """From 0 to 1. A weaker detection starts no track."""
    shape_samples: int = 48
    """Frames whose masks teach the objects' shapes and the perspective."""
    first_trace: int = 1000
    """Frames before an outlined one in which its objects' entries are first looked for."""
    hints_each: int = 25
    """Frames of an object's entry that carry the user's id to the real pass."""
    longest_trace_gap: int = 250
    """Frames without any outlined object, after which they have all left."""

    @property
    def longest_gap(self) -> float:
        """Seconds after which an id that is not reported never comes back, with one to spare."""
        return self.look_ahead + self.longest_lost + 1


@dataclass(frozen=True)
class CountingTuning:
    """The hysteresis of lines and zones."""

    hysteresis: float = 0.35
    """How far is clear of a line, in square roots of the area of the object's box."""
    min_dwell: float = 1.0
    """Seconds just inside a zone that make an entry."""
    max_age: float = 1.0
    """Seconds after which an id that is no longer reported has left."""
    edge_margin: float = 0.025
    """A line or zone that ends this near the picture's edge reaches it. Of the shorter side."""


@dataclass(frozen=True)
class OutlineCheckTuning:
    """Fit scores have no unit: background is near 0, a box near 0.7, a close outline over 1."""

    poor: float = 0.3
    """A score under which nothing stands out."""
    weak: float = 0.5
    """The least score of a frame that may be the outlined one."""
    clear: float = 0.8
    """A score that leaves only the neighbouring frames in doubt."""
    chance: float = 0.35
    """The score that any outline gets by chance, which is taken off."""
    near: int = 2
    """Frames searched to each side of a clear fit."""
    far: int = 250
    """The same for a middling fit."""
    furthest: int = 2500
    """The same for a weak fit."""
    doubtful_ratio: float = 1.5
    """Another frame that scores this many times more brings a warning."""
    wrong_ratio: float = 1.8
    """Another frame that scores this many times more, and `wrong_excess` more, is an error."""
    wrong_excess: float = 0.6
    """A difference of scores."""
    least_foreground: float = 0.06
    """The share of the inside that must differ from the background for something to be there."""


LINKING, COUNTING, OUTLINE_CHECK = LinkingTuning(), CountingTuning(), OutlineCheckTuning()
