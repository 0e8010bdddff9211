"""MDR's interaction graph: how much of the trait's entropy each factor and each pair removes."""

from collections.abc import Sequence
from itertools import chain, combinations_with_replacement
from math import log

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.results.pictures import InformationGains

_MOST_FACTORS = 8
_DECIMALS = 5
_Z_ONE_SIDED = 1.645


def information_gains(cohort: Cohort, models: Sequence[Sequence[int]]) -> InformationGains | None:
    """Among the factors of some models, on observed calls. The classes are the signs of the scores.

    None within families, whose records are no independent subjects.
    """
    if cohort.families:
        return None
    factors, numbers = cohort.factors, list(dict.fromkeys(chain(*models)))[:_MOST_FACTORS]
    codes, is_high = factors.codes(numbers).astype(np.int64), cohort.null.scores > 0
    is_called = factors.observed(np.array(numbers)[:, None])
    gains, by_chance = np.zeros((2, len(numbers), len(numbers)))
    for one, other in combinations_with_replacement(range(len(numbers)), 2):
        shape = factors.n_levels(numbers[one]), factors.n_levels(numbers[other]), 2
        cell_of = (codes[one] * shape[1] + codes[other]) * 2 + is_high
        counted = None if is_called is None else is_called[one] & is_called[other]
        table = np.bincount(cell_of, counted, shape[0] * shape[1] * 2).reshape(shape)
        by_one, by_other = table.sum(axis=1), table.sum(axis=0)
        # Entropies are summed over the subjects.
        whole = _left(by_one.sum(axis=0, keepdims=True))
        before = whole if one == other else _left(by_one) + _left(by_other) - whole
        if whole:
            gains[one, other] = gains[other, one] = (before - _left(table.reshape(-1, 2))) / whole
            by_chance[one, other] = by_chance[other, one] = _chi_square_point(table) / (2 * whole)
    return InformationGains(
        factors=list(map(factors.name, numbers)),
        gains=gains.round(_DECIMALS).tolist(),
        by_chance=by_chance.round(_DECIMALS).tolist(),
    )


def _chi_square_point(table: np.ndarray) -> float:
    """Wilson and Hilferty's 95% point, with the degrees of freedom of the table's interaction."""
    rows, columns = (some.tolist() for some in np.nonzero(table.sum(axis=2)))
    df = max(1, len(rows) - len({*rows}) - len({*columns}) + 1)
    return float(df * (1 - 2 / (9 * df) + _Z_ONE_SIDED * (2 / (9 * df)) ** 0.5) ** 3)


def _left(table: np.ndarray) -> float:
    """The entropy of the two classes within the rows. The tables are too small for NumPy to pay."""
    mixed = ((low, high) for low, high in table.tolist() if low and high)
    return sum(low * log(1 + high / low) + high * log(1 + low / high) for low, high in mixed)
