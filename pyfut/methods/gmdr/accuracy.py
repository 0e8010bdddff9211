"""GMDR's definition in double precision: cells, their labels, accuracies, and the best combinations so far.

A record holds a combination's accuracies in one training set, and then its factors in column order.
Training set `f` leaves fold `f` out; the one after the last fold is the whole data.
"""

import numpy as np

from pyfut.inference.permutation import TIE
from pyfut.tables.compiler import inlined, kernel, routine
from pyfut.tables.partitions import FactorLevels, Folds, divide

TRAIN, TEST, PLAIN_TEST, UNCLASSIFIED, FACTORS = range(5)
NO_ACCURACY = -1.0
MOST_SPARSE_CELLS = 81
"""Beyond this many cells, the empty ones are dropped and the rest renumbered."""

_POSITIVE, _NEGATIVE, _SIZE = range(3)


@routine
def assign_cells(
    factors: FactorLevels, combination: np.ndarray, cell_of: np.ndarray, renumbered: np.ndarray
) -> int:
    """Fill `cell_of` and return the number of cells."""
    for subject in range(len(cell_of)):
        cell_of[subject] = 0
    n_cells = 1
    for number in combination:
        n_cells *= divide(factors, number, cell_of)
        if n_cells > MOST_SPARSE_CELLS:
            for cell in range(n_cells):
                renumbered[cell] = 0
            for cell in cell_of:
                renumbered[cell] = 1
            n_occupied = 0
            for cell in range(n_cells):
                n_occupied, renumbered[cell] = n_occupied + renumbered[cell], n_occupied
            for subject in range(len(cell_of)):
                cell_of[subject] = renumbered[cell_of[subject]]
            n_cells = n_occupied
    return n_cells


@routine
def sum_cells(scores: np.ndarray, cell_of: np.ndarray, n_cells: int, folds: Folds, sums: np.ndarray) -> None:
    """Weights by (fold, cell, kind). After the folds come one that is empty and then the totals."""
    n_folds = len(folds.bounds) - 1
    for fold in range(n_folds + 2):
        for cell in range(n_cells):
            sums[fold, cell, _POSITIVE] = sums[fold, cell, _NEGATIVE] = sums[fold, cell, _SIZE] = 0.0
    for fold in range(n_folds):
        own = sums[fold]
        for subject in folds.order[folds.bounds[fold] : folds.bounds[fold + 1]]:
            cell, score = cell_of[subject], scores[subject]
            own[cell, _POSITIVE] += 0.5 * (abs(score) + score)
            own[cell, _NEGATIVE] += 0.5 * (abs(score) - score)
            own[cell, _SIZE] += 1.0
        for cell in range(n_cells):
            for kind in range(3):
                sums[n_folds + 1, cell, kind] += own[cell, kind]


@inlined
def _balanced(true_positive: float, positive: float, true_negative: float, negative: float) -> float:
    return (
        0.5 * (true_positive / positive + true_negative / negative) if positive > 0 and negative > 0 else 0.5
    )


@routine
def evaluate(
    total: np.ndarray,
    test: np.ndarray,
    n_cells: int,
    threshold: float,
    empty_cells_are_errors: bool,
    record: np.ndarray,
) -> None:
    """Label the cells from the total less the test fold, and write both sets' accuracies.

    A cell is high-risk when its mean score reaches `threshold`, from which rounding was taken already.
    """
    hits = positives = rejections = negatives = 0.0
    test_hits = test_positives = test_rejections = test_negatives = unclassified = 0.0
    for cell in range(n_cells):
        positive = total[cell, _POSITIVE] - test[cell, _POSITIVE]
        negative = total[cell, _NEGATIVE] - test[cell, _NEGATIVE]
        size = total[cell, _SIZE] - test[cell, _SIZE]
        # Truth values as factors, since the processor cannot guess these branches.
        seen = np.float64(size > 0)
        high = seen * np.float64(positive - negative >= threshold * size)
        counts = max(seen, np.float64(empty_cells_are_errors))
        hits, rejections = hits + high * positive, rejections + (seen - high) * negative
        positives, negatives = positives + positive, negatives + negative
        test_hits += high * test[cell, _POSITIVE]
        test_rejections += (seen - high) * test[cell, _NEGATIVE]
        test_positives += counts * test[cell, _POSITIVE]
        test_negatives += counts * test[cell, _NEGATIVE]
        unclassified += (1 - seen) * test[cell, _SIZE]
    weight = test_positives + test_negatives
    record[TRAIN] = _balanced(hits, positives, rejections, negatives)
    record[TEST] = _balanced(test_hits, test_positives, test_rejections, test_negatives)
    record[PLAIN_TEST] = (test_hits + test_rejections) / weight if weight > 0 else 0.5
    record[UNCLASSIFIED] = unclassified


@routine
def insert(ranking: np.ndarray, record: np.ndarray) -> None:
    """Put a record in its place among the best, unless it is there. A tie goes to the earlier columns."""
    for place in range(len(ranking)):
        other, column = ranking[place], FACTORS
        while column < len(record) - 1 and record[column] == other[column]:
            column += 1
        if record[column] == other[column]:
            return
        lead, margin = record[TRAIN] - other[TRAIN], TIE * abs(other[TRAIN])
        if lead > margin or (lead >= -margin and record[column] < other[column]):
            for column in range(len(record)):
                for later in range(len(ranking) - 1, place, -1):
                    ranking[later, column] = ranking[later - 1, column]
                other[column] = record[column]
            return


@kernel
def merge(rankings: np.ndarray, others: np.ndarray) -> None:
    """Fold the findings of another part of the search into `rankings`; both are (ranking, place, record)."""
    for index in range(len(rankings)):
        for place in range(others.shape[1]):
            if others[index, place, TRAIN] != NO_ACCURACY:
                insert(rankings[index], others[index, place])
