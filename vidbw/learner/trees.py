"""Boosted oblivious trees: prediction, and their form as plain arrays.

An oblivious tree uses the same split at every node of a level, so the outcomes are the bits of
the leaf's index. A block of samples then goes through it in vector instructions, with no branch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.frames import Floats
from vidbw.kernels import kernel

_MAX_DEPTH = 10
_MAX_TREES = 20_000
_KEYS = ("feature_count", "columns", "thresholds", "leaves")
_BLOCK = 512
_TRANSPOSED_ROWS = 2048


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A binary classifier whose log-odds are the sum of one leaf from each tree.

    Bit `d` of tree `t`'s leaf index is `features[columns[t, d]] > thresholds[t, d]`.

    Args:
        feature_count: How many features a sample has.
        columns: (trees, depth): the feature that each level splits on.
        thresholds: (trees, depth).
        leaves: (trees, 2**depth), in log-odds.

    Raises:
        VidbwError: The arrays do not fit together.
    """

    feature_count: int
    columns: NDArray[np.int32]
    thresholds: Floats
    leaves: Floats

    def __post_init__(self) -> None:
        # The kernel checks no bounds, so invalid trees must never exist.
        arrays = (self.columns, self.thresholds, self.leaves)
        is_valid = (
            [array.dtype for array in arrays] == [np.int32, np.float32, np.float32]
            and self.columns.ndim == 2
            and 1 <= len(self.columns) <= _MAX_TREES
            and 1 <= self.columns.shape[1] <= _MAX_DEPTH
            and self.thresholds.shape == self.columns.shape
            and self.leaves.shape == (len(self.columns), 2 ** self.columns.shape[1])
            and 0 <= self.columns.min() <= self.columns.max() < self.feature_count
            and not np.isnan(self.thresholds).any()
            and (np.abs(self.leaves) < 1e6).all()
        )
        if not is_valid:
            raise VidbwError("its trees are damaged")

    def predict(self, features: Floats) -> Floats:
        """Classify samples.

        Args:
            features: (samples, feature_count). The transpose of a contiguous array is read in
                place, and is fastest.

        Returns:
            The log-odds of the positive class for each sample.

        Raises:
            ValueError: `features` has another shape.
        """
        if features.ndim != 2 or features.shape[1] != self.feature_count:
            raise ValueError(f"expected (n, {self.feature_count}) features, not {features.shape}")
        scores = np.zeros(len(features), np.float32)
        leaf_of = np.empty(_BLOCK, np.uint32)
        step = max(len(features), 1) if features.flags.f_contiguous else _TRANSPOSED_ROWS
        for start in range(0, len(features), step):
            planes = np.ascontiguousarray(features[start : start + step].T, np.float32)
            part = scores[start : start + step]
            _add_trees(planes, self.columns, self.thresholds, self.leaves, leaf_of, part)
        return scores

    def __add__(self, other: "BoostedTrees") -> "BoostedTrees":
        """Return the ensemble whose log-odds are the sum of two of equal depth."""
        return BoostedTrees(
            max(self.feature_count, other.feature_count),
            np.concatenate([self.columns, other.columns]),
            np.concatenate([self.thresholds, other.thresholds]),
            np.concatenate([self.leaves, other.leaves]),
        )

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """Give the trees the form in which they are saved.

        Args:
            prefix: Starts each key, so that several ensembles can share a file.

        Returns:
            The arrays by name.
        """
        arrays = np.array(self.feature_count, np.int32), self.columns, self.thresholds, self.leaves
        return {prefix + name: array for name, array in zip(_KEYS, arrays, strict=True)}

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "", *, feature_count: int
    ) -> Self:
        """Rebuild saved trees.

        Args:
            arrays: What `to_arrays` returned. Other keys are ignored.
            prefix: The one that they were saved with.
            feature_count: How many features the caller computes.

        Returns:
            The trees, which share no memory with `arrays`.

        Raises:
            VidbwError: An array is missing or damaged, or was fitted to other features.
        """
        try:
            count, *trees = (arrays[prefix + name] for name in _KEYS)
        except KeyError as missing:
            raise VidbwError(f"it lacks the array {missing}") from None
        if count.tolist() != feature_count:
            raise VidbwError("its trees were fitted to other features")
        return cls(feature_count, *(np.array(array, order="C") for array in trees))


def sigmoid(log_odds: Floats, limit: float = 30) -> Floats:
    """Turn log-odds into probabilities.

    Args:
        log_odds: As `BoostedTrees.predict` gives them.
        limit: They are clipped to this on either side, so that nothing overflows.

    Returns:
        The probability of the positive class for each.
    """
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-limit, limit))))


@kernel
def _add_trees(
    planes: Floats,
    columns: NDArray[np.int32],
    thresholds: Floats,
    leaves: Floats,
    leaf_of: NDArray[np.uint32],
    scores: Floats,
) -> None:
    for start in range(0, len(scores), len(leaf_of)):
        part = scores[start : start + len(leaf_of)]
        for tree in range(len(columns)):
            for i in range(len(part)):
                leaf_of[i] = 0
            for level in range(columns.shape[1]):
                values = planes[columns[tree, level], start : start + len(part)]
                threshold, bit = thresholds[tree, level], np.uint32(1 << level)
                for i in range(len(part)):
                    leaf_of[i] |= bit if values[i] > threshold else np.uint32(0)
            leaf = leaves[tree]
            for i in range(len(part)):
                part[i] += leaf[leaf_of[i]]
