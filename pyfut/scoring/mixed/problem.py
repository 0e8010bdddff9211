"""What a mixed model is fitted to.

The residuals are Pearson's, so that one linear model serves every family:

    V = noise * I + sum(share_k * M A K_k A M)

A holds each subject's reach, which carries a random effect to the residuals' scale, and M projects the
covariates out. REML's matrix P is then simply M times the inverse of V.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pyfut.scoring.mixed.effects import MarkerKinship, RandomEffect

LEAST_NOISE = 0.01
LEAST_LOADING = 1e-3


@dataclass(frozen=True, eq=False)
class MixedProblem:
    """Of the `effects`, a kinship comes last.

    Attributes:
        residuals: With unit mean square among the informative, and orthogonal to the basis.
        loadings: What carries a fixed effect on the link scale to the residuals' scale.
        basis: Orthonormal rows that span the loaded covariates.
        typical: A few standardised markers, which stand for all where variances are approximated.
    """

    residuals: np.ndarray
    loadings: np.ndarray
    reach: np.ndarray
    basis: np.ndarray
    effects: Sequence[RandomEffect]
    typical: np.ndarray

    @property
    def kinship(self) -> MarkerKinship | None:
        """The one from which chromosomes can be left out, if any."""
        return self.effects[-1] if isinstance(self.effects[-1], MarkerKinship) else None

    @property
    def informative(self) -> np.ndarray:
        """The subjects whose trait the covariates do not decide."""
        return self.loadings > LEAST_LOADING

    @property
    def n_free(self) -> int:
        return int(self.informative.sum()) - len(self.basis)

    @property
    def n_fixed(self) -> int:
        """The directions in which the residuals cannot vary, and so say nothing of the noise."""
        return len(self.residuals) - self.n_free

    def projected(self, rows: np.ndarray) -> np.ndarray:
        rows = np.asarray(rows, np.float32)
        return rows - rows @ self.basis.T @ self.basis

    def times(self, multiply: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """An effect's part of V times some projected rows."""
        return self.projected(multiply(rows * self.reach) * self.reach)

    def matrix(self, effect: RandomEffect) -> np.ndarray:
        matrix = effect.matrix()
        if np.ptp(self.reach):
            matrix *= self.reach
            matrix *= self.reach[:, None]
        inside = self.basis @ matrix
        inside -= inside @ self.basis.T @ self.basis / 2
        matrix -= np.vstack([self.basis, inside]).T @ np.vstack([inside, self.basis])
        return matrix


def nonnegative_step(curvature: np.ndarray, slope: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The step to the top of a quadratic, among variances that are not negative. The noise comes first."""
    lowest = np.eye(len(shares))[0] * LEAST_NOISE - shares
    is_free = np.ones(len(shares), bool)
    for _ in range(4 * len(shares)):
        step = np.where(is_free, 0.0, lowest)
        wanted = (slope - curvature @ step)[is_free]
        # Effects that the data cannot tell apart share their part evenly.
        step[is_free] = np.linalg.lstsq(curvature[np.ix_(is_free, is_free)], wanted, 1e-5)[0]
        pull = np.where(is_free, 0.0, slope - curvature @ step)
        if (step < lowest - 1e-12).any():
            is_free[(step - lowest).argmin()] = False
        elif pull.max() > 1e-9 * np.abs(slope).max():
            is_free[pull.argmax()] = True
        else:
            break
    return np.maximum(step, lowest)
