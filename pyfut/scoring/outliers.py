"""Gross outliers, which would otherwise make or hide a finding."""

import numpy as np

_GROSS = 6.0
# Doses have long tails, which hold much of what there is to learn of an interaction.
_GROSS_EXPOSURE = 20.0
_TRIMMED_SHARE, _FEWEST_TRIMMED = 0.01, 3
_FEWEST_SUBJECTS = 30


def pulled_in(
    response: np.ndarray, fitted: np.ndarray | float, deviations: np.ndarray | float, gross: float = _GROSS
) -> np.ndarray:
    """The response with each gross residual as large as the most extreme of the others on its side."""
    residuals, n = (response - fitted) / deviations, len(response)
    if n < _FEWEST_SUBJECTS:
        return response
    trimmed = max(_FEWEST_TRIMMED, int(_TRIMMED_SHARE * n))
    low, middle, high = np.partition(residuals, places := [trimmed, n // 2, n - 1 - trimmed])[places]
    is_gross = np.abs(residuals - middle) > gross * np.clip(residuals, low, high).std()
    # In a trait that is nearly always the same, the few others are all there is to explain.
    if not is_gross.any() or len(np.unique(response[~is_gross])) < 3:
        return response
    bounded = np.clip(residuals, residuals[~is_gross].min(), residuals[~is_gross].max())
    return np.where(is_gross, fitted + deviations * bounded, response)


def tamed_exposure(values: np.ndarray) -> np.ndarray:
    return pulled_in(values, 0.0, 1.0, _GROSS_EXPOSURE)
