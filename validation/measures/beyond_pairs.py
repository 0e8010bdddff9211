"""What `scan` says of triples, and of two genes."""

from typing import Any

import numpy as np
import pandas as pd

import pyfut
from validation.measures.colony import cohort, colony
from validation.measures.methods import analyse
from validation.trials import Figures, Replicate

N_SUBJECTS = 1_000
# Replicates share so many draws of the genes, whose effective numbers of tests are then found once.
_PANELS = 12
_QUICK: dict[str, Any] = {"permutations": 0, "top": 1, "threads": 1}


def pure_triple(replicate: Replicate, permutations: int) -> Figures:
    fit = analyse("scan", replicate.study(), replicate.seed, permutations, orders=3)
    return {"scan": fit.p_value, "triples": fit.triple_p_value, "pairs": fit.pairwise_p_value}


def _trait(generator: np.random.Generator, mean: np.ndarray, kind: str) -> np.ndarray:
    """Effects add on the link scale."""
    mean = mean - mean.mean()
    if kind in ("binary", "rare cases"):
        return (mean + generator.logistic(size=len(mean)) > (3 if kind == "rare cases" else 0)).astype(int)
    return mean + (generator.exponential if kind == "skewed" else generator.normal)(size=len(mean))


def triples_beside_pairs(replicate: Replicate, kind: str) -> Figures:
    """Two strong pairs share a marker, so one triple holds both."""
    generator = np.random.default_rng(replicate.study_seed)
    calls = generator.binomial(2, generator.uniform(0.2, 0.5, 6), (N_SUBJECTS, 6))
    first, second, third = calls.T[:3]
    mean = 1.0 * ((first > 0) & (second > 0)) + 0.8 * ((second + third) % 2)
    fit = pyfut.scan(calls, _trait(generator, mean, kind), orders=3, **_QUICK)
    return {"triples": fit.triple_p_value, "pairs": fit.interaction_p_value}


def gene(generator: np.random.Generator, size: int, correlation: float) -> np.ndarray:
    """Calls from haplotypes whose neighbouring liabilities have this correlation."""
    from scipy.signal import lfilter
    from scipy.special import ndtri

    noise = generator.normal(size=(2, N_SUBJECTS, size))
    noise[..., 1:] *= np.sqrt(1 - correlation**2)
    liabilities = lfilter([1], [1, -correlation], noise)
    return (liabilities < ndtri(generator.uniform(0.1, 0.5, size))).sum(axis=0)


def _two_genes(genes: list[np.ndarray], trait: np.ndarray, **options: Any) -> Any:
    names = [[f"{name}{place}" for place in range(genes[0].shape[1])] for name in "ab"]
    positions = {"marker": np.ravel(names), "chr": np.repeat([1, 2], len(names[0]))}
    positions["bp"] = 1_000 * np.arange(1, 2 * len(names[0]) + 1)
    return pyfut.scan(
        np.hstack(genes),
        trait,
        marker_names=list(positions["marker"]),
        map=pd.DataFrame(positions),
        sets={"A": names[0], "B": names[1]},
        kinship=False,
        **_QUICK | options,
    )


def null_genes(replicate: Replicate, size: int, kind: str, effect: float, missing: float) -> Figures:
    """Each gene has an additive locus and a dominant one. The scan of single pairs is kept small."""
    generator, typing = map(np.random.default_rng, (replicate.study_seed, replicate.seed % _PANELS))
    genes = [gene(typing, size, 0.95) for _ in range(2)]
    trait = _trait(generator, effect * sum(one[:, 0] + (one[:, -1] > 0) for one in genes), kind)
    genes = [np.where(typing.random(one.shape) < missing, np.nan, one) for one in genes]
    return {"sets": _two_genes(genes, trait, screen=2, max_missing=0.2).set_pair_p_value}


def null_genes_in_relatives(replicate: Replicate, bed: str | None) -> Figures:
    """A polygenic trait, and two stretches of 20 markers on different chromosomes."""
    (study, rows, _), generator = cohort(bed, 0, 5), np.random.default_rng(replicate.study_seed)
    trait, markers, sets = colony(bed).polygenic(generator, [])[rows], study.markers, {}
    typing = np.random.default_rng(replicate.seed % _PANELS)
    for chromosome in typing.choice(np.arange(1, 13), 2, replace=False).astype(str):
        names = markers.names[markers.chromosomes == chromosome]
        sets[chromosome] = list(names[typing.integers(len(names) - 19) :][:20])
    chosen = [name for names in sets.values() for name in names]
    fit = pyfut.scan(study, trait, markers=chosen, sets=sets, screen=2, **_QUICK)
    return {"sets": min(pair.p_value for pair in (*fit.set_pairs, *fit.linked_set_pairs))}


def interacting_genes(replicate: Replicate, n_pairs: int, share: float, signs: list[int]) -> Figures:
    """Some of the 144 pairs between two genes explain a `share` of the variance together."""
    generator, typing = map(np.random.default_rng, (replicate.study_seed, replicate.seed % _PANELS))
    first, second = genes = [gene(typing, 12, 0.8) for _ in range(2)]
    effects = np.zeros((12, 12))
    effects.flat[generator.choice(effects.size, n_pairs, replace=False)] = generator.choice(signs, n_pairs)
    mean = np.vecdot((first - first.mean(axis=0)) @ effects, second - second.mean(axis=0))
    fit = _two_genes(genes, _trait(generator, mean / mean.std() * (share / (1 - share)) ** 0.5, "normal"))
    [pair] = fit.set_pairs
    return {"sets": pair.p_value, "within": pair.best_pair_p_value, "pairs": fit.interaction_p_value}
