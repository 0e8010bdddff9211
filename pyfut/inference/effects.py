"""How large an interaction is, and whether it reverses an effect."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product
from math import prod
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.inference.term_tests import Coded, cell_probabilities, covariate_terms
from pyfut.results.pooling import FEWEST
from pyfut.scoring.columns import Columns, crossed, gram, joined, less, mixed
from pyfut.scoring.matched_regression import MatchedRegression
from pyfut.scoring.regression import LINK_RIDGE, Refit, Regression

# A weak prior on each cell's log odds or log rate, as adding half a case would be.
_CELL_PRIOR = 0.2
_FEWEST_IN_CELL = 5
# One-sided 1% for each of the two opposite effects, which allows for looking at several.
_CLEAR_EFFECT = 2.326
_SAME_VARIABLE = 0.6
_TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Effect:
    estimate: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    contrast: str | None = None
    changes_direction: bool = False
    corners: list[list[int]] | None = None


class _Cells(NamedTuple):
    """Each cell's adjusted level on the regression's scale, its variance, and its size (0 if unusable).

    `covariances` are between the cells, by their flat numbers, where subjects may lie in several.
    """

    means: np.ndarray
    variances: np.ndarray
    sizes: np.ndarray
    covariances: np.ndarray | None

    def shared(self, first: np.ndarray, second: np.ndarray) -> np.ndarray | float:
        return 0.0 if self.covariances is None else self.covariances[first, second]


def interaction_effect(cohort: Cohort, regression: Regression, pair: np.ndarray, df: int) -> Effect:
    """The clearest difference of differences, with Scheffé's interval over the pair's contrasts."""
    from scipy.special import chdtri

    factors = [cohort.factors.record(number) for number in pair]
    means, variances, sizes, _ = cells = _cell_effects(cohort, regression, pair)
    if df == 0 or min(means.shape) < 2:
        return Effect()
    sides = [np.array(list(combinations(range(size), 2))).T for size in means.shape]
    signs = np.prod(list(product((-1, 1), repeat=len(pair))), axis=1)

    def corners(table: np.ndarray) -> np.ndarray:
        return np.array([table[np.ix_(*ends)] for ends in product(*sides)])

    estimates, numbers = np.tensordot(signs, corners(means), 1), np.arange(means.size).reshape(means.shape)
    shared = sum(
        one * other * cells.shared(first, second)
        for (one, first), (other, second) in combinations(zip(signs, corners(numbers), strict=True), 2)
    )
    errors = np.sqrt(np.maximum(corners(variances).sum(axis=0) + 2 * shared, _TINY))
    smallest = corners(sizes).min(axis=0)
    eligible = smallest >= max(FEWEST, min(_FEWEST_IN_CELL, smallest.max()))
    if not eligible.any():
        return Effect()
    best = np.unravel_index(np.argmax(np.where(eligible, np.abs(estimates) / errors, -1)), estimates.shape)
    estimate, margin = estimates[best], np.sqrt(chdtri(df, 0.05)) * errors[best]
    ends = [side[:, at].tolist() for side, at in zip(sides, best, strict=True)]
    contrast = ", in ".join(
        f"{factor.name} {factor.labels[high]} against {factor.labels[low]}"
        for factor, (low, high) in zip(factors, ends, strict=True)
    )
    reverses = any(
        _reverses(cells, np.moveaxis(numbers, at, 0).reshape(size, -1)) for at, size in enumerate(means.shape)
    )
    return Effect(
        float(estimate),
        float(errors[best]),
        float(estimate - margin),
        float(estimate + margin),
        contrast,
        reverses,
        ends,
    )


def _cell_effects(cohort: Cohort, regression: Regression, pair: np.ndarray) -> _Cells:
    factors, places = cohort.factors, [Coded.of(cohort.factors, pair[[at]]) for at in range(len(pair))]
    shape, counted = tuple(factors.n_levels(number) for number in pair), factors.observed(pair[None])
    cells, n_cells = cell_probabilities(factors, pair), prod(shape)
    if isinstance(regression, MatchedRegression):
        levels, spread, n_families = regression.cell_effects(
            covariate_terms(cohort, pair, places), cells, counted
        )
        own = spread.diagonal().reshape(shape)
        return _Cells(levels.reshape(shape), own, n_families.reshape(shape), spread)
    regression = replace(regression, base=_apart_from(regression.base, factors, pair))
    # The cells hold the factors' own effects.
    columns = joined(*([] if factors.is_marker(pair).all() else covariate_terms(cohort, pair, places)), cells)
    ridge = np.full(regression.base.shape[1] + columns.shape[1], LINK_RIDGE)
    ridge[-n_cells:] = prior = 0 if regression.scale.is_linear else _CELL_PRIOR
    fitted, unshrunk, inflation = regression.refit(columns, counted, ridge), 1.0, 1.0
    seen, expected, weight = (
        gram(cells, values)[0].diagonal()
        for values in (fitted.contributions**2, fitted.variances, fitted.weights)
    )
    if regression.mixed is not None:
        contrast = reduce(np.multiply, [np.array(place.codes - place.codes.mean()) for place in places])
        ratio = (
            float(regression.mixed.squares(contrast)[0] / max(np.vecdot(contrast, contrast)[0], 1e-9)) or 1.0
        )
        left = ratio * regression.mixed.attenuation
        inflation, unshrunk = ratio / left**2, 1 / left if regression.scale.is_linear else 1.0
    taking_part = np.ones((1, factors.n_subjects)) if counted is None else counted
    [[sizes]] = crossed(taking_part[:, None], cells)
    covariances = None
    if factors.is_uncertain(pair).any() or fitted.baseline is not None:
        excess = np.maximum(seen / np.maximum(expected, _TINY), 1)[None, None] @ cells
        penalty = ridge * (not regression.scale.is_linear)
        covariances = inflation * _sandwich(fitted, excess[0], penalty, sizes)
        variances = covariances.diagonal()
    else:
        spread, weight = inflation * (np.maximum(seen, expected) + prior), weight + prior
        variances = np.divide(spread, weight**2, out=np.full(n_cells, np.inf), where=weight > 0)
    if not regression.scale.is_linear:
        # A cell with no cases, or only cases, has no finite level: its estimate would be the prior's.
        for end in regression.scale.ends(regression.response).values():
            gaps = np.abs(regression.response - end)
            sizes[crossed((taking_part * gaps)[:, None], cells)[0, 0] < 0.5 * gaps[gaps > 0].min()] = 0
    means = unshrunk * fitted.coefficients[0, -n_cells:]
    return _Cells(
        means.reshape(shape), np.maximum(variances, _TINY).reshape(shape), sizes.reshape(shape), covariances
    )


def _sandwich(fitted: Refit, excess: np.ndarray, penalty: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The covariance of the steps from the largest cell, with subjects' variances raised by their `excess`.

    Their common level is the intercept's too, and so has no variance that rounding would leave alone.
    """
    steps = np.eye(len(penalty))[-len(sizes) :]
    influence = np.linalg.solve(fitted.information[0] + np.diag(penalty), (steps - steps[sizes.argmax()]).T).T
    [from_data] = fitted.covariances(mixed(influence[None], fitted.regressors), excess)
    return from_data + (influence * penalty) @ influence.T


