"""Studies that tempt a method to find what is not there. Each says whether pyfut did."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import pyfut
from validation.measures.relatives import OPTIONS
from validation.rows import ALPHA
from validation.trials import Figures, Replicate


def snps(generator: Generator, n_subjects: int, n_markers: int, rarest: float = 0.3) -> pd.DataFrame:
    return named(generator.binomial(2, generator.uniform(rarest, 0.5, n_markers), (n_subjects, n_markers)))


def named(calls: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(calls).add_prefix("snp")


def standard(values: Any) -> Any:
    return (values - np.mean(values)) / np.std(values)


def _diverged(generator: Generator, population: np.ndarray, n_markers: int) -> pd.DataFrame:
    """Balding and Nichols' model, at Fst 0.15."""
    ancestral, weight = generator.uniform(0.05, 0.5, n_markers), 0.85 / 0.15
    frequencies = generator.beta(weight * ancestral, weight * (1 - ancestral), (2, n_markers))
    return named(generator.binomial(2, frequencies[population]))


def _map(study: pd.DataFrame, chromosomes: str, megabases: Any) -> pd.DataFrame:
    names = study.columns[: len(chromosomes)]
    return pd.DataFrame({"marker": names, "chr": list(chromosomes), "bp": np.multiply(megabases, 10**6)})


def _repeated_rows(generator: Generator) -> bool:
    line = np.arange(1200) // 8
    calls, trait = 2 * generator.integers(2, size=(150, 40)), generator.normal(size=150)[line]
    return pyfut.scan(calls[line], generator.normal(trait), **OPTIONS).interaction_p_value <= ALPHA


def _variance_by_ancestry(generator: Generator) -> bool:
    minority, age = generator.binomial(1, 0.2, 1000), generator.normal(size=1000)
    study = _diverged(generator, minority, 20).assign(origin=np.where(minority, "south", "north"), age=age)
    trait = generator.normal(age / 2, 1 + minority)
    return pyfut.scan(study, trait, covariates=["origin", "age"], **OPTIONS).p_value <= ALPHA


def _numbered_sites(generator: Generator) -> bool:
    site, age = generator.integers(1, 6, 1000), generator.normal(size=1000)
    study = _diverged(generator, 1 - site % 2, 10).assign(site=site, age=age)
    trait = generator.normal(0.6 * (1 - site % 2) + age / 2)
    return pyfut.scan(study, trait, markers="snp*", covariates=["site", "age"], **OPTIONS).p_value <= ALPHA


def _locus_in_males(generator: Generator) -> bool:
    study, is_male = snps(generator, 2000, 4), generator.random(2000) < 0.5
    for name in ("snp4", "snp5"):
        one, other = generator.binomial(1, 0.4, (2, 2000))
        study[name] = one + np.where(is_male, one, other)
    study["sex"], trait = (
        np.where(is_male, "male", "female"),
        generator.normal(is_male * (0.5 + 0.4 * study.snp0)),
    )
    fit = pyfut.scan(study, trait, covariates="sex", map=_map(study, "1234XX", range(10, 70, 10)), **OPTIONS)
    return fit.interaction_p_value <= ALPHA


def _untyped_locus(generator: Generator) -> bool:
    alleles = generator.random((10, 2000, 2)) < 0.3
    hidden = (alleles[0] & alleles[1] & (generator.random((2000, 2)) < 0.8)).sum(axis=1)
    study = named(alleles.sum(axis=2).T)
    positions = _map(study, "1123456789", [1, 3, *[1] * 8])
    fit = pyfut.scan(study, generator.normal(0.3 * standard(hidden)), map=positions, **OPTIONS)
    return fit.interaction_p_value <= ALPHA


def _missing_at_one_site(generator: Generator) -> bool:
    study, site = snps(generator, 2000, 6), generator.binomial(1, 0.3, 2000)
    trait, is_lost = generator.normal(0.8 * study.snp0), generator.random(study.shape) < 0.28 * site[:, None]
    fit = pyfut.scan(study.mask(is_lost).assign(site=site), trait, environment="site", **OPTIONS)
    return fit.gene_environment_p_value <= ALPHA


def _exposure_alone(generator: Generator) -> bool:
    study = snps(generator, 1000, 10).assign(smokes=generator.integers(2, size=1000))
    fit = pyfut.forward_u(study, generator.normal(0.4 * study.smokes), environment="smokes", **OPTIONS)
    return bool(set(fit.confirmed_factors) - {"smokes"})


def _passenger(generator: Generator) -> bool:
    study = snps(generator, 1000, 10, 0.2)
    return bool(
        set(pyfut.gmdr(study, generator.normal(0.35 * study.snp0), **OPTIONS).confirmed_factors) - {"snp0"}
    )


def _multiplying(generator: Generator, is_count: bool) -> bool:
    study = snps(generator, 2000, 10)
    copies = study.snp0 + study.snp1 - 1.6
    trait = (
        generator.poisson(np.exp(0.5 + 0.35 * copies)) if is_count else generator.lognormal(copies / 2, 0.8)
    )
    return pyfut.scan(study, trait, **OPTIONS).interacting == "yes"


PITFALLS: dict[str, Callable[[Generator], bool]] = {
    "eight undeclared rows per line": _repeated_rows,
    "variance differs by ancestry": _variance_by_ancestry,
    "numbered sites": _numbered_sites,
    "a locus acts in males only": _locus_in_males,
    "two markers tag an untyped locus": _untyped_locus,
    "calls are missing at one site": _missing_at_one_site,
    "Forward U, with an exposure that acts alone": _exposure_alone,
    "GMDR, with one true locus": _passenger,
    "counts that multiply": partial(_multiplying, is_count=True),
    "a lognormal trait that multiplies": partial(_multiplying, is_count=False),
}


def falls_into(replicate: Replicate, pitfall: str) -> Figures:
    return {"found": PITFALLS[pitfall](np.random.default_rng(replicate.study_seed))}
