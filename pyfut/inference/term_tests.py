"""The test of a term against all its lower terms. A term is a row of factor numbers, rising.

Three tests share the error rate: the product of the factors' trends, that of carrying their rarer alleles,
and all the cells together. What they would spend twice, because they overlap, is handed back.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations, permutations
from math import log, prod
from typing import Any, NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.execution import in_threads
from pyfut.inference.joint_tests import one_df_roots, score_tests
from pyfut.inference.overlap import spent
from pyfut.inference.score_test import ContrastTests
from pyfut.inference.selective_typing import Mixture, is_typed_by_trait
from pyfut.inference.tails import log_p_values
from pyfut.results.records import Pair
from pyfut.scoring.columns import Columns, Sparse, but_first, dense, indicators, joined, products
from pyfut.scoring.joint.regression import JointRegression, regressions_in
from pyfut.scoring.matched_regression import of_terms
from pyfut.scoring.regression import Regression
from pyfut.tables.partitions import LEVELS

TESTS = ("trend", "carriers", "cells")
_AMONG_MARKERS, _WITH_EXPOSURE = np.array([0.35, 0.15, 0.5]), np.array([0.8, 0.1, 0.1])
_BATCH_VALUES = 400_000
_SAME_TEST = 0.99
# The likelihood is slow to fit, and cannot matter to a pair that is this far from significant.
_CAPPED_BELOW = 0.1
# The variance of an unbinned exposure's subjects is judged between these quantiles, finest at the ends.
_VARIANCE_CUTS = [0.005, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.995]


def cell_probabilities(factors: Factors, numbers: Sequence[int] | np.ndarray) -> np.ndarray | Sparse:
    """Of each combination of some factors' levels."""
    return reduce(
        products,
        [factors.probabilities(number) for number in numbers] or [np.ones((1, 1, factors.n_subjects))],
    )


def cell_columns(factors: Factors, numbers: Sequence[int] | np.ndarray) -> np.ndarray | Sparse:
    """A column for each cell that occurs but the first."""
    return but_first(cell_probabilities(factors, numbers))


def factor_tests(
    factors: Factors,
    terms: np.ndarray,
    regression: Regression,
    nuisance: Columns,
    contrasts: Columns,
    cells: Columns | None = None,
    classes: Sequence[np.ndarray] = (),
    counted: np.ndarray | None = None,
    given: Sequence[int] = (),
    n_sized: int | None = None,
) -> ContrastTests:
    """`contrast_tests` of some terms. Subjects far from a typed marker get their own mean and variance.

    A cross is often typed only at the trait's extremes, and the typed carry most of a contrast's weight.
    There a `given` marker's effect also looks larger, and a neighbour would be credited with the difference.
    """
    regression = of_terms(regression, terms)
    typing = [(grades, np.ones((1, 1, factors.n_subjects))) for grades in factors.remoteness(terms)]
    for marker in _inferred_beside(factors, terms, given):
        slopes = factors.expected([marker], np.array([[1.0, 1, 1], [0, 1, 2]]))
        typing += [(grades, slopes) for grades in factors.remoteness(np.array([[marker]]))]
    for grades, columns in typing:
        own = products(grades[:, None] == np.flatnonzero(np.bincount(grades.ravel()))[1:, None], columns)
        nuisance, classes = joined(nuisance, own), [grades, *classes]
    return score_tests(regression, nuisance, contrasts, cells, classes, counted, n_sized)


def _inferred_beside(factors: Factors, terms: np.ndarray, given: Sequence[int]) -> list[int]:
    """Those of the `given` factors that have inferred calls, and share a chromosome with the terms."""
    panel = factors.panel
    inferred = [number for number in given if factors.is_marker(number) and panel.is_inferred[number]]
    chromosomes = panel.markers.chromosomes[terms[factors.is_marker(terms)]]
    return [marker for marker in inferred if panel.markers.chromosomes[marker] in chromosomes]


