"""How often each test rejects at 0.05 when it should not."""

import hashlib
from math import inf
from typing import Any

import numpy as np

from validation.measures.methods import discovery_and_replication, p_values, polygenic_mice
from validation.rows import Outcome, Row, rejections
from validation.trials import Suite

REPLICATES = 2_000
MICE_REPLICATES = 200
PERMUTATIONS = 199
LOWEST, HIGHEST = 0.03, 0.065
NULL = {"model": "null", "n_samples": 500}
POPULATIONS = {"fst": 0.1, "population_effect": 1.0}
SIBSHIPS = {"sibship_size": 5, "family_sd": 1.0}
RARE_CASES = {"distribution": "binary", "baseline": 0.03}
LABELS = {
    "forward_u": "Forward U",
    "replication": "Forward U, replication",
    "gmdr": "GMDR",
    "scan": "scan",
    "interaction": "scan, interaction",
    "stepwise": "stepwise",
    "single_snp": "single SNP",
}

Scenarios = dict[str, tuple[dict[str, Any], dict[str, Any]]]
"""By name, the options of the simulation and those of the analysis."""


def forward_u(suite: Suite) -> Outcome:
    """2,000 null studies of 500 subjects and 10 SNPs, with 199 permutations. Each chosen model is then tested
    in a second null cohort. The two populations differ in prevalence and allele frequency (Fst 0.1), and are
    adjusted for. Both tests must reject between 0.03 and 0.065.
    """
    scenarios: dict[str, dict[str, Any]] = {
        "normal": {},
        "zero-inflated count": {"distribution": "zip"},
        "0-3 score": {"distribution": "ordinal"},
        "binary, two populations": {
            "distribution": "binary",
            "baseline": 0.1,
            "fst": 0.1,
            "population_effect": 2,
        },
    }
    rows = []
    for name, simulation in suite.scenarios(scenarios.items()):
        found = suite.run(discovery_and_replication, NULL | simulation, REPLICATES, permutations=PERMUTATIONS)
        rows += [_row(name, test, found, LOWEST) for test in ("forward_u", "replication")]
    return Outcome(rows)


def gmdr(suite: Suite) -> Outcome:
    """2,000 null studies of 500 subjects and 10 SNPs, at orders 1 to 3, with 199 permutations. The strong
    covariate has a log odds ratio of 2 per standard deviation. The test must reject between 0.03 and 0.065.
    """
    scenarios: Scenarios = {
        "normal": ({}, {}),
        "binary, strong covariate": ({"distribution": "binary", "covariate_effects": 2.0}, {}),
        "3% cases": (RARE_CASES | {"case_fraction": 0.03}, {}),
    }
    return Outcome(_error_rates(suite, scenarios, ["gmdr"], LOWEST))


def scan(suite: Suite) -> Outcome:
    """2,000 null studies of 500 subjects, with 10 SNPs searched and 199 permutations. The two populations
    (Fst 0.1, a gap of 1 on the link scale) are hidden from the analysis, which gets two principal components
    of 200 SNPs. Sibships of five share an effect as large as the noise; where they are undeclared, the study
    holds 300 SNPs from which to notice them. Both p-values must reject at most 0.065.
    """
    few = {"markers": [f"snp{number}" for number in range(1, 11)]}
    structured, components = POPULATIONS | {"n_markers": 200}, few | {"covariates": [], "pcs": 2}
    counts = {"family": "poisson"}
    scenarios: Scenarios = {
        "normal": ({}, {}),
        "skewed": ({"distribution": "skewed"}, {}),
        "count": ({"distribution": "negbin"}, counts),
        "binary": ({"distribution": "binary"}, {}),
        "two populations, normal": (structured, components),
        "two populations, binary": (structured | {"distribution": "binary"}, components),
        "two populations, count": (structured | {"distribution": "poisson"}, components | counts),
        "declared sibships": (SIBSHIPS, {}),
        "undeclared sibships": (SIBSHIPS | {"n_markers": 300}, few | {"clusters": False}),
    }
    return Outcome(_error_rates(suite, scenarios, ["scan", "interaction"]))


def scan_analytic(suite: Suite) -> Outcome:
    """The analytic p-values that `scan` gives where permuting would take long, in 2,000 null studies of 500
    subjects. With 200 SNPs they rest on the far tail of 19,900 pairs' statistics. Both must reject at most
    0.065.
    """
    analytic, many, skewed = {"inference": "analytic"}, {"n_markers": 200}, {"distribution": "skewed"}
    scenarios: Scenarios = {
        "10 SNPs, skewed": (skewed, analytic),
        "10 SNPs, 3% cases": (RARE_CASES, analytic),
        "200 SNPs, skewed": (many | skewed, analytic),
        "200 SNPs, 3% cases": (many | RARE_CASES, analytic),
    }
    return Outcome(_error_rates(suite, scenarios, ["scan", "interaction"]))


