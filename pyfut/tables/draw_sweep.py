"""A sweep over a job's combinations with draws in the lanes, which share the lists and counts of subjects.

Only subjects outside both the prefix's largest cell and the marker's commoner homozygote are visited.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, pasted, routine
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import Job, lane_masks, open_lanes
from pyfut.tables.queue import Place, Queue, is_full
from pyfut.tables.rounding import Blocks
from pyfut.tables.rows import ROW, Tables, rows_of_draws, sum_runs
from pyfut.tables.sums import NO_CELL, ZERO, FoldedSums, Prefixes, Sums


class DrawSweep(NamedTuple):
    """A *sheet* is the rows of 64 draws of one kind. `lists` and `ends` hold the subjects to be visited.

    Attributes:
        tables, totals: Of the combination in hand, and of each marker of the tile: first for the
            heterozygotes, and then for the rarer homozygotes.
        cells: Of each prefix.
        table_sizes, total_sizes, cell_sizes: Likewise, the counts of all subjects.
        homozygotes: Each marker's rarer one, as a bit of the tile's words; or 0 for having no copy.
    """

    prefixes: Prefixes
    n_draws: int
    sheets: np.ndarray
    lists: np.ndarray
    ends: np.ndarray
    homozygotes: np.ndarray
    tables: Tables
    totals: Tables
    cells: Tables
    table_sizes: np.ndarray
    total_sizes: np.ndarray
    cell_sizes: np.ndarray

    @classmethod
    def of(cls, prefixes: Prefixes, values: np.ndarray, n_cells: int) -> list["DrawSweep"]:
        """One for all the draws of `values`, which are by kind, draw and subject."""
        sheets, n_slots, blocks = rows_of_draws(values), len(prefixes.partitions.order), prefixes.blocks
        sweep = cls(
            prefixes,
            values.shape[1],
            sheets,
            lists=np.empty((2, values.shape[2] + 1), np.uint32),
            ends=np.zeros((2, prefixes.partitions.bounds.shape[1]), np.uint32),
            homozygotes=np.empty(WIDTH, np.uint32),
            tables=Tables.allocate((2, len(sheets)), blocks, n_cells),
            totals=Tables.allocate((2 * WIDTH, len(sheets)), blocks, 1),
            cells=Tables.allocate((n_slots, len(sheets)), blocks, n_cells),
            table_sizes=np.empty((2, n_cells), np.int32),
            total_sizes=np.empty((2 * WIDTH, 1), np.int32),
            cell_sizes=np.empty((n_slots, n_cells), np.int32),
        )
        return [sweep]

    def prepare(self, job: Job) -> None:
        _sum_cells(self.prefixes, self.sheets, len(job.first), self.cells, self.cell_sizes)


@routine
def _tabulate(
    sheets: np.ndarray,
    blocks: Blocks,
    order: np.ndarray,
    bounds: np.ndarray,
    n_cells: int,
    skipped: int,
    tables: Tables,
    sizes: np.ndarray,
    row: int,
) -> None:
    """Fill a `row` of the `tables` and of the `sizes`."""
    span = blocks.folds, blocks.is_first, blocks.segments[0], blocks.segments[-1]
    for sheet in range(len(sheets)):
        by_fold, whole = tables.folds[row, sheet], tables.whole[row, sheet]
        sum_runs(sheets[sheet], ZERO, order, bounds, n_cells, skipped, span, by_fold, whole)
    for cell in range(n_cells):
        size = 0
        for block in range(len(blocks.folds)):
            run = np.uint32(block * n_cells + cell)
            size += bounds[run + 1] - bounds[run]
        sizes[row, cell] = size


@kernel
def _sum_cells(
    prefixes: Prefixes, sheets: np.ndarray, n_slots: int, cells: Tables, sizes: np.ndarray
) -> None:
    _, blocks, partitions, _ = prefixes
    for slot in range(n_slots):
        order, bounds, n_cells = partitions.order[slot], partitions.bounds[slot], partitions.n_cells[slot]
        _tabulate(sheets, blocks, order, bounds, n_cells, NO_CELL, cells, sizes, slot)


@routine
def _rarer_homozygote(words: np.ndarray, marker: int) -> np.uint32:
    copies, (one, two) = 0, lane_masks(marker)
    for subject in range(len(words)):
        copies += (words[subject] & one != 0) + 2 * (words[subject] & two != 0)
    return two if copies <= len(words) else np.uint32(0)


@routine
def _pick(
    words: np.ndarray,
    marker: int,
    rarer: np.uint32,
    order: np.ndarray,
    bounds: np.ndarray,
    n_blocks: int,
    n_cells: int,
    skipped: int,
    lists: np.ndarray,
    ends: np.ndarray,
) -> None:
    """From some runs, list a marker's heterozygotes and its rarer homozygotes."""
    (one, two), ones, twos = lane_masks(marker), lists[0], lists[1]
    n_ones, n_twos, either = np.uint64(0), np.uint64(0), np.uint32(one | two)
    for block in range(n_blocks):
        for cell in range(n_cells):
            run = np.uint32(block * n_cells + cell)
            if cell != skipped:
                for position in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
                    subject = order[position]
                    call = np.uint32(words[subject] & either)
                    # Written in any case and kept if it fits, since the processor cannot guess a branch.
                    ones[n_ones] = twos[n_twos] = subject
                    n_ones, n_twos = n_ones + np.uint64(call == one), n_twos + np.uint64(call == rarer)
            ends[0, run + 1], ends[1, run + 1] = n_ones, n_twos


