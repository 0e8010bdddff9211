"""How large an interaction is, and whether it reverses an effect."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from math import prod

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.term_tests import Coded, indicators, lower_terms
from pyfut.scoring.regression import LINK_RIDGE, Regression

# A weak prior on each cell's log odds or log rate, as adding half a case would be.
_CELL_RIDGE = 0.2
_FEWEST_IN_CELL = 5
# One-sided 1% for each of the two opposite effects, which allows for looking at several.
_CLEAR_EFFECT = 2.326
_SAME_VARIABLE = 0.6


@dataclass(frozen=True)
class Effect:
    estimate: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    contrast: str | None = None
    changes_direction: bool = False


def interaction_effect(cohort: Cohort, regression: Regression, pair: np.ndarray, df: int) -> Effect:
    """The clearest difference of differences, with Scheffé's interval over the pair's contrasts."""
    from scipy.special import chdtri

    factors = [cohort.factors.record(number) for number in pair]
    means, variances, sizes = _cell_effects(cohort, regression, pair)
    if df == 0 or min(means.shape) < 2:
        return Effect()
    rows, columns = (np.array(list(combinations(range(size), 2))).T for size in means.shape)

    def corners(table: np.ndarray) -> np.ndarray:
        return np.array([table[np.ix_(row, column)] for row in rows for column in columns])

    estimates = np.tensordot([1, -1, -1, 1], corners(means), 1)
    errors, smallest = np.sqrt(corners(variances).sum(axis=0)), corners(sizes).min(axis=0)
    eligible = smallest >= max(1, min(_FEWEST_IN_CELL, smallest.max()))
    if not eligible.any():
        return Effect()
    row, column = np.unravel_index(
        np.argmax(np.where(eligible, np.abs(estimates) / errors, -1)), estimates.shape
    )
    estimate, margin = estimates[row, column], np.sqrt(chdtri(df, 0.05)) * errors[row, column]
    one, other = (
        f"{factor.name} {factor.labels[high]} against {factor.labels[low]}"
        for factor, (low, high) in zip(factors, (rows[:, row], columns[:, column]), strict=True)
    )
    variances = np.where(sizes >= _FEWEST_IN_CELL, variances, np.inf)
    reverses = _reverses(means, variances) or _reverses(means.T, variances.T)
    return Effect(
        float(estimate),
        float(errors[row, column]),
        float(estimate - margin),
        float(estimate + margin),
        f"{one}, in {other}",
        reverses,
    )


def _cell_effects(
    cohort: Cohort, regression: Regression, pair: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's adjusted level on the regression's scale, its variance, and its size (0 if unusable)."""
    factors, places = cohort.factors, [Coded.of(cohort.factors, pair[[at]]) for at in range(len(pair))]
    shape, counted = tuple(factors.n_levels(number) for number in pair), factors.observed(pair[None])
    cell_of, n_cells = np.ravel_multi_index([place.codes[0] for place in places], shape), prod(shape)
    regression = replace(regression, base=_apart_from(regression.base, factors.codes(pair)))
    # The cells hold the factors' own effects.
    further = lower_terms(cohort, pair, places)[:, sum(shape) - len(shape) :]
    columns = np.hstack(
        [
            further if not factors.is_marker(pair).all() else further[:, :0],
            indicators(cell_of[None] + 1, n_cells + 1),
        ]
    )
    ridge = np.full(len(regression.base) + columns.shape[1], LINK_RIDGE)
    ridge[-n_cells:] = prior = 0 if regression.scale.is_linear else _CELL_RIDGE
    fitted, unshrunk = regression.refit(columns, counted, ridge), 1.0
    seen, expected = (
        np.bincount(cell_of, values[0], n_cells) for values in (fitted.contributions**2, fitted.variances)
    )
    spread, weight = (
        np.maximum(seen, expected) + prior,
        np.bincount(cell_of, np.broadcast_to(fitted.weights[0], cell_of.shape), n_cells) + prior,
    )
    if regression.mixed is not None:
        contrast = reduce(np.multiply, [np.array(place.codes - place.codes.mean()) for place in places])
        ratio = (
            float(regression.mixed.squares(contrast)[0] / max(np.vecdot(contrast, contrast)[0], 1e-9)) or 1.0
        )
        left = ratio * regression.mixed.attenuation
        spread, unshrunk = spread * ratio / left**2, 1 / left if regression.scale.is_linear else 1.0
    variances = np.divide(spread, weight**2, out=np.full(n_cells, np.inf), where=weight > 0)
    variances = np.maximum(variances, np.finfo(float).tiny)
    included = np.ones(len(cell_of)) if counted is None else counted[0]
    sizes = np.bincount(cell_of, included, n_cells)
    if not regression.scale.is_linear:
        # A cell with no cases, or only cases, has no finite level: its estimate would be the prior's.
        totals = np.bincount(cell_of, regression.response * included, n_cells)
        sizes[(totals == 0) | ((totals == sizes) & regression.scale.is_binary)] = 0
    return (
        unshrunk * fitted.coefficients[0, -n_cells:].reshape(shape),
        variances.reshape(shape),
        sizes.reshape(shape),
    )


def _apart_from(base: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Take a factor's levels out of any covariate that mostly is that factor, so cells keep its effect."""
    base = base.copy()
    for levels in codes:
        sizes = np.maximum(np.bincount(levels), 1)
        for column in base[1:]:
            between = (np.bincount(levels, column) / sizes)[levels]
            if between.var() > _SAME_VARIABLE * column.var():
                column -= between
    return base


def _reverses(means: np.ndarray, variances: np.ndarray) -> bool:
    """Whether the step between two rows is clearly up in one column and clearly down in another."""
    z = (means[:, None] - means) / np.sqrt(variances[:, None] + variances)
    return bool(((z.max(axis=2) > _CLEAR_EFFECT) & (z.min(axis=2) < -_CLEAR_EFFECT)).any())
