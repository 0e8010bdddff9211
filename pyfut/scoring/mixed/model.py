"""A fitted mixed model: decorrelated scores, their variances, and draws that keep the correlation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyfut.scoring.design import orthonormal
from pyfut.scoring.mixed.dense import DenseCovariance
from pyfut.scoring.mixed.effects import RandomEffect, SharedEffect
from pyfut.scoring.mixed.iterative import IterativeCovariance
from pyfut.scoring.mixed.low_rank import LowRankCovariance
from pyfut.scoring.mixed.problem import LEAST_LOADING, MixedProblem

# Up to these sizes the covariance is a matrix: with a kinship, and with shared effects alone.
MOST_DENSE_SUBJECTS = 6_000
_MOST_DENSE_WITHOUT_KINSHIP = 2_000
_SMALLEST_SHARE = 1e-4


@dataclass(frozen=True, eq=False)
class MixedModel:
    """`weighted` is P times the residuals, and `deviations` takes it to the trait's unit."""

    covariance: DenseCovariance | LowRankCovariance | IterativeCovariance
    weighted: np.ndarray
    deviations: np.ndarray

    @classmethod
    def fitted(
        cls,
        residuals: np.ndarray,
        deviations: np.ndarray,
        slopes: np.ndarray,
        design: np.ndarray,
        effects: Sequence[RandomEffect],
        typical: np.ndarray,
        settles_variance: bool,
    ) -> "MixedModel | None":
        """None if there is no kinship, and the shared effects have no variance.

        `deviations` are the family's, up to a constant, and `slopes` are the link's.
        """
        loadings = slopes / deviations / np.sqrt(np.mean((slopes / deviations) ** 2))
        basis = orthonormal(design.T * loadings)
        pearson = residuals / deviations
        pearson -= basis @ pearson @ basis
        unit = np.sqrt(np.mean(pearson[loadings > LEAST_LOADING] ** 2))
        pearson, loadings, basis = (np.asarray(one, np.float32) for one in (pearson / unit, loadings, basis))
        # A risk settles its own variance, so effects may only correlate the residuals (Jiang et al. 2016).
        reach = (loadings > LEAST_LOADING).astype(np.float32) if settles_variance else loadings
        problem = MixedProblem(pearson, loadings, reach, basis, effects, typical)
        has_kinship = not isinstance(effects[-1], SharedEffect)
        covariance = _fitted_covariance(problem, has_kinship)
        if not has_kinship and covariance.shares[1:].max() < _SMALLEST_SHARE:
            return None
        return cls(covariance, covariance.solved(problem.residuals[None])[0], deviations * unit)

    @property
    def problem(self) -> MixedProblem:
        return self.covariance.problem

    @property
    def shares(self) -> dict[str, float]:
        """Of the variance that the covariates leave."""
        shares = np.maximum(self.covariance.shares, 0) / self.covariance.shares.sum()
        return {
            effect.name: float(share) for effect, share in zip(self.problem.effects, shares[1:], strict=True)
        }

    @cached_property
    def _dispersion(self) -> float:
        return float(np.dot(self.weighted.astype(float), self.problem.residuals)) / self.problem.n_free

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two arrays, perhaps wider, whose products stand for `rows @ rows.mT`. The rows are projected."""
        flat = rows.reshape(-1, rows.shape[-1])
        is_used = np.asarray(flat.any(axis=1))
        is_used[:1] |= not is_used.any()
        scaled = np.multiply(
            flat if is_used.all() else flat[is_used], self._per_mean_square**0.5, dtype=np.float32
        )
        halves = self.covariance.halves(scaled) if len(scaled) else (scaled, scaled)
        shape = (*rows.shape[:-1], halves[0].shape[1])
        if is_used.all():
            return halves[0].reshape(shape), halves[1].reshape(shape)
        whole = np.zeros((2, len(flat), shape[-1]), np.float32)
        whole[:, is_used] = halves
        return whole[0].reshape(shape), whole[1].reshape(shape)

    @cached_property
    def _per_mean_square(self) -> float:
        return self._dispersion * self.problem.n_free / float(np.square(self.weighted, dtype=float).sum())

    def gram(self, rows: np.ndarray) -> np.ndarray:
        left, right = self.halves(rows)
        return (left @ right.mT).astype(float)

    @property
    def attenuation(self) -> float:
        """Times a contrast's variance ratio, this is the share of its effect that the predictions leave."""
        return float(self.covariance.shares[0]) * self._dispersion / self._per_mean_square

    def squares(self, rows: np.ndarray) -> np.ndarray:
        """The diagonal of `gram`, for any rows."""
        return np.vecdot(*self.halves(self.problem.projected(rows))).astype(float)

    @cached_property
    def variance_ratio(self) -> float:
        """The variance of a typical marker's sum of scores, over that if the scores were independent."""
        rows = self.problem.projected(self.problem.typical * self.problem.loadings)
        size = float(np.square(rows, dtype=float).sum())
        return float(self.squares(rows).sum()) / size if size > 1e-3 else 1.0

    @property
    def units(self) -> np.ndarray:
        """From `weighted` to scores, in which a typical marker's effect is as large as in the trait."""
        return self.deviations * self._per_mean_square / (self._dispersion * self.variance_ratio)

    @property
    def predicted(self) -> np.ndarray:
        """The random effects' best linear prediction of each subject's residual."""
        return self.deviations * (self.problem.residuals - self.covariance.shares[0] * self.weighted)

    @cached_property
    def white(self) -> np.ndarray:
        """Residuals that are exchangeable, scaled for the directions that `drawn` projects out."""
        [white] = self.covariance.whitened(self.problem.residuals[None])
        return white.astype(float) * np.sqrt(1 + len(self.problem.basis) / self.problem.n_free)

    def drawn(self, shuffled: np.ndarray) -> np.ndarray:
        """From shuffles of `white` to draws of `weighted`."""
        return self.problem.projected(self.covariance.weighted(shuffled.astype(np.float32)))


def _fitted_covariance(
    problem: MixedProblem, has_kinship: bool
) -> DenseCovariance | LowRankCovariance | IterativeCovariance:
    if len(problem.residuals) > (MOST_DENSE_SUBJECTS if has_kinship else _MOST_DENSE_WITHOUT_KINSHIP):
        return IterativeCovariance.fitted(problem)
    if problem.kinship is not None and len(problem.effects) == 1 and problem.kinship.components:
        return LowRankCovariance.fitted(problem, problem.kinship.components)
    return DenseCovariance.fitted(problem)
