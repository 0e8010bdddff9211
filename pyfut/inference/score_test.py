"""A sandwich score test, run on many small regressions at once."""

import numpy as np

from pyfut.scoring.regression import Regression

# A direction counts as a degree of freedom when it carries this much of one subject's variance.
_LEAST_INFORMATION = 0.01


def score_tests(
    regression: Regression, nuisance: np.ndarray, targets: np.ndarray, cell_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Chi-square statistics and degrees of freedom for adding `targets` to the base and `nuisance`."""
    fit = regression.refit(nuisance)
    targets, variances = fit.residualised(targets), fit.subject_variances(cell_of)
    strengths, directions = np.linalg.eigh(regression.covariance(fit, targets, variances))
    informative = strengths > _LEAST_INFORMATION * variances.mean(axis=1, keepdims=True)
    scores = (directions.mT @ (targets @ fit.contributions[..., None]))[..., 0]
    statistics = np.divide(scores**2, strengths, out=np.zeros_like(scores), where=informative)
    return statistics.sum(axis=1), informative.sum(axis=1)
