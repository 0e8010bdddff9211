"""The exhaustive search: bound every combination's training accuracy, and evaluate those that could win.

With P and N the training set's positive and negative weight, balanced accuracy is one half plus half the
sum, over the high-risk cells, of `positive / P - negative / N`. The bound takes that sum from rounded
scores, gives a cell near the threshold whichever label is better, and adds the most that rounding can hide.
"""

from typing import Any, NamedTuple

import numpy as np

from pyfut.methods.combinations import Job, Space
from pyfut.methods.gmdr.accuracy import (
    FACTORS,
    MOST_SPARSE_CELLS,
    NO_ACCURACY,
    TRAIN,
    assign_cells,
    evaluate,
    insert,
    sum_cells,
)
from pyfut.tables.cells import tabulate, tabulate_margins
from pyfut.tables.compiler import inlined, kernel, routine, scratch
from pyfut.tables.lanes import WIDTH, Lanes, largest, load, maximum, store, to_float, where, zeros
from pyfut.tables.packing import positive_and_negative
from pyfut.tables.partitions import LEVELS, FactorLevels, Folds, Partitions, arrange, open_lanes

_PENDING = 128
_NONE_PENDING: Any = np.int64(0)  # a plain 0 would have its callees compiled twice
_SINGLE_PRECISION = 2e-5
_UNBOUNDED = -2.0


class ScoreRows(NamedTuple):
    """What one call works on. The scores have a row, and a threshold, for each permutation.

    Attributes:
        training_sets: Which to search; each has a ranking.
        by_sign: The scores, packed. `by_risk` holds them less the threshold, and is empty if that is 0.
    """

    factors: FactorLevels
    folds: Folds
    thresholds: np.ndarray
    empty_cells_are_errors: bool
    training_sets: np.ndarray
    scores: np.ndarray
    by_sign: np.ndarray
    by_risk: np.ndarray


class BoundWorkspace(NamedTuple):
    """`bounds` holds a bound per training set and lane for each (prefix, tile) of `pending`."""

    partitions: Partitions
    risk_tables: np.ndarray
    renumbered: np.ndarray
    sums: np.ndarray
    scales: np.ndarray
    bounds: np.ndarray
    pending: np.ndarray
    combination: np.ndarray
    record: np.ndarray

    @classmethod
    def allocate(cls, space: Space, task: ScoreRows, job: Job, order: int, width: int) -> "BoundWorkspace":
        def occupied(size: int) -> int:
            return min(space.most_cells(size), max(space.n_subjects, MOST_SPARSE_CELLS))

        partitions = Partitions.allocate(len(job.first), occupied(order - 1), task.folds)
        n_sets = len(task.training_sets)
        return cls(
            partitions,
            risk_tables=scratch(
                (1 + len(partitions.table) * bool(len(task.by_risk)), *partitions.margins.shape), np.int64
            ),
            renumbered=np.empty(occupied(order - 1) * space.most_cells(1), np.uint32),
            sums=np.empty((task.folds.size + 2, occupied(order), 3)),
            scales=np.empty((n_sets, 3), np.float32),
            bounds=scratch((_PENDING, n_sets, WIDTH), np.float32),
            pending=np.empty((_PENDING, 2), np.int64),
            combination=np.empty(order, np.int64),
            record=np.full(width, NO_ACCURACY),
        )


@inlined
def _places(task: ScoreRows, rankings: np.ndarray, index: int) -> int:
    """A fold keeps only its winner."""
    return rankings.shape[1] if task.training_sets[index] == len(task.folds.bounds) - 1 else 1


@inlined
def _to_beat(task: ScoreRows, rankings: np.ndarray, index: int) -> float:
    return rankings[index, _places(task, rankings, index) - 1, TRAIN]


@routine
def _settle(
    task: ScoreRows, draw: int, prefix: np.ndarray, marker: int, rankings: np.ndarray, work: BoundWorkspace
) -> None:
    """Evaluate a prefix, with a marker if it lacks a factor, in every training set."""
    combination, record, cell_of, sums = work.combination, work.record, work.partitions.cell_of, work.sums
    for size in range(len(combination)):
        number, place = prefix[size] if size < len(prefix) else marker, size
        while place and combination[place - 1] > number:
            combination[place] = combination[place - 1]
            place -= 1
        combination[place] = number
    for place in range(len(combination)):
        record[FACTORS + place] = combination[place]
    n_cells = assign_cells(task.factors, combination, cell_of, work.renumbered)
    sum_cells(task.scores[draw], cell_of, n_cells, task.folds, sums)
    for index in range(len(rankings)):
        evaluate(
            sums[len(sums) - 1],
            sums[task.training_sets[index]],
            n_cells,
            task.thresholds[draw],
            task.empty_cells_are_errors,
            record,
        )
        insert(rankings[index, : _places(task, rankings, index)], record)


