"""The thresholds by which outlines are matched to frames, and drawn lines are closed."""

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
    max_gap: float = 0.02
    """The widest gap in a drawn line that is closed, as a share of the image's diagonal."""
    max_gap_floor: float = 12.0
    """In pixels. Gaps up to this are closed in an image of any size."""


TUNING = AnnotationTuning()
