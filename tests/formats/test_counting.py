import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from track_fixtures import walk

from vidbw import Counter, Overlay, UsageError
from vidbw.settings.track import TrackOptions, parse_named_points
from vidbw.tracking.colours import id_colour
from vidbw.tracking.paths import PathsPicture
from vidbw.tracking.pen import Pen
from vidbw.tracking.summary import TrackSummaries

DOOR = {"door": [(200, 100), (200, 250)]}


def events_of(feet, **regions):
    counter = Counter(**regions)
    return [event for frame in walk(feet) for event in counter.update(frame)] + counter.finish()


def along(xs, y=200):
    return [(x, y) for x in xs]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("line", "feet", "way"),
    [
        (DOOR["door"], along(range(150, 260, 10)), "right"),
        (DOOR["door"], along(range(250, 140, -10)), "left"),
        ([(100, 150), (300, 170)], [(200, y) for y in range(100, 220, 10)], "down"),
        ([(100, 150), (300, 170)], [(200, y) for y in range(220, 100, -10)], "up"),
        ([(200, 100), (200, 200), (210, 260)], along(range(150, 260, 10)), "right"),
    ],
)
def test_directions_are_those_on_screen_however_the_line_was_drawn(line, feet, way, order):
    assert [event.kind for event in events_of(feet, lines={"a": line[::order]})] == [way]


def test_dithering_counts_once_and_turning_back_not_at_all():
    dither = [195, 206, 193, 208] * 10
    (event,) = events_of(along([150, 170, *dither, 230, 250]), lines=DOOR)
    assert (event.kind, event.frame, event.time) == ("right", 41, 4.1)
    assert events_of(along([150, 170, *dither, 170, 150]), lines=DOOR) == []


def test_passing_the_end_of_a_line_is_no_crossing():
    assert events_of(along(range(150, 260, 10), y=270), lines=DOOR) == []


def test_someone_who_leaves_just_past_the_line_is_counted():
    assert len(events_of(along([170, 190, 204]), lines=DOOR)) == 1


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.integers(170, 230), max_size=30), st.sampled_from([100, 300]))
def test_crossings_alternate_and_add_up_to_where_the_walk_ends(xs, end):
    ways = [event.kind for event in events_of(along([100, *xs, end]), lines=DOOR)]
    assert ways == [("right", "left")[place % 2] for place in range(len(ways))]
    assert len(ways) % 2 == (end == 300)


def test_a_stay_on_the_edge_of_a_zone_is_one_entry():
    feet = along([50, 80, *[103, 97] * 20, 103, 60])
    entry, leaving = events_of(feet, zones={"queue": [(100, 100), (300, 280)]})
    assert (entry.kind, entry.frame, leaving.kind, leaving.dwell) == ("enter", 2, "exit", 4.0)


def test_narrow_zones_and_those_at_the_pictures_edge_are_entered():
    zones = {"strip": [(200, 0), (212, 300)], "low": [(0, 200), (400, 300)]}
    events = events_of(along(range(150, 260, 3), y=310), zones=zones)
    assert sorted(event.region for event in events if event.kind == "enter") == ["low", "strip"]


def test_someone_recognised_after_a_gap_has_one_journey():
    frames = [frame for frame in walk(along([100] * 200)) if not 1 < frame.frame.time < 6]
    tracks = TrackSummaries()
    ended = [track for frame in frames for track in tracks.update(frame)]
    assert len(ended + tracks.finish()) == 1


def test_jitter_covers_no_distance():
    tracks = TrackSummaries()
    for frame in walk(along([100, 103] * 50 + [100, 150, 200])):
        assert tracks.update(frame) == []
    assert [track.distance for track in tracks.finish()] == [100]


@pytest.mark.parametrize(
    "line",
    [
        "door=1,2,30,40",
        ["door = 1, 2; 30, 40"],
        {"door": [1, 2, 30, 40]},
        [{"door": [[1, 2], [30, 40.0]]}],
        {"door": "1,2 30,40"},
        {"door": ["1,2", "30,40"]},
        [{"name": "door", "points": [[1, 2], [30, 40]]}],
    ],
)
def test_flags_and_yaml_spell_the_same_line(line):
    options = TrackOptions.of(outlines="a.png", line=line)
    assert parse_named_points(options.line, "line") == {"door": ((1, 2), (30, 40))}


