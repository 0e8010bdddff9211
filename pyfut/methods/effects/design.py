"""The columns of the three regressions. Each factor's `own` are (columns, subjects), and start with ones."""

from collections.abc import Sequence
from functools import reduce

import numpy as np


def indicators(labels: np.ndarray, count: int) -> np.ndarray:
    return (labels == np.arange(count)[:, None]).astype(float)


def term_columns(own: Sequence[np.ndarray], places: Sequence[tuple[int, ...]]) -> np.ndarray:
    """For each place, the product of that column of each factor."""
    return np.array([reduce(np.multiply, map(np.ndarray.__getitem__, own, place)) for place in places])


def columns_within(own: np.ndarray, at: int, cell_of: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """One factor's, apart in each combination of the others' levels: (combinations, columns, subjects)."""
    levels, others = np.unravel_index(cell_of, shape), shape[:at] + shape[at + 1 :]
    stratum_of = np.ravel_multi_index(levels[:at] + levels[at + 1 :], others)
    return indicators(stratum_of, int(np.prod(others)))[:, None] * own


def without_withheld(columns: np.ndarray, is_withheld: np.ndarray) -> np.ndarray:
    """Of (groups, columns, subjects), as rows. The withheld groups share one mean, and have nothing else."""
    shown = columns * ~is_withheld[:, None, None]
    if is_withheld.any():
        shown[is_withheld.argmax(), 0] = columns[is_withheld, 0].sum(axis=0)
    return shown.reshape(-1, columns.shape[-1])
