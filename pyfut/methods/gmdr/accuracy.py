"""GMDR's definition in double precision: cells, their labels, accuracies, and the best combinations so far.

A record holds a combination's accuracies in one training set, and then its factors in column order.
Training set `f` leaves fold `f` out; the one after the last fold is the whole data.
"""

from typing import NamedTuple

import numpy as np

from pyfut.inference.permutation import TIE
from pyfut.tables.compiler import inlined, kernel, routine
from pyfut.tables.partitions import FactorLevels, Folds, assign_cells

TRAIN, TEST, PLAIN_TEST, UNCLASSIFIED, FACTORS = range(5)
NO_ACCURACY = -1.0

_POSITIVE, _NEGATIVE, _SIZE = range(3)


class Rules(NamedTuple):
    """What decides an accuracy. The scores have a row, and a threshold, for each permutation."""

    folds: Folds
    scores: np.ndarray
    thresholds: np.ndarray
    empty_cells_are_errors: bool
    training_sets: np.ndarray


class Workspace(NamedTuple):
    cell_of: np.ndarray
    renumbered: np.ndarray
    sums: np.ndarray
    record: np.ndarray


@routine
def sum_cells(scores: np.ndarray, cell_of: np.ndarray, n_cells: int, folds: Folds, sums: np.ndarray) -> None:
    """Weights by (fold, cell, kind). After the folds come one that is empty and then the totals."""
    n_folds = len(folds.bounds) - 1
    for fold in range(n_folds + 2):
        for cell in range(n_cells):
            sums[fold, cell, _POSITIVE] = sums[fold, cell, _NEGATIVE] = sums[fold, cell, _SIZE] = 0.0
    for subject in folds.mixed:
        own, score = sums[folds.labels[subject], cell_of[subject]], scores[subject]
        own[np.uint8(score < 0)] += abs(score)
        own[_SIZE] += 1.0
    for fold in range(n_folds):
        for cell in range(n_cells):
            for kind in range(3):
                sums[n_folds + 1, cell, kind] += sums[fold, cell, kind]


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
def settle(
    factors: FactorLevels,
    numbers: np.ndarray,
    rules: Rules,
    places: np.ndarray,
    rankings: np.ndarray,
    to_beat: np.ndarray,
    work: Workspace,
    draws: np.ndarray,
    combinations: np.ndarray,
) -> None:
    """Evaluate some draws' combinations in every training set.

    `rankings` are by draw, training set, place and record. They hold the factors' `numbers`, and
    `to_beat` follows their last places.
    """
    cell_of, renumbered, sums, record = work
    for row, draw in enumerate(draws):
        combination = combinations[row]
        for size, number in enumerate(combination):
            place = size
            while place and numbers[combination[place - 1]] > numbers[number]:
                combination[place] = combination[place - 1]
                place -= 1
            combination[place] = number
        for place, number in enumerate(combination):
            record[FACTORS + place] = numbers[number]
        n_cells = assign_cells(factors, combination, cell_of, renumbered)
        sum_cells(rules.scores[draw], cell_of, n_cells, rules.folds, sums)
        for index, training_set in enumerate(rules.training_sets):
            threshold, ranking = rules.thresholds[draw], rankings[draw, index, : places[index]]
            evaluate(sums[-1], sums[training_set], n_cells, threshold, rules.empty_cells_are_errors, record)
            insert(ranking, record)
            to_beat[index, draw] = max(to_beat[index, draw], ranking[-1, TRAIN])


@kernel
def merge(rankings: np.ndarray, others: np.ndarray) -> None:
    """Fold the findings of another part of the search into `rankings`; both are (ranking, place, record)."""
    for index in range(len(rankings)):
        for place in range(others.shape[1]):
            if others[index, place, TRAIN] != NO_ACCURACY:
                insert(rankings[index], others[index, place])
