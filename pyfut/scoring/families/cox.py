"""Times to an event, under proportional hazards with Efron's rule for ties (Efron 1977).

The response is 1 for an event and 0 for a censored time, and a mean is a hazard relative to the baseline.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np

from pyfut.rcalls.session import fit_in_r
from pyfut.scoring.baseline import Baseline, by_fit
from pyfut.scoring.columns import Columns, as_matrix
from pyfut.scoring.families.base import Family, WithBaseline
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.links import LOG
from pyfut.scoring.solver import FOR_TESTS, solve
from pyfut.tables.compiler import inlined, kernel

# Times this close, as a share of their mean, differ only by rounding. R's survival package agrees.
_TIED = 1.5e-8
# A stratum's share of events is drawn towards what the covariates predict by this many events.
_PRIOR_EVENTS = 5


class RiskSets(NamedTuple):
    """The subjects in `order` of stratum and falling time, each time's events after its censored.

    Attributes:
        openings: The places in that order at which each stratum starts, and its end.
        failed: The subjects with events, in that order.
        ties: For each of those, the places in `_running`'s sums before its time's events and after them.
        firsts: The first of those at each time, and their end.
        times, ranks, strata: Each subject's. Tied times share a rank.
    """

    order: np.ndarray
    openings: np.ndarray
    failed: np.ndarray
    ties: np.ndarray
    firsts: np.ndarray
    times: np.ndarray
    ranks: np.ndarray
    strata: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, events: np.ndarray, strata: np.ndarray) -> "RiskSets":
        distinct, which = np.unique(times, return_inverse=True)
        ranks = np.cumsum(np.diff(distinct, prepend=-np.inf) > _TIED * np.abs(distinct).mean())[which]
        order = np.lexsort((events, -ranks, strata))
        changes = np.diff(np.array([strata, ranks, events > 0])[:, order], prepend=-1, append=-1) != 0
        openings, edges = np.flatnonzero(changes[0]), np.flatnonzero(changes.any(axis=0))
        starts, stops = (ends[events[order[edges[:-1]]] > 0] for ends in (edges[:-1], edges[1:]))
        ties = np.repeat([np.where(changes[0, starts], 0, starts), stops], stops - starts, axis=1)
        places = order, openings, order[events[order] > 0], ties, np.append(0, np.cumsum(stops - starts))
        return cls._make([*(np.array(one, np.uint32, order="C") for one in places), times, ranks, strata])


@inlined
def _running(
    order: np.ndarray, openings: np.ndarray, risk: np.ndarray, row: np.ndarray, sums: np.ndarray
) -> None:
    """After a 0, the sum of the row's risks up to each place, from the start of its stratum."""
    sums[0] = 0.0
    for stratum in range(len(openings) - 1):
        total = 0.0
        for place in range(openings[stratum], openings[stratum + 1]):
            total += risk[order[place]] * row[order[place]]
            sums[place + np.uint32(1)] = total


@kernel
def _hazards(
    places: tuple[np.ndarray, ...],
    risks: np.ndarray,
    ones: np.ndarray,
    sums: np.ndarray,
    rises: np.ndarray,
    steps: np.ndarray,
    hazards: np.ndarray,
) -> None:
    """Each event's step of the baseline and the share of its ties still at risk, and the cumulative hazards.

    A subject who is not counted has no risk, and no step. `rises` is working space that starts as zeros.
    """
    order, openings, failed, ties, firsts = places
    for fit in range(len(risks)):
        risk, hazard, step, share = risks[fit], hazards[fit], steps[0, fit], steps[1, fit]
        _running(order, openings, risk, ones, sums)
        for time in range(len(firsts) - 1):
            first, count, spared = firsts[time], 0, 0.0
            for event in range(first, firsts[time + 1]):
                count += risk[failed[event]] > 0
            before, after, left, whole = sums[ties[0, first]], sums[ties[1, first]], count, 0.0
            for event in range(first, firsts[time + 1]):
                if risk[failed[event]] > 0:
                    share[event] = left / count
                    step[event] = 1 / (before + share[event] * (after - before))
                    whole, spared, left = (
                        whole + step[event],
                        spared + (1 - share[event]) * step[event],
                        left - 1,
                    )
            for event in range(first, firsts[time + 1]):
                hazard[failed[event]] = -spared
            rises[ties[1, first]] = whole
        for stratum in range(len(openings) - 1):
            total = 0.0
            for place in range(np.int64(openings[stratum + 1]), openings[stratum], -1):
                total += rises[place]
                hazard[order[place - 1]] = (hazard[order[place - 1]] + total) * risk[order[place - 1]]