class Coded(NamedTuple):
    """One place of some terms, whose factors there have the same levels. Arrays are by term and subject.

    `levels`, `trend` and `carrier` are expectations where the `codes` are uncertain.
    """

    codes: np.ndarray
    levels: np.ndarray | Sparse
    trend: np.ndarray
    carrier: np.ndarray
    classes: np.ndarray

    @classmethod
    def of(cls, factors: Factors, numbers: np.ndarray, supposed: np.ndarray | None = None) -> "Coded":
        """With `supposed`, the markers have those calls for certain."""
        distinct, positions = np.unique(numbers, return_inverse=True)
        codes = factors.codes(distinct)[positions] if supposed is None else supposed
        if factors.is_marker(numbers[0]):
            levels = dense(indicators(codes, LEVELS))
            is_common = (factors.panel.frequencies(numbers) > 0.5)[:, None]
            trend, carrier = codes.astype(float), (codes > is_common).astype(float)
            if supposed is None and (rows := factors.is_uncertain(numbers)).any():
                levels[rows] = factors.panel.probabilities(numbers[rows])[:, 1:]
                one, two = levels[rows].swapaxes(0, 1)
                trend[rows], carrier[rows] = one + 2 * two, two + one * ~is_common[rows]
            return cls(codes, levels, trend, carrier, codes)
        values, classes = factors.exposures.values[numbers[0] - len(factors.panel)], codes
        if factors.record(numbers[0]).kind == "binned":
            classes = np.searchsorted(np.unique(np.quantile(values, _VARIANCE_CUTS)), values)[None]
        trend = np.broadcast_to((values - values.mean()) / (values.std() or 1), codes.shape)
        return cls(codes, indicators(codes, factors.n_levels(numbers[0])), trend, trend, classes)

    def expected(self, values: np.ndarray) -> np.ndarray:
        """Of each row of values by level, the first level included."""
        return values[:, :1] + (values[None, :, 1:] - values[:, :1]) @ self.levels


class TermTests(NamedTuple):
    """By term. `log_p` has a column for each of TESTS, and is over that test's share of the error rate.

    Attributes:
        statistics, df: The chi-square of each of TESTS; its sign is that of a contrast.
        estimates, errors: Of the product of the trends, per allele and per standard deviation of an exposure.
        is_rough: Where those are too large for one step from the null fit, and were not fitted further.
        directions: The weights of the cells' columns in the last of TESTS.
    """

    log_p: np.ndarray
    statistics: np.ndarray
    df: np.ndarray
    estimates: np.ndarray
    errors: np.ndarray
    is_rough: np.ndarray
    directions: np.ndarray

    def take(self, rows: Any) -> "TermTests":
        return TermTests(*(values[rows] for values in self))

    @classmethod
    def joined(cls, parts: Sequence["TermTests"]) -> "TermTests":
        nothing = cls(
            *np.empty((3, 0, len(TESTS))), *np.empty((2, 0)), np.empty(0, bool), np.empty(0, object)
        )  # type: ignore[call-arg]
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def covariate_terms(cohort: Cohort, term: np.ndarray, places: list[Coded]) -> list[Columns]:
    """The factors' products with what the covariates say of the other factors.

    Without them, a covariate that goes with one factor and interacts with another passes for the term.
    """
    exposures = [cohort.factors.name(number) for number in term if not cohort.factors.is_marker(number)]
    if not cohort.trait.has_covariates(exposures):
        return []
    expected = [
        _unit(cohort.trait.expected(np.stack([place.trend, place.carrier], axis=1), exposures))
        for place in places
    ]
    crossing = permutations(range(len(places)), 2)
    return [
        *(products(places[one].levels, expected[other]) for one, other in crossing),
        np.prod([rows[:, :1] for rows in expected], axis=0),
    ]


def _own_effects(places: list[Coded]) -> list[Columns]:
    own = [place.levels for place in places]
    return [reduce(products, some) for size in range(1, len(own)) for some in combinations(own, size)]


def _unit(rows: np.ndarray) -> np.ndarray:
    spread = np.sqrt(np.vecdot(rows, rows) / rows.shape[-1])[..., None]
    return rows / np.where(spread > 1e-6, spread, np.inf)


