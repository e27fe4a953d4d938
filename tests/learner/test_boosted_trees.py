import numpy as np
import pytest

from vidbw.errors import VidbwError
from vidbw.learner import BoostedTrees, fit_boosted_trees


@pytest.fixture(scope="module")
def problem():
    features = np.random.default_rng(0).normal(size=(8000, 6)).astype(np.float32)
    return features, features[:, 0] * features[:, 1] + np.sin(2 * features[:, 2]) > 0.3


@pytest.fixture(scope="module")
def trees(problem):
    return fit_boosted_trees(problem[0][:6000], problem[1][:6000])


def test_learns_an_interaction_that_holds_on_unseen_rows(problem, trees):
    features, targets = problem
    assert ((trees.predict(features[6000:]) > 0) == targets[6000:]).mean() > 0.95


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [0, 1, 513, 5000])
def test_prediction_is_the_sum_of_the_leaves(problem, trees, order, rows):
    features = np.array(problem[0][:rows], order=order)
    bits = features[:, trees.columns] > trees.thresholds
    paths = bits @ 2 ** np.arange(bits.shape[2])
    expected = trees.leaves[np.arange(len(trees.leaves)), paths].sum(axis=1)
    np.testing.assert_allclose(trees.predict(features), expected, atol=1e-4)


def test_fitting_is_repeatable(problem, trees):
    again = fit_boosted_trees(np.asfortranarray(problem[0][:6000]), problem[1][:6000])
    assert np.array_equal(again.leaves, trees.leaves)


def test_weights_and_fractional_targets_set_the_odds():
    features = np.repeat([[0], [0], [1]], 1000, axis=0).astype(np.float32)
    trees = fit_boosted_trees(features, np.repeat([1, 0, 0.2], 1000), np.repeat([3, 1, 1], 1000))
    np.testing.assert_allclose(trees.predict(features[[0, -1]]), np.log([3, 0.25]), atol=0.02)


def test_a_correction_adds_to_its_base(problem):
    features, targets = problem
    weak = fit_boosted_trees(features, targets, trees=2)
    both = weak + fit_boosted_trees(features, targets, init_score=weak.predict(features))
    errors = [((each.predict(features) > 0) != targets).mean() for each in (weak, both)]
    assert errors[1] < errors[0] / 3


def test_one_class_gives_finite_odds(problem):
    odds = fit_boosted_trees(problem[0], np.zeros(8000), trees=20).predict(problem[0])
    assert np.isfinite(odds).all() and odds.max() < -5


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("columns", lambda array: array + 1),
        ("columns", lambda array: array - 1),
        ("columns", lambda array: array.astype(float)),
        ("columns", lambda array: array[:, 1:]),
        ("thresholds", lambda array: array[1:]),
        ("leaves", lambda array: array[:, 1:]),
        ("leaves", lambda array: array * np.nan),
        ("feature_count", lambda array: array + 1),
    ],
)
def test_damaged_arrays_are_refused(trees, name, damage):
    arrays = trees.to_arrays()
    BoostedTrees.from_arrays(arrays, feature_count=6)
    with pytest.raises(VidbwError):
        BoostedTrees.from_arrays({**arrays, name: damage(arrays[name])}, feature_count=6)
