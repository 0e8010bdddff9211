"""Which pairs a scan covers, whether it can afford to permute them, and how many tests they amount to."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.errors import counted
from pyfut.inference.linkage import Linkage, tags
from pyfut.inference.loci import Loci
from pyfut.inference.multiplicity import Multiplicity
from pyfut.inference.single_markers import best_few, damping
from pyfut.methods.combinations import Space, announce
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.search import Scan
from pyfut.scoring.draws import Draws

MOST_PERMUTED_PAIR_SUBJECTS = 200_000_000
MOST_UNTAGGED_PAIR_SUBJECTS = 5_000_000_000
# The shares of the error rate for pairs with one factor that has an effect of its own, and with two.
_ANCHORED_SHARES = np.array([0.3, 0.2])
# A set gets its share only if it is so much smaller than the whole that its pairs gain clearly.
_SMALLER = 10
_REMEDIES = (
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
        """Says how long the scan will take. Until the loci are known, any markers stand for a screen's."""
        whole = Space.of(cohort.factors, options.candidates)
        markers = np.flatnonzero(whole.usable)[: whole.screened_size(options.screen)]
        if (
            not whole.screened_size(options.screen)
            and count_pairs(whole)[0] * whole.n_subjects > MOST_UNTAGGED_PAIR_SUBJECTS
        ):
            markers = tags(cohort.factors)
        plan = cls(cohort, whole, markers, options)
        sized = replace(whole, usable=plan._is_scanned)
        work = sized.work(2, 1) * (1 + options.permutations if plan.permutes else 1)
        announce(options, counted(count_pairs(sized)[0], "pair"), work, _REMEDIES)
        return plan

    def given(self, loci: Loci) -> "Plan":
        """With the best markers if there is a screen, and otherwise with the loci among the tags."""
        if size := self.whole.screened_size(self.options.screen):
            usable = np.flatnonzero(self.whole.usable)
            return replace(
                self, markers=np.sort(usable[best_few(loci.strengths[usable].astype(np.float32), size)])
            )
        return replace(self, markers=np.union1d(self.markers, loci.listed))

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
    def _narrowed(self) -> tuple[Space, np.ndarray]:
        return (
            (self.whole, np.arange(len(self.cohort.factors)))
            if self.is_whole
            else self.whole.narrowed(self.markers)
        )

    @property
    def space(self) -> Space:
        return self._narrowed[0]

    def scan(self, draws: Draws) -> Scan:
        factors = self.cohort.factors
        return Scan(
            *self._narrowed, draws, damping(draws.observed), factors.panel.counts, Linkage.of(factors)
        )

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

    def counts(self, anchors: np.ndarray) -> "PairCounts":
        """`anchors` are the factors with an effect of their own."""
        n_pairs, n_exposed = count_pairs(self.space)
        n_markers, linkage = (
            int(self._is_scanned.sum()),
            Multiplicity(self.cohort.factors, np.flatnonzero(self._is_scanned)),
        )
        one = linkage.shares(1, n_markers * max(len(anchors), len(self.whole.candidates), 1))[[0, 1, 1]]
        two = one if self.whole.candidates else linkage.shares(2, n_pairs)[[0, 1, 1]]
        sizes = np.array(
            [
                two * (n_pairs - n_exposed) + one * n_exposed,
                one * len(anchors) * n_markers,
                np.full(3, comb(len(anchors), 2)),
            ]
        )
        shares = np.where((sizes[1:, 0] > 0) & (_SMALLER * sizes[1:, 0] <= sizes[0, 0]), _ANCHORED_SHARES, 0)
        shares = np.append(1 - shares.sum(), shares)[:, None]
        by_anchors = np.where(shares > 0, np.log(np.maximum(sizes, 1) / np.maximum(shares, 1e-9)), np.inf)
        return PairCounts(anchors, np.minimum.accumulate(by_anchors), np.log(np.maximum(one * n_exposed, 1)))


class PairCounts(NamedTuple):
    """Logarithms of effective numbers of tests, for each of a pair's three tests.

    Attributes:
        by_anchors: Over the set's share of the error rate, for a pair with no, one and two of the `anchors`.
        exposed: Of the gene-environment pairs as a set of their own.
    """

    anchors: np.ndarray
    by_anchors: np.ndarray
    exposed: np.ndarray

    def of(self, pairs: np.ndarray) -> np.ndarray:
        return self.by_anchors[np.isin(pairs, self.anchors).sum(axis=1)]


def count_pairs(space: Space) -> tuple[int, int]:
    """The pairs that hold a marker, and those of them that hold an exposure."""
    n_exposures = len(space.environment)
    n_markers = space.n_factors - n_exposures
    named_markers = sum(number < len(space.usable) for number in space.candidates)
    other_markers = n_markers - named_markers if space.candidates else 0
    other_exposures = n_exposures - (len(space.candidates) - named_markers) if space.candidates else 0
    gene_environment = n_markers * n_exposures - other_markers * other_exposures
    return comb(n_markers, 2) - comb(other_markers, 2) + gene_environment, gene_environment
