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
    covariance = (targets * variances[:, None]) @ targets.mT
    if regression.mixed is not None:
        traces = regression.covariance(fit, targets).trace(axis1=1, axis2=2)
        alone = (targets**2 * fit.variances[:, None]).sum(axis=(1, 2))
        covariance *= (traces / np.maximum(alone, 1e-300))[:, None, None]
    strengths, directions = np.linalg.eigh(covariance)
    informative = strengths > _LEAST_INFORMATION * variances.mean(axis=1, keepdims=True)
    scores = (directions.mT @ (targets @ fit.contributions[..., None]))[..., 0]
    statistics = np.divide(scores**2, strengths, out=np.zeros_like(scores), where=informative)
    return statistics.sum(axis=1), informative.sum(axis=1)
