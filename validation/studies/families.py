"""Error rates for times to an event and for ordered grades."""

from collections.abc import Callable
from itertools import product
from typing import Any

from validation.measures.families import (
    TAIL_LEVELS,
    among_relatives,
    beside_two_loci,
    with_few_events,
    without_loci,
)
from validation.rows import Outcome, Row, mean, rejections
from validation.studies.calibration import LABELS
from validation.trials import Figures, Suite

REPLICATES, AMONG_RELATIVES, TAIL_REPLICATES = 2_000, 400, 150
LOWEST, HIGHEST, MOST_AMONG_RELATIVES = 0.025, 0.065, 0.08
FAMILIES = ("cox", "ordinal")


def times_and_grades(suite: Suite) -> Outcome:
    """2,000 studies of 600 subjects and six markers, whose alleles go with two covariates. One acts on the
    trait. The other acts on the censoring, which takes 70% of the times. The two top grades of five hold 3%
    and 1%. Each test must reject between 0.025 and 0.065.
    """
    return _error_rates(suite, without_loci, REPLICATES, low=LOWEST, high=HIGHEST)


def beside_loci(suite: Suite) -> Outcome:
    """As `null-families`, but each allele of two markers multiplies the hazard or the odds by 2.5. The
    interaction test and its replication must reject between 0.025 and 0.065.
    """
    return _error_rates(suite, beside_two_loci, REPLICATES, low=LOWEST, high=HIGHEST)


def relatives(suite: Suite) -> Outcome:
    """400 polygenic times, and grades, in a simulated pedigree. Each test may reject 0.08."""
    return _error_rates(suite, among_relatives, AMONG_RELATIVES, high=MOST_AMONG_RELATIVES)


def _error_rates(suite: Suite, measure: Callable[..., Figures], replicates: int, **limits: Any) -> Outcome:
    rows = []
    for family in suite.scenarios(FAMILIES):
        found = suite.run(measure, {}, suite.few(replicates), family=family).drop(columns="seconds")
        rows += [
            Row(family, LABELS.get(str(test), str(test)), "type I error", rejections(p_values), **limits)
            for test, p_values in found.items()
        ]
    return Outcome(rows)


def few_events(suite: Suite) -> Outcome:
    """One pair's unadjusted p-value in 117,000 null pairs of 1,000 subjects, of whom 40 have an event or are
    above the lowest grade. It may reject 1.5 times its level at 0.05 and 0.001, and twice at 0.0001.
    """
    rows = []
    for family, frequency in suite.scenarios(product(FAMILIES, (0.3, 0.1))):
        replicates = 10 if suite.quick else TAIL_REPLICATES
        found = suite.run(with_few_events, {}, replicates, family=family, frequency=frequency)
        for level, most in zip(TAIL_LEVELS, (1.5, 1.5, 2), strict=True):
            name, ratio = f"{family}, frequency {frequency}", mean(found[str(level)] / level)
            rows.append(Row(name, "scan", f"rate over a level of {level:g}", ratio, high=most))
    return Outcome(rows)
