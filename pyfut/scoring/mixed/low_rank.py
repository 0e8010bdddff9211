"""The covariance where the kinship has far fewer components than there are subjects, as in a large cross.

V = noise * (I + B'B), where the rows of B are the weighted components. Only I + BB' is factored, so a fit, or
one more chromosome left out, costs the cube of the components' number and not of the subjects'.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from pyfut.scoring.mixed import triangular
from pyfut.scoring.mixed.effects import Components
from pyfut.scoring.mixed.problem import MixedProblem
from pyfut.scoring.mixed.reml import restricted_fit


@dataclass(frozen=True, eq=False)
class LowRankCovariance:
    """The `components` are free of the covariates, and `gram` holds their products.

    Attributes:
        noise: With the little of the kinship that the components leave.
        weights: By component; 0 for those of a chromosome that is left out.
        root: The Cholesky factor of I + BB', in its upper triangle.
    """

    problem: MixedProblem
    shares: np.ndarray
    components: Components
    gram: np.ndarray
    noise: float
    weights: np.ndarray
    root: np.ndarray
    is_exact = True

    @classmethod
    def fitted(cls, problem: MixedProblem, components: Components) -> "LowRankCovariance":
        rows = problem.projected(components.rows * problem.reach)
        return restricted_fit(
            partial(cls._factored, problem, components._replace(rows=rows), rows @ rows.T), 1
        )

    @classmethod
    def _factored(
        cls,
        problem: MixedProblem,
        components: Components,
        gram: np.ndarray,
        shares: np.ndarray,
        scales: np.ndarray | float = 1.0,
    ) -> "LowRankCovariance | None":
        noise = float(shares[0] + shares[1] * components.remainder)
        weights = np.sqrt(np.full(len(gram), max(shares[1], 0) / noise) * scales).astype(np.float32)
        root = gram * weights * weights[:, None]
        root[np.diag_indices_from(root)] += 1
        return (
            cls(problem, shares, components, gram, noise, weights, root) if triangular.factor(root) else None
        )

    def log_determinant(self) -> float:
        n_directions = self.problem.n_free
        return float(n_directions * np.log(self.noise) + 2 * np.log(self.root.diagonal(), dtype=float).sum())

    def traces(self) -> list[float]:
        inverse = triangular.inverse(self.root)
        n_beyond = self.problem.n_free - len(inverse)
        alone = (n_beyond + inverse.trace(dtype=float)) / self.noise
        return [
            alone,
            triangular.trace_with(inverse, self.gram) / self.noise + self.components.remainder * alone,
        ]

    def spread(self, row: np.ndarray) -> list[np.ndarray]:
        return [self.components.rows @ row @ self.components.rows + self.components.remainder * row]

    def _along(self, rows: np.ndarray) -> np.ndarray:
        return (self.components.rows @ rows.T).T * self.weights

    def _less(self, rows: np.ndarray, along: np.ndarray) -> np.ndarray:
        return rows - (along * self.weights) @ self.components.rows

    @cached_property
    def _raised_root(self) -> np.ndarray:
        """With this, the Cholesky factor gives a square root of the inverse of V (Andrews 1968)."""
        return self.root + np.eye(len(self.root), dtype=np.float32)

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        along = triangular.divided(self._along(rows), self.root)
        return self._less(rows, triangular.divided(along, self._raised_root, True)) / self.noise**0.5

    def weighted(self, white: np.ndarray) -> np.ndarray:
        """From whitened rows to the inverse of V times the rows."""
        along = triangular.divided(self._along(white), self._raised_root)
        return self._less(white, triangular.divided(along, self.root, True)) / self.noise**0.5

    def solved(self, rows: np.ndarray) -> np.ndarray:
        along = triangular.divided(self._along(rows), self.root)
        return self._less(rows, triangular.divided(along, self.root, True)) / self.noise

    def times(self, rows: np.ndarray) -> np.ndarray:
        return self._less(rows, -self._along(rows)) * self.noise

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two sets of longer rows, whose products are the quadratic forms in the inverse of V."""
        left = np.hstack([rows, triangular.divided(self._along(rows), self.root)])
        return left, left * (np.repeat([1, -1], [rows.shape[1], len(self.root)]) / self.noise).astype(
            np.float32
        )

    def keeping(
        self, sets: Sequence[np.ndarray]
    ) -> list[Callable[[], tuple["LowRankCovariance", np.ndarray]]]:
        """For each set of the kinship's markers, what gives the covariance and the residuals solved by it."""
        return [partial(self._keeping, kept) for kept in sets]

    def _keeping(self, kept: np.ndarray) -> tuple["LowRankCovariance", np.ndarray]:
        scales = kept[self.components.markers] / kept.mean()
        without = self._factored(self.problem, self.components, self.gram, self.shares, scales) or self
        return without, without.solved(self.problem.residuals[None])[0]

    def __getstate__(self) -> dict[str, Any]:
        """A worker only draws."""
        return vars(self) | {"gram": None, "problem": replace(self.problem, effects=())}
