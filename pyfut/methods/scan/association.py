"""Is any marker associated, alone or jointly, and which model describes the trait best?"""

from dataclasses import dataclass
from math import comb, log
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.inference.linkage import leaders
from pyfut.inference.score_test import score_tests
from pyfut.inference.single_markers import CODINGS, best_few, marker_statistics
from pyfut.inference.tails import bonferroni, log_p_values
from pyfut.inference.term_tests import batches, indicators, term_codes
from pyfut.methods.scan.kernels import CARRIERS, JOINT
from pyfut.methods.scan.result import MarkerTest
from pyfut.methods.scan.search import MOST_MAIN_EFFECTS, pairs_of
from pyfut.scoring.regression import Regression

# The shares of the error rate that single markers, cells and carriers get in the analytic test.
_SHARES = np.array([0.6, 0.2, 0.2])
# In the permutation test, the joint and carrier p-values are divided by these. Pairs are many, and equal
# weights would cost main effects more power than they gain.
_PAIR_WEIGHTS = (2 / 3, 1 / 2)
_MARKERS_TESTED = 30
_PAIRS_TESTED = 10
# The kernel's sums differ by this much when equal terms are added in another order.
_SINGLE_PRECISION = 1e-5


def combined_statistics(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """For the observed row and then each permuted one, -log10 of its smallest weighted p-value.

    Rows that tie are told apart by their largest standardised statistic. Every row is treated alike,
    so the observed one's rank among them is an exact p-value.
    """
    rows = np.vstack([observed, null])
    ordered = np.sort(rows, axis=0)
    lowered = rows * (1 - _SINGLE_PRECISION)
    below = np.column_stack(
        [np.searchsorted(column, own) for column, own in zip(ordered.T, lowered.T, strict=True)]
    )
    weights = np.append(np.ones(rows.shape[1] - len(_PAIR_WEIGHTS)), _PAIR_WEIGHTS)
    smallest = ((len(rows) - below) / weights).min(axis=1)
    spreads = rows.std(axis=0)
    varies = spreads > _SINGLE_PRECISION * ordered[-1]
    extremes = ((rows - rows.mean(axis=0))[:, varies] / spreads[varies]).max(axis=1, initial=0).round(3)
    return -np.log10((smallest - 0.1 * extremes / (1 + extremes)) / len(rows))


@dataclass(frozen=True)
class Association:
    """The analytic p-value, the best single markers, and the chosen model's factor numbers."""

    p_value: float
    markers: list[MarkerTest]
    model: str
    numbers: list[int]


class Singles(NamedTuple):
    """Each marker's best statistic in the screen; the leaders; and their exact ones, by coding."""

    strengths: np.ndarray
    markers: np.ndarray
    statistics: np.ndarray


def single_markers(cohort: Cohort, top: int, threads: int | None) -> Singles:
    """Each chromosome's markers are tested with that chromosome left out of any kinship."""
    panel, numbers, leading, exact = cohort.factors.panel, cohort.searched_chromosomes, [], []
    strengths = np.zeros(len(panel))
    for number, make in zip(
        numbers, cohort.trait.null.leaving_out([[number] for number in numbers]), strict=True
    ):
        null = make()
        markers = np.flatnonzero(panel.usable & (cohort.chromosomes == number))
        strengths[markers] = marker_statistics(panel, markers, null, threads).max(axis=0)
        leading.append(
            markers[
                best_few(strengths[markers].astype(np.float32), max(_MARKERS_TESTED // len(numbers), top))
            ]
        )
        exact.append(_marker_tests(cohort.factors, null.regression, leading[-1], []))
    return Singles(strengths, np.concatenate(leading), np.vstack(exact))


def assess(cohort: Cohort, singles: Singles, rows: np.ndarray, n_pairs: int, top: int) -> Association:
    """Test the leaders of the screen exactly. The model is the one with the smallest adjusted p-value."""
    factors, regression = cohort.factors, cohort.null.regression
    usable = np.flatnonzero(factors.panel.usable)
    _, markers, alone = singles
    log_alone = log_p_values(alone.max(axis=1), np.ones(len(markers)))
    chosen, log_chosen = _best_set(factors, regression, markers, alone)

    log_best, n_tests = [log_alone.min()], np.array([len(CODINGS) * len(usable), n_pairs, 4 * n_pairs])
    model = "main effects"
    for column, count in zip((JOINT, CARRIERS), n_tests[1:], strict=True):
        pairs = pairs_of(rows[best_few(rows[:, column], len(rows))])
        pairs = pairs[leaders(factors, pairs, _PAIRS_TESTED) == np.arange(len(pairs))]
        log_p = _pair_tests(factors, regression, pairs, column)
        log_best.append(log_p.min(initial=0))
        if len(pairs) and log_p.min() + log(count) < log_chosen:
            model, chosen, log_chosen = "pair", pairs[log_p.argmin()].tolist(), log_p.min() + log(count)

    listed = [
        MarkerTest(
            marker=factors.name(markers[row]),
            coding=list(CODINGS)[int(alone[row].round(9).argmax())],
            statistic=float(alone[row].max()),
            p_value=bonferroni(log_alone[row], n_tests[0]),
        )
        for row in best_few(alone.max(axis=1).round(9), top)
    ]
    p_value = min(bonferroni(*test) for test in zip(log_best, np.maximum(n_tests, 1) / _SHARES, strict=True))
    return Association(p_value, listed, model, chosen)


def _marker_tests(
    factors: Factors, regression: Regression, markers: np.ndarray, given: list[int]
) -> np.ndarray:
    """Statistics as (marker, coding), given the codominant effects of some other markers."""
    nuisance = indicators(factors.codes(given), 3).reshape(1, -1, factors.n_subjects)
    codes, weights = factors.codes(markers), np.array(list(CODINGS.values()), float)
    return np.column_stack(
        [score_tests(regression, nuisance, coding[codes][:, None], codes)[0] for coding in weights]
    )


def _best_set(
    factors: Factors, regression: Regression, markers: np.ndarray, alone: np.ndarray
) -> tuple[list[int], float]:
    """Add markers while the set's adjusted p-value falls; return them and its logarithm."""
    chosen: list[int] = []
    total, log_adjusted, given, n_usable = 0.0, np.inf, alone, int(factors.panel.usable.sum())
    for size in range(1, min(MOST_MAIN_EFFECTS, len(markers)) + 1):
        if chosen:
            given = _marker_tests(factors, regression, markers, chosen)
        total += given.max()
        log_p = float(log_p_values(np.array(total), np.array(size))) + log(
            comb(n_usable, size) * len(CODINGS) ** size
        )
        if log_p >= min(log_adjusted, 0) and chosen:
            break
        chosen.append(int(markers[given.max(axis=1).round(9).argmax()]))
        log_adjusted = log_p
    return chosen, log_adjusted


def _pair_tests(factors: Factors, regression: Regression, pairs: np.ndarray, column: int) -> np.ndarray:
    """The log p-value of each pair's cells, or of its best contrast of carriers."""
    log_p, nothing = np.zeros(len(pairs)), np.empty((1, 0, factors.n_subjects))
    for _, (rows,) in batches(factors, regression, pairs) if len(pairs) else ():
        first, second = term_codes(factors, pairs[rows])
        n_second = factors.n_levels(pairs[rows[0], 1])
        if column == JOINT:
            cell_of = first.astype(np.int64) * n_second + second
            contrasts = [(indicators(cell_of, 3 * n_second), cell_of)]
        else:
            excluded = (0, 2) if factors.is_marker(pairs[rows[0], 1]) else range(n_second)
            carriers = [(first != one) & (second != other) for one in (0, 2) for other in excluded]
            contrasts = [(indicators(both, 2), both.astype(np.int64)) for both in carriers]
        for targets, cell_of in contrasts:
            statistics, df = score_tests(regression, nothing, targets, cell_of)
            log_p[rows] = np.minimum(log_p[rows], log_p_values(statistics, df))
    return log_p
