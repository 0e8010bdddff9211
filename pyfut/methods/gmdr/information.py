"""MDR's interaction graph: how much of the trait's entropy each factor and each pair removes."""

from collections.abc import Sequence
from itertools import chain, combinations_with_replacement

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.results.pictures import InformationGains

_MOST_FACTORS = 8
_DECIMALS = 5
_Z_ONE_SIDED = 1.645


def information_gains(cohort: Cohort, models: Sequence[Sequence[int]]) -> InformationGains:
    """Among the factors of some models, on observed calls. The classes are the signs of the scores."""
    factors, numbers = cohort.factors, list(dict.fromkeys(chain(*models)))[:_MOST_FACTORS]
    codes, is_high = factors.codes(numbers).astype(np.int64), cohort.null.scores > 0
    is_called = factors.observed(np.array(numbers)[:, None])
    gains, by_chance = np.zeros((2, len(numbers), len(numbers)))
    for one, other in combinations_with_replacement(range(len(numbers)), 2):
        shape = factors.n_levels(numbers[one]), factors.n_levels(numbers[other]), 2
        cell_of = (codes[one] * shape[1] + codes[other]) * 2 + is_high
        counted = None if is_called is None else is_called[one] & is_called[other]
        table = np.bincount(cell_of, counted, np.prod(shape)).reshape(shape)
        alone = 0.0 if one == other else _explained(table.sum(axis=0)) + _explained(table.sum(axis=1))
        gains[one, other] = gains[other, one] = _explained(table.reshape(-1, 2)) - alone
        by_chance[one, other] = by_chance[other, one] = _by_chance(table)
    return InformationGains(
        factors=list(map(factors.name, numbers)),
        gains=gains.round(_DECIMALS).tolist(),
        by_chance=by_chance.round(_DECIMALS).tolist(),
    )


def _by_chance(table: np.ndarray) -> float:
    """Twice the subjects times a gain is a chi-square, whose 95% point is Wilson and Hilferty's."""
    sizes = table.sum(axis=2)
    df = max(1, int((sizes > 0).sum() - sizes.any(axis=0).sum() - sizes.any(axis=1).sum() + 1))
    point = df * (1 - 2 / (9 * df) + _Z_ONE_SIDED * (2 / (9 * df)) ** 0.5) ** 3
    return float(point / (2 * sizes.sum() * _entropy(table.sum(axis=(0, 1))) or 1))


def _explained(table: np.ndarray) -> float:
    """The mutual information of rows and classes, over the classes' entropy."""
    of_classes = _entropy(table.sum(axis=0))
    return (of_classes + _entropy(table.sum(axis=1)) - _entropy(table)) / of_classes if of_classes else 0.0


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))
