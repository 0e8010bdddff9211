"""Which of a model's factors are significant given the others, the search allowed for."""

from collections.abc import Sequence
from math import comb, log, prod

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.single_markers import CODING_SHARES, CODINGS
from pyfut.inference.tails import SIGNIFICANT, log_p_values
from pyfut.inference.term_tests import Coded, cell_columns, factor_tests
from pyfut.scoring.columns import joined, products

# The shares of the error rate for a factor's own effect, and for all that it adds to the others' cells.
_SHARES = np.array([0.7, 0.3])
_MOST_CELLS = 81
_VALUES = np.array(list(CODINGS.values()), float)


def confirmed(cohort: Cohort, numbers: Sequence[int], n_searched: int) -> list[int]:
    """The weakest factor is dropped until all that remain are significant."""
    remaining = list(numbers)
    while remaining:
        log_p = np.array(
            [
                _log_p(cohort, number, [other for other in remaining if other != number])
                for number in remaining
            ]
        )
        log_p -= np.log(_SHARES)
        log_p[:, 0] += log(n_searched)
        stands_alone = log_p[:, 0] <= log(SIGNIFICANT)
        # The search chose together all the factors that do not stand alone.
        log_p[:, 1] += [
            log(comb(n_searched - sure, len(remaining) - sure))
            for sure in (stands_alone.sum() - stands_alone).tolist()
        ]
        if log_p.min(axis=1).max() <= log(SIGNIFICANT):
            break
        remaining.pop(int(log_p.min(axis=1).round(9).argmax()))
    return remaining


def _log_p(cohort: Cohort, number: int, others: list[int]) -> tuple[float, float]:
    """Of the factor's own effect, and of its cells, given the cells of the others.

    Where those are many, its products with each of the others stand for them.
    """
    factors, regression = cohort.factors, cohort.null.of_scores
    own, codes = Coded.of(factors, np.array([number])), factors.codes(others)
    if prod(map(factors.n_levels, [number, *others])) <= _MOST_CELLS:
        parts = [cell_columns(factors, others)]
    else:
        parts = [Coded.of(factors, np.array([one])).levels for one in others]
    if factors.is_marker(number):
        regression = regression.with_covariates(cohort.trait.curves)
        contrasts, shares = factors.expected([number], _VALUES), CODING_SHARES
    else:
        contrasts, shares = own.trend[:, None], np.ones(1)
    nuisance = joined(contrasts[:, :0], *parts)
    cells = joined(own.levels, *(products(own.levels, part) for part in parts))
    classes = [own.classes, *codes[:, None]] if others else []
    found = factor_tests(
        factors,
        np.array([[number, *others]]),
        regression,
        nuisance,
        contrasts,
        cells,
        classes,
        given=others,
        n_sized=0,
    )
    return float((log_p_values(found.z[0] ** 2, 1) - np.log(shares)).min()), float(
        log_p_values(found.omnibus, found.df)[0]
    )
