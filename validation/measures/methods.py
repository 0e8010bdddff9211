"""The p-values of each method, as a user would get them."""

from functools import cache
from typing import Any

import numpy as np

import pyfut
from pyfut.cohort.options import SearchOptions
from pyfut.methods.single_snp import single_snp
from pyfut.simulation.simulate import SimulatedStudy
from validation.trials import Figures, Replicate

MICE_MARKERS = 1_000
MICE_HERITABILITY = 0.5


def settled(permutations: int) -> dict[str, Any]:
    """Options that end a permutation test once its p-value can no longer be 0.05 or less."""
    return {"permutations": permutations, "early_stop": (permutations + 1) // 20}


def analyse(method: str, study: SimulatedStudy, seed: int, permutations: int, **options: Any) -> Any:
    """Adjusts for the study's covariates, unless the options say otherwise."""
    defaults: dict[str, Any] = {"covariates": list(study.covariates), "seed": seed, "threads": 1}
    if method == "single_snp":
        return single_snp(SearchOptions(study, "trait", **(defaults | settled(permutations) | options)))
    if method in ("gmdr", "scan"):
        defaults["top"] = 1
    return getattr(pyfut, method)(study, "trait", **(defaults | settled(permutations) | options))


def p_values(replicate: Replicate, methods: list[str], permutations: int, **options: Any) -> Figures:
    study = replicate.study()
    figures: Figures = {}
    for method in methods:
        fit = analyse(method, study, replicate.seed, permutations, **options)
        figures[method] = fit.p_value
        if method == "scan":
            figures |= {"interaction": fit.interaction_p_value, "analytic": fit.inference == "analytic"}
    return figures


def discovery_and_replication(replicate: Replicate, permutations: int, **options: Any) -> Figures:
    fit = analyse("forward_u", replicate.study(), replicate.seed, permutations, **options)
    again = fit.replicate(replicate.study(cohort=2), threads=1, **settled(permutations))
    return {"forward_u": fit.p_value, "replication": again.p_value}


def polygenic_mice(replicate: Replicate, bed: str, digest: str, all_causal: bool) -> Figures:
    """The interaction test on real genotypes, under a trait that is a sum of allele effects and noise."""
    study, searched, dosages = _mice(bed, digest)
    causal = dosages if all_causal else dosages[searched]
    rng = np.random.default_rng(replicate.study_seed)
    genetic = rng.standard_normal(len(causal), np.float32) @ causal
    noise = rng.normal(0, np.sqrt(1 / MICE_HERITABILITY - 1), len(genetic))
    fit = pyfut.scan(
        study, genetic / genetic.std() + noise, permutations=0, top=1, threads=1, seed=replicate.seed
    )
    return {"interaction": fit.interaction_p_value, "corrected": fit.relatedness_corrected}


@cache
def _mice(bed: str, digest: str) -> tuple[pyfut.Study, np.ndarray, np.ndarray]:
    """The study of evenly spread markers, their rows, and every marker's centred dosages."""
    whole = pyfut.read(bed)
    rows = np.arange(len(whole.markers))
    searched = rows[np.linspace(0, len(rows) - 1, min(MICE_MARKERS, len(rows))).astype(int)]
    calls = np.ma.masked_less(whole.genotypes.read(rows), 0).astype(np.float32)
    dosages = (calls - calls.mean(axis=1, keepdims=True)).filled(0).astype(np.float32)
    return pyfut.read(bed, markers=list(whole.markers.names[searched])), searched, dosages
