"""The pass over all pairs: a shortlist for the exact tests, and the statistics that are permuted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from pyfut.execution import Runner, check_cancelled
from pyfut.execution.progress import Forecast
from pyfut.inference.linkage import Linkage
from pyfut.inference.single_markers import best_few, chi_squares, genotype_sums
from pyfut.methods.combinations import Job, Space
from pyfut.methods.scan.kernels import CARRIERS, FACTORS, INTERACTION, JOINT, R_SQUARED, scan_job
from pyfut.scoring.draws import Draws
from pyfut.tables.lanes import WIDTH
from pyfut.tables.packing import CountedScores
from pyfut.tables.partitions import Folds, Partitions

MOST_MAIN_EFFECTS = 4
LINKED = FACTORS + 2
# How many pairs pass each floor by chance, and how many of each kind the shortlist keeps.
_BY_CHANCE = 5_000
_KEPT_INTERACTIONS = 200_000
_KEPT_OTHERS = 1_000
# Another coding must beat the additive one by AIC's price for a parameter; the heterozygote's by more.
_HANDICAPS = np.array([[0], [2], [2], [3]])
_SCREEN_DF = np.array([8, 1, 4])


@dataclass(frozen=True, eq=False)
class Scan:
    """What every permutation shares. `numbers` maps the space's factors to the cohort's."""

    space: Space
    numbers: np.ndarray
    draws: Draws
    damping: float
    counts: np.ndarray
    linkage: Linkage

    def jobs(self) -> Iterator[tuple[int, Job]]:
        """Pairs of two exposures are no question of genetics and are left out."""
        return ((work, job) for work, job in self.space.jobs(2, 1) if job.stop)


def _run(
    scan: Scan, job: Job, counted: CountedScores, maxima: np.ndarray, floors: np.ndarray | None
) -> np.ndarray:
    check_cancelled()
    space, everyone = scan.space, Folds.single(scan.space.n_subjects)
    partitions = Partitions.allocate(len(job.first), space.most_cells(1), everyone)
    found = np.empty((0 if floors is None else len(job.first) * (job.stop - job.start) * WIDTH, LINKED))
    floors, lanes = np.zeros(3) if floors is None else floors, np.empty((FACTORS, WIDTH), np.float32)
    n_found = scan_job(
        space.factors(),
        job,
        everyone,
        counted,
        np.empty(space.n_subjects, np.int32),
        scan.damping,
        partitions,
        maxima,
        floors,
        lanes,
        found,
    )
    space.tiles.release()
    return found[:n_found]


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
    floors = chdtri(_SCREEN_DF, share / np.array([1, 4, 1])) if share < 1 else np.full(3, -np.inf)
    floors[INTERACTION] = min(floors[INTERACTION], floor)
    chunks = ((work, (job, floors)) for work, job in scan.jobs())
    combine = partial(_leading, scan.linkage.n_markers)
    return runner.reduce(
        stage, listed_in_job, scan, chunks, scan.space.work(2, 1), combine, forecast=forecast
    )


def listed_in_job(scan: Scan, job: Job, floors: np.ndarray) -> np.ndarray:
    found = _run(scan, job, CountedScores.of(scan.draws.observed[None]), np.zeros((1, 2)), floors)
    found[:, FACTORS:LINKED] = pairs = scan.numbers[pairs_of(found)]
    return np.column_stack([found, scan.linkage.linked(pairs, found[:, R_SQUARED])])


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


def statistics(scan: Scan, scores: np.ndarray) -> np.ndarray:
    """For each row of scores: the sums of the best 1 to 4 markers, the best joint and the best carriers."""
    tiles, usable = scan.space.tiles, scan.space.usable
    counted = CountedScores.of(scores)
    sums = genotype_sums(tiles, counted)[..., : len(usable)]
    singles = (chi_squares(scan.counts[:, scan.numbers[: len(usable)]], sums, scan.damping) - _HANDICAPS).max(
        axis=1
    )
    best = np.sort(singles[:, usable], axis=1)[:, : -MOST_MAIN_EFFECTS - 1 : -1]
    maxima = np.zeros((len(scores), 2))
    for _, job in scan.jobs():
        _run(scan, job, counted, maxima, None)
    return np.hstack([np.cumsum(best, axis=1), maxima])


def permuted_statistics(scan: Scan, start: int, stop: int) -> np.ndarray:
    return statistics(scan, scan.draws.rows(start, stop))
