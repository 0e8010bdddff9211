"""Several traits at once, and unordered classes: false findings, and the gain over each trait alone."""

from typing import Any

import numpy as np
import pandas as pd

import pyfut
from validation.measures.colony import cohort, colony
from validation.measures.methods import settled
from validation.measures.relatives import SEARCHED
from validation.trials import Figures, Replicate

DESIGNS = ("normal", "skewed", "mixed families", "a rare class")
_CORRELATION, _N_SUBJECTS, _N_MARKERS = 0.8, 600, 8
_CLASSES = np.array(["common", "middling", "rare"])


def _study(replicate: Replicate, n_subjects: int) -> tuple[np.random.Generator, pd.DataFrame]:
    generator = np.random.default_rng(replicate.study_seed)
    calls = generator.binomial(2, np.linspace(0.4, 0.1, _N_MARKERS), (n_subjects, _N_MARKERS))
    return generator, pd.DataFrame(calls).add_prefix("snp")


def _noise(generator: np.random.Generator, correlation: float, n_subjects: int) -> np.ndarray:
    shared, *own = generator.normal(size=(4, n_subjects))
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * np.array(own)


def _explained(design: str, generator: np.random.Generator, effects: np.ndarray) -> dict[str, Any]:
    """The options that name what is explained. Each row of `effects` adds on one trait's link scale."""
    from scipy.stats import logistic, norm, poisson

    if design == "a rare class":
        odds = effects + np.array([[0], [-0.5], [-3.2]]) + generator.gumbel(size=effects.shape)
        return {"trait": _CLASSES[odds.argmax(axis=0)]}
    noise = _noise(generator, _CORRELATION, effects.shape[1])
    traits = effects + (np.exp(noise) if design == "skewed" else noise)
    if design == "mixed families":
        traits[1] = effects[1] + logistic.ppf(norm.cdf(noise[1])) > 2
        traits[2] = effects[2] + poisson.ppf(norm.cdf(noise[2]), 2)
    return {"traits": dict(zip("abc", traits, strict=True)), "joint": True}


def without_association(replicate: Replicate, design: str) -> Figures:
    """A covariate acts, and no marker does."""
    generator, calls = _study(replicate, _N_SUBJECTS)
    study, age = pyfut.read(calls), generator.normal(size=_N_SUBJECTS)
    options = _explained(design, generator, np.outer([0, 0.5, -0.3], age))
    options |= settled(99) | {"covariates": {"age": age}, "seed": replicate.seed, "threads": 1}
    scan = pyfut.scan(study, top=1, **options)
    return {
        "scan": scan.p_value,
        "interaction": scan.interaction_p_value,
        "gmdr": pyfut.gmdr(study, orders=[1, 2], **options).p_value,
    }


def analytic(replicate: Replicate, design: str) -> Figures:
    """Neither a covariate nor a marker acts, and nothing is permuted."""
    generator, study = _study(replicate, _N_SUBJECTS)
    options = _explained(design, generator, np.zeros((3, _N_SUBJECTS)))
    return {"scan": pyfut.scan(study, top=1, threads=1, inference="analytic", **options).p_value}


def beside_main_effects(replicate: Replicate, design: str) -> Figures:
    """Two loci act strongly, and differently on each trait or class."""
    generator, study = _study(replicate, _N_SUBJECTS)
    loci = (study[["snp0", "snp1"]] - study[["snp0", "snp1"]].mean()).to_numpy().T
    options = _explained(design, generator, [[0, 0.3], [1.1, 1.1], [-0.8, 1]] @ loci)
    fit = pyfut.scan(study, permutations=0, top=1, threads=1, **options)
    alone = pyfut.scan(study[["snp0", "snp1"]], permutations=0, threads=1, **options)
    return {"interaction": fit.interaction_p_value, "their pair": alone.interaction_p_value}


def weak_shares(replicate: Replicate, correlation: float) -> Figures:
    """One product of two markers explains 0.6% of each of three traits, and lowers the last."""
    generator, study = _study(replicate, 1000)
    product = (study["snp0"] - 0.8) * (study["snp1"] - study["snp1"].mean())
    effects = np.outer([1, 1, -1], 0.006**0.5 * product / product.std())
    traits = dict(zip("abc", effects + _noise(generator, correlation, len(study)), strict=True))
    options = settled(199) | {"traits": traits, "seed": replicate.seed, "threads": 1}
    each = pyfut.scan(study, top=1, **options)
    joint = pyfut.scan(study, top=1, joint=True, **options)
    return {
        "interaction, joint": joint.interaction_p_value,
        "interaction, each": each.to_frame()["adjusted_interaction_p_value"].min(),
        "scan, joint": joint.p_value,
        "scan, each": each.p_value,
        "gmdr, joint": pyfut.gmdr(study, orders=2, joint=True, **options).p_value,
        "gmdr, each": pyfut.gmdr(study, orders=2, **options).p_value,
    }


def among_relatives(replicate: Replicate, bed: str | None, has_classes: bool) -> Figures:
    """No locus lies on the chromosomes searched. The traits share less of their genes than of the rest."""
    whole, (study, rows, _), generator = (
        colony(bed),
        cohort(bed, 0, 5),
        np.random.default_rng(replicate.study_seed),
    )
    first, second = (whole.polygenic(generator, SEARCHED)[rows] for _ in range(2))
    noise = generator.normal(size=len(rows))
    options: dict[str, Any] = {"traits": {"a": first + noise, "b": 0.3 * second + noise}, "joint": True}
    if has_classes:
        odds = np.array([0.3 + 0 * first, 2 * first - 0.3, second - 1.5])
        options = {"trait": _CLASSES[(odds + generator.gumbel(size=odds.shape)).argmax(axis=0)]}
    options |= settled(99) | {"region": SEARCHED, "seed": replicate.seed, "threads": 1}
    scan = pyfut.scan(study, top=1, **options)
    return {
        "scan": scan.p_value,
        "interaction": scan.interaction_p_value,
        "gmdr": pyfut.gmdr(study, orders=[1, 2], **options).p_value,
    }
