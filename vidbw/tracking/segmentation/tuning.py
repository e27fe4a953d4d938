"""The thresholds, rates and counts of background subtraction: one record for each step.

Pixels are those of the working size, and colours are in grey levels from 0 to 255. The constants
that give a saved model its meaning are not here: they are format, and are marked so in `features`,
`background_model` and `boundary`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class RegistrationTuning:
    """How camera motion is measured, and how much of it is tolerated."""

    area: int = 80_000
    """Frames are registered at about this many pixels. The next three fields are at that size."""
    patch_radius: int = 7
    """Of the patch around a keypoint, in pixels."""
    still_distance: float = 0.25
    """A keypoint that moves by fewer pixels has not moved."""
    inlier_distance: float = 1.0
    """A keypoint this many pixels from where the motion puts it is an outlier."""
    unmoved_share: float = 0.6
    """A frame lies as an earlier one did if this share of its keypoints' patches are unchanged."""
    grid_side: int = 8
    """One keypoint is taken from each cell of a grid with this many rows and columns."""
    min_correlation: float = 0.7
    """The normalised cross-correlation at which a keypoint's patch is matched."""
    min_inliers: int = 4
    """Keypoints that must agree to recognise the view. It takes twice as many to move it."""
    min_contrast: float = 0.07
    """A frame with less than this share of the reference's contrast is blank."""
    max_shake: float = 0.06
    """The largest motion in any one frame, as a share of the diagonal."""
    max_drift: float = 0.025
    """The largest lasting motion, as a share of the diagonal."""
    drift_frames: int = 8
    """The time constant of the running mean that measures lasting motion."""
    max_glitch_frames: int = 3
    """How long a flash or a damaged picture may last before it counts as a cut."""
    max_occluded_frames: int = 50
    """How long something may cover the whole view before it counts as a cut."""


@dataclass(frozen=True)
class IlluminationTuning:
    """When and how changes of light are compensated."""

    probe_count: int = 1000
    """Tone curves are fitted to a thumbnail of about this many pixels."""
    refit_bias: float = 0.7
    """The mean error in any channel, in grey levels, at which the curves are fitted again."""
    refit_mismatch: float = 0.03
    """So they are when the share of probes that they miss rises by this much."""
    grey_spread: float = 1.5
    """A frame is grey if its channels differ by fewer grey levels on average."""
    max_sample_mismatch: float = 0.3
    """A sample frame is left out if that share is this much higher than in the best ones."""


@dataclass(frozen=True)
class RelightingTuning:
    """When and how the background is carried over a change that tone curves do not undo."""

    trigger: float = 0.2
    """It is considered once the share of the frame that is unlike it has risen by this much..."""
    trigger_frames: int = 25
    """...above its running mean, which has this time constant."""
    min_change: float = 8
    """The texture is judged where the frame differs by this many grey levels."""
    area: int = 30_000
    """The change is judged and fitted at about this many pixels, as are the next three fields."""
    min_texture: float = 0.04
    """The local deviation of log brightness from which a place has texture."""
    min_correlation: float = 0.6
    """The correlation with the background's texture from which it is kept."""
    block: int = 8
    """The side of the squares that each have a linear fit, in pixels."""
    reach: int = 16
    """How many pixels an object may have moved in each frame since it was last seen."""
    margin: int = 4
    """Pixels around the objects in which the frame is not taken for the new background."""


