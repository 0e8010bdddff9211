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
from pyfut.tables.compiler import kernel

# Times this close, as a share of their mean, differ only by rounding. R's survival package agrees.
_TIED = 1.5e-8
# A stratum's share of events is drawn towards what the covariates predict by this many events.
_PRIOR_EVENTS = 5


class RiskSets(NamedTuple):
    """The subjects in `order` of stratum and falling time, each time's events after its censored.

    Attributes:
        spans: For each time with events, the places in that order where its stratum starts, where those
            start who were not at risk at its next later time, and where its events start and stop.
        times, ranks, strata: Each subject's. Tied times share a rank.
    """

    order: np.ndarray
    spans: np.ndarray
    times: np.ndarray
    ranks: np.ndarray
    strata: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, events: np.ndarray, strata: np.ndarray) -> "RiskSets":
        distinct, which = np.unique(times, return_inverse=True)
        ranks = np.cumsum(np.diff(distinct, prepend=-np.inf) > _TIED * np.abs(distinct).mean())[which]
        order = np.lexsort((events, -ranks, strata))
        keys = np.array([strata, ranks, events > 0])[:, order]
        edges = np.flatnonzero(np.diff(keys, prepend=-1, append=-1).any(axis=0))
        starts, stops = (ends[events[order[edges[:-1]]] > 0] for ends in (edges[:-1], edges[1:]))
        opened = np.searchsorted(keys[0], keys[0, starts])
        spans = np.column_stack([opened, np.maximum(opened, np.append(0, stops[:-1])), starts, stops])
        return cls(order.astype(np.uint32), spans.astype(np.uint32), times, ranks, strata)


@kernel
def _hazards(
    order: np.ndarray, spans: np.ndarray, risks: np.ndarray, steps: np.ndarray, hazards: np.ndarray
) -> None:
    """Each event's step of the baseline and the share of its ties still at risk, and the cumulative hazards.

    A subject who is not counted has no risk, and no step.
    """
    for fit in range(len(risks)):
        risk, hazard, at_risk, event = risks[fit], hazards[fit], 0.0, 0
        for span in range(len(spans)):
            at_risk = at_risk if spans[span, 0] < spans[span, 1] else 0.0
            for place in range(spans[span, 1], spans[span, 2]):
                at_risk += risk[order[place]]
            tied, count = 0.0, 0
            for place in range(spans[span, 2], spans[span, 3]):
                tied += risk[order[place]]
                count += risk[order[place]] > 0
            left = count
            for place in range(spans[span, 2], spans[span, 3]):
                if risk[order[place]] > 0:
                    share = left / count
                    steps[0, fit, event], steps[1, fit, event] = 1 / (at_risk + share * tied), share
                    left -= 1
                event += 1
            at_risk += tied
        earlier = 0.0
        for span in range(len(spans) - 1, -1, -1):
            own = earlier
            for _ in range(spans[span, 2], spans[span, 3]):
                event -= 1
                own += steps[0, fit, event] * steps[1, fit, event]
                earlier += steps[0, fit, event]
            for place in range(spans[span, 2], spans[span, 3]):
                hazard[order[place]] = own * risk[order[place]]
            for place in range(spans[span, 1], spans[span, 2]):
                hazard[order[place]] = earlier * risk[order[place]]
            earlier = earlier if spans[span, 0] < spans[span, 1] else 0.0


@kernel
def _risk_set_means(
    order: np.ndarray,
    spans: np.ndarray,
    risks: np.ndarray,
    steps: np.ndarray,
    rows: np.ndarray,
    means: np.ndarray,
) -> None:
    for fit in range(len(means)):
        own = min(fit, len(risks) - 1)
        risk, step, share = risks[own], steps[0, own], steps[1, own]
        for column in range(rows.shape[1]):
            row, mean, at_risk, event = rows[min(fit, len(rows) - 1), column], means[fit, column], 0.0, 0
            for span in range(len(spans)):
                at_risk, tied = at_risk if spans[span, 0] < spans[span, 1] else 0.0, 0.0
                for place in range(spans[span, 1], spans[span, 2]):
                    at_risk += risk[order[place]] * row[order[place]]
                for place in range(spans[span, 2], spans[span, 3]):
                    tied += risk[order[place]] * row[order[place]]
                for _ in range(spans[span, 2], spans[span, 3]):
                    mean[event] = (at_risk + share[event] * tied) * step[event]
                    event += 1
                at_risk += tied


class _Hazard(Baseline):
    """The weights are the cumulative hazards, and so the contributions are the martingale residuals."""

    def __init__(self, sets: RiskSets, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None) -> None:
        mean, counted = by_fit(mean, counted)
        self._sets, self._risks, self._failed = sets, mean * counted, sets.order[y[sets.order] > 0]
        self._steps, self.weights = np.zeros((2, len(mean), len(self._failed))), np.zeros(mean.shape)
        _hazards(sets.order, sets.spans, self._risks, self._steps, self.weights)
        self.contributions, self.level = y * counted - self.weights, np.sign(self._steps[0])

    def deviances(self) -> np.ndarray:
        """They add up to -2 times the log partial likelihood. Tied events share their steps."""
        sizes, is_counted = np.diff(self._sets.spans[:, 2:].astype(int))[:, 0], self.level > 0
        logs = np.log(np.where(is_counted, self._steps[0], 1))
        if len(sizes) < len(self._failed):
            sums, counts = (np.add.reduceat(one, sizes.cumsum() - sizes, 1) for one in (logs, self.level))
            logs = np.repeat(sums / np.maximum(counts, 1), sizes, axis=1) * is_counted
        halves = self.contributions.copy()
        halves[:, self._failed] += logs + np.log(np.where(is_counted, self._risks[:, self._failed], 1))
        return -2 * halves

    def _shared(self, rows: np.ndarray) -> np.ndarray:
        means = np.empty((max(len(rows), len(self._risks)), rows.shape[1], len(self._failed)))
        _risk_set_means(self._sets.order, self._sets.spans, self._risks, self._steps, rows, means)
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
