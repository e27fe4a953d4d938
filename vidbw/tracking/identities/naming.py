"""Give tracks their ids and labels: the user's where there are any, new ones otherwise."""

from collections import Counter
from collections.abc import Sequence

from vidbw.settings.kinds import KINDS
from vidbw.tracking.identities.claims import Claim
from vidbw.tracking.identities.tracks import Track


class Namer:
    def __init__(self, highest_reserved: int) -> None:
        self.former_ids: dict[int, int] = {}
        """For each of the user's ids, the one that its object had before the outlined frame."""
        self._reserved = self._last = highest_reserved

    def name(self, shown: Sequence[Track], everyone: Sequence[Track], time: float) -> None:
        """Name the tracks that are shown in the frame at that time."""
        for track in shown:
            step = track.step_at(time)
            if step and step.claim and step.claim.drawn:
                self._hand_over(step.claim, track, everyone)
        for track in shown:
            if track.id:
                continue
            claims = [step.claim for step in track.steps[track.index_at(time) :] if step.claim]
            drawn = [claim for claim in claims if claim.drawn]
            likeliest = Counter(drawn[:1] or claims).most_common(1)
            if likeliest and not drawn and _has_rival(*likeliest[0], everyone):
                likeliest = []
            if likeliest and all(other.id != likeliest[0][0].id for other in shown):
                self._hand_over(likeliest[0][0], track, everyone)
            else:
                self._last += 1
                track.id, track.label = self._last, _label(track)

    def _hand_over(self, claim: Claim, track: Track, everyone: Sequence[Track]) -> None:
        if track.id > self._reserved:
            self.former_ids.setdefault(claim.id, track.id)
        for other in everyone:
            if other.id == claim.id and other is not track:
                other.id, other.label = track.id, track.label
        track.id, track.label = claim.id, claim.label


def _label(track: Track) -> str:
    """Where the labels are the detector's own, it tells like shapes apart: a car from a truck."""
    detected = Counter(step.label for step in track.steps if step.label in KINDS).most_common(1)
    return detected[0][0] if detected and track.kind.label in KINDS else track.kind.label


def _has_rival(claim: Claim, count: int, everyone: Sequence[Track]) -> bool:
    """A few hints may fall on a neighbour, while most are on a track that has not shown yet."""
    return any(sum(step.claim == claim for step in track.steps) > count for track in everyone)
