"""Inverse-variance means of some estimates, with and without a variance between them."""

from typing import Any

import numpy as np

from pyfut.methods.effects.regression import wald

_GRID = 200


def pool(estimates: np.ndarray, variances: np.ndarray, between: str) -> tuple[dict[str, Any], float]:
    """A `PooledTerm`'s figures, and the variance between the studies."""
    from scipy.special import chdtrc

    fixed, df, weights = _mean(estimates, variances), len(estimates) - 1, 1 / variances
    fields, tau_squared = wald(fixed, False) | {"std_error": fixed[1]}, 0.0
    if df:
        q = float(weights @ (estimates - fixed[0]) ** 2)
        reach = weights.sum() - weights @ weights / weights.sum()
        tau_squared = float(max(q - df, 0) / reach) if between == "dl" else _restricted(estimates, variances)
        fields |= {
            "q": q,
            "heterogeneity_p_value": max(float(chdtrc(df, q)), 1e-300),
            "i_squared": float(tau_squared / (tau_squared + df / reach)),
            "tau_squared": tau_squared,
        }
    random = _mean(estimates, variances + tau_squared)
    of_random = wald(random, False) | {"std_error": random[1]}
    return fields | {f"random_{name}": value for name, value in of_random.items()}, tau_squared


def _mean(estimates: np.ndarray, variances: np.ndarray) -> tuple[float, float]:
    weights = 1 / variances
    return float(weights @ estimates / weights.sum()), float(weights.sum() ** -0.5)


def _restricted(estimates: np.ndarray, variances: np.ndarray) -> float:
    """REML. The likelihood can have several peaks, so a grid brackets each."""
    from scipy.optimize import brentq

    def parts(tau_squared: float) -> tuple[np.ndarray, np.ndarray]:
        weights = 1 / (variances + tau_squared)
        return weights, estimates - weights @ estimates / weights.sum()

    def slope(tau_squared: float) -> float:
        weights, residuals = parts(tau_squared)
        return float(weights**2 @ (residuals**2 + 1 / weights.sum()) - weights.sum())

    def height(tau_squared: float) -> float:
        weights, residuals = parts(tau_squared)
        return float(np.log(weights).sum() - np.log(weights.sum()) - weights @ residuals**2)

    highest = 2 * (np.ptp(estimates) ** 2 + variances.max())
    grid = np.append(0, np.geomspace(variances.min() / 100, highest, _GRID))
    rises = np.array([slope(point) > 0 for point in grid])
    falls = np.flatnonzero(rises[:-1] & ~rises[1:])
    peaks = [brentq(slope, grid[at], grid[at + 1], xtol=1e-14 * variances.min()) for at in falls]
    return float(max([0.0, *peaks], key=height))
