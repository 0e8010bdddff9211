"""Subjects divided into folds and cells, and sorted so that each cell of each fold is one run."""

from typing import NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, routine
from pyfut.tables.lanes import WIDTH
from pyfut.tables.sieve import MESH, n_matching, sift, with_room

LEVELS = 3
MOST_SPARSE_CELLS = 81
"""Beyond this many cells, the empty ones are dropped and the rest renumbered."""
_MOST_SIFTED_CELLS, _SAMPLES = 9, 32


class Folds(NamedTuple):
    """Fold `f` tests on the subjects `order[bounds[f]:bounds[f + 1]]` and trains on the rest.

    `mixed` takes a subject from each fold in turn. Tallies made in that order seldom wait for the last one.
    """

    labels: np.ndarray
    order: np.ndarray
    bounds: np.ndarray
    mixed: np.ndarray
    is_sorted: bool

    @classmethod
    def from_labels(cls, labels: np.ndarray) -> "Folds":
        order, bounds = np.argsort(labels, kind="stable"), np.append(0, np.cumsum(np.bincount(labels)))
        mixed = order[np.argsort(np.arange(len(order)) - bounds[labels[order]], kind="stable")]
        arrays = (values.astype(np.uint32) for values in (labels, order, bounds, mixed))
        return cls._make([*arrays, bool((labels[1:] >= labels[:-1]).all())])

    @classmethod
    def single(cls, n_subjects: int) -> "Folds":
        everyone, bounds = np.arange(n_subjects, dtype=np.uint32), np.array([0, n_subjects], np.uint32)
        return cls(np.zeros(n_subjects, np.uint32), everyone, bounds, everyone, True)

    def with_empty_fold(self) -> "Folds":
        return self._replace(bounds=np.append(self.bounds, self.bounds[-1]))

    @property
    def size(self) -> int:
        return len(self.bounds) - 1


class Partitions(NamedTuple):
    """Several ways to divide the subjects into cells, each sorted by fold and then by cell.

    Unless it `lists_largest`, that cell's runs may be empty, and it need be only about the largest.
    """

    order: np.ndarray
    bounds: np.ndarray
    n_cells: np.ndarray
    largest_cell: np.ndarray
    cell_of: np.ndarray
    lists_largest: bool

    @classmethod
    def allocate(cls, count: int, most_cells: int, folds: Folds, lists_largest: bool = False) -> "Partitions":
        return cls(
            order=with_room(count, len(folds.order)),
            bounds=np.empty((count, folds.size * most_cells + 1), np.uint32),
            n_cells=np.empty(count, np.int64),
            largest_cell=np.empty(count, np.int64),
            cell_of=with_room(len(folds.order))[:-MESH],
            lists_largest=lists_largest,
        )


class FactorLevels(NamedTuple):
    """The markers of the tiles, numbered from 0, and after them the environment factors.

    `usable` holds a bit for each lane, and `environment` the levels as (factors, subjects).
    """

    tiles: np.ndarray
    usable: np.ndarray
    n_markers: int
    environment: np.ndarray
    environment_levels: np.ndarray


class Job(NamedTuple):
    """Each prefix is completed by every usable marker from its `first` on, within a range of tiles.

    Where `first` is negative, the prefix is a whole combination.
    """

    prefixes: np.ndarray
    first: np.ndarray
    start: int
    stop: int


@inlined
def lane_masks(marker: int) -> tuple[np.uint32, np.uint32]:
    """The marker's bit for one copy, and for two, in the words of its tile."""
    return np.uint32(1 << marker % WIDTH), np.uint32(1 << marker % WIDTH + WIDTH)


