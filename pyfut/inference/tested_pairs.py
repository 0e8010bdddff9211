"""Tested pairs, adjusted for how many were searched, as headline p-values and records."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.effects import Effect, interaction_effect
from pyfut.inference.linkage import Linkage, r_squared
from pyfut.inference.tails import bonferroni, log_p_values
from pyfut.inference.term_tests import interaction_tests
from pyfut.results.records import Pair
from pyfut.scoring.regression import Regression

_ESTABLISHED = 0.05
_KINDS = ("gene-gene", "gene-environment", "environment-environment")


@dataclass(frozen=True)
class ScaleTests:
    """The pairs' tests on one scale."""

    regression: Regression
    statistics: np.ndarray
    df: np.ndarray
    log_p: np.ndarray

    def headline(self, among: np.ndarray, n_tests: int) -> float | None:
        return bonferroni(self.log_p[among].min(), n_tests) if among.any() else None


@dataclass(frozen=True)
class TestedPairs:
    """`tests` holds the link scale's, and then the additive scale's if that is another."""

    cohort: Cohort
    pairs: np.ndarray
    linked: np.ndarray
    tests: list[ScaleTests]
    n_tests: int
    n_gene_environment: int

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        pairs: np.ndarray,
        counts: tuple[int, int],
        threads: int | None,
    ) -> "TestedPairs":
        """`counts` are those of the tests to adjust for: in all, and of a marker with an exposure."""
        trait, tests = cohort.trait, []
        link = trait.null.regression.with_covariates(trait.curves)
        for regression in link.on_each_scale():
            statistics, df = interaction_tests(cohort, regression, pairs, threads)
            tests.append(ScaleTests(regression, statistics, df, log_p_values(statistics, df)))
        linked = Linkage.of(cohort.factors).linked(pairs, r_squared(cohort.factors, pairs))
        return cls(cohort, pairs, linked, tests, *counts)

    @property
    def n_exposures(self) -> np.ndarray:
        return (~self.cohort.factors.is_marker(self.pairs)).sum(axis=1)

    def headlines(self) -> dict[str, Any]:
        link, *additive = (tests.headline(~self.linked, self.n_tests) for tests in self.tests)
        return {
            "scale": self.tests[0].regression.scale.link.name,
            "interaction_p_value": link,
            "additive_interaction_p_value": additive[0] if additive else None,
        }

    def gene_environment_headline(self) -> float | None:
        return self.tests[0].headline(self.n_exposures == 1, self.n_gene_environment)

    def ranking(self) -> np.ndarray:
        """Best first: by adjusted p-value, and where that is 1, by the additive scale's."""
        adjusted = [np.minimum(tests.log_p + np.log(max(self.n_tests, 1)), 0) for tests in self.tests]
        return np.lexsort((self.tests[0].log_p.round(9), *(values.round(9) for values in reversed(adjusted))))

    def record(self, row: int, proxies: np.ndarray) -> Pair:
        pair, link, additive = self.pairs[row], self.tests[0], self.tests[1:]
        effect, *others = (
            interaction_effect(self.cohort, tests.regression, pair, tests.df[row]) for tests in self.tests
        )
        additive_effect, n_exposures = others[0] if others else Effect(), self.n_exposures[row]
        p_value = bonferroni(link.log_p[row], self.n_tests)
        return Pair(
            factors=[self.cohort.factors.name(number) for number in pair],
            kind=_KINDS[n_exposures],
            p_value=p_value,
            unadjusted_p_value=bonferroni(link.log_p[row], 1),
            set_p_value=bonferroni(link.log_p[row], self.n_gene_environment) if n_exposures == 1 else None,
            statistic=float(link.statistics[row]),
            df=int(link.df[row]),
            effect=effect.estimate,
            ci_low=effect.ci_low,
            ci_high=effect.ci_high,
            contrast=effect.contrast,
            changes_direction=effect.changes_direction and p_value <= _ESTABLISHED,
            additive_p_value=bonferroni(additive[0].log_p[row], self.n_tests) if additive else None,
            additive_unadjusted_p_value=bonferroni(additive[0].log_p[row], 1) if additive else None,
            additive_effect=additive_effect.estimate,
            additive_ci_low=additive_effect.ci_low,
            additive_ci_high=additive_effect.ci_high,
            additive_contrast=additive_effect.contrast,
            linked=bool(self.linked[row]),
            proxies=[[self.cohort.factors.name(number) for number in proxy] for proxy in proxies],
        )
