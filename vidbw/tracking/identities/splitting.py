"""Part companions who have walked as one since they entered, and so left nothing unexplained."""

from collections.abc import Mapping

from vidbw.tracking.identities.colour_grid import ColourGrid
from vidbw.tracking.identities.layers import ANYONE, Sprite, Stack, explained
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.shapes import Box
from vidbw.tracking.identities.tracks import Track

_WIDE = 1.08
_CLEARLY_BETTER = 1.16
"""Two layers on one person explain up to about this much more than one layer does."""
_LEAST_APART = 0.5
_VOTES = 3


class Splitter:
    def __init__(self, priors: ScenePriors) -> None:
        self._priors = priors
        self._votes: dict[Track, int] = {}

    def trial(self, cells: ColourGrid, layers: Mapping[Track, Sprite]) -> list[Track]:
        """Return the new tracks, for layers where two have done better several times running."""
        earlier, self._votes, companions = self._votes, {}, []
        for track, layer in layers.items():
            kind, box = track.kind, layer.box
            wide = box.width / box.height > _WIDE * kind.width / kind.height
            if not (track.motion and kind.upright and wide and track.steps[-1].clarity > 0.7):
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
        if not 0.85 < box.height / usual.height < 1.3:
            return None
        starts = [usual._replace(x=box.x + side * 0.3 * usual.width) for side in (-1, 1)]
        stack = Stack(cells, occlusion, [single._replace(box=start) for start in starts] + others)
        spread = Box(0.3 * usual.width, 0.1 * usual.height, 0.02 * usual.width, 0.03 * usual.height)
        for index in (0, 1, 0, 1):
            stack.fit(index, starts[index], spread)
        left, right = (single._replace(box=stack.box(index)) for index in (0, 1))
        if abs(left.box.x - right.box.x) < _LEAST_APART * usual.width:
            return None
        as_two = explained(cells, occlusion, left, others)[0]
        as_two += explained(cells, occlusion, right, [*others, left])[0]
        as_one = explained(cells, occlusion, single, others, 0.03)[0]
        return (left.box, right.box) if as_two > _CLEARLY_BETTER * as_one else None
