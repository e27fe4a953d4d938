"""The built-in detector: DETR's boxes of some kinds of thing."""

from collections.abc import Sequence
from functools import cache

from vidbw.frames import Pixels, Size
from vidbw.networks.detr import Detr
from vidbw.settings.kinds import KINDS
from vidbw.tracking.parts import Detection

_detr = cache(Detr)


def detect(pixels: Pixels, kinds: Sequence[str], area: float = 300_000) -> list[Detection]:
    """Return the things of those `kinds` in a picture, which is seen at about `area` pixels."""
    size = Size.of(pixels)
    corners, probabilities = _detr().detect(pixels, size.scaled((area / size.area) ** 0.5))
    scores = probabilities[:, [KINDS[kind] for kind in kinds]]
    corners = corners * (size * 2)
    return [
        Detection((left, top, right - left, bottom - top), float(row.sum()), kinds[row.argmax()])
        for (left, top, right, bottom), row in zip(corners.tolist(), scores, strict=True)
        if row.sum() > 0.3
    ]
