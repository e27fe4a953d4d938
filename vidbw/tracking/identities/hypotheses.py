"""Merge and split hypotheses: one layer for a lorry that is tiled with two, two for companions."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from vidbw.frames import Floats
from vidbw.tracking.identities.colour_grid import ColourGrid
from vidbw.tracking.identities.layers import ANYONE, Sprite, Stack, explained
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.shapes import Box, Category
from vidbw.tracking.identities.tracks import Track

_VOTES = 3
_AS_GOOD, _AS_GOOD_SIDE_BY_SIDE = 0.9, 0.96
"""One layer is preferred if it explains this share of what two do."""
_WIDE, _TALL = 1.08, 1.35
_CLEARLY_BETTER = 1.16
"""Two layers on one person explain up to about this much more than one layer does."""
_LEAST_APART = 0.5


class Merger:
    """Joins two layers that have never been apart, once one layer keeps doing as well."""

    def __init__(self, priors: ScenePriors) -> None:
        self._priors = priors
        self._votes: dict[tuple[Track, Track], int] = {}

    def trial(self, cells: ColourGrid, layers: Mapping[Track, Sprite]) -> None:
        earlier, self._votes = self._votes, {}
        for elder, younger in combinations(layers, 2):
            pair = layers[elder], layers[younger]
            if pair[0].box.gap(pair[1].box) > 0 or not (elder.motion and younger.motion):
                continue
            if not (_may_be_part(elder, younger) or _may_be_part(younger, elder)):
                continue
            union = Box.around([layer.box for layer in pair])
            others = [
                layer
                for track, layer in layers.items()
                if track not in (elder, younger) and layer.box.gap(union) < 0
            ]
            kind = (elder if pair[0].box.area > pair[1].box.area else younger).kind
            box = _single_box(cells, self._priors.occlusion, kind, pair, others)
            if box and not self._is_single_file(kind, box, pair):
                self._votes[elder, younger] = earlier.get((elder, younger), 0) + 1
                if self._votes[elder, younger] >= _VOTES:
                    elder.absorb(younger, kind, box)

    def _is_single_file(self, kind: Category, box: Box, pair: Sequence[Sprite]) -> bool:
        """From above, two people who follow each other have the shape of one giant."""
        usual = self._priors.shapes.usual_box(kind, box).height
        is_apart = abs(pair[0].box.y - pair[1].box.y) > _LEAST_APART * usual
        return kind.upright and is_apart and all(0.75 < it.box.height / usual < 1.3 for it in pair)


def _may_be_part(track: Track, other: Track) -> bool:
    small = track.steps[-1].box.height < 0.6 * other.steps[-1].box.height
    return not track.claimed and (track.seconds_apart < 0.3 or (small and track.kind is other.kind))


def _single_box(
    cells: ColourGrid,
    occlusion: Floats,
    kind: Category,
    pair: tuple[Sprite, Sprite],
    others: Sequence[Sprite],
) -> Box | None:
    """The box of one object that accounts for the shape of both, if there is one."""
    union = Box.around([layer.box for layer in pair])
    aspect = kind.width / kind.height
    # Seen from above, something long may turn end-on.
    leeway = 1.15 if kind.upright else 1.6 * max(aspect, 1 / aspect)
    if union.width / union.height > 1.4 * leeway * aspect:
        return None
    width = min(max(union.width, aspect * union.height / leeway), aspect * union.height * leeway)
    first, second, *around = (layer._replace(odds=ANYONE) for layer in (*pair, *others))
    apart = explained(cells, occlusion, first, around)[0]
    apart += explained(cells, occlusion, second, [*around, first])[0]
    single = Sprite(union._replace(width=width), kind.template, ANYONE)
    together, box = explained(cells, occlusion, single, around, 0.05)
    in_shape = abs(math.log(box.width / box.height / aspect)) < math.log(1.15 * leeway)
    share = _AS_GOOD_SIDE_BY_SIDE if _side_by_side(first.box, second.box) else _AS_GOOD
    return box if in_shape and together > share * apart > 0 else None


def _side_by_side(first: Box, second: Box) -> bool:
    alike = 0.8 < first.height / second.height < 1.25
    return alike and abs(first.x - second.x) > (first.width + second.width) / 5


class Splitter:
    """Parts companions who have walked as one since they entered, leaving nothing unexplained."""

    def __init__(self, priors: ScenePriors) -> None:
        self._priors = priors
        self._votes: dict[Track, int] = {}

    def trial(self, cells: ColourGrid, layers: Mapping[Track, Sprite]) -> list[Track]:
        """Return the new tracks, for layers where two have done better several times running."""
        earlier, self._votes, companions = self._votes, {}, []
        for track, layer in layers.items():
            kind, box = track.kind, layer.box
            wide = box.width / box.height > _WIDE * kind.width / kind.height
            tall = box.height > _TALL * self._priors.shapes.usual_box(kind, box).height
            if not (
                track.motion and kind.upright and (wide or tall) and track.steps[-1].clarity > 0.7
            ):
                continue
            others = [
                other._replace(odds=ANYONE)
                for other in layers.values()
                if other is not layer and other.box.gap(box) < box.width
            ]
            if not (pair := self._pair(cells, track, box, others)):
                continue
            self._votes[track] = earlier.get(track, 0) + 1
            if self._votes[track] >= _VOTES:
                # The elder is most likely the one in front, whose colours it has learned.
                behind, track.motion.box = sorted(pair, key=lambda box: box.foot)
                companions.append(Track(kind, track.motion.beside(behind)))
        return companions

    def _pair(
        self, cells: ColourGrid, track: Track, box: Box, others: list[Sprite]
    ) -> tuple[Box, Box] | None:
        kind, occlusion = track.kind, self._priors.occlusion
        width = min(box.width, 1.15 * box.height * kind.width / kind.height)
        single = Sprite(box._replace(width=width), kind.template, ANYONE)
        usual = self._priors.shapes.usual_box(kind, box)
        spare = box.height - usual.height
        if not -0.15 < spare / usual.height < 1.1:
            return None
        # Side by side, or if it is tall, one behind the other.
        across, down = (
            (0, spare / 2) if box.height > _TALL * usual.height else (0.3 * usual.width, 0)
        )
        starts = [usual._replace(x=box.x + it * across, y=box.y + it * down) for it in (-1, 1)]
        stack = Stack(cells, occlusion, [single._replace(box=start) for start in starts] + others)
        spread = Box(0.3 * usual.width, 0.1 * usual.height, 0.02 * usual.width, 0.03 * usual.height)
        for index in (0, 1, 0, 1):
            stack.fit(index, starts[index], spread)
        left, right = (single._replace(box=stack.box(index)) for index in (0, 1))
        if left.box.distance(right.box) < _LEAST_APART * usual.width:
            return None
        as_two = explained(cells, occlusion, left, others)[0]
        as_two += explained(cells, occlusion, right, [*others, left])[0]
        as_one = explained(cells, occlusion, single, others, 0.03)[0]
        return (left.box, right.box) if as_two > _CLEARLY_BETTER * as_one else None