@dataclass(frozen=True)
class DamageTuning:
    """What counts as damage from lost data, and how long it may last."""

    min_side: int = 7
    """Of a damaged block, and of a straight stretch of its border, in pixels."""
    min_change: float = 12
    """A damaged pixel is off by this many grey levels, and has changed at once by half as many."""
    max_contact: float = 0.25
    """A change with more of its border on the previous foreground may be motion."""
    max_slope: float = 0.8
    """A column that changes by fewer grey levels in two rows is constant."""
    flat_share: float = 0.85
    """A sudden change is damage if its columns are constant over this share of it..."""
    straight_share: float = 0.7
    """...or if this share of its border runs along rows or columns."""
    min_found_share: float = 0.2
    """Such regions must make up this share of all that has suddenly changed."""
    healed_share: float = 0.3
    """A region has healed once less than this share of it is off."""
    unusable_share: float = 0.2
    """A frame with more than this share damaged is not used at all."""
    banded_shares: tuple[float, float] = (0.15, 0.6)
    """A frame whose middle is not recognised is damaged, and no cut, if this share of its rows has
    become constant: the first where its edge is recognised, and the second where nothing is."""
    max_frames: int = 300
    """The longest that damage lasts: a long group of pictures."""


@dataclass(frozen=True)
class GlareTuning:
    """What counts as a pool of light."""

    min_area: int = 40
    """In pixels. Smaller ones are left to the classifier."""
    edge_radius: int = 2
    """The step across a border is measured this many pixels to each side."""
    sharp_step: float = 0.6
    """A border is sharp where that step is this share of the region's gain in brightness."""
    max_sharp_share: float = 0.25
    """A region with more of its border sharp is an object."""


@dataclass(frozen=True)
class CaptionTuning:
    """What counts as burnt-in text."""

    max_height: int = 36
    """Of a character with its rim, in pixels."""
    min_area: int = 12
    """Of the strokes that it has in the background, in pixels."""
    stroke_radius: int = 3
    """A stroke is at most twice this many pixels wide."""
    min_contrast: int = 60
    """Between a stroke and what lies on both sides of it, in grey levels."""
    min_ink: int = 170
    """How bright a white stroke is at least, or how far a black one is from white."""
    min_density: float = 0.1
    """The share of a character's place that strokes cover, in the frame and in the background."""
    stroke_share: float = 0.9
    """The share of the changed pixels that lie on a stroke of one or the other."""


@dataclass(frozen=True)
class InitialisationTuning:
    """The photomontage that gives the first background image.

    Costs are on the scale of the log of the number of frames that share a cell's appearance.
    Distances are multiples of the usual distance between two views of the same background.
    """

    match_distance: float = 3.0
    """A cell further than this from the background shows something else."""
    seam_cost: float = 0.5
    """For each unit of distance across a seam."""
    max_seam_distance: float = 8.0
    """A seam costs no more beyond this distance."""
    outlined_background_cost: float = 1.0
    """For differing from what an outlined frame shows well away from its objects."""
    outlined_object_cost: float = 4.0
    """For looking like an outlined object nearby."""
    ghost_cost: float = 4.0
    """For a cell that other frames show to be a ghost."""
    ghost_edge_ratio: float = 0.25
    """A difference with a lower `ghosts.edge_ratio` is a ghost."""
    outlined_ghost_edge_ratio: float = 0.4
    """The same in an outlined frame, outside the outlines."""
    ghost_min_support: float = 1.3
    """A frame shows a ghost only where this many frames, itself included, look as it does."""
    ghost_shared_area: float = 0.25
    """That must hold for this share of the ghost."""
    ghost_rounds: int = 2
    """How often, at most, the montage is solved again without its ghosts."""
    usual_share: float = 0.25
    """An appearance that this share of the frames have is not an object that sways."""
    stationary_share: float = 0.45
    """An outlined object never left if the montage shows this share of it unchanged..."""
    stationary_colour_share: float = 0.15
    """...or has its colours in this share of its area."""
    part_stationary_colour_share: float = 0.05
    """From this lower share on, only the parts with those colours never left."""


