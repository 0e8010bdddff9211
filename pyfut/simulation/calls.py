"""Simulated genotype calls, made on demand so that no study is too large for memory."""

from dataclasses import dataclass

import numpy as np

from pyfut.simulation.genome import Genome
from pyfut.simulation.inheritance import (
    chance,
    count_copies,
    draw_alleles,
    draw_meioses,
    link,
    of_members,
    threshold,
)
from pyfut.simulation.scenario import Scenario
from pyfut.simulation.subjects import SimulatedSubjects
from pyfut.study import MISSING, Genotypes

CHUNK_CALLS = 2**19


@dataclass(frozen=True, eq=False)
class SimulatedGenotypes(Genotypes):
    """Calls drawn a chunk at a time, each from its own seed: any order of reading gives the same ones."""

    scenario: Scenario
    genome: Genome
    subjects: SimulatedSubjects
    seed: tuple[int, ...]

    def read(self, markers: np.ndarray) -> np.ndarray:
        n_rows = len(self.subjects.population)
        blocks = max(1, CHUNK_CALLS // (n_rows * self.genome.block_size))
        chunks, rows = np.divmod(self.genome.loci[markers], blocks * self.genome.block_size)
        calls = np.empty((len(markers), n_rows), dtype=np.int8)
        for chunk in np.unique(chunks):
            wanted = slice(*np.searchsorted(chunks, [chunk, chunk + 1]))
            calls[wanted] = self._draw(int(chunk) * blocks, blocks)[rows[wanted]]
        return calls

    def _draw(self, first: int, blocks: int) -> np.ndarray:
        scenario, genome, subjects = self.scenario, self.genome, self.subjects
        rng = np.random.default_rng([*self.seed, first])
        frequencies = genome.frequencies[first : first + blocks]
        alleles = draw_alleles(rng, frequencies, subjects.founder_population, genome.block_size)
        # The trait was drawn from the causal loci, so the rest of their blocks is drawn given them.
        causal = (first <= genome.causal_blocks) & (genome.causal_blocks < first + blocks)
        causal_rows = genome.causal_blocks[causal] - first
        drawn = subjects.causal_alleles[causal]
        alleles[causal_rows, genome.block_size // 2] = drawn[:, drawn.shape[1] // 2]
        link(rng, alleles, scenario.ld)
        if drawn.shape[1] > 1:
            alleles[causal_rows] = drawn
        if subjects.family is not None and subjects.causal_meioses is not None:
            meioses = draw_meioses(rng, len(frequencies), scenario.n_samples)
            meioses[causal_rows] = subjects.causal_meioses[causal]
            alleles = of_members(alleles, meioses, subjects.family, scenario.parents)
        calls = count_copies(alleles)
        if scenario.missing:
            calls[chance(rng, threshold(scenario.missing * self._may_be_missing()), calls.shape)] = MISSING
        return calls

    def _may_be_missing(self) -> np.ndarray | bool:
        if self.scenario.missing_in == "high_trait":
            trait = self.subjects.columns[self.scenario.traits[0]]
            return trait > trait.mean()
        return self.scenario.missing_in == "all" or self.subjects.population == 1
