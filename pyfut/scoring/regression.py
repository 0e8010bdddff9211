"""The null model refitted with further terms: the score contributions, variances and tails that tests need.

A first axis of length 1 serves every test.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyfut.scoring.baseline import Baseline, lost_to
from pyfut.scoring.columns import Columns, crossed, gram, joined, less, mixed
from pyfut.scoring.cumulants import Cumulants
from pyfut.scoring.families.base import Family
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.mixed.model import MixedModel
from pyfut.scoring.solver import FOR_TESTS, solve
from pyfut.study import blocks

# Keeps estimates finite where a level has no cases, and moves no others noticeably.
LINK_RIDGE = 1e-3
# A level's variance is drawn towards its neighbours' by this many subjects, and fitting its cells costs some.
_PRIOR_SUBJECTS, _FITTED_PER_LEVEL = 6, 2


@dataclass(frozen=True)
class Refit:
    """By test and subject: each one's part in the score equations, its weight, and its modelled variance.

    With a `baseline`, the subjects' parts are not independent, and their covariances are the information.
    """

    regressors: Columns
    coefficients: np.ndarray
    mean: np.ndarray
    contributions: np.ndarray
    weights: np.ndarray
    variances: np.ndarray
    information: np.ndarray
    baseline: Baseline | None = None

    def covariances(self, columns: Columns, factors: np.ndarray | float = 1.0) -> np.ndarray:
        """Of some columns' scores. Modelled variances can be raised by `factors`."""
        if self.baseline is None:
            return gram(columns, self.variances * factors)
        return gram(columns, self.weights) - lost_to(self.baseline, columns)

    @property
    def n_fitted(self) -> np.ndarray:
        """By test, the columns beyond the intercept. Those that repeat others or are empty do not count."""
        ridge = LINK_RIDGE * np.eye(width := self.information.shape[1])
        return np.maximum(width - 1 - np.linalg.trace(np.linalg.solve(self.information + ridge, ridge)), 0)

    def residualised(self, targets: Columns, spared: int = 0) -> Columns:
        """What the regressors, but for the last few that are `spared`, leave of some further columns."""
        used = self.regressors.shape[1] - spared
        shared = crossed(self.regressors, targets, None if (self.weights == 1).all() else self.weights)
        shared -= lost_to(self.baseline, self.regressors, targets)
        shared[:, :used], shared[:, used:] = (
            np.linalg.solve(self.information[:, :used, :used], shared[:, :used]),
            0,
        )
        return less(targets, shared.mT, self.regressors)

    def squares(self, explained: np.ndarray | float = 0.0) -> np.ndarray:
        """Each contribution's square over its variance, less what an alternative explains; 0 without one."""
        squares = (self.contributions - explained) ** 2
        return np.divide(squares, self.variances, out=np.zeros_like(squares), where=self.variances > 0)