def given_contrasts(
    cohort: Cohort,
    regression: Regression,
    terms: np.ndarray,
    places: list[Coded],
    contrasts: Columns,
    cells: Columns | None = None,
    given: Sequence[Columns] = (),
    n_sized: int = 0,
) -> ContrastTests:
    """Test some contrasts of like terms, each on its observed calls, and `given` any further columns."""
    nuisance = joined(*_own_effects(places), *covariate_terms(cohort, terms[0], places), *given)
    classes, counted = [place.classes for place in places], cohort.factors.observed(terms)
    return factor_tests(
        cohort.factors, terms, regression, nuisance, contrasts, cells, classes, counted, n_sized=n_sized
    )


def _tested_columns(places: list[Coded]) -> list[Columns]:
    """Those of each of TESTS."""
    own = ((place.trend[:, None], place.carrier[:, None], place.levels) for place in places)
    return [reduce(products, columns) for columns in zip(*own, strict=True)]


def capped(
    cohort: Cohort,
    regression: Regression,
    terms: np.ndarray,
    statistics: np.ndarray,
    df: np.ndarray | int,
    columns_of: Callable[[list[Coded]], list[Columns]],
) -> np.ndarray:
    """Signed chi-squares by term and test, none above its likelihood ratio if typing followed the trait."""
    factors, statistics = cohort.factors, statistics.copy()
    # Without the listed loci, whose probabilities would depend on the trait too.
    plain = cohort.trait.null.regression
    parts = regressions_in(plain if isinstance(regression, JointRegression) else regression)
    if (mixture := Mixture.of(parts[0])) is None:
        return statistics
    is_selected = [
        is_typed_by_trait(row, part.response) for row in factors.remoteness(terms) for part in parts
    ]
    if not np.any(is_selected):
        return statistics
    is_promising = log_p_values(np.abs(statistics), df).min(axis=1) < log(_CAPPED_BELOW)
    for row in np.flatnonzero(np.any(is_selected, axis=0) & is_promising):
        markers = terms[row, factors.is_marker(terms[row])]
        genotypes = np.indices([LEVELS] * len(markers)).reshape(len(markers), -1, 1)
        supposed = dict(zip(markers, genotypes.repeat(factors.n_subjects, axis=2), strict=True))
        count = genotypes.shape[1]
        places = [Coded.of(factors, np.full(count, number), supposed.get(number)) for number in terms[row]]
        null = dense(joined(plain.base, *_own_effects(places)))
        prior = dense(cell_probabilities(factors, markers))[0]
        columns = list(map(dense, columns_of(places)))
        most = np.sum([mixture.likelihood_ratios(part.response, prior, null, columns) for part in parts], 0)
        if isinstance(regression, JointRegression) and regression.expected is None:
            most = np.where(
                np.broadcast_to(df, statistics.shape)[row] > 1, most, one_df_roots(most, len(parts)) ** 2
            )
        statistics[row] = np.clip(statistics[row], -most, most)
    return statistics


