"""Find what lost data leaves in a decoded frame: smears, flat bands and wrong macroblocks.

Damage comes from one frame to the next, away from any object. It is constant down the columns, or
it is made of rectangles. It stays until the next keyframe, when the background shows again.
"""

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import (
    as_grey,
    box_blur,
    closing,
    colour_difference,
    connected_components,
    dilate,
    erode,
    opening,
)
from vidbw.tracking.segmentation.classifier import Prediction
from vidbw.tracking.segmentation.tuning import DAMAGE


class DamageMonitor:
    """Follows the damaged regions of aligned frames of one `shape`."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.mask = np.zeros(shape, np.bool_)
        """Where the last frame was damaged."""
        self._age = 0

    def heal(self, pixels: Pixels, background: Pixels) -> None:
        """Forget the regions in which this frame shows the background again."""
        if not self.mask.any():
            return
        self._age += 1
        for roi, part in connected_components(self.mask):
            wrong = colour_difference(pixels[roi], background[roi])[part] > DAMAGE.min_change
            if wrong.mean() < DAMAGE.healed_share or self._age > DAMAGE.max_frames:
                self.mask[roi] &= ~part

    def detect(self, current: Prediction, previous: Prediction) -> bool:
        """Add the damage that has come since the `previous` frame; return whether there is any."""
        near = dilate(previous.foreground, 2)
        new = erode(current.foreground & ~near, DAMAGE.min_side // 2)
        if not new.any():
            return False
        change = colour_difference(current.pixels, previous.pixels)
        changed = opening((change > DAMAGE.min_change / 2) & ~(self.mask | near), 1)
        found = np.zeros_like(new)
        for roi, part in connected_components(changed, 4, min_area=DAMAGE.min_side**2):
            border = part & ~erode(np.pad(part, 1), 1)[1:-1, 1:-1]
            touches = dilate(near[roi], 1)[border].mean() > DAMAGE.max_contact
            # Objects that move change no more than their own area.
            is_motion = touches and part.sum() < np.count_nonzero(near)
            if is_motion or not (new[roi] & part).any():
                continue
            flat = _is_flat(current.pixels[roi])[erode(part, 2)]
            is_flat = flat.size > 0 and flat.mean() > DAMAGE.flat_share
            if is_flat or _straightness(change[roi], part) > DAMAGE.straight_share:
                found[roi] |= part
        # Among many fast objects, one may be boxy by chance.
        if np.count_nonzero(found) <= DAMAGE.min_found_share * np.count_nonzero(changed):
            return False
        # One fault spoils many blocks, and not each of them shows it plainly.
        found |= opening(changed, DAMAGE.min_side // 2)
        found |= opening(near & (change > DAMAGE.min_change) & _is_flat(current.pixels), 2)
        self.mask |= dilate(found, 2)
        self._age = 0
        return True


def is_banded(pixels: Pixels, background: Pixels, is_matched: bool) -> bool:
    """Return whether a smear or a flat band, from edge to edge, explains an unrecognised frame."""
    now, before = (_is_flat(image).mean(axis=1) > 0.95 for image in (pixels, background))
    return bool((now & ~before).mean() > DAMAGE.banded_shares[not is_matched])


def _is_flat(pixels: Pixels) -> Mask:
    """Where the columns are constant, without even noise."""
    grey = as_grey(pixels).astype(np.float32)
    slope: Floats = np.abs(grey - np.roll(grey, 2, axis=0))
    return box_blur(slope, 1) < DAMAGE.max_slope


def _straightness(change: Floats, part: Mask) -> float:
    """The share of a region's border that runs straight along rows, or along columns if less."""
    # Compression leaves ringing around a block, which is much fainter than the block itself.
    region = closing(part & (change > np.median(change[part]) / 2), 1)
    shares = []
    for plane in (region, region.T):
        steps = np.ascontiguousarray(np.diff(plane.view(np.int8), axis=0))
        runs = (opening(steps == sign, (0, DAMAGE.min_side // 2)) for sign in (1, -1))
        shares.append((sum(map(np.count_nonzero, runs)) + 1) / (np.count_nonzero(steps) + 2))
    return min(shares)
