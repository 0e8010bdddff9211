"""From statistics to p-values, and their adjustment for a search."""

import numpy as np

SIGNIFICANT = 0.05
LISTED_Q = 0.1
"""Every finding up to this false discovery rate is reported."""


def log_p_values(statistics: np.ndarray, df: np.ndarray | int) -> np.ndarray:
    """Chi-square tails, which keep their order where they are too small for a float; 0 where `df` is."""
    from scipy.special import chdtrc, gammaln

    half_df, half = np.maximum(df, 1) / 2, np.maximum(statistics, 1e-300) / 2
    tails = chdtrc(2 * half_df, 2 * half)
    far = (half_df - 1) * np.log(half) - half - gammaln(half_df)
    return np.where(df == 0, 0.0, np.where(tails > 1e-300, np.log(np.maximum(tails, 1e-300)), far))


def probability(log_p: float) -> float:
    """At most 1, and never 0: one below the range of a float is reported as 1e-300."""
    return max(float(np.exp(min(log_p, 0.0))), 1e-300)


def log_q_values(log_expected: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's, among independent peaks, from how many chance would give as high as each."""
    order, log_q = np.argsort(log_expected, kind="stable"), np.empty(len(log_expected))
    rates = log_expected[order] - np.log(np.arange(1, len(order) + 1))
    log_q[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return log_q


def log_ratio_tail(statistic: float, sizes: np.ndarray, n_free: int) -> float:
    """Of a sum of chi-squares weighted by `sizes`, over the mean of those and the rest of `n_free`.

    That is the chance that one weighted sum exceeds 0, which a saddlepoint gives (Kuonen 1999).
    """
    from scipy.optimize import brentq
    from scipy.special import log_ndtr

    n_free = max(n_free, len(sizes) + 1)
    level = min(max(statistic / n_free, 1e-12), 0.999 * sizes.max())
    weights, counts = np.append(sizes, 0) - level, np.append(np.ones(len(sizes)), n_free - len(sizes))
    ends = (0.5 - 1e-12) / np.array([weights.min(), weights.max()])
    t = brentq(lambda t: counts @ (weights / (1 - 2 * t * weights)), *ends, xtol=1e-300, maxiter=500)
    root = np.sign(t) * np.sqrt(max(counts @ np.log1p(-2 * t * weights), 0))
    if abs(root) < 1e-3:  # The limit at the mean.
        return float(log_ndtr(-8 * (counts @ weights**3) / 6 / (2 * counts @ weights**2) ** 1.5))
    slope = t * np.sqrt(2 * counts @ (weights / (1 - 2 * t * weights)) ** 2)
    return float(log_ndtr(-root - np.log(slope / root) / root))


def log_cauchy_combination(log_p: np.ndarray, shares: np.ndarray) -> float:
    """One p-value of several, however they are correlated (Liu and Xie 2020)."""
    if log_p.min() < -30:
        return -float(np.logaddexp.reduce(np.log(shares) - log_p))
    # A p-value of 1 would outweigh any other.
    total = shares @ (1 / np.tan(np.pi * np.minimum(np.exp(log_p), 0.95)))
    return float(np.log(np.arctan2(1, total) / np.pi))
