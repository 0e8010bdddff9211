"""The test of a term's cells against all its lower terms. A term is a row of factor numbers, rising."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from math import prod

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.execution import Chunk, Runner
from pyfut.inference.score_test import score_tests
from pyfut.scoring.design import build_design
from pyfut.scoring.regression import Regression

_BATCH_VALUES = 400_000


def indicators(codes: np.ndarray, n_levels: int) -> np.ndarray:
    """A column for each level but the first, as (tests, levels - 1, subjects)."""
    return (codes[:, None] == np.arange(1, n_levels)[:, None]).astype(float)


def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Every column of `first` times every column of `second`."""
    return (first[:, :, None] * second[:, None]).reshape(len(first), -1, first.shape[-1])


def term_codes(factors: Factors, terms: np.ndarray) -> np.ndarray:
    """Levels, as (place in the term, terms, subjects)."""
    numbers, positions = np.unique(terms, return_inverse=True)
    return factors.codes(numbers)[positions.reshape(terms.shape).T]


def main_effects(factors: Factors, terms: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """For terms whose factors have the same levels: each place's indicators, and each subject's cell."""
    codes, shape = term_codes(factors, terms), [factors.n_levels(number) for number in terms[0]]
    return list(map(indicators, codes, shape)), np.ravel_multi_index(tuple(codes), shape)


def covariate_terms(cohort: Cohort, term: np.ndarray, effects: list[np.ndarray]) -> np.ndarray:
    """For a term with an exposure, its factors' products with the other covariates (Keller 2014).

    Without them, a covariate that goes with one factor and interacts with another passes for the term.
    """
    factors, covariates = cohort.factors, cohort.trait.covariates
    others = covariates.drop(columns=[factors.name(number) for number in term], errors="ignore")
    if factors.is_marker(term).all() or others.empty:
        return effects[0][:, :0]
    return products(np.hstack(effects), build_design(others, factors.n_subjects).matrix.T[None, 1:])


def interaction_tests(
    cohort: Cohort, regression: Regression, terms: np.ndarray, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Statistics and degrees of freedom."""

    def test(_: None, rows: np.ndarray) -> np.ndarray:
        effects, cell_of = main_effects(cohort.factors, terms[rows])
        lower = [
            reduce(products, some) for size in range(1, len(effects)) for some in combinations(effects, size)
        ]
        nuisance = np.hstack([*lower, covariate_terms(cohort, terms[rows[0]], effects)])
        return np.column_stack([rows, *score_tests(regression, nuisance, reduce(products, effects), cell_of)])

    results = np.zeros((len(terms), 2))
    if len(terms):
        with Runner(threads) as runner:
            chunks = batches(cohort.factors, regression, terms)
            found = runner.reduce("testing pairs", test, None, chunks, len(terms))
        results[found[:, 0].astype(int)] = found[:, 1:]
    return results[:, 0], results[:, 1].astype(int)


def batches(factors: Factors, regression: Regression, terms: np.ndarray) -> Iterator[Chunk]:
    """Rows of terms that have the same exposures, and so the same columns, a cache's worth at a time."""
    kinds = np.unique(np.maximum(terms, len(factors.panel) - 1), axis=0, return_inverse=True)[1].ravel()
    for kind in range(kinds.max() + 1):
        rows = np.flatnonzero(kinds == kind)
        n_cells = prod(factors.n_levels(number) for number in terms[rows[0]])
        size = max(1, _BATCH_VALUES // (factors.n_subjects * (len(regression.base) + n_cells)))
        for start in range(0, len(rows), size):
            yield len(rows[start : start + size]), (rows[start : start + size],)
