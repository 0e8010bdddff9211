"""Which pairs a scan covers, whether it can afford to permute them, and how many tests they amount to."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import comb, log
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.errors import counted
from pyfut.execution.progress import Forecast
from pyfut.execution.reuse import reused
from pyfut.inference.linkage import Linkage, tags
from pyfut.inference.loci import Loci
from pyfut.inference.permutation import shared_passes
from pyfut.inference.single_markers import best_few, damping
from pyfut.inference.tails import SIGNIFICANT
from pyfut.methods.combinations import Space, rough_seconds
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.search import Scan
from pyfut.results.provenance import digest
from pyfut.scoring.draws import Draws

MOST_PERMUTED_PAIR_SUBJECTS = 200_000_000
MOST_UNTAGGED_PAIR_SUBJECTS = 5_000_000_000
# The shares of the error rate for pairs with one factor that has an effect of its own, and with two.
_ANCHORED_SHARES = np.array([0.3, 0.2])
# A set gets its share only if it is so much smaller than the whole that its pairs gain clearly.
_SMALLER = 10
_ROW_PASSES = 15
_MOST_WEAKER = log(100)
REMEDIES = (
    "Narrow it with `markers`, `screen` (the best markers only) or `candidates` (some factors against "
    "the rest)"
)


@dataclass(frozen=True, eq=False)
class Plan:
    """`whole` is the space of all pairs. Of its markers, only `markers` are scanned."""

    cohort: Cohort
    whole: Space
    markers: np.ndarray
    options: ScanOptions

    @classmethod
    def of(cls, cohort: Cohort, options: ScanOptions) -> "Plan":
        """Refuses one that would not finish. Until the loci are known, any markers stand for a screen's."""
        whole = Space.of(cohort.factors, options.candidates)
        markers = np.flatnonzero(whole.usable)[: whole.screened_size(options.screen)]
        if (
            not whole.screened_size(options.screen)
            and count_pairs(whole)[0] * whole.n_subjects > MOST_UNTAGGED_PAIR_SUBJECTS
        ):
            key = partial(digest, cohort.factors.panel.signatures, whole.usable)
            markers = reused("tags", key, partial(tags, cohort.factors))
        plan = cls(cohort, whole, markers, options)
        plan.forecast.refuse_beyond(rough_seconds(plan.sized.work(2, 1)), options.max_hours)
        return plan

    @property
    def sized(self) -> Space:
        return replace(self.whole, usable=self._is_scanned)

    @property
    def forecast(self) -> Forecast:
        shared = shared_passes(self.options.permutations, self.whole.n_subjects, _ROW_PASSES)
        passes = 2 + shared if self.permutes and shared else 1
        return Forecast(counted(count_pairs(self.sized)[0], "pair"), REMEDIES, passes)

    def given(self, loci: Loci) -> "Plan":
        """With the best markers if there is a screen, and otherwise with the loci among the tags."""
        if size := self.whole.screened_size(self.options.screen):
            usable = np.flatnonzero(self.whole.usable)
            return replace(
                self, markers=np.sort(usable[best_few(loci.strengths[usable].astype(np.float32), size)])
            )
        return replace(self, markers=np.union1d(self.markers, loci.listed))

    @property
    def tags(self) -> np.ndarray:
        return np.flatnonzero(self.whole.usable) if self.options.screen else self.markers

    @cached_property
    def _is_scanned(self) -> np.ndarray:
        named = [number for number in self.whole.candidates if number < len(self.whole.usable)]
        return np.isin(np.arange(len(self.whole.usable)), [*self.markers, *named])

    @property
    def is_whole(self) -> bool:
        return len(self.markers) == self.whole.usable.sum()

    @property
    def permutes(self) -> bool:
        """Under a kinship each chromosome has its own scores, which one set of draws cannot stand for."""
        size = max(count_pairs(self.whole)[0], len(self.whole.usable)) * self.whole.n_subjects
        is_quick = (
            self.is_whole and size <= MOST_PERMUTED_PAIR_SUBJECTS and not self.cohort.has_own_chromosomes
        )
        return self.options.inference == "permutation" or (self.options.inference == "auto" and is_quick)

    @cached_property
    def space(self) -> Space:
        return self.whole.rarest_first(2) if self.is_whole else self.whole.narrowed(self.markers)

    def scan(self, draws: Draws) -> Scan:
        factors = self.cohort.factors
        return Scan(self.space, draws, damping(draws.observed), factors.panel.counts, Linkage.of(factors))

    def holds(self, pairs: np.ndarray) -> np.ndarray:
        """Whether each pair is among those scanned."""
        is_scanned = np.append(self._is_scanned, np.ones(len(self.whole.environment), bool))[pairs].all(
            axis=1
        )
        is_scanned &= self.cohort.factors.is_marker(pairs).any(axis=1) & (pairs[:, 0] != pairs[:, 1])
        return (
            is_scanned & np.isin(pairs, self.whole.candidates).any(axis=1)
            if self.whole.candidates
            else is_scanned
        )

    def counts(self, loci: Loci) -> "PairCounts":
        """The exposures and the listed loci are anchors: factors with an effect of their own."""
        factors, (n_pairs, n_exposed) = self.cohort.factors, count_pairs(self.space)
        anchors = np.append(np.arange(len(factors.panel), len(factors)), loci.listed)
        strengths = (loci.leads.z[: len(loci.listed)] ** 2).max(axis=1)
        strengths = np.append(np.full(len(anchors) - len(strengths), strengths.max(initial=1)), strengths)
        # Strong loci interact more often, and a main effect says nothing of a null pair's statistic.
        weights = np.zeros(len(factors))
        weights[anchors] = (strengths / strengths.sum() + 1 / max(len(anchors), 1)) / 2
        n_markers, linkage = (
            int(self._is_scanned.sum()),
            loci.multiplicity.among(np.flatnonzero(self._is_scanned)),
        )
        along = (1, n_markers * max(len(anchors), len(self.whole.candidates), 1))
        across = along if self.whole.candidates else (2, n_pairs)
        one, two = (linkage.shares(*terms)[[0, 1, 1]] for terms in (along, across))
        n_all = np.maximum(two * (n_pairs - n_exposed) + one * n_exposed, 1)
        sizes = np.array([one[0] * len(anchors) * n_markers, comb(len(anchors), 2)])
        shares = np.where((sizes > 0) & (_SMALLER * sizes <= n_all[0]), _ANCHORED_SHARES, 0)
        totals = np.array([n_all, one * n_markers, np.full(3, max(1 - float(weights @ weights), 1e-9) / 2)])
        shares = np.append(1 - shares.sum(), shares)
        broadening = np.array([linkage.broadening(*across), linkage.broadening(*along), 0])
        exposed = np.log(np.maximum(one * n_exposed, 1))
        return PairCounts(anchors, weights, shares[:, None] / totals, exposed, shares, broadening)


