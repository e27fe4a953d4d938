"""The stylizer's tuning: what shapes the look, and is not a user's setting."""

from dataclasses import dataclass

from vidbw.solvers import Merging


@dataclass(frozen=True)
class StylizingTuning:
    """Lengths are in working pixels, and lightness in sigmas: the picture's standard deviation.

    A "cell" is a pixel of a plane at a quarter of the standard size: see `pyramid`.
    """

    # Statistics
    noise_floor: float = 12.0
    """The least sigma, in grey levels. A flatter picture is not stretched any further."""
    shadow_gamma: float = 0.35
    """How far the tone curve's exponent falls below 1, for each unit of `shadows`."""
    warmth: tuple[float, float] = (0.09, -0.05)
    """The weights of Cr and Cb in lightness: skin stays paper, and red parts from green."""
    plain_gain: float = 3.5
    """The gain of local contrast while `texture` is 0."""
    edge_floor: float = 0.6
    """The Sobel magnitude, on cells, from which an edge counts towards the ink level."""
    edge_prior: float = 0.002
    """The mean edge weight at which the ink level is halfway to middle grey."""
    level_edge_share: float = 0.5
    """How much of the ink level is the lightness at edges. The rest is the mean."""
    level_offset: float = 0.05
    """What is added to it."""
    anchor_grey: int = 115
    """The grey level above which the ink level is held back."""
    level_anchor: float = 0.5
    """The share of its excess that is taken off."""
    pale_margin: float = 0.25
    """How far up a pale picture's range such fixed grey levels are kept, at least."""
    level_local_share: float = 0.3
    """How far the ink level follows dark edges nearby, for each unit of `shadows`."""
    level_radius: int = 10
    """The reach of the edges that lower the ink level locally, in cells."""
    stroke_reach: float = 4.5
    """How far to smooth each way along a fully coherent line."""
    stroke_max_change: float = 0.25
    """The most that smoothing may change lightness. More would melt the corners of letters."""
    bar_black: int = 14
    """The lightest grey level of a letterbox bar, above the noise that compression leaves."""
    bar_shares: tuple[float, float] = (0.02, 0.4)
    """The thinnest and the thickest bar, as shares of the picture's side."""

    # Cues
    texture_radius: int = 4
    """Texture fills a square of this radius, in cells. An edge or an eye does not."""
    half_blur_clutter: float = 0.035
    """The clutter at which the picture is half blurred. Clutter is how far the flatter of the
    lightness's upper and lower envelopes departs from its own local mean, in sigmas."""
    saliency_gain: float = 3.4
    """The scale of saliency, which puts a good default threshold at the published q."""
    edge_weight: float = 1.5
    """How much an edge between regions raises saliency."""
    colour_edge_weight: float = 1.5
    """What a step of chroma counts in such an edge, against one of lightness."""
    clutter_weight: float = 6
    """How much clutter lowers saliency."""
    roughness_weight: float = 2
    """How much widespread fine gradients lower it."""
    roughness_floor: float = 0.22
    """The Sobel magnitude under which roughness does not count as changing."""
    line_weight: float = 0.375
    """The share of saliency that needs a clean line."""
    halo_weight: float = 0.25
    """How far the strongest contrast nearby limits the gain."""
    grain: float = 1.0
    """The contrast, in grey levels, that the greatest gain brings to 1."""
    texture_edge_exponent: float = 1.0
    """The power of a change of roughness in saliency."""
    colour_edge_exponent: float = 0.65
    """The power of a colour edge's ratio to those around it."""
    sigma_exponent: float = 0.7
    """The power of the picture's sigma, by which a dull picture gets less gain."""
    sigma_range: tuple[int, int] = (30, 50)
    """The sigma below which the gain stops falling, and that of a usual picture, in grey levels."""
    focus_radius: int = 4
    """How far sharp detail keeps its surroundings in focus, in cells."""
    background_radius: int = 28
    """The radius, in cells, of the area that must be soft to be a background."""
    defocus_below: float = 0.3
    """The sharpness under which an area is out of focus, as a share of the sharpest parts'."""
    defocus_penalty: float = 0.5
    """Saliency is divided by 1 plus this much of the defocus."""
    accent_hue_tolerance: float = 20
    """How far a hue may be from the accent's, in degrees."""
    accent_min_chroma: float = 22.0
    """The least chroma that counts as coloured at a quarter of white, in grey levels."""
    accent_unit: int = 8
    """The spare chroma, in grey levels, that is one unit of the accent's margin."""

    # The base's tone
    base_blur: float = 1.8
    """The sigma, in cells, by which texture and what is out of focus are blurred."""
    blank_gradient: float = 0.13
    """The Sobel magnitude, on cells, up to which a cell is wholly blank."""
    blank_lift: float = 0.2
    """How far blank areas lean to paper."""
    blank_paper: int = 120
    """The grey level above which they are paper anyway."""
    flat_barrier: float = 584.0
    """The distance in cells that a step of one sigma adds, when they are evened out."""
    flat_floor: float = 4.19
    """The part of that distance that is put down to noise."""
    flat_reach: float = 200
    """How far they are evened out, in cells."""
    flat_vote: float = 0.7
    """The most that one cell's margin counts in that."""
    flat_max_change: float = 1.0
    """The most that it changes a margin in focus."""
    base_area: float = 3.2
    """The factor for a unary term on cells."""

    # Dodging. Logarithms are natural ones of grey levels, and reaches are in cells.
    black_share: float = 0.3
    """How much of the picture's darkest grey is taken off before logarithms."""
    log_offset: float = 7.71
    """The grey levels that are added then."""
    skin_redness: tuple[float, float] = (0.03, 0.25)
    """The range of skin's red less green, over the sum of the channels."""
    barrier: float = 0.45
    """The distance in cells that a step of one grey level adds, within regions."""
    barrier_floor: float = 0.174
    """The part of that distance that is put down to noise."""
    near_reach: float = 6.7
    """The reach of the means of smoothness, hue and lightness."""
    far_reach: float = 6.6
    """That of features and shading."""
    smooth_roughness: float = 4.5
    """The departure from a 3x3 mean, in grey levels, at which a cell is half smooth."""
    grain_share: float = 0.8
    """The most of the picture's least roughness that is put down to grain."""
    usual_sharpness: float = 6
    """The roughness of a sharp picture's sharper parts."""
    sharpness_exponent: float = 0.4
    """The power by which the allowed roughness falls in a softer one."""
    full_shading: float = 0.09
    """The Sobel magnitude of logarithms from which a cell counts as shaded."""
    min_shading: float = 0.75
    """The mean shading under which a cell votes against its region."""
    small_feature_weight: float = 0.98
    """What marks at the analysis size count, against those on cells."""
    light_mark_penalty: float = 1.5
    """What light marks take off."""
    feature_depth: float = 2.3
    """The depth up to which a mark counts with its fourth power."""
    usual_features: float = 0.011
    """The density of features that is no evidence either way."""
    feature_floor: float = 0.015
    """The share of it that a featureless cell is credited with."""
    feature_weight: float = 0.48
    """The weight, in the evidence for a face, of the features' logarithm."""
    smooth_weight: float = 3.4
    """That of the logarithm of smoothness."""
    shading_weight: float = 4.2
    """That of shading."""
    skin_weight: float = 0.16
    """That of skin's hue."""
    light_weight: float = 0.35
    """That of lightness."""
    lighter_weight: float = 1.4
    """That of being lighter than the rest of the region."""
    darker_penalty: float = 2.9
    """That of being darker than the featured areas nearby."""
    black_penalty: float = 0.8
    """That of being darker than `log_black`, without skin's hue."""
    log_black: float = 3.88
    """The logarithm of a grey level of about 40."""
    skin_patch_weight: float = 1.7
    """The weight of having more of skin's hue than the surroundings."""
    usual_skin_patch: float = 0.32
    """The excess that is no evidence either way."""
    patch_share: float = 0.64
    """How much of the other evidence still counts in such a patch."""
    dodge_reach: float = 24.0
    """How far the evidence is spread over its region."""
    vote_against: float = 0.71
    """The weight of the cells that vote against."""
    dodge_density: float = 0.28
    """The density of evidence at which an area is wholly judged against itself."""
    blurred_below: float = 0.33
    """The ratio of fine to coarse contrast under which a soft background is not dodged."""
    dodged_level: float = 0.46
    """The level there, as a share of the area's own grey above black."""
    hazy_black: float = 0.8
    """That black, as a share of the picture's darkest grey."""
    dodged_brightness: float = 0.12
    """How far a unit of `brightness` moves the level, as a share of that lightness."""
    dodged_gain: float = 14
    """The gain there, times that lightness."""
    feature_radius: int = 3
    """The radius of the features that are filled in, in cells."""
    feature_min_depth: float = 0.06
    """How much darker than their ground they must be, as a share of it."""
    feature_emphasis: float = 4
    """The thresholds that a whole such share adds to the evidence for ink."""

    # Hair
    large_face_eye_distances: tuple[float, ...] = (60, 76, 96, 120, 150, 190)
    """The face template's scales, in pixels of the standard size."""
    large_face_weights: tuple[float, ...] = (1.1, 7, 3.4)
    """Of the template, of skin or a featured area, and of calm around."""
    large_face_threshold: float = 17.0
    """The weighted sum from which there is a face."""
    large_face_slack: float = 3
    """How much lower that is later in a shot that has one, and higher in one that has none."""
    large_face_spread: float = 1.5
    """How far under the picture's best sum a face's middle reaches."""
    hair_roughness: float = 0.024
    """The departure of logarithms from a 3x3 mean from which a cell can be hair."""
    hair_darkness: tuple[float, float] = (0.55, 0.75)
    """The shares of the face's grey under which hair is surely dark, and may be."""
    hair_reach: tuple[int, int] = (45, 70)
    """How far from the face's middle the surely dark hair lies, in cells; and most of the rest."""
    hair_rim: float = 0.6
    """How much of a smooth, dark patch's rim must be hair for it to be hair too."""
    hair_arch: float = 0.6
    """How much of the half circle above the face must have hair."""
    hair_over_face: float = 0.8
    """The share of the face's middle that it may cover."""
    hair_lean: float = 0.1
    """How far it leans to ink, for each unit of brightness past 1."""
    min_hair_area: int = 40
    """The cells of a part that must be surely dark."""
    hair_share: float = 0.7
    """How much of it must be within reach, which a wood behind someone is not."""

    # Small faces and lettering
    small_face_eye_distances: tuple[float, ...] = (11.5, 16, 22, 30)
    """The template's scales, in pixels of the standard size."""
    small_face_roughness: float = 0.015
    """The departure of logarithms from a 3x3 mean at which skin is half smooth."""
    small_face_weights: tuple[float, ...] = (0.75, 6, 1.1, 1.4, 1.8)
    """Of the template, a patch of skin, features, upright marks, and calm around."""
    small_face_threshold: float = -6.4
    """The weighted sum at which a face begins to be found."""
    small_face_black_penalty: float = 4
    """The weight in that sum of being darker than `log_black`."""
    large_face: float = 0.35
    """The density of skin-like evidence at which a cell lies in a large face."""
    large_face_penalty: float = 1.5
    """What that takes off the sum."""
    wide_face_radius: int = 9
    """Half the width of skin, in cells, from which a face needs no fine detail."""
    lettering_contrast: float = 16
    """The mean depth of upright strokes, in grey levels, that is wholly text."""
    lettering_ratio: float = 6
    """How many times those above and below are taken off that."""
    lettering_ground: float = 0.4
    """How far the ground may differ from the letters' own before their map fades."""
    lettering_gain: float = 4.1
    """The gain on text, times its range of lightness."""
    panel_gradient: float = 10
    """The Sobel magnitude of grey levels, on cells, under which a sign or a page is plain."""
    panel_share: float = 0.08
    """How much of it dark lettering must cover for all of it to be paper."""
    fine_threshold: float = 1.3
    """A factor for `threshold` in fine detail."""
    fine_min_step: float = 5
    """The least threshold there, in grey levels, which keeps grain out."""
    fine_radius: float = 2.5
    """The radius of its neighbourhood."""
    fine_blurs: tuple[float, float] = (0.28, 0.55)
    """The sigmas of the blur before it, for lettering and for faces."""
    fine_emphasis: float = 0.5
    """How much of the features' emphasis it keeps."""

    # Paper scribbles
    scribble_dark: float = 110
    """The grey level under which a stroke's ground is dark, even if it is paper."""
    scribble_dark_share: float = 0.25
    """How much of a stroke must lie on dark ground for it to lighten, not erase."""
    scribble_reach: float = 30
    """How far it is spread over its region, in cells."""
    scribble_density: float = 0.3
    """The share of its own density at which the lightening is whole."""
    scribbled_level: float = 0.3
    """The level there, as a share of the area's own grey above black."""
    scribble_margin: float = 0.15
    """How much further that is lowered, so that black has a margin too."""

    # The subject
    min_clear_share: float = 0.01
    """How much of a picture must be clear for its alpha to be a subject, and not round corners."""
    subject_room: int = 12
    """How much of the whole working picture is kept round a subject that is drawn alone."""
    subject_zoom: float = 2.5
    """How many times finer than the whole picture a small subject may be drawn."""
    subject_fringe: int = 4
    """How far to each side of a mask's border the colours of subject and background may mix."""
    subject_light: int = 125
    """The grey level above which an area of the subject is paper, however light the rest is."""
    flat_spread: float = 2.0
    """The standard deviation, in grey levels, under which a subject is one flat colour."""
    flat_white: float = 225.0
    """The grey level under which such a subject is ink."""
    subject_reach: int = 20
    """How far a subject's border colours are continued before they have faded to its mean."""
    outline_width: float = 1.6
    """The outline's width, for each square root of `radius`."""
    thinnest_outline: float = 0.5
    """The share of that width that small subjects and tracked people get."""
    min_outline_width: float = 2.0
    """Its least width, in the picture's own pixels."""
    background_gain: float = 0.2
    """A factor for the gain round tracked people."""
    people_gain: float = 3.0
    """The least gain on tracked people."""
    calm_gain: float = 0.8
    """A factor for the gain on a photograph's calm background, which is drawn in lines."""
    calm_radius: float = 0.6
    """A factor for `radius` there."""
    calm_speckle: float = 2.0
    """A factor for `speckle` there."""
    calm_sigma: float = 40.0
    """The least sigma against which its contrast is judged, in grey levels."""
    calm_dark: float = 45.0
    """The median grey level under which it is ink."""

    # Energies
    tone_unary: float = 0.4
    """The weight of true tone in the base's unary term, for each unit of `tone`."""
    min_pairwise: float = 0.03
    """What a border along an edge still costs the base, while `tone` is on."""
    detail_unary: float = 4.0
    """The unary term of a detail in the composition cut."""
    band_unary: float = 0.5
    """That of the base, in the band round details."""
    weak_contrast: float = 0.05
    """The `contrast` setting up to which the base's unary terms are all weak, while `tone` is 0."""
    base_merging: Merging = Merging(min_weight=0.3, block=16)
    """For a full-size base with such terms."""
    detail_merging: Merging = Merging(min_weight=0.35, block=8, polish=True)
    """For any other full-size cut on local contrast."""
    speckle_weights: tuple[float, float] = (0.15, 3.0)
    """What a pixel counts towards its spot's area at no margin, and the most that margin adds."""

    # Optical flow and temporal coherence
    flow_stride: int = 5
    """The distance between the patches that DIS matches, on cells."""
    scene_cut_error: float = 0.35
    """The mean warping error that no motion explains, in sigmas."""
    fast_motion_error: float = 0.45
    """The mean frame difference at which twice the warping error is allowed, in sigmas."""
    min_flow_benefit: float = 0.025
    """The error that flow must remove for a pixel to count as moving, in sigmas."""
    motion_radius: int = 12
    """The radius, in cells, within which blank areas go along with what moves."""
    motion_share: float = 0.4
    """How much must move there."""
    border_error: float = 0.1
    """The warping error, in sigmas, that halves the temporal bias of borders."""
    base_error: float = 0.09
    """The same for the base."""
    full_bias_distance: float = 0.25
    """The distance from a warped border at which the temporal bias is whole."""
    base_bias: float = 0.12
    """The temporal bias of the base, for each unit of `tone`."""
    level_hysteresis: float = 0.4
    """How far a cell's margin leans to its side in the frame before."""
    settled_bias: float = 0.6
    """The bias from which a cell whose tone agrees with it is left out of the base's cut."""
    map_memory: float = 0.93
    """How much of the level and the areas is kept from one frame to the next."""
    map_error: float = 0.15
    """The warping error, in sigmas, that halves that."""
    map_slack: float = 0.4
    """The change in them that counts as small."""
    map_creep: float = 0.35
    """How fast small changes are followed, against large ones."""
    area_interval: int = 12
    """The most frames between searches for areas."""
    area_change: float = 0.2
    """The share of the picture that may be new before a search is due."""
    area_jump: float = 0.003
    """The sudden rise in that share that makes one due at once."""
    fade_in_ratio: float = 1.2
    """The rise in a shot's mean grey after which a search takes no account of those before."""
    single_bias: float = 0.4
    """The temporal bias of the `detail` and `unified` styles, against their data terms."""
    detail_bias: float = 0.95
    """That of details, as a share of the threshold. At 1, a line would outlast all evidence."""
    band_bias: float = 0.6
    """That of the composition cut, for each unit of `cohesion`."""
    accent_bias: float = 0.5
    """That of the accent, in units of its margin."""
    border_hysteresis: float = 0.9
    """How far a still border may be off before it is redrawn."""
    drift_check_interval: int = 25
    """The frames between labelings without bias."""
    drift_checks: int = 3
    """How many of those in a row must disagree to overrule the bias."""
    scribble_unchanged: float = 0.15
    """A place is unchanged if it differs from the scribbled frame by fewer sigmas than this."""
    scribble_occluded: float = 0.7
    """A scribble is occluded where it differs by more."""


TUNING = StylizingTuning()
