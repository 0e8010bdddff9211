"""Four statistics of every pair's table, in single precision.

- Joint: the sum of squares among all the pair's cells.
- Carriers: the best contrast of those who carry an allele of both markers with everyone else.
- Interaction: the joint sum of squares less that of the two main effects.
- Product: the better of the product of the trends, and that of carrying the rarer alleles.

Scores have mean 0 and variance 1. `damping` is added to each count, so that no single outlier wins.
"""

from typing import NamedTuple

import numpy as np

from pyfut.methods.combinations import Job
from pyfut.tables.cells import tabulate, tabulate_margins
from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.lanes import WIDTH, Lanes, largest, load, maximum, store, where, zeros
from pyfut.tables.packing import CountedScores, coarsened, counts_and_sums
from pyfut.tables.partitions import LEVELS, FactorLevels, Folds, Partitions, arrange, divide, open_lanes

JOINT, CARRIERS, INTERACTION, PRODUCT, R_SQUARED, FACTORS = range(6)
"""The columns of a row that the kernel lists; its factors run from the last of these on."""
_TOTAL = 1


class Packing(NamedTuple):
    """How one row of scores was packed."""

    count_bits: int
    scale: float


@inlined
def _cell(sums: np.ndarray, level: int, packing: Packing) -> tuple[Lanes, Lanes]:
    size, score = counts_and_sums(load(sums[_TOTAL, level]), packing.count_bits)
    return size, score * (1 / packing.scale)


@inlined
def _row(sums: np.ndarray, packing: Packing) -> tuple[Lanes, Lanes]:
    packed = load(sums[_TOTAL, 0]) + load(sums[_TOTAL, 1]) + load(sums[_TOTAL, 2])
    size, score = counts_and_sums(packed, packing.count_bits)
    return size, score * (1 / packing.scale)


@inlined
def _association(
    partitions: Partitions, n_rows: int, is_marker: bool, packing: Packing, damping: float
) -> tuple[Lanes, Lanes]:
    joint, carriers, n_subjects = zeros(np.float32), zeros(np.float32), len(partitions.cell_of)
    for row in range(n_rows):
        row_size, row_score = _row(partitions.table[row], packing)
        for level in range(LEVELS):
            size, score = _cell(partitions.table[row], level, packing)
            joint += score * score / (size + damping)
            # Carriers are everyone but one homozygote; of an exposure, everyone but one level.
            if level != 1 and not (is_marker and row == 1):
                column_size, column_score = _cell(partitions.margins, level, packing)
                others, others_score = row_size + column_size - size, row_score + column_score - score
                spread = others * (1 - others * (1 / n_subjects)) + damping
                carriers = maximum(carriers, others_score * others_score / spread)
    return joint, carriers


@inlined
def _main_effects(partitions: Partitions, n_rows: int, packing: Packing) -> tuple[Lanes, Lanes]:
    """The sum of squares of the rows and then of the genotypes given the rows; and the factors' r²."""
    n_subjects = len(partitions.cell_of)
    ones, one_score = _cell(partitions.margins, 1, packing)
    twos, two_score = _cell(partitions.margins, 2, packing)
    copies, squared_copies = ones + 2 * twos, ones + 4 * twos
    # The ridge stands in for a genotype that is absent or that the rows determine.
    ones, twos, both = ones + 1e-5 * n_subjects, twos + 1e-5 * n_subjects, zeros(np.float32)
    explained = rows = squared_rows = products = zeros(np.float32)
    for row in range(n_rows):
        size, score = _row(partitions.table[row], packing)
        one, two = _cell(partitions.table[row], 1, packing)[0], _cell(partitions.table[row], 2, packing)[0]
        inverse = 1 / maximum(size, 1)
        explained += score * score * inverse
        one_score, two_score = one_score - one * score * inverse, two_score - two * score * inverse
        ones, twos, both = ones - one * one * inverse, twos - two * two * inverse, both - one * two * inverse
        rows, squared_rows, products = (
            rows + size * row,
            squared_rows + size * row**2,
            products + (one + 2 * two) * row,
        )
    two_score, twos = two_score - one_score * both / ones, twos - both * both / ones
    explained += one_score * one_score / ones + two_score * two_score / twos
    covariance = products - rows * copies / n_subjects
    spreads = (squared_rows - rows * rows / n_subjects) * (squared_copies - copies * copies / n_subjects)
    return explained, covariance * covariance / maximum(spreads, 1e-6)