class PairCounts(NamedTuple):
    """How the error rate is spread over the pairs. The last axis is that of a pair's three tests.

    Attributes:
        weights: By factor; 0 but for the `anchors`, among which they add up to 1.
        rates: What every pair gets, and what it gets more for the sum and for the product of its weights.
        exposed: The logarithm of the effective number of gene-environment pairs, as a set of their own.
        shares, broadening: Of all pairs, those with one anchor, and those with two.
    """

    anchors: np.ndarray
    weights: np.ndarray
    rates: np.ndarray
    exposed: np.ndarray
    shares: np.ndarray
    broadening: np.ndarray

    def log_by_chance(self, log_adjusted: np.ndarray) -> np.ndarray:
        """How many peaks chance gives with such an adjusted p-value, which counts tests as if significant."""
        weaker = np.clip(log_adjusted - log(SIGNIFICANT), 0, _MOST_WEAKER)
        return log_adjusted + np.log(np.exp(-weaker[..., None] * self.broadening) @ self.shares)

    def of(self, pairs: np.ndarray) -> np.ndarray:
        """The logarithm of the number of tests that each pair counts as one of."""
        first, second = self.weights[pairs.T]
        return -np.log(np.column_stack([np.ones(len(pairs)), first + second, first * second]) @ self.rates)

    @property
    def unanchored(self) -> np.ndarray:
        return -np.log(self.rates[0])

    @property
    def best_anchored(self) -> np.ndarray:
        return -np.log(self.rates[0] + self.weights.max() * self.rates[1])


def count_pairs(space: Space) -> tuple[int, int]:
    """The pairs that hold a marker, and those of them that hold an exposure."""
    n_exposures = len(space.environment)
    n_markers = space.n_factors - n_exposures
    named_markers = sum(number < len(space.usable) for number in space.candidates)
    other_markers = n_markers - named_markers if space.candidates else 0
    other_exposures = n_exposures - (len(space.candidates) - named_markers) if space.candidates else 0
    gene_environment = n_markers * n_exposures - other_markers * other_exposures
    return comb(n_markers, 2) - comb(other_markers, 2) + gene_environment, gene_environment
