"""A sum of oblivious trees.

An oblivious tree asks the same question at every node of a level, so its answers are the bits of
the leaf's number. A block of pixels then goes through it in vector instructions, with no branch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.frames import Floats
from vidbw.kernels import kernel

MAX_DEPTH = 10
MAX_TREES = 20_000
_BLOCK = 512
_TRANSPOSED_ROWS = 2048


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """Bit `d` of tree `t`'s leaf is `features[columns[t, d]] > thresholds[t, d]`."""

    feature_count: int
    columns: NDArray[np.int32]
    thresholds: Floats
    leaves: Floats

    def __post_init__(self) -> None:
        # The kernel checks no bounds, so no unsound forest may exist.
        arrays = (self.columns, self.thresholds, self.leaves)
        sound = (
            [array.dtype for array in arrays] == [np.int32, np.float32, np.float32]
            and self.columns.ndim == 2
            and 1 <= len(self.columns) <= MAX_TREES
            and 1 <= self.columns.shape[1] <= MAX_DEPTH
            and self.thresholds.shape == self.columns.shape
            and self.leaves.shape == (len(self.columns), 2 ** self.columns.shape[1])
            and 0 <= self.columns.min() <= self.columns.max() < self.feature_count
            and not np.isnan(self.thresholds).any()
            and (np.abs(self.leaves) < 1e6).all()
        )
        if not sound:
            raise VidbwError("its trees are damaged")

    def predict(self, features: Floats) -> Floats:
        """Return the log-odds of each row of `features`, of shape (n, feature_count).

        The transpose of a contiguous (feature_count, n) array is read in place, and is fastest.
        """
        if features.ndim != 2 or features.shape[1] != self.feature_count:
            raise ValueError(f"expected (n, {self.feature_count}) features, not {features.shape}")
        odds = np.zeros(len(features), np.float32)
        paths = np.empty(_BLOCK, np.uint32)
        step = max(len(features), 1) if features.flags.f_contiguous else _TRANSPOSED_ROWS
        for start in range(0, len(features), step):
            planes = np.ascontiguousarray(features[start : start + step].T, np.float32)
            part = odds[start : start + step]
            _add_trees(planes, self.columns, self.thresholds, self.leaves, paths, part)
        return odds

    def __add__(self, other: "BoostedTrees") -> "BoostedTrees":
        """The forest whose log-odds are the sum of two, which are equally deep."""
        return BoostedTrees(
            max(self.feature_count, other.feature_count),
            np.concatenate([self.columns, other.columns]),
            np.concatenate([self.thresholds, other.thresholds]),
            np.concatenate([self.leaves, other.leaves]),
        )

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        return {
            f"{prefix}feature_count": np.array(self.feature_count, np.int32),
            f"{prefix}columns": self.columns,
            f"{prefix}thresholds": self.thresholds,
            f"{prefix}leaves": self.leaves,
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "", *, feature_count: int
    ) -> Self:
        """Rebuild a forest, which must have been fitted to `feature_count` features."""
        try:
            count, *trees = (
                arrays[prefix + name]
                for name in ("feature_count", "columns", "thresholds", "leaves")
            )
        except KeyError as missing:
            raise VidbwError(f"it lacks the array {missing}") from None
        if count.tolist() != feature_count:
            raise VidbwError("its trees were fitted to other features")
        return cls(feature_count, *(np.array(array, order="C") for array in trees))


@kernel
def _add_trees(
    planes: Floats,
    columns: NDArray[np.int32],
    thresholds: Floats,
    leaves: Floats,
    paths: NDArray[np.uint32],
    odds: Floats,
) -> None:
    for start in range(0, len(odds), len(paths)):
        part = odds[start : start + len(paths)]
        for tree in range(len(columns)):
            for i in range(len(part)):
                paths[i] = 0
            for level in range(columns.shape[1]):
                values = planes[columns[tree, level], start : start + len(part)]
                threshold, bit = thresholds[tree, level], np.uint32(1 << level)
                for i in range(len(part)):
                    paths[i] |= bit if values[i] > threshold else np.uint32(0)
            leaf = leaves[tree]
            for i in range(len(part)):
                part[i] += leaf[paths[i]]
