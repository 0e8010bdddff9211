"""The combinations of an exhaustive search: how many, how long they take, and in which jobs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from math import comb, prod
from typing import Any

import numpy as np

from pyfut.cohort.factors import Factors
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import LEVELS, MOST_SPARSE_CELLS, FactorLevels, Job
from pyfut.tables.tiles import Tiles, lane_bits, tiles_for

_MOST_PREFIXES = 64
_PREFIX_SUBJECTS = 4_000_000
_JOB_WORK = 400_000_000
_DRAWS_PER_VISIT = 2
# A job's work is counted in visits to a subject, and one cell of one fold costs about this many.
_CELL_WORK = 25
_WORTH_SORTING, _MOST_SORTED_BYTES = 20, 250_000_000
_VISITS_PER_SECOND = 2e9


@dataclass(frozen=True, eq=False)
class Space:
    """The factors to combine. Each combination holds all of `forced` and at least one of any `candidates`.

    Attributes:
        numbers: Each factor's number in the cohort.
        visited: By marker, the subjects who lack its commonest genotype.
    """

    tiles: Tiles
    usable: np.ndarray
    environment: np.ndarray
    environment_levels: np.ndarray
    numbers: np.ndarray
    visited: np.ndarray
    forced: tuple[int, ...] = ()
    candidates: tuple[int, ...] = ()

    @classmethod
    def of(cls, factors: Factors, candidates: Any = None, always: Sequence[int] = ()) -> "Space":
        some, (environment, codes, _) = factors.numbers(candidates, "candidates"), factors.exposures
        levels = np.array([len(factor.labels) for factor in environment], np.int64)
        anchors = () if set(always) & set(some) else tuple(some)
        panel, numbers = factors.panel, np.arange(len(factors))
        visited = factors.n_subjects - panel.counts.max(axis=0)
        return cls(panel.tiles, panel.usable, codes, levels, numbers, visited, tuple(always), anchors)

    def factors(self) -> FactorLevels:
        lanes = lane_bits(self.usable)
        return FactorLevels(
            self.tiles.words, lanes, len(self.usable), self.environment, self.environment_levels
        )

    @property
    def n_subjects(self) -> int:
        return self.tiles.shape[1]

    def screened_size(self, screen: int | None) -> int | None:
        """`screen`, unless it would keep every marker."""
        return screen if screen and screen < self.usable.sum() else None

    @property
    def n_factors(self) -> int:
        return int(np.count_nonzero(self.usable)) + len(self.environment)

    def narrowed(self, markers: np.ndarray) -> "Space":
        """Of some markers, the named ones and the environment. The rarest come first, to be the prefixes."""
        named = [number for number in (*self.forced, *self.candidates) if number < len(self.usable)]
        markers = np.union1d(markers, named).astype(np.int64)
        markers = markers[np.argsort(self.visited[markers], kind="stable")]
        kept = np.concatenate([markers, len(self.usable) + np.arange(len(self.environment))])
        places = np.empty(len(self.numbers), np.int64)
        places[kept] = np.arange(len(kept))
        return replace(
            self,
            tiles=self.tiles.take(markers),
            usable=np.ones(len(markers), bool),
            numbers=self.numbers[kept],
            visited=self.visited[markers],
            forced=tuple(places[list(self.forced)].tolist()),
            candidates=tuple(places[list(self.candidates)].tolist()),
        )

    def rarest_first(self, order: int) -> "Space":
        """If a search up to this order repays the copy. `memory` may change on resuming, so has no say."""
        repays = self.count(order) > _WORTH_SORTING * len(self.usable)
        is_small = self.tiles.words.nbytes <= _MOST_SORTED_BYTES
        return self.narrowed(np.flatnonzero(self.usable)) if repays and is_small else self

    def count(self, order: int) -> int:
        free, pool = order - len(self.forced), self.n_factors - len(self.forced)
        if free < 0:
            return 0
        return comb(pool, free) - (comb(pool - len(self.candidates), free) if self.candidates else 0)

    def most_cells(self, n_factors: int) -> int:
        """The most cells that any combination of this size can have, whether or not they are empty."""
        return prod(
            sorted([*self.environment_levels.tolist(), *[LEVELS] * n_factors], reverse=True)[:n_factors]
        )

    def tile_work(self, order: int, n_folds: int) -> int:
        return self.n_subjects + _CELL_WORK * (n_folds + 1) * min(self.most_cells(order - 1), self.n_subjects)

    def work(self, order: int, n_folds: int) -> int:
        """Visits to a subject, for one pass over the combinations of an order."""
        prefixes = min(self.count(order), comb(self.n_factors, order - 1))
        return (self.count(order) // WIDTH + prefixes) * self.tile_work(order, n_folds)

    def _prefixes(self, order: int) -> Iterator[tuple[tuple[int, ...], int]]:
        """The environment comes first in the pool, so that a marker ends every combination that has one."""
        n_markers = len(self.usable)
        pool = [*range(n_markers, n_markers + len(self.environment)), *np.flatnonzero(self.usable).tolist()]
        taken = set(self.forced)
        anchors: list[tuple[int, ...]] = [(number,) for number in self.candidates]
        for anchor in anchors or [()]:
            fixed, taken = self.forced + anchor, taken | set(anchor)
            free = order - len(fixed)
            if free < 0:
                return
            rest = [number for number in pool if number not in taken] if free > 1 else []
            exposures = [number for number in pool[: len(self.environment)] if number not in taken]
            yield from ((fixed + head, -1) for head in combinations(exposures, free))
            for head in combinations(rest[:-1], free - 1) if free else ():
                yield fixed + head, head[-1] + 1 if head and head[-1] < n_markers else 0

    def prefixes_per_job(self, order: int, n_folds: int) -> int:
        return max(
            1, min(_MOST_PREFIXES, self.count(order), _PREFIX_SUBJECTS // self.tile_work(order, n_folds))
        )

    def occupied_cells(self, n_factors: int) -> int:
        """The most cells that `assign_cells` gives."""
        return min(self.most_cells(n_factors), max(self.n_subjects, MOST_SPARSE_CELLS))

    def room_to_renumber(self, order: int) -> np.ndarray:
        """What `assign_cells` needs for combinations up to this order."""
        return np.empty(self.occupied_cells(order - 1) * self.most_cells(1), np.uint32)

    def jobs(self, order: int, n_folds: int, n_draws: int = 1) -> Iterator[tuple[int, Job]]:
        """Jobs of a bounded size, each with its work. A combination of two candidates may come up twice."""
        n_tiles, tile_work = tiles_for(len(self.usable)), self.tile_work(order, n_folds)
        prefixes, size = self._prefixes(order), self.prefixes_per_job(order, n_folds)
        while batch := list(islice(prefixes, size)):
            if whole := [prefix for prefix, first in batch if first < 0]:
                yield len(whole) * tile_work, Job(np.array(whole, np.int64), np.full(len(whole), -1), 0, 0)
            first = np.array([first for _, first in batch if first >= 0], np.int64)
            heads = np.array([prefix for prefix, first in batch if first >= 0], np.int64).reshape(
                len(first), order - 1
            )
            span = _JOB_WORK // (tile_work * max(1, len(first)) * -(-n_draws // _DRAWS_PER_VISIT))
            span = max(1, min(self.tiles.block_size, span) // 2 * 2)
            for start in range(first.min(initial=n_tiles * WIDTH) // WIDTH, n_tiles, span):
                stop = min(start + span, n_tiles)
                work = np.clip(stop - first // WIDTH, 0, stop - start).sum() * tile_work
                yield int(work), Job(heads, first, start, stop)


def part_of(jobs: Iterable[tuple[int, Job]], part: slice) -> Iterator[Job]:
    """Of `part.step` parts, that numbered `part.start`. Each job goes to the one with least work so far."""
    loads = [0] * (part.step or 1)
    for work, job in jobs:
        loads[lightest := loads.index(min(loads))] += work
        if lightest == (part.start or 0):
            yield job


def rough_seconds(work: float) -> float:
    """On one core; good enough to refuse a search that would not finish."""
    return min(work, 10**290) / _VISITS_PER_SECOND
