"""The pass over all pairs: a shortlist for the exact tests, and the statistics that are permuted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from pyfut.execution import Runner
from pyfut.execution.progress import Forecast
from pyfut.inference.linkage import Linkage
from pyfut.inference.single_markers import best_few, chi_squares, genotype_sums
from pyfut.methods.combinations import Space, part_of
from pyfut.methods.scan.kernels import (
    CARRIERS,
    FACTORS,
    INTERACTION,
    JOINT,
    R_SQUARED,
    Context,
    Maxima,
    screen_by_draw,
    screen_by_marker,
    settle,
)
from pyfut.methods.scan.statistics import PairTable
from pyfut.methods.sweeping import Sweeping, in_pieces
from pyfut.scoring.draws import Draws
from pyfut.study import blocks
from pyfut.tables.packing import CountedScores
from pyfut.tables.partitions import Folds, Job
from pyfut.tables.queue import Queue, for_lanes
from pyfut.tables.rounding import Blocks, Rounded

MOST_MAIN_EFFECTS = 4
LINKED = FACTORS + 2
# How many pairs pass each floor by chance, and how many of each kind the shortlist keeps.
_BY_CHANCE = 5_000
_KEPT_INTERACTIONS = 200_000
_KEPT_OTHERS = 1_000
# Another coding must beat the additive one by AIC's price for a parameter; the heterozygote's by more.
_HANDICAPS = np.array([[0], [2], [2], [3]])
# Blocks of this size over the root of the subjects keep the rounded scores within 0.2 of the true ones.
_ROUNDING = 48_000
# About so many numbers are held for each marker of a draw.
_SINGLES_CELLS = 12
_SCREEN_DF = np.array([8, 1, 4])


@dataclass(frozen=True, eq=False)
class Scan:
    """What every permutation shares."""

    space: Space
    draws: Draws
    damping: float
    counts: np.ndarray
    linkage: Linkage

    def jobs(self, n_draws: int = 1) -> Iterator[tuple[int, Job]]:
        """Each ends in a marker. Pairs of two exposures are no question of genetics and are left out."""
        return ((work, job) for work, job in self.space.jobs(2, 1, n_draws) if job.stop)

    @cached_property
    def rest(self) -> list["Scan"]:
        """The scan of what `jobs` lack, if anything: the candidate markers with the other exposures."""
        space, numbers = self.space, np.arange(len(self.space.numbers))
        named, named_exposures = np.split(np.isin(numbers, space.candidates), [len(space.usable)])
        others = tuple(numbers[len(named) :][~named_exposures].tolist())
        return (
            [replace(self, space=replace(space, usable=named, candidates=others))]
            if others and named.any()
            else []
        )

    @cached_property
    def sweeping(self) -> Sweeping:
        n_subjects = self.space.n_subjects
        largest = int(np.clip(_ROUNDING / n_subjects**0.5, 128, 1_024))
        return Sweeping(
            self.space, 2, Blocks.of(Folds.single(n_subjects), largest, rows_each=1 + self.n_components)
        )

    @cached_property
    def rounded(self) -> Rounded:
        return Rounded.of(self.draws.observed[None], self.sweeping.blocks)

    def table(self) -> PairTable:
        return PairTable.allocate(self.space.most_cells(1), self.space.n_subjects, self.damping)

    @property
    def n_components(self) -> int:
        return len(np.atleast_2d(self.draws.observed))

    def list_pairs(self, job: Job, queue: Queue, make_room: Callable[[], None]) -> None:
        _sweep(self, [job], self.rounded, queue, make_room)

    def best_pairs(self, scores: np.ndarray, part: slice) -> np.ndarray:
        return _best_pairs(self, scores, part)


def _sweep(
    scan: Scan, jobs: Iterable[Job], rounded: Rounded, queue: Queue, make_room: Callable[[], None]
) -> None:
    context = Context(scan.table(), for_lanes(1 / rounded.scales, np.float32), len(scan.space.usable))
    if scan.sweeping.is_by_draw(len(rounded.values)):
        kernel, kinds = screen_by_draw, [rounded.values]
    else:
        kernel, kinds = screen_by_marker, [rounded.values, np.ones_like(rounded.values)]
    scan.sweeping.run(jobs, kinds, kernel, context, queue, make_room)


def pairs_of(rows: np.ndarray) -> np.ndarray:
    return rows[:, FACTORS:LINKED].astype(np.int64)


def first_of_each(pairs: np.ndarray) -> np.ndarray:
    """The row at which each distinct pair first stands, in the order of the pairs."""
    return np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_index=True)[1]


def shortlist(
    scan: Scan, runner: Runner, stage: str, floor: float, forecast: Forecast | None = None
) -> np.ndarray:
    """Rows of the kernel's columns and then LINKED, for the pairs that lead in any statistic.

    All whose interaction statistic reaches `floor` are among them.
    """
    from scipy.special import chdtri

    share = _BY_CHANCE / max(scan.space.count(2), 1)
    floors = (
        chdtri(_SCREEN_DF * scan.n_components, share / np.array([1, 4, 1]))
        if share < 1
        else np.full(3, -np.inf)
    )
    floors[INTERACTION] = min(floors[INTERACTION], floor)
    chunks = ((work, (job, floors)) for work, job in scan.jobs())
    combine = partial(_leading, scan.linkage.n_markers)
    rows = runner.reduce(
        stage, listed_in_job, scan, chunks, scan.space.work(2, 1), combine, forecast=forecast
    )
    more = [listed_in_job(rest, job, floors) for rest in scan.rest for _, job in rest.jobs()]
    return combine([rows, *more]) if more else rows


def listed_in_job(scan: Scan, job: Job, floors: np.ndarray) -> np.ndarray:
    """The pairs whose joint, carriers' or interaction statistic reaches its floor."""
    queue, parts = scan.sweeping.queue(1, FACTORS), []
    queue.to_beat[: len(floors)] = floors[:, None]

    def empty() -> None:
        [size], queue.sizes[:] = queue.sizes.tolist(), 0
        parts.append(
            np.hstack([queue.bounds[0, :size], np.sort(scan.space.numbers[queue.combinations[0, :size]])])
        )

    scan.list_pairs(job, queue, empty)
    found = np.vstack(parts)
    return np.column_stack([found, scan.linkage.linked(pairs_of(found), found[:, R_SQUARED])])