def interaction_tests(
    cohort: Cohort,
    regression: Regression,
    terms: np.ndarray,
    threads: int | None,
    given: Sequence[Columns] = (),
    is_sized: bool = True,
) -> TermTests:
    """Unless `is_sized`, large effects are left rough where fitting them in full takes time."""
    n_sized = int(is_sized or regression.scale.is_linear)

    def test(rows: np.ndarray) -> TermTests:
        places = [Coded.of(cohort.factors, numbers) for numbers in terms[rows].T]
        trend, carriers, cells = _tested_columns(places)
        found = given_contrasts(
            cohort, regression, terms[rows], places, joined(trend, carriers), cells, given, n_sized
        )
        statistics = np.column_stack([found.z * np.abs(found.z), found.omnibus])
        df = np.column_stack([~np.isnan(found.errors), found.df])
        statistics = capped(cohort, regression, terms[rows], statistics, df, _tested_columns)
        shares = _shares(found, cohort.factors.is_marker(terms[rows[0]]).all())
        log_p = np.where(
            shares > 0, log_p_values(np.abs(statistics), df) - np.log(np.maximum(shares, 1e-9)), np.inf
        )
        # An unbinned exposure's trend is no contrast of its bins.
        is_nested = all(cohort.factors.record(number).kind != "binned" for number in terms[rows[0]])
        # Among a vector's many cells, a contrast overlaps too little to count.
        is_nested &= len(regressions_in(regression)) == 1
        overlap = shares, found.correlations[:, 0, 1], found.df, is_nested
        log_p += np.log(spent(log_p.min(axis=1), *overlap))[:, None]
        directions = np.fromiter(found.direction, object, len(rows))
        effects = found.estimates[:, 0], found.errors[:, 0], found.is_rough[:, 0]
        return TermTests(log_p, statistics, df, *effects, directions)

    groups = list(batches(cohort.factors, regression, terms))
    order = np.argsort(np.concatenate([np.empty(0, int), *groups]))
    return TermTests.joined(in_threads(test, groups, threads)).take(order)


def _shares(found: ContrastTests, among_markers: bool) -> np.ndarray:
    """Of the error rate. A test that repeats another, or cannot be made, hands its share on."""
    shares = np.tile(_AMONG_MARKERS if among_markers else _WITH_EXPOSURE, (len(found.df), 1))
    lacks_trend, lacks_carriers = np.isnan(found.errors).T
    moves = [
        (1, 0, lacks_carriers | (np.abs(found.correlations[:, 0, 1]) > _SAME_TEST)),
        (2, 0, ~lacks_trend & (found.df <= 1)),
        (0, 2, lacks_trend),
    ]
    for source, target, where in moves:
        shares[where, target] += shares[where, source]
        shares[where, source] = 0
    return shares


def batches(factors: Factors, regression: Regression, terms: np.ndarray) -> Iterator[np.ndarray]:
    """Rows of terms that have the same exposures, and so the same columns, a cache's worth at a time."""
    kinds = np.unique(np.maximum(terms, len(factors.panel) - 1), axis=0, return_inverse=True)[1].ravel()
    # Linear fits share the base, and what it costs.
    n_own = 0 if regression.scale.is_linear else regression.base.shape[1]
    for kind in range(kinds.max(initial=-1) + 1):
        rows = np.flatnonzero(kinds == kind)
        n_cells = prod(factors.n_levels(number) for number in terms[rows[0]])
        size = max(1, _BATCH_VALUES // (factors.n_subjects * (n_own + n_cells)))
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def weighted_contrast(factors: Factors, term: np.ndarray, pair: Pair, places: list[Coded]) -> list[Columns]:
    """The one column that a pair's record spells out in its `weights`."""
    (first, second), weights = places, np.array(pair.weights)
    if pair.test != "cells" and not factors.is_marker(term[1]):
        # The exposure enters unbinned.
        return [first.expected(weights[None, :, 1]) * second.trend[:, None]]
    by_genotype = first.expected(np.eye(len(weights))) * second.expected(weights)
    return [by_genotype.sum(axis=1, keepdims=True)]


def cell_weights(factors: Factors, pair: np.ndarray, tests: TermTests) -> np.ndarray:
    """The contrast of a pair's best test as a weight for each cell, signed so that it is positive."""
    best, shape = int(tests.log_p.argmin()), [factors.n_levels(number) for number in pair]
    if TESTS[best] == "cells":
        weights = np.pad(np.reshape(tests.directions, np.subtract(shape, 1)), ((1, 0), (1, 0)))
        return weights / (np.abs(weights).max() or 1)
    sides = []
    for number, size in zip(pair, shape, strict=True):
        is_carrying = TESTS[best] == "carriers" and factors.is_marker(number)
        sides.append(
            np.arange(size) > (factors.panel.frequencies(number) > 0.5) if is_carrying else np.arange(size)
        )
    return np.outer(*sides) * np.sign(tests.statistics[best])
