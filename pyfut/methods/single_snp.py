"""The baseline for power: each marker's 1-df test, adjusted for the search or on its own."""

from collections.abc import Mapping
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort, adjust
from pyfut.cohort.options import SearchOptions
from pyfut.inference.permutation import p_value
from pyfut.inference.single_markers import CODINGS, adjusted_trends, best_few
from pyfut.inference.tails import log_p_values, probability
from pyfut.inference.term_tests import Coded, factor_tests, given_contrasts
from pyfut.methods.run import Run

_TESTED_EXACTLY = 4


class TrendTest(NamedTuple):
    p_value: float
    factors: list[str]


class OwnTests(NamedTuple):
    """Unadjusted p-values: each usable marker's, and the smallest of the products'."""

    markers: dict[str, float]
    product: float | None


def single_snp(options: SearchOptions) -> TrendTest:
    """The best trend test, adjusted by permutation or, without permutations, by Bonferroni's bound."""
    run = Run.searching("single-snp", adjust(options), options)
    panel, null = run.cohort.factors.panel, run.cohort.null
    trends = adjusted_trends(panel, null)

    def best_permuted(_: None, start: int, stop: int) -> np.ndarray:
        return trends(null.draws.rows(start, stop)).max(axis=1)

    [observed] = trends(null.scores[None])
    best, n_usable = [panel.markers.names[observed.argmax()]], int(panel.usable.sum())
    if not options.permutations:
        markers = np.sort(best_few(observed, min(_TESTED_EXACTLY, n_usable)))
        log_p = _marker_log_p(run.cohort, markers, _coded(run.cohort, markers, "additive"))
        return TrendTest(probability(log_p.min() + log(n_usable)), best)
    with run.runner() as runner:
        work = len(null.scores) * len(panel.tiles)
        permuted = run.permute(runner, best_permuted, None, observed.max(), work, local=True)
    return TrendTest(p_value(permuted, observed.max()), best)


def own_tests(options: SearchOptions, codings: Mapping[str, str], order: int) -> OwnTests:
    """The 1-df test of each marker, and of each product of `order` factors beyond all its lower terms."""
    cohort = Run.searching("single-snp", adjust(options, isolates_markers=True), options).cohort
    factors, regression = cohort.factors, cohort.trait.null.regression
    numbers = factors.searched[:, None]
    places = {number: Coded.of(factors, row) for [number], row in zip(numbers.tolist(), numbers, strict=True)}
    columns = {number: place.trend[:, None] for number, place in places.items()}
    markers = factors.searched[factors.is_marker(factors.searched)]
    columns |= {
        marker: _coded(cohort, np.array([marker]), codings[factors.name(marker)]) for marker in markers
    }
    log_p = _marker_log_p(cohort, markers, np.concatenate([columns[marker] for marker in markers]))

    def product_p(term: tuple[int, ...]) -> float:
        product = np.prod([columns[number] for number in term], axis=0)
        found = given_contrasts(cohort, regression, np.array([term]), [places[one] for one in term], product)
        return probability(log_p_values(found.z**2, 1).item())

    own = dict(zip(map(factors.name, markers), map(probability, log_p), strict=True))
    return OwnTests(own, min(map(product_p, combinations(places, order)), default=None))


def _coded(cohort: Cohort, markers: np.ndarray, coding: str) -> np.ndarray:
    return cohort.factors.expected(markers, np.array([CODINGS[coding]], float))


def _marker_log_p(cohort: Cohort, markers: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    factors, terms = cohort.factors, markers[:, None]
    nothing, counted = np.empty((1, 0, factors.n_subjects)), factors.observed(terms)
    found = factor_tests(
        factors, terms, cohort.null.regression, nothing, contrasts, counted=counted, n_sized=0
    )
    return log_p_values(found.z[:, 0] ** 2, 1)
