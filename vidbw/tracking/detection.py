"""The built-in detector: DETR's boxes of some kinds of thing."""

from collections.abc import Sequence
from functools import cache

from vidbw.frames import Pixels, Size
from vidbw.networks.detr import Detr
from vidbw.runtime import return_freed_memory
from vidbw.settings.kinds import KINDS
from vidbw.tracking.parts import Detection

_LEAST_SCORE = 0.3


@cache
def _detr() -> Detr:
    network = Detr()
    return_freed_memory()  # Loading takes more than twice what is kept.
    return network


def detect(pixels: Pixels, kinds: Sequence[str], area: float = 300_000) -> list[Detection]:
    """Return the things of those `kinds` in a picture, which is seen at about `area` pixels."""
    return detect_apart(pixels, [kinds], area)[0]


def detect_apart(
    pixels: Pixels, groups: Sequence[Sequence[str]], area: float
) -> list[list[Detection]]:
    """Do as `detect` does for several groups of kinds, in one pass of the network."""
    size = Size.of(pixels)
    corners, probabilities = _detr().detect(pixels, size.scaled((area / size.area) ** 0.5))
    corners = corners * (size * 2)
    boxes = [(x, y, right - x, bottom - y) for x, y, right, bottom in corners.tolist()]
    return [
        [
            Detection(box, float(row.sum()), kinds[row.argmax()])
            for box, row in zip(boxes, probabilities[:, [KINDS[it] for it in kinds]], strict=True)
            if row.sum() > _LEAST_SCORE
        ]
        for kinds in groups
    ]
