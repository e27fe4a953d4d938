"""Decide, with hindsight, which steps belong to one object.

Two moves lower one cost of motion, colours and missed detections. At each of many moments, all
tracks are cut and their heads and tails are paired anew, which joins broken tracks and undoes
identity switches. And the detections of each look are dealt out anew among the tracks.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from statistics import fmean

import numpy as np
from scipy.optimize import linear_sum_assignment

from vidbw.frames import Doubles, Floats, Mask
from vidbw.kernels import kernel
from vidbw.tracking.identities.looks import Look
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.tracks import Step, Track, no_colours
from vidbw.tracking.identities.trajectories import Trajectory, link_costs, step_costs
from vidbw.tracking.identities.tuning import ASSOCIATION, MEASUREMENT

_NO_STATE = np.full((3, 8), np.nan)
_NEVER = 1000.0
_HOPELESS = 2 * ASSOCIATION.loose_end_detected


class _Chain(Trajectory):
    """A track, with running sums that describe its head and its tail at any cut."""

    def __init__(self, track: Track, priors: ScenePriors) -> None:
        super().__init__(track.steps, priors)
        self.track, self.count = track, len(self.steps)
        self.seconds = [0.0, *accumulate(it.duration * (it.score or 1) for it in self.steps)]
        self.drawn = [(index, it.drawn_id) for index, it in enumerate(self.steps) if it.drawn_id]
        self._tails = [no_colours()]

    def index_at(self, time: float) -> int:
        return int(self.times.searchsorted(time))

    def tail_colours(self, index: int) -> Floats:
        while len(self._tails) <= self.count - index:
            self._tails.append(self._tails[-1] + self.steps[-len(self._tails)].colours)
        return self._tails[self.count - index]

    def head_name(self, index: int) -> int:
        """The user's id for the object before a cut, or 0."""
        drawn = [name for at, name in self.drawn if at < index]
        return drawn[-1] if drawn else self.track.past.drawn_id

    def tail_name(self, index: int) -> int:
        return next((name for at, name in self.drawn if at >= index), 0)


