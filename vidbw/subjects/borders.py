"""From a network's coarse logits to a crisp border that lies on the picture's own edges."""

import cv2
import numpy as np

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import as_rgb, erode, gaussian, label_components, resize, to_uint8
from vidbw.subjects.tuning import TUNING


def tidied(logits: Floats) -> Floats:
    """Return the logits carried to the rim, less the small islands and holes with no sure cell."""
    strip = TUNING.rim_cells
    logits = np.maximum(logits, np.pad(logits[strip:-strip, strip:-strip], strip, mode="edge"))
    for sign in (1, -1):
        labels = label_components(sign * logits > 0)
        is_kept = np.bincount(labels.ravel()) > TUNING.largest_speck * (logits > 0).sum()
        is_kept[0] = is_kept[labels[sign * logits > TUNING.doubt_logit]] = True
        logits = np.where(is_kept[labels], logits, np.float32(-sign * TUNING.doubt_logit))
    return logits


def coverage(logits: Floats, pixels: Pixels) -> Pixels:
    """Return a mask at the picture's size, from 0 to 255, whose edge is about a pixel wide."""
    size = Size.of(pixels)
    working = size.scaled(min(1, (TUNING.border_pixels / size.area) ** 0.5))
    colours = gaussian(as_rgb(resize(pixels, working, "area")).astype(np.float32), TUNING.grain)
    prior = gaussian(resize(logits, Size.of(logits).scaled(2), "cubic"), 1)
    votes = _colour_votes(colours, prior)
    field = resize(prior, working, "cubic") + TUNING.colour_weight * votes
    field = gaussian(field, TUNING.grain)
    is_stray = _strays(field, resize(prior, working, "bilinear"))
    field = np.where(is_stray, -field, field)
    # The field over its slope is the distance to the border, which is safe to interpolate.
    slope = cv2.magnitude(*(cv2.Sobel(field, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    distance = (field / np.maximum(slope, 1e-6)).clip(-2, 2) * (size.width / working.width)
    return to_uint8(resize(255 * distance + 127.5, size, "bilinear"))


def _colour_votes(colours: Floats, prior: Floats) -> Floats:
    """Return 1 where a pixel has the colour of the subject nearby, and -1 for the background's.

    The vote is weak where the two are alike, or either is mottled.
    """
    small = resize(colours, Size.of(prior), "area")
    (inner, inner_spread, inner_weight), (outer, outer_spread, outer_weight) = (
        _local_colour(small, erode(side, TUNING.unsure_reach)) for side in (prior > 0, prior <= 0)
    )
    step = inner - outer
    contrast = (step**2).sum(axis=2)
    trust = contrast / (contrast + inner_spread + outer_spread + TUNING.colour_noise**2)
    trust *= np.minimum(np.minimum(inner_weight, outer_weight) / TUNING.least_support, 1)
    direction = 2 * step / (contrast[..., None] + 1)
    offset = (direction * (inner + outer)).sum(axis=2) / 2
    direction, offset, trust = (
        resize(it, Size.of(colours), "bilinear") for it in (direction, offset, trust)
    )
    along = np.einsum("yxc,yxc->yx", direction, colours) - offset
    return np.asarray(trust * along.clip(-1, 1), np.float32)


def _local_colour(colours: Floats, known: Mask) -> tuple[Floats, Floats, Floats]:
    """Return the mean and the variance of the `known` colours nearby, and their weight."""
    moments = np.dstack([colours, (colours**2).sum(axis=2), np.ones_like(known, np.float32)])
    sums = gaussian(moments * known[..., None], TUNING.colour_reach)
    means = sums / (sums[..., 4:] + 1e-9)
    spread = (means[..., 3] - (means[..., :3] ** 2).sum(axis=2)).clip(0)
    return means[..., :3], spread, sums[..., 4]


def _strays(field: Floats, prior: Floats) -> Mask:
    """Return the islands and holes that colour alone has made."""
    strays = np.zeros(field.shape, bool)
    for side, vouched in ((field > 0, prior > 1), (field <= 0, prior < -1)):
        labels = label_components(side)
        is_vouched = np.bincount(labels[vouched], minlength=labels.max() + 1) > 0
        strays |= side & ~is_vouched[labels]
    return strays
