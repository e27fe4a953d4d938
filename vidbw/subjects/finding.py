"""From a picture and the user's hints to the subject's coverage."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from vidbw.frames import Pixels, Size
from vidbw.imaging import resize
from vidbw.networks.catalogue import SAM
from vidbw.networks.sam import Sam


def networks_for(is_auto: bool) -> tuple[str, ...]:
    """Return the names of the networks that `find_subject` may need, with `is_auto` or hints."""
    return (SAM.name,)


def find_subject(
    pixels: Pixels,
    points: Sequence[tuple[float, float]] = (),
    boxes: Sequence[tuple[float, float, float, float]] = (),
) -> Pixels | None:
    """Outline the things at some points and in some boxes, or with neither, the evident subject.

    Args:
        pixels: A grey or RGB picture.
        points: Each (x, y), in pixels, picks the whole thing that holds it.
        boxes: Each (left, top, right, bottom), in pixels, picks the thing that fills it.

    Returns:
        How much of each pixel the things cover, from 0 to 255. None if there is no subject.
    """
    size, sam = Size.of(pixels), _sam()
    encoding = sam.encode(pixels)
    shares = [np.divide(box, size * 2).tolist() for box in boxes]
    if not points and not boxes:
        shares = [[0.1, 0.1, 0.9, 0.9]]
    found = [sam.decode(encoding, box=box).logits[0] for box in shares]
    for point in points:
        logits = sam.decode(encoding, [(np.add(point, 0.5) / size).tolist()]).logits
        found.append(logits[(logits > 0).sum(axis=(1, 2)).argmax()])
    return np.where(resize(np.max(found, axis=0), size, "bilinear") > 0, 255, 0).astype(np.uint8)


@cache
def _sam() -> Sam:
    return Sam(448)
