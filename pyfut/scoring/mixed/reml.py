"""Restricted maximum likelihood, for any covariance that can be factored. The noise is the first share."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from pyfut.errors import ModelError
from pyfut.execution import check_cancelled
from pyfut.scoring.mixed.problem import MixedProblem, nonnegative_step

_MOST_ITERATIONS = 40
_SETTLED = 0.02


class Factored(Protocol):
    @property
    def problem(self) -> MixedProblem: ...

    def whitened(self, rows: np.ndarray) -> np.ndarray: ...

    def solved(self, rows: np.ndarray) -> np.ndarray: ...

    def log_determinant(self) -> float:
        """Of V, in the directions that the covariates leave."""

    def traces(self) -> list[float]:
        """Of P times the noise's part of V, and each effect's."""

    def spread(self, row: np.ndarray) -> list[np.ndarray]:
        """Each effect's part of V times a projected row."""


Covariance = TypeVar("Covariance", bound=Factored)


def restricted_fit(factored: Callable[[np.ndarray], Covariance | None], n_effects: int) -> Covariance:
    """By average information. `factored` gives the covariance with some shares, or None if they give none."""
    shares, step = np.eye(n_effects + 1)[0], np.append(-0.3, np.full(n_effects, 0.3 / n_effects))
    best, likelihood = None, -np.inf
    for _ in range(_MOST_ITERATIONS):
        check_cancelled()
        trial = factored(shares + step)
        if trial is None or (reached := _likelihood(trial)) < likelihood - 0.01:
            step = step / 2
            continue
        best, likelihood, shares = trial, reached, shares + step
        if np.abs(step).max() < _SETTLED:
            break
        step = nonnegative_step(*_derivatives(trial), shares)
    if best is None:
        raise ModelError("The `kinship` is far from a covariance matrix. Check it, or give its genotypes.")
    return best


def _likelihood(covariance: Factored) -> float:
    white = covariance.whitened(covariance.problem.residuals[None])
    return float(-(covariance.log_determinant() + np.square(white, dtype=float).sum()) / 2)


def _derivatives(covariance: Factored) -> tuple[np.ndarray, np.ndarray]:
    """The average information, and the slope of the likelihood."""
    [weighted] = covariance.solved(covariance.problem.residuals[None])
    spread = np.array([weighted, *covariance.spread(weighted)])
    white = covariance.whitened(spread).astype(float)
    return white @ white.T / 2, (spread.astype(float) @ weighted - covariance.traces()) / 2
