"""The subject finder's tuning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SubjectTuning:
    """A "cell" is a pixel of the coarse masks, which are a quarter of `coarse_side` each way."""

    # What the networks see
    coarse_side: int = 448
    """The side, in pixels, at which SAM sees the whole picture."""
    fine_side: int = 672
    """The side at which it sees the crop round the subject."""
    patches: int = 700
    """How many patches DINOv2 cuts the picture into."""
    detector_pixels: int = 200_000
    """The picture's area as DETR sees it."""
    overview_pixels: int = 1_500_000
    """A larger picture is shrunk to this area once, for all the first looks."""
    longest_aspect: float = 5.0
    """A picture that is longer than this, for its breadth, is squeezed for DINOv2 and DETR."""

    # Saliency
    attention_quantile: float = 0.95
    """Attention is capped at this quantile, because a few empty patches draw a great deal."""
    likeness_scale: float = 0.12
    """The fall in cosine similarity over which the bond between two patches weakens by 1/e."""
    diffusion_steps: int = 3
    """How many times attention is averaged over like patches."""
    rim_weight: float = 0.7
    """How much saliency, of 1, a patch loses if its like is common on the picture's rim."""
    rim_likeness: float = 0.6
    """A patch is enclosed if its like is under this many times as common on the rim as overall."""
    cut_steps: int = 20
    """The steps of the power iteration that parts the picture in two."""
    ridge: float = 3.0
    """The penalty of the regression from features to saliency."""

    # Masks from a prompt
    logit_limit: float = 6.0
    """Logits are clipped to this, so that no one mask outvotes the others."""
    doubt_logit: float = 1.5
    """A cell whose logit is nearer to 0 than this is in doubt."""
    doubt_weight: float = 0.3
    """How much a mask that is all in doubt loses of its quality, which is SAM's estimated IoU."""
    rim_inset: float = 0.035
    """How far a box is kept from the picture's top and sides, as a share of the box."""
    focus_weight: float = 0.4
    """What covering a box's middle counts, against a quality or a fit to the box of 1."""
    sure_soundness: float = 0.75
    """A box whose mask is less sound than this is asked about again, with points."""
    slacks: tuple[float, ...] = (0, 0.06, 0.12)
    """The margins that a user's box is tried without, as shares of its sides."""
    slack_cost: float = 1.0
    """What a margin of the whole side would cost, against a soundness of 1."""
    choice_softness: float = 0.05
    """Masks whose scores differ by about this or less are blended."""

    # Detected things
    least_probability: float = 0.85
    """The detector's confidence from which a box counts."""
    most_detections: int = 24
    """How many of the largest boxes are outlined."""
    least_detected_quality: float = 0.4
    """The quality below which a box's mask is dropped."""
    repeat_overlap: float = 0.6
    """The IoU from which two figures are one."""
    core_area: float = 0.4
    """A figure may be replaced by a part that has less than this share of its area..."""
    core_attention: float = 0.75
    """...and draws more than this share of its attention."""
    least_prominence: float = 0.25
    """A figure is a bystander if it draws less than this share of what the chief one does."""
    least_attention: float = 0.1
    """The share of all attention that the figures must draw to be the subject..."""
    close_figure: float = 0.08
    """...though any that covers this share of the picture is kept."""
    close_person: float = 0.02
    """People are of the subject, whatever else is, if one covers this share of the picture."""
    least_human_prominence: float = 0.18
    """Among those, the share of the chief one's attention below which a person is a bystander."""

    # Salient things
    most_regions: int = 4
    """How many salient regions are outlined."""
    least_region: float = 0.15
    """The least area of a salient region, as a share of the largest's."""
    least_quality: float = 0.6
    """The quality below which a region's or a click's mask is dropped."""
    salient_level: float = 0.6
    """The saliency above which a cell speaks for a mask that covers it, and below, against."""
    least_gain: float = 0.06
    """The salient area that a further mask must add, as a share of the subject's so far."""
    attachment_attention: float = 0.7
    """The attention for each cell that an attachment must draw, as a share of its owner's."""
    scenery_sides: float = 0.04
    """What lines this share of both the picture's left and its right side is scenery..."""
    scenery_rim: float = 0.35
    """...and so is what lines this share of its whole rim. Figures never are."""
    largest_held: float = 2.0
    """The largest thing that a figure is taken to hold, in areas of the figure."""

    # Whether there is a subject
    surround: tuple[int, int] = (3, 8)
    """From where to where a thing's surround reaches, in cells."""
    density_weight: float = 0.1
    """The evidence in drawing e times as much attention for each cell as the rest does."""
    least_evidence: float = 0.45
    """What a salient thing needs: its soundness, less its likeness to its surround, plus that."""
    least_quiet_evidence: float = 0.5
    """What a thing needs that is enclosed but not salient."""
    least_completion_evidence: float = 0.3
    """The soundness, less likeness to its surround, of a whole that is to join its part..."""
    least_completion_gain: float = 0.05
    """...and how much less like its surround it must be than the part."""

    # The second look
    crop_margin: float = 0.25
    """The margin round the things in a crop, as a share of their box's mean side."""
    crop_growth: float = 2.5
    """Things share a crop unless it would have this many times the area of their own crops."""
    most_crops: int = 3
    """The most crops for one picture."""
    most_instance_crops: int = 4
    """The same where each detected thing is outlined apart, in one look at `coarse_side`."""
    agreement_weight: float = 2.0
    """What a mask's IoU with a region or with the first look counts, against its soundness."""
    least_agreement: float = 0.5
    """The IoU with the first look below which the second is taken to be of another thing."""
    zoom_exponent: float = 0.75
    """The second look outweighs the first by the ratio of their cells' areas, to this power."""
    border_logit: float = -0.75
    """The logit at the border. At 0, SAM shaves hair and thin parts."""

    # The border. A "half cell" is half the side of a cell of the second look.
    largest_speck: float = 0.02
    """The largest doubtful island or hole that is removed, as a share of the subject's area."""
    rim_cells: int = 2
    """The width of the strip along the picture's rim that SAM tends to leave out of a mask."""
    border_pixels: int = 1_500_000
    """The most pixels at which colours are compared. The border is interpolated between them."""
    grain: float = 0.5
    """The blur that keeps a camera's noise out of the border, in those pixels."""
    unsure_reach: int = 1
    """Colours this near to the network's border, in half cells, describe neither side."""
    colour_reach: float = 2.0
    """The sigma over which each side's colour is averaged, in half cells."""
    least_support: float = 0.03
    """The share of that neighbourhood that a side must fill for its colour to count in full."""
    colour_noise: float = 12.0
    """The difference between the sides, in grey levels, at which colour counts half."""
    colour_weight: float = 3.0
    """What a pixel's colour may add to its logit, or take away."""


TUNING = SubjectTuning()
