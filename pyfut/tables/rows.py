"""The hot loop of the exhaustive searches: add up the rows of some subjects.

A subject's row holds 64 small integers, two to each 32 bits. They are its score times its genotypes at 32
markers, or its scores in 64 draws. No mask or shuffle is needed, so every vector unit runs at the speed of
its loads. Tables are indexed by fold, cell, quarter of the row and lane, and end with the total of the folds.
"""

import numpy as np

from pyfut.tables.compiler import inlined, routine, scratch
from pyfut.tables.lanes import WIDTH, Lanes, load, load_at, masked, store, zeros

QUARTERS = 4
ROW = QUARTERS * WIDTH
_WORDS = ROW // 2


def blank_rows(n_sheets: int, n_subjects: int) -> np.ndarray:
    return scratch((n_sheets, n_subjects, 2, WIDTH), np.int32)


def rows_of_draws(values: np.ndarray) -> np.ndarray:
    """From (kind, draw, subject), the rows of each kind's first 64 draws, then of the next, and so on."""
    _, n_draws, n_subjects = values.shape
    padded = np.pad(values, ((0, 0), (0, -n_draws % ROW), (0, 0))).reshape(-1, 2, 2, WIDTH, n_subjects)
    rows = blank_rows(len(padded), n_subjects)
    rows[:] = (padded[:, :, 0] + (padded[:, :, 1].astype(np.int32) << 16)).transpose(0, 3, 1, 2)
    return rows


@routine
def fill_rows(first: np.ndarray, second: np.ndarray, values: np.ndarray, rows: np.ndarray) -> None:
    """Each subject's value where it has one copy, and where two, at the markers of two tiles."""
    for subject in range(len(values)):
        one = load(np.int32(values[subject]))
        for half, word in enumerate((first[subject], second[subject])):
            store(rows[subject, half], masked(word, one) + masked(word >> WIDTH, one << 16))


@inlined
def _keep(packed: Lanes, low: np.ndarray, high: np.ndarray, is_first: bool) -> None:
    lows, highs = packed << 16 >> 16, packed + 2**15 >> 16
    if not is_first:
        lows, highs = lows + load(low), highs + load(high)
    store(low, lows)
    store(high, highs)


@routine
def sum_runs(
    rows: np.ndarray,
    first_subject: int,
    order: np.ndarray,
    bounds: np.ndarray,
    n_cells: int,
    skipped: int,
    span: tuple[np.ndarray, np.ndarray, int, int],
    table: np.ndarray,
) -> None:
    """Add the runs of some blocks to a table, for every cell but one. `rows` start at `first_subject`.

    `span` holds the `folds` and `is_first` of all blocks, and the start and stop of those to be added.
    """
    folds, are_first, start, stop = span
    for block in range(np.uint64(start), np.uint64(stop)):
        sums, is_first = table[folds[block]], are_first[block]
        for cell in range(n_cells):
            if cell == skipped:
                continue
            run, first, second = (
                np.uint32(block * np.uint64(n_cells) + np.uint64(cell)),
                zeros(np.int32),
                zeros(np.int32),
            )
            for position in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
                offset = (np.int64(order[position]) - first_subject) * _WORDS
                first, second = first + load_at(rows, offset), second + load_at(rows, offset + WIDTH)
            _keep(first, sums[cell, 0], sums[cell, 1], is_first)
            _keep(second, sums[cell, 2], sums[cell, 3], is_first)


@routine
def to_training_sets(table: np.ndarray, n_cells: int, skipped: int) -> None:
    """Fill in the total, and replace each fold's sums by those of the others."""
    n_folds = len(table) - 1
    for cell in range(n_cells):
        for quarter in range(QUARTERS if cell != skipped else 0):
            total = zeros(np.int32)
            for fold in range(n_folds):
                total += load(table[fold, cell, quarter])
            store(table[n_folds, cell, quarter], total)
            for fold in range(n_folds):
                store(table[fold, cell, quarter], total - load(table[fold, cell, quarter]))
