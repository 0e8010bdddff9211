"""The error rates and the power of `scan`'s triples and sets."""

from math import inf

import numpy as np
import pandas as pd

from validation.measures import beyond_pairs as measures
from validation.rows import ALPHA, Outcome, Row, mean, rejections
from validation.studies.calibration import PERMUTATIONS
from validation.trials import Suite

NULL_REPLICATES, POWER_REPLICATES = 2_000, 500
_LIMITS = {"low": 0.025, "high": 0.065}


def null_triples(suite: Suite) -> Outcome:
    """2,000 studies of 1,000 subjects and 6 SNPs, in which two strong pairs share a SNP and no triple acts.
    The best triple's adjusted p-value must reject between 0.025 and 0.065.
    """
    rows = []
    for kind in suite.scenarios(["normal", "binary"]):
        found = suite.run(measures.triples_beside_pairs, {}, suite.few(NULL_REPLICATES), kind=kind)
        rows.append(Row(kind, "scan, triples", "type I error", rejections(found["triples"]), **_LIMITS))
        rows.append(Row(kind, "scan, interaction", "power", rejections(found["pairs"])))
    return Outcome(rows)


def null_sets(suite: Suite) -> Outcome:
    """2,000 studies of 1,000 subjects and two genes of linked SNPs that do not interact. The genes' p-value
    must reject between 0.025 and 0.065.
    """
    designs = {
        "2 SNPs": (2, "normal", 0, 0),
        "100 SNPs": (100, "normal", 0, 0),
        "100 SNPs, main effects, binary": (100, "binary", 0.5, 0),
    }
    return Outcome(_null_genes(suite, designs))


def awkward_sets(suite: Suite) -> Outcome:
    """As `null-sets`, by default with 20 SNPs in each gene. The relatives are a simulated colony."""
    designs = {
        "2 SNPs, main effects, binary": (2, "binary", 0.5, 0),
        "main effects, skewed, 10% missing": (20, "skewed", 0.5, 0.1),
        "rare cases": (20, "rare cases", 0, 0),
    }
    rows = _null_genes(suite, designs)
    if not suite.quick:
        rows.append(
            _rate("relatives", suite.run(measures.null_genes_in_relatives, {}, NULL_REPLICATES, bed=None))
        )
    return Outcome(rows)


def _null_genes(suite: Suite, designs: dict[str, tuple[int, str, float, float]]) -> list[Row]:
    rows = []
    for name, design in suite.scenarios(designs.items()):
        options = dict(zip(("size", "kind", "effect", "missing"), design, strict=True))
        rows.append(_rate(name, suite.run(measures.null_genes, {}, suite.few(NULL_REPLICATES), **options)))
    return rows


def _rate(name: str, found: pd.DataFrame) -> Row:
    return Row(name, "scan, sets", "type I error", rejections(found["sets"]), **_LIMITS)


def power_of_triples(suite: Suite) -> Outcome:
    """The three loci without pair effects of `power-other`, in 500 replicates. With `orders=3`, both the
    p-value of association and that of the best triple must have a power of at least 0.70.
    """
    simulation = {"cells": (0.35 * (np.indices((3, 3, 3)).sum(axis=0) % 2)).tolist()}
    found = suite.run(
        measures.pure_triple, simulation, suite.few(POWER_REPLICATES), permutations=PERMUTATIONS
    )
    tests = {
        "scan": ("scan", 0.70),
        "triples": ("scan, triples", 0.70),
        "pairs": ("scan without triples", -inf),
    }
    return Outcome(
        [
            Row("three loci", label, "power", rejections(found[test]), low=least)
            for test, (label, least) in tests.items()
        ]
    )


def power_of_sets(suite: Suite) -> Outcome:
    """500 studies of 1,000 subjects and two genes of 12 linked SNPs. With 40 weak pairs between them, `sets`
    must beat both the scan's best pair and the best product adjusted for the two genes alone. With one strong
    pair it may lose at most 0.1 to the latter.
    """
    designs = {
        "40 pairs of either sign": (40, 0.025, [-1, 1], 0),
        "40 pairs of one sign": (40, 0.012, [1], 0),
        "one pair": (1, 0.018, [1], -0.1),
    }
    rivals, rows = {"pairs": "best pair of the scan", "within": "best product"}, []
    for name, (n_pairs, share, signs, least) in suite.scenarios(designs.items()):
        found = suite.run(
            measures.interacting_genes,
            {},
            suite.few(POWER_REPLICATES),
            n_pairs=n_pairs,
            share=share,
            signs=signs,
        )
        hits = (found <= ALPHA).astype(float)
        rows.append(Row(name, "scan, sets", "power", rejections(found["sets"])))
        for test, label in rivals.items():
            rows.append(Row(name, label, "power", rejections(found[test])))
            rows.append(
                Row(name, "scan, sets", f"lead over the {label}", mean(hits["sets"] - hits[test]), low=least)
            )
    return Outcome(rows)
