"""Calls that a child could not have had from its parents."""

from typing import NamedTuple

import numpy as np

from pyfut.methods.qc.population import Genotyped
from pyfut.study import ArrayGenotypes
from pyfut.study.pedigree import UNIPARENTAL, untransmitted

# A stranger in a parent's place gives errors at 5% to 12% of common markers.
MOST_ERRORS, FEWEST_FLAGGED = 0.03, 3


class Mendel(NamedTuple):
    """The errors, and the comparisons that could have shown one, each as (2, markers) or (2, trios)."""

    by_marker: np.ndarray
    by_trio: np.ndarray

    @classmethod
    def of(cls, genotypes: ArrayGenotypes, chromosomes: np.ndarray, population: Genotyped) -> "Mendel":
        trios, on_x = population.trios, chromosomes == "X"
        if not trios.size:
            return cls(np.zeros((2, len(chromosomes)), int), np.zeros((2, 0), int))
        sex = population.sex if on_x.any() else np.full(population.study.n_samples, np.nan)
        # The father is the male, whichever column names him.
        trios = np.where(sex[trios[1]] > sex[trios[2]], trios[[0, 2, 1]], trios)
        others, errors = untransmitted(genotypes, trios, on_x, sex[trios[0]])
        found = np.array([errors, errors | (others >= 0)]) & ~np.isin(chromosomes, UNIPARENTAL)[:, None]
        return cls(found.sum(axis=2), found.sum(axis=1))


def has_many_errors(counts: np.ndarray) -> np.ndarray:
    errors, compared = counts
    return (errors >= FEWEST_FLAGGED) & (errors > MOST_ERRORS * compared)
