"""The tuning of contours.

What a feature means is not tuning. Saved models fix it, so those constants stay with their code.
"""

from dataclasses import dataclass
from typing import TypeAlias

_Range: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class ContouringTuning:
    """Lengths are in pixels of the working picture."""

    # Reading drawings
    changed_level: int = 60
    """A difference, in grey levels, that compression does not reach away from the lines."""
    faint_level: int = 24
    """The least difference that can be part of a line, in grey levels."""
    min_line_pixels: int = 8
    """A drawing with fewer changed pixels has no lines."""
    max_stray_share: float = 0.25
    """The share of a drawing's changes that may be in another colour than the marker's."""
    max_line_width: float = 0.025
    """What is wider is a filled shape. As a share of the picture's long side."""

    # Training. Each stage has its trees, learning rate and L2 penalty, for 1 and for 100 examples.
    coarse_boosting: tuple[_Range, ...] = (20, 200), (0.1, 0.1), (200, 50)
    """For the stage that finds contours at half size."""
    fine_boosting: tuple[_Range, ...] = (8, 16), (0.1, 0.4), (200, 50)
    """For the stage that finds their pixels."""
    shape_boosting: tuple[_Range, ...] = (6, 150), (0.08, 0.08), (200, 100)
    """For the stage that scores ridges."""
    appearance_boosting: tuple[_Range, ...] = (180, 60), (0.25, 0.05), (5, 200)
    """For the stage that corrects those scores by appearance."""
    max_samples: int = 500_000
    """The size of one stage's training set, in pixels."""
    samples_per_picture: int = 12_000
    """The most that one picture gives to it."""
    augment_up_to: int = 5
    """More examples than this are used as they are."""
    max_object_share: float = 0.25
    """Outlined things that fill more of the picture are the scene, and are not pasted elsewhere."""
    min_object_area: int = 40
    """Nor are things of fewer pixels."""
    pasted_share: float = 0.12
    """Pasting stops when it has covered this share of the picture."""
    max_pastes: int = 14
    """Or after this many copies."""

    # Detection and drawing
    min_ridge: float = 0.04
    """The probability that a ridge needs from the fine stage to be a candidate."""
    palette_overlap: _Range = (0.35, 0.7)
    """The histogram intersections with an example at which appearance counts least, and fully."""
    unfamiliar_log_odds: float = 0.8
    """Added in a scene unlike the examples, where every contour looks unlike theirs."""
    low_threshold: float = 0.55
    """Hysteresis: the share of the threshold that a line needs once it has begun."""
    min_strong_share: float = 0.2
    """The share of a line's pixels that must reach the threshold itself."""
    temporal_gain: float = 1.4
    """How much stronger a ridge counts where the frame before had a line."""
    min_line_length: int = 6
    """Shorter lines are dropped."""
    max_spur_length: int = 5
    """Side branches up to this length are pruned."""
    pixels_per_line_width: int = 700
    """The source's long side for each pixel of the default line width."""


TUNING = ContouringTuning()
