"""Pairs tested on each scale and adjusted for the search, and their records."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.effects import Effect, interaction_effect
from pyfut.inference.linkage import Linkage, r_squared
from pyfut.inference.scales import disappears, other_scales
from pyfut.inference.tails import SIGNIFICANT, probability
from pyfut.inference.term_tests import TESTS, TermTests, cell_weights, interaction_tests
from pyfut.results.records import Pair
from pyfut.scoring.regression import Regression

_KINDS = ("gene-gene", "gene-environment", "environment-environment")


@dataclass(frozen=True, eq=False)
class TestedPairs:
    """Some pairs. `scales` and `tests` hold the link scale's, then the additive scale's if it differs.

    Attributes:
        log_tests: For each pair and each of its tests, the effective number of tests that it is one of.
    """

    cohort: Cohort
    scales: list[Regression]
    pairs: np.ndarray
    tests: list[TermTests]
    log_tests: np.ndarray

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        scales: list[Regression],
        pairs: np.ndarray,
        log_tests: np.ndarray,
        threads: int | None,
    ) -> "TestedPairs":
        return cls(
            cohort,
            scales,
            pairs,
            [interaction_tests(cohort, scale, pairs, threads, is_sized=False) for scale in scales],
            log_tests,
        )

    def take(self, rows: Any) -> "TestedPairs":
        return replace(
            self,
            pairs=self.pairs[rows],
            tests=[tests.take(rows) for tests in self.tests],
            log_tests=self.log_tests[rows],
        )

    def __add__(self, other: "TestedPairs") -> "TestedPairs":
        tests = list(map(TermTests.joined, zip(self.tests, other.tests, strict=True)))
        return replace(
            self,
            pairs=np.vstack([self.pairs, other.pairs]),
            tests=tests,
            log_tests=np.vstack([self.log_tests, other.log_tests]),
        )

    @property
    def log_p(self) -> np.ndarray:
        """Unadjusted, by scale and pair."""
        return np.array([tests.log_p.min(axis=1) for tests in self.tests])

    @property
    def log_adjusted(self) -> np.ndarray:
        """How many as strong chance would give, by scale and pair."""
        return np.array([(tests.log_p + self.log_tests).min(axis=1) for tests in self.tests])

    @cached_property
    def linked(self) -> np.ndarray:
        return Linkage.of(self.cohort.factors).linked(self.pairs, r_squared(self.cohort.factors, self.pairs))

    def ranking(self) -> np.ndarray:
        """Best first: by adjusted p-value, and where that is 1, by the additive scale's."""
        adjusted = self.log_adjusted.round(9)
        return np.lexsort((adjusted[0], *np.minimum(adjusted, 0)[::-1]))

    def records(self, threads: int | None) -> list[Pair]:
        additive_on = self._additive_on(threads)
        sized = np.array([self.tests[0].estimates, self.tests[0].errors])
        if len(rough := np.flatnonzero(self.tests[0].is_rough)):
            again = interaction_tests(self.cohort, self.scales[0], self.pairs[rough], threads)
            sized[:, rough] = again.estimates, again.errors
        return [self._record(row, additive_on[row], sized[:, row]) for row in range(len(self.pairs))]

    def _additive_on(self, threads: int | None) -> np.ndarray:
        """For each pair that is significant on some scale, one on which it disappears, if any."""
        adjusted, log_p, names = self.log_adjusted, self.log_p, np.full(len(self.pairs), None)
        names[(adjusted[0] > log(SIGNIFICANT)) & (adjusted[-1] <= log(SIGNIFICANT))] = self.scales[
            0
        ].scale.link.name
        if len(rows := np.flatnonzero(adjusted[0] <= log(SIGNIFICANT))):
            others = {
                scale.scale.link.name: values[rows]
                for scale, values in zip(self.scales[1:], log_p[1:], strict=True)
            }
            for scale in other_scales(self.scales[0]):
                there = interaction_tests(
                    self.cohort, scale, self.pairs[rows], threads, is_sized=False
                ).log_p.min(axis=1)
                others[scale.scale.link.name] = np.maximum(there, others.get(scale.scale.link.name, -np.inf))
            if not others:
                return names
            weakest = np.array(list(others.values()))
            is_gone = disappears(adjusted[0, rows], log_p[0, rows], weakest.max(axis=0))
            names[rows[is_gone]] = np.array(list(others), object)[weakest.argmax(axis=0)[is_gone]]
        return names

    def _record(self, row: int, additive_on: str | None, sized: np.ndarray) -> Pair:
        """`sized` is the product's estimate and standard error."""
        factors, pair, tests = self.cohort.factors, self.pairs[row], [tests.take(row) for tests in self.tests]
        effect, *others = (
            interaction_effect(self.cohort, scale, pair, int(own.df[-1]))
            for scale, own in zip(self.scales, tests, strict=True)
        )
        adjusted, unadjusted = (
            [*map(probability, values[:, row]), None] for values in (self.log_adjusted, self.log_p)
        )
        additive, best, places = (
            others[0] if others else Effect(),
            int(tests[0].log_p.argmin()),
            list(map(factors.record, pair)),
        )
        is_significant = self.log_adjusted[:, row] <= log(SIGNIFICANT)
        # A replication repeats the contrast that made the finding.
        finding = tests[int(is_significant.argmax())]
        unit = factors.trend_units(pair)
        product, error = (None if np.isnan(value) else float(value / unit) for value in sized)
        return Pair(
            factors=[place.name for place in places],
            kind=_KINDS[int((~factors.is_marker(pair)).sum())],
            chromosomes=[place.chromosome for place in places],
            base_pairs=[place.base_pairs for place in places],
            centimorgans=[place.centimorgans for place in places],
            interacting="scale-dependent" if additive_on else "yes" if is_significant[0] else "no",
            additive_on=additive_on,
            p_value=adjusted[0],
            unadjusted_p_value=unadjusted[0],
            statistic=float(abs(tests[0].statistics[best])),
            df=int(tests[0].df[best]),
            test=TESTS[int(finding.log_p.argmin())],
            weights=cell_weights(factors, pair, finding).astype(float).tolist(),
            product=product,
            product_std_error=error,
            effect=effect.estimate,
            std_error=effect.std_error,
            ci_low=effect.ci_low,
            ci_high=effect.ci_high,
            contrast=effect.contrast,
            corners=effect.corners,
            changes_direction=effect.changes_direction and bool(is_significant[0]),
            additive_p_value=adjusted[1],
            additive_unadjusted_p_value=unadjusted[1],
            additive_effect=additive.estimate,
            additive_std_error=additive.std_error,
            additive_ci_low=additive.ci_low,
            additive_ci_high=additive.ci_high,
            additive_contrast=additive.contrast,
            additive_corners=additive.corners,
            linked=bool(self.linked[row]),
        )


def headlines(scales: list[Regression], pairs: list[Pair]) -> dict[str, Any]:
    """What the unlinked pairs say together."""
    unlinked = [pair for pair in pairs if not pair.linked]
    verdicts = {pair.interacting for pair in unlinked}
    return {
        "scale": scales[0].scale.link.name,
        "interaction_p_value": smallest(pair.p_value for pair in unlinked),
        "additive_interaction_p_value": smallest(pair.additive_p_value for pair in unlinked),
        "interacting": next((verdict for verdict in ("yes", "scale-dependent") if verdict in verdicts), "no"),
    }


def smallest(p_values: Iterable[float | None]) -> float | None:
    return min((p_value for p_value in p_values if p_value is not None), default=None)
