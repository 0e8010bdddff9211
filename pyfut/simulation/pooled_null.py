"""Levels that no one replicate's permutations reach, from the null draws of all the replicates together."""

import numpy as np

from pyfut.errors import OptionError
from pyfut.inference.tail_fit import FEWEST_COUNTED, tail_p_values
from pyfut.results.records import Null

POOL = 20_000
"""The draws wanted from all the replicates."""
# So far out every fold makes the same choice, which leaves a sum of scores and so a normal tail.
_FAR_BEND = 0.0
_LEAST_DOUBT = 30.0


def draws_of(null: Null) -> np.ndarray:
    """Each bin's draws, spread evenly over it."""
    below = np.cumsum([0, *null.counts])
    bins = np.repeat(np.arange(len(null.counts)), null.counts)
    within = (np.arange(len(bins)) + 0.5 - below[bins]) / np.take(null.counts, bins)
    return np.take(null.edges, bins) + within * np.diff(null.edges)[bins]


def is_countable(pool_size: int, alpha: float) -> bool:
    return alpha * pool_size >= FEWEST_COUNTED


def tail_doubt(pool_size: int) -> float:
    """The factor by which a level from the fitted tail may be wrong. A small pool's tail is less certain."""
    return float(_LEAST_DOUBT ** max(1, POOL / 2 / pool_size) ** 0.5)


def pooled_p_values(observed: np.ndarray, pool: np.ndarray, alpha: float) -> np.ndarray:
    """Counted in the pool if that is large enough for `alpha`, and otherwise from its fitted tail."""
    if is_countable(len(pool), alpha):
        return (1 + len(pool) - np.searchsorted(np.sort(pool), observed)) / (1 + len(pool))
    estimates = tail_p_values(pool, observed, _FAR_BEND)
    if estimates is None:
        raise OptionError(
            f"The {len(pool):,} pooled permutations are too few or too alike to show where {alpha:g} lies. "
            "Raise `replicates` or `permutations`, or choose other `methods`."
        )
    return estimates
