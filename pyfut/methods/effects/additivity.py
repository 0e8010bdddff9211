"""Interaction on the additive scale, from the ratios of three cells to the reference.

The intervals of the RERI and the attributable share recover their variances from each ratio's own skewed
interval (Zou's MOVER). That of the synergy index is the delta method's, on its logarithm.
"""

import numpy as np

from pyfut.methods.effects.regression import Estimates, wald
from pyfut.methods.effects.result import Excess
from pyfut.results.groups import Z_95

MEASURES = ("reri", "attributable_share", "synergy_index")


def excesses(estimates: Estimates, contrasts: np.ndarray, levels: list[str]) -> list[Excess]:
    """`contrasts` give the log ratios of both factors, and of each alone. None, unless all are finite."""
    if any(estimates.of(contrast) is None for contrast in contrasts):
        return []
    logs, covariance = contrasts @ estimates.coefficients, contrasts @ estimates.covariance @ contrasts.T
    over_both = np.array([[-1, 0, 0], [-1, 1, 0], [-1, 0, 1]])
    found = (
        _one_plus(np.array([1, -1, -1]), logs, covariance),
        _one_plus(np.array([1, -1, -1]), over_both @ logs, over_both @ covariance @ over_both.T),
        _synergy(np.exp(logs), covariance),
    )
    return [Excess(measure=name, levels=levels, **own) for name, own in zip(MEASURES, found, strict=True)]


def _one_plus(signs: np.ndarray, logs: np.ndarray, covariance: np.ndarray) -> dict:
    """1 + signs @ exp(logs). Its p-value is that of the interval which just reaches 0."""
    from scipy.optimize import brentq
    from scipy.special import ndtr

    parts, errors = signs * np.exp(logs), np.sqrt(covariance.diagonal())
    value, correlations = float(1 + parts.sum()), covariance / np.outer(signs * errors, signs * errors)

    def end(z: float) -> float:
        moves = parts * np.expm1(np.minimum(z * signs * errors, 300))
        return value + float(np.sign(z) * np.sqrt(moves @ correlations @ moves))

    far = -37 * np.sign(value)
    z = abs(brentq(end, 0, far)) if end(far) * value < 0 else abs(far)
    return {
        "estimate": value,
        "ci_low": end(-Z_95),
        "ci_high": end(Z_95),
        "p_value": float(2 * ndtr(-z)),
        "std_error": float(np.sqrt(parts @ covariance @ parts)),
    }


def _synergy(ratios: np.ndarray, covariance: np.ndarray) -> dict:
    """It has a meaning only where the factors raise the risk, together and in sum."""
    together, apart = ratios[0] - 1, ratios[1:].sum() - 2
    if together <= 0 or apart <= 0:
        return wald(None, True) | {"std_error": None}
    slopes = ratios / [together, -apart, -apart]
    error = float(np.sqrt(slopes @ covariance @ slopes))
    return wald((float(np.log(together / apart)), error), True) | {"std_error": error}
