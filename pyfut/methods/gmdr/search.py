"""The search over orders and folds, for the observed scores and for permuted ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pyfut.execution import Chunk, Runner, check_cancelled, spans
from pyfut.execution.progress import Forecast
from pyfut.inference.permutation import TIE
from pyfut.inference.single_markers import best_few
from pyfut.methods.combinations import Space, part_of
from pyfut.methods.gmdr.accuracy import FACTORS, NO_ACCURACY, TEST, Rules, Workspace, merge, settle
from pyfut.methods.gmdr.kernels import Bounding, Bounds, bound_by_draw, bound_by_marker
from pyfut.methods.sweeping import Sweeping, in_pieces
from pyfut.scoring.draws import Draws
from pyfut.tables.cells import marker_tables
from pyfut.tables.packing import CountedScores
from pyfut.tables.partitions import Folds, Job
from pyfut.tables.rounding import Blocks

_CHUNK_WORK = 40_000_000


class Task(NamedTuple):
    """Some rows of scores, as the definition and as the bound take them."""

    rules: Rules
    bounds: Bounds
    values: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class CellSearch:
    """What every permutation shares. With `screen`, each training set searches only its best markers.

    Attributes:
        reached: By order, the accuracies that this process's chunks have found in the observed scores. They
            spare later chunks work, and cannot change the winners.
    """

    space: Space
    draws: Draws
    folds: Folds
    orders: list[int]
    threshold: float
    empty_cells_are_errors: bool
    screen: int | None
    top: int
    reached: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks.of(self.folds)

    def task(self, scores: np.ndarray, training_sets: np.ndarray) -> Task:
        labelling = self.thresholds(scores), self.empty_cells_are_errors
        rules = Rules(
            self.folds,
            np.require(scores, requirements=["C", "W"]),
            *labelling,
            training_sets.astype(np.uint32),
        )
        return Task(rules, *Bounds.of(rules, self.blocks))

    @cached_property
    def observed(self) -> Task:
        return self.task(self.draws.observed[None], np.arange(self.folds.size + 1))

    def thresholds(self, scores: np.ndarray) -> np.ndarray:
        """For each row of scores, the threshold less what rounding may hide."""
        return self.threshold - TIE * np.sqrt(np.einsum("ps,ps->p", scores, scores) / scores.shape[1])

    def blank(self, n_draws: int, n_sets: int, places: int) -> np.ndarray:
        """Empty rankings, as (order, permutation, training set, place, record)."""
        return np.full((len(self.orders), n_draws, n_sets, places, FACTORS + self.orders[-1]), NO_ACCURACY)

    def chunks(self, space: Space) -> Iterator[Chunk]:
        """Small jobs of one order go together, and share their working space."""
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
            self.space.narrowed(np.flatnonzero(self.space.usable)[: self.screen])
            if self.screen
            else self.space
        )

    def work(self) -> int:
        """Visits to a subject in one permutation."""
        space = self.searched_space()
        work = sum(space.work(order, self.folds.size) for order in self.orders)
        return work * self.folds.size + 10 * len(self.space.tiles) * space.n_subjects if self.screen else work


def observed_rankings(
    search: CellSearch, runner: Runner, forecast: Forecast, stage: str = "search"
) -> np.ndarray:
    """The best records, as (order, each fold and then the whole data, place, record)."""
    n_sets = search.folds.size + 1
    if search.screen:
        chosen = _screened_markers(search, search.draws.observed)
        chunks = ((1, (markers, index)) for index, markers in enumerate(chosen))
        by_set = runner.reduce(stage, _observed_screened, search, chunks, n_sets, forecast=forecast)
        return by_set.transpose(1, 0, 2, 3)
    return runner.reduce(
        stage,
        _observed_chunk,
        search,
        search.chunks(search.space),
        search.work(),
        _merged,
        forecast=forecast,
    )[:, 0]


def permuted_winners(search: CellSearch, start: int, stop: int, part: slice) -> np.ndarray:
    """In a part of the jobs, as (permutation, order, fold, place, record)."""
    scores, folds = search.draws.rows(start, stop), np.arange(search.folds.size)
    if not search.screen:
        size = min(Sweeping(search.space, order, search.blocks).most_draws for order in search.orders)
        batches = np.split(scores, range(size, len(scores), size))
        return np.hstack(
            [_search_here(search, search.space, some, folds, 1, part) for some in batches]
        ).swapaxes(0, 1)
    winners = [
        [
            _screened(search, row, markers, fold, 1)
            for fold, markers in enumerate(_screened_markers(search, row)[:-1])
        ]
        for row in scores
    ]
    return np.swapaxes(winners, 1, 2)


def best_accuracies(parts: Sequence[np.ndarray]) -> np.ndarray:
    """From the parts' winners, each permutation's highest mean test accuracy over the orders."""
    return _merged(parts)[..., 0, TEST].mean(axis=2).max(axis=1)


def permuted_statistics(search: CellSearch, start: int, stop: int) -> np.ndarray:
    return best_accuracies([permuted_winners(search, start, stop, slice(None))])


def _run(
    sweeping: Sweeping,
    task: Task,
    jobs: Iterable[Job],
    rankings: np.ndarray,
    reached: np.ndarray | float = NO_ACCURACY,
) -> np.ndarray:
    """Improve one order's `rankings`, and return what their last places are then known to reach."""
    (space, order, blocks), (n_draws, n_sets, top, width) = sweeping, rankings.shape
    # A fold keeps only its winner.
    queue, places = (
        sweeping.queue(n_draws, n_sets),
        np.where(task.rules.training_sets == blocks.n_folds, top, 1),
    )
    queue.to_beat[:] = reached
    work = Workspace(
        cell_of=np.empty(space.n_subjects, np.uint32),
        renumbered=space.room_to_renumber(order),
        sums=np.empty((blocks.n_folds + 2, space.occupied_cells(order), 3)),
        record=np.full(width, NO_ACCURACY),
    )
    settle_some = in_pieces(
        partial(settle, space.factors(), space.numbers, task.rules, places, rankings, queue.to_beat, work),
        space.n_subjects,
    )

    def with_markers() -> Iterator[Job]:
        for job in jobs:
            if job.stop:
                yield job
            else:
                settle_some(np.arange(n_draws).repeat(len(job.prefixes)), np.tile(job.prefixes, (n_draws, 1)))

    kernel, thin = (
        bound_by_draw if sweeping.is_by_draw(n_draws) else bound_by_marker,
        partial(queue.thin, settle_some, places),
    )
    bounding = Bounding.allocate(task.bounds, blocks, space.occupied_cells(order - 1))
    sweeping.run(with_markers(), task.values, kernel, bounding, queue, partial(thin, is_last=False))
    thin(is_last=True)
    return queue.to_beat


