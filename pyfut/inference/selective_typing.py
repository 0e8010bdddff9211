"""Crosses that were typed for their trait values, and what that does to the tests.

Among a trait's extremes, effects that add no longer do, so a regression on probabilities finds interactions
between any two large loci. The likelihood of a mixture does not (Lander and Botstein 1989).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfut.scoring.families.continuous import Gamma
from pyfut.scoring.families.counts import Poisson
from pyfut.scoring.regression import Regression

_BEYOND_CHANCE = 13.8  # chi-square on 2 degrees of freedom at p = 0.001
_TOLERANCE, _STEP, _WIDEST_SHAPE = 1e-3, 1e-6, 8


def is_typed_by_trait(remoteness: np.ndarray, trait: np.ndarray) -> np.ndarray:
    """Whether each row of grades goes with the trait's rank, or with being at either end."""
    basis = np.linalg.qr(np.vander(pd.Series(trait).rank(pct=True), 3, increasing=True)).Q[:, 1:]
    return ((remoteness @ basis) ** 2).sum(axis=1) > _BEYOND_CHANCE * remoteness.var(axis=1) + 1e-9


def typing_inflation(regression: Regression, rows: np.ndarray, is_inferred: np.ndarray) -> np.ndarray:
    """How much more each centred row's score varies than if the typed subjects were like the others."""
    inflation, squares = np.ones(len(rows)), rows[is_inferred] ** 2
    seen, modelled = squares @ regression.alone.contributions[0] ** 2, squares @ regression.alone.variances[0]
    inflation[is_inferred] = np.maximum(seen / np.maximum(modelled, 1e-300), 1)
    return inflation


def _normal(y: np.ndarray, mean: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return -0.5 * ((y - mean) / np.exp(shape[0])) ** 2 - shape[0]


def _generalised_gamma(y: np.ndarray, mean: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Gamma, lognormal and what lies between, all of which scale with the mean."""
    from scipy.special import gammaln

    k, spread = np.exp(shape[0]), np.exp(shape[1] + shape[0] / 2)
    w = np.minimum(np.log(y / mean) / spread, 50)
    return k * (np.log(k) + w - np.exp(w)) - gammaln(k) - np.log(spread)


def _counts(y: np.ndarray, mean: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Negative binomial with further zeros. It holds all the families of counts, as their tests do."""
    from scipy.special import betaln

    theta, odds = np.exp(shape[0]), shape[1]
    logs = (
        -betaln(theta, y + 1)
        - np.log(theta + y)
        - theta * np.log1p(mean / theta)
        - y * np.log1p(theta / mean)
    )
    return np.where(y == 0, np.logaddexp(logs, odds), logs) - np.logaddexp(0, odds)


class Mixture(NamedTuple):
    """A trait given the genotypes: its log density, where its shape starts, and whether effects multiply."""

    density: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] = _normal
    shape: tuple[float, ...] = (0.0,)
    is_multiplicative: bool = False

    @classmethod
    def of(cls, regression: Regression) -> "Mixture | None":
        family, is_linear = regression.family, regression.scale.is_linear
        if isinstance(family, Gamma):
            return cls(_generalised_gamma, (1.0, 0.0), not is_linear)
        if isinstance(family, Poisson):
            return cls(_counts, (1.0, -3.0), not is_linear)
        return cls() if is_linear and not family.is_binary else None

    def likelihood_ratios(
        self, trait: np.ndarray, prior: np.ndarray, null: np.ndarray, alternatives: Sequence[np.ndarray]
    ) -> np.ndarray:
        """The chi-square for adding each alternative's columns to the `null`'s.

        Columns are (genotypes, columns, subjects), and `prior` is each subject's chance of those genotypes.
        """
        least, *start = self._fitted(trait, prior, null, np.zeros(np.count_nonzero(prior)), self.shape)
        most = [self._fitted(trait, prior, np.hstack([null, more]), *start)[0] for more in alternatives]
        return np.maximum(2 * (np.array(most) - least), 0)

    def _fitted(
        self, trait: np.ndarray, prior: np.ndarray, columns: np.ndarray, predictor: np.ndarray, shape: Any
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The greatest log likelihood, with the predictor and the shape that reach it from those given."""
        from scipy.optimize import minimize

        subject, genotype = np.nonzero(prior.T)
        chances, firsts = prior[genotype, subject], np.flatnonzero(np.diff(subject, prepend=-1))
        design, centre, unit = columns[genotype, :, subject], trait.mean(), trait.std()
        # Independent columns of one size make the climb short.
        sizes, axes = np.linalg.eigh(design.T * chances @ design)
        design = design @ (axes[:, sizes > 1e-10 * sizes[-1]] / np.sqrt(sizes[sizes > 1e-10 * sizes[-1]]))
        width, root = design.shape[1], np.sqrt(len(trait))

        def densities(predictor: np.ndarray, shape: np.ndarray) -> np.ndarray:
            if self.density is _normal:
                return _normal((trait[subject] - centre) / unit, predictor, shape)
            relative = predictor * unit / centre
            means = np.exp(relative.clip(-30, 30)) if self.is_multiplicative else _positive(1 + relative)
            return self.density(trait[subject], centre * means, shape)

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            moved, shape = predictor + design @ values[:width], values[width:] / root
            logs = densities(moved, shape)
            totals = np.logaddexp.reduceat(logs + np.log(chances), firsts)
            shares = chances * np.exp(logs - totals[subject]) / _STEP
            by_shape = [
                shares @ (densities(moved, shape + step) - logs) for step in _STEP * np.eye(len(shape))
            ]
            by_column = (shares * (densities(moved + _STEP, shape) - logs)) @ design
            return -totals.sum(), -np.append(by_column, np.divide(by_shape, root))

        bounds = [(None, None)] * width + [(-_WIDEST_SHAPE * root, _WIDEST_SHAPE * root)] * len(shape)
        start = np.append(np.zeros(width), np.multiply(shape, root))
        best = minimize(loss, start, jac=True, bounds=bounds, options={"gtol": _TOLERANCE, "ftol": 1e-10})
        return -best.fun, predictor + design @ best.x[:width], best.x[width:] / root


def _positive(values: np.ndarray) -> np.ndarray:
    """The values themselves, but bent away from 0 just before they reach it."""
    return (values + np.hypot(values, 0.01)) / 2
