"""The search over orders and folds, for the observed scores and for permuted ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyfut.execution import Chunk, Runner, check_cancelled, spans
from pyfut.execution.progress import Forecast
from pyfut.inference.permutation import TIE
from pyfut.inference.single_markers import best_few
from pyfut.methods.combinations import Job, Space
from pyfut.methods.gmdr.accuracy import FACTORS, NO_ACCURACY, TEST, merge
from pyfut.methods.gmdr.kernels import BoundWorkspace, ScoreRows, search_job
from pyfut.scoring.draws import Draws
from pyfut.tables.cells import marker_tables
from pyfut.tables.packing import CountedScores, pack_by_sign
from pyfut.tables.partitions import Folds

_CHUNK_WORK = 15_000_000


@dataclass(frozen=True, eq=False)
class CellSearch:
    """What every permutation shares. With `screen`, each training set searches only its best markers."""

    space: Space
    draws: Draws
    folds: Folds
    orders: list[int]
    threshold: float
    empty_cells_are_errors: bool
    screen: int | None
    top: int

    def task(self, space: Space, scores: np.ndarray, training_sets: np.ndarray) -> ScoreRows:
        by_risk = pack_by_sign(scores - self.threshold) if self.threshold else np.empty((0, 0), np.int64)
        rules = self.thresholds(scores), self.empty_cells_are_errors
        return ScoreRows(
            space.factors(), self.folds, *rules, training_sets, scores, pack_by_sign(scores), by_risk
        )

    def thresholds(self, scores: np.ndarray) -> np.ndarray:
        """For each row of scores, the threshold less what rounding may hide."""
        return self.threshold - TIE * np.sqrt(np.einsum("ps,ps->p", scores, scores) / scores.shape[1])

    def blank(self, n_draws: int, n_sets: int, places: int) -> np.ndarray:
        """Empty rankings, as (order, permutation, training set, place, record)."""
        return np.full((len(self.orders), n_draws, n_sets, places, FACTORS + self.orders[-1]), NO_ACCURACY)

    def chunks(self, space: Space) -> Iterator[Chunk]:
        """Small jobs of one order go together, since each chunk must find its leaders from scratch."""
        for index, order in enumerate(self.orders):
            total, jobs = 0, []
            for work, job in space.jobs(order, self.folds.size):
                total += work
                jobs.append(job)
                if total >= _CHUNK_WORK:
                    yield total, (index, jobs)
                    total, jobs = 0, []
            if jobs:
                yield total, (index, jobs)

    def searched_space(self) -> Space:
        """A space of the size that one search covers."""
        return (
            self.space.narrowed(np.flatnonzero(self.space.usable)[: self.screen])[0]
            if self.screen
            else self.space
        )

    def work(self) -> int:
        """Visits to a subject in one permutation."""
        space = self.searched_space()
        work = sum(space.work(order, self.folds.size) for order in self.orders)
        return work * self.folds.size + 10 * len(self.space.tiles) * space.n_subjects if self.screen else work


def observed_rankings(search: CellSearch, runner: Runner, forecast: Forecast) -> np.ndarray:
    """The best records, as (order, each fold and then the whole data, place, record)."""
    n_sets = search.folds.size + 1
    if search.screen:
        chosen = _screened_markers(search, search.draws.observed)
        chunks = ((1, (markers, index)) for index, markers in enumerate(chosen))
        by_set = runner.reduce("search", _observed_screened, search, chunks, n_sets, forecast=forecast)
        return by_set.transpose(1, 0, 2, 3)
    return runner.reduce(
        "search",
        _observed_chunk,
        search,
        search.chunks(search.space),
        search.work(),
        _merged,
        forecast=forecast,
    )[:, 0]


def permuted_statistics(search: CellSearch, start: int, stop: int) -> np.ndarray:
    """Each permutation's highest mean test accuracy over the orders."""
    scores = search.draws.rows(start, stop)
    if not search.screen:
        rankings = _search_here(search, search.space, scores, np.arange(search.folds.size), 1)
        return rankings[..., 0, TEST].mean(axis=2).max(axis=0)
    accuracies = [
        [
            _screened(search, row, markers, fold, 1)[:, 0, TEST]
            for fold, markers in enumerate(_screened_markers(search, row)[:-1])
        ]
        for row in scores
    ]
    return np.mean(accuracies, axis=1).max(axis=1)


def _run(
    search: CellSearch, space: Space, task: ScoreRows, index: int, jobs: list[Job], rankings: np.ndarray
) -> None:
    for job in jobs:
        check_cancelled()
        work = BoundWorkspace.allocate(space, task, job, search.orders[index], rankings.shape[-1])
        search_job(task, job, rankings[index], work)
        space.tiles.release()


def _search_here(
    search: CellSearch, space: Space, scores: np.ndarray, training_sets: np.ndarray, places: int
) -> np.ndarray:
    task, rankings = (
        search.task(space, scores, training_sets),
        search.blank(len(scores), len(training_sets), places),
    )
    for _, (index, jobs) in search.chunks(space):
        _run(search, space, task, index, jobs, rankings)
    return rankings


def _observed_chunk(search: CellSearch, index: int, jobs: list[Job]) -> np.ndarray:
    n_sets = search.folds.size + 1
    rankings = search.blank(1, n_sets, search.top)
    _run(
        search,
        search.space,
        search.task(search.space, search.draws.observed[None], np.arange(n_sets)),
        index,
        jobs,
        rankings,
    )
    return rankings


def _merged(parts: list[np.ndarray]) -> np.ndarray:
    rankings = np.array(parts[0])
    shape = (-1, *rankings.shape[-2:])
    for part in parts[1:]:
        merge(rankings.reshape(shape), np.array(part).reshape(shape))
    return rankings


def _screened_markers(search: CellSearch, scores: np.ndarray) -> list[np.ndarray]:
    """For each training set, the markers whose genotypes explain most of its scores."""
    tiles, counted, strengths = search.space.tiles, CountedScores.of(scores[None]), []
    for _, (start, stop) in spans(len(tiles), tiles.block_size):
        check_cancelled()
        [tables] = marker_tables(tiles.words[start:stop], counted.values, search.folds)
        tiles.release()
        tables[:-1] = tables[-1] - tables[:-1]
        [sizes], [sums] = counted.unpack(tables[None])
        # Single precision makes ties of what differs only by rounding, and those go to the earlier column.
        strengths.append(((sums / scores.std()) ** 2 / np.maximum(sizes, 1)).sum(axis=1).astype(np.float32))
    usable = np.flatnonzero(search.space.usable)
    return [usable[best_few(row[usable], search.screen or 0)] for row in np.hstack(strengths)]


def _screened(
    search: CellSearch, scores: np.ndarray, markers: np.ndarray, training_set: int, places: int
) -> np.ndarray:
    """One training set's rankings among some markers, as (order, place, record)."""
    space, numbers = search.space.narrowed(markers)
    rankings = _search_here(search, space, scores[None], np.array([training_set]), places)[:, 0, 0]
    local = rankings[..., FACTORS:].astype(np.int64)
    rankings[..., FACTORS:] = np.where(local < 0, local, numbers[local])
    return rankings


def _observed_screened(search: CellSearch, markers: np.ndarray, training_set: int) -> np.ndarray:
    return _screened(search, search.draws.observed, markers, training_set, search.top)[None]
