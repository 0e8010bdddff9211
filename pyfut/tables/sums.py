"""What the two sweeps share: the subjects sorted by a job's prefixes, and the tables for a method."""

from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.lanes import Lanes, load
from pyfut.tables.partitions import FactorLevels, Job, Partitions, arrange, assign_cells
from pyfut.tables.rounding import Blocks

NO_CELL: Any = np.int64(-1)  # a plain number would have its callees compiled twice
ZERO: Any = np.int64(0)


class Sums(NamedTuple):
    """By training set, the last of which is everyone. Each entry is some lanes, or one number for all.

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


@inlined
def margins(sums: Sums, training_set: int) -> tuple[Lanes, Lanes]:
    return load(sums.all_ones[training_set]), load(sums.all_twos[training_set])


@inlined
def listed(sums: Sums, training_set: int, cell: int) -> tuple[Lanes, Lanes]:
    return load(sums.ones[training_set, cell]), load(sums.twos[training_set, cell])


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
