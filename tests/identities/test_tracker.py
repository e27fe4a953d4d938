"""The whole tracker, on real footage and through its public names."""

from dataclasses import replace

import numpy as np
import pytest
from staged_scenes import assert_consistent
from track_fixtures import PETS, pets_ids

import vidbw
from vidbw.io.sources import open_source

# Model-labelled: a point on the trunk of each person, by frame. They meet at the sign in between.
TRUNKS = {
    0: {1: (266, 248), 2: (515, 180), 3: (666, 268)},
    10: {1: (330, 235), 2: (484, 190), 3: (563, 262)},
    70: {2: (386, 206), 3: (307, 190), 4: (461, 218), 5: (492, 212), 6: (604, 238)},
    99: {1: (437, 194), 2: (393, 198), 3: (356, 225), 4: (505, 175), 5: (526, 178), 6: (602, 182)},
}


@pytest.fixture(scope="module")
def frames():
    return list(open_source(PETS).frames())


@pytest.fixture(scope="module")
def model(frames):
    return vidbw.learn_tracker([(frames[0].pixels, vidbw.Outline(pets_ids()))], frames[::4])


def names_at_trunks(tracked, number):
    """For each person, the commonest id round the point."""
    return {
        person: int(np.bincount(tracked.ids[y - 3 : y + 4, x - 2 : x + 3].ravel()).argmax())
        for person, (x, y) in TRUNKS[number].items()
    }


def assert_everyone_keeps_one_id(results):
    """`results` is indexed by the clip's own frame numbers."""
    names = {}
    for number in TRUNKS:
        for person, name in names_at_trunks(results[number], number).items():
            assert names.setdefault(person, name) == name, (person, number)
    assert [names[person] for person in (1, 2, 3)] == [1, 2, 3]
    assert len(set(names.values()) - {0}) == 6
    # Six people, and one more far away on the lawn.
    assert len({sighting.id for tracked in results for sighting in tracked.objects}) <= 7


def test_everyone_in_the_sample_keeps_one_id(frames):
    results = list(vidbw.track(frames, pets_ids()))
    for tracked in results:
        assert_consistent(tracked)
    assert_everyone_keeps_one_id(results)


def test_ids_from_the_last_frame_reach_back_to_the_first(frames, model):
    backwards = [frame.pixels for frame in reversed(frames)]
    results = list(vidbw.track(backwards, pets_ids(), frame=99, fps=10, model=model))
    assert_everyone_keeps_one_id(results[::-1])


def test_ids_reach_a_range_that_starts_after_the_outlined_frame(frames, model):
    tracker = vidbw.Tracker(model, [vidbw.Outline(pets_ids())])
    tracker.trace_outlined(lambda first, end: frames[first:end], start=10)
    first = next(tracker.run(frames[10:25]))
    assert names_at_trunks(first, 10) == {1: 1, 2: 2, 3: 3}


def test_a_stream_that_reuses_its_buffer_is_read_once(frames):
    def camera():
        buffer = np.empty_like(frames[0].pixels)
        for frame in frames[:21]:
            buffer[:] = frame.pixels
            yield buffer

    results = list(vidbw.track(camera(), pets_ids() > 0, fps=10))
    assert [tracked.frame.time for tracked in results] == [number / 10 for number in range(21)]
    assert np.array_equal(results[3].frame.pixels, frames[3].pixels)
    assert len(set(names_at_trunks(results[10], 10).values()) - {0}) == 3


def test_a_saved_model_tracks_the_same_by_either_loop(frames, model):
    tracker = vidbw.Tracker(vidbw.TrackModel.from_arrays(model.to_arrays()))
    by_hand = [done for frame in frames[:12] for done in tracker.update(frame)] + tracker.finish()
    for one, other in zip(by_hand, vidbw.Tracker(model).run(frames[:12]), strict=True):
        assert one.objects == other.objects and np.array_equal(one.ids, other.ids)


def test_the_frames_before_a_cut_are_delivered_before_the_error(frames, model):
    elsewhere = [replace(frame, pixels=frame.pixels[::-1, ::-1]) for frame in frames[10:60]]
    numbers = []
    with pytest.raises(vidbw.ViewChanged) as change:
        numbers.extend(t.frame.number for t in vidbw.Tracker(model).run(frames[:10] + elsewhere))
    assert numbers == list(range(change.value.frame)) and len(numbers) >= 10

    tracker, by_hand = vidbw.Tracker(model), []
    with pytest.raises(vidbw.ViewChanged):
        for frame in frames[:10] + elsewhere:
            by_hand += [tracked.frame.number for tracked in tracker.update(frame)]
    assert by_hand == numbers


@pytest.mark.parametrize("kind", [list, iter])
@pytest.mark.parametrize(
    ("count", "outlines", "frame", "message"),
    [
        (0, pets_ids(), 0, "no frames"),
        (2, pets_ids(), 5, "frame 5 is outlined"),
        (2, pets_ids()[::2, ::2], 0, "outline of frame 0 is 384x288"),
        (2, pets_ids() * 0, 0, "nothing is outlined"),
        (2, pets_ids() / 2, 0, "float64"),
        (2, (), 0, "outlines or a model"),
    ],
)
def test_bad_requests_say_what_is_wrong(frames, kind, count, outlines, frame, message):
    with pytest.raises(vidbw.UsageError, match=message):
        list(vidbw.track(kind(frames[:count]), outlines, frame=frame))
