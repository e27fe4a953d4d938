"""Boosted trees as plain arrays: what the contour detector and the tracker learn with."""

from vidbw.learner.boosting import fit_forest
from vidbw.learner.forest import Forest

__all__ = ["Forest", "fit_forest"]
