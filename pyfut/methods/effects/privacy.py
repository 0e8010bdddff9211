"""Which figures must be withheld, so that exact terms do not give away a cell of one or two subjects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfut.methods.effects.design import columns_within, indicators, term_columns
from pyfut.results.pooling import Pooling


class Withheld(NamedTuple):
    """By cell; and for each factor, by combination of the others' levels."""

    cells: np.ndarray
    within: list[np.ndarray]

    @classmethod
    def nothing(cls, shape: tuple[int, ...]) -> "Withheld":
        n_cells = int(np.prod(shape))
        return cls(np.zeros(n_cells, bool), [np.zeros(n_cells // size, bool) for size in shape])


def withheld_beside_terms(
    own: Sequence[np.ndarray], cell_of: np.ndarray, shape: tuple[int, ...], individuals: np.ndarray
) -> Withheld | None:
    """The terms are admitted first, then the cells from the largest down, then the effects within levels.

    None if the terms themselves would give someone away, as when a small cell has one of its own.
    """
    terms, cells = (
        term_columns(own, list(np.ndindex(*map(len, own)))),
        indicators(cell_of, int(np.prod(shape))),
    )
    # Equal cells go by where their first subject stands, which no recoding changes.
    present = pd.unique(cell_of)
    largest_first = present[np.argsort(-cells[present].sum(axis=1), kind="stable")]
    within = [columns_within(one, at, cell_of, shape) for at, one in enumerate(own) if len(own) > 1]
    slopes = [row for strata in within for stratum in strata for row in stratum]
    pooling = Pooling(individuals, [*terms, *cells[largest_first], *slopes])

    def any_changed(groups: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        return np.array([any(map(pooling.changes, rows)) for rows in groups])

    if any_changed([terms]).any():
        return None
    return Withheld(any_changed(cells[:, None]), list(map(any_changed, within)))
