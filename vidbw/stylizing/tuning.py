"""The stylizer's tuning: what shapes the look, and is not a user's setting."""

from dataclasses import dataclass

from vidbw.solvers import Merging


@dataclass(frozen=True)
class StylizingTuning:
    """Lengths are in working pixels, and lightness in sigmas: the picture's standard deviation.

    A "cell" is a pixel of a plane at a quarter of the working size.
    """

    # Statistics
    noise_floor: float = 12.0
    """The least sigma, in grey levels. A flatter picture is not stretched any further."""
    shadow_gamma: float = 0.35
    """How far the tone curve's exponent falls below 1, for each unit of `shadows`."""
    warmth: tuple[float, float] = (0.28, -0.05)
    """The weights of Cr and Cb in lightness: skin stays paper, and red parts from green."""
    plain_gain: float = 3.5
    """The gain of local contrast while `texture` is 0."""
    edge_floor: float = 0.6
    """The Sobel magnitude, on cells, from which an edge counts towards the ink level."""
    edge_prior: float = 0.002
    """The mean edge weight at which the ink level is halfway to middle grey."""
    level_edge_share: float = 0.65
    """How much of the ink level is the lightness at edges. The rest is the mean."""
    level_local_share: float = 0.5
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
    roughness_weight: float = 3
    """How much widespread fine gradients lower it."""
    texture_edge_exponent: float = 0.8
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
    diffusion_steps: int = 30
    """The rounds of diffusion that level an out-of-focus area."""
    diffusion_max_change: float = 0.6
    """The most that they may change lightness, for each unit of `focus`."""
    accent_hue_tolerance: float = 20
    """How far a hue may be from the accent's, in degrees."""
    accent_min_chroma: float = 22.0
    """The least chroma that counts as coloured at a quarter of white, in grey levels."""
    accent_unit: int = 8
    """The spare chroma, in grey levels, that is one unit of the accent's margin."""

    # The subject
    min_clear_share: float = 0.01
    """How much of a picture must be clear for its alpha to be a subject, and not round corners."""
    subject_room: int = 12
    """How much of the whole working picture is kept round a subject that is drawn alone."""
    subject_zoom: float = 2.5
    """How many times finer than the whole picture a small subject may be drawn."""
    subject_fringe: int = 4
    """How far to each side of a mask's border the colours of subject and background may mix."""
    subject_light: float = 125.0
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
    base_texture_blur: float = 1.8
    """The sigma, in cells, by which texture is blurred before the base is cut."""
    weak_contrast: float = 0.05
    """The `contrast` setting up to which the base's unary terms are all weak, while `tone` is 0."""
    base_merging: Merging = Merging(min_weight=0.3, block=16)
    """For a full-size base with such terms."""
    detail_merging: Merging = Merging(min_weight=0.35, block=8, polish=True)
    """For any other full-size cut on local contrast."""
    speckle_weights: tuple[float, float] = (0.15, 3.0)
    """What a pixel counts towards its spot's area at no margin, and the most that margin adds."""

    # Optical flow and temporal coherence
    flow_side: int = 300
    """Flow is computed on as many pixels as a square this wide."""
    scene_cut_error: float = 0.35
    """The mean warping error that no motion explains, in sigmas."""
    fast_motion_error: float = 0.3
    """The mean frame difference at which twice the warping error is allowed, in sigmas."""
    min_flow_benefit: float = 0.01625
    """The error that flow must remove for a pixel to count as moving, in sigmas."""
    border_error: float = 0.14
    """The warping error, in sigmas, that halves the temporal bias of borders."""
    base_error: float = 0.22
    """The same for the base."""
    full_bias_distance: float = 0.25
    """The distance from a warped border at which the temporal bias is whole."""
    base_bias: float = 0.12
    """The temporal bias of the base, for each unit of `tone`."""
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
