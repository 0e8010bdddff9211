"""Every triple's quick statistics, from rounded scores of mean 0 and variance 1.

The means of each pair's cells are taken out in turn. The sum of squares that remains among the triple's
cells is never below that of the exact fit, and is near it for unlinked factors.
"""

from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.lanes import WIDTH, Lanes, load, maximum, store, to_float, zeros
from pyfut.tables.marker_sweep import MarkerSweep, over_markers
from pyfut.tables.partitions import LEVELS, Job
from pyfut.tables.queue import Place, Queue, enqueue, propose
from pyfut.tables.sums import FoldedSums, Sums, over_cells

PRODUCT, CELLS, DF = range(3)


class TripleContext(NamedTuple):
    """Arrays by factor are padded, so that lanes can be loaded from any marker on.

    Attributes:
        sizes, scores: By the triple's cell, the last factor running fastest, and the lane.
        step: The score that a rounded 1 stands for.
        codings: The centred values whose products are tested, by coding, level and factor.
        floors: What the cells' statistic must reach, by degrees of freedom.
    """

    sizes: np.ndarray
    scores: np.ndarray
    step: float
    n_levels: np.ndarray
    n_present: np.ndarray
    codings: np.ndarray
    floors: np.ndarray


@inlined
def _store_cell(target: Any, unused: Lanes, cell: int, none: Lanes, one: Lanes, two: Lanes) -> Lanes:
    table, step = target
    for level, sums in enumerate((none, one, two)):
        store(table[LEVELS * np.int64(cell) + level], to_float(sums) * step)
    return unused


_store_cells = over_cells(_store_cell)


@inlined
def _take_out_means(context: TripleContext, n_cells: int, n_levels: int, stride: int) -> Lanes:
    """Over the levels of one factor, which lie `stride` apart. Counts the other two's occupied cells."""
    sizes, scores, span, occupied = context.sizes, context.scores, n_levels * stride, zeros(np.float32)
    start = 0
    while start < n_cells:
        for first in range(start, start + stride):
            size = total = zeros(np.float32)
            for level in range(n_levels):
                size += load(sizes[first + level * stride])
                total += load(scores[first + level * stride])
            inverse = 1 / maximum(size, 1)
            occupied, mean = occupied + size * inverse, total * inverse
            for level in range(n_levels):
                cell = first + level * stride
                store(scores[cell], load(scores[cell]) - mean * load(sizes[cell]))
        start += span
    return occupied


@inlined
def _product(context: TripleContext, place: Place, coding: np.ndarray) -> Lanes:
    first, second = place.prefix[0], place.prefix[1]
    total, squares, cell = zeros(np.float32), zeros(np.float32), 0
    for row in range(context.n_levels[first]):
        for column in range(context.n_levels[second]):
            height = coding[row, first] * coding[column, second]
            for level in range(LEVELS):
                weight = load(coding[level, place.marker :]) * height
                total += weight * load(context.scores[cell])
                squares += weight * weight * load(context.sizes[cell])
                cell += 1
    return total * total / maximum(squares, 1e-3)


@inlined
def _visit(
    context: TripleContext, queue: Queue, place: Place, scores: FoldedSums, _: FoldedSums, sizes: Sums
) -> None:
    _store_cells((context.sizes, 1.0), zeros(np.int32), sizes, place)
    _store_cells((context.scores, context.step), zeros(np.int32), scores.whole, place)
    first, second, n_cells = place.prefix[0], place.prefix[1], LEVELS * place.n_cells
    df = load(context.n_present[place.marker :]) + (context.n_present[first] + context.n_present[second] - 1)
    df -= _take_out_means(context, n_cells, LEVELS, 1)
    df -= _take_out_means(context, n_cells, context.n_levels[second], LEVELS)
    df -= _take_out_means(context, n_cells, context.n_levels[first], LEVELS * context.n_levels[second])
    squares = zeros(np.float32)
    for cell in range(n_cells):
        size, score = load(context.sizes[cell]), load(context.scores[cell])
        inverse = 1 / maximum(size, 1)
        squares, df = squares + score * score * inverse, df + size * inverse
    # No product can exceed the sum of squares.
    hopeful = propose(queue, place, CELLS, squares)
    if hopeful == 0:
        return
    best = zeros(np.float32)
    for coding in range(len(context.codings)):
        best = maximum(best, _product(context, place, context.codings[coding]))
    lanes = propose(queue, place, PRODUCT, best)
    store(queue.lanes[DF], maximum(df, 1))
    for lane in range(WIDTH):
        if queue.lanes[CELLS, lane] >= context.floors[np.int64(queue.lanes[DF, lane] + 0.5)]:
            lanes |= hopeful & 1 << lane
    enqueue(queue, place, lanes)


_over_markers = over_markers(_visit)


@kernel
def screen_triples(sweep: MarkerSweep, job: Job, tile: int, context: TripleContext, queue: Queue) -> int:
    return _over_markers(sweep, job, tile, context, queue)
