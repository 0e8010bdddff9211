"""Counts of calls by marker and by subject, and the exact tests on them."""

from dataclasses import dataclass

import numpy as np

from pyfut.methods.qc.kernels import exact_tails
from pyfut.methods.qc.population import Genotyped
from pyfut.study.sex import FEMALE, MALE

TYPABLE, DIPLOID, HAPLOID, TESTED, CASES, CONTROLS = range(6)
NOT_AUTOSOMES = ("X", "Y", "MT")


def bits(truths: np.ndarray) -> np.ndarray:
    """Rows of truth values, 64 to a word."""
    packed = np.packbits(truths, axis=-1)
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8)), np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def ones(words: np.ndarray) -> np.ndarray:
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int32)


def groups_on(chromosome: str, population: Genotyped) -> np.ndarray:
    """Who can have a call, the founders with two copies and with one, and those who are compared."""
    everyone, founders, tested = np.ones_like(population.founders), population.founders, population.tested[0]
    typable, haploid = everyone, ~everyone
    if chromosome == "X":
        haploid, tested = population.sex == MALE, tested & (population.sex == FEMALE)
    elif chromosome in NOT_AUTOSOMES:
        haploid, tested = everyone, ~everyone
        if chromosome == "Y" and (population.sex == MALE).any():
            typable = population.sex == MALE
    compared = [population.status == 1, population.controls]
    return typable & np.array([everyone, founders & ~haploid, founders & haploid, tested, *compared])


@dataclass(frozen=True)
class CallCounts:
    """`counts` are by marker, group, and 0, 1 or 2 copies or no call."""

    counts: np.ndarray

    @classmethod
    def of(cls, calls: np.ndarray, chromosomes: np.ndarray, population: Genotyped) -> "CallCounts":
        planes = [bits(calls == 1), bits(calls == 2), bits(calls < 0)]
        counts = np.empty((len(calls), CONTROLS + 1, 4), np.int32)
        kinds = np.where(np.isin(chromosomes, NOT_AUTOSOMES), chromosomes, "")
        for kind in set(kinds):
            rows, masks = kinds == kind, bits(groups_on(kind, population))
            found = np.stack([ones(plane[rows, None] & masks) for plane in planes], axis=2)
            counts[rows] = np.dstack([ones(masks) - found.sum(axis=2), found])
        return cls(counts)

    @property
    def call_rates(self) -> np.ndarray:
        return self.counts[:, TYPABLE, :3].sum(axis=1) / self.counts[:, TYPABLE].sum(axis=1)

    @property
    def frequencies(self) -> np.ndarray:
        """Of the counted allele, in founders. A heterozygous call of one copy is no call."""
        diploid, haploid = self.counts[:, DIPLOID, :3], self.counts[:, HAPLOID, :3:2]
        return share(diploid @ np.arange(3) + haploid[:, 1], 2 * diploid.sum(axis=1) + haploid.sum(axis=1))

    def equilibrium_p_values(self) -> np.ndarray:
        return hardy_weinberg(self.counts[:, TESTED, :3])

    def missing_p_values(self) -> np.ndarray:
        """Fisher's test of the call rate, between cases and controls."""
        missing, sizes = self.counts[:, CASES:, 3], self.counts[:, CASES:].sum(axis=2)
        return np.where(sizes.all(axis=1), _exact(np.hstack([missing, sizes - missing])), np.nan)


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def hardy_weinberg(counts: np.ndarray) -> np.ndarray:
    """The exact test of rows of three genotype counts; NaN without any.

    Two more heterozygotes change the chance by 4ab / (h + 1)(h + 2), which is the step of Fisher's test.
    """
    none, one, two = counts.T
    tables = np.column_stack([(one - 1) / 2, none, two, one / 2])
    return np.where(counts.any(axis=1), _exact(tables), np.nan)


def _exact(tables: np.ndarray) -> np.ndarray:
    p_values = np.empty(len(tables))
    exact_tails(np.ascontiguousarray(tables, float), p_values)
    return p_values
