"""What `scan` lists when traits are simulated on linked genomes."""

from functools import cache

import numpy as np

import pyfut
from validation.measures.colony import Colony, colony
from validation.trials import Figures, Replicate

SUBJECTS, MARKERS = 900, 800
LOCI, PAIRS = 20, 10
LISTED_Q = 0.1
_SAME_LOCUS = 0.1


@cache
def _typed(bed: str | None) -> tuple[Colony, pyfut.Study]:
    """Some subjects with all their markers, and their study on some markers."""
    whole = colony(bed)
    rows, columns = (
        np.linspace(0, size - 1, count).astype(int)
        for size, count in zip(whole.calls.shape, (SUBJECTS, MARKERS), strict=True)
    )
    some, positions = (
        Colony(whole.calls[rows], whole.positions, whole.cages[rows]),
        whole.positions.iloc[columns],
    )
    study = pyfut.read(some.calls[:, columns], marker_names=list(positions["marker"]), map=positions)
    return some, study


def _additive(whole: Colony, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A trait of variance 1, half of it from loci that are mostly untyped; and those loci."""
    loci = generator.choice(whole.calls.shape[1], LOCI, replace=False)
    genetic = whole.standard(loci) @ generator.normal(size=LOCI)
    return (genetic / genetic.std() + generator.normal(size=SUBJECTS)) / 2**0.5, loci


def additive_loci(replicate: Replicate, bed: str | None) -> Figures:
    whole, study = _typed(bed)
    trait = _additive(whole, np.random.default_rng(replicate.study_seed))[0]
    return {"interaction": pyfut.scan(study, trait, permutations=0, top=1, threads=1).interaction_p_value}


def planted_pairs(replicate: Replicate, bed: str | None) -> Figures:
    """Pairs of typed markers on two chromosomes. Half of them hold one next to an additive locus."""
    (whole, study), generator = _typed(bed), np.random.default_rng(replicate.study_seed)
    trait, loci = _additive(whole, generator)
    chromosomes = whole.positions["chr"].to_numpy()
    number = _numbers(bed)
    typed = np.array([number[name] for name in study.markers.names])
    first = np.append(typed[np.searchsorted(typed, loci[: PAIRS // 2])], generator.choice(typed, PAIRS // 2))
    second = np.array([generator.choice(typed[chromosomes[typed] != chromosomes[one]]) for one in first])
    trait += whole.standard(first) * whole.standard(second) @ generator.choice([-0.2, 0.2], PAIRS)
    fit = pyfut.scan(study, trait, permutations=0, top=1, threads=1)

    def tagged(name: str, planted: np.ndarray) -> np.ndarray:
        return (whole.standard(number[name]) @ whole.standard(planted) / SUBJECTS) ** 2 >= _SAME_LOCUS

    matches = np.zeros((0, PAIRS), bool)
    for one, other in (pair.factors for pair in fit.pairs if pair.q_value <= LISTED_Q):
        match = tagged(one, first) & tagged(other, second) | tagged(one, second) & tagged(other, first)
        matches = np.vstack([matches, match])
    return {
        "listed": len(matches),
        "false": (~matches.any(axis=1)).sum(),
        "found": matches.any(axis=0).mean(),
    }


@cache
def _numbers(bed: str | None) -> dict[str, int]:
    return {name: number for number, name in enumerate(colony(bed).positions["marker"])}