@kernel
def _risk_set_means(
    places: tuple[np.ndarray, ...],
    risks: np.ndarray,
    steps: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    means: np.ndarray,
) -> None:
    order, openings, _, ties, _ = places
    for fit in range(len(means)):
        own = min(fit, len(risks) - 1)
        step, share = steps[0, own], steps[1, own]
        for column in range(rows.shape[1]):
            _running(order, openings, risks[own], rows[min(fit, len(rows) - 1), column], sums)
            mean = means[fit, column]
            for event in range(len(mean)):
                before = sums[ties[0, event]]
                mean[event] = (before + share[event] * (sums[ties[1, event]] - before)) * step[event]


class _Hazard(Baseline):
    """The weights are the cumulative hazards, and so the contributions are the martingale residuals."""

    def __init__(self, sets: RiskSets, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None) -> None:
        mean, counted = by_fit(mean, counted)
        self._sets, self._risks, self._failed = sets, mean * counted, sets.failed
        self._steps, self.weights = np.zeros((2, len(mean), len(self._failed))), np.zeros(mean.shape)
        sums, rises = np.zeros((2, len(y) + 1))
        _hazards(sets[:5], self._risks, np.ones(len(y)), sums, rises, self._steps, self.weights)
        self.contributions, self.level = y * counted - self.weights, np.sign(self._steps[0])

    def deviances(self) -> np.ndarray:
        """They add up to -2 times the log partial likelihood. Tied events share their steps."""
        sizes, is_counted = np.diff(self._sets.firsts.astype(int)), self.level > 0
        logs = np.log(np.where(is_counted, self._steps[0], 1))
        if len(sizes) < len(self._failed):
            sums, counts = (np.add.reduceat(one, sizes.cumsum() - sizes, 1) for one in (logs, self.level))
            logs = np.repeat(sums / np.maximum(counts, 1), sizes, axis=1) * is_counted
        halves = self.contributions.copy()
        halves[:, self._failed] += logs + np.log(np.where(is_counted, self._risks[:, self._failed], 1))
        return -2 * halves

    def _shared(self, rows: np.ndarray) -> np.ndarray:
        means = np.empty((max(len(rows), len(self._risks)), rows.shape[1], len(self._failed)))
        _risk_set_means(self._sets[:5], self._risks, self._steps, rows, np.empty(rows.shape[2] + 1), means)
        return means


@dataclass(frozen=True, eq=False)
class Cox(WithBaseline):
    """A subject's own cumulative hazard depends on the outcome, so it can neither weigh nor group the scores.

    Their variance is the chance of an event before censoring, which a logistic regression estimates.

    Attributes:
        relative, reached: Under the null model, the relative hazard, and the cumulative one with that chance.
    """

    name, regression, link, r_package = "cox", "Cox", LOG._replace(name="log hazard"), "survival"
    edges: ClassVar = {"censored times": 0}
    sets: RiskSets
    relative: np.ndarray = field(default_factory=lambda: np.ones(1))
    reached: np.ndarray = field(default_factory=lambda: np.ones(1))

    @classmethod
    def of(cls, times: np.ndarray, events: np.ndarray, strata: np.ndarray | None = None) -> "Cox":
        """Each of the `strata`, which are numbered from 0, has its own baseline."""
        return cls(RiskSets.of(times, events, np.zeros(len(times), int) if strata is None else strata))

    @property
    def times(self) -> np.ndarray:
        return self.sets.times

    def baseline(self, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None = None) -> Baseline:
        return _Hazard(self.sets, y, mean, counted)

    def in_r(self, y: np.ndarray, basis: Columns) -> dict[str, np.ndarray]:
        columns, sets = as_matrix(basis)[:, 1:], self.sets
        return fit_in_r("fit_cox", sets.ranks, y, columns, sets.strata, package=self.r_package)

    def fit(self, y: np.ndarray, basis: Columns, engine: str) -> tuple[Family, np.ndarray | None]:
        if (relative := super().fit(y, basis, engine)[1]) is None:
            return self, None
        # Half an event and half a censored time keep the chances inside their range.
        [chances] = solve(Binomial(), (y * len(y) + 0.5) / (len(y) + 1), basis, FOR_TESTS).mean
        seen, expected = (np.bincount(self.sets.strata, one) + _PRIOR_EVENTS for one in (y, chances))
        reached = -np.log1p(-chances) * (seen / expected)[self.sets.strata]
        return replace(self, relative=relative, reached=reached), relative

    def expected(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return self.variance(mean)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        change, chances = np.log(mean / self.relative), -np.expm1(-self.reached)
        change -= np.mean(change * chances, axis=-1, keepdims=True) / chances.mean()
        return -np.expm1(-self.reached * np.exp(change))