def _search_here(
    search: CellSearch,
    space: Space,
    scores: np.ndarray,
    training_sets: np.ndarray,
    places: int,
    part: slice = slice(None),
) -> np.ndarray:
    task, rankings = search.task(scores, training_sets), search.blank(len(scores), len(training_sets), places)
    for order, ranking in zip(search.orders, rankings, strict=True):
        jobs = part_of(space.jobs(order, search.folds.size, len(scores)), part)
        _run(Sweeping(space, order, search.blocks), task, jobs, ranking)
    return rankings


def _observed_chunk(search: CellSearch, index: int, jobs: list[Job]) -> np.ndarray:
    rankings, sweeping = (
        search.blank(1, search.folds.size + 1, search.top),
        Sweeping(search.space, search.orders[index], search.blocks),
    )
    reached = _run(sweeping, search.observed, jobs, rankings[index], search.reached.get(index, NO_ACCURACY))
    search.reached[index] = np.maximum(reached, search.reached.get(index, NO_ACCURACY))
    return rankings


def _merged(parts: Sequence[np.ndarray]) -> np.ndarray:
    rankings = np.array(parts[0], order="C")
    shape = (-1, *rankings.shape[-2:])
    for part in parts[1:]:
        merge(rankings.reshape(shape), np.array(part, order="C").reshape(shape))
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
    space = search.space.narrowed(markers)
    return _search_here(search, space, scores[None], np.array([training_set]), places)[:, 0, 0]


def _observed_screened(search: CellSearch, markers: np.ndarray, training_set: int) -> np.ndarray:
    return _screened(search, search.draws.observed, markers, training_set, search.top)[None]
