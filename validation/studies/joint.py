"""Several traits at once, and unordered classes."""

from itertools import product
from math import inf

from validation.measures.joint import (
    DESIGNS,
    among_relatives,
    analytic,
    beside_main_effects,
    weak_shares,
    without_association,
)
from validation.rows import Outcome, Row, mean, rejections
from validation.studies.realistic import MOST_FALSE, REPLICATES, _bed, _colony
from validation.trials import Suite

NULL_REPLICATES, POWER_REPLICATES = 2_000, 500
_LEAST, _MOST = 0.025, 0.065
_MEASURES = {"no locus": without_association, "two strong loci": beside_main_effects, "analytic": analytic}
_PLAIN = ("normal", "a rare class")


def null(suite: Suite) -> Outcome:
    """2,000 studies of 600 subjects and 8 markers, with a covariate and no locus, of three normal traits
    whose noise is correlated at 0.8. Each test must reject between 0.025 and 0.065.
    """
    return _error_rates(suite, [("normal", "no locus")])


def classes(suite: Suite) -> Outcome:
    """As `joint-null`, for three classes of which one holds 3%."""
    return _error_rates(suite, [("a rare class", "no locus")])


def awkward(suite: Suite) -> Outcome:
    """As `joint-null`, also for lognormal traits and for mixed families: a measurement, a status with 12%
    cases, and a count. The interaction test is also tried beside two loci with effects of about one standard
    deviation, or log odds, per allele, and `scan`'s analytic p-value without them. Lognormal traits have
    only the upper limit, since their outliers are pulled in.
    """
    alone = [(design, "no locus") for design in DESIGNS if design not in _PLAIN]
    return _error_rates(suite, [*product(DESIGNS, ("two strong loci", "analytic")), *alone])


def _error_rates(suite: Suite, scenarios: list[tuple[str, str]]) -> Outcome:
    rows = []
    for design, setting in suite.scenarios(scenarios):
        found = suite.run(_MEASURES[setting], {}, suite.few(NULL_REPLICATES), design=design).drop(
            columns="seconds"
        )
        least = -inf if design == "skewed" else _LEAST
        rows += [
            Row(f"{design}, {setting}", str(test), "type I error", rejections(p), low=least, high=_MOST)
            for test, p in found.items()
        ]
    return Outcome(rows)


def relatives(suite: Suite) -> Outcome:
    """400 studies in half the cages of a colony, with no locus on the three chromosomes searched: of two
    traits that differ in heritability and share only their noise, and of three heritable classes. Every test
    must reject at most 0.08.
    """
    rows, bed = [], _bed(suite)
    for name, has_classes in suite.scenarios({"two traits": False, "three classes": True}.items()):
        found = suite.run(among_relatives, {}, suite.few(REPLICATES), bed=bed, has_classes=has_classes)
        rows += [
            Row(name, test, "type I error", rejections(found[test]), high=MOST_FALSE)
            for test in ("scan", "interaction", "gmdr")
        ]
    return Outcome(rows, [f"The colony is {_colony(bed)}."])


def power(suite: Suite) -> Outcome:
    """500 studies of 1,000 subjects and 8 markers. One interaction explains 0.6% of each of three traits,
    whose noise is correlated at 0.4, and lowers one of them. `joint=True` must beat the best single trait,
    adjusted for the three.
    """
    rows, found = [], suite.run(weak_shares, {}, suite.few(POWER_REPLICATES), correlation=0.4)
    for test in ("interaction", "scan", "gmdr"):
        joint, each = (found[f"{test}, {way}"] for way in ("joint", "each"))
        gain = (joint <= 0.05).astype(float) - (each <= 0.05)
        rows += [
            Row("joint", test, "power", rejections(joint)),
            Row("best single trait", test, "power", rejections(each)),
            Row("joint", test, "gain in power", mean(gain), low=-inf if suite.quick else 0.01),
        ]
    return Outcome(rows)
