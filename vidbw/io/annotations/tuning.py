"""The thresholds for matching outlines to frames, reading masks, and filling strokes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AnnotationTuning:
    """Differences between images are in grey levels, 0 to 255."""

    max_frames: int = 8
    """Frames taken from one file, unless they are corrections or `--frame` asks for more."""
    max_corrections: int = 32
    """Corrected frames taken from one file."""
    max_searched_images: int = 32
    """Annotated images that are looked for in the footage."""
    compared_pixels: int = 150_000
    """Images are subsampled to about this area before they are compared."""
    max_difference: int = 32
    """Differences are truncated here, so that a marker's lines cost the same on every frame."""
    same_view_mse: float = 16.0**2
    """The mean squared difference below which an image may show a frame."""
    same_objects_mse: float = (64 / 3) ** 2
    """The same under the outlines, where JPEG does worse."""
    neighbour_frames: int = 10
    """Frames this soon after the best match are too like it to count as the runner-up."""
    look_ahead_frames: int = 60
    """Frames to read past a clear match, before a search ends early."""
    image_match_ratio: float = 0.3
    """An image's match is clear at this share of the runner-up's cost."""
    mask_match_ratio: float = 0.7
    """The same for a mask, which is matched by the contrast along its border."""
    max_stray_share: float = 0.05
    """A drawing with a higher `stray_share` against its frame may show another frame."""

    noise: int = 16
    """The grey levels that lossy compression may add to a flat colour."""
    white: int = 200
    """The mean grey level above which a surround is white paper."""
    unlike_frame: int = 6
    """The median difference from a frame above which an image is not that frame, drawn on."""
    mask_extremes: float = 0.9
    """The share of black and white pixels above which an image that is unlike a frame is a mask."""
    sure_mask_extremes: float = 0.97
    """The share above which it is a mask even if it is like the frame."""
    max_painted: float = 0.9
    """The share of opaque pixels below which an image is paint on a transparent layer."""
    max_cut_out_flat: float = 0.3
    """Such paint is a photograph's cut-out if no more than this share of its pixels is flat."""
    matte_share: float = 0.7
    """The share of a matte that is black or white."""
    label_share: float = 0.002
    """The most of a matte that is flat grey."""
    close_up_border: float = 0.9
    """The most of a matte's border that its subject may cover."""
    paper_border: float = 0.6
    """The share of an image's border that a colour must exceed to be its paper."""
    max_fringe_values: int = 6
    """More values than this that occur only along edges are anti-aliasing, and no ids."""
    line_radius: float = 0.005
    """Half the width of a drawn line or a soft edge, as a share of the image's longer side."""
    line_share: float = 0.8
    """A mask may be outlines if over this share of it lies within `line_radius` of its edge."""
    enclosed_ratio: float = 1.5
    """It is, if filling its holes multiplies its area by more than this."""

    thickness_quantile: float = 0.8
    """This quantile of the stroke pixels' distances from the edge is half a stroke's thickness."""
    solid_radius: float = 6
    """In pixels. A patch is painted solid only if a disc of this radius fits in it."""
    max_solid_area: float = 40
    """A solid patch's area, in squares of its largest disc's radius. More is a thick line."""
    solid_ink: float = 0.9
    """The share of a solid patch, holes included, that must be painted."""
    outer_boundary: float = 0.15
    """A region is no hole if over this share of its boundary meets the background."""
    min_end_cosine: float = -0.2
    """Two stroke ends are joined if each one's cosine with the line to the other is above this."""
    min_cosine_sum: float = 0.6
    """And if the two cosines add up to more than this."""
    max_gap: float = 0.02
    """The widest gap in a drawn line that is closed, as a share of the image's diagonal."""
    max_gap_floor: float = 12.0
    """In pixels. Gaps up to this are closed in an image of any size."""


TUNING = AnnotationTuning()