@dataclass(frozen=True, eq=False)
class Regression:
    """The trait, its covariates, and the scale on which effects add.

    Attributes:
        base: The intercept and covariates.
        scale: Gives the link and the weights of the fit.
        family: Gives the variance. It differs from `scale` on the additive scale of a binary or count trait.
        strata: Groups that may differ in variance.
        predicted: What the random effects add to each subject's mean, where that is `fitted`.
    """

    response: np.ndarray
    base: Columns
    scale: Family
    family: Family
    strata: np.ndarray
    mixed: MixedModel | None
    predicted: np.ndarray
    fitted: np.ndarray

    def on_each_scale(self) -> list["Regression"]:
        """On the link scale, and on the additive one if that is another. Times and grades have none."""
        is_only = self.scale.is_linear or self.scale.has_baseline
        return [self] if is_only else [self, replace(self, scale=Gaussian())]

    def with_covariates(self, columns: Columns) -> "Regression":
        return replace(self, base=joined(self.base, columns)) if columns.shape[1] else self

    @cached_property
    def alone(self) -> Refit:
        """The fit of the base."""
        return self._fit(self.base, LINK_RIDGE, None, None)

    def refit(
        self, columns: Columns, counted: np.ndarray | None = None, ridge: np.ndarray | float = LINK_RIDGE
    ) -> Refit:
        """One fit of the base and each test's `columns`, on the subjects who are `counted` if not on all."""
        if not columns.shape[1] and counted is None:
            return self.alone
        n_fits, regressors = columns.shape[0] if counted is None else len(counted), joined(self.base, columns)
        start = None
        if not self.scale.is_linear:
            start = np.pad(self.alone.coefficients, ((0, 0), (0, columns.shape[1]))).repeat(n_fits, axis=0)
        return self._fit(regressors, ridge, start, counted)

    def _fit(
        self,
        regressors: Columns,
        ridge: np.ndarray | float,
        start: np.ndarray | None,
        counted: np.ndarray | None,
    ) -> Refit:
        scale, y = self.scale, self.response
        # The origin of a plain quantity is arbitrary, so it must not meet the tolerances.
        origin = y.mean() if scale.is_linear else 0.0
        y = y - origin - self.predicted if scale.is_linear else y
        coefficients, mean, slopes, information = solve(
            scale, y, regressors, FOR_TESTS, ridge, start, counted
        )
        gain, residuals, weights, baseline = slopes
        if baseline is None:
            residuals, shape = y - mean, self._variance(mean + origin)
        elif self.mixed is None:
            shape = weights
        else:
            # The random effects were predicted from the expected variances, so those must weigh them.
            shape, baseline = scale.variance(mean), None
            information = gram(regressors, weights := gain * shape)
            information += FOR_TESTS.jitter(information) * np.eye(regressors.shape[1])
        if self.mixed is not None and not scale.is_linear:
            residuals = residuals - scale.slope(mean) * self._random_effects
        if counted is not None:
            residuals, shape = residuals * counted, shape * counted
        dispersion = np.ones((len(mean), 1))
        if not self.is_bernoulli or self.mixed is not None:
            n, n_fitted = (
                (shape > 0).sum(axis=1),
                (information.diagonal(axis1=1, axis2=2) > 1e-6 * information[:, 0, :1]).sum(axis=1),
            )
            dispersion[:, 0] = (
                np.vecdot(residuals, residuals) / shape.sum(axis=1) * n / np.maximum(n - n_fitted, 1)
            )
        variances = gain**2 * dispersion * shape
        return Refit(
            regressors, coefficients, mean, gain * residuals, weights, variances, information, baseline
        )

    @cached_property
    def _random_effects(self) -> np.ndarray:
        """On the link scale."""
        return self.predicted / self.scale.slope(self.fitted)

    def _variance(self, mean: np.ndarray) -> np.ndarray:
        if self.scale is not self.family:
            # A straight line can leave the range of a risk or a count, where the family has no variance.
            overall = self.response.mean()
            mean = np.clip(mean, overall / 2, (1 + overall) / 2 if self.family.is_binary else np.inf)
        return self.family.variance(mean)

    @property
    def is_bernoulli(self) -> bool:
        return self.scale.is_binary

    @property
    def has_likelihood(self) -> bool:
        """Whether the fit settles each subject's whole distribution, leaving no spread to estimate."""
        return self.is_bernoulli or (self.scale.has_baseline and self.mixed is None)

    def share_left(self, n_fitted: np.ndarray | float, counted: np.ndarray | None = None) -> np.ndarray:
        """Of the subjects, once so many columns are fitted. The fewer carry the weight, the less is left."""
        weights = self.alone.weights if counted is None else self.alone.weights * counted
        n_effective = weights.sum(axis=1) ** 2 / np.maximum(np.vecdot(weights, weights), 1e-300)
        return np.maximum(1 - n_fitted / np.maximum(n_effective, 1), 0.1)

    @cached_property
    def cumulants(self) -> Cumulants:
        """Of the standardised residuals."""
        [squares], [counted] = self.alone.squares(), self.alone.variances > 0
        if self.strata.any():
            squares = squares / variance_factors(squares[None], counted[None], self.strata[None])[0][0]
        return Cumulants.of((np.sign(self.alone.contributions[0]) * np.sqrt(squares))[counted])

    def information(self, fit: Refit, columns: np.ndarray) -> np.ndarray:
        """Of some columns that are free of the base, with the subjects' correlation."""
        assert self.mixed is not None
        roots = np.sqrt(fit.weights)[:, None]
        size = np.maximum(roots.max(axis=2, keepdims=True), 1e-150)
        return self.mixed.gram(columns * (roots / size)) * size**2

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For many rows in single precision: their scores, and two arrays whose products are the covariances.

        All are in units of a typical subject's standard deviation. The `rows` are overwritten.
        """
        scores = rows @ (self.alone.contributions[0] / np.sqrt(self.alone.variances.mean())).astype(
            np.float32
        )
        if self.mixed is not None:
            rows *= np.sqrt(self._variances)
            return scores, *self.mixed.halves(self.mixed.problem.projected(rows))
        for part in blocks(*rows.shape):
            rows[part] -= (crossed((rows[part] * self._variances)[None], self._basis) @ self._basis)[0]
        rows *= np.sqrt(self._variances)
        return scores, rows, rows

    @cached_property
    def _variances(self) -> np.ndarray:
        return (self.alone.variances / self.alone.variances.mean()).astype(np.float32)

    @cached_property
    def _basis(self) -> Columns:
        """Orthonormal under those variances, less any direction that next to nothing lies in."""
        [sizes], [directions] = np.linalg.eigh(gram(self.base, self._variances))
        kept = sizes > 1e-10 * sizes[-1]
        basis = mixed((directions[:, kept] / np.sqrt(sizes[kept])).T[None], self.base)
        return basis.astype(np.float32) if isinstance(basis, np.ndarray) else basis


def variance_factors(
    squares: np.ndarray, counted: np.ndarray, labels: np.ndarray, spent: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How the variance differs by level, as a factor for each test and subject that averages 1.

    Also gives each subject's slot among all tests' levels, and each level's variance of the log factor.
    `spent` is the share of each subject that fitting many cells has used up.
    """
    n_levels = int(labels.max()) + 1
    slots = labels + n_levels * np.arange(len(squares))[:, None]

    def by_level(values: np.ndarray) -> np.ndarray:
        return np.bincount(slots.ravel(), values.ravel(), n_levels * len(squares)).reshape(-1, n_levels)

    def with_neighbours(values: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(values), n_levels + 2))
        padded[:, 1:-1] = values
        return padded[:, 2:] + values + padded[:, :-2]

    sums, sizes = by_level(squares), by_level(np.broadcast_to(counted, squares.shape))
    used = by_level(counted * spent) if np.ndim(spent) else np.zeros_like(sizes)
    free, n_left = np.maximum(sizes - np.maximum(used, _FITTED_PER_LEVEL), 0), (sizes - used).sum(axis=1)
    overall = np.maximum(sums.sum(axis=1) / np.maximum(n_left, 1), 1e-300)[:, None]
    prior = (with_neighbours(sums + used * overall) + overall) / (with_neighbours(sizes) + 1)
    factors = (sums + _PRIOR_SUBJECTS * prior) / (free + _PRIOR_SUBJECTS)
    factors *= (sizes.sum(axis=1) / np.vecdot(factors, sizes))[:, None]
    return factors.ravel()[slots], slots, 1 / (free + _PRIOR_SUBJECTS)