def _apart_from(base: Columns, factors: Factors, pair: np.ndarray) -> Columns:
    """Take a factor's levels out of any covariate that mostly is that factor, so cells keep its effect."""
    squares = gram(base)[0].diagonal()
    for levels in map(factors.probabilities, pair):
        [sums] = crossed(base, levels)
        slopes = np.linalg.lstsq(gram(levels)[0], sums.T)[0].T
        between, of_mean = np.vecdot(slopes, sums), sums.sum(axis=1) ** 2 / factors.n_subjects
        is_factor = between - of_mean > _SAME_VARIABLE * (squares - of_mean)
        is_factor[0] = False
        if is_factor.any():
            base, squares = (
                less(base, (slopes * is_factor[:, None])[None], levels),
                squares - between * is_factor,
            )
    return base


def _reverses(cells: _Cells, numbers: np.ndarray) -> bool:
    """Whether the step between two rows of cells is clearly up in one column and clearly down in another."""
    means = cells.means.ravel()[numbers]
    variances = np.where(cells.sizes >= _FEWEST_IN_CELL, cells.variances, np.inf).ravel()[numbers]
    spreads = variances[:, None] + variances - 2 * cells.shared(numbers[:, None], numbers)
    z = (means[:, None] - means) / np.sqrt(np.maximum(spreads, _TINY))
    return bool(((z.max(axis=2) > _CLEAR_EFFECT) & (z.min(axis=2) < -_CLEAR_EFFECT)).any())
