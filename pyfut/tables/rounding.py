"""Scores as small integers, whose sums within a block of subjects fit in sixteen bits."""

from typing import NamedTuple

import numpy as np

from pyfut.tables.compiler import kernel
from pyfut.tables.partitions import Folds

_CACHED_ROWS, _MOST_CACHED_EACH = 2_048, 4
_LARGEST_SUM = 2**15 - 1 - _CACHED_ROWS // 2


class Blocks(NamedTuple):
    """The subjects of each segment, by fold, in blocks. A segment's rows stay in a core's own cache.

    Attributes:
        members: The blocks, in the form of folds.
        folds, is_first: Each block's fold, and whether no earlier block has that fold.
        segments: The block at which each segment starts, and then their number.
        fitted: The groups of subjects whose sums fit in sixteen bits: the blocks, or whole folds.
    """

    members: Folds
    folds: np.ndarray
    is_first: np.ndarray
    segments: np.ndarray
    segment_size: int
    n_folds: int
    fitted: Folds

    @property
    def fold_type(self) -> type:
        """Sixteen bits halve the work on the folds' sums. With one fold, there is none to speak of."""
        return np.int16 if 1 < self.n_folds == self.fitted.size else np.int32

    @classmethod
    def of(cls, folds: Folds, largest: int = 256, rows_each: int = 1) -> "Blocks":
        """Larger blocks are quicker to sum, but their scores must be rounded further."""
        size = _CACHED_ROWS // min(rows_each, _MOST_CACHED_EACH)
        segment = np.arange(len(folds.labels)) // size
        groups = segment * folds.size + folds.labels
        sizes = np.bincount(groups)
        parts = -(-sizes // largest)
        labels = (np.cumsum(parts) - parts)[groups] + _ranks(groups) * parts[groups] // sizes[groups]
        mixed = np.lexsort((_ranks(labels), segment)).astype(np.uint32)
        segments, fold_of = np.divmod(np.repeat(np.arange(len(parts)), parts), folds.size)
        is_first = np.isin(np.arange(len(fold_of)), np.unique(fold_of, return_index=True)[1])
        starts = np.searchsorted(segments, np.arange(segment[-1] + 2))
        members = Folds.from_labels(labels)._replace(mixed=mixed)
        fitted = folds if folds.size > 1 and np.diff(folds.bounds).max() <= 2 * largest else members
        return cls(
            members, fold_of.astype(np.uint32), is_first, starts.astype(np.uint32), size, folds.size, fitted
        )


def _ranks(labels: np.ndarray) -> np.ndarray:
    """How many earlier subjects have the same label."""
    order, sizes, ranks = np.argsort(labels, kind="stable"), np.bincount(labels), np.empty_like(labels)
    ranks[order] = np.arange(len(labels)) - (np.cumsum(sizes) - sizes)[labels[order]]
    return ranks


class Rounded(NamedTuple):
    """Rows of scores, each times its own scale.

    Attributes:
        most_error: The most, in steps, that rounding moves the sum of any subjects.
        distance: Between a row and the scores that it stands for, in steps.
    """

    values: np.ndarray
    scales: np.ndarray
    most_error: np.ndarray
    distance: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, blocks: Blocks) -> "Rounded":
        rounded = cls(np.empty(scores.shape, np.int16), *np.empty((3, len(scores))))
        _round(np.ascontiguousarray(scores), blocks.fitted, rounded)
        return rounded

    def with_counts(self) -> list[np.ndarray]:
        """The two kinds of value for a sweep by marker, in which all the rows share the counts."""
        return [self.values, np.ones_like(self.values[:1])]


@kernel
def _round(scores: np.ndarray, blocks: Folds, rounded: Rounded) -> None:
    for row in range(len(scores)):
        given, values, most = scores[row], rounded.values[row], 0.0
        for block in range(len(blocks.bounds) - 1):
            total = size = 0.0
            for subject in blocks.order[blocks.bounds[block] : blocks.bounds[block + 1]]:
                total, size = total + given[subject], size + abs(given[subject])
            most = max(most, (size + abs(total)) / 2)
        scale = _LARGEST_SUM / most if most > 0 else 1.0
        total = size = squares = 0.0
        for subject in range(len(given)):
            nearest = np.rint(given[subject] * scale)
            values[subject], error = nearest, given[subject] * scale - nearest
            total, size, squares = total + error, size + abs(error), squares + error * error
        rounded.scales[row], rounded.distance[row] = scale, np.sqrt(squares)
        rounded.most_error[row] = (size + abs(total)) / 2
