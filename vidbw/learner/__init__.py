"""Boosted trees as plain arrays: what the contour detector and the tracker learn with."""

from vidbw.learner.boosting import fit_boosted_trees
from vidbw.learner.trees import BoostedTrees

__all__ = ["BoostedTrees", "fit_boosted_trees"]
