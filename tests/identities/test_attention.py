"""The built-in detector runs only if, when and where it is needed."""

from dataclasses import replace

import numpy as np
import pytest
from staged_scenes import SIZE, Actor, Scene
from track_fixtures import PETS, pets_ids

import vidbw
from vidbw.frames import Frame
from vidbw.networks import NetworkUnavailable
from vidbw.tracking import attention, model
from vidbw.tracking.identities import learn_shapes


@pytest.fixture(scope="module")
def frames():
    return list(vidbw.open_source(PETS).frames(0, 30))


@pytest.fixture
def crops(monkeypatch):
    """The shapes of the pictures that the network was shown."""
    shown = []
    monkeypatch.setattr(
        attention, "detect_apart", lambda crop, *_: shown.append(crop.shape) or [[], []]
    )
    return shown


@pytest.fixture
def offline(monkeypatch):
    def refuse(*_):
        raise NetworkUnavailable("the network is not on this machine.\nFetch it elsewhere.")

    monkeypatch.setattr(attention, "detect_apart", refuse)


def walkers(count):
    return Scene([Actor([(0, 60 + 14 * n, 150), (4, 200 + 14 * n, 150)]) for n in range(count)], 4)


def shapes(growth_per_row=0.0):
    learned = learn_shapes([vidbw.Outline(walkers(1).truth(0))], [])
    return replace(learned, plane=(60 - 150 * growth_per_row, 0, growth_per_row))


@pytest.mark.parametrize(
    ("count", "growth", "needed"), [(3, 1, True), (3, 0.1, False), (1, 1, False)]
)
def test_it_is_needed_for_groups_at_eye_level(count, growth, needed):
    masks = [walkers(count).truth(number) > 0 for number in range(0, 40, 5)]
    assert attention.is_crowded(shapes(growth), masks) == needed


@pytest.mark.parametrize(("count", "looks"), [(0, 1), (1, 4), (3, 20)])
def test_it_looks_often_at_groups_and_not_at_an_empty_scene(crops, count, looks):
    scene, watcher = walkers(count), attention.Attention(shapes(), ["person"], np.zeros(SIZE, bool))
    for number in scene.numbers:
        watcher.look(scene.frame(number), scene.truth(number) > 0)
    assert len(crops) == looks


def test_it_looks_only_round_the_foreground(crops):
    mask = np.zeros((1000, 2000), bool)
    mask[:200, :320] = walkers(3).truth(0) > 0
    watcher = attention.Attention(shapes(), ["person"], np.zeros_like(mask))
    for number in range(2):
        watcher.look(Frame(np.uint8(mask), number, number / 2), mask)
    assert crops[0] == mask.shape and max(crops[1]) < 400


def test_it_names_what_it_knows_and_nothing_else(weights, frames):
    assert attention.recognised_kinds(frames[0].pixels, vidbw.Outline(pets_ids())) == ("person",)
    lawn = np.roll(pets_ids(), (230, -200), (0, 1))
    assert attention.recognised_kinds(frames[0].pixels, vidbw.Outline(lawn)) == ()


def test_a_saved_model_keeps_its_kinds(weights, frames):
    examples = [(frames[0].pixels, vidbw.Outline(pets_ids()))]
    learned = vidbw.learn_tracker(examples, frames[::3], find=["person"])
    loaded = vidbw.TrackModel.from_arrays(learned.to_arrays())
    assert loaded.kinds == ("person",)
    assert {it.id for it in list(vidbw.Tracker(loaded).run(frames[:10]))[5].objects} == {1, 2, 3}


def test_offline_it_goes_on_without_and_says_so_once(offline, frames, monkeypatch, caplog):
    monkeypatch.setattr(model, "is_crowded", lambda *_: True)
    learned = vidbw.learn_tracker([(frames[0].pixels, vidbw.Outline(pets_ids()))], frames[::3])
    assert learned.kinds == ()
    for kinds in ((), ("person",)):
        results = list(vidbw.Tracker(replace(learned, kinds=kinds)).run(frames[:10]))
        assert [len(tracked.objects) for tracked in results] == [3] * 10
    assert ["without the detector" in line for line in caplog.messages] == [True, True]
    assert "\n" not in caplog.messages[0]
