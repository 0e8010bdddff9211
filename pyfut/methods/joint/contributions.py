"""What each trait or class contributes to a locus or a pair."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.loci import genotype_columns
from pyfut.inference.score_test import ContrastTests
from pyfut.inference.single_markers import CODINGS
from pyfut.inference.tails import log_p_values, probability
from pyfut.inference.term_tests import Coded, factor_tests, given_contrasts, weighted_contrast
from pyfut.methods.joint.combined import matched
from pyfut.results.joint import Outcome
from pyfut.results.records import Contribution, Pair, Record
from pyfut.scoring.joint.regression import JointRegression
from pyfut.scoring.regression import Regression

Found = TypeVar("Found", bound=Record)


def of_locus(cohort: Cohort, leads: np.ndarray, locus: Found) -> Found:
    """The record of the last of the `leads`, given the others of its chromosome."""
    if not isinstance(regression := cohort.trait.null.regression, JointRegression):
        return locus
    factors, marker, stronger = cohort.factors, leads[-1:], leads[:-1]
    stronger = stronger[cohort.chromosomes[stronger] == cohort.chromosomes[marker]]
    columns = (
        genotype_columns(factors, stronger)[None],
        factors.expected(marker, np.array([CODINGS[locus["coding"]]], float)),
    )
    found = factor_tests(
        factors, marker[None], regression.for_effects(), *columns, counted=factors.observed(marker[None])
    )
    changes: dict[str, Any] = {
        "effect": None,
        "std_error": None,
        "contributions": _records(regression, found),
    }
    return replace(locus, **changes)


def of_pair(cohort: Cohort, regression: Regression, term: np.ndarray, pair: Pair, tested: Pair) -> Pair:
    """The `pair`'s record, with the effects of the contrast that `tested` has for the factors of `term`.

    It has none where they would rest on one or two subjects, which is when it has no product.
    """
    if not isinstance(regression, JointRegression) or pair.product is None:
        return pair
    places = [Coded.of(cohort.factors, term[[at]]) for at in range(len(term))]
    [contrast] = weighted_contrast(cohort.factors, term, tested, places)
    found = given_contrasts(cohort, regression.for_effects(), term[None], places, contrast)
    return replace(pair, product=None, product_std_error=None, contributions=_records(regression, found))


def _records(regression: JointRegression, found: ContrastTests) -> list[Contribution] | None:
    assert found.by_trait is not None
    estimates, errors = (values[0, :, 0] for values in found.by_trait)
    if not errors.all():
        return None
    return [
        Contribution(outcome=name, effect=float(estimate), std_error=float(error), p_value=probability(log_p))
        for name, estimate, error, log_p in zip(
            regression.own, estimates, errors, log_p_values((estimates / errors) ** 2, 1), strict=True
        )
    ]


def as_discovered(regression: Regression, outcomes: list[Outcome], pair: Pair) -> Regression:
    """For the test of a pair's contrast in the direction that its effects had in discovery."""
    if not isinstance(regression, JointRegression):
        return regression
    effects = [one.effect for one in pair.contributions or ()] or [0.0] * len(outcomes)
    relative = [effect / one.spread for effect, one in zip(effects, outcomes, strict=True)]
    return regression.along(matched(outcomes, list(regression.own), relative))
