"""Make sample frames comparable: one size, one view, one illumination."""

from collections.abc import Sequence

import numpy as np

from vidbw.camera import Affine
from vidbw.frames import Mask, Pixels, Size
from vidbw.imaging import as_rgb, resize
from vidbw.tracking.segmentation.illumination import IlluminationCompensator, is_grey
from vidbw.tracking.segmentation.registration import Registrar, displacement, warp_to_reference
from vidbw.tracking.segmentation.tuning import ILLUMINATION, REGISTRATION, SIZING


def align_samples(
    images: Sequence[Pixels], reference: Pixels, exclude: Mask
) -> list[tuple[Pixels, Affine]]:
    """Return each image in the reference's view and light, with the camera motion that was undone.

    Images of another view are dropped, and so are those that stay far more unlike the reference
    than others do, as in night mode. Nothing is measured under `exclude`.
    """
    registrar, size = Registrar(reference, exclude), Size.of(reference)
    count = min(len(images), SIZING.max_samples)
    aligned, mismatches = [], []
    for index in np.linspace(0, len(images) - 1, count).round().astype(int):
        pixels = as_rgb(resize(images[index], size, "halving"))
        found = registrar.register(pixels)
        is_same_view = found.is_matched_centrally if count > 1 else found.is_matched
        if is_same_view and displacement(found.affine, size) <= REGISTRATION.max_shake:
            illumination = IlluminationCompensator(reference)
            pixels = warp_to_reference(pixels, found.affine, reference)
            aligned.append((illumination.compensate(pixels, exclude), found.affine))
            mismatches.append(illumination.mismatch + (is_grey(pixels) != is_grey(reference)))
    # The very best may be the reference itself and its neighbours.
    limit = max(sorted(mismatches)[:4], default=0) + ILLUMINATION.max_sample_mismatch
    return [each for each, mismatch in zip(aligned, mismatches, strict=True) if mismatch < limit]
