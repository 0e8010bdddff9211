"""From the screen's triples to independent peaks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations
from math import log

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.inference.linkage import PROXY_R_SQUARED, unit_rows
from pyfut.inference.settling import listed_rows, settled_in_turn
from pyfut.inference.tails import probability
from pyfut.inference.term_tests import cell_columns
from pyfut.inference.triple_tests import TripleTest, triple_record, triple_tests
from pyfut.methods.disclosure import discreet
from pyfut.methods.scan.options import ScanOptions
from pyfut.results.records import Triple
from pyfut.scoring.regression import Regression

_SAME_PEAK = 0.1
_TESTED_PER_CLUMP, _MOST_PROXIES = 12, 20
# A triple of which chance would give more than this many is not worth a closer look.
_HOPELESS = log(5)


def _tagging(factors: Factors, triples: np.ndarray) -> Callable[[int], np.ndarray]:
    """What gives every triple's three r² with the factors of one, matched the way that fits best."""
    numbers, positions = np.unique(triples, return_inverse=True)
    rows = unit_rows(factors, numbers, most=1_024) * factors.is_marker(numbers)[:, None]
    positions, orders = positions.reshape(-1, 3), np.array(list(permutations(range(3))))

    def with_triple(row: int) -> np.ndarray:
        squares = (rows[positions[row]] @ rows.T) ** 2
        squares[range(3), positions[row]] = 1
        matched = squares[orders[:, None], positions]
        return matched[matched.prod(axis=2).argmax(axis=0), range(len(positions))]

    return with_triple


def _clumps(factors: Factors, triples: np.ndarray) -> Iterator[np.ndarray]:
    """The best triple with those that tag it, then the best of the rest, and so on."""
    with_triple, is_free = _tagging(factors, triples), np.ones(len(triples), bool)
    while is_free.any():
        follows = is_free & (with_triple(int(is_free.argmax())).min(axis=1) >= PROXY_R_SQUARED)
        is_free &= ~follows
        yield triples[follows]


def triple_peaks(
    cohort: Cohort, regression: Regression, triples: np.ndarray, log_tests: np.ndarray, options: ScanOptions
) -> list[Triple]:
    """Best first, from the screen's `triples`, which are too."""
    test = partial(triple_tests, cohort, log_tests=log_tests, threads=options.threads)

    def leaders_of(clumps: list[np.ndarray]) -> list[TripleTest]:
        leaders = test(regression, np.array([clump[0] for clump in clumps]))
        for clump, leader in zip(clumps, leaders, strict=True):
            if leader.log_adjusted <= _HOPELESS:
                followers.append(clump[1:_TESTED_PER_CLUMP])
        return leaders

    followers = [triples[:0]]
    tested = settled_in_turn(_clumps(cohort.factors, triples), leaders_of, options.top)
    tested += test(regression, np.vstack(followers))
    peaks = list(_independent(cohort.factors, tested, partial(test, regression)))
    records = []
    for row, log_q in listed_rows([peak.log_adjusted for peak, _ in peaks], options.top):
        peak, proxies = peaks[row]
        record = triple_record(cohort, regression, peak, lambda scale, one: test(scale, one[None])[0])
        names = [list(map(cohort.factors.name, proxy.triple)) for proxy in proxies[:_MOST_PROXIES]]
        records.append(
            replace(discreet(cohort, peak.triple, record), q_value=probability(log_q), proxies=names)
        )
    return records


def _independent(
    factors: Factors, tested: list[TripleTest], test: Callable[..., list[TripleTest]]
) -> Iterator[tuple[TripleTest, list[TripleTest]]]:
    """Take the best with its proxies, drop its peak, and test again whatever it could still explain."""
    triples = np.array([one.triple for one in tested], np.int64).reshape(-1, 3)
    with_triple, free = _tagging(factors, triples), list(range(len(tested)))
    explaining: dict[int, list[np.ndarray]] = {row: [] for row in free}
    while free:
        best, *free = sorted(free, key=lambda row: round(tested[row].log_adjusted, 9))
        squares = with_triple(best)
        yield tested[best], [tested[row] for row in free if squares[row].min() >= PROXY_R_SQUARED]
        free = [row for row in free if squares[row].min() < _SAME_PEAK]
        for row in free:
            if -2 * tested[best].log_p * squares[row].prod() > 1 and tested[row].log_adjusted <= _HOPELESS:
                explaining[row].append(triples[best])
                [again] = test(triples[[row]], given=[cell_columns(factors, one) for one in explaining[row]])
                tested[row] = max(tested[row], again, key=lambda one: one.log_adjusted)
