"""Whether the tests make a finding in censored times, or in grades with rare top levels."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pyfut
from validation.measures.colony import cohort, colony
from validation.measures.relatives import OPTIONS, SEARCHED
from validation.trials import Figures, Replicate

SUBJECTS, MARKERS, TAIL_SUBJECTS = 600, 6, 1_000
TAIL_LEVELS = (0.05, 0.001, 0.0001)
_GRADE_SHARES = [0.55, 0.85, 0.96, 0.99]
_RARE_GRADE_SHARES = [0.96, 0.985, 0.995]
_TAIL_MARKERS, _STRONG = 40, np.log(2.5)


def outcome(
    generator: np.random.Generator,
    family: str,
    predictor: np.ndarray,
    entry: Any = 0.0,
    is_rare: bool = False,
) -> dict[str, Any]:
    """The trait and its options. Times are whole months. 70% are censored, or 96% if events are rare.

    Those of late `entry` are censored sooner.
    """
    n = len(predictor)
    if family == "ordinal":
        liability = predictor + generator.logistic(size=n)
        cuts = np.quantile(liability, _RARE_GRADE_SHARES if is_rare else _GRADE_SHARES)
        return {"trait": np.digitize(liability, cuts), "family": family}
    times = 60 * (generator.exponential(size=n) / np.exp(predictor - predictor.mean())) ** (2 / 3)
    ends = generator.exponential(size=n) / np.exp(entry)
    ends *= np.quantile(times / ends, 0.04 if is_rare else 0.3)
    return {"trait": np.ceil(np.minimum(times, ends)), "event": times <= ends}


def _cohort(generator: np.random.Generator, family: str, effect: float) -> dict[str, Any]:
    """Age acts on the trait and entry on the censoring, and the alleles go with both."""
    age, entry = generator.normal(size=(2, SUBJECTS))
    frequencies = 1 / (1 + np.exp(0.8 - 0.25 * (age + entry)))
    calls = generator.binomial(2, frequencies[:, None], (SUBJECTS, MARKERS))
    given = outcome(generator, family, 0.5 * age + effect * calls[:, :2].sum(axis=1), entry)
    return given | {"data": calls, "covariates": pd.DataFrame({"age": age, "entry": entry})} | OPTIONS


def without_loci(replicate: Replicate, family: str) -> Figures:
    generator = np.random.default_rng(replicate.study_seed)
    first, second = (_cohort(generator, family, 0) | {"seed": replicate.seed} for _ in range(2))
    fit, scan = pyfut.forward_u(**first), pyfut.scan(**first, top=1)
    return {
        "forward_u": fit.p_value,
        "replication": fit.replicate(**second, keep=fit.factors).p_value,
        "gmdr": pyfut.gmdr(**first, orders=[1, 2]).p_value,
        "scan": scan.p_value,
        "interaction": scan.interaction_p_value,
    }


def beside_two_loci(replicate: Replicate, family: str) -> Figures:
    """Each allele of two markers multiplies the hazard or the odds by 2.5. Only those two are searched."""
    generator = np.random.default_rng(replicate.study_seed)
    first, second = (_cohort(generator, family, _STRONG) | {"permutations": 0} for _ in range(2))
    fit = pyfut.scan(**first, markers=["snp1", "snp2"])
    again = fit.replicate(**second, keep=fit.factors)
    return {"interaction": fit.interaction_p_value, "replicated interaction": again.interaction_p_value}


def among_relatives(replicate: Replicate, family: str) -> Figures:
    """A polygenic log hazard or log odds of variance 1, with no locus on the chromosomes searched."""
    (study, rows, _), generator = cohort(None, 0, 10), np.random.default_rng(replicate.study_seed)
    given = outcome(generator, family, colony(None).polygenic(generator, SEARCHED)[rows])
    options = given | OPTIONS | {"region": SEARCHED, "seed": replicate.seed}
    scan = pyfut.scan(study, **options, top=1)
    return {
        "forward_u": pyfut.forward_u(study, **options).p_value,
        "scan": scan.p_value,
        "interaction": scan.interaction_p_value,
    }


def with_few_events(replicate: Replicate, family: str, frequency: float) -> Figures:
    """The share of null pairs whose unadjusted p-value reaches each level."""
    generator = np.random.default_rng(replicate.study_seed)
    calls = generator.binomial(2, frequency, (TAIL_SUBJECTS, _TAIL_MARKERS))
    given = outcome(generator, family, np.zeros(TAIL_SUBJECTS), is_rare=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.tsv")
        pyfut.scan(calls, **given, all_pairs=path, pairs_below=1, permutations=0, top=1, threads=1)
        p_values = pd.read_csv(path, sep="\t")["p_value"]
    return {str(level): float((p_values <= level).mean()) for level in TAIL_LEVELS}
