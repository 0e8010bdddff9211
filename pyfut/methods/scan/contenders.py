"""Which of the screen's candidates get an exact test."""

from math import log

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import Cohort
from pyfut.inference.linkage import leaders
from pyfut.inference.tested_pairs import TestedPairs
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.plan import PairCounts
from pyfut.methods.scan.screen import ALL_PAIRS_TESTED, Shortlist
from pyfut.scoring.regression import Regression

_TESTED_PER_CLUMP = 12
_FIRST_CLUMPS, _LINKED_CLUMPS = 100, 30
# No pair of a clump is taken to have more than this many times the evidence of the one that led its screen.
_BEYOND_LEADER = 1.4


class Contenders:
    """The linked or the unlinked pairs of a shortlist. `tested` grows as weaker ones are asked for."""

    def __init__(
        self,
        cohort: Cohort,
        scales: list[Regression],
        shortlist: Shortlist,
        counts: PairCounts,
        linked: bool,
        options: ScanOptions,
    ) -> None:
        self._pairs, log_p = (values[shortlist.linked == linked] for values in shortlist[:2])
        self._log_tests, self._linked, self._options = counts.of(self._pairs), linked, options
        self._promise, self._place = log_p + self._log_tests[:, 0], np.full(len(log_p), -1)
        self.tested = TestedPairs.of(cohort, scales, self._pairs[:0], self._log_tests[:0], 1)
        if len(shortlist.pairs) <= ALL_PAIRS_TESTED:
            self._test(np.arange(len(log_p)))

    @property
    def are_all_tested(self) -> bool:
        return bool((self._place >= 0).all())

    def _test(self, rows: np.ndarray) -> TestedPairs:
        new, tested = rows[self._place[rows] < 0], self.tested
        self._place[new] = len(tested.pairs) + np.arange(len(new))
        self.tested += TestedPairs.of(
            tested.cohort, tested.scales, self._pairs[new], self._log_tests[new], self._options.threads
        )
        return self.tested.take(self._place[rows])

    def test_down_to(self, depth: float) -> None:
        """Those of which chance would give no more than `depth`, and enough others to fill a list.

        The leaders of the clumps come first, for as long as they keep the screen's promise. Where a few
        subjects hold all that is left of the trait, it promises far too much.
        """
        if self.are_all_tested:
            return
        factors, top = self.tested.cohort.factors, self._options.top
        n_unscreened, n_promising = np.searchsorted(self._promise, [-np.inf, log(depth)], "right")
        pairs = self._pairs[: max(n_promising, 40 * top)]
        n_clumps = top + _LINKED_CLUMPS if self._linked else 2 * top + n_unscreened + _FIRST_CLUMPS
        while True:
            leader_of = leaders(factors, pairs, n_clumps)
            heads = np.unique(leader_of[leader_of >= 0])
            heads = heads[: np.searchsorted(heads, n_promising) + 2 * top]
            found = self._test(heads)
            is_kept = found.log_adjusted.min(axis=0) <= log(depth)
            if self._linked or len(heads) < n_clumps or not is_kept[-_FIRST_CLUMPS // 2 :].any():
                break
            n_clumps += n_clumps // 2
        if not self._linked:
            reach = (found.log_adjusted + (_BEYOND_LEADER - 1) * found.log_p).min(axis=0)
            rows = np.flatnonzero(np.isin(leader_of[:n_promising], heads[reach <= log(depth)]))
            self._test(rows[pd.Series(rows).groupby(leader_of[rows]).cumcount() < _TESTED_PER_CLUMP])
        self._test(np.flatnonzero(~factors.is_marker(self._pairs[:, 1]))[: 2 * top])
