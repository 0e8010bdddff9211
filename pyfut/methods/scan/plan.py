"""Which pairs a scan covers, and whether it can afford to permute them."""

from dataclasses import dataclass
from math import comb

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.errors import counted
from pyfut.inference.linkage import Linkage
from pyfut.inference.single_markers import best_few, damping
from pyfut.methods.combinations import Space, announce
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.search import Scan

MOST_PERMUTED_PAIR_SUBJECTS = 200_000_000
_REMEDIES = (
    "Narrow it with `markers`, `screen` (the best markers only) or `candidates` (some factors against "
    "the rest)"
)


@dataclass(frozen=True, eq=False)
class Plan:
    """`whole` is the space before any screen, and `strengths` are the markers' statistics on their own."""

    scan: Scan
    whole: Space
    strengths: np.ndarray

    @property
    def work(self) -> int:
        space = self.scan.space
        return space.work(2, 1) + len(space.tiles) * space.n_subjects

    def permutes(self, inference: str, absorbs_markers: bool = False) -> bool:
        """Scores whose kinship absorbs the markers would lose power."""
        size = max(count_pairs(self.whole)[0], len(self.whole.usable)) * self.whole.n_subjects
        is_quick = self.scan.space is self.whole and size <= MOST_PERMUTED_PAIR_SUBJECTS
        return inference == "permutation" or (inference == "auto" and is_quick and not absorbs_markers)


def plan_scan(cohort: Cohort, strengths: np.ndarray, options: ScanOptions) -> Plan:
    factors, draws = cohort.factors, cohort.null.draws.standardised()
    extra = damping(draws.observed)
    whole = Space.of(factors, options.candidates)
    space, numbers = whole, np.arange(len(factors))
    if size := whole.screened_size(options.screen):
        usable = np.flatnonzero(whole.usable)
        space, numbers = whole.narrowed(usable[best_few(strengths[usable].astype(np.float32), size)])
    plan = Plan(
        Scan(space, numbers, draws, extra, factors.panel.counts, Linkage.of(factors)), whole, strengths
    )
    n_scans = 1 + options.permutations if plan.permutes(options.inference) else 1
    announce(options, counted(count_pairs(space)[0], "pair"), plan.work * n_scans, _REMEDIES)
    return plan


def count_pairs(space: Space) -> tuple[int, int]:
    """The pairs that hold a marker, and those of them that hold an exposure."""
    n_exposures = len(space.environment)
    n_markers = space.n_factors - n_exposures
    named_markers = sum(number < len(space.usable) for number in space.candidates)
    other_markers = n_markers - named_markers if space.candidates else 0
    other_exposures = n_exposures - (len(space.candidates) - named_markers) if space.candidates else 0
    gene_environment = n_markers * n_exposures - other_markers * other_exposures
    return comb(n_markers, 2) - comb(other_markers, 2) + gene_environment, gene_environment
