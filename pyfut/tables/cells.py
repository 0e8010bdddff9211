"""Exact sums per cell, fold and genotype, for a tile of sixteen markers at once.

A subject's value packs two numbers into one integer (see `packing`), so a single addition updates both, and
sums are exact: tables can be subtracted, and do not depend on the order of the work. Given `coarse` values
as well, the loop sums those instead, in nearly half the time.
"""

import numpy as np

from pyfut.tables.compiler import inlined, kernel, routine
from pyfut.tables.lanes import WIDTH, Lanes, load, masked, store, zeros
from pyfut.tables.packing import COARSE_RUN, CoarseScores, widened
from pyfut.tables.partitions import LEVELS, Folds, Partitions


@inlined
def _sum_exactly(
    tile: np.ndarray, values: np.ndarray, order: np.ndarray, start: int, stop: int
) -> tuple[Lanes, Lanes, Lanes]:
    one_copy, two_copies, total = zeros(np.int64), zeros(np.int64), 0
    for position in range(np.uint64(start), np.uint64(stop)):
        word, value = tile[order[position]], values[order[position]]
        one_copy += masked(word, load(value))
        two_copies += masked(word >> WIDTH, load(value))
        total += value
    return load(total), one_copy, two_copies


@inlined
def _sum_coarsely(
    tile: np.ndarray, coarse: CoarseScores, order: np.ndarray, start: int, stop: int
) -> tuple[Lanes, Lanes, Lanes]:
    one_copy, two_copies, total = zeros(np.int64), zeros(np.int64), zeros(np.int64)
    for first in range(start, stop, COARSE_RUN):
        ones, twos, everyone = zeros(np.int32), zeros(np.int32), 0
        for position in range(np.uint64(first), np.uint64(min(first + COARSE_RUN, stop))):
            word, value = tile[order[position]], coarse.values[order[position]]
            ones, twos = ones + masked(word, load(value)), twos + masked(word >> WIDTH, load(value))
            everyone += value
        one_copy, two_copies = one_copy + widened(ones, coarse), two_copies + widened(twos, coarse)
        total += widened(load(np.int32(everyone)), coarse)
    return total, one_copy, two_copies


@inlined
def _sum_by_genotype(
    tile: np.ndarray,
    values: np.ndarray,
    coarse: CoarseScores | None,
    order: np.ndarray,
    start: int,
    stop: int,
    sums: np.ndarray,
) -> None:
    if coarse is None:
        total, one_copy, two_copies = _sum_exactly(tile, values, order, start, stop)
    else:
        total, one_copy, two_copies = _sum_coarsely(tile, coarse, order, start, stop)
    store(sums[0], total - one_copy - two_copies)
    store(sums[1], one_copy)
    store(sums[2], two_copies)


@inlined
def _total_over_folds(sums: np.ndarray) -> None:
    none, one, two = zeros(np.int64), zeros(np.int64), zeros(np.int64)
    for fold in range(len(sums) - 1):
        none, one, two = none + load(sums[fold, 0]), one + load(sums[fold, 1]), two + load(sums[fold, 2])
    store(sums[len(sums) - 1, 0], none)
    store(sums[len(sums) - 1, 1], one)
    store(sums[len(sums) - 1, 2], two)


@routine
def tabulate_margins(
    tile: np.ndarray, values: np.ndarray, coarse: CoarseScores | None, folds: Folds, margins: np.ndarray
) -> None:
    """Sums by fold and genotype alone."""
    for fold in range(len(folds.bounds) - 1):
        _sum_by_genotype(
            tile, values, coarse, folds.order, folds.bounds[fold], folds.bounds[fold + 1], margins[fold]
        )
    _total_over_folds(margins)


@routine
def tabulate(
    tile: np.ndarray,
    values: np.ndarray,
    coarse: CoarseScores | None,
    partitions: Partitions,
    slot: int,
    margins: np.ndarray,
    table: np.ndarray,
) -> None:
    """Sums by cell, fold and genotype. The largest cell follows from the margins and needs no visit."""
    order, bounds = partitions.order[slot], partitions.bounds[slot]
    n_cells, largest = partitions.n_cells[slot], np.uint64(partitions.largest_cell[slot])
    for fold in range(len(margins) - 1):
        none, one, two = load(margins[fold, 0]), load(margins[fold, 1]), load(margins[fold, 2])
        for cell in range(n_cells):
            if np.uint64(cell) != largest:
                run, sums = np.uint32(fold * n_cells + cell), table[cell, fold]
                _sum_by_genotype(tile, values, coarse, order, bounds[run], bounds[run + 1], sums)
                none, one, two = none - load(sums[0]), one - load(sums[1]), two - load(sums[2])
        store(table[largest, fold, 0], none)
        store(table[largest, fold, 1], one)
        store(table[largest, fold, 2], two)
    for cell in range(n_cells):
        _total_over_folds(table[cell])


@kernel
def _tabulate_markers(tiles: np.ndarray, values: np.ndarray, folds: Folds, tables: np.ndarray) -> None:
    for tile in range(len(tiles)):
        for draw in range(len(values)):
            tabulate_margins(tiles[tile], values[draw], None, folds, tables[draw, tile])


def marker_tables(tiles: np.ndarray, values: np.ndarray, folds: Folds) -> np.ndarray:
    """Sums of each row of `values`, as (row, fold or total, genotype, marker)."""
    tiles = tiles.view()
    tiles.flags.writeable = False  # one signature, hence one compilation, for tiles still being filled too
    tables = np.empty((len(values), len(tiles), folds.size + 1, LEVELS, WIDTH), np.int64)
    _tabulate_markers(tiles, values, folds, tables)
    return tables.transpose(0, 2, 3, 1, 4).reshape(len(values), folds.size + 1, LEVELS, -1)