class Association:
    """Rearranges `tracks` in place. Steps must not be added while it is in use."""

    def __init__(
        self, tracks: list[Track], looks: Sequence[Look], priors: ScenePriors, now: float
    ) -> None:
        self._tracks, self._looks, self._priors, self._now = tracks, looks, priors, now
        self._chains: dict[Track, _Chain] = {}

    def sweep(self, since: float) -> None:
        """Weigh every link from that time on."""
        looks = {look.time: look for look in self._looks if look.time >= since}
        starts = {chain.times[0] for chain in self._current() if not chain.track.id}
        for time in sorted({since, *looks, *starts}):
            if time >= since:
                self._relink(time)
                if time in looks and looks[time].steps:
                    self._deal(looks[time])

    def merge_twins(self) -> None:
        """Join tracks that lie on one another and take turns at one object's detections."""
        for twin in sorted(self._current(), key=lambda chain: chain.count):
            if twin.track.id or twin.drawn or not any(step.score for step in twin.steps):
                continue
            others = (it for it in self._current() if it.track is not twin.track)
            if elder := next((it.track for it in others if _are_twins(twin, it)), None):
                if twin.track.steps[-1].time > elder.steps[-1].time:
                    elder.motion = twin.track.motion
                for step in twin.track.cut_tail(-np.inf).steps:
                    rival = elder.step_at(step.time)
                    if not rival or (step.score > rival.score and not rival.drawn_id):
                        elder.put(step)
                del self._chains[elder], self._chains[twin.track]

    def _current(self) -> list[_Chain]:
        for track in self._tracks:
            if track not in self._chains:
                self._chains[track] = _Chain(track, self._priors)
        return [chain for track in self._tracks if (chain := self._chains[track]).count]

    def _relink(self, time: float) -> None:
        cuts = [(chain, chain.index_at(time)) for chain in self._current()]
        heads = [(chain, index) for chain, index in cuts if index]
        tails = [(chain, index) for chain, index in cuts if index < chain.count]
        if not (heads and tails):
            return
        savings = self._savings(heads, tails)
        pairs = _best_pairs(savings)
        for column, margin in zip(pairs.values(), _margins(savings, pairs), strict=True):
            chain, index = tails[column]
            chain.steps[index].margin = margin
        sources = {tails[column][0]: heads[row][0] for row, column in pairs.items()}
        moves = [
            (chain.track, sources[chain].track if chain in sources else None)
            for chain, index in tails
            if sources.get(chain) is not (chain if index else None)
        ]
        for tail, (old, new) in [(move[0].cut_tail(time), move) for move in moves]:
            if new is None:
                self._tracks.append(tail)
            else:
                new.join(tail, time)
                self._chains.pop(new, None)
            self._chains.pop(old, None)

    def _savings(self, heads: list[tuple[_Chain, int]], tails: list[tuple[_Chain, int]]) -> Doubles:
        """How much less it costs to join each head to each tail than to leave both loose."""
        lasts = [chain.steps[index - 1] for chain, index in heads]
        firsts = [chain.steps[index] for chain, index in tails]
        costs = link_costs(
            np.array([chain.forward[index - 1] for chain, index in heads]),
            np.array([chain.backward[index] for chain, index in tails]),
        )
        colour_costs = _colour_costs(
            [chain.track.colours - chain.tail_colours(index) for chain, index in heads],
            [chain.tail_colours(index) for chain, index in tails],
        )
        columns = {chain: column for column, (chain, _) in enumerate(tails)}
        kept = [(row, columns[chain]) for row, (chain, _) in enumerate(heads) if chain in columns]
        motion_costs, costs = costs, costs + colour_costs
        for at in kept:
            costs[at] = _kept_cost(lasts[at[0]], firsts[at[1]], motion_costs[at], colour_costs[at])
        ends, starts = (np.array([(it.time, *it.box) for it in side]) for side in (lasts, firsts))
        if self._looks:
            misses = ASSOCIATION.missed, ASSOCIATION.missed_covered
            costs += _miss_costs(costs < _HOPELESS, ends, starts, *self._look_tables, *misses)

        ends_at_edge, starts_at_edge = self._at_edge(ends), self._at_edge(starts)
        gaps = starts[:, 0] - ends[:, :1] - np.array([step.duration for step in firsts])
        is_outside = self._at_edge(ends, margin=-0.1)[:, None] & starts_at_edge
        names = np.array([chain.head_name(index) for chain, index in heads])[:, None]
        later_names = np.array([chain.tail_name(index) for chain, index in tails])
        is_named = (names > 0) & (later_names > 0)
        costs += is_named * np.where(names == later_names, -ASSOCIATION.same_name, _NEVER)
        costs[is_outside & (gaps > ASSOCIATION.longest_outside)] = _NEVER

        lengths = [chain.seconds[index] + chain.track.past.clear_time for chain, index in heads]
        # Someone who was seen a moment ago may not have gone yet.
        ending = np.minimum(
            _loose_costs(lasts, ends_at_edge, lengths), 2 + 4 * (self._now - ends[:, 0])
        )
        lengths = [chain.seconds[-1] - chain.seconds[index] for chain, index in tails]
        is_new = self._now - starts[:, 0] < 0.5
        starting = _loose_costs(
            firsts, starts_at_edge, np.where(is_new, ASSOCIATION.brief, lengths).tolist()
        )
        return np.asarray(ending[:, None] + starting - costs)

    def _at_edge(self, rows: Doubles, margin: float = 0.3) -> Mask:
        picture, (x, y, width, height) = self._priors.picture, rows[:, 1:].T
        room = np.minimum(
            (picture.width - width) / 2 - abs(x - picture.x),
            (picture.height - height) / 2 - abs(y - picture.y),
        )
        return np.asarray(room < margin * np.sqrt(width * height))

    @cached_property
    def _look_tables(self) -> tuple[Doubles, Doubles]:
        """Each look's time, weight and range of rows, and the sure boxes in those rows."""
        ends = list(accumulate(len(look.sure_boxes) for look in self._looks))
        rows = [
            (look.time, look.weight, end - len(look.sure_boxes), end)
            for look, end in zip(self._looks, ends, strict=True)
        ]
        return np.array(rows), np.concatenate([look.sure_boxes for look in self._looks])

    def _deal(self, look: Look) -> None:
        """Give each of a look's detections to the track that it suits best, or to none."""
        owners = {id(step): track for track in self._tracks if (step := track.step_at(look.time))}
        steps = [step for step in look.steps if not step.drawn_id]
        fixed = {
            track for track in self._tracks if (it := track.step_at(look.time)) and it.drawn_id
        }
        takers, heads, tails, colours = [], [], [], []
        for chain in self._current():
            before = chain.index_at(look.time)
            own = before < chain.count and chain.times[before] == look.time
            after = before + own
            is_near = chain.times[0] - 0.5 < look.time < chain.times[-1] + 0.5
            if is_near and (before or after < chain.count) and chain.track not in fixed:
                takers.append(chain.track)
                heads.append(chain.forward[before - 1] if before else _NO_STATE)
                tails.append(chain.backward[after] if after < chain.count else _NO_STATE)
                colours.append(chain.track.colours - (chain.steps[before].colours if own else 0))
        pairs: dict[int, int] = {}
        if takers and steps:
            is_sure = np.array([step.score >= MEASUREMENT.sure_score for step in steps])
            savings = np.where(is_sure, ASSOCIATION.sure_reward, ASSOCIATION.weak_reward)
            savings = savings - step_costs(np.array(heads), np.array(tails), steps)
            savings -= _colour_costs(colours, [step.colours for step in steps])
            savings += ASSOCIATION.keep * np.array(
                [[owners.get(id(step)) is track for step in steps] for track in takers]
            )
            pairs = _best_pairs(savings)
        wanted = {id(steps[column]): takers[row] for row, column in pairs.items()}
        moves = [
            (step, kind, old, wanted.get(id(step)))
            for step, kind in zip(look.steps, look.kinds, strict=True)
            if (old := owners.get(id(step))) is not wanted.get(id(step))
            and (id(step) in wanted or old in takers)
        ]
        for step, _, old, _ in moves:
            if old:
                old.remove(step)
                self._chains.pop(old, None)
        for step, kind, _, new in moves:
            if new is None and step.score >= MEASUREMENT.sure_score:
                self._tracks.append(new := Track(kind, None))
            if new:
                new.put(step)
                self._chains.pop(new, None)


