"""From the screen's candidates to independent peaks, however many there are."""

from dataclasses import replace
from functools import partial
from math import log
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.linkage import PROXY_R_SQUARED, Overlaps
from pyfut.inference.tails import LISTED_Q, SIGNIFICANT, log_q_values, probability
from pyfut.inference.term_tests import cell_columns, interaction_tests
from pyfut.inference.tested_pairs import TestedPairs
from pyfut.methods.disclosure import discreet
from pyfut.methods.joint.contributions import of_pair
from pyfut.methods.scan.contenders import Contenders
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.plan import PairCounts
from pyfut.methods.scan.screen import DEEPEST, Shortlist
from pyfut.results.records import Pair
from pyfut.scoring.regression import Regression

# Pairs whose markers both have this r² with a better pair's belong to its peak.
_SAME_PEAK = 0.1
_MOST_PROXIES = 20
_FIRST_DEPTH = 0.5


class Peaks(NamedTuple):
    """Best first, each with the weaker pairs that tag the same two loci."""

    tested: TestedPairs
    proxies: list[np.ndarray]
    log_q: np.ndarray
    contenders: TestedPairs


def find_peaks(
    cohort: Cohort,
    scales: list[Regression],
    shortlist: Shortlist,
    counts: PairCounts,
    linked: bool,
    options: ScanOptions,
) -> Peaks:
    """Test ever weaker contenders, until none could be listed. Those that are, and the `top`, remain."""
    contenders, depth = Contenders(cohort, scales, shortlist, counts, linked, options), _FIRST_DEPTH
    while True:
        contenders.test_down_to(depth)
        peaks, proxies = _independent(contenders.tested, depth, options, is_conditional=not linked)
        log_q = log_q_values(counts.log_by_chance(peaks.log_adjusted[0]))
        # A weaker peak could be listed only if it were one of ten times as many as chance gives.
        by_chance = np.exp(counts.log_by_chance(np.log(depth)))
        if (
            linked
            or contenders.are_all_tested
            or depth >= DEEPEST
            or LISTED_Q * 1.5 * (peaks.log_adjusted[0] <= log(depth)).sum() < by_chance
        ):
            break
        depth *= 2
    is_listed = (log_q <= log(LISTED_Q)) | (peaks.log_adjusted[-1] <= log(SIGNIFICANT))
    order = peaks.ranking()
    is_listed[order[: options.top]] = True
    is_exposed = ~cohort.factors.is_marker(peaks.pairs[:, 1])
    for values in (peaks.log_p[-1], np.where(is_exposed, peaks.log_p[0], np.inf)):
        is_listed[np.argsort(values)[:1]] |= bool(np.isfinite(values).any())
    order = order[is_listed[order]]
    return Peaks(peaks.take(order), [proxies[row] for row in order], log_q[order], contenders.tested)


def _independent(
    tested: TestedPairs, depth: float, options: ScanOptions, is_conditional: bool
) -> tuple[TestedPairs, list[np.ndarray]]:
    """Take the best pair, drop its peak, and test again whatever it could still explain. Then the next."""
    tested = tested.take(np.arange(len(tested.pairs)))
    factors, overlaps = tested.cohort.factors, Overlaps(tested.cohort.factors, tested.pairs)
    is_free, is_exposed = np.ones(len(tested.pairs), bool), ~factors.is_marker(tested.pairs[:, 1])
    chosen: list[int] = []
    proxies, explained_by, adjusted = [], np.zeros((0, len(is_free)), bool), tested.log_adjusted.round(9)
    while is_free.any():
        strength = np.where(adjusted[0] <= log(SIGNIFICANT), adjusted[0] - 1e6, adjusted.min(axis=0))
        best = int(np.where(is_free, strength, np.inf).argmin())
        is_weak = adjusted[:, best].min() > log(depth)
        if is_weak and len(chosen) >= 2 * options.top:
            is_free &= is_exposed & ~is_exposed[chosen].any()
            if not is_free[best]:
                continue
        chosen.append(best)
        is_free[best], (lower, higher) = False, overlaps.with_pair(best)
        near = np.flatnonzero(is_free & (lower >= PROXY_R_SQUARED))
        proxies.append(tested.pairs[near[np.argsort(strength[near], kind="stable")[:_MOST_PROXIES]]])
        is_free &= lower < _SAME_PEAK
        statistic = -2 * tested.log_p[:, best].min()
        is_echo = is_free & (lower * higher * statistic > 1) & (adjusted.min(axis=0) <= log(depth))
        explained_by = np.vstack([explained_by, is_echo])
        if is_conditional and is_echo.any():
            _retest(
                tested,
                np.flatnonzero(is_echo),
                np.array(chosen)[explained_by[:, is_echo].any(axis=1)],
                options.threads,
            )
            adjusted = tested.log_adjusted.round(9)
    return tested.take(np.array(chosen, int)), proxies


def _retest(tested: TestedPairs, rows: np.ndarray, given: np.ndarray, threads: int | None) -> None:
    """Keep for each of the `rows` the weaker of its test and its test given the cells of some other pairs."""
    columns = [cell_columns(tested.cohort.factors, pair) for pair in tested.pairs[given]]
    for scale, tests in zip(tested.scales, tested.tests, strict=True):
        again = interaction_tests(tested.cohort, scale, tested.pairs[rows], threads, columns)
        is_weaker = again.log_p.min(axis=1) > tests.log_p[rows].min(axis=1)
        for values, new in zip(tests, again, strict=True):
            values[rows[is_weaker]] = new[is_weaker]


def pair_records(peaks: Peaks, counts: PairCounts, threads: int | None) -> list[Pair]:
    tested, name = peaks.tested, peaks.tested.cohort.factors.name
    in_set = (tested.tests[0].log_p + counts.exposed).min(axis=1)
    records = map(partial(discreet, tested.cohort), tested.pairs, tested.records(threads))
    return [
        replace(
            of_pair(tested.cohort, tested.scales[0], tested.pairs[row], pair, pair),
            q_value=probability(peaks.log_q[row]),
            set_p_value=probability(in_set[row]) if pair.kind == "gene-environment" else None,
            proxies=[list(map(name, proxy)) for proxy in peaks.proxies[row]],
        )
        for row, pair in enumerate(records)
    ]
