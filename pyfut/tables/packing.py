"""Two numbers in one 64-bit integer, so that one addition sums both."""

from typing import NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, routine
from pyfut.tables.lanes import Lanes, converted, halves, to_float

_COARSE_COUNT_BITS = 7
_COARSE_SCORE_BITS = 31 - 2 * _COARSE_COUNT_BITS
COARSE_RUN = 2**_COARSE_COUNT_BITS - 1
"""How many coarse scores can be summed before they must be widened."""


class CountedScores(NamedTuple):
    """Rows of scores, each with its own scale: a count in the low bits, under a fixed-point score.

    The step is 2**-42 of the row's mean absolute score at 1,000 subjects, and 2**-28 at 100,000.
    """

    values: np.ndarray
    scales: np.ndarray
    count_bits: int

    @classmethod
    def of(cls, scores: np.ndarray) -> "CountedScores":
        count_bits = scores.shape[1].bit_length()
        counted = cls(np.empty(scores.shape, np.int64), _scales(scores, 62 - count_bits), count_bits)
        _pack_counted(np.ascontiguousarray(scores), counted)
        return counted

    def take(self, rows: np.ndarray) -> "CountedScores":
        return CountedScores(self.values[rows], self.scales[rows], self.count_bits)

    def unpack(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Counts and score sums, from sums whose first axis is the row."""
        scales = self.scales.reshape(-1, *[1] * (sums.ndim - 1))
        return (sums & (1 << self.count_bits) - 1).astype(float), (sums >> self.count_bits) / scales


def _scales(scores: np.ndarray, bits: int) -> np.ndarray:
    """For each row, the factor that gives the sum of its sizes so many bits."""
    sizes = np.abs(scores).sum(axis=1)
    return 2.0**bits / np.where(sizes > 0, sizes, 1.0)


@kernel
def _pack_counted(scores: np.ndarray, counted: CountedScores) -> None:
    for row in range(len(scores)):
        given, packed, scale = scores[row], counted.values[row], counted.scales[row]
        for subject in range(len(given)):
            packed[subject] = (np.int64(np.rint(given[subject] * scale)) << counted.count_bits) + 1


@inlined
def counts_and_sums(packed: Lanes, count_bits: int) -> tuple[Lanes, Lanes]:
    """Counts and fixed-point sums, in single precision."""
    # In halves, since few vector units convert 64-bit integers. The high one lends the low its sign.
    (low, high), unit = halves(packed), 1 / (1 << count_bits)
    counts = low & (1 << count_bits) - 1
    return to_float(counts), to_float(high - (low >> 31)) * (2.0**32 * unit) + to_float(low - counts) * unit


class CoarseScores(NamedTuple):
    """Counted scores in 32 bits, for screening: each is rounded to lose its lowest bits."""

    values: np.ndarray
    count_bits: int
    dropped_bits: int


@routine
def coarsened(packed: np.ndarray, count_bits: int, values: np.ndarray) -> CoarseScores:
    """Fill `values`, keeping 17 bits of the largest score."""
    sizes, dropped_bits = 0, 0
    for subject in range(len(packed)):
        sizes |= abs(packed[subject] >> count_bits)
    while sizes >> dropped_bits + _COARSE_SCORE_BITS:
        dropped_bits += 1
    for subject in range(len(packed)):
        rounded = (packed[subject] >> count_bits) + (1 << dropped_bits >> 1) >> dropped_bits
        values[subject] = (rounded << _COARSE_COUNT_BITS) + 1
    return CoarseScores(values, count_bits, dropped_bits)


@inlined
def widened(sums: Lanes, coarse: CoarseScores) -> Lanes:
    """Sums of coarse scores, in the form of sums of counted scores."""
    scores = converted(sums >> _COARSE_COUNT_BITS, np.int64) << coarse.count_bits + coarse.dropped_bits
    return scores + converted(sums & COARSE_RUN, np.int64)
