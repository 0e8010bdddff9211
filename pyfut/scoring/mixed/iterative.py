"""The covariance as a product with vectors, for any number of subjects. No square matrix is formed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from pyfut.scoring.mixed.effects import SharedEffect
from pyfut.scoring.mixed.problem import MixedProblem, nonnegative_step

_PROBES = 15
_MOST_STEPS = 300
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class IterativeCovariance:
    """`kept` marks the kinship's markers that are used: for all rows, or for each of those in hand."""

    problem: MixedProblem
    shares: np.ndarray
    kept: np.ndarray | None = None
    whole: "IterativeCovariance | None" = None
    is_exact = False

    @classmethod
    def fitted(cls, problem: MixedProblem) -> "IterativeCovariance":
        """By moments, with traces from random probes, which takes one pass over the genotypes."""
        probes = np.random.default_rng(0).choice([-1, 1], (_PROBES, len(problem.residuals)))
        rows = np.vstack([problem.residuals, problem.projected(probes * problem.informative)])
        spread = np.array([rows, *(problem.times(effect.times, rows) for effect in problem.effects)], float)
        probed = spread[:, 1:].reshape(len(spread), -1)
        shares = nonnegative_step(probed @ probed.T / _PROBES, spread[:, 0] @ rows[0], np.zeros(len(spread)))
        return cls(problem, shares)

    def times(self, rows: np.ndarray) -> np.ndarray:
        problem, total = self.problem, rows * np.float32(self.shares[0])
        projected = problem.projected(rows)
        for share, effect in zip(self.shares[1:], problem.effects, strict=True):
            if share > 0:
                multiply = (
                    partial(problem.kinship.times, kept=self.kept)
                    if effect is problem.kinship
                    else effect.times
                )
                total += np.float32(share) * problem.times(multiply, projected)
        return total

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        return _power(self.times, rows, -0.5)

    weighted = whitened

    def solved(self, rows: np.ndarray) -> np.ndarray:
        return _power(self.times, rows, -1.0)

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two sets of rows whose products are near the quadratic forms in the inverse of V.

        Shared effects enter exactly, and the kinship as one factor, as in GRAMMAR-Gamma and BOLT-LMM.
        """
        whole = self.whole or self
        return rows, whole._without_kinship.solved(rows) * whole._calibration

    @cached_property
    def _without_kinship(self) -> "IterativeCovariance":
        shares = self.shares.copy()
        if not isinstance(self.problem.effects[-1], SharedEffect):
            shares[0], shares[-1] = shares[0] + shares[-1], 0
        return replace(self, shares=shares)

    @cached_property
    def _calibration(self) -> np.float32:
        """Judged on markers that the kinship does not hold, since it would absorb them."""
        problem, rows, kept = self.problem, self.problem.typical, None
        if (kinship := problem.kinship) is not None:
            chosen = np.linspace(0, len(kinship.markers) - 1, len(rows)).astype(int)
            rows, kept = kinship.standardised(chosen), np.arange(len(kinship.markers)) != chosen[:, None]
            kept &= np.array([kinship.kept([number]) for number in kinship.chromosomes[chosen]])
        rows = problem.projected(rows * problem.loadings)
        exact, rough = replace(self, kept=kept).solved(rows), self._without_kinship.solved(rows)
        return np.float32(np.vecdot(rows, exact).sum() / np.vecdot(rows, rough).sum())

    def keeping(
        self, sets: Sequence[np.ndarray]
    ) -> list[Callable[[], tuple["IterativeCovariance", np.ndarray]]]:
        """For each set of the kinship's markers, what gives the covariance and the residuals solved by it."""
        solved = replace(self, kept=np.array(sets)).solved(np.tile(self.problem.residuals, (len(sets), 1)))

        def keeping(index: int) -> tuple["IterativeCovariance", np.ndarray]:
            return replace(self, kept=sets[index], whole=self.whole or self), solved[index]

        return [partial(keeping, index) for index in range(len(sets))]


def _power(times: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, exponent: float) -> np.ndarray:
    """A power of a matrix times each row, by Lanczos's method."""
    tiny, lengths = np.float32(1e-20), np.linalg.norm(rows, axis=1, keepdims=True)
    basis, tridiagonal = [rows / np.maximum(lengths, tiny)], np.zeros((len(rows), 1, 1))
    for step in range(_MOST_STEPS):
        rest = times(basis[step])
        if step:
            rest -= tridiagonal[:, step, step - 1, None].astype(np.float32) * basis[step - 1]
        along = np.vecdot(rest, basis[step])
        rest -= along[:, None] * basis[step]
        # A row that has run out of directions goes on as zeros.
        tridiagonal[:, step, step] = np.where(along > 0, along, 1)
        values, vectors = np.linalg.eigh(tridiagonal)
        weights = np.einsum("rij,rj,rj->ri", vectors, np.maximum(values, 1e-6) ** exponent, vectors[:, 0])
        onward = np.linalg.norm(rest, axis=1)
        if (
            np.abs(weights[:, -1]) * onward <= _TOLERANCE * values[:, 0] * np.linalg.norm(weights, axis=1)
        ).all():
            break
        tridiagonal = np.pad(tridiagonal, ((0, 0), (0, 1), (0, 1)))
        tridiagonal[:, step + 1, step] = onward
        basis.append(rest / np.maximum(onward, tiny)[:, None])
    terms = zip(weights.T.astype(np.float32), basis, strict=False)
    return lengths * reduce(np.add, (weight[:, None] * vector for weight, vector in terms))