def _are_twins(twin: _Chain, elder: _Chain) -> bool:
    first, end = twin.index_at(elder.times[0]), twin.index_at(elder.times[-1])
    shared = twin.steps[first:end]
    if len(shared) < 2 or (elder.count < twin.count and not elder.track.id):
        return False
    probes = shared[:: len(shared) // 8 + 1]
    if probes[0].box.gap(elder.steps[elder.index_at(probes[0].time)].box) > 0:
        return False
    if _colour_costs([twin.track.colours], [elder.track.colours]).item() > 0:
        return False
    overlaps = [step.box.iou(elder.box_at(step.time)) for step in probes]
    pairs = [(step, elder.track.step_at(step.time)) for step in shared if step.score]
    # Two objects are often detected at once.
    both = sum(min(step.score, rival.score) for step, rival in pairs if rival)
    return both <= ASSOCIATION.twin_together * len(pairs) and fmean(overlaps) > ASSOCIATION.twin_iou


def _kept_cost(last: Step, first: Step, motion: float, colours: float) -> float:
    """The cost of a link that exists, which is less than that of the same link made anew."""
    if first.time - last.time > 1.5 * first.duration or (last.score and first.score):
        return motion + colours - ASSOCIATION.keep
    # A template was followed here. If it went smoothly and in plain view, the light has changed.
    motion = min(motion, ASSOCIATION.followed_motion)
    trust = min(last.clarity, first.clarity) * (1 - motion / ASSOCIATION.followed_motion)
    colours = min(colours, colours * (1 - trust))
    return motion + colours - ASSOCIATION.keep_followed - ASSOCIATION.keep_clear * trust


def _loose_costs(steps: Sequence[Step], at_edge: Mask, seconds: Sequence[float]) -> Doubles:
    """A brief stretch may be noise, which needs no explaining."""
    inside = [ASSOCIATION.loose_end_detected if it.score else ASSOCIATION.loose_end for it in steps]
    costs = np.where(at_edge, ASSOCIATION.loose_end_at_edge, inside)
    return np.asarray(costs * np.minimum(np.array(seconds) / ASSOCIATION.brief, 1))


def _best_pairs(savings: Doubles) -> dict[int, int]:
    rows, columns = linear_sum_assignment(np.maximum(savings, 0), maximize=True)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: column for row, column in pairs if savings[row, column] > 0}


