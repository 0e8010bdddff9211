"""Which of a model's factors are significant given the others, the search allowed for."""

from collections.abc import Sequence
from math import comb, log, prod

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.score_test import contrast_tests
from pyfut.inference.single_markers import CODING_SHARES, CODINGS
from pyfut.inference.tails import SIGNIFICANT, log_p_values
from pyfut.inference.term_tests import Coded, indicators, products
from pyfut.results import groups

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
        cell_of = groups.cell_numbers(codes)
        nuisance = indicators(cell_of[None], cell_of.max() + 1)
    else:
        nuisance = np.hstack(
            [own.levels[:, :0], *map(indicators, codes[:, None], map(factors.n_levels, others))]
        )
    if factors.is_marker(number):
        regression = regression.with_covariates(cohort.trait.curves)
        contrasts, shares = _VALUES[:, own.codes[0]][None], CODING_SHARES
    else:
        contrasts, shares = own.trend[:, None], np.ones(1)
    cells = np.hstack([own.levels, products(own.levels, nuisance)]) if others else own.levels
    found = contrast_tests(
        regression, nuisance, contrasts, cells, [own.classes, *codes[:, None]] if others else []
    )
    return float((log_p_values(found.z[0] ** 2, 1) - np.log(shares)).min()), float(
        log_p_values(found.omnibus, found.df)[0]
    )