@dataclass(frozen=True)
class UpdateTuning:
    """How the background model follows the footage."""

    interval: int = 6
    """Frames from one update to the next."""
    learning_rate: float = 0.06
    """Of the running mean, per update. Its time constant is `interval` over this, in frames."""
    noise_learning_rate: float = 0.02
    """Of the running variance, per update."""
    foreground_margin: int = 3
    """Pixels around the foreground in which the mean is frozen."""
    shadow_margin: int = 16
    """Pixels around the foreground that may hold its shadow and missed parts. There the variance
    is frozen, and the mean takes only small changes."""
    shadow_sigmas: float = 2.0
    """A change in that margin is small if it is under this many standard deviations."""
    still_sigmas: float = 3.0
    """A pixel that changes by fewer standard deviations of its noise is still."""
    sway: int = 4
    """Pixels by which a still region is widened, within its object, before its edges are judged."""
    ghost_edge_ratio: float = 0.28
    """A still region with a lower `ghosts.edge_ratio` is a ghost."""
    part_ghost_edge_ratio: float = 0.18
    """The same for a region that is less than half of its connected component."""
    old_ghost_edge_ratio: float = 0.58
    """The same for a region that has been still for `old_age`."""
    old_age: int = 5
    """In updates; under 255."""
    sliver_elongation: float = 10
    """An old region this many times as long as thick is the creeping edge of a shadow."""
    drift_interval: int = 250
    """Frames between returns to the trained illumination, when keypoints are also chosen anew."""


@dataclass(frozen=True)
class AugmentationTuning:
    """The synthetic training samples. Each probability is for one pasted object."""

    max_samples: int = 30
    """Synthetic frames in a training set."""
    object_pixels: int = 120_000
    """No more frames are made once this many pixels of objects have been pasted."""
    sample_pixels: int = 100_000
    """The most pixels of one synthetic frame that are trained on."""
    coverage: float = 0.10
    """The share of a frame that objects may cover."""
    max_objects: int = 40
    """In one frame."""
    light_patches: int = 6
    """Patches of sun or shade in each frame."""
    wide_shadows: int = 2
    """Large shadows in each frame, at most: only objects that cast a shadow give them a depth."""
    glares: int = 2
    """Pools of light and blurred insects in each frame."""
    scale_range: tuple[float, float] = (0.5, 1.8)
    """The least and greatest factor on an object's size."""
    distant_objects: int = 6
    """Further objects in each frame, which are tiny however large the outlined ones are."""
    distant_heights: tuple[float, float] = (10, 40)
    """Their least and greatest height, in pixels."""
    distant_weight: float = 1.5
    """Of one of their pixels, which are few. Another synthetic pixel weighs 1."""
    own_depth_probability: float = 0.3
    """That such a shadow is about as deep as its own."""
    plain_probability: float = 0.12
    """That it is all of one light colour."""
    max_reflection: float = 0.4
    """The opacity of its reflection in the floor, at most."""
    recolour_probability: float = 0.6
    """That its clothes get other colours."""
    camouflage_probability: float = 0.55
    """That such a colour is close to the background's."""
    shadow_probability: float = 0.6
    """That it casts a synthetic shadow as well as its own."""
    sun_probability: float = 0.25
    """That such a shadow is deep and blue, as in sunlight."""
    reflection_probability: float = 0.3
    """That the floor reflects it."""
    glass_probability: float = 0.25
    """That a pane beside it reflects it."""
    motion_blur_probability: float = 0.3
    """That it is blurred horizontally."""
    gap_probability: float = 0.2
    """That narrow gaps are cut into it."""