def _margins(savings: Doubles, pairs: dict[int, int]) -> list[float]:
    """How much would be lost by cutting each link, or by crossing it with one other."""
    rows, columns, gains = list(pairs), list(pairs.values()), np.maximum(savings, 0)
    own = gains[rows, columns]
    rivals = gains[:, columns]
    rivals[rows] += rivals[rows].T - own[:, None]
    rivals[rows, range(len(rows))] = 0
    free = np.delete(gains[rows], columns, axis=1).max(axis=1, initial=0)
    return list((own - np.maximum(rivals.max(axis=0), free)).tolist())


def _colour_costs(these: Sequence[Floats], those: Sequence[Floats]) -> Floats:
    """Compare histograms band by band. A band counts as far as both sides have shown it."""
    sides = []
    for colours in (these, those):
        counts = np.maximum(colours, 0)
        totals = counts.sum(axis=2) + 1e-12
        known = totals / (totals + ASSOCIATION.known_looks / 12)
        roots = np.sqrt(counts * (known**2 / totals)[..., None])
        sides.append((roots.reshape(len(counts), -1), known))
    (roots, known), (other_roots, other_known) = sides
    likeness = roots @ other_roots.T - ASSOCIATION.same_looks * known @ other_known.T
    return np.asarray(-ASSOCIATION.looks / known.shape[1] * likeness)


@kernel
def _miss_costs(
    wanted: Mask,
    ends: Doubles,
    starts: Doubles,
    looks: Doubles,
    boxes: Doubles,
    plain: float,
    covered: float,
) -> Doubles:
    """The cost of the looks that found nobody on the straight way from each end to each start."""
    costs, box = np.zeros((len(ends), len(starts))), np.empty(4)
    for row in range(len(ends)):
        for column in range(len(starts)):
            end, start = ends[row], starts[column]
            for look in looks[: len(looks) * wanted[row, column]]:
                if not end[0] < look[0] < start[0]:
                    continue
                along = (look[0] - end[0]) / (start[0] - end[0])
                for axis in range(4):
                    box[axis] = end[axis + 1] + along * (start[axis + 1] - end[axis + 1])
                showing = 1.0
                for other in boxes[int(look[2]) : int(look[3])]:
                    across = (box[2] + other[2]) / 2 - abs(box[0] - other[0])
                    down = (box[3] + other[3]) / 2 - abs(box[1] - other[1])
                    if across > 0 and down > 0:
                        shared = min(across, box[2], other[2]) * min(down, box[3], other[3])
                        showing *= 1 - shared / (box[2] * box[3])
                costs[row, column] += look[1] * (covered + plain * showing**2)
    return costs
