"""Which triples a scan covers, and how many tests they amount to. At most one factor is an exposure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np

from pyfut.errors import counted, listing
from pyfut.execution.progress import Forecast
from pyfut.inference.linkage import tags
from pyfut.inference.loci import Loci
from pyfut.methods.combinations import Space, rough_seconds
from pyfut.methods.scan.plan import MOST_UNTAGGED_PAIR_SUBJECTS, REMEDIES, Plan
from pyfut.notices import Note
from pyfut.tables.partitions import LEVELS, MOST_SPARSE_CELLS, Job

MOST_LEVELS = MOST_SPARSE_CELLS // LEVELS
# Scores and sizes are both summed, over the nine cells of a prefix.
_PASSES = 3


@dataclass(frozen=True, eq=False)
class TriplePlan:
    """The triples among the markers of `pairs`, which may be fewer than the scan of pairs takes."""

    pairs: Plan

    @classmethod
    def of(cls, pairs: Plan) -> "TriplePlan":
        """Refuses one that would not finish."""
        if pairs.is_whole and cls(pairs).n_triples * pairs.whole.n_subjects > MOST_UNTAGGED_PAIR_SUBJECTS:
            pairs = replace(pairs, markers=tags(pairs.cohort.factors))
        plan = cls(pairs)
        plan.forecast.refuse_beyond(_PASSES * rough_seconds(pairs.sized.work(3, 1)), pairs.options.max_hours)
        return plan

    def given(self, loci: Loci) -> "TriplePlan":
        return TriplePlan(self.pairs.given(loci))

    @property
    def forecast(self) -> Forecast:
        return Forecast(counted(self.n_triples, "triple"), REMEDIES)

    @cached_property
    def space(self) -> Space:
        return self.pairs.whole.narrowed(self.pairs.markers)

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """Of the triples of markers, and of those with an exposure."""
        space = self.pairs.sized
        fits = space.environment_levels <= MOST_LEVELS
        is_named = np.isin(np.arange(len(space.numbers)), space.candidates) | (not space.candidates)
        named_markers, named_exposures = np.split(is_named, [len(space.usable)])
        markers, others = int(space.usable.sum()), int((space.usable & ~named_markers).sum())
        exposed = comb(markers, 2) * int(fits.sum()) - comb(others, 2) * int((fits & ~named_exposures).sum())
        return comb(markers, 3) - comb(others, 3), exposed

    @property
    def n_triples(self) -> int:
        return sum(self._counts)

    def log_tests(self, loci: Loci) -> np.ndarray:
        """The effective number of triples, for each of a triple's tests. A candidate has no neighbours."""
        linkage = loci.multiplicity.among(np.flatnonzero(self.pairs.sized.usable))
        places = (2, 1) if self.pairs.whole.candidates else (3, 2)
        effective = [
            count * linkage.shares(free, self.n_triples) if count else np.zeros(2)
            for count, free in zip(self._counts, places, strict=True)
        ]
        return np.log(np.maximum(np.sum(effective, axis=0), 1))[[0, 1, 1, 1]]

    def jobs(self) -> Iterator[tuple[int, Job]]:
        space = self.space
        # A prefix may hold one exposure; one with too many levels counts as two.
        exposures = np.append(np.zeros(len(space.usable), int), 1 + (space.environment_levels > MOST_LEVELS))
        for work, job in space.jobs(3, 1):
            if job.stop and (is_kept := exposures[job.prefixes].sum(axis=1) < 2).any():
                yield work, job._replace(prefixes=job.prefixes[is_kept], first=job.first[is_kept])

    def notes(self) -> list[Note]:
        plan, notes = self.pairs, []
        if not plan.is_whole and not plan.options.screen:
            notes.append(Note(f"Triples were scanned among {len(plan.markers):,} tags.", "triple-tags"))
        exposures = plan.cohort.factors.exposures.factors
        if names := [repr(factor.name) for factor in exposures if len(factor.labels) > MOST_LEVELS]:
            text = f"No triple holds {listing(names)}, with more than {MOST_LEVELS} levels."
            notes.append(Note(text, "too-many-levels"))
        return notes
