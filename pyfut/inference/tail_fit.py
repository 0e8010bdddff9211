"""Estimates of p-values that are too small for the permutations to count, from the shape of their tail.

The largest permuted statistics are taken to rise with their normal scores z at the rate exp(bend * z).
A bend of 0 is a normal tail, about 0.3 a chi-square's, and below 0 one that ends. A few hundred values say
little of the bend, so it is drawn towards the one that is usual for the statistic.
"""

from typing import NamedTuple

import numpy as np

FEWEST_PERMUTATIONS = 199
FEWEST_COUNTED = 10
"""Once this many permutations reach the observed statistic, their count is the better estimate."""
REACH = 1_000
"""An estimate this many times below the smallest exact p-value says only that it is very small."""
USUAL_BENDS = {"forward-u": -0.05, "gmdr": -0.2, "replicate": 0.0, "scan": 0.35}

_BEND_SPREAD = 0.07
_DEPARTURES = np.linspace(-0.6, 0.6, 241)
_FEWEST_DISTINCT = 5
# Further than this below the smallest exact p-value, the tail goes on as an exponential, which never ends.
_BENT_REACH = 30
_OVERLAP_COUNT = 20


class Tail(NamedTuple):
    """The statistic is `start` at the normal score `first`, where it rises at `rate`, and bends to `last`."""

    start: float
    first: float
    last: float
    rate: float
    bend: float

    @classmethod
    def fitted(cls, null: np.ndarray, usual_bend: float) -> "Tail | None":
        """From the gaps between the largest values, which are nearly independent and exponential (Renyi)."""
        from scipy.special import digamma, ndtri, ndtri_exp

        n_gaps = round(1.5 * len(null) ** (2 / 3))
        largest = np.sort(null)[: -n_gaps - 2 : -1]
        if not np.isfinite(largest).all() or len(np.unique(largest.astype(np.float32))) < _FEWEST_DISTINCT:
            return None
        z = -ndtri_exp(digamma(np.arange(1, n_gaps + 2)) - digamma(len(null) + 1))
        slopes, middles = np.diff(largest) / np.diff(z), (z[1:] + z[:-1]) / 2 - z[-1]
        bends = usual_bend + _DEPARTURES
        rates = np.exp(-np.outer(bends, middles)) @ slopes / n_gaps
        best = np.argmin(
            n_gaps * np.log(rates) + bends * middles.sum() + (_DEPARTURES / _BEND_SPREAD) ** 2 / 2
        )
        return cls(largest[-1], z[-1], -ndtri(1 / (_BENT_REACH * (len(null) + 1))), rates[best], bends[best])

    def log_p_values(self, statistics: np.ndarray) -> np.ndarray:
        """0 for a statistic that lies before the tail."""
        from scipy.special import exprel, log_ndtr

        span, rises = self.last - self.first, (statistics - self.start) / self.rate
        bent = np.clip(rises, 0, span * exprel(self.bend * span))
        log_p = log_ndtr(-self.first - bent / exprel(np.log1p(self.bend * bent)))
        beyond = (rises - bent) * np.exp(-self.bend * span) * (self.last + 1 / self.last)
        return np.where(rises > 0, log_p - beyond, 0.0)


def tail_p_values(
    null: np.ndarray, statistics: np.ndarray, usual_bend: float, weights: np.ndarray | float = 1.0
) -> np.ndarray | None:
    """For each row of `statistics`; None if the permutations are too few or too alike to show a tail.

    With several columns, the test is of the smallest of their p-values, each divided by its weight.
    """
    if len(null) < FEWEST_PERMUTATIONS:
        return None
    null, statistics = null.reshape(len(null), -1), statistics.reshape(len(statistics), -1)
    weights = np.broadcast_to(weights, null.shape[1])
    tails = {at: tail for at, column in enumerate(null.T) if (tail := Tail.fitted(column, usual_bend))}
    if not tails:
        return None
    smallest = np.min(
        [tail.log_p_values(statistics[:, at]) - np.log(weights[at]) for at, tail in tails.items()], axis=0
    )
    # Columns that are large in the same permutations count as fewer tests.
    leading = [np.argsort(null[:, at], kind="stable")[-round(_OVERLAP_COUNT * weights[at]) :] for at in tails]
    n_tests = len(np.unique(np.concatenate(leading))) / _OVERLAP_COUNT
    return np.clip(n_tests * np.exp(smallest), 1e-300, 1)
