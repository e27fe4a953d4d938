"""The tuning of each stage after segmentation, which has its own in `segmentation.tuning`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkingTuning:
    """What the linker shares with the stages round it."""

    look_ahead: float = 4.0
    """Seconds for which a frame is held back, to be corrected with hindsight."""
    longest_lost: float = 10.0
    """Seconds more for which a lost object can get its id back."""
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
class AttentionTuning:
    """Whether, when and where the built-in detector looks. Times are in seconds."""

    speck: float = 0.15
    """A blob with less than this share of a usual object's pixels is passed over."""
    group: float = 1.5
    """One with this many times its pixels is a group."""
    crowded: float = 0.06
    """At eye level the detector is needed if groups hold more than this share of the samples'
    foreground. The higher the camera, the larger the share must be."""
    group_interval: float = 0.2
    """Between looks, while there is a group."""
    linger: float = 0.6
    """The looks stay that frequent for this long after it has parted."""
    lone_interval: float = 1.0
    """Between looks otherwise."""
    survey_interval: float = 5.0
    """Between looks at the whole picture, which find those who never move."""
    area: int = 220_000
    """The most pixels that the network is shown."""
    least_side: int = 320
    """The shortest side that it is shown, in pixels."""
    longest_aspect: float = 2.5
    """Of a crop."""
    object_size: float = 90
    """The square root of the least object's area, in pixels, beyond which nothing is enlarged."""
    calibration: float = 6.6
    """DETR is overconfident. Its scores are raised to this power, which makes 0.9 a half."""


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
ATTENTION = AttentionTuning()
