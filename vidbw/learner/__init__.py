"""Gradient-boosted trees as plain arrays: the classifier of contours and of foreground."""

from vidbw.learner.boosting import fit_boosted_trees
from vidbw.learner.trees import BoostedTrees, sigmoid

__all__ = ["BoostedTrees", "fit_boosted_trees", "sigmoid"]
