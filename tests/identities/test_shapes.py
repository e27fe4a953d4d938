"""Sizes and shapes, learned from outlines and masks."""

import numpy as np
import pytest
from staged_scenes import SIZE, Actor

from vidbw.errors import UsageError, VidbwError
from vidbw.outlines import Outline
from vidbw.tracking.identities import Shapes, learn_shapes


def person(x, foot):
    """Height grows with the foot row."""
    return Actor([(0, x, foot)], height=0.4 * foot).silhouette(0)


def binary(mask):
    return Outline(mask.astype(np.int32), binary=True)


def footage():
    return [person(30 + 37 * n % 260, 70 + 5 * n) for n in range(24)]


def test_one_outline_and_the_footage_give_the_perspective():
    groups = [person(100, foot) | person(112, foot + 15) for foot in (90, 120, 150)]
    shapes = learn_shapes([binary(person(150, 130))], footage() + groups)
    for foot in (80, 130, 190):
        assert shapes.scale_at(160, foot) == pytest.approx(0.4 * foot, rel=0.1)


def test_specks_and_cut_outlines_set_no_size():
    mask = person(150, 130) | Actor([(0, 60, 260)], height=90).silhouette(0)
    mask[20:23, 20:23] = True
    shapes = learn_shapes([binary(mask)], [])
    assert shapes.scale_at(150, 130) == pytest.approx(52, rel=0.1)
    assert shapes.scale_at(60, 199) == pytest.approx(52, rel=0.1)


def test_the_footage_stands_in_when_every_outline_is_cut():
    shapes = learn_shapes([binary(person(2, 130))], footage())
    assert shapes.scale_at(160, 130) == pytest.approx(52, rel=0.1)
    assert shapes.kinds[0].width > 0.28


def test_a_post_is_learned_as_an_obstacle():
    masks = [person(140 + n, 130) for n in range(40)]
    for mask in masks:
        mask[:, 157:163] = False
    obstacles = learn_shapes([binary(person(60, 130))], masks).obstacles
    step = SIZE[0] / len(obstacles)
    post, beside = (obstacles[int(100 / step), int(x / step)] for x in (160, 150))
    assert post > 0.7 and beside < 0.3


def test_nothing_outlined_is_refused():
    with pytest.raises(UsageError, match="nothing is outlined"):
        learn_shapes([binary(np.zeros(SIZE, bool))], [])


@pytest.mark.parametrize("name", ["plane", "limits", "templates", "sizes", "obstacles"])
@pytest.mark.parametrize(
    "damage", [lambda a: a * np.nan, lambda a: a.ravel()[:1], lambda a: np.array("text")]
)
def test_damaged_shapes_are_refused(name, damage):
    arrays = learn_shapes([binary(person(150, 130))], []).to_arrays()
    assert Shapes.from_arrays(arrays).plane == tuple(arrays["plane"])
    with pytest.raises(VidbwError, match="damaged"):
        Shapes.from_arrays(arrays | {name: damage(arrays[name])})
