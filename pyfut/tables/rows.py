"""The hot loop of the exhaustive searches: add up the rows of some subjects.

A subject's row holds 64 integers of sixteen bits. They are its score times its genotypes at 32 markers, or
its scores in 64 draws. No mask or shuffle is needed, so every vector unit runs at the speed of its loads.
"""

from typing import NamedTuple

import numpy as np

from pyfut.tables.compiler import routine, scratch
from pyfut.tables.lanes import WIDTH, converted, load, load_at, masked, store, store_at
from pyfut.tables.rounding import Blocks

QUARTERS = 4
ROW = QUARTERS * WIDTH


class Tables(NamedTuple):
    """Sums by cell, for each fold and for the whole. The folds' may have only sixteen bits."""

    folds: np.ndarray
    whole: np.ndarray

    @classmethod
    def allocate(
        cls,
        leading: tuple[int, ...],
        blocks: Blocks,
        n_cells: int,
        entry: tuple[int, ...] = (QUARTERS, WIDTH),
    ) -> "Tables":
        by_fold = scratch((*leading, blocks.n_folds, n_cells, *entry), blocks.fold_type)
        return cls(by_fold, scratch((*leading, n_cells, *entry), np.int32))


def blank_rows(n_sheets: int, n_subjects: int) -> np.ndarray:
    return scratch((n_sheets, n_subjects, QUARTERS, WIDTH), np.int16)


def rows_of_draws(values: np.ndarray) -> np.ndarray:
    """From (kind, draw, subject), the rows of each kind's first 64 draws, then of the next, and so on."""
    _, n_draws, n_subjects = values.shape
    padded = np.pad(values, ((0, 0), (0, -n_draws % ROW), (0, 0))).reshape(-1, QUARTERS, WIDTH, n_subjects)
    rows = blank_rows(len(padded), n_subjects)
    rows[:] = padded.transpose(0, 3, 1, 2)
    return rows


@routine
def fill_rows(first: np.ndarray, second: np.ndarray, values: np.ndarray, rows: np.ndarray) -> None:
    """Each subject's value where it has one copy, and where two, at the markers of two tiles."""
    for subject in range(len(values)):
        value = load(values[subject])
        for half, word in enumerate((first[subject], second[subject])):
            store(rows[subject, 2 * half], masked(word, value))
            store(rows[subject, 2 * half + 1], masked(word >> WIDTH, value))


@routine
def sum_runs(
    rows: np.ndarray,
    first_subject: int,
    order: np.ndarray,
    bounds: np.ndarray,
    n_cells: int,
    skipped: int,
    span: tuple[np.ndarray, np.ndarray, int, int],
    by_fold: np.ndarray,
    whole: np.ndarray,
) -> None:
    """Add the runs of some blocks to their folds, for every cell but one. `rows` start at `first_subject`.

    `span` holds the `folds` and `is_first` of all blocks, and the start and stop of those to be added.
    After the last block, the folds are added up.
    """
    folds, are_first, start, stop = span
    nothing = load_at(rows, 0, ROW) & 0
    for block in range(np.uint64(start), np.uint64(stop)):
        sums, is_first = by_fold[folds[block]], are_first[block]
        for cell in range(n_cells):
            if cell == skipped:
                continue
            run, total = np.uint32(block * np.uint64(n_cells) + np.uint64(cell)), nothing
            for position in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
                total += load_at(rows, (np.int64(order[position]) - first_subject) * ROW, ROW)
            kept = converted(total, sums.dtype)
            store_at(sums, cell * ROW, kept if is_first else kept + load_at(sums, cell * ROW, ROW))
    for cell in range(n_cells if stop == len(folds) else 0):
        if cell != skipped:
            everyone = converted(nothing, np.int32)
            for fold in range(len(by_fold)):
                everyone += converted(load_at(by_fold[fold], cell * ROW, ROW), np.int32)
            store_at(whole, cell * ROW, everyone)