def test_regions_to_ignore_may_have_names():
    options = TrackOptions.of(outlines="a.png", ignore={"clock": [0, 0, 20, 9], "tv": "tv.png"})
    assert list(map(str, options.ignore)) == ["[0, 0, 20, 9]", "tv.png"]


@pytest.mark.parametrize(
    "line", [["a=1", 2, 3, 4], "a=1,2,3", "a=1,2,1,2", "door", ["a=1,2,3,4", "a=5,6,7,8"]]
)
def test_unsound_lines_are_refused(line):
    with pytest.raises(UsageError, match=r"^line: "):
        TrackOptions.of(outlines="a.png", line=line)


def test_the_pictures_show_outline_trail_and_path_in_the_colour_of_the_id():
    frames = list(walk(along(range(100, 300, 10)), id=7))
    overlay, paths = Overlay(), PathsPicture(frames[0].frame.pixels)
    for frame in frames:
        drawn = overlay.draw(frame)
        paths.add(frame)

    def is_coloured(pixel):
        return np.abs(pixel.astype(int) - id_colour(7)).max() < 40

    assert is_coloured(drawn[170, 280])
    assert is_coloured(drawn[200, 220])
    assert is_coloured(paths.picture()[200, 150])
    assert (drawn[:100] == 90).all()
    assert (frames[-1].frame.pixels == 90).all()


def test_tags_at_one_place_are_stacked():
    pen = Pen(np.zeros((300, 400, 3), np.uint8))
    for id in 1, 2, 3:
        pen.tag(str(id), (200, 200), id_colour(id))
    shown = pen.canvas.reshape(-1, 1, 3) / 0.92 - [id_colour(id) for id in (1, 2, 3)]
    assert ((np.abs(shown).max(axis=2) < 3).sum(axis=0) > 40).all()


def test_counts_are_drawn_on_a_picture_smaller_than_their_lettering():
    (frame,) = walk([(5, 5)], size=(8, 8))
    overlay = Overlay(Counter({"Tür\n門": [(1, 1), (7, 7)]}, {"z": [(0, 0), (5, 5)]}))
    assert (overlay.draw(frame) != 90).any()


def along_the_lower_edge(counter, bottom=300):
    """Someone whose legs the edge of a picture 300 high cuts off walks to the right."""
    events = [
        e for each in walk([(x, bottom) for x in range(100, 300, 5)]) for e in counter.update(each)
    ]
    return [event.kind for event in events + counter.finish()]


@pytest.mark.parametrize("bottom", [298, 300, 330])
@pytest.mark.parametrize("end", [(200, 295), (200, 299), (200, 300), (260, 298), (200, 400)])
def test_a_line_that_ends_at_the_edge_counts_those_whom_it_cuts(end, bottom):
    for line in [(200, 100), end], [end, (200, 100)], [(150, 50), (200, 100), end, end]:
        assert along_the_lower_edge(Counter({"gate": line}), bottom) == ["right"]


def test_a_line_that_stops_well_short_of_the_edge_does_not():
    assert along_the_lower_edge(Counter({"gate": [(200, 100), (200, 280)]})) == []


@pytest.mark.parametrize("end", [295, 299, 300])
def test_a_zone_that_ends_at_the_edge_holds_those_whom_it_cuts(end):
    zones = {"door": [(150, 200), (250, end)]}
    assert along_the_lower_edge(Counter(zones=zones)) == ["enter", "exit"]


@pytest.mark.parametrize(
    "line", [[(0, 299), (399, 299)], [(399, 299), (0, 299)], [(0, 300), (400, 300)]]
)
def test_a_line_along_the_last_row_counts_those_who_leave_over_it(line):
    counter = Counter({"exit": line})
    for tracked in walk([(200, y) for y in range(250, 340, 5)]):
        counter.update(tracked)
    counter.finish()
    assert counter.lines["exit"].crossings == {"up": 0, "down": 1}
