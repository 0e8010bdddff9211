"""Subjects on whose genotypes traits are simulated: real ones, or else a pedigree like that of the mice."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import pyfut

_FOUNDERS, _GENERATIONS, _PAIRS, _LITTER = 8, 6, 60, 16
_CHROMOSOMES, _PER_CHROMOSOME = 19, 250


class Colony(NamedTuple):
    """`calls` is (animals, markers)."""

    calls: np.ndarray
    positions: pd.DataFrame
    cages: np.ndarray

    def standard(self, markers: np.ndarray) -> np.ndarray:
        calls = self.calls[:, markers]
        return (calls - calls.mean(axis=0)) / calls.std(axis=0)

    def on(self, chromosomes: list[str]) -> np.ndarray:
        return self.positions["chr"].isin(chromosomes).to_numpy()

    def polygenic(self, generator: np.random.Generator, spared: list[str]) -> np.ndarray:
        """A trait of heritability 0.4, from 300 loci off the `spared` chromosomes."""
        loci = generator.choice(np.flatnonzero(~self.on(spared)), 300, replace=False)
        genetic = self.standard(loci) @ generator.normal(size=len(loci))
        return 0.4**0.5 * genetic / genetic.std() + 0.6**0.5 * generator.normal(size=len(genetic))


@cache
def colony(bed: str | None) -> Colony:
    """With its common autosomal markers."""
    calls, positions, cages = _read(bed) if bed else _pedigree()
    kept = (calls.std(axis=0) > 0.4) & (positions["chr"] != "X").to_numpy()
    return Colony(calls[:, kept], positions[kept].reset_index(drop=True), cages)


@cache
def cohort(
    bed: str | None, half: int, step: int, chromosome: str = ""
) -> tuple[pyfut.Study, np.ndarray, np.ndarray]:
    """Every other cage on every `step`th marker; with its rows and columns in the colony."""
    whole = colony(bed)
    rows = np.flatnonzero(whole.cages % 2 == half)
    columns = np.flatnonzero(whole.on([chromosome]) | (not chromosome))[::step]
    positions = whole.positions.iloc[columns]
    calls = whole.calls[np.ix_(rows, columns)]
    return pyfut.read(calls, marker_names=list(positions["marker"]), map=positions), rows, columns


def _read(bed: str) -> Colony:
    """Without a table of cages beside the file, everyone lives alone."""
    table = Path(bed).with_suffix(".pheno.tsv")
    study = pyfut.read(bed, pheno=table if table.is_file() else None)
    markers = study.markers
    positions = pd.DataFrame({"marker": markers.names, "chr": markers.chromosomes, "bp": markers.base_pairs})
    calls = study.genotypes.read(np.arange(study.n_markers)).T
    return Colony(calls, positions, pd.factorize(study.phenotypes.get("cage", study.ids))[0])


def _pedigree() -> Colony:
    """Inbred founders' alleles, dropped through generations of random mating. A cage holds four siblings."""
    generator, shape = np.random.default_rng(0), (_CHROMOSOMES, _PER_CHROMOSOME)
    founders = generator.random((_FOUNDERS, 1, *shape)) < generator.uniform(0.2, 0.8, shape)
    animals = founders.repeat(2, axis=1)
    for _ in range(_GENERATIONS):
        parents = animals[generator.integers(len(animals), size=(_PAIRS, 2)).repeat(_LITTER, axis=0)]
        crossovers = np.append(0.5, np.full(_PER_CHROMOSOME - 1, 1 / _PER_CHROMOSOME))
        is_first = (generator.random((len(parents), 2, *shape)) < crossovers).cumsum(axis=3) % 2 == 0
        animals = np.where(is_first, parents[:, :, 0], parents[:, :, 1])
    calls = animals.sum(axis=1, dtype=np.int8).reshape(len(animals), -1)
    chromosomes, places = np.divmod(np.arange(calls.shape[1]), _PER_CHROMOSOME)
    positions = pd.DataFrame({"chr": (chromosomes + 1).astype(str), "bp": (places + 1) * 600_000})
    return Colony(
        calls, positions.assign(marker=[f"snp{j}" for j in positions.index]), np.arange(len(calls)) // 4
    )
