"""Studies as they really come: with relatives, linkage, confounding and awkward traits."""

from itertools import product
from math import inf

import numpy as np

from validation.measures.genomes import additive_loci, planted_pairs
from validation.measures.pitfalls import PITFALLS, falls_into
from validation.measures.relatives import locus_in_a_region, locus_in_background, polygenic_background
from validation.measures.signals import SIGNALS, finds
from validation.measures.tails import LEVELS, null_pairs
from validation.rows import Outcome, Row, mean, rate, rejections
from validation.studies.calibration import LABELS
from validation.trials import Suite

REPLICATES, PLANTED_REPLICATES, TAIL_REPLICATES = 400, 60, 30
MOST_FALSE = 0.08


def relatives(suite: Suite) -> Outcome:
    """400 traits of heritability 0.4 with no locus on the three chromosomes searched, in half the cages of a
    colony, on every fifth marker. The other half replicates Forward U's model, and `scan` is told the cages.
    Every test must reject at most 0.08. With a further locus of 3% on those chromosomes, `scan` must have a
    power of 0.75 in the mice.
    """
    bed, rows = _bed(suite), []
    for name, cases in suite.scenarios({"normal": None, "5% cases": 0.05, "30% cases": 0.3}.items()):
        found = suite.run(polygenic_background, {}, suite.few(REPLICATES), bed=bed, cases=cases)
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
    found = rejections(
        suite.run(locus_in_a_region, {}, suite.few(REPLICATES), bed=_bed(suite))["interaction"]
    )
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


def genomes(suite: Suite) -> Outcome:
    """Traits on 900 subjects typed at 800 markers. Twenty additive loci, mostly untyped, give half the
    variance. In 400 such traits `interaction_p_value` must reject between 0.02 and 0.08. Another 60 traits
    also hold ten pairs of 3% each; of the pairs listed at q = 0.1, at most 0.13 may be false. A pair is
    true if both its markers have r² of 0.1 with a planted pair's.
    """
    beds, rows = {"mice" if suite.mice else "pedigree": _bed(suite)}, []
    beds |= {"yeast": str((suite.yeast / "yeast.bed").resolve())} if suite.yeast else {}
    for name, bed in suite.scenarios(beds.items()):
        wrong = rejections(suite.run(additive_loci, {}, suite.few(REPLICATES), bed=bed)["interaction"])
        planted = suite.run(planted_pairs, {}, suite.few(PLANTED_REPLICATES), bed=bed)
        are_false = np.arange(planted["listed"].sum()) < planted["false"].sum()
        rows += [
            Row(name, "scan", "family-wise error", wrong, low=0.02, high=MOST_FALSE),
            Row(name, "scan", "false among those listed", rate(are_false), high=0.13),
            Row(name, "scan", "planted pairs found", mean(planted["found"])),
        ]
    return Outcome(rows)


def tails(suite: Suite) -> Outcome:
    """One pair's unadjusted p-value in 2,000 subjects without interaction: 13,000 pairs at 0.05, and 1.5
    million at the smaller levels. It may reject 1.5 times its level at 0.05 and 0.001, and twice at 0.00001.
    At an allele frequency of 0.3 it must reject half its level at 0.05. The locus that changes the variance
    gives standard deviations of 1, 1.5 and 2.5.
    """
    designs = [(kind, False) for kind in ("normal", "skewed", "2% cases")] + [("normal", True)]
    rows = []
    for (kind, changes), frequency in suite.scenarios(product(designs, (0.3, 0.05))):
        found = suite.run(
            null_pairs,
            {},
            suite.few(TAIL_REPLICATES),
            kind=kind,
            frequency=frequency,
            changes_variance=changes,
        )
        name = f"{'beside a variance locus' if changes else kind}, frequency {frequency}"
        for level, most in zip(LEVELS, (1.5, 1.5, 2), strict=True):
            least = 0.5 if (level, frequency) == (0.05, 0.3) else -inf
            ratio = mean(found[str(level)] / level)
            rows.append(Row(name, "scan", f"rate over a level of {level:g}", ratio, low=least, high=most))
    return Outcome(rows)


def _bed(suite: Suite) -> str | None:
    return str((suite.mice / "mice.bed").resolve()) if suite.mice else None


def _colony(bed: str | None) -> str:
    return (
        "the mice of Valdar et al. (2006)"
        if bed
        else "a simulated pedigree of 960 from eight inbred founders"
    )
