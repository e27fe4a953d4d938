"""Report a painted frame's objects."""

import numpy as np

from vidbw.outlines import Ids, Sighting
from vidbw.tracking.identities.shapes import Box
from vidbw.tracking.identities.tracks import Track

_SLIVER_OF_OBJECT = 0.2
_SLIVER_OF_PICTURE = 0.012
_LONGEST_LIMB = 0.5
"""In widths. What reaches further is a shadow or a neighbour."""
_STRIDE_SECONDS = 0.7
_HIDDEN = 0.8
"""The factor on the confidence of a box with no pixels."""


def sighting(
    track: Track, box: Box, extent: Box | None, picture: Box, confidence: float
) -> Sighting | None:
    """`box` is the whole object's and `extent` that of its pixels, if it has any."""
    inside = box.within(picture)
    if extent is None:
        if inside is None or inside.area < box.area / 2:
            return None
        return Sighting(track.id, inside.corner_and_size, track.label, True, _HIDDEN * confidence)
    if inside is None or not inside.shared_area(extent):
        inside = extent
    return Sighting(track.id, inside.corner_and_size, track.label, False, confidence)


def with_load(track: Track, box: Box, extent: Box | None, time: float) -> Box:
    """A template's box, widened by what has reached past it all through the last stride."""
    reaches = track.reaches
    if extent:
        spare, shift = (extent.width - box.width) / 2, extent.x - box.x
        reaches.append((time, (spare - shift) / box.width, (spare + shift) / box.width))
    reaches[:] = [reach for reach in reaches if reach[0] > time - _STRIDE_SECONDS]
    if not reaches:
        return box
    _, left, right = (min(max(min(side), 0), _LONGEST_LIMB) for side in zip(*reaches, strict=True))
    return box._replace(
        x=box.x + box.width * (right - left) / 2, width=box.width * (1 + left + right)
    )


def erase_sliver(ids: Ids, name: int, box: Box, extent: Box, picture: Box) -> bool:
    """If only a hand or a foot reaches over the edge, it has not entered yet, or has left."""
    if picture.holds(extent, margin=2):
        return False
    left, top, width, height = map(round, extent.corner_and_size)
    window = ids[top : top + height, left : left + width]
    pixels = window == name
    across = 0 if min(left, picture.width - left - width) < 2 else 1
    depth = np.count_nonzero(pixels) / box[3 - across]
    if depth > min(_SLIVER_OF_OBJECT * box[2 + across], _SLIVER_OF_PICTURE * picture[2 + across]):
        return False
    window[pixels] = 0
    return True
