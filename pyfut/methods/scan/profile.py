"""What a scan keeps of its markers' trend tests, for the Manhattan and QQ plots.

The screen gives every marker a quick statistic. The best few, and the best of each stretch of the genome, are
kept one by one, and where they are strong they get the full test. The rest are kept as ranges.
"""

from collections.abc import Collection
from math import log

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import Cohort
from pyfut.inference.joint_tests import one_df_roots
from pyfut.inference.loci import Loci
from pyfut.inference.single_markers import (
    CODING_SHARES,
    FEWEST_MARKERS_FOR_INFLATION,
    best_few,
    inflation_factor,
)
from pyfut.inference.tails import SIGNIFICANT, log_p_values
from pyfut.inference.term_tests import factor_tests
from pyfut.methods.scan.genome import MOST_NAMED, GenomeAxis
from pyfut.results.pictures import MarkerProfile
from pyfut.results.pooling import FEWEST
from pyfut.scoring.regression import Regression
from pyfut.study import blocks

_BEST, _STRETCHES = 1_000, 500
_ALWAYS_TESTED, _TESTED_FROM = 24, 6.0
_RANKS = 120
_COPIES = np.array([[0.0, 1.0, 2.0]])
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Profiler:
    """Is shown each chromosome's tests while its model is at hand, in any order.

    The screens' statistics add over `n_components` scores.
    """

    def __init__(self, cohort: Cohort, n_components: int = 1) -> None:
        self.n_components = n_components
        self._factors, panel = cohort.factors, cohort.factors.panel
        self.axis = GenomeAxis.of(panel)
        # The test of a marker that sets apart one or two subjects would report their trait.
        most_records = np.sort(np.bincount(cohort.subjects.individuals))[1 - FEWEST :].sum()
        self._is_shown = panel.usable & (cohort.factors.n_subjects - panel.counts.max(axis=0) > most_records)
        positions = np.nan_to_num(self.axis.positions)
        self._stretch_of = (_STRETCHES * positions / (positions.max() or 1)).astype(int)
        self._stretch_of += self.axis.chromosome_of
        self._statistics, self._is_kept = np.zeros(len(panel)), np.zeros(len(panel), bool)

    def watch(
        self, regression: Regression, markers: np.ndarray, screen: np.ndarray, leads: np.ndarray
    ) -> None:
        """`screen` has the quick statistic of each marker's trend, and `leads` are the loci among them."""
        markers, screen = markers[self._is_shown[markers]], screen[self._is_shown[markers]]
        if not len(markers):
            return
        if self.n_components > 1:
            screen = one_df_roots(screen, self.n_components) ** 2
        is_kept, is_lead = np.zeros(len(markers), bool), np.isin(markers, leads)
        best = best_few(screen, max(_ALWAYS_TESTED, -(-_BEST * len(markers) // self._is_shown.sum())))
        is_kept[best] = True
        if not is_kept.all():
            is_kept[pd.Series(screen).groupby(self._stretch_of[markers]).idxmax()] = True
        is_tested = is_lead | (is_kept & (screen >= _TESTED_FROM))
        is_tested[best[:_ALWAYS_TESTED]] = True
        exact, statistics = self._tested(regression, markers[is_tested]), screen.copy()
        if regression.mixed is not None:
            # The screen has one variance for all markers, which these set right for this chromosome.
            statistics *= np.median(exact / np.maximum(screen[is_tested], 1e-9))
        statistics[is_tested] = exact
        self._statistics[markers], self._is_kept[markers] = statistics, is_kept | is_lead

    def _tested(self, regression: Regression, markers: np.ndarray) -> np.ndarray:
        factors, statistics = self._factors, np.empty(len(markers))
        nothing = np.empty((1, 0, factors.n_subjects))
        for part in blocks(len(markers), (regression.base.shape[1] + 4) * factors.n_subjects):
            terms, trends = markers[part, None], factors.expected(markers[part], _COPIES)
            found = factor_tests(
                factors, terms, regression, nothing, trends, counted=factors.observed(terms), n_sized=0
            )
            statistics[part] = found.z[:, 0] ** 2
        return statistics

    def profile(self, loci: Loci, named: Collection[int]) -> MarkerProfile | None:
        """None if no marker may be shown. The `named` factors are given their places."""
        if not len(shown := np.flatnonzero(self._is_shown)):
            return None
        factors, positions, statistics = self._factors, self.axis.positions, self._statistics.copy()
        kept, rest = shown[self._is_kept[shown]], shown[~self._is_kept[shown]]
        blurred = np.setdiff1d(kept, [*loci.leads.markers, shown[statistics[shown].argmax()]])
        statistics[blurred] = np.minimum(self._blurred(blurred), statistics.max())
        ranks = np.concatenate([space(1, len(shown), _RANKS) for space in (np.geomspace, np.linspace)])
        ranks = np.unique(ranks.round().astype(int))
        usable, has_three = (
            np.flatnonzero(factors.panel.usable),
            (factors.n_present(shown) == 3).mean() >= 0.5,
        )
        placed = usable if len(usable) <= MOST_NAMED else np.intersect1d(usable, list(named))
        level = SIGNIFICANT * (CODING_SHARES[0] if has_three else 1)
        return MarkerProfile(
            unit=self.axis.unit,
            chromosomes=self.axis.chromosomes,
            positions=positions[kept].round(3).tolist(),
            strengths=_strengths(statistics[kept]).tolist(),
            bands=self._bands(rest) if len(rest) else [],
            places={factors.name(marker): float(positions[marker].round(3)) for marker in placed},
            threshold=float(loci.log_tests[0] - log(level)) / log(10),
            n_tests=len(shown),
            ranks=ranks.tolist(),
            quantiles=_strengths(np.sort(statistics[shown])[::-1][ranks - 1]).tolist(),
            inflation=inflation_factor(self._statistics[shown])
            if len(shown) >= FEWEST_MARKERS_FOR_INFLATION
            else None,
        )

    def _bands(self, markers: np.ndarray) -> list[list[float]]:
        table = pd.DataFrame({"x": self.axis.positions[markers], "y": self._statistics[markers]})
        ranges = table.groupby(self._stretch_of[markers])
        ends = [_strengths(ranges["y"].agg(end).to_numpy()).round(1) for end in ("min", "max")]
        return np.column_stack([ranges["x"].median().round(3), *ends]).tolist()

    def _blurred(self, markers: np.ndarray) -> np.ndarray:
        """Two markers may differ in one subject, so each sum is rounded to two of a subject's deviations.

        Each marker has its own origin for that, so that the plots show no steps.
        """
        counts = self._factors.panel.counts[:, markers]
        spreads = _COPIES[0] ** 2 @ counts - (_COPIES[0] @ counts) ** 2 / counts.sum(axis=0)
        steps, origins = np.where(counts[1], 2, 4) / np.sqrt(spreads), markers * _GOLDEN_RATIO % 1
        return ((np.rint(np.sqrt(self._statistics[markers]) / steps - origins) + origins) * steps) ** 2


def _strengths(statistics: np.ndarray) -> np.ndarray:
    return (log_p_values(statistics, 1) / -log(10)).round(3) + 0.0
