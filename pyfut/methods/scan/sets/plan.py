"""Which pairs of sets a scan covers, and which of them lie together."""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.errors import InputError, LimitError, counted, listing
from pyfut.execution.progress import Forecast
from pyfut.inference.linkage import NEAR_BASE_PAIRS, NEAR_CENTIMORGANS, Linkage
from pyfut.inference.set_sides import distinct_markers
from pyfut.methods.scan.options import ScanOptions
from pyfut.notices import Note

_PRODUCTS_PER_SECOND = 1e10
_REMEDIES = "Give fewer or smaller `sets`, or `candidates` (the sets that hold them against the rest)"
_POSTS_PER_REACH = 25
_MOST_MARKERS = 5_000


@dataclass(frozen=True, eq=False)
class SetPlan:
    """The sides are sets and exposures. Each of the first `n_leading` is paired with all that follow it."""

    cohort: Cohort
    names: list[str]
    members: list[np.ndarray]
    n_leading: int
    empty: list[str]

    @classmethod
    def of(cls, cohort: Cohort, sets: dict[str, np.ndarray], options: ScanOptions) -> "SetPlan":
        """Refuses one that would not finish."""
        factors, panel = cohort.factors, cohort.factors.panel
        usable = {name: distinct_markers(panel, rows) for name, rows in sets.items()}
        for name, rows in usable.items():
            if len(rows) > _MOST_MARKERS:
                raise LimitError(
                    f"The set {name!r} has {len(rows):,} markers, and the limit is {_MOST_MARKERS:,}. "
                    "Divide it in `sets`, or thin the `markers`."
                )
        sides = [(name, rows) for name, rows in usable.items() if len(rows)]
        sides += [(factors.name(number), np.array([number])) for number in range(len(panel), len(factors))]
        candidates = factors.numbers(options.candidates, "candidates")
        first_copy = np.append(panel.first_copy, np.arange(len(panel), len(factors)))
        is_candidate = np.isin(first_copy, candidates) | (not candidates)
        leads = np.array([is_candidate[rows].any() for _, rows in sides], bool)
        sides = [sides[place] for place in np.argsort(~leads, kind="stable")]
        empty = [name for name, rows in usable.items() if not len(rows)]
        plan = cls(cohort, [name for name, _ in sides], [rows for _, rows in sides], int(leads.sum()), empty)
        if not plan.n_pairs:
            raise InputError(
                f"`sets` leaves no pair to test: {counted(len(usable) - len(empty), 'set')} with usable "
                "markers. Give two sets, or one and an `environment`; any `candidates` must be in one."
            )
        sizes = np.array(list(map(len, plan.members)), float)
        products = (sizes * np.cumsum(sizes[::-1])[::-1])[: plan.n_leading].sum() * factors.n_subjects
        plan.forecast.refuse_beyond(products / _PRODUCTS_PER_SECOND, options.max_hours)
        return plan

    @cached_property
    def is_exposure(self) -> np.ndarray:
        return np.array([not self.cohort.factors.is_marker(rows[0]) for rows in self.members], bool)

    @cached_property
    def n_pairs(self) -> int:
        """Those that hold a set, and whose sets share no marker."""
        every, exposed = (
            comb(int(among.sum()), 2) - comb(int(among[self.n_leading :].sum()), 2)
            for among in (np.ones(len(self.names), bool), self.is_exposure)
        )
        return every - exposed - self._overlaps.nnz

    @property
    def forecast(self) -> Forecast:
        return Forecast(f"{counted(self.n_pairs, 'pair')} of sets", _REMEDIES)

    @cached_property
    def _overlaps(self) -> Any:
        from scipy.sparse import csr_array, triu

        numbers = np.concatenate([np.empty(0, int), *self.members])
        starts, shape = np.cumsum([0, *map(len, self.members)]), (len(self.names), len(self.cohort.factors))
        holds = csr_array((np.ones(len(numbers)), numbers, starts), shape)
        return triu(holds[: self.n_leading] @ holds.T, 1, "csr")

    def is_paired(self, first: int, others: np.ndarray) -> np.ndarray:
        is_apart = ~np.isin(others, self._overlaps[[first]].indices)
        return is_apart & (others > first) & ~(self.is_exposure[others] & self.is_exposure[first])

    @cached_property
    def _posts(self) -> list[np.ndarray]:
        """For each side, a factor in each short stretch of the map that it touches."""
        linkage = Linkage.of(self.cohort.factors)
        positions = linkage.base_pairs / NEAR_BASE_PAIRS, linkage.centimorgans / NEAR_CENTIMORGANS
        stretches = np.nan_to_num(
            np.floor(_POSTS_PER_REACH * np.column_stack([linkage.chromosomes, *positions]))
        )
        return [rows[np.unique(stretches[rows], axis=0, return_index=True)[1]] for rows in self.members]

    def are_near(self, first: int, others: np.ndarray) -> np.ndarray:
        """Whether the map links any marker of one set to any of each other."""
        posts = [self._posts[other] for other in others]
        pairs = np.stack(np.broadcast_arrays(self._posts[first], np.concatenate(posts)[:, None]), axis=-1)
        is_near = Linkage.of(self.cohort.factors).linked(pairs.reshape(-1, 2), np.zeros(1))
        starts = np.cumsum([0, *map(len, posts[:-1])])
        return np.logical_or.reduceat(is_near.reshape(pairs.shape[:2]).any(axis=1), starts)

    def notes(self) -> list[Note]:
        notes = []
        if self.empty:
            text = f"{counted(len(self.empty), 'set')} left out for having no usable marker"
            notes.append(Note(f"{text}: {listing(self.empty, 3)}.", "empty-sets"))
        if self._overlaps.nnz:
            pairs = [
                f"{self.names[one]} x {self.names[other]}" for one, other in np.c_[self._overlaps.nonzero()]
            ]
            text = f"{counted(len(pairs), 'pair')} of sets not tested for sharing markers"
            notes.append(Note(f"{text}: {listing(pairs, 3)}.", "overlapping-sets"))
        return notes
