"""The pass over all triples, which lists those worth an exact test."""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from pyfut.execution import Runner
from pyfut.inference.linkage import Linkage
from pyfut.inference.tails import log_p_values
from pyfut.inference.triple_tests import PAIRS_WITHIN
from pyfut.methods.combinations import Space
from pyfut.methods.scan.triples.kernels import CELLS, DF, PRODUCT, TripleContext, screen_triples
from pyfut.methods.scan.triples.plan import MOST_LEVELS, TriplePlan
from pyfut.methods.sweeping import Sweeping
from pyfut.tables.compiler import scratch
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import LEVELS, MOST_SPARSE_CELLS, Folds, Job
from pyfut.tables.queue import for_lanes
from pyfut.tables.rounding import Blocks, Rounded

# How many triples pass each floor by chance, and how many are kept.
_BY_CHANCE, _KEPT = 500, 20_000
_LOG_P, _COARSENESS = 3, 4
# A product's share of the error rate, over that of the cells.
_PRODUCT_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class TripleScreen:
    """What every job shares. A triple is listed if one of its statistics reaches the `level`."""

    space: Space
    scores: np.ndarray
    n_present: np.ndarray
    codings: np.ndarray
    level: float

    @classmethod
    def of(cls, plan: TriplePlan, scores: np.ndarray) -> "TripleScreen":
        space, factors = plan.space, plan.pairs.cohort.factors
        markers = space.numbers[: len(space.usable)]
        codings = np.zeros((3, MOST_LEVELS, len(space.numbers)))
        own = codings[:, :LEVELS, : len(markers)]
        own[:] = np.array([[0, 1, 2], [0, 1, 1], [0, 1, 0]])[..., None]
        own[1, 1] = factors.panel.frequencies(markers) <= 0.5
        own -= (own * factors.panel.counts[:, markers]).sum(axis=1, keepdims=True) / factors.n_subjects
        for place, (_, codes, values) in enumerate(zip(*factors.exposures, strict=True), len(markers)):
            standard = (values - values.mean()) / (values.std() or 1)
            means = (np.bincount(codes, standard) / np.maximum(np.bincount(codes), 1))[:MOST_LEVELS]
            codings[:, : len(means), place] = means
        n_present, level = factors.n_present(space.numbers), min(1.0, _BY_CHANCE / max(plan.n_triples, 1))
        return cls(space, scores, for_lanes(n_present, np.float32), for_lanes(codings, np.float32), level)

    @cached_property
    def sweeping(self) -> Sweeping:
        return Sweeping(self.space, 3, Blocks.of(Folds.single(self.space.n_subjects), 512, rows_each=2))

    @cached_property
    def rounded(self) -> Rounded:
        return Rounded.of(self.scores[None], self.sweeping.blocks)


def statistics_in_job(screen: TripleScreen, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The triples that reach the level, and the kernel's statistics of each."""
    from scipy.special import chdtri

    space, rounded, queue = screen.space, screen.rounded, screen.sweeping.queue(1, DF + 1)
    n_cells = LEVELS * MOST_SPARSE_CELLS
    floors = chdtri(np.maximum(np.arange(n_cells + 1), 1), screen.level)
    n_levels = np.append(np.full(len(space.usable), LEVELS), space.environment_levels)
    sizes, scores = scratch((2, n_cells, WIDTH), np.float32)
    context = TripleContext(
        sizes, scores, 1 / rounded.scales[0], n_levels, screen.n_present, screen.codings, floors
    )
    queue.to_beat[:], triples, statistics = floors[1], [], []

    def empty() -> None:
        triples.append(np.sort(space.numbers[queue.combinations[0, : queue.sizes[0]]]))
        statistics.append(queue.bounds[0, : queue.sizes[0]].astype(float))
        queue.sizes[0] = 0

    screen.sweeping.run([job], rounded.with_counts(), screen_triples, context, queue, empty)
    return np.vstack(triples), np.vstack(statistics)


def listed_triples(screen: TripleScreen, job: Job) -> np.ndarray:
    triples, found = statistics_in_job(screen, job)
    log_p = np.minimum(
        log_p_values(found[:, PRODUCT], 1) - log(_PRODUCT_SHARE),
        log_p_values(found[:, CELLS], found[:, DF].round()),
    )
    return _thinned([np.column_stack([triples, log_p, np.zeros(len(log_p))])])


def _thinned(parts: list[np.ndarray]) -> np.ndarray:
    """Best first. Of too many, only the best of each neighbourhood stays, so no peak crowds out another."""
    rows = np.concatenate([np.empty((0, _COARSENESS + 1)), *parts])
    rows, coarseness = rows[np.lexsort(rows.T[: _LOG_P + 1])], int(rows[:, _COARSENESS].max(initial=0))
    while True:
        neighbourhoods = rows[:, :_LOG_P].astype(np.int64) >> coarseness
        rows = rows[np.sort(np.unique(neighbourhoods, axis=0, return_index=True)[1])]
        rows[:, _COARSENESS] = coarseness
        if len(rows) <= _KEPT:
            return rows
        coarseness += 1


def promising_triples(plan: TriplePlan, scores: np.ndarray, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """The triples, most promising first, and whether each holds two linked markers."""
    chunks, factors = ((work, (job,)) for work, job in plan.jobs()), plan.pairs.cohort.factors
    screen, work = TripleScreen.of(plan, scores), plan.space.work(3, 1)
    rows = runner.reduce(
        "scanning triples", listed_triples, screen, chunks, work, _thinned, forecast=plan.forecast
    )
    triples = rows[:, :_LOG_P].astype(np.int64)
    return triples, Linkage.of(factors).holds_linked(factors, triples[:, PAIRS_WITHIN])
