"""From a picture and the user's hints to the subject's coverage."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from vidbw.cores import cores
from vidbw.errors import UsageError
from vidbw.frames import Doubles, Pixels, Size
from vidbw.imaging import resize
from vidbw.networks import fetch
from vidbw.networks.catalogue import DETR, DINO, SAM
from vidbw.networks.detr import Detr
from vidbw.networks.dino import Dino
from vidbw.networks.sam import Sam
from vidbw.subjects.choosing import Chooser
from vidbw.subjects.closeup import Choice, outline_closely
from vidbw.subjects.saliency import measure_saliency
from vidbw.subjects.things import Outliner, Thing
from vidbw.subjects.tuning import TUNING

_sam, _dino, _detr = cache(Sam), cache(Dino), cache(Detr)


def networks_for(*, only_boxes: bool) -> tuple[str, ...]:
    """Return the names of the networks that `find_subject` needs.

    Args:
        only_boxes: It is given boxes and no points.
    """
    return (SAM.name,) if only_boxes else (SAM.name, DINO.name, DETR.name)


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
        How much of each pixel the things cover, from 0 to 255. None if there are no hints and
        the picture has no subject.

    Raises:
        UsageError: A point or a box misses the picture.
        NetworkUnavailable: A network is missing, and cannot be downloaded.
    """
    size = Size.of(pixels)
    clicks = [_point_in_shares(point, size) for point in points]
    drawn = [_box_in_shares(box, size) for box in boxes]
    fetch(networks_for(only_boxes=bool(drawn) and not clicks))
    overview = resize(pixels, _fitted(size, min(size.area, TUNING.overview_pixels)), "area")
    things: list[Thing] = []
    if clicks or not drawn:
        outliner, chooser = _survey(overview)
        things = [it for click in clicks for it in chooser.at(click)] or chooser.evident()
        if not things:
            return None
    else:
        outliner = Outliner(_sam(), overview, TUNING.coarse_side)
    choices = [Choice(outliner.in_drawn_box(box), box) for box in drawn]
    choices += [Choice(thing) for thing in dict.fromkeys(things) if thing.area]
    return outline_closely(_sam(), pixels, choices)


def _survey(pixels: Pixels) -> tuple[Outliner, Chooser]:
    """Loading a network takes one core, so another runs meanwhile."""
    size = Size.of(pixels)
    with ThreadPoolExecutor(min(cores(), 2)) as pool:
        outlining = pool.submit(lambda: Outliner(_sam(), pixels, TUNING.coarse_side))
        patches = pool.submit(lambda: _dino().describe(pixels, _fitted(size, TUNING.patches)))
        boxes = pool.submit(lambda: _detr().detect(pixels, _fitted(size, TUNING.detector_pixels)))
        outliner = outlining.result()
        saliency = measure_saliency(patches.result(), outliner.size)
        return outliner, Chooser(outliner, boxes.result(), saliency)


def _fitted(size: Size, area: int) -> Size:
    aspect = min(max(size.width / size.height, 1 / TUNING.longest_aspect), TUNING.longest_aspect)
    return Size(*(max(round((area * it) ** 0.5), 1) for it in (aspect, 1 / aspect)))


def _point_in_shares(point: tuple[float, float], size: Size) -> Doubles:
    if not (0 <= point[0] <= size.width and 0 <= point[1] <= size.height):
        raise UsageError(f"the point {point[0]:g},{point[1]:g} is outside the {size} picture")
    return np.minimum(np.add(point, 0.5) / size, 1)


def _box_in_shares(box: tuple[float, float, float, float], size: Size) -> Doubles:
    shares: Doubles = np.divide(box, size * 2).clip(0, 1)
    if not (shares[:2] < shares[2:]).all():
        corners = ",".join(f"{it:g}" for it in box)
        raise UsageError(f"the box {corners} holds nothing of the {size} picture")
    return shares
