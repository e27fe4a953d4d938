"""One id for each object, through all that happens in a scene."""

import numpy as np
import pytest
from staged_scenes import BLUE, GREEN, RED, Actor, Scene, all_ids, assert_consistent

from vidbw.outlines import Outline
from vidbw.tracking.identities.claims import matched
from vidbw.tracking.identities.shapes import Box


def crossing(fps=10, colours=(RED, BLUE), seconds=6):
    paths = [(0, 40, 150), (seconds, 280, 150)], [(0, 280, 142), (seconds, 40, 142)]
    return Scene([Actor(*pair) for pair in zip(paths, colours, strict=True)], seconds, fps)


@pytest.mark.parametrize("fps", [5, 10, 60])
@pytest.mark.parametrize("colours", [(RED, BLUE), (RED, RED)])
def test_ids_survive_a_crossing(fps, colours):
    scene = crossing(fps, colours)
    results = scene.identified()
    assert [tracked.frame.number for tracked in results] == list(scene.numbers)
    assert (scene.ids_of(results, 1), scene.ids_of(results, 2)) == ({1}, {2})
    assert all_ids(results) == {1, 2}


def test_overlapping_people_get_their_own_pixels():
    scene = crossing()
    for tracked in scene.identified():
        truth = scene.truth(tracked.frame.number)
        assert_consistent(tracked)
        assert np.array_equal(tracked.ids > 0, truth > 0)
        assert (tracked.ids == truth)[truth > 0].mean() > 0.9


def test_people_who_meet_and_turn_back_are_told_apart_by_their_clothes():
    first = Actor([(0, 60, 150), (2.5, 160, 150), (3.5, 160, 150), (6, 60, 150)], RED)
    second = Actor([(0, 260, 147), (2.5, 162, 147), (3.5, 162, 147), (6, 260, 147)], BLUE)
    scene = Scene([first, second], 6)
    results = scene.identified()
    assert (scene.ids_of(results, 1), scene.ids_of(results, 2)) == ({1}, {2})


def test_a_group_that_enters_together_gets_an_id_each():
    walker = Actor([(0, 60, 80), (8, 260, 80)], GREEN)
    pair = Actor([(1, -12, 170), (8, 260, 170)], RED), Actor([(1, -26, 164), (8, 246, 164)], BLUE)
    scene = Scene([walker, *pair], 8)
    results = scene.identified()
    assert [len(scene.ids_of(results, actor)) for actor in (1, 2, 3)] == [1, 1, 1]
    assert all(len(tracked.objects) == 3 for tracked in results[20:])
    assert all_ids(results) == {1, 2, 3}


def test_someone_who_stands_still_keeps_their_id():
    scene = Scene([Actor([(0, 40, 150), (2, 140, 150), (28, 140, 150), (30, 240, 150)])], 30)
    assert all([s.id for s in tracked.objects] == [1] for tracked in scene.identified())


def test_behind_a_pillar_someone_has_a_box_and_no_outline():
    scene = Scene([Actor([(0, 40, 150), (6, 280, 150)], RED)], 6, post=(130, 190))
    results = scene.identified()
    assert all([s.id for s in tracked.objects] == [1] for tracked in results)
    (behind,) = results[30].objects
    assert behind.hidden and not results[30].ids.any()
    assert behind.box[0] + behind.box[2] / 2 == pytest.approx(160, abs=8)


def test_someone_hidden_by_another_for_longer_than_the_look_ahead_comes_back():
    front = Actor([(0, 160, 156), (12, 160, 156)], RED, height=72)
    back = Actor([(0, 60, 150), (3, 160, 150), (9, 160, 150), (12, 260, 150)], BLUE)
    scene = Scene([front, back], 12)
    results = scene.identified()
    assert (scene.ids_of(results, 1), scene.ids_of(results, 2)) == ({1}, {2})
    assert all(len(tracked.objects) == 2 for tracked in results)


def test_someone_who_goes_through_a_door_leaves_no_box():
    scene = Scene([Actor([(0, 40, 150), (6, 280, 150)], RED)], 10, post=(200, 320))
    assert not any(tracked.objects for tracked in scene.identified()[48:])


def test_a_look_alike_who_appears_far_off_is_someone_new():
    first, second = [(0, 30, 150), (2, 70, 150)], [(8, 250, 150), (10, 290, 150)]
    scene = Scene([Actor(first, RED), Actor(second, RED)], 10)
    results = scene.identified()
    assert (scene.ids_of(results, 1), scene.ids_of(results, 2)) == ({1}, {2})
    assert not any(tracked.objects for tracked in results[30:70])


def test_an_outline_goes_to_whoever_shows_and_not_to_someone_hidden_behind():
    drawn, hidden, front = Box(50, 50, 20, 60), Box(50, 50, 20, 60), Box(53, 52, 20, 56)
    assert matched([drawn], [hidden, front], [0.0, 1.0], Box.at(0, 0, 320, 200)) == {0: 1}


def test_whoever_enters_where_another_left_is_someone_new():
    scene = Scene([Actor([(0, 200, 150), (3, 340, 150)]), Actor([(5, 340, 150), (8, 200, 150)])], 8)
    results = scene.identified()
    assert (scene.ids_of(results, 1), scene.ids_of(results, 2)) == ({1}, {2})


