"""The coefficients of given columns under a family with a baseline, as `coxph` and `polr` report them."""

from typing import NamedTuple

import numpy as np

from pyfut.scoring.baseline import lost_to
from pyfut.scoring.columns import Columns, gram, joined
from pyfut.scoring.design import independent_columns
from pyfut.scoring.families.base import WithBaseline
from pyfut.scoring.solver import FOR_SCORES, solve


class ColumnFit(NamedTuple):
    """Log hazard or log odds ratios. A column that the baseline and the earlier ones span has NaN."""

    estimates: np.ndarray
    covariance: np.ndarray
    log_likelihood: float


def fit_columns(family: WithBaseline, y: np.ndarray, columns: np.ndarray) -> ColumnFit:
    """The maximum of the likelihood, without any ridge. `columns` is (subjects, columns)."""
    spreads, ones = columns.std(axis=0), np.ones((1, 1, len(y)))
    spreads[spreads <= 1e-14 * np.abs(columns).max(axis=0)] = np.inf
    rows = np.ascontiguousarray(((columns - columns.mean(axis=0)) / spreads).T)[None]
    at_start = _information(family, y, joined(ones, rows), ones[0])
    kept = np.array(independent_columns(at_start / at_start[0, 0])[1:], int) - 1
    regressors = joined(ones, rows[:, kept])
    solution = solve(family, y, regressors, FOR_SCORES)
    inverse = np.linalg.inv(_information(family, y, regressors, solution.mean))
    estimates, covariance = np.full(len(spreads), np.nan), np.full((len(spreads),) * 2, np.nan)
    estimates[kept], covariance[np.ix_(kept, kept)] = solution.coefficients[0, 1:], inverse[1:, 1:]
    log_likelihood = -float(family.deviance(y, solution.mean).sum()) / 2
    return ColumnFit(estimates / spreads, covariance / np.outer(spreads, spreads), log_likelihood)


def _information(family: WithBaseline, y: np.ndarray, regressors: Columns, mean: np.ndarray) -> np.ndarray:
    baseline = family.baseline(y, mean)
    return (gram(regressors, baseline.weights) - lost_to(baseline, regressors))[0]
