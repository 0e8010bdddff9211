"""How much of a shared error rate three overlapping tests really spend.

Two are contrasts, whose deviates span a plane. Along each direction in that plane the squared radius is
exponential, so the chance that it passes the nearer threshold, while the chi-square of all the cells stays
below its own, has a closed form. That is averaged over the directions.
"""

import numpy as np

_ANGLES = (np.arange(96) + 0.5) * np.pi / 96
_LEAST_LOG_LEVEL = -200.0


def spent(
    log_levels: np.ndarray, shares: np.ndarray, correlations: np.ndarray, df: np.ndarray, is_nested: bool
) -> np.ndarray:
    """For each term, the chance that any test reaches its share of a level, over that level.

    Args:
        shares: As (terms, tests): of the two contrasts, which have the `correlations`, and of the cells.
        is_nested: Whether the contrasts lie among the cells' `df`. If not, that overlap is not credited.
    """
    from scipy.special import chdtr, chdtri

    levels = np.exp(np.clip(log_levels, _LEAST_LOG_LEVEL, -np.log(shares.max(axis=1))))[:, None]
    first, second = chdtri(1, np.minimum(shares[:, :2] * levels, 1)).T[..., None]
    apart = np.arccos(np.clip(correlations, -1, 1))[:, None]
    with np.errstate(divide="ignore"):
        nearest = np.minimum(first / np.cos(_ANGLES) ** 2, second / np.cos(_ANGLES - apart) ** 2)
    beyond, rows = np.exp(-nearest / 2), np.flatnonzero((df > 1) & (shares[:, 2] > 0) & is_nested)
    cells = chdtri(df[rows, None], np.minimum(shares[rows, 2:] * levels[rows], 1))
    beyond[rows] *= chdtr(df[rows, None], np.maximum(cells - nearest[rows], 0))
    total = np.minimum(shares[:, 2] + beyond.mean(axis=1) / levels[:, 0], 1)
    return np.where(shares.max(axis=1) < 1, total, 1)