@pytest.mark.parametrize(("comes_out", "ids"), [(RED, {1}), (BLUE, {2})])
def test_clothes_tell_an_about_turn_from_two_people_passing_in_a_door(comes_out, ids):
    going = Actor([(0, 240, 150), (3.95, 80, 150)], RED)
    scene = Scene([going, Actor([(4, 80, 150), (8, 240, 150)], comes_out)], 8)
    results = scene.identified()
    assert (scene.ids_of(results[:37], 1), scene.ids_of(results[43:], 2)) == ({1}, ids)


def test_a_box_widens_to_hold_what_is_carried():
    owner = Actor([(0, 40, 150), (6, 280, 150)], RED)
    bag = Actor([(1, 93, 130), (6, 293, 130)], RED, "bag", 10)
    scene = Scene([owner, bag], 6)
    tracked = scene.identified()[40]
    ((left, _, width, _),) = (sighting.box for sighting in tracked.objects)
    assert left + width == pytest.approx(np.nonzero(tracked.ids)[1].max() + 1, abs=1.5)


def test_someone_outlined_later_has_that_id_although_a_hand_showed_first():
    hand = Actor([(0.5, 100, 125), (1.45, 100, 125)], RED, "bag", 14)
    scene = Scene([hand, Actor([(1.5, 100, 150), (6, 280, 150)], RED)], 6)
    results = scene.identified(Outline((scene.truth(40) > 0).astype(np.int32) * 7, 40))
    assert scene.ids_of(results, 2) == {7}


def test_a_bag_that_is_put_down_keeps_its_pixels():
    owner = Actor([(0, 40, 150), (2, 120, 150), (3, 120, 150), (7, 280, 150)], RED)
    bag = Actor([(0, 52, 135), (2, 132, 135), (3, 134, 152), (12, 134, 152)], BLUE, "bag", 10)
    scene = Scene([owner, bag], 12)
    results = scene.identified(Outline((scene.truth(0) > 0).astype(np.int32), binary=True))
    assert all(t.ids[scene.truth(t.frame.number) == 2].all() for t in results)
    assert [sighting.id for sighting in results[-1].objects] == [2]
    assert all_ids(results) == {1, 2}


def test_specks_get_no_id():
    specks = [Actor([(t, 30 * t, 30), (t + 0.3, 30 * t, 30)], BLUE, "bag", 5) for t in range(6)]
    scene = Scene([Actor([(0, 40, 150), (6, 280, 150)]), *specks], 6)
    results = scene.identified(Outline((scene.truth(0) > 0).astype(np.int32), binary=True))
    assert all_ids(results) == {1}
    assert not any(tracked.ids[:40].any() for tracked in results)


def test_fast_cars_and_a_lorry_get_one_id_each():
    cars = [
        Actor([(t - 0.5, -60, 60 + 60 * (t % 3)), (t + 1, 380, 60 + 60 * (t % 3))], RED, "car", 24)
        for t in range(6)
    ]
    cars[4].height = 42
    scene = Scene(cars, 6, fps=25)
    results = scene.identified()
    assert [scene.ids_of(results, car) - {0} for car in range(1, 7)] == [{n} for n in range(1, 7)]


def test_newcomers_take_the_label_of_what_they_resemble():
    outlined = (
        Actor([(0, 100, 190), (8, 200, 190)]),
        Actor([(0, 100, 40), (3, 380, 40)], RED, "car", 30),
    )
    later = (
        Actor([(2, 340, 120), (8, 100, 120)], BLUE),
        Actor([(4, -50, 40), (8, 300, 40)], GREEN, "car", 30),
    )
    scene = Scene([*outlined, *later], 8)
    outline = Outline(scene.truth(0) * 10, labels={10: "person", 20: "car"})
    labels = {s.id: s.label for tracked in scene.identified(outline) for s in tracked.objects}
    assert labels == {10: "person", 20: "car", 21: "person", 22: "car"}


def test_an_outlined_frame_within_the_look_ahead_names_the_frames_before_it():
    scene = crossing()
    ids = np.array([0, 9, 4], np.int32)[scene.truth(15)]
    results = scene.identified(Outline(ids, 15, {9: "Ada"}))
    assert (scene.ids_of(results, 1), scene.ids_of(results, 2)) == ({9}, {4})
    assert np.array_equal(results[15].ids, ids)
    assert [sighting.label for sighting in results[0].objects] == ["object", "Ada"]


def test_a_bag_keeps_its_pixels_when_its_owner_vanishes_beside_it():
    owner = Actor([(0, 40, 150), (2, 120, 150), (3, 120, 150), (4, 108, 150), (5, 116, 150)], RED)
    bag = Actor([(0, 52, 135), (2, 132, 135), (3, 134, 152), (12, 134, 152)], BLUE, "bag", 10)
    scene = Scene([owner, bag], 12)
    results = scene.identified(Outline((scene.truth(0) > 0).astype(np.int32), binary=True))
    assert all(t.ids[scene.truth(t.frame.number) == 2].all() for t in results)
