"""Four statistics of a pair's table, in single precision, for sixteen pairs or draws at a time.

- Joint: the sum of squares among all the pair's cells.
- Carriers: the best contrast of those who carry an allele of both markers with everyone else.
- Interaction: the joint sum of squares less that of the two main effects.
- Product: the better of the product of the trends, and that of carrying the rarer alleles.

Scores have mean 0 and variance 1. `damping` is added to each count, so that no single outlier wins.
"""

from typing import NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, scratch
from pyfut.tables.lanes import WIDTH, Lanes, load, maximum, store, where, zeros
from pyfut.tables.partitions import LEVELS

ALL = LEVELS
_JOINT, _SHARE, _CARRIERS = range(3)


class PairTable(NamedTuple):
    """By the first factor's level, the marker's genotype and the lane. The last of each holds the totals.

    Attributes:
        weights: What follows from the sizes alone, and so serves every draw.
    """

    sizes: np.ndarray
    scores: np.ndarray
    weights: np.ndarray
    n_subjects: int
    damping: float

    @classmethod
    def allocate(cls, most_rows: int, n_subjects: int, damping: float) -> "PairTable":
        sizes, scores = scratch((2, most_rows + 1, LEVELS + 1, WIDTH), np.float32)
        return cls(sizes, scores, scratch((most_rows, LEVELS, 3, WIDTH), np.float32), n_subjects, damping)


@inlined
def _others(values: np.ndarray, n_rows: int, row: int, level: int) -> Lanes:
    """Those in a row or a column, who are all but the carriers."""
    return load(values[row, ALL]) + load(values[n_rows, level]) - load(values[row, level])


@inlined
def weigh(table: PairTable, n_rows: int) -> None:
    for row in range(n_rows):
        for level in range(LEVELS):
            store(table.weights[row, level, _JOINT], 1 / (load(table.sizes[row, level]) + table.damping))
            if level != 1:
                others = _others(table.sizes, n_rows, row, level)
                share = others * (1 / table.n_subjects)
                store(table.weights[row, level, _SHARE], share)
                store(table.weights[row, level, _CARRIERS], 1 / (others * (1 - share) + table.damping))


@inlined
def association(table: PairTable, n_rows: int, is_marker: bool) -> tuple[Lanes, Lanes]:
    """The joint and the carriers' statistic. The root of neither moves more than the scores do."""
    joint, carriers, total = zeros(np.float32), zeros(np.float32), load(table.scores[n_rows, ALL])
    for row in range(n_rows):
        for level in range(LEVELS):
            score, weights = load(table.scores[row, level]), table.weights[row, level]
            joint += score * score * load(weights[_JOINT])
            # Carriers are everyone but one homozygote; of an exposure, everyone but one level.
            if level != 1 and not (is_marker and row == 1):
                others = _others(table.scores, n_rows, row, level) - total * load(weights[_SHARE])
                carriers = maximum(carriers, others * others * load(weights[_CARRIERS]))
    return joint, carriers


@inlined
def main_effects(table: PairTable, n_rows: int) -> tuple[Lanes, Lanes]:
    """The sum of squares of the rows and then of the genotypes given the rows; and the factors' r²."""
    sizes, scores, per_subject, ridge = (
        table.sizes,
        table.scores,
        1 / table.n_subjects,
        1e-5 * table.n_subjects,
    )
    ones, one_score = load(sizes[n_rows, 1]), load(scores[n_rows, 1])
    twos, two_score = load(sizes[n_rows, 2]), load(scores[n_rows, 2])
    copies, squared_copies = ones + 2 * twos, ones + 4 * twos
    # The ridge stands in for a genotype that is absent or that the rows determine.
    ones, twos, both = ones + ridge, twos + ridge, zeros(np.float32)
    explained = rows = squared_rows = products = zeros(np.float32)
    for row in range(n_rows):
        size, score = load(sizes[row, ALL]), load(scores[row, ALL])
        one, two, inverse = load(sizes[row, 1]), load(sizes[row, 2]), 1 / maximum(size, 1)
        explained += score * score * inverse
        one_score, two_score = one_score - one * score * inverse, two_score - two * score * inverse
        ones, twos, both = ones - one * one * inverse, twos - two * two * inverse, both - one * two * inverse
        rows, squared_rows = rows + size * row, squared_rows + size * row**2
        products += (one + 2 * two) * row
    slope = both / ones
    two_score, twos = two_score - one_score * slope, twos - both * slope
    explained += one_score * one_score / ones + two_score * two_score / twos
    covariance = products - rows * copies * per_subject
    spreads = (squared_rows - rows * rows * per_subject) * (squared_copies - copies * copies * per_subject)
    return explained, covariance * covariance / maximum(spreads, 1e-6)


@inlined
def product(table: PairTable, n_rows: int, of_carriers: bool, are_rows_carriers: bool) -> Lanes:
    sizes, n_subjects, zero = table.sizes, table.n_subjects, zeros(np.float32)
    ones, twos = load(sizes[n_rows, 1]), load(sizes[n_rows, 2])
    middle, last, row_mean, row_middle = zero + 1, 2.0, 0.0, 1.0
    if of_carriers:
        middle, last = where(ones + 2 * twos > n_subjects, zero, 1), 1.0
    for row in range(n_rows):
        row_mean += row * sizes[row, ALL, 0] / n_subjects
    if are_rows_carriers:
        row_middle = 1.0 if row_mean <= 1 else 0.0
        row_mean = (row_middle * sizes[1, ALL, 0] + sizes[2, ALL, 0]) / n_subjects
    mean, total, first, second = (ones * middle + twos * last) * (1 / n_subjects), zero, zero, zero
    for row in range(n_rows):
        height = ((row_middle if row == 1 else row / 2) if are_rows_carriers else float(row)) - row_mean
        for level in range(LEVELS):
            size, score = load(sizes[row, level]), load(table.scores[row, level])
            weight = ((middle if level == 1 else zero + last * level / 2) - mean) * height
            total, first, second = (
                total + weight * score,
                first + weight * size,
                second + weight * weight * size,
            )
    return total * total / maximum(second - first * first * (1 / n_subjects), 1e-3)