@inlined
def _of_draws(sweep: DrawSweep, slot: int, lane: int, sheet: int, quarter: int) -> FoldedSums:
    tables, totals, cells = sweep.tables, sweep.totals, sweep.cells
    return FoldedSums(
        Sums(
            tables.whole[0, sheet, :, quarter],
            tables.whole[1, sheet, :, quarter],
            cells.whole[slot, sheet, :, quarter],
            totals.whole[2 * lane, sheet, 0, quarter],
            totals.whole[2 * lane + 1, sheet, 0, quarter],
        ),
        Sums(
            tables.folds[0, sheet, :, :, quarter],
            tables.folds[1, sheet, :, :, quarter],
            cells.folds[slot, sheet, :, :, quarter],
            totals.folds[2 * lane, sheet, :, 0, quarter],
            totals.folds[2 * lane + 1, sheet, :, 0, quarter],
        ),
    )


@inlined
def _sizes(sweep: DrawSweep, slot: int, lane: int) -> Sums:
    own, totals = sweep.table_sizes, sweep.total_sizes
    return Sums(own[0], own[1], sweep.cell_sizes[slot], totals[2 * lane, 0], totals[2 * lane + 1, 0])


def over_draws(visit: Callable[..., None]) -> Any:
    """As `over_markers`, but the last argument of `visit` holds the counts."""

    @pasted
    def sweep_job(sweep: DrawSweep, job: Job, tile: int, context: Any, queue: Queue) -> int:
        (factors, blocks, partitions, _), n_draws, sheets, lists, ends = sweep[:5]
        last_kind, n_blocks = len(sheets) - (n_draws + ROW - 1) // ROW, len(blocks.folds)
        while tile < job.stop and not is_full(queue):
            words, wanted = factors.tiles[tile], 0
            for slot in range(len(job.first)):
                wanted |= open_lanes(factors, tile, job.prefixes[slot], job.first[slot])
            # The markers' own totals come first, as if for an empty prefix.
            for slot in range(-1, len(job.first)):
                order, bounds = blocks.members.order, blocks.members.bounds
                n_cells, largest, lanes = ZERO + 1, NO_CELL, wanted
                if slot >= 0:
                    order, bounds = partitions.order[slot], partitions.bounds[slot]
                    n_cells, largest = partitions.n_cells[slot], partitions.largest_cell[slot]
                    lanes = open_lanes(factors, tile, job.prefixes[slot], job.first[slot])
                for lane in range(WIDTH):
                    if not lanes >> lane & 1:
                        continue
                    tables, sizes, row, marker = sweep.tables, sweep.table_sizes, 0, tile * WIDTH + lane
                    if slot < 0:
                        tables, sizes, row = sweep.totals, sweep.total_sizes, 2 * lane
                        sweep.homozygotes[lane] = _rarer_homozygote(words, marker)
                    rarer = sweep.homozygotes[lane]
                    _pick(words, marker, rarer, order, bounds, n_blocks, n_cells, largest, lists, ends)
                    for level in range(2):
                        listed, runs = lists[level], ends[level]
                        _tabulate(sheets, blocks, listed, runs, n_cells, largest, tables, sizes, row + level)
                    for draw in range(0, n_draws if slot >= 0 else 0, WIDTH):
                        prefix, drawn = job.prefixes[slot], (1 << min(WIDTH, n_draws - draw)) - 1
                        place = Place(prefix, n_cells, largest, marker, draw, True, drawn, slice(draw, None))
                        sheet, quarter = draw // ROW, draw % ROW // WIDTH
                        first = _of_draws(sweep, slot, lane, sheet, quarter)
                        last = _of_draws(sweep, slot, lane, last_kind + sheet, quarter)
                        visit(context, queue, place, first, last, _sizes(sweep, slot, lane))
            tile += 1
        return tile

    return sweep_job
