"""The test of three factors beyond their main effects and pairs. An exposure comes last.

A pair's three tests gain a fourth, the product of the heterozygotes. Among eight degrees of freedom it would
be lost, and it is what remains of a pattern that shows in no trend and no pair.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.execution import in_threads
from pyfut.inference.effects import Effect, interaction_effect
from pyfut.inference.linkage import Linkage
from pyfut.inference.overlap import spent
from pyfut.inference.score_test import ContrastTests
from pyfut.inference.settling import overfitting, verdict
from pyfut.inference.tails import log_p_values
from pyfut.inference.term_tests import Coded, batches, capped, covariate_terms, given_contrasts
from pyfut.results.records import Triple
from pyfut.scoring.columns import Columns, joined, products
from pyfut.scoring.regression import Regression
from pyfut.study.labels import cross

TRIPLE_TESTS = ("trend", "carriers", "heterozygotes", "cells")
PAIRS_WITHIN = np.array(list(combinations(range(3), 2)))
_AMONG_MARKERS, _WITH_EXPOSURE = np.array([0.3, 0.15, 0.1, 0.45]), np.array([0.6, 0.1, 0.05, 0.25])
_SAME_TEST = 0.99
# Covariates that explain less of a factor's variance cannot stand in for it.
_LEAST_EXPLAINED = 0.01
# A cell with fewer subjects adds about so much too much to a binary trait's likelihood ratio.
_SPARSE, _SPARSE_EXCESS = 10, 0.2
# What `variance_factors` lends a class from its neighbours, less what fitting its cells takes.
_BORROWED_SUBJECTS = 4


class TripleTest(NamedTuple):
    """The best of a triple's tests.

    Attributes:
        weights: Its contrast by cell, signed so that it is positive.
        product, error: Of the product of the trends.
        cells_df: The degrees of freedom of all the cells.
    """

    triple: np.ndarray
    log_p: float
    log_adjusted: float
    test: str
    statistic: float
    df: int
    weights: np.ndarray
    product: float
    error: float
    cells_df: int


def _coded(factors: Factors, triples: np.ndarray) -> list[Coded]:
    """The variance may differ between the cells of each pair, as its mean does."""
    places = [Coded.of(factors, numbers) for numbers in triples.T]
    return [
        one._replace(classes=one.classes.astype(int) * (int(other.classes.max()) + 1) + other.classes)
        for one, other in zip(places, [*places[1:], places[0]], strict=True)
    ]


def _pairs_by_covariates(cohort: Cohort, triple: np.ndarray, places: list[Coded]) -> list[Columns]:
    """A pair that acts only in males must not seem to interact with every marker on X."""
    exposures = [cohort.factors.name(number) for number in triple if not cohort.factors.is_marker(number)]
    if not cohort.trait.has_covariates(exposures):
        return []
    expected = {}
    for at, place in enumerate(places):
        rows = cohort.trait.expected(place.trend[:, None], exposures)
        spread = rows.std(axis=2, keepdims=True)
        if (is_told := spread**2 > _LEAST_EXPLAINED * place.trend.var(axis=1)[:, None, None] + 1e-9).any():
            expected[at] = rows / np.where(is_told, spread, np.inf)
    return [
        reduce(products, [expected[at] if at in some else place.levels for at, place in enumerate(places)])
        for size in (1, 2)
        for some in combinations(expected, size)
    ]


def _columns(is_exposed: bool, places: list[Coded]) -> list[Columns]:
    """Those of each of TRIPLE_TESTS."""
    codings = [[one.trend[:, None], one.carrier[:, None], one.trend[:, None], one.levels] for one in places]
    for own in codings[: 3 - is_exposed]:
        own[2] = np.asarray(own[3])[:, :1]
    return [reduce(products, columns) for columns in zip(*codings, strict=True)]


def _chi_squares(
    cohort: Cohort,
    regression: Regression,
    triples: np.ndarray,
    columns_of: Callable[[list[Coded]], list[Columns]],
    given: Sequence[Columns],
) -> tuple[ContrastTests, np.ndarray, np.ndarray]:
    """Signed, with their degrees of freedom: of each contrast, and then of the cells, which come last."""
    places = _coded(cohort.factors, triples)
    *contrasts, cells = columns_of(places)
    given = [*_pairs_by_covariates(cohort, triples[0], places), *given]
    found = given_contrasts(cohort, regression, triples, places, joined(*contrasts), cells, given, 1)
    sizes = cohort.factors.n_present(triples[0]) - 1
    n_nuisance = prod(sizes + 1) - prod(sizes) + sum(columns.shape[1] for columns in given)
    # Each factor's products with the two others' expectations span about a third of their columns.
    n_nuisance += sum(columns.shape[1] for columns in covariate_terms(cohort, triples[0], places)) // 3
    statistics = np.column_stack([found.z * np.abs(found.z), found.omnibus])
    if regression.is_bernoulli and regression.mixed is None:
        excess = _SPARSE_EXCESS * np.minimum(_n_sparse(places), found.df)
        statistics[:, -1] = np.maximum(statistics[:, -1] - excess, 0)
    if not regression.has_likelihood:
        statistics[:, -1] /= 1 + _variance_noise(places)
    statistics *= overfitting(regression, n_nuisance)
    df = np.column_stack([~np.isnan(found.errors), found.df])
    return found, capped(cohort, regression, triples, statistics, df, columns_of), df


def _variance_noise(places: list[Coded]) -> np.ndarray:
    """The share that the cells' chi-square gains from dividing by each pair's estimated variances (Welch).

    A contrast's degrees of freedom allow for that, but the cells also seek out the variances that fell short.
    """
    noise = np.zeros(len(places[0].classes))
    for place in places:
        for row, sizes in enumerate(map(np.bincount, place.classes)):
            noise[row] += np.mean(2 / (sizes[sizes > 0] + _BORROWED_SUBJECTS))
    return noise


def _n_sparse(places: list[Coded]) -> list[int]:
    triples = zip(*(place.codes for place in places), strict=True)
    return [int((np.bincount(cross(*codes)) < _SPARSE).sum()) for codes in triples]


def _shares(found: ContrastTests, df: np.ndarray, is_exposed: bool) -> np.ndarray:
    """Of the error rate. Tests that cannot be made, or that repeat the trend, hand theirs to the others."""
    is_repeat = np.column_stack([np.abs(found.correlations[:, 0]) > _SAME_TEST, df[:, -1] == 1])
    is_repeat[:, 0] = False
    shares = (_WITH_EXPOSURE if is_exposed else _AMONG_MARKERS) * (df > 0) * ~(is_repeat & (df[:, :1] > 0))
    shares[~shares.any(axis=1), -1] = 1
    return shares / shares.sum(axis=1, keepdims=True)


def triple_tests(
    cohort: Cohort,
    regression: Regression,
    triples: np.ndarray,
    log_tests: np.ndarray,
    threads: int | None,
    given: Sequence[Columns] = (),
) -> list[TripleTest]:
    """`log_tests` is the effective number of triples, for each of TRIPLE_TESTS."""
    factors = cohort.factors

    def test(rows: np.ndarray) -> dict[int, TripleTest]:
        is_exposed = not factors.is_marker(triples[rows[0], -1])
        columns_of = partial(_columns, is_exposed)
        found, statistics, df = _chi_squares(cohort, regression, triples[rows], columns_of, given)
        shares = _shares(found, df, is_exposed)
        log_p = log_p_values(np.abs(statistics), df) - np.log(np.maximum(shares, 1e-9))
        log_p[shares == 0] = np.inf
        is_nested = factors.record(triples[rows[0], -1]).kind != "binned"
        overlap = np.maximum(shares[:, [0, 1, 3]], 1e-9), found.correlations[:, 0, 1], found.df, is_nested
        log_p += np.log(np.minimum(spent(log_p.min(axis=1), *overlap) + shares[:, 2], 1))[:, None]
        tests = {}
        for at, (row, best) in enumerate(zip(rows, (log_p + log_tests).round(9).argmin(axis=1), strict=True)):
            weights = _weights(factors, triples[row], TRIPLE_TESTS[best], found.direction[at])
            tests[row] = TripleTest(
                triples[row],
                float(log_p[at, best]),
                float(log_p[at, best] + log_tests[best]),
                TRIPLE_TESTS[best],
                float(abs(statistics[at, best])),
                int(df[at, best]),
                weights * np.sign(statistics[at, best]) + 0.0,
                found.estimates[at, 0],
                found.errors[at, 0],
                int(found.df[at]),
            )
        return tests

    parts = in_threads(test, list(batches(factors, regression, triples)), threads)
    by_row = {row: one for part in parts for row, one in part.items()}
    return [by_row[row] for row in range(len(triples))]


def _weights(factors: Factors, triple: np.ndarray, test: str, direction: np.ndarray) -> np.ndarray:
    if test == "cells":
        weights = np.pad(direction.reshape([factors.n_levels(number) - 1 for number in triple]), (1, 0))
        return weights / (np.abs(weights).max() or 1)
    sides = [np.arange(factors.n_levels(number), dtype=float) for number in triple]
    for side, marker in zip(sides, triple[factors.is_marker(triple)], strict=False):
        if test != "trend":
            side[:] = (
                side == 1 if test == "heterozygotes" else side > (factors.panel.frequencies(marker) > 0.5)
            )
    return reduce(np.multiply.outer, sides)


def fixed_triple_test(
    cohort: Cohort, regression: Regression, triple: np.ndarray, earlier: Triple, log_tests: float
) -> TripleTest:
    """One-sided, of the contrast that another cohort found."""
    from scipy.special import log_ndtr

    weights, is_exposed = np.array(earlier.weights), not cohort.factors.is_marker(triple[-1])

    def columns_of(places: list[Coded]) -> list[Columns]:
        levels = [place.expected(np.eye(size)) for place, size in zip(places, weights.shape, strict=True)]
        table, (trend, *_, cells) = weights, _columns(is_exposed, places)
        if is_exposed and earlier.test != "cells":  # The exposure enters unbinned.
            table, levels[-1] = weights[..., 1:2], places[-1].trend[:, None]
        return [trend, np.einsum("abc,tas,tbs,tcs->ts", table, *levels, optimize=True)[:, None], cells]

    found, [[_, statistic, _]], _ = _chi_squares(cohort, regression, triple[None], columns_of, ())
    log_p = float(log_ndtr(-np.sign(statistic) * np.sqrt(abs(statistic))))
    sized = found.estimates[0, 0], found.errors[0, 0], int(found.df[0])
    return TripleTest(triple, log_p, log_p + log_tests, earlier.test, abs(statistic), 1, np.empty(0), *sized)


def triple_record(
    cohort: Cohort,
    regression: Regression,
    found: TripleTest,
    test: Callable[[Regression, np.ndarray], TripleTest],
) -> Triple:
    """`test` repeats the one that was `found`, on another scale."""
    factors, triple = cohort.factors, found.triple
    places, unit = list(map(factors.record, triple)), factors.trend_units(triple)
    effects = [interaction_effect(cohort, one, triple, found.cells_df) for one in regression.on_each_scale()]
    fields: dict[str, Any] = verdict(regression, found, lambda scale: test(scale, triple))
    for prefix, effect in zip(("", "additive_"), [*effects, Effect()], strict=False):
        fields[f"{prefix}effect"] = effect.estimate
        for name in ("std_error", "ci_low", "ci_high", "contrast", "corners"):
            fields[prefix + name] = getattr(effect, name)
    is_sized = not np.isnan(found.product)
    return Triple(
        factors=[place.name for place in places],
        kind="gene-gene-gene" if factors.is_marker(triple).all() else "gene-gene-environment",
        chromosomes=[place.chromosome for place in places],
        base_pairs=[place.base_pairs for place in places],
        centimorgans=[place.centimorgans for place in places],
        statistic=float(found.statistic),
        df=found.df,
        test=found.test,
        weights=found.weights.tolist(),
        product=float(found.product / unit) if is_sized else None,
        product_std_error=float(found.error / unit) if is_sized else None,
        changes_direction=effects[0].changes_direction and fields["interacting"] == "yes",
        linked=bool(Linkage.of(factors).holds_linked(factors, triple[None, PAIRS_WITHIN])[0]),
        **fields,
    )
