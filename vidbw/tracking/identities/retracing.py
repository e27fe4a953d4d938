"""Follow a newcomer back in time, into the group or past the edge that it came from."""

from collections.abc import Sequence
from itertools import chain

from vidbw.tracking.identities.colour_grid import ColourGrid
from vidbw.tracking.identities.kalman import KalmanFilter
from vidbw.tracking.identities.layers import Stack, spread_of
from vidbw.tracking.identities.priors import ScenePriors
from vidbw.tracking.identities.tracks import Past, Step, Track
from vidbw.tracking.identities.tuning import MEASUREMENT

_KNOWN_SECONDS = 1.0
"""Its speed and colours are known after this long. It is also followed so far while hidden."""


def retrace_newcomers(
    tracks: Sequence[Track], frames: Sequence[tuple[float, ColourGrid]], priors: ScenePriors
) -> None:
    """`frames` are the times and cells of the frames that are not finished yet."""
    for track in tracks:
        if track.id or track.retraced:
            continue
        if any(
            it.score or it.missed or it.duration > MEASUREMENT.longest_step for it in track.steps
        ):
            continue
        if sum(step.duration for step in track.steps if step.fits) >= _KNOWN_SECONDS:
            track.retraced = True
            _retrace(track, tracks, frames, priors)


def _retrace(
    track: Track,
    everyone: Sequence[Track],
    frames: Sequence[tuple[float, ColourGrid]],
    priors: ScenePriors,
) -> None:
    first = track.steps[0]
    motion = _run_backwards(track, priors)
    earlier = Track(track.kind, motion, past=Past(evidence=_KNOWN_SECONDS))
    moves = []
    for time, cells in reversed(frames):
        if time >= first.time:
            continue
        motion.predict(-time, priors.shapes)
        near = {
            other: step
            for other in everyone
            if (step := other.step_at(time)) and step.box.gap(motion.box) < motion.box.size / 2
        }
        layers = [priors.layer(other, step.box) for other, step in near.items()]
        stack = Stack(cells, priors.occlusion, [*layers, priors.layer(track, motion.box)])
        # The neighbours were fitted without it, and have spread to cover it.
        for index, layer in enumerate(layers):
            stack.fit(index, layer.box, spread_of(layer.box, 0.05))
        gain = stack.fit(len(layers), motion.box, motion.spread)
        box, view = stack.box(len(layers)), stack.observe(len(layers))
        earlier.add(Step.measured(time, first.duration, box, gain, view))
        moves.append([(step, stack.box(index)) for index, step in enumerate(near.values())])
        motion.correct(box, earlier.steps[-1].visibility)
        if earlier.is_lost(priors.picture):
            break
    earlier.lose()
    for neighbour, box in chain.from_iterable(moves[: len(earlier.steps)]):
        neighbour.box = box
    track.steps[:0] = earlier.steps[::-1]
    track.colours += earlier.colours


def _run_backwards(track: Track, priors: ScenePriors) -> KalmanFilter:
    """Its motion on reaching its first step, by a clock that runs the other way."""
    last, *steps = track.steps[: track.index_at(track.steps[0].time + _KNOWN_SECONDS)][::-1]
    motion = KalmanFilter(track.kind, last.box, -last.time, priors.shapes)
    for step in steps:
        motion.predict(-step.time, priors.shapes)
        motion.correct(step.box, step.visibility)
    return motion