def interaction(suite: Suite) -> Outcome:
    """2,000 studies of 1,000 subjects and 10 SNPs, with strong main effects and no interaction on the link
    scale. In the last, two blocks of six loci are in LD (neighbours correlate 0.8), and the one causal
    variant among them is not typed. `interaction_p_value` must reject at most 0.065.
    """
    copies, carriers = np.add.outer([0, 1, 2], [0, 1, 2]), np.add.outer([0, 1, 1], [0, 1, 1])

    def cells(means: Any, **others: Any) -> dict[str, Any]:
        return {"model": None, "n_samples": 1000, "cells": means.tolist(), "frequencies": 0.3, **others}

    scenarios: Scenarios = {
        "additive": (cells(0.5 * copies), {}),
        "dominant": (cells(1.0 * carriers), {}),
        "a locus changes the variance": (cells(0.5 * copies, cell_sds=[[1] * 3, [1.5] * 3, [2.5] * 3]), {}),
        "logistic": (cells(1 / (1 + np.exp(2 - 0.8 * copies)), distribution="binary"), {}),
        "log-linear counts": (
            cells(np.exp(0.3 + 0.4 * copies), distribution="poisson"),
            {"family": "poisson"},
        ),
        "markers tag an untyped variant": (cells(np.arange(3.0), n_markers=11, ld=0.8, untyped=True), {}),
    }
    return Outcome(_error_rates(suite, scenarios, ["interaction"], permutations=0))


def interaction_mice(suite: Suite) -> Outcome:
    """200 purely additive traits of heritability 0.5, simulated on the real genotypes of 1,814 related mice
    (Valdar et al. 2006, through the R package BGLR). `scan` sees 1,000 evenly spread markers, each with an
    effect drawn from a normal distribution. The second row spreads the effects over all the file's markers,
    so that most causal variants are untyped. `interaction_p_value` must reject at most 0.08.
    """
    assert suite.mice is not None
    bed = (suite.mice / "mice.bed").resolve()
    digest = hashlib.sha256(b"".join(bed.with_suffix(end).read_bytes() for end in (".bed", ".bim", ".fam")))
    options = {"bed": str(bed), "digest": digest.hexdigest()}
    rows = []
    for name, all_causal in suite.scenarios({"the 1,000 are causal": False, "all are causal": True}.items()):
        found = suite.run(polygenic_mice, {}, MICE_REPLICATES, all_causal=all_causal, **options)
        note = f"corrected for relatedness in {found['corrected'].mean():.0%}"
        rows.append(_row(name, "interaction", found, high=0.08, note=note))
    return Outcome(rows)


def missing_calls(suite: Suite) -> Outcome:
    """2,000 null studies of 300 subjects and 5 SNPs, in which subjects above the trait's mean lack 30% of
    their calls and the others none (`max_missing=0.3`). There are 199 permutations, but 19 for `stepwise`,
    each of which is a search in R; that is as exact at 0.05. Every method must reject at most 0.065.
    `stepwise` takes part where R is installed.
    """
    simulation = {"n_samples": 300, "n_markers": 5, "missing": 0.3, "missing_in": "high_trait"}
    scenarios: Scenarios = {"missing above the mean": (simulation, {"max_missing": 0.3})}
    rows = _error_rates(suite, scenarios, ["forward_u", "gmdr", "scan", "interaction"])
    if suite.r_version:
        rows += _error_rates(suite, scenarios, ["stepwise"], permutations=19)
    return Outcome(rows)


def screening(suite: Suite) -> Outcome:
    """2,000 null studies of 300 subjects and 32 SNPs, of which only the best 4 enter the search. GMDR, at
    orders 1 and 2, repeats the screen in each fold and each of 39 permutations; `scan` gives analytic
    p-values. All must reject at most 0.065.
    """
    name, simulation = "best 4 of 32", {"n_samples": 300, "n_markers": 32}
    rows = _error_rates(
        suite, {name: (simulation, {"screen": 4, "orders": [1, 2]})}, ["gmdr"], permutations=39
    )
    return Outcome(rows + _error_rates(suite, {name: (simulation, {"screen": 4})}, ["scan", "interaction"]))


def _error_rates(
    suite: Suite, scenarios: Scenarios, tests: list[str], low: float = -inf, permutations: int = PERMUTATIONS
) -> list[Row]:
    methods = list(dict.fromkeys("scan" if test == "interaction" else test for test in tests))
    rows = []
    for name, (simulation, options) in suite.scenarios(scenarios.items()):
        found = suite.run(
            p_values, NULL | simulation, REPLICATES, methods=methods, permutations=permutations, **options
        )
        for test in tests:
            analytic = found["analytic"].mean() if test == "scan" else 0
            rows.append(_row(name, test, found, low, note=f"analytic in {analytic:.1%}" if analytic else ""))
    return rows


def _row(
    scenario: str, test: str, found: Any, low: float = -inf, high: float = HIGHEST, note: str = ""
) -> Row:
    return Row(scenario, LABELS[test], "type I error", rejections(found[test]), low=low, high=high, note=note)