@routine
def _settle_pending(
    task: ScoreRows, job: Job, draw: int, n_pending: int, rankings: np.ndarray, work: BoundWorkspace
) -> None:
    """Take the highest bounds first, since their accuracies rule out most of the rest."""
    bounds = work.bounds
    for index in range(len(rankings) if n_pending else 0):
        while True:
            tops = load(bounds[0, index])
            for slot in range(1, n_pending):
                tops = maximum(tops, load(bounds[slot, index]))
            top = largest(tops)
            if top < _to_beat(task, rankings, index):
                break
            slot, lane = 0, 0
            while not load(bounds[slot, index]) >= top:
                slot += 1
            while bounds[slot, index, lane] < top:
                lane += 1
            for other in range(len(rankings)):
                bounds[slot, other, lane] = _UNBOUNDED
            _settle(
                task,
                draw,
                job.prefixes[work.pending[slot, 0]],
                work.pending[slot, 1] * WIDTH + lane,
                rankings,
                work,
            )


@inlined
def _training(sums: np.ndarray, fold: int, level: int) -> tuple[Lanes, Lanes]:
    total = load(sums[len(sums) - 1, level])
    return positive_and_negative(total - load(sums[fold, level]) if fold < len(sums) - 1 else total)


@routine
def _scale(task: ScoreRows, work: BoundWorkspace) -> None:
    """For each training set: 1 / 2P, 1 / 2N, and one half plus the allowance for rounding."""
    margins, n_subjects = work.partitions.margins, task.scores.shape[1]
    for index in range(len(task.training_sets)):
        positives, negatives = zeros(np.float32), zeros(np.float32)
        for level in range(LEVELS):
            positive, negative = _training(margins, task.training_sets[index], level)
            positives, negatives = positives + to_float(positive), negatives + to_float(negative)
        per_positive, per_negative = 0.5 / max(largest(positives), 0.5), 0.5 / max(largest(negatives), 0.5)
        work.scales[index, 0], work.scales[index, 1] = per_positive, per_negative
        work.scales[index, 2] = 0.5 + 2 * n_subjects * (per_positive + per_negative) + _SINGLE_PRECISION


@inlined
def _bound(
    table: np.ndarray,
    risks: np.ndarray,
    has_risks: bool,
    n_cells: int,
    fold: int,
    scales: np.ndarray,
    doubt: int,
) -> Lanes:
    bound = zeros(np.float32) + scales[2]
    for cell in range(n_cells):
        gains = zeros(np.float32)
        for level in range(LEVELS):
            positive, negative = _training(table[cell], fold, level)
            gain = to_float(positive) * scales[0] - to_float(negative) * scales[1]
            if has_risks:
                positive, negative = _training(risks[cell], fold, level)
            excess = positive - negative
            gains += where(excess > doubt, gain, where(excess >= -doubt, maximum(gain, 0), 0))
        bound += gains
    return bound


@kernel
def search_job(task: ScoreRows, job: Job, rankings: np.ndarray, work: BoundWorkspace) -> None:
    """Improve `rankings`, which is (permutation, training set, place, record)."""
    partitions, has_risks, n_subjects = work.partitions, len(task.by_risk) > 0, task.scores.shape[1]
    risk_margins, risks = work.risk_tables[0], work.risk_tables[1:]
    for slot in range(len(job.prefixes)):
        if job.first[slot] < 0:
            for draw in range(len(rankings)):
                _settle(task, draw, job.prefixes[slot], job.first[slot], rankings[draw], work)
        else:
            n_cells = assign_cells(task.factors, job.prefixes[slot], partitions.cell_of, work.renumbered)
            arrange(partitions, slot, n_cells, task.folds)
    for draw in range(len(rankings)):
        n_pending, best = _NONE_PENDING, rankings[draw]
        for tile in range(job.start, job.stop):
            words = task.factors.tiles[tile]
            tabulate_margins(words, task.by_sign[draw], None, task.folds, partitions.margins)
            if has_risks:
                tabulate_margins(words, task.by_risk[draw], None, task.folds, risk_margins)
            if tile == job.start:
                _scale(task, work)
            for slot in range(len(job.prefixes)):
                lanes = open_lanes(task.factors, tile, job.prefixes[slot], job.first[slot])
                if not lanes:
                    continue
                tabulate(
                    words, task.by_sign[draw], None, partitions, slot, partitions.margins, partitions.table
                )
                if has_risks:
                    tabulate(words, task.by_risk[draw], None, partitions, slot, risk_margins, risks)
                promising, n_cells = 0, partitions.n_cells[slot]
                for index in range(len(best)):
                    fold, scales = task.training_sets[index], work.scales[index]
                    bound = where(
                        lanes,
                        _bound(partitions.table, risks, has_risks, n_cells, fold, scales, n_subjects),
                        _UNBOUNDED,
                    )
                    store(work.bounds[n_pending, index], bound)
                    promising |= bound >= _to_beat(task, best, index)
                if promising:
                    work.pending[n_pending, 0], work.pending[n_pending, 1] = slot, tile
                    n_pending += 1
                if n_pending == _PENDING:
                    _settle_pending(task, job, draw, n_pending, best, work)
                    n_pending = _NONE_PENDING
        _settle_pending(task, job, draw, n_pending, best, work)
