"""The tuning of curves and stencils. The numerics of one kernel stay in its own file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CurveTuning:
    """Lengths are in pixels unless they say otherwise."""

    # Tracing
    min_tolerance: float = 0.75
    """Thin places and junctions are held this closely, however much the rest is smoothed."""
    corner_reach: float = 0.25
    """How much farther from the samples than a curve a corner may lie: pixels blunt a sharp tip."""
    speck_area: int = 2
    """Specks of up to this many pixels are dropped, unless smoothing is 0."""
    square_arm: int = 4
    """No digital arc turns between two straight runs of this length, so such a turn is a corner."""
    corner_bend: float = 12.0
    """The least arm length times turn of a corner, in tolerances. An arc within one reaches 8."""
    min_corner_turn: float = 15
    """The least turn of a corner, in degrees."""
    min_straight: float = 20.0
    """The shortest straight edge, in tolerances."""
    typical_error: float = 0.47
    """The root-mean-square error that a fit may have, as a share of the tolerance."""
    grid_noise: float = 0.3
    """The error that the pixel grid itself causes, which is always allowed."""

    # Stencils
    default_feature: float = 0.006
    """The thinnest paper, as a share of the longer side: 1.2 mm on a stencil 200 mm long."""
    widen_from: float = 0.35
    """Paper of at least this share of the minimum is widened. Thinner paper is cut away."""
    firm_neck: int = 3
    """A part that hangs by a neck of fewer bridge widths than this is braced like an island."""
    overhang: tuple[int, int] = (6, 15)
    """How far an island may reach past its bridges, in bridge widths: if small, and if large."""
    slant_cost: float = 0.2
    """What a bridge pays for its shorter extent, beside its length: level ones look intended."""
    plan_pixels: float = 3e6
    """Bridges are planned on a grid of about this many pixels at most."""
    plan_feature: int = 10
    """But the thinnest feature must span this many of that grid's pixels."""


TUNING = CurveTuning()
