"""The null model refitted with further terms: the score contributions and variances that tests need.

Arrays of regressors are (tests, columns, subjects); a first axis of length 1 serves every test.
"""

from dataclasses import dataclass, replace

import numpy as np

from pyfut.scoring.families.base import Family
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.mixed.model import MixedModel
from pyfut.scoring.solver import FOR_TESTS, solve

# Keeps estimates finite where a level has no cases, and moves no others noticeably.
LINK_RIDGE = 1e-3


@dataclass(frozen=True)
class Refit:
    """By test and subject: each one's part in the score equations, its weight, and its modelled variance."""

    regressors: np.ndarray
    coefficients: np.ndarray
    contributions: np.ndarray
    weights: np.ndarray
    variances: np.ndarray
    information: np.ndarray

    def residualised(self, targets: np.ndarray) -> np.ndarray:
        """What the regressors leave of some further columns."""
        weighted = targets if (self.weights == 1).all() else targets * self.weights[:, None]
        overlap = self.regressors @ weighted.mT
        return targets - np.linalg.solve(self.information, overlap).mT @ self.regressors

    def subject_variances(self, cell_of: np.ndarray) -> np.ndarray:
        """Squared residuals, topped up in each cell where they fall short of the modelled variance.

        The squares alone follow a variance that changes with genotype, but make a small cell that happens
        to have no cases look certain. The model alone does the opposite. The larger is safe against both.
        """
        n_cells = int(cell_of.max()) + 1
        slots = cell_of + n_cells * np.arange(len(cell_of))[:, None]
        squares, modelled = (
            np.broadcast_to(values, slots.shape) for values in (self.contributions**2, self.variances)
        )
        seen, expected = (np.bincount(slots.ravel(), values.ravel()) for values in (squares, modelled))
        shortfall = np.maximum(expected - seen, 0) / np.maximum(expected, np.finfo(float).tiny)
        return squares + modelled * shortfall[slots]


@dataclass(frozen=True, eq=False)
class Regression:
    """The trait, its covariates, and the scale on which effects add.

    Attributes:
        base: The intercept and covariates, as (columns, subjects).
        scale: Gives the link and the weights of the fit.
        family: Gives the variance. It differs from `scale` on the additive scale of a binary or count trait.
        predicted: What the random effects add to each subject's mean, where that is `fitted`.
    """

    response: np.ndarray
    base: np.ndarray
    scale: Family
    family: Family
    mixed: MixedModel | None
    predicted: np.ndarray
    fitted: np.ndarray

    def on_each_scale(self) -> list["Regression"]:
        """On the link scale, and on the additive one if that is another."""
        return [self] if self.scale.is_linear else [self, replace(self, scale=Gaussian())]

    def with_covariates(self, columns: np.ndarray) -> "Regression":
        return replace(self, base=np.vstack([self.base, columns]))

    def refit(self, columns: np.ndarray, ridge: np.ndarray | float = LINK_RIDGE) -> Refit:
        """One fit of the base and each test's `columns`."""
        base = np.broadcast_to(self.base, (len(columns), *self.base.shape))
        regressors, scale, y = np.concatenate([base, columns], axis=1), self.scale, self.response
        # The origin of a plain quantity is arbitrary, so it must not meet the tolerances.
        origin = y.mean() if scale.is_linear else 0.0
        y = y - origin - self.predicted if scale.is_linear else y
        coefficients, mean, gain, weights, information = solve(scale, y, regressors, FOR_TESTS, ridge)
        residuals, shape, (_, n_columns, n) = y - mean, self._variance(mean + origin), regressors.shape
        if self.mixed is not None and not scale.is_linear:
            residuals -= scale.link.slope(mean) * (self.predicted / scale.link.slope(self.fitted))
        dispersion = (residuals**2).sum(axis=1, keepdims=True) / shape.sum(axis=1, keepdims=True)
        dispersion *= n / max(n - n_columns, 1)
        variances = gain**2 * dispersion * shape
        return Refit(regressors, coefficients, gain * residuals, weights, variances, information)

    def covariance(self, fit: Refit, targets: np.ndarray) -> np.ndarray:
        """Of the targets' scores, as modelled."""
        deviations = np.sqrt(fit.variances)[:, None]
        if self.mixed is None:
            return (targets * deviations) @ (targets * deviations).mT
        size = deviations.max(axis=2, keepdims=True)
        return self.mixed.gram(targets * (deviations / size)) * size**2

    def _variance(self, mean: np.ndarray) -> np.ndarray:
        if self.scale is not self.family:
            # A straight line can leave the range of a risk or a count, where the family has no variance.
            overall = self.response.mean()
            mean = np.clip(mean, overall / 2, (1 + overall) / 2 if self.family.is_binary else np.inf)
        return self.family.variance(mean)
