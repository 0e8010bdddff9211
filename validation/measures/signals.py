"""Studies with something that is hard to find. Each says whether pyfut found it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit

import pyfut
from validation.measures.pitfalls import named, snps, standard
from validation.measures.relatives import OPTIONS
from validation.rows import ALPHA
from validation.trials import Figures, Replicate

N = 2_000
_FIRST, _SECOND = np.indices((3, 3))


def _pair(generator: Generator, pattern: np.ndarray, frequency: float, kind: str = "normal") -> bool:
    """The interaction has a noncentrality of 20, and is judged as one of 190 pairs."""
    shares = np.array([(1 - frequency) ** 2, 2 * frequency * (1 - frequency), frequency**2])
    centring, prevalence = np.eye(3) - shares, 0.05
    variance = shares @ (centring @ pattern @ centring.T) ** 2 @ shares
    means = (pattern - shares @ pattern @ shares) * np.sqrt(20 / N / variance)
    calls = generator.binomial(2, frequency, (N, 2))
    trait: Any = means[*calls.T]
    if kind == "rare cases":
        unit = (prevalence * (1 - prevalence)) ** -0.5
        origin = brentq(lambda origin: shares @ expit(origin + unit * means) @ shares - prevalence, -20, 20)
        trait = generator.binomial(1, expit(origin + unit * trait))
    else:
        trait += generator.exponential(size=N) if kind == "skewed" else generator.normal(size=N)
    fit = pyfut.scan(calls, trait, permutations=0, threads=1)
    return (fit.pairs or fit.linked_pairs)[0].unadjusted_p_value <= ALPHA / 190


def _dose(generator: Generator, is_skewed: bool) -> bool:
    """The noncentrality is 16, and the marker is judged as one of 100."""
    dose = generator.lognormal(0, 0.8, N) if is_skewed else generator.normal(size=N)
    study = named(generator.binomial(2, 0.3, N)).assign(dose=dose)
    trait = generator.normal((0.2 + standard(study.snp0) * 4 / N**0.5) * standard(dose))
    fit = pyfut.scan(study, trait, environment="dose", permutations=0, threads=1)
    return fit.pairs[0].unadjusted_p_value <= ALPHA / 100


def _locus_with_rare_cases(generator: Generator) -> bool:
    study = snps(generator, N, 50, 0.1).assign(snp0=generator.binomial(2, 0.3, N))
    trait = generator.binomial(1, expit(0.36 * standard(study.snp0) - 3.05))
    return pyfut.scan(study, trait, inference="analytic", threads=1).p_value <= ALPHA


def _locus_with_outliers(generator: Generator) -> bool:
    study = snps(generator, 1000, 10)
    trait = generator.normal(0.14 * standard(study.snp0))
    trait[:2] += 25
    return pyfut.scan(study, trait, **OPTIONS).p_value <= ALPHA


def _replicated_pair(generator: Generator) -> bool:
    def cohort() -> pd.DataFrame:
        study = named(generator.binomial(2, 0.4, (2500, 8))).assign(smokes=generator.binomial(1, 0.3, 2500))
        odds = 0.6 * (study.snp0 + study.snp1) + np.where(study.snp2, 1.1 * study.smokes - 0.3, 0) - 1.9
        return study.assign(ill=generator.binomial(1, expit(odds)))

    fit = pyfut.scan(cohort(), "ill", environment="smokes", **OPTIONS)
    return (fit.replicate(cohort(), **OPTIONS).interaction_p_value or 1) <= ALPHA


_product = partial(_pair, pattern=_FIRST * _SECOND, frequency=0.3)
SIGNALS: dict[str, tuple[Callable[[Generator], bool], float]] = {
    "additive by additive": (_product, 0.67),
    "additive by additive, skewed": (partial(_product, kind="skewed"), 0.62),
    "additive by additive, 5% cases": (partial(_product, kind="rare cases"), 0.60),
    "carriers of two rare alleles": (partial(_pair, pattern=np.sign(_FIRST * _SECOND), frequency=0.1), 0.62),
    "three risk alleles or more": (partial(_pair, pattern=(_FIRST + _SECOND) // 3, frequency=0.2), 0.40),
    "checkerboard": (partial(_pair, pattern=(_FIRST + _SECOND) % 2, frequency=0.4), 0.44),
    "gene by normal dose": (partial(_dose, is_skewed=False), 0.60),
    "gene by lognormal dose": (partial(_dose, is_skewed=True), 0.58),
    "one locus, 5% cases, analytic": (_locus_with_rare_cases, 0.52),
    "one locus, two gross outliers": (_locus_with_outliers, 0.80),
    "replication of a pair beside stronger loci": (_replicated_pair, 0.85),
}
"""Each with the least power that it must have."""


def finds(replicate: Replicate, signal: str) -> Figures:
    return {"found": SIGNALS[signal][0](np.random.default_rng(replicate.study_seed))}