@dataclass(frozen=True)
class TrainingTuning:
    """The training set, and the boosted trees that are fitted to it."""

    outlined_weight: float = 1.0
    """Of a pixel of an outlined frame. A synthetic pixel weighs 1."""
    outlined_pixels: int = 300_000
    """The most pixels of all the outlined frames together that are trained on."""
    pseudo_label_frames: int = 12
    """About this many sample frames are labelled by a draft classifier and trained on."""
    pseudo_label_weight: float = 0.5
    """Of a pixel of such a frame."""
    pseudo_label_pixels: int = 25_000
    """The most pixels of one such frame that are trained on."""
    draft_effort: float = 0.4
    """The share of the synthetic data and of the rows that the draft classifier gets."""
    max_cutouts: int = 12
    """The most objects that are cut out of one frame."""
    min_shadow_share: float = 0.35
    """An object's shadow has a known depth if it has this share of the object's area."""
    shadow_gain_range: tuple[float, float] = (0.25, 1.15)
    """The least and greatest factor by which a shadow or reflection changes the luma."""
    max_shadow_tint: float = 0.25
    """How far the three channels' factors may differ from that one, added together."""
    max_roughness: float = 0.15
    """How far a shadow's factor may differ from its local mean, as a share of itself."""
    unlabelled_share: float = 0.4
    """A change beside an object is another object if this share of it is unlike a shadow..."""
    unlabelled_thickness: float = 0.4
    """...and it has this share of that object's thickness."""
    max_pixels: int = 850_000
    """No more samples are taken once the features of this many pixels are in memory."""
    rows: int = 80_000
    """About this many of those pixels are drawn to fit each stage."""
    trees: tuple[int, int] = (30, 90)
    """In the first stage and in the auto-context stage."""
    learning_rate: float = 0.25
    """Of boosting."""


@dataclass(frozen=True)
class PredictionTuning:
    """From a frame to a mask. Scores and weights are in log-odds of foreground."""

    candidate_sigmas: float = 3.0
    """Only cells whose mean residual is over this many standard deviations are classified."""
    reject_score: float = -1.0
    """A region with no higher score after the first stage skips the second."""
    certain_score: float = 5.0
    """A pixel with a score this far from zero keeps its label in the graph cut."""
    pairwise_weight: float = 1.5
    """The cost of a border between neighbours of the same colour."""
    pairwise_floor: float = 0.15
    """The share of that weight that is added whatever the contrast."""
    pairwise_contrast: float = 15.0
    """The step of colour, in grey levels, that halves the weight."""
    temporal_weight: float = 0.6
    """The share of a score that comes from the previous frame, where nothing has changed."""
    temporal_contrast: float = 8.0
    """The change from the previous frame, in grey levels, that halves that share."""


@dataclass(frozen=True)
class BoundaryTuning:
    """How far masks follow outlines that run inside the blurred edge."""

    max_threshold: float = 0.58
    """Of `boundary.soft_mask`: a quarter of a pixel inside. Masks that need it lose their halo."""
    doubtful_score: float = 2.0
    """A border pixel with no higher log-odds is halo..."""
    sure_score: float = 5.5
    """...if one with these log-odds..."""
    reach: int = 4
    """...lies within this many pixels."""
    limb_radius: int = 3
    """A part that is at most twice this many pixels wide has no halo."""


@dataclass(frozen=True)
class SizingTuning:
    """The working size, and the number of sample frames."""

    working_area: int = 200_000
    """Frames are segmented at about this many pixels..."""
    min_thickness: float = 12
    """...or at more, if the outlined objects would be thinner than this many pixels..."""
    max_working_area: int = 1_000_000
    """...but never at more than this."""
    sample_counts: tuple[int, int] = (48, 32)
    """Sample frames to ask for: of footage up to `max_working_area`, and of larger footage."""
    max_samples: int = 64
    """If more sample frames are given, this many are used."""
    min_refit_samples: int = 4
    """With fewer sample frames of another recording, a model keeps its background."""


SIZING, INITIALISATION = SizingTuning(), InitialisationTuning()
AUGMENTATION, TRAINING = AugmentationTuning(), TrainingTuning()
REGISTRATION, ILLUMINATION = RegistrationTuning(), IlluminationTuning()
RELIGHTING, DAMAGE = RelightingTuning(), DamageTuning()
GLARE, CAPTIONS = GlareTuning(), CaptionTuning()
PREDICTION, UPDATE = PredictionTuning(), UpdateTuning()
BOUNDARY = BoundaryTuning()
