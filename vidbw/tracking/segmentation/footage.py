"""Sample frames made comparable: one size, one view, one light."""

from collections.abc import Iterator, Sequence

import numpy as np

from vidbw.frames import Mask, Pixels
from vidbw.tracking.segmentation.imaging import as_rgb, resized
from vidbw.tracking.segmentation.light import Exposure
from vidbw.tracking.segmentation.view import Landmarks, Motion, is_shake, steadied

_MOST_SAMPLES = 64


def matched(
    pictures: Sequence[Pixels], reference: Pixels, avoid: Mask
) -> Iterator[tuple[Pixels, Motion | None]]:
    """Yield the matched pixels and motion of each picture with the reference's view."""
    landmarks = Landmarks(reference, avoid)
    count = min(len(pictures), _MOST_SAMPLES)
    for index in np.linspace(0, len(pictures) - 1, count).round().astype(int):
        pixels = as_rgb(resized(pictures[index], reference.shape))
        bearing = landmarks.locate(pixels)
        if (bearing.central if count > 1 else bearing.found) and is_shake(
            bearing.motion, reference.shape
        ):
            steady = steadied(pixels, bearing.motion, reference)
            yield Exposure(reference).relit(steady, avoid), bearing.motion
