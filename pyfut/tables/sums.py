"""What the two sweeps share: the subjects sorted by a job's prefixes, and the tables for a method."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.lanes import Lanes, load
from pyfut.tables.partitions import FactorLevels, Job, Partitions, arrange, assign_cells
from pyfut.tables.queue import Place
from pyfut.tables.rounding import Blocks

NO_CELL: Any = np.int64(-1)  # a plain number would have its callees compiled twice
ZERO: Any = np.int64(0)


class Sums(NamedTuple):
    """Of a prefix's cells by a marker's genotypes. Each entry is some lanes, or one number for all.

    Attributes:
        ones, twos: By cell of the prefix, but for the largest: of the heterozygotes, and of one homozygote.
        cells: By cell of the prefix.
        all_ones, all_twos: Over the cells.
    """

    ones: np.ndarray
    twos: np.ndarray
    cells: np.ndarray
    all_ones: np.ndarray
    all_twos: np.ndarray


class FoldedSums(NamedTuple):
    """The arrays of `folds` start with the fold."""

    whole: Sums
    folds: Sums


@inlined
def in_fold(sums: FoldedSums, fold: int) -> Sums:
    ones, twos, cells, all_ones, all_twos = sums.folds
    return Sums(ones[fold], twos[fold], cells[fold], all_ones[fold], all_twos[fold])


def over_cells(step: Callable[..., Lanes]) -> Any:
    """What takes a running `total` through each cell of the prefix.

    It calls `step(context, total, cell, sums of the other homozygote, of ones, of twos)` for the new total.
    """

    @inlined
    def through_cells(context: Any, total: Lanes, sums: Sums, place: Place) -> Lanes:
        ones, twos, largest = load(sums.all_ones), load(sums.all_twos), np.uint64(place.largest)
        for cell in range(np.uint64(place.n_cells)):
            if cell != largest:
                one, two = load(sums.ones[cell]), load(sums.twos[cell])
                total = step(context, total, cell, load(sums.cells[cell]) - one - two, one, two)
                ones, twos = ones - one, twos - two
        return step(context, total, largest, load(sums.cells[largest]) - ones - twos, ones, twos)

    return through_cells


class Prefixes(NamedTuple):
    """The subjects, sorted by block and by the cells of each prefix of a job."""

    factors: FactorLevels
    blocks: Blocks
    partitions: Partitions
    renumbered: np.ndarray


@kernel
def arrange_all(prefixes: Prefixes, job: Job) -> None:
    partitions = prefixes.partitions
    for slot in range(len(job.prefixes)):
        n_cells = assign_cells(prefixes.factors, job.prefixes[slot], partitions.cell_of, prefixes.renumbered)
        arrange(partitions, slot, n_cells, prefixes.blocks.members)
