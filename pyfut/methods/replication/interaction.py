"""Whether a fixed model's factors interact in the new cohort."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from math import log
from typing import Any

import numpy as np

from pyfut.inference.loci import genotype_columns
from pyfut.inference.tails import SIGNIFICANT, log_p_values, probability
from pyfut.inference.term_tests import (
    TESTS,
    Coded,
    capped,
    cell_columns,
    factor_tests,
    given_contrasts,
    weighted_contrast,
)
from pyfut.inference.tested_pairs import TestedPairs, headlines
from pyfut.methods.disclosure import discreet
from pyfut.methods.joint.contributions import as_discovered, of_pair
from pyfut.methods.model import Model
from pyfut.methods.run import Run
from pyfut.results.records import Pair
from pyfut.scoring.columns import dense, indicators, joined
from pyfut.scoring.joint.model import JointNull
from pyfut.tables.partitions import LEVELS

# Beyond this many factors, the model's cells are too many to test as a whole.
_MOST_TOGETHER = 10


def replicated_interaction(
    run: Run, model: Model, numbers: list[int], predicted: np.ndarray
) -> dict[str, Any]:
    """The pairs that discovery found, with its contrasts. Failing those, each pair of the factors."""
    cohort, factors, threads = run.cohort, run.cohort.factors, run.options.threads
    null = cohort.trait.null
    if len(numbers) > 1:
        columns = [genotype_columns(factors, [number for number in numbers if factors.is_marker(number)])]
        if isinstance(null, JointNull):
            # Its tests refit only a linear model, so an exposure's effect must be taken out beforehand.
            exposures = (number for number in numbers if not factors.is_marker(number))
            columns += [dense(cell_columns(factors, [number]))[0] for number in exposures]
        null = null.given(np.vstack(columns), cohort.trait.relatedness.has_relatives)
    scales, found = null.regression.with_covariates(cohort.trait.curves).on_each_scale(), model.found_pairs
    terms = [[numbers[model.factors.index(name)] for name in pair.factors] for pair in found]
    pairs = np.sort(
        np.array(terms if found else [*combinations(numbers, 2)], np.int64).reshape(-1, 2), axis=1
    )
    is_whole = not found and 2 < len(numbers) <= _MOST_TOGETHER
    log_tests = log(max(len(pairs) + is_whole, 1))
    tested = TestedPairs.of(cohort, scales, pairs, np.full((len(pairs), len(TESTS)), log_tests), threads)
    for row, pair in enumerate(found):
        _fix_contrast(tested, row, np.array(terms[row]), pair, model)
    records = tested.take(order := tested.ranking()).records(threads)
    records = [discreet(cohort, pair, record) for pair, record in zip(pairs[order], records, strict=True)]
    records = [
        of_pair(
            cohort,
            scales[0],
            np.array(terms[row]) if found else pairs[row],
            new,
            found[row] if found else new,
        )
        for new, row in zip(records, order, strict=True)
    ]
    if found:
        records = [
            replace(new, df=1, test=found[row].test, weights=[])
            for new, row in zip(records, order, strict=True)
        ]
    fields = headlines(scales, records)
    if is_whole and not tested.linked.any() and predicted.any():
        places = [Coded.of(factors, np.array([number])) for number in numbers]
        nuisance, classes = joined(*(place.levels for place in places)), [place.classes for place in places]
        # The predictions follow the calls, so what those add to the dosages is no interaction either.
        for codes in factors.codes(numbers)[factors.is_uncertain(numbers)]:
            nuisance = joined(nuisance, indicators(codes[None], LEVELS))
        contrast = (predicted / predicted.std())[None, None]
        for name, scale in zip(("interaction_p_value", "additive_interaction_p_value"), scales, strict=False):
            z = factor_tests(
                factors, np.array([numbers]), scale, nuisance, contrast, classes=classes, n_sized=0
            ).z
            fields[name] = min(fields[name], probability(log_p_values(z**2, 1).item() + log_tests))
        if fields["interacting"] == "no" and fields["interaction_p_value"] <= SIGNIFICANT:
            is_on_both = (fields["additive_interaction_p_value"] or 0) <= SIGNIFICANT
            fields["interacting"] = "yes" if is_on_both else "scale-dependent"
    return fields | {"pairs": records}


def _fix_contrast(tested: TestedPairs, row: int, term: np.ndarray, pair: Pair, model: Model) -> None:
    """Put in place of a pair's tests the one-sided test of discovery's contrast."""
    from scipy.special import log_ndtr

    cohort, contrast_of = tested.cohort, partial(weighted_contrast, tested.cohort.factors, term, pair)
    places = [Coded.of(cohort.factors, term[[at]]) for at in range(len(term))]
    for scale, tests in zip(tested.scales, tested.tests, strict=True):
        scale = as_discovered(scale, model.outcomes, pair)
        z = given_contrasts(cohort, scale, term[None], places, contrast_of(places)[0]).z
        statistic = capped(cohort, scale, term[None], z * np.abs(z), 1, contrast_of).item()
        tests.log_p[row], column = np.inf, TESTS.index(pair.test)
        tests.log_p[row, column] = log_ndtr(-np.sign(statistic) * np.sqrt(abs(statistic)))
        tests.statistics[row, column] = statistic
