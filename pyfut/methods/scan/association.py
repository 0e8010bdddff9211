"""Is any marker associated, alone or jointly?"""

from functools import partial
from itertools import combinations
from math import log
from typing import Any, NamedTuple

import numpy as np

from pyfut.cohort.factors import Factors
from pyfut.execution import Runner
from pyfut.inference.joint_tests import score_tests
from pyfut.inference.linkage import leaders
from pyfut.inference.loci import Loci
from pyfut.inference.permutation import Shared
from pyfut.inference.single_markers import best_few
from pyfut.inference.tails import log_p_values, probability
from pyfut.inference.term_tests import batches
from pyfut.methods.run import Run, permutation_fields
from pyfut.methods.scan.joint_search import of_any_scores
from pyfut.methods.scan.kernels import CARRIERS, JOINT
from pyfut.methods.scan.plan import PairCounts, Plan, count_pairs
from pyfut.methods.scan.search import pairs_of, permuted_statistics, statistics
from pyfut.scoring.columns import indicators, mixed, products
from pyfut.scoring.regression import Regression

# The shares of the error rate that single markers, cells and carriers get in the analytic test.
_SHARES = np.array([0.8, 0.1, 0.1])
# In the permutation test, the joint and carrier p-values are divided by these. Pairs are many, and equal
# weights would cost main effects more power than they gain.
_PAIR_WEIGHTS = (2 / 3, 1 / 2)
_PAIRS_TESTED, _MARKERS_PAIRED = 6, 4
# The kernel's sums differ by this much when equal terms are added in another order.
_SINGLE_PRECISION = 1e-5


def permutation_test(run: Run, runner: Runner, plan: Plan) -> dict[str, Any]:
    scan = of_any_scores(plan.scan(run.cohort.null.draws.standardised()))
    [observed], work = (
        statistics(scan, scan.draws.observed[None]),
        scan.space.work(2, 1) + len(scan.space.tiles) * scan.space.n_subjects,
    )
    task = Shared(permuted_statistics, permuted_statistics, partial(np.max, axis=0))
    null = run.permute(runner, task, scan, observed, work * scan.n_components, plan.forecast)
    combined = combined_statistics(observed, null) if len(null) else np.zeros(1)
    fields = permutation_fields("-log10 of the smallest p-value", combined[0], combined[1:])
    # The combined statistic is made of ranks, so only its parts have a tail.
    return run.with_tail(fields, observed, null, statistic_weights(len(observed)))


def statistic_weights(n_statistics: int) -> np.ndarray:
    return np.append(np.ones(n_statistics - len(_PAIR_WEIGHTS)), _PAIR_WEIGHTS)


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
    smallest = ((len(rows) - below) / statistic_weights(rows.shape[1])).min(axis=1)
    spreads = rows.std(axis=0)
    varies = spreads > _SINGLE_PRECISION * ordered[-1]
    extremes = ((rows - rows.mean(axis=0))[:, varies] / spreads[varies]).max(axis=1, initial=0).round(3)
    return -np.log10((smallest - 0.1 * extremes / (1 + extremes)) / len(rows))


class Association(NamedTuple):
    """The analytic p-value, and the marker or the pair that has the smallest adjusted one."""

    p_value: float
    numbers: list[int]


def assess(plan: Plan, loci: Loci, rows: np.ndarray, counts: PairCounts) -> Association:
    """Test the leaders of the screen exactly."""
    factors, strong = plan.cohort.factors, np.sort(loci.leads.markers[:_MARKERS_PAIRED])
    # A screen looked at the trait, so association is adjusted for the pairs that it passed over too.
    log_pairs = np.log(max(count_pairs(plan.whole)[0], 1)) if plan.options.screen else counts.unanchored[-1]
    found = [(float(loci.log_adjusted(loci.best)[0]), loci.best.markers[:1].tolist())]
    for column, log_tests in ((JOINT, log_pairs), (CARRIERS, log_pairs + log(4))):
        pairs = pairs_of(rows[best_few(rows[:, column], 20 * _PAIRS_TESTED)])
        pairs = pairs[leaders(factors, pairs, _PAIRS_TESTED) == np.arange(len(pairs))]
        both = np.array(list(combinations(strong, 2)), np.int64).reshape(-1, 2)
        pairs = np.vstack([pairs, both[plan.holds(both)]])
        log_p = _pair_tests(factors, plan.cohort.trait.null.regression, pairs, column) + log_tests
        found.append((float(log_p.min()), pairs[log_p.argmin()].tolist()) if len(pairs) else (np.inf, []))
    return Association(probability(np.min([log_p for log_p, _ in found] - np.log(_SHARES))), min(found)[1])


def _pair_tests(factors: Factors, regression: Regression, pairs: np.ndarray, column: int) -> np.ndarray:
    """The log p-value of each pair's cells, or of its best contrast of carriers."""
    log_p, nothing = np.zeros(len(pairs)), np.empty((1, 0, factors.n_subjects))
    for rows in batches(factors, regression, pairs):
        first, second = (factors.codes(numbers) for numbers in pairs[rows].T)
        n_second = factors.n_levels(pairs[rows[0], 1])
        if column == JOINT:
            cells = indicators(first.astype(np.int64) * n_second + second, 3 * n_second)
            found = score_tests(regression, nothing, nothing, cells)
            log_p[rows] = log_p_values(found.omnibus, found.df)
        else:
            excluded = [0, 2] if factors.is_marker(pairs[rows[0], 1]) else list(range(n_second))
            carrying = np.stack([first != 0, first != 2], axis=1).astype(float)
            others = np.kron(np.eye(2), 1 - np.eye(n_second)[excluded])[None]
            carriers = mixed(others, products(carrying, indicators(second, n_second, first=0)))
            z = score_tests(regression, nothing, carriers, n_sized=0).z
            log_p[rows] = log_p_values((z**2).max(axis=1), 1) + log(len(excluded) / 2)
    return log_p
