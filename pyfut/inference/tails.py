"""From statistics to p-values, and their adjustment for a search."""

import numpy as np


def log_p_values(statistics: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Chi-square tails, which keep their order where they are too small for a float; 0 where `df` is."""
    from scipy.special import chdtrc, gammaln

    half_df, half = np.maximum(df, 1) / 2, np.maximum(statistics, 1e-300) / 2
    tails = chdtrc(2 * half_df, 2 * half)
    far = (half_df - 1) * np.log(half) - half - gammaln(half_df)
    return np.where(df == 0, 0.0, np.where(tails > 1e-300, np.log(np.maximum(tails, 1e-300)), far))


def bonferroni(log_p: float, n_tests: float) -> float:
    """Never 0: a p-value below the range of a float is reported as 1e-300."""
    return max(float(np.exp(min(log_p + np.log(n_tests), 0.0))), 1e-300)
