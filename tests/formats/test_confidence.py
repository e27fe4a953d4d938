"""Confidence in the outputs, and what is counted of someone hidden."""

from dataclasses import replace

import pytest
from track_fixtures import walk

from vidbw import Counter
from vidbw.io.exports.track_report import TrackReport
from vidbw.tracking.summary import TrackSummaries

DOOR, ROOM = {"door": [(200, 100), (200, 250)]}, {"room": [(200, 100), (300, 280)]}


def frames_of(xs, hidden=(), confidence=lambda x: 1.0):
    """A walk along one row, out of sight in the frames numbered in `hidden`."""
    for tracked, x in zip(walk([(x, 200) for x in xs]), xs, strict=True):
        is_hidden = tracked.frame.number in hidden
        who = replace(tracked.objects[0], hidden=is_hidden, confidence=confidence(x))
        yield replace(tracked, objects=(who,))


def events_of(frames, **regions):
    counter = Counter(**regions)
    return [event for frame in frames for event in counter.update(frame)] + counter.finish()


ACROSS = range(155, 265, 10)  # Frame 5 is the first beyond x = 200.


@pytest.mark.parametrize("regions", [{"lines": DOOR}, {"zones": ROOM}])
def test_a_hidden_move_counts_only_between_two_sightings(regions):
    assert events_of(frames_of(ACROSS, range(3, 9)), **regions)[0].frame == 5
    assert events_of(frames_of(ACROSS, range(3, 99)), **regions) == []
    assert events_of(frames_of(ACROSS, range(99)), **regions) == []
    there_and_back = [*ACROSS, *ACROSS[::-1]]
    assert events_of(frames_of(there_and_back, range(3, 19)), **regions) == []


def test_a_crossing_before_the_first_sighting_is_not_counted():
    assert events_of(frames_of(ACROSS, range(8)), lines=DOOR) == []


def test_a_long_time_out_of_sight_loses_no_crossing():
    xs = range(150, 250, 2)
    assert len(events_of(frames_of(xs, range(5, 45)), lines=DOOR)) == 1


def test_a_crossing_that_was_seen_stands_if_the_track_then_ends_hidden():
    assert len(events_of(frames_of(ACROSS, range(6, 99)), lines=DOOR)) == 1


def test_a_hidden_drift_out_of_a_zone_does_not_end_the_visit():
    xs = [250] * 3 + [150] * 3 + [250] * 3 + [260] * 5
    events = events_of(frames_of(xs, {3, 4, 5, *range(9, 99)}), zones=ROOM)
    assert [(it.kind, it.frame) for it in events] == [("enter", 0), ("exit", 8)]


def test_an_event_has_the_confidence_of_its_own_time_and_a_track_the_mean():
    frames = list(frames_of(range(0, 400, 5), confidence=lambda x: 0.2 if 130 <= x < 250 else 1))
    crossing, entry, leaving = events_of(frames, lines=DOOR, zones=ROOM)
    assert crossing.confidence == entry.confidence == 0.2
    assert 0.4 < leaving.confidence < 0.6
    tracks = TrackSummaries()
    for frame in frames:
        tracks.update(frame)
    assert tracks.finish()[0].confidence == pytest.approx(1 - 0.8 * 24 / 80)


def test_the_terminal_lists_the_least_sure_events():
    counter = Counter(DOOR)
    report = TrackReport(counter)
    for frame in frames_of([*ACROSS, *ACROSS[::-1]] * 4, confidence=lambda x: 0.3):
        report.add_events(counter.update(frame))
        report.update(frame)
    report.finish()
    lines = report.text("a.mp4", 88).splitlines()
    assert lines[1].endswith("confidence") and lines[2].endswith("0.30")
    assert lines[4] == "doubtful: 8 of the 8 counted (confidence under 0.5)"
    assert lines[5] == "  check 0:00.5: id 1, door, right (0.30)"
    assert lines[-1].startswith("  and 3 more")