def interaction_sets(rows: np.ndarray, n_markers: int) -> list[np.ndarray]:
    """The rows of the unlinked gene-gene pairs, the gene-environment pairs and the linked pairs."""
    linked, exposed = rows[:, LINKED] > 0, rows[:, LINKED - 1] >= n_markers
    return [np.flatnonzero(among) for among in (~linked & ~exposed, exposed, linked)]


def _leading(n_markers: int, parts: list[np.ndarray]) -> np.ndarray:
    rows = np.concatenate([np.empty((0, LINKED + 1)), *parts])
    rows = rows[first_of_each(pairs_of(rows))]
    kept = [best_few(rows[:, column], _KEPT_OTHERS) for column in (JOINT, CARRIERS)]
    kept += [
        among[best_few(rows[among, INTERACTION], _KEPT_INTERACTIONS)]
        for among in interaction_sets(rows, n_markers)
    ]
    return rows[np.unique(np.concatenate(kept))]


def _best_singles(scan: Scan, scores: np.ndarray) -> np.ndarray:
    usable = scan.space.usable
    sums = genotype_sums(scan.space.tiles, CountedScores.of(scores.reshape(-1, scores.shape[-1])))
    singles = chi_squares(
        scan.counts[:, scan.space.numbers[: len(usable)]], sums[..., : len(usable)], scan.damping
    )
    singles = singles.reshape(len(scores), -1, *singles.shape[1:]).sum(axis=1) - _HANDICAPS
    return np.cumsum(
        np.sort(singles.max(axis=1)[:, usable], axis=1)[:, : -MOST_MAIN_EFFECTS - 1 : -1], axis=1
    )


def _best_pairs(scan: Scan, scores: np.ndarray, part: slice) -> np.ndarray:
    jobs = part_of(scan.jobs(len(scores)), part)
    space, rounded, queue = (
        scan.space,
        Rounded.of(scores, scan.sweeping.blocks),
        scan.sweeping.queue(len(scores), 2),
    )
    maxima = Maxima(
        np.require(scores, requirements=["C", "W"]),
        rounded.distance / rounded.scales,
        found=np.zeros((len(scores), 2)),
        cell_of=np.empty(space.n_subjects, np.uint32),
        sums=np.empty((space.most_cells(2), 2)),
    )
    settle_some = in_pieces(
        partial(settle, space.factors(), scan.table(), maxima, queue.to_beat), space.n_subjects
    )
    thin = partial(queue.thin, settle_some, np.ones(2, np.int64))
    _sweep(scan, jobs, rounded, queue, partial(thin, is_last=False))
    thin(is_last=True)
    return maxima.found


def statistics(scan: Scan, scores: np.ndarray, part: slice = slice(None)) -> np.ndarray:
    """For each row of scores: the sums of the best 1 to 4 markers, the best joint and the best carriers.

    The last two are of a `part` of the jobs, and only the first part has the others.
    """
    pairs = np.max([one.best_pairs(scores, part) for one in (scan, *scan.rest)], axis=0)
    if part.start:
        n_singles = min(MOST_MAIN_EFFECTS, int(scan.space.usable.sum()))
        return np.pad(pairs, ((0, 0), (n_singles, 0)), constant_values=-np.inf)
    singles = [
        _best_singles(scan, scores[some])
        for some in blocks(len(scores), _SINGLES_CELLS * len(scan.space.usable))
    ]
    return np.hstack([np.vstack(singles), pairs])


def permuted_statistics(scan: Scan, start: int, stop: int, part: slice = slice(None)) -> np.ndarray:
    return statistics(scan, scan.draws.rows(start, stop), part)
