"""A sweep over a job's combinations with draws in the lanes, which share the lists and counts of subjects.

Only subjects outside both the prefix's largest cell and the marker's commoner homozygote are visited.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, pasted, routine, scratch
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import Job, lane_masks, open_lanes
from pyfut.tables.queue import Place, Queue, is_full
from pyfut.tables.rounding import Blocks
from pyfut.tables.rows import QUARTERS, ROW, rows_of_draws, sum_runs, to_training_sets
from pyfut.tables.sums import NO_CELL, ZERO, Prefixes, Sums


class DrawSweep(NamedTuple):
    """A *sheet* is the rows of 64 draws of one kind. `lists` and `ends` hold the subjects to be visited.

    Attributes:
        tables, cells, totals: Of the combination in hand, of each prefix, and of each marker of the tile.
        table_sizes, cell_sizes, total_sizes: Likewise, the counts of all subjects.
        homozygotes: Each marker's rarer one, as a bit of the tile's words; or 0 for having no copy.
    """

    prefixes: Prefixes
    n_draws: int
    sheets: np.ndarray
    lists: np.ndarray
    ends: np.ndarray
    homozygotes: np.ndarray
    tables: np.ndarray
    cells: np.ndarray
    totals: np.ndarray
    table_sizes: np.ndarray
    cell_sizes: np.ndarray
    total_sizes: np.ndarray

    @classmethod
    def of(cls, prefixes: Prefixes, values: np.ndarray, n_cells: int) -> list["DrawSweep"]:
        """One for all the draws of `values`, which are by kind, draw and subject."""
        sheets, (n_slots, n_subjects) = rows_of_draws(values), prefixes.partitions.order.shape

        def tables(*leading: int, size: int = n_cells) -> np.ndarray:
            return scratch(
                (*leading, len(sheets), prefixes.blocks.n_folds + 1, size, QUARTERS, WIDTH), np.int32
            )

        sweep = cls(
            prefixes,
            values.shape[1],
            sheets,
            lists=np.empty((2, n_subjects + 1), np.uint32),
            ends=np.zeros((2, prefixes.partitions.bounds.shape[1]), np.uint32),
            homozygotes=np.empty(WIDTH, np.uint32),
            tables=tables(2),
            cells=tables(n_slots),
            totals=tables(WIDTH, 2, size=1),
            table_sizes=np.empty((2, 1, n_cells), np.int32),
            cell_sizes=np.empty((n_slots, 1, n_cells), np.int32),
            total_sizes=np.empty((WIDTH, 2, 1, 1), np.int32),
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
    tables: np.ndarray,
    sizes: np.ndarray,
) -> None:
    span = blocks.folds, blocks.is_first, blocks.segments[0], blocks.segments[-1]
    for sheet in range(len(sheets)):
        sum_runs(sheets[sheet], ZERO, order, bounds, n_cells, skipped, span, tables[sheet])
        to_training_sets(tables[sheet], n_cells, skipped)
    for cell in range(n_cells):
        size = 0
        for block in range(len(blocks.folds)):
            run = np.uint32(block * n_cells + cell)
            size += bounds[run + 1] - bounds[run]
        sizes[0, cell] = size


@kernel
def _sum_cells(
    prefixes: Prefixes, sheets: np.ndarray, n_slots: int, cells: np.ndarray, sizes: np.ndarray
) -> None:
    _, blocks, partitions, _ = prefixes
    for slot in range(n_slots):
        order, bounds, n_cells = partitions.order[slot], partitions.bounds[slot], partitions.n_cells[slot]
        _tabulate(sheets, blocks, order, bounds, n_cells, NO_CELL, cells[slot], sizes[slot])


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
def _of_draws(tables: np.ndarray, cells: np.ndarray, totals: np.ndarray, sheet: int, quarter: int) -> Sums:
    return Sums(
        tables[0, sheet, :, :, quarter],
        tables[1, sheet, :, :, quarter],
        cells[sheet, :, :, quarter],
        totals[0, sheet, :, 0, quarter],
        totals[1, sheet, :, 0, quarter],
    )


def over_draws(visit: Callable[..., None]) -> Any:
    """As `over_markers`, but the last argument of `visit` holds the counts."""

    @pasted
    def sweep_job(sweep: DrawSweep, job: Job, tile: int, context: Any, queue: Queue) -> int:
        (factors, blocks, partitions, _), sheets, lists, ends = (
            sweep.prefixes,
            sweep.sheets,
            sweep.lists,
            sweep.ends,
        )
        last_kind, n_blocks = len(sheets) - (sweep.n_draws + ROW - 1) // ROW, len(blocks.folds)
        while tile < job.stop and not is_full(queue):
            words, wanted = factors.tiles[tile], 0
            for slot in range(len(job.first)):
                wanted |= open_lanes(factors, tile, job.prefixes[slot], job.first[slot])
            # The markers' own totals come first, as if for an empty prefix.
            for slot in range(-1, len(job.first)):
                order, bounds, n_cells, largest = (
                    blocks.members.order,
                    blocks.members.bounds,
                    ZERO + 1,
                    NO_CELL,
                )
                lanes = wanted
                if slot >= 0:
                    order, bounds = partitions.order[slot], partitions.bounds[slot]
                    n_cells, largest = partitions.n_cells[slot], partitions.largest_cell[slot]
                    lanes = open_lanes(factors, tile, job.prefixes[slot], job.first[slot])
                for lane in range(WIDTH):
                    if not lanes >> lane & 1:
                        continue
                    totals, total_sizes, marker = (
                        sweep.totals[lane],
                        sweep.total_sizes[lane],
                        tile * WIDTH + lane,
                    )
                    tables, sizes = sweep.tables, sweep.table_sizes
                    if slot < 0:
                        tables, sizes = totals, total_sizes
                        sweep.homozygotes[lane] = _rarer_homozygote(words, marker)
                    _pick(
                        words,
                        marker,
                        sweep.homozygotes[lane],
                        order,
                        bounds,
                        n_blocks,
                        n_cells,
                        largest,
                        lists,
                        ends,
                    )
                    for level in range(2):
                        _tabulate(
                            sheets,
                            blocks,
                            lists[level],
                            ends[level],
                            n_cells,
                            largest,
                            tables[level],
                            sizes[level],
                        )
                    for draw in range(0, sweep.n_draws if slot >= 0 else 0, WIDTH):
                        drawn, sheet, quarter = (
                            (1 << min(WIDTH, sweep.n_draws - draw)) - 1,
                            draw // ROW,
                            draw % ROW // WIDTH,
                        )
                        visit(
                            context,
                            queue,
                            Place(
                                job.prefixes[slot],
                                n_cells,
                                largest,
                                marker,
                                draw,
                                True,
                                drawn,
                                slice(draw, None),
                            ),
                            _of_draws(tables, sweep.cells[slot], totals, sheet, quarter),
                            _of_draws(tables, sweep.cells[slot], totals, last_kind + sheet, quarter),
                            Sums(
                                sizes[0],
                                sizes[1],
                                sweep.cell_sizes[slot],
                                total_sizes[0, 0],
                                total_sizes[1, 0],
                            ),
                        )
            tile += 1
        return tile

    return sweep_job
