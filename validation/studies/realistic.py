"""Studies as they really come: with relatives, linkage, confounding and awkward traits."""

from math import inf

from validation.measures.pitfalls import PITFALLS, falls_into
from validation.measures.relatives import locus_in_a_region, locus_in_background, polygenic_background
from validation.measures.signals import SIGNALS, finds
from validation.rows import Outcome, Row, rate, rejections
from validation.studies.calibration import LABELS
from validation.trials import Suite

REPLICATES = 400
MOST_FALSE = 0.08


def relatives(suite: Suite) -> Outcome:
    """400 traits of heritability 0.4 with no locus on the three chromosomes searched, in half the cages of a
    colony, on every fifth marker. The other half replicates Forward U's model, and `scan` is told the cages.
    Every test must reject at most 0.08. With a further locus of 3% on those chromosomes, `scan` must have a
    power of 0.75 in the mice.
    """
    bed, rows = _bed(suite), []
    for name, cases in suite.scenarios({"normal": None, "5% cases": 0.05, "30% cases": 0.3}.items()):
        found = suite.run(polygenic_background, {}, REPLICATES, bed=bed, cases=cases)
        rows += [
            Row(name, LABELS[test], "type I error", rejections(found[test]), high=MOST_FALSE)
            for test in ("forward_u", "replication", "gmdr", "scan")
        ]
    if not suite.quick:
        power = rejections(suite.run(locus_in_background, {}, REPLICATES, bed=bed)["scan"])
        rows.append(Row("a locus of 3%", "scan", "power", power, low=0.75 if bed else -inf))
    return Outcome(rows, [f"The colony is {_colony(bed)}."])


def pitfalls(suite: Suite) -> Outcome:
    """400 studies of each kind, in which there is no association, no interaction, or no second factor to
    credit. At most 0.08 may report one.
    """
    rows = [
        Row(
            name,
            "defaults",
            "false findings",
            rate(suite.run(falls_into, {}, REPLICATES, pitfall=name)["found"]),
            high=MOST_FALSE,
        )
        for name in suite.scenarios(PITFALLS)
    ]
    found = rejections(suite.run(locus_in_a_region, {}, REPLICATES, bed=_bed(suite))["interaction"])
    rows.append(Row("one strong locus in a region", "defaults", "false findings", found, high=MOST_FALSE))
    return Outcome(rows, [f"The region is chromosome 1 of {_colony(_bed(suite))}."])


def signals(suite: Suite) -> Outcome:
    """400 studies of each kind. A pair's interaction has a noncentrality of 20 in 2,000 subjects, and is
    judged as one of 190 pairs; a marker's with a dose has 16, and is judged as one of 100.
    """
    return Outcome(
        [
            Row(
                name, "scan", "power", rate(suite.run(finds, {}, REPLICATES, signal=name)["found"]), low=least
            )
            for name, (_, least) in suite.scenarios(SIGNALS.items())
        ]
    )


def _bed(suite: Suite) -> str | None:
    return str((suite.mice / "mice.bed").resolve()) if suite.mice else None


def _colony(bed: str | None) -> str:
    return (
        "the mice of Valdar et al. (2006)"
        if bed
        else "a simulated pedigree of 960 from eight inbred founders"
    )
