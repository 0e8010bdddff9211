"""Every pair's statistics from rounded scores: to list the promising, or to find each draw's largest."""

from typing import Any, NamedTuple

import numpy as np

from pyfut.methods.scan.statistics import ALL, PairTable, association, main_effects, product, weigh
from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.draw_sweep import DrawSweep, over_draws
from pyfut.tables.lanes import Lanes, largest, load, maximum, store, to_float, zeros
from pyfut.tables.marker_sweep import MarkerSweep, over_markers
from pyfut.tables.partitions import LEVELS, FactorLevels, Job, divide
from pyfut.tables.queue import Place, Queue, enqueue, propose
from pyfut.tables.rows import ROW
from pyfut.tables.sums import FoldedSums, Sums, over_cells

JOINT, CARRIERS, INTERACTION, PRODUCT, R_SQUARED, FACTORS = range(6)
"""The columns of a listed pair's row; its factors run from the last of these on."""
_SINGLE_PRECISION = 1e-4


class Context(NamedTuple):
    """`steps` are, by draw, the score that a rounded 1 stands for."""

    table: PairTable
    steps: np.ndarray
    n_markers: int


@inlined
def _fill_row(row: np.ndarray, step: Lanes, none: Lanes, one: Lanes, two: Lanes) -> Lanes:
    everyone = none + one + two
    for level, sums in enumerate((none, one, two, everyone)):
        store(row[level], to_float(sums) * step)
    return everyone


@inlined
def _fill_cell(target: Any, total: Lanes, cell: int, none: Lanes, one: Lanes, two: Lanes) -> Lanes:
    values, step = target
    return total + _fill_row(values[cell], step, none, one, two)


_fill_cells = over_cells(_fill_cell)


@inlined
def fill_table(values: np.ndarray, sums: Sums, place: Place, step: Lanes) -> None:
    """The sums times `step`, by cell of the prefix and genotype. The last of each holds the totals."""
    everyone, ones, twos = (
        _fill_cells((values, step), zeros(np.int32), sums, place),
        load(sums.all_ones),
        load(sums.all_twos),
    )
    _fill_row(values[place.n_cells], step, everyone - ones - twos, ones, twos)


@inlined
def _propose_association(context: Context, queue: Queue, place: Place, scores: Sums, sizes: Sums) -> int:
    table = context.table
    if place.draw % ROW == 0 or not place.by_draw:
        fill_table(table.sizes, sizes, place, zeros(np.float32) + 1)
        weigh(table, place.n_cells)
    fill_table(table.scores, scores, place, load(context.steps[place.draws]))
    joint, carriers = association(table, place.n_cells, place.prefix[0] < context.n_markers)
    return propose(queue, place, JOINT, joint) | propose(queue, place, CARRIERS, carriers)


@inlined
def _associate(
    context: Context, queue: Queue, place: Place, scores: FoldedSums, _: FoldedSums, sizes: Sums
) -> None:
    """Goes on to the other statistics if the queue has them."""
    lanes, table, n_rows = (
        _propose_association(context, queue, place, scores.whole, sizes),
        context.table,
        place.n_cells,
    )
    if len(queue.lanes) == FACTORS:
        joint, (explained, r_squared) = load(queue.lanes[JOINT]), main_effects(table, n_rows)
        interaction = (joint - explained) / maximum(1 - joint * (1 / table.n_subjects), 0.2)
        lanes |= propose(queue, place, INTERACTION, interaction)
        if lanes:
            carriers = product(table, n_rows, True, place.prefix[0] < context.n_markers)
            store(queue.lanes[PRODUCT], maximum(product(table, n_rows, False, False), carriers))
            store(queue.lanes[R_SQUARED], r_squared)
    enqueue(queue, place, lanes)


@inlined
def _associate_draws(
    context: Context, queue: Queue, place: Place, scores: FoldedSums, _: FoldedSums, sizes: Sums
) -> None:
    enqueue(queue, place, _propose_association(context, queue, place, scores.whole, sizes))


_over_markers, _over_draws = over_markers(_associate), over_draws(_associate_draws)


@kernel
def screen_by_marker(sweep: MarkerSweep, job: Job, tile: int, context: Context, queue: Queue) -> int:
    return _over_markers(sweep, job, tile, context, queue)


@kernel
def screen_by_draw(sweep: DrawSweep, job: Job, tile: int, context: Context, queue: Queue) -> int:
    return _over_draws(sweep, job, tile, context, queue)


class Maxima(NamedTuple):
    """By draw: its scores, how far they are from the rounded ones, and its largest statistics so far."""

    scores: np.ndarray
    distances: np.ndarray
    found: np.ndarray
    cell_of: np.ndarray
    sums: np.ndarray


@kernel
def settle(
    factors: FactorLevels,
    table: PairTable,
    maxima: Maxima,
    to_beat: np.ndarray,
    draws: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Raise some draws' maxima by some pairs' statistics, from the scores themselves."""
    cell_of, sums = maxima.cell_of, maxima.sums
    for index, draw in enumerate(draws):
        for subject in range(len(cell_of)):
            cell_of[subject] = 0
        n_rows, scores = divide(factors, pairs[index, 0], cell_of), maxima.scores[draw]
        for cell in range(n_rows * divide(factors, pairs[index, 1], cell_of)):
            sums[cell, 0] = sums[cell, 1] = 0.0
        for subject in range(len(cell_of)):
            sums[cell_of[subject], 0] += 1.0
            sums[cell_of[subject], 1] += scores[subject]
        for kind, values in enumerate((table.sizes, table.scores)):
            for level in range(LEVELS):
                column = 0.0
                for row in range(n_rows):
                    store(values[row, level], sums[LEVELS * row + level, kind])
                    column += sums[LEVELS * row + level, kind]
                store(values[n_rows, level], column)
            for row in range(n_rows + 1):
                store(values[row, ALL], load(values[row, 0]) + load(values[row, 1]) + load(values[row, 2]))
        weigh(table, n_rows)
        for statistic, lanes in enumerate(association(table, n_rows, pairs[index, 0] < factors.n_markers)):
            maxima.found[draw, statistic] = best = max(maxima.found[draw, statistic], largest(lanes))
            to_beat[statistic, draw] = (
                max(0.0, np.sqrt(best * (1 - _SINGLE_PRECISION)) - maxima.distances[draw]) ** 2
            )
