"""A sweep over a job's combinations for one draw, with markers in the lanes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, pasted, scratch
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import Job, open_lanes
from pyfut.tables.queue import Place, Queue, is_full
from pyfut.tables.rows import QUARTERS, blank_rows, fill_rows, sum_runs, to_training_sets
from pyfut.tables.sums import NO_CELL, ZERO, Prefixes, Sums


class MarkerSweep(NamedTuple):
    """Arrays start with the *kind* of value, of which there are one or two.

    Attributes:
        tables: For each prefix, but if the subjects are one segment, for the prefix in hand.
        cells, totals: The sums of each prefix's own cells, and those of the two tiles in hand.
    """

    prefixes: Prefixes
    draw: int
    values: np.ndarray
    rows: np.ndarray
    tables: np.ndarray
    cells: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, prefixes: Prefixes, values: np.ndarray, n_cells: int) -> list["MarkerSweep"]:
        """One for each draw of `values`, which are by kind, draw and subject. They share their space."""
        (n_kinds, _, n_subjects), n_slots = values.shape, len(prefixes.partitions.order)
        n_sets, n_rows = prefixes.blocks.n_folds + 1, min(prefixes.blocks.segment_size, n_subjects)
        n_tables = n_slots if n_rows < n_subjects else 1
        space = (
            blank_rows(n_kinds, n_rows),
            scratch((n_kinds, n_tables, n_sets, n_cells, QUARTERS, WIDTH), np.int32),
            np.empty((n_kinds, n_slots, n_sets, n_cells), np.int32),
            scratch((n_kinds, n_sets, 1, QUARTERS, WIDTH), np.int32),
        )
        return [cls(prefixes, draw, own.copy(), *space) for draw, own in enumerate(values.swapaxes(0, 1))]

    def prepare(self, job: Job) -> None:
        _sum_cells(self.prefixes, self.values, len(job.first), self.cells)


@kernel
def _sum_cells(prefixes: Prefixes, kinds: np.ndarray, n_slots: int, cells: np.ndarray) -> None:
    partitions, blocks = prefixes.partitions, prefixes.blocks
    for kind in range(len(kinds)):
        for slot in range(n_slots):
            order, bounds, n_cells = partitions.order[slot], partitions.bounds[slot], partitions.n_cells[slot]
            values, sums = kinds[kind], cells[kind, slot]
            for cell in range(n_cells):
                for fold in range(len(sums)):
                    sums[fold, cell] = 0
                for block, fold in enumerate(blocks.folds):
                    run, total = block * n_cells + cell, 0
                    for position in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
                        total += values[order[position]]
                    sums[fold, cell] -= total
                    sums[blocks.n_folds, cell] += total
                for fold in range(blocks.n_folds):
                    sums[fold, cell] += sums[blocks.n_folds, cell]


@inlined
def _of_tile(table: np.ndarray, cells: np.ndarray, totals: np.ndarray, half: int) -> Sums:
    one, two = 2 * half, 2 * half + 1
    return Sums(table[:, :, one], table[:, :, two], cells, totals[:, 0, one], totals[:, 0, two])


def over_markers(visit: Callable[..., None]) -> Any:
    """The sweep from a tile on, until the queue is full. It returns the tile that comes next.

    It calls `visit(context, queue, place, sums of the first kind, of the last, of the last again)`.
    """

    @pasted
    def sweep_job(sweep: MarkerSweep, job: Job, tile: int, context: Any, queue: Queue) -> int:
        (factors, blocks, partitions, _), (_, draw, values, rows, tables, cells, totals) = (
            sweep.prefixes,
            sweep,
        )
        everyone, last = blocks.members, len(values) - 1
        while tile < job.stop and not is_full(queue):
            words, others = factors.tiles[tile], factors.tiles[min(tile + 1, job.stop - 1)]
            for segment in range(len(blocks.segments) - 1):
                low, high = segment * blocks.segment_size, (segment + 1) * blocks.segment_size
                start, stop = blocks.segments[segment], blocks.segments[segment + 1]
                span = blocks.folds, blocks.is_first, start, stop
                for kind in range(len(values)):
                    fill_rows(words[low:], others[low:], values[kind, low:high], rows[kind])
                    sum_runs(
                        rows[kind],
                        low,
                        everyone.order,
                        everyone.bounds,
                        ZERO + 1,
                        NO_CELL,
                        span,
                        totals[kind],
                    )
                    if stop == len(blocks.folds):
                        to_training_sets(totals[kind], ZERO + 1, NO_CELL)
                for slot in range(len(job.first)):
                    if job.first[slot] >= (tile + 2) * WIDTH:
                        continue
                    order, bounds, own = (
                        partitions.order[slot],
                        partitions.bounds[slot],
                        min(slot, tables.shape[1] - 1),
                    )
                    n_cells, largest = partitions.n_cells[slot], partitions.largest_cell[slot]
                    for kind in range(len(values)):
                        sum_runs(rows[kind], low, order, bounds, n_cells, largest, span, tables[kind, own])
                        if stop == len(blocks.folds):
                            to_training_sets(tables[kind, own], n_cells, largest)
                    for half in range(min(2, job.stop - tile) if stop == len(blocks.folds) else 0):
                        prefix, marker = job.prefixes[slot], (tile + half) * WIDTH
                        lanes = open_lanes(factors, tile + half, prefix, job.first[slot])
                        if lanes:
                            place = Place(prefix, n_cells, largest, marker, draw, False, lanes, draw)
                            first = _of_tile(tables[0, own], cells[0, slot], totals[0], half)
                            second = _of_tile(tables[last, own], cells[last, slot], totals[last], half)
                            visit(context, queue, place, first, second, second)
            tile += 2
        return tile

    return sweep_job
