"""Error rates for times to an event and for ordered grades."""

from itertools import product

from validation.measures.families import (
    TAIL_LEVELS,
    among_relatives,
    beside_two_loci,
    with_few_events,
    without_loci,
)
from validation.rows import Outcome, Row, mean, rejections
from validation.studies.calibration import LABELS
from validation.trials import Suite

REPLICATES, AMONG_RELATIVES, TAIL_REPLICATES = 2_000, 400, 150
LOWEST, HIGHEST, MOST_AMONG_RELATIVES = 0.025, 0.065, 0.08
FAMILIES = ("cox", "ordinal")


def times_and_grades(suite: Suite) -> Outcome:
    """2,000 studies of 600 subjects and six markers, whose alleles go with two covariates. One acts on the
    trait. The other acts on the censoring, which takes 70% of the times. The two top grades of five hold 3%
    and 1%. Each test must reject between 0.025 and 0.065, as must the interaction test and its replication
    where each allele of two markers multiplies the hazard or the odds by 2.5. With 400 polygenic traits in a
    simulated pedigree, each test may reject 0.08.
    """
    designs = {
        "no locus": (without_loci, REPLICATES, {"low": LOWEST, "high": HIGHEST}),
        "two strong loci": (beside_two_loci, REPLICATES, {"low": LOWEST, "high": HIGHEST}),
        "relatives": (among_relatives, AMONG_RELATIVES, {"high": MOST_AMONG_RELATIVES}),
    }
    rows = []
    for (name, (measure, replicates, limits)), family in suite.scenarios(product(designs.items(), FAMILIES)):
        found = suite.run(measure, {}, 20 if suite.quick else replicates, family=family).drop(
            columns="seconds"
        )
        rows += [
            Row(
                f"{family}, {name}", LABELS.get(test, test), "type I error", rejections(found[test]), **limits
            )
            for test in found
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
