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