@routine
def divide(factors: FactorLevels, number: int, cell_of: np.ndarray) -> int:
    """Divide each subject's cell by the levels of a factor, and return how many levels it has."""
    if number < factors.n_markers:
        tile, (one, two) = factors.tiles[number // WIDTH], lane_masks(number)
        for subject in range(len(cell_of)):
            copies = (tile[subject] & one != 0) + 2 * (tile[subject] & two != 0)
            cell_of[subject] = LEVELS * cell_of[subject] + copies
        return LEVELS
    exposure = number - factors.n_markers
    codes, n_levels = factors.environment[exposure], factors.environment_levels[exposure]
    for subject in range(len(cell_of)):
        cell_of[subject] = n_levels * cell_of[subject] + codes[subject]
    return n_levels


@routine
def assign_cells(
    factors: FactorLevels, combination: np.ndarray, cell_of: np.ndarray, renumbered: np.ndarray
) -> int:
    """Fill `cell_of` and return the number of cells."""
    for subject in range(len(cell_of)):
        cell_of[subject] = 0
    n_cells = 1
    for number in combination:
        n_cells *= divide(factors, number, cell_of)
        if n_cells > MOST_SPARSE_CELLS:
            for cell in range(n_cells):
                renumbered[cell] = 0
            for cell in cell_of:
                renumbered[cell] = 1
            n_occupied = 0
            for cell in range(n_cells):
                n_occupied, renumbered[cell] = n_occupied + renumbered[cell], n_occupied
            for subject in range(len(cell_of)):
                cell_of[subject] = renumbered[cell_of[subject]]
            n_cells = n_occupied
    return n_cells


@inlined
def open_lanes(factors: FactorLevels, tile: int, prefix: np.ndarray, first: int) -> int:
    """A bit for each usable marker of a tile that comes at or after `first` and is not in the prefix."""
    lanes = factors.usable[tile] & -1 << min(max(first - tile * WIDTH, 0), WIDTH)
    for number in prefix:
        if number < factors.n_markers and number // WIDTH == tile:
            lanes &= ~(1 << number % WIDTH)
    return lanes


@inlined
def _guess_largest(cell_of: np.ndarray, n_cells: int) -> int:
    largest = most = 0
    for cell in range(n_cells):
        size = 0
        for first in range(0, len(cell_of) - MESH, max(MESH, len(cell_of) // _SAMPLES)):
            size += n_matching(cell_of, first, cell)
        if size > most:
            largest, most = cell, size
    return largest


@inlined
def _sift_out(partitions: Partitions, n_cells: int, folds: Folds, order: np.ndarray, ends: np.ndarray) -> int:
    """Pick out each cell in turn, from folds whose subjects lie side by side. Returns the largest."""
    cell_of, end = partitions.cell_of, np.uint64(0)
    largest = _guess_largest(cell_of, n_cells)
    for fold in range(len(folds.bounds) - 1):
        for cell in range(n_cells):
            if cell != largest or partitions.lists_largest:
                end = sift(cell_of, folds.bounds[fold], folds.bounds[fold + 1], -1, cell, order, end)
            ends[fold * n_cells + cell] = end
    return largest


@inlined
def _count_out(run_of: np.ndarray, n_cells: int, folds: Folds, order: np.ndarray, ends: np.ndarray) -> int:
    """A counting sort, whose time does not grow with the cells. Returns the largest."""
    for subject in range(len(run_of)):
        run_of[subject] += folds.labels[subject] * n_cells
    for run in range(len(ends)):
        ends[run] = 0
    for turn in range(len(run_of)):
        ends[run_of[folds.mixed[turn]]] += 1
    largest = most = start = 0
    for cell in range(n_cells):
        size = 0
        for run in range(cell, len(ends), n_cells):
            size += ends[run]
        if size > most:
            largest, most = cell, size
    for run in range(len(ends)):
        ends[run], start = start, start + ends[run]
    for turn in range(len(run_of)):
        subject = folds.mixed[turn]
        position = ends[run_of[subject]]
        ends[run_of[subject]] = position + 1
        order[position] = subject
    return largest


@routine
def arrange(partitions: Partitions, slot: int, n_cells: int, folds: Folds) -> None:
    """Fill a slot from `partitions.cell_of`, which this uses up."""
    order, ends = partitions.order[slot], partitions.bounds[slot, 1 : (len(folds.bounds) - 1) * n_cells + 1]
    partitions.bounds[slot, 0], partitions.n_cells[slot] = 0, n_cells
    if folds.is_sorted and n_cells <= _MOST_SIFTED_CELLS:
        partitions.largest_cell[slot] = _sift_out(partitions, n_cells, folds, order, ends)
    else:
        partitions.largest_cell[slot] = _count_out(partitions.cell_of, n_cells, folds, order, ends)
