"""The covariance as a matrix, for up to some thousands of subjects: exact REML and exact variances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pyfut.scoring.mixed import triangular
from pyfut.scoring.mixed.problem import MixedProblem
from pyfut.scoring.mixed.reml import restricted_fit


@dataclass(frozen=True, eq=False)
class DenseCovariance:
    """`root` holds the Cholesky factor of V in its upper triangle. `parts` are the effects' matrices."""

    problem: MixedProblem
    shares: np.ndarray
    parts: list[np.ndarray]
    root: np.ndarray
    is_exact = True

    @classmethod
    def fitted(cls, problem: MixedProblem) -> "DenseCovariance":
        parts = list(map(problem.matrix, problem.effects))
        return restricted_fit(
            lambda shares: cls._factored(problem, shares, parts, _sum(shares, parts)), len(parts)
        )

    @classmethod
    def _factored(
        cls, problem: MixedProblem, shares: np.ndarray, parts: list[np.ndarray], matrix: np.ndarray
    ) -> "DenseCovariance | None":
        return cls(problem, shares, parts, matrix) if triangular.factor(matrix) else None

    def log_determinant(self) -> float:
        determinant = 2 * np.log(self.root.diagonal(), dtype=float).sum()
        return float(determinant - self.problem.n_fixed * np.log(self.shares[0]))

    def traces(self) -> list[float]:
        inverse = triangular.inverse(self.root)
        alone = inverse.trace(dtype=float) - self.problem.n_fixed / self.shares[0]
        return [alone, *(triangular.trace_with(inverse, part) for part in self.parts)]

    def spread(self, row: np.ndarray) -> list[np.ndarray]:
        return [row @ part for part in self.parts]

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        return triangular.divided(rows, self.root)

    def weighted(self, white: np.ndarray) -> np.ndarray:
        """From whitened rows to the inverse of V times the rows."""
        return triangular.divided(white, self.root, transposed=True)

    def solved(self, rows: np.ndarray) -> np.ndarray:
        return self.weighted(self.whitened(rows))

    def times(self, rows: np.ndarray) -> np.ndarray:
        return rows @ (root := np.triu(self.root)).T @ root

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two sets of rows whose products are the quadratic forms in the inverse of V."""
        return (white := self.whitened(rows)), white

    def keeping(self, sets: Sequence[np.ndarray]) -> list[Callable[[], tuple["DenseCovariance", np.ndarray]]]:
        """For each set of the kinship's markers, what gives the covariance and the residuals solved by it."""
        return [partial(self._keeping, kept) for kept in sets]

    def _keeping(self, kept: np.ndarray) -> tuple["DenseCovariance", np.ndarray]:
        problem, kinship, shares, without = self.problem, self.problem.kinship, self.shares.copy(), None
        if kinship is not None and not kept.all():
            shares[-1] /= kept.mean()
            matrix = _sum(shares, self.parts)
            for block in kinship.blocks(np.flatnonzero(~kept)):
                triangular.add_products(
                    matrix, -shares[-1] / len(kept), problem.projected(block * problem.reach)
                )
            without = self._factored(problem, self.shares, self.parts, matrix)
        without = without or self
        return without, without.solved(problem.residuals[None])[0]

    def __getstate__(self) -> dict[str, Any]:
        """A worker only draws."""
        return vars(self) | {"parts": [], "problem": replace(self.problem, effects=())}


def _sum(shares: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    matrix = parts[-1] * np.float32(shares[-1])
    for share, part in zip(shares[1:-1], parts, strict=False):
        triangular.add_multiple(matrix, share, part)
    matrix[np.diag_indices_from(matrix)] += shares[0]
    return matrix
