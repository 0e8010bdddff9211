"""A sweep over a job's combinations for one draw, with markers in the lanes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, pasted
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import Job, open_lanes
from pyfut.tables.queue import Place, Queue, is_full
from pyfut.tables.rows import Tables, blank_rows, fill_rows, sum_runs
from pyfut.tables.sums import NO_CELL, ZERO, FoldedSums, Prefixes, Sums


class MarkerSweep(NamedTuple):
    """Arrays start with the row of `values`: one for each of some draws, and then any of a second kind.

    Attributes:
        draws: The first, and their number. They share the row of the second kind.
        tables: For the two tiles in hand, and then for each prefix; but if the subjects are one segment,
            only for the prefix in hand.
        cells: The sums of each prefix's own cells.
    """

    prefixes: Prefixes
    draws: tuple[int, int]
    values: np.ndarray
    rows: np.ndarray
    tables: Tables
    cells: Tables

    @classmethod
    def of(cls, prefixes: Prefixes, kinds: Sequence[np.ndarray], n_cells: int) -> list["MarkerSweep"]:
        """Each of the `kinds` is by draw and subject. One sweep serves all if the last has one row."""
        (n_draws, n_subjects), n_slots = kinds[0].shape, len(prefixes.partitions.order)
        if len(kinds[-1]) < n_draws:
            groups = {(0, n_draws): np.vstack(kinds)}
        else:
            groups = {(draw, 1): np.array([kind[draw] for kind in kinds]) for draw in range(n_draws)}
        n_values, blocks = max(map(len, groups.values())), prefixes.blocks
        n_rows = min(blocks.segment_size, n_subjects)
        space = (
            blank_rows(n_values, n_rows),
            Tables.allocate((n_values, 1 + (n_slots if n_rows < n_subjects else 1)), blocks, n_cells),
            Tables.allocate((n_values, n_slots), blocks, n_cells, entry=()),
        )
        return [cls(prefixes, draws, values, *space) for draws, values in groups.items()]

    def prepare(self, job: Job) -> None:
        _sum_cells(self.prefixes, self.values, len(job.first), self.cells)


@inlined
def _add_run(values: np.ndarray, order: np.ndarray, start: np.uint32, stop: np.uint32) -> int:
    total = 0
    for position in range(np.uint64(start), np.uint64(stop)):
        total += values[order[position]]
    return total


@kernel
def _sum_cells(prefixes: Prefixes, kinds: np.ndarray, n_slots: int, cells: Tables) -> None:
    """The largest cell has what the others leave of each block."""
    partitions, blocks, everyone = prefixes.partitions, prefixes.blocks, prefixes.blocks.members
    for kind in range(len(kinds)):
        values, by_fold, whole = kinds[kind], cells.folds[kind], cells.whole[kind]
        for block, fold in enumerate(blocks.folds):
            in_block = _add_run(values, everyone.order, everyone.bounds[block], everyone.bounds[block + 1])
            for slot in range(n_slots):
                n_cells, largest, left = partitions.n_cells[slot], partitions.largest_cell[slot], in_block
                order, bounds = partitions.order[slot], partitions.bounds[slot, block * n_cells :]
                for turn in range(1, n_cells + 1):
                    cell = largest + turn - n_cells * (largest + turn >= n_cells)
                    total = (
                        left if cell == largest else _add_run(values, order, bounds[cell], bounds[cell + 1])
                    )
                    by_fold[slot, fold, cell] = total + by_fold[slot, fold, cell] * (
                        not blocks.is_first[block]
                    )
                    whole[slot, cell] = total + whole[slot, cell] * (block > 0)
                    left -= total


@inlined
def _of_tile(sweep: MarkerSweep, kind: int, own: int, slot: int, half: int) -> FoldedSums:
    (folds, whole), cells, one, two = sweep.tables, sweep.cells, 2 * half, 2 * half + 1
    return FoldedSums(
        Sums(
            whole[kind, own, :, one],
            whole[kind, own, :, two],
            cells.whole[kind, slot],
            whole[kind, 0, 0, one],
            whole[kind, 0, 0, two],
        ),
        Sums(
            folds[kind, own, :, :, one],
            folds[kind, own, :, :, two],
            cells.folds[kind, slot],
            folds[kind, 0, :, 0, one],
            folds[kind, 0, :, 0, two],
        ),
    )


def over_markers(visit: Callable[..., None]) -> Any:
    """The sweep from a tile on, until the queue is full. It returns the tile that comes next.

    It calls `visit(context, queue, place, folded sums of the first kind, of the last, the last's whole)`.
    """

    @pasted
    def sweep_job(sweep: MarkerSweep, job: Job, tile: int, context: Any, queue: Queue) -> int:
        (factors, blocks, partitions, _), (first_draw, n_draws), values, rows, (folds, whole), _cells = sweep
        while tile < job.stop and not is_full(queue):
            words, others = factors.tiles[tile], factors.tiles[min(tile + 1, job.stop - 1)]
            for segment in range(len(blocks.segments) - 1):
                low, high = segment * blocks.segment_size, (segment + 1) * blocks.segment_size
                start, stop = blocks.segments[segment], blocks.segments[segment + 1]
                span = blocks.folds, blocks.is_first, start, stop
                for kind in range(len(values)):
                    fill_rows(words[low:], others[low:], values[kind, low:high], rows[kind])
                # The tiles' own totals come first, as if for an empty prefix.
                for slot in range(-1, len(job.first)):
                    order, bounds = blocks.members.order, blocks.members.bounds
                    n_cells, largest, own = ZERO + 1, NO_CELL, min(slot + 1, whole.shape[1] - 1)
                    if slot >= 0:
                        if job.first[slot] >= (tile + 2) * WIDTH:
                            continue
                        order, bounds = partitions.order[slot], partitions.bounds[slot]
                        n_cells, largest = partitions.n_cells[slot], partitions.largest_cell[slot]
                    for kind in range(len(values)):
                        by_fold, everyone = folds[kind, own], whole[kind, own]
                        sum_runs(rows[kind], low, order, bounds, n_cells, largest, span, by_fold, everyone)
                    for half in range(min(2, job.stop - tile) if own and stop == len(blocks.folds) else 0):
                        prefix, marker = job.prefixes[slot], (tile + half) * WIDTH
                        lanes = open_lanes(factors, tile + half, prefix, job.first[slot])
                        for draw in range(first_draw, first_draw + n_draws * (lanes != 0)):
                            place = Place(prefix, n_cells, largest, marker, draw, False, lanes, draw)
                            first = _of_tile(sweep, draw - first_draw, own, slot, half)
                            last = _of_tile(sweep, len(values) - 1, own, slot, half)
                            visit(context, queue, place, first, last, last.whole)
            tile += 2
        return tile

    return sweep_job
