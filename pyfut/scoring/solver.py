"""The one solver of generalised linear models, for many regressions side by side.

Regressors are (fits, columns, subjects), with the intercept first. Collinear and empty columns are harmless.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from pyfut.scoring.columns import Columns, crossed, gram
from pyfut.scoring.links import IDENTITY, Link

_LONGEST_STEP = 3.0
_MOST_HALVINGS = 50


class Likelihood(ABC):
    """What the solver needs of a family. All work element by element, with subjects on the last axis."""

    link: ClassVar[Link]

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Up to a constant."""

    @abstractmethod
    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray: ...

    def curvature(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """The observed information, which under a canonical link is the variance."""
        return self.variance(mean)

    def mean(self, predictor: np.ndarray) -> np.ndarray:
        return self.link.mean(predictor)

    def gain(self, mean: np.ndarray) -> np.ndarray:
        """What turns a residual into its contribution to the score equations."""
        return self.link.slope(mean) / self.variance(mean)

    @property
    def is_linear(self) -> bool:
        return self.link is IDENTITY


class Precision(NamedTuple):
    """How far to go. The jitter keeps a step finite along a direction in which a column decides the trait.

    Attributes:
        is_newton: Step by the observed information, never raise the deviance, and judge the tolerance
            against it. With the expected information, skewed gamma and negative binomial fits oscillate.
    """

    tolerance: float
    iterations: int
    jitter: Callable[[np.ndarray], np.ndarray]
    is_newton: bool


FOR_SCORES = Precision(1e-13, 200, lambda information: 1e-15 * information[0].trace(), is_newton=True)
FOR_TESTS = Precision(1e-7, 30, lambda information: 1e-10 * information[:, :1, :1], is_newton=False)


class Solution(NamedTuple):
    """By fit. The gains, weights and information are those from which the last step was taken."""

    coefficients: np.ndarray
    mean: np.ndarray
    gain: np.ndarray
    weights: np.ndarray
    information: np.ndarray


def solve(
    family: Likelihood,
    y: np.ndarray,
    regressors: Columns,
    precision: Precision,
    ridge: np.ndarray | float = 0.0,
    start: np.ndarray | None = None,
    counted: np.ndarray | None = None,
) -> Solution:
    """Iteratively reweighted least squares. The `ridge` spares the intercept, and linear models.

    `counted` marks the subjects who take part in each fit, if not all do.
    """
    _, n_columns, n_subjects = regressors.shape
    n_fits = max(one.shape[0] for one in (regressors, start, counted) if one is not None)
    penalty = np.zeros(n_columns) if family.is_linear else ridge * (np.arange(n_columns) > 0)

    def mean_at(coefficients: np.ndarray) -> np.ndarray:
        return family.mean((coefficients[:, None] @ regressors)[:, 0])

    coefficients = np.zeros((n_fits, n_columns))
    coefficients[:, 0] = family.link.predictor(y.mean())
    mean = family.mean(np.full((1, n_subjects), coefficients[0, 0]))
    if start is not None:
        coefficients, mean = start, mean_at(start)
    longest, earlier = np.full((n_fits, 1), _LONGEST_STEP), np.zeros_like(coefficients)
    for _ in range(precision.iterations):
        gain = family.gain(mean) if counted is None else family.gain(mean) * counted
        weights = family.curvature(y, mean) if precision.is_newton else gain * family.link.slope(mean)
        information = gram(regressors, None if family.is_linear and counted is None else weights)
        information += precision.jitter(information) * np.eye(n_columns)
        gradient = crossed(regressors, (gain * (y - mean))[:, None])[..., 0] - penalty * coefficients
        step = np.linalg.solve(information + np.diag(penalty), gradient[..., None])[..., 0]
        if family.is_linear:
            return Solution(coefficients + step, mean_at(coefficients + step), gain, weights, information)
        if precision.is_newton:
            deviance = family.deviance(y, mean).sum()
        else:
            deviance = None
            excess = np.abs(step).max(axis=1, keepdims=True) / longest
            # Two shortened steps that undo each other could do so for ever.
            halving = np.where((excess > 1) & (np.vecdot(step, earlier)[:, None] < 0), 2, 1)
            longest /= halving
            step /= np.maximum(excess * halving, 1)
            earlier = step * (excess > 1)
        scale = 1 if deviance is None else deviance + 0.1
        is_done = (gradient * step).sum(axis=1).max() < precision.tolerance * scale
        mean = mean_at(coefficients + step)
        for _ in range(0 if is_done or deviance is None else _MOST_HALVINGS):
            if family.deviance(y, mean).sum() <= deviance + 1e-12 * (deviance + y.sum()):
                break
            step /= 2
            mean = mean_at(coefficients + step)
        coefficients = coefficients + step
        if is_done:
            break
    return Solution(coefficients, mean, gain, weights, information)
