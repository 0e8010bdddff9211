"""A sweep over a job's combinations with draws in the lanes, which share the lists and counts of subjects.

Only subjects outside both the prefix's largest cell and the marker's commoner homozygote are visited.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, pasted, routine
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import Job, lane_masks, open_lanes
from pyfut.tables.queue import Place, Queue, is_full
from pyfut.tables.rows import ROW, Tables, rows_of_draws, sum_runs
from pyfut.tables.sieve import sift, with_room
from pyfut.tables.sums import NO_CELL, ZERO, FoldedSums, Prefixes, Sums


class Runs(NamedTuple):
    """Some subjects by block and cell, of whom those of one cell may be `skipped`."""

    order: np.ndarray
    bounds: np.ndarray
    n_cells: int
    skipped: int


class DrawSweep(NamedTuple):
    """A *sheet* is the rows of 64 draws of one kind.

    Each marker of the tile in hand has two lists of subjects: its heterozygotes, and its rarer homozygotes.

    Attributes:
        gathered: The tile's words, in the order of the prefix in hand.
        listed, bounds: All the lists, and the runs of each.
        homozygotes: Each marker's rarer one, as a bit of the tile's words; or 0 for having no copy.
        tables, totals, cells: Of the two lists in hand, of every list without a prefix, and of each prefix.
        table_sizes, total_sizes, cell_sizes: The counts of subjects, for every list or prefix.
    """

    prefixes: Prefixes
    n_draws: int
    sheets: np.ndarray
    gathered: np.ndarray
    listed: np.ndarray
    bounds: np.ndarray
    homozygotes: np.ndarray
    tables: Tables
    totals: Tables
    cells: Tables
    table_sizes: np.ndarray
    total_sizes: np.ndarray
    cell_sizes: np.ndarray

    @classmethod
    def of(cls, prefixes: Prefixes, kinds: Sequence[np.ndarray], n_cells: int) -> list["DrawSweep"]:
        """One for all the draws. Each of the `kinds` is by draw and subject."""
        values = np.asarray(kinds)
        sheets, (n_slots, n_bounds) = rows_of_draws(values), prefixes.partitions.bounds.shape
        sweep = cls(
            prefixes,
            values.shape[1],
            sheets,
            gathered=with_room(values.shape[2]),
            listed=with_room(WIDTH * values.shape[2]),
            bounds=np.empty((2 * WIDTH, n_bounds), np.uint32),
            homozygotes=np.empty(WIDTH, np.uint32),
            tables=Tables.allocate((2, len(sheets)), prefixes.blocks, n_cells),
            totals=Tables.allocate((2 * WIDTH, len(sheets)), prefixes.blocks, 1),
            cells=Tables.allocate((n_slots, len(sheets)), prefixes.blocks, n_cells),
            table_sizes=np.empty((2 * WIDTH, n_cells), np.int32),
            total_sizes=np.empty((2 * WIDTH, 1), np.int32),
            cell_sizes=np.empty((n_slots, n_cells), np.int32),
        )
        return [sweep]

    def prepare(self, job: Job) -> None:
        _sum_cells(self, len(job.first))


@routine
def _tabulate(sweep: DrawSweep, runs: Runs, first_sheet: int, tables: Tables, row: int) -> None:
    """Fill a row of the tables for 64 draws, of each kind."""
    blocks, (order, bounds, n_cells, skipped) = sweep.prefixes.blocks, runs
    span = blocks.folds, blocks.is_first, blocks.segments[0], blocks.segments[-1]
    for sheet in range(first_sheet, len(sweep.sheets), _sheets_per_kind(sweep)):
        by_fold, whole = tables.folds[row, sheet], tables.whole[row, sheet]
        sum_runs(sweep.sheets[sheet], ZERO, order, bounds, n_cells, skipped, span, by_fold, whole)


@inlined
def _sheets_per_kind(sweep: DrawSweep) -> int:
    return (sweep.n_draws + ROW - 1) // ROW


@inlined
def _count(bounds: np.ndarray, n_blocks: int, n_cells: int, sizes: np.ndarray) -> None:
    for cell in range(n_cells):
        size = 0
        for run in range(cell, n_blocks * n_cells, n_cells):
            size += bounds[run + 1] - bounds[run]
        sizes[cell] = size


@kernel
def _sum_cells(sweep: DrawSweep, n_slots: int) -> None:
    _, blocks, partitions, _ = sweep.prefixes
    for slot in range(n_slots):
        runs = Runs(partitions.order[slot], partitions.bounds[slot], partitions.n_cells[slot], NO_CELL)
        _count(runs.bounds, len(blocks.folds), runs.n_cells, sweep.cell_sizes[slot])
        for sheet in range(_sheets_per_kind(sweep)):
            _tabulate(sweep, runs, sheet, sweep.cells, slot)


@routine
def _rarer_homozygote(words: np.ndarray, marker: int) -> np.uint32:
    copies, (one, two) = 0, lane_masks(marker)
    for subject in range(len(words)):
        copies += (words[subject] & one != 0) + 2 * (words[subject] & two != 0)
    return two if copies <= len(words) else np.uint32(0)


@routine
def _list_carriers(sweep: DrawSweep, words: np.ndarray, lanes: int, runs: Runs, sizes: np.ndarray) -> None:
    """Fill and count the lists of some lanes, from the subjects of some runs."""
    (order, bounds, n_cells, skipped), gathered, listed = runs, sweep.gathered, sweep.listed
    n_blocks, end = len(sweep.prefixes.blocks.folds), np.uint64(0)
    for run in range(n_blocks * n_cells):
        for position in range(np.uint64(bounds[run]), np.uint64(bounds[run + (run % n_cells != skipped)])):
            gathered[position] = words[order[position]]
    for row in range(2 * WIDTH):
        if lanes >> row // 2 & 1:
            (one, two), own = lane_masks(row // 2), sweep.bounds[row]
            call, own[0] = sweep.homozygotes[row // 2] if row % 2 else one, end
            for block in range(n_blocks):
                for cell in range(n_cells):
                    at = np.uint32(block * n_cells + cell)
                    if cell != skipped:
                        end = sift(gathered, bounds[at], bounds[at + 1], one | two, call, listed, end)
                    own[at + 1] = end
            _count(own, n_blocks, n_cells, sizes[row])
    for place in range(end):
        listed[place] = order[listed[place]]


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
    return Sums(
        own[2 * lane], own[2 * lane + 1], sweep.cell_sizes[slot], totals[2 * lane, 0], totals[2 * lane + 1, 0]
    )


def over_draws(visit: Callable[..., None]) -> Any:
    """As `over_markers`, but the last argument of `visit` holds the counts."""

    @pasted
    def sweep_job(sweep: DrawSweep, job: Job, tile: int, context: Any, queue: Queue) -> int:
        (factors, blocks, partitions, _), n_sheets = sweep.prefixes, _sheets_per_kind(sweep)
        while tile < job.stop and not is_full(queue):
            words, wanted = factors.tiles[tile], 0
            for slot in range(len(job.first)):
                wanted |= open_lanes(factors, tile, job.prefixes[slot], job.first[slot])
            for lane in range(WIDTH if wanted else 0):
                sweep.homozygotes[lane] = _rarer_homozygote(words, lane)
            # The markers' own totals come first, as if for an empty prefix.
            for slot in range(-1, len(job.first)):
                runs = Runs(blocks.members.order, blocks.members.bounds, ZERO + 1, NO_CELL)
                lanes, tables, sizes = wanted, sweep.totals, sweep.total_sizes
                if slot >= 0:
                    n_cells, largest = partitions.n_cells[slot], partitions.largest_cell[slot]
                    runs = Runs(partitions.order[slot], partitions.bounds[slot], n_cells, largest)
                    lanes = open_lanes(factors, tile, job.prefixes[slot], job.first[slot])
                    tables, sizes = sweep.tables, sweep.table_sizes
                if lanes:
                    _list_carriers(sweep, words, lanes, runs, sizes)
                # One sheet serves all the markers in turn, so that the prefix's rows stay in the cache.
                for turn in range(n_sheets * WIDTH):
                    sheet, lane = turn // WIDTH, turn % WIDTH
                    if not lanes >> lane & 1:
                        continue
                    for row in range(2 * lane, 2 * lane + 2):
                        carriers = Runs(sweep.listed, sweep.bounds[row], runs.n_cells, runs.skipped)
                        _tabulate(sweep, carriers, sheet, tables, row if slot < 0 else row % 2)
                    for draw in range(
                        sheet * ROW, min(sheet * ROW + ROW, sweep.n_draws) * (slot >= 0), WIDTH
                    ):
                        marker, drawn = tile * WIDTH + lane, (1 << min(WIDTH, sweep.n_draws - draw)) - 1
                        prefix, draws, quarter = job.prefixes[slot], slice(draw, None), draw % ROW // WIDTH
                        place = Place(prefix, runs.n_cells, runs.skipped, marker, draw, True, drawn, draws)
                        first = _of_draws(sweep, slot, lane, sheet, quarter)
                        last = _of_draws(sweep, slot, lane, len(sweep.sheets) - n_sheets + sheet, quarter)
                        visit(context, queue, place, first, last, _sizes(sweep, slot, lane))
            tile += 1
        return tile

    return sweep_job
