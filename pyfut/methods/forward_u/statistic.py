"""Li's U, from the sizes and mean scores of ordered groups.

    U = L(L-1)/2 * sum(sqrt(m_l + m_k) * (mean_l - mean_k)) / sum(sqrt(m_l + m_k) / (m_l * m_k))

The sums run over the pairs of groups in which l comes before k. Groups that tie have no order, so their
difference counts for nothing, as it does on average over both orders.
"""

import numpy as np

from pyfut.inference.permutation import TIE
from pyfut.tables.compiler import routine
from pyfut.tables.lanes import Lanes, load, magnitude, square_root, where, zeros


@routine
def u_statistic(
    sizes: np.ndarray, means: np.ndarray, ranking: np.ndarray, n_groups: int, tie: float
) -> float:
    """U of the first `n_groups` groups, ordered by decreasing `ranking`."""
    differences = weights = 0.0
    for first in range(n_groups):
        own_differences = own_weights = 0.0
        for second in range(first):
            root, lead = np.sqrt(sizes[first] + sizes[second]), ranking[first] - ranking[second]
            sign = 1.0 if lead > tie else -1.0 if lead < -tie else 0.0
            own_differences += root * sign * (means[first] - means[second])
            own_weights += root / sizes[second]
        differences, weights = differences + own_differences, weights + own_weights / sizes[first]
    return n_groups * (n_groups - 1) / 2 * differences / weights if n_groups > 1 else 0.0


@routine
def rough_u(groups: np.ndarray, n_slots: int, n_groups: Lanes, slack: np.float32) -> Lanes:
    """U of sixteen candidates in single precision, each with its groups ordered by mean.

    Each slot of `groups` holds a size, its inverse and a mean, all 0 in lanes where the group is empty.
    `slack` covers the rounding of a difference of means.
    """
    differences, weights = zeros(np.float32), zeros(np.float32)
    for first in range(n_slots):
        size, mean = load(groups[first, 0]), load(groups[first, 2])
        own_differences, own_weights = zeros(np.float32), zeros(np.float32)
        for second in range(first):
            other_size = load(groups[second, 0])
            root = where(other_size > 0, square_root(size + other_size), 0)
            own_differences += root * (magnitude(mean - load(groups[second, 2])) + slack)
            own_weights += root * load(groups[second, 1])
        differences += where(size > 0, own_differences, 0)
        weights += own_weights * load(groups[first, 1])
    return n_groups * (n_groups - 1) * 0.5 * differences / weights


def sum_weights(sizes: np.ndarray, ranking: np.ndarray, spread: float) -> np.ndarray:
    """With the order fixed, U is the groups' score sums times these weights.

    `spread` is the scale against which ties in `ranking` are judged.
    """
    n_groups = len(sizes)
    if n_groups < 2:
        return np.zeros(n_groups)
    lead = ranking[:, None] - ranking
    roots = np.sqrt(sizes[:, None] + sizes) * (1 - np.eye(n_groups))
    signed = (roots * np.sign(lead) * (np.abs(lead) > TIE * spread)).sum(axis=1)
    return n_groups * (n_groups - 1) * signed / sizes / (roots / np.outer(sizes, sizes)).sum()
