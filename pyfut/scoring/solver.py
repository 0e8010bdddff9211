"""The one solver, for many regressions side by side: generalised linear ones, and those with a baseline.

Regressors are (fits, columns, subjects), with the intercept first. Collinear and empty columns are harmless.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from pyfut.scoring.baseline import Baseline, lost_to
from pyfut.scoring.columns import Columns, crossed, gram
from pyfut.scoring.links import IDENTITY, Link

_LONGEST_STEP = 3.0
_MOST_HALVINGS = 50


class Slopes(NamedTuple):
    """By fit and subject: the `gain`, the part in the score equations, and the weight in the information."""

    gain: np.ndarray
    contributions: np.ndarray
    weights: np.ndarray
    baseline: Baseline | None = None


class Likelihood(ABC):
    """What the solver needs of a family. Subjects are on the last axis."""

    link: ClassVar[Link]

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Up to a constant."""

    @abstractmethod
    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray: ...

    def deviances(self, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None) -> np.ndarray:
        """In fits of only the subjects who are `counted`."""
        return self.deviance(y, mean) * (1 if counted is None else counted)

    def curvature(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """The observed information, which under a canonical link is the variance."""
        return self.variance(mean)

    def mean(self, predictor: np.ndarray) -> np.ndarray:
        return self.link.mean(predictor)

    def intercept(self, y: np.ndarray) -> float:
        """Where a fit starts."""
        return float(self.link.predictor(y.mean()))

    def slope(self, mean: np.ndarray) -> np.ndarray:
        """How fast a residual's expectation rises with the linear predictor."""
        return self.link.slope(mean)

    def residuals(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return y - mean

    def slopes(
        self, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None, is_observed: bool
    ) -> Slopes:
        """The weights are the observed information, or else the expected."""
        gain = self.gain(mean) if counted is None else self.gain(mean) * counted
        return Slopes(
            gain, gain * (y - mean), self.curvature(y, mean) if is_observed else gain * self.slope(mean)
        )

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
    """By fit. The slopes and the information are those from which the last step was taken."""

    coefficients: np.ndarray
    mean: np.ndarray
    slopes: Slopes
    information: np.ndarray


def solve(
    family: Likelihood,
    y: np.ndarray,
    regressors: Columns,
    precision: Precision,
    ridge: np.ndarray | float = 0.0,
    start: np.ndarray | None = None,
    counted: np.ndarray | None = None,
    offset: np.ndarray | None = None,
) -> Solution:
    """Iteratively reweighted least squares. The `ridge` spares the intercept, and linear models.

    `counted` marks the subjects who take part in each fit, if not all do. An `offset` is added to the
    linear predictor, and needs a `start`.
    """
    _, n_columns, n_subjects = regressors.shape
    n_fits = max(one.shape[0] for one in (regressors, start, counted) if one is not None)
    penalty = np.zeros(n_columns) if family.is_linear else ridge * (np.arange(n_columns) > 0)

    def mean_at(coefficients: np.ndarray) -> np.ndarray:
        predictor = (coefficients[:, None] @ regressors)[:, 0]
        return family.mean(predictor if offset is None else predictor + offset)

    coefficients = np.zeros((n_fits, n_columns))
    coefficients[:, 0] = family.intercept(y)
    mean = family.mean(np.full((1, n_subjects), coefficients[0, 0]))
    if start is not None:
        coefficients, mean = start, mean_at(start)
    longest, earlier = np.full((n_fits, 1), _LONGEST_STEP), np.zeros_like(coefficients)
    for _ in range(precision.iterations):
        slopes = family.slopes(y, mean, counted, precision.is_newton)
        information = gram(regressors, None if family.is_linear and counted is None else slopes.weights)
        information -= lost_to(slopes.baseline, regressors)
        information += precision.jitter(information) * np.eye(n_columns)
        gradient = crossed(regressors, slopes.contributions[:, None])[..., 0] - penalty * coefficients
        step = np.linalg.solve(information + np.diag(penalty), gradient[..., None])[..., 0]
        if family.is_linear:
            return Solution(coefficients + step, mean_at(coefficients + step), slopes, information)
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
            if family.deviance(y, mean).sum() <= deviance + 1e-12 * (deviance + np.abs(y).sum()):
                break
            step /= 2
            mean = mean_at(coefficients + step)
        coefficients = coefficients + step
        if is_done:
            break
    return Solution(coefficients, mean, slopes, information)
