"""The tuning of data association. Lengths are in object sizes, and times in seconds.

An object's size is the square root of its box's area. Costs are negative log likelihoods.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class MeasurementTuning:
    """How far a box is trusted. Errors are standard deviations of (centre column, top, foot)."""

    interval: float = 0.2
    """Boxes that are closer in time than this err together."""
    fit_errors: tuple[float, float, float] = (0.05, 0.04, 0.05)
    """Of a template that is fitted in plain view."""
    detection_errors: tuple[float, float, float] = (0.05, 0.025, 0.04)
    """Of a detection in plain view."""
    covered_errors: tuple[float, float, float] = (0.12, 0.04, 0.25)
    """What is added for a detection that others cover wholly."""
    fit_beside_detections: float = 2.0
    """The factor on a template's errors while the detector looks often."""
    from_above: float = 0.5
    """Where objects grow by fewer pixels for each row, they seldom hide one another. There
    templates lead, unless the detector is steadier than they are."""
    sure_score: float = 0.5
    """From 0 to 1. A weaker detection starts no track, but may continue one."""
    repeat_iou: float = 0.6
    """A detection that overlaps a better one by more is a repeat of it."""
    squat: float = 1.5
    """A covered box this many times wider than usual, for its height, has lost its legs."""
    still_power: float = 4.0
    """The score of a detection with no foreground is raised to this power."""
    watch: float = 0.45
    """For this long after the detector has looked, it alone tells people in a group apart."""
    clear: float = 0.7
    """The least clarity of a template that counts meanwhile."""
    shortest_look: float = 0.09
    """Detections that follow others sooner than this are passed over."""
    longest_step: float = 0.55
    """Templates are not followed across a longer gap between frames."""
    longest_interval: float = 1.5
    """Footage whose frames are further apart than this gets a warning."""
    frozen_overlap: float = 0.9
    """A frame that keeps this share of the foreground may be a repeat of the one before..."""
    shortest_freeze: float = 0.25
    """...and is taken for one if that lasts this long, and ends in a jump..."""
    least_jump: float = 0.3
    """...in which this share of the foreground changes, and twice as much as usual."""
    light_switch: float = 0.7
    """A change in the log of brightness or saturation, within a second, that voids all colours."""


@dataclass(frozen=True)
class MotionTuning:
    """A constant-velocity model."""

    agility: float = 0.45
    """How far the velocity wanders in a second."""
    smooth_agility: float = 0.22
    """The same for the boxes that are reported."""
    first_speed: float = 1.5
    """The spread of a newcomer's velocity."""
    fitted: float = 1.5
    """The factor on those three at a template's step, which a neighbour may have pulled aside."""
    brisk: float = 1.2
    """For an object that is faster than this, all times shrink in proportion."""
    least_vertical: float = 0.15
    """However foreshortened the ground, boxes move up and down by this share of that."""
    width_seconds: float = 0.5
    """Widths are averaged over about this long, so that a box does not sway with the legs."""


@dataclass(frozen=True)
class AssociationTuning:
    """What it costs to take two stretches of track for one object."""

    every: float = 1.0
    """All links within the look-ahead are weighed again this often."""
    cut_interval: float = 0.25
    """Between the moments at which tracks are cut."""
    loose_end: float = 5.0
    """For a track that begins or ends in the middle of the picture."""
    loose_end_detected: float = 7.0
    """The same at a detection, which is less often noise than foreground is."""
    loose_end_at_edge: float = 2.0
    """The same at the picture's edge."""
    brief: float = 1.0
    """A track that was seen for less than this pays that much less for its ends."""
    keep: float = 0.3
    """For changing any link."""
    keep_followed: float = 2.0
    """For cutting where a template was followed from frame to frame..."""
    keep_clear: float = 4.0
    """...and more, if it went smoothly and in plain view."""
    followed_motion: float = 5.0
    """The most that motion costs there."""
    tolerance: float = 0.12
    """A position that is known to within this costs little for its uncertainty."""
    degrees_of_freedom: float = 5.0
    """Of Student's t for motion: people do turn on their heels."""
    looks: float = 22.0
    """For each unit of the Bhattacharyya coefficient between colour histograms."""
    same_looks: float = 0.6
    """The coefficient at which two stretches are as likely one object as two."""
    known_looks: float = 0.06
    """Colours count half after this long in plain view."""
    missed: float = 1.0
    """For each look at which the detector missed someone in plain view."""
    missed_covered: float = 0.1
    """The same for someone whom others cover."""
    missed_foreground: float = 0.5
    """The factor on both for a look at the foreground alone, which posts and signs may hide."""
    sure_reward: float = 6.0
    """For leaving a sure detection out of every track."""
    weak_reward: float = 2.0
    """The same for a weak one."""
    same_name: float = 5.0
    """For parting two stretches that the user has outlined with one id."""
    twin_iou: float = 0.5
    """Tracks of like colours that overlap by more than this are one..."""
    twin_together: float = 0.25
    """...unless both are detected at more than this share of the looks."""
    longest_outside: float = 1.2
    """After this, someone who left the picture comes back as a newcomer."""


@dataclass(frozen=True)
class ConfirmationTuning:
    """The evidence that makes a track an object."""

    detections: float = 3.0
    """The sum of its detections' scores, at five looks a second."""
    per_miss: float = 0.3
    """More, for each look that missed it in plain view."""
    undetected_travel: float = 2.0
    """What the detector keeps missing must travel this far, unlike a ghost or a screen."""
    refuted: float = 0.7
    """Even so, it is dropped if the detector should have seen it in this share of its frames."""
    apparition: float = 1.0
    """What shows for less than this must come and go at the picture's edge..."""
    darting: float = 3.0
    """...if it is faster than this."""
    reflection: float = 0.7
    """A track that hangs from someone's feet for this share of its frames is their reflection."""
    least_inside: float = 0.3
    """This share of it must have been in the picture at some time."""


MEASUREMENT, MOTION = MeasurementTuning(), MotionTuning()
ASSOCIATION, CONFIRMATION = AssociationTuning(), ConfirmationTuning()