@inlined
def _product(
    partitions: Partitions, n_rows: int, packing: Packing, of_carriers: bool, are_rows_carriers: bool
) -> Lanes:
    n_subjects, zero = len(partitions.cell_of), zeros(np.float32)
    ones, twos = _cell(partitions.margins, 1, packing)[0], _cell(partitions.margins, 2, packing)[0]
    middle, last, row_mean, row_middle = zero + 1, 2.0, 0.0, 1.0
    if of_carriers:
        middle, last = where(ones + 2 * twos > n_subjects, zero, 1), 1.0
    for row in range(n_rows):
        row_mean += row * largest(_row(partitions.table[row], packing)[0]) / n_subjects
    if are_rows_carriers:
        row_middle = 1.0 if row_mean <= 1 else 0.0
        sizes = largest(_row(partitions.table[1], packing)[0]), largest(_row(partitions.table[2], packing)[0])
        row_mean = (row_middle * sizes[0] + sizes[1]) / n_subjects
    mean, total, first, second = (ones * middle + twos * last) * (1 / n_subjects), zero, zero, zero
    for row in range(n_rows):
        height = ((row_middle if row == 1 else row / 2) if are_rows_carriers else float(row)) - row_mean
        for level in range(LEVELS):
            size, score = _cell(partitions.table[row], level, packing)
            weight = ((middle if level == 1 else zero + last * level / 2) - mean) * height
            total, first, second = (
                total + weight * score,
                first + weight * size,
                second + weight * weight * size,
            )
    return total * total / maximum(second - first * first * (1 / n_subjects), 1e-3)


@kernel
def scan_job(
    factors: FactorLevels,
    job: Job,
    everyone: Folds,
    counted: CountedScores,
    coarse_values: np.ndarray,
    damping: float,
    partitions: Partitions,
    maxima: np.ndarray,
    floors: np.ndarray,
    lanes_out: np.ndarray,
    found: np.ndarray,
) -> int:
    """Raise each permutation's `maxima` of the joint and carrier statistics.

    If `found` has rows, also list there each pair with a statistic above its floor, and return how many.
    """
    n_found, values = 0, counted.values
    for slot in range(len(job.prefixes)):
        for subject in range(len(partitions.cell_of)):
            partitions.cell_of[subject] = 0
        arrange(partitions, slot, divide(factors, job.prefixes[slot, 0], partitions.cell_of), everyone)
    for draw in range(len(values)):
        best_joint, best_carriers = zeros(np.float32), zeros(np.float32)
        packing = Packing(counted.count_bits, counted.scales[draw])
        coarse = coarsened(values[draw], packing.count_bits, coarse_values)
        for tile in range(job.start, job.stop):
            tabulate_margins(factors.tiles[tile], values[draw], coarse, everyone, partitions.margins)
            for slot in range(len(job.prefixes)):
                lanes = open_lanes(factors, tile, job.prefixes[slot], job.first[slot])
                if not lanes:
                    continue
                tabulate(
                    factors.tiles[tile],
                    values[draw],
                    coarse,
                    partitions,
                    slot,
                    partitions.margins,
                    partitions.table,
                )
                anchor, n_rows = job.prefixes[slot, 0], partitions.n_cells[slot]
                joint, carriers = _association(
                    partitions, n_rows, anchor < factors.n_markers, packing, damping
                )
                best_joint = maximum(best_joint, where(lanes, joint, 0))
                best_carriers = maximum(best_carriers, where(lanes, carriers, 0))
                if not len(found):
                    continue
                explained, r_squared = _main_effects(partitions, n_rows, packing)
                interaction = (joint - explained) / maximum(1 - joint * (1 / values.shape[1]), 0.2)
                lanes &= (
                    (joint >= floors[JOINT])
                    | (carriers >= floors[CARRIERS])
                    | (interaction >= floors[INTERACTION])
                )
                if not lanes:
                    continue
                product = maximum(
                    _product(partitions, n_rows, packing, False, False),
                    _product(partitions, n_rows, packing, True, anchor < factors.n_markers),
                )
                store(lanes_out[PRODUCT], product)
                store(lanes_out[JOINT], joint)
                store(lanes_out[CARRIERS], carriers)
                store(lanes_out[INTERACTION], interaction)
                store(lanes_out[R_SQUARED], r_squared)
                for lane in range(WIDTH):
                    if lanes >> lane & 1:
                        for column in range(FACTORS):
                            found[n_found, column] = lanes_out[column, lane]
                        marker = tile * WIDTH + lane
                        found[n_found, FACTORS] = min(anchor, marker)
                        found[n_found, FACTORS + 1] = max(anchor, marker)
                        n_found += 1
        maxima[draw, JOINT] = max(maxima[draw, JOINT], largest(best_joint))
        maxima[draw, CARRIERS] = max(maxima[draw, CARRIERS], largest(best_carriers))
    return n_found
