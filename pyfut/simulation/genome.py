"""The markers of a simulated population: their map, alleles and frequencies.

Loci come in blocks that share an allele frequency and are inherited whole; without LD a block is one locus.
A gene is such a block. A causal locus is the middle of a block of its own, or one of several spread over it.
"""

from dataclasses import dataclass

import numpy as np

from pyfut.simulation.scenario import Scenario
from pyfut.study import Markers

LD_BLOCK = 10
CHROMOSOMES = np.array([str(number) for number in range(1, 23)], dtype=object)
CHROMOSOME_LENGTH = 130_000_000
LD_SPACING = 5_000
# No A/T or C/G, whose strand cannot be told; two transitions for each transversion, as in real panels.
ALLELES = np.array(
    [list(pair) for pair in 2 * ["AG", "GA", "CT", "TC"] + ["AC", "CA", "GT", "TG"]], dtype=object
)


@dataclass(frozen=True, eq=False)
class Genome:
    """What all cohorts of one population share.

    Attributes:
        frequencies: Of the counted allele, as (blocks, populations).
        causal_blocks: In the order of the model's axes.
        loci: The locus of each marker. Untyped loci have no marker.
        causal_places: Within each causal block.
        nearest_markers: Each causal locus's own marker or, if it is untyped, the one before.
    """

    block_size: int
    frequencies: np.ndarray
    causal_blocks: np.ndarray
    loci: np.ndarray
    markers: Markers
    causal_places: np.ndarray
    nearest_markers: tuple[str, ...]

    def genes(self) -> dict[str, tuple[str, ...]]:
        """The markers of each block."""
        blocks, starts = np.unique(self.loci // self.block_size, return_index=True)
        return dict(
            zip(map(gene_name, blocks), map(tuple, np.split(self.markers.names, starts[1:])), strict=True)
        )


def gene_name(block: int) -> str:
    return f"gene{block + 1}"


def draw_genome(scenario: Scenario, rng: np.random.Generator) -> Genome:
    n_loci = scenario.n_loci
    size = scenario.gene_size or (min(LD_BLOCK, n_loci // scenario.fewest_blocks) if scenario.ld else 1)
    n_blocks = -(-n_loci // size)
    causal_blocks = rng.choice(n_loci // size, scenario.order, replace=False)
    places = (2 * np.arange(scenario.causal_per_gene) + 1) * size // (2 * scenario.causal_per_gene)
    causal_loci = (causal_blocks[:, None] * size + places).ravel()
    loci = np.delete(np.arange(n_loci), causal_loci) if scenario.untyped else np.arange(n_loci)

    frequencies = rng.uniform(*scenario.noise_frequencies, (n_blocks, 1))
    frequencies[causal_blocks, 0] = scenario.frequencies
    alleles = ALLELES[rng.integers(len(ALLELES), size=scenario.n_markers)]
    if scenario.has_populations:
        frequencies = np.repeat(frequencies, 2, axis=1)
    if scenario.fst:  # Balding and Nichols' model
        concentration = 1 / scenario.fst - 1
        frequencies = rng.beta(concentration * frequencies, concentration * (1 - frequencies))

    names = np.array([f"snp{number}" for number in range(1, scenario.n_markers + 1)], dtype=object)
    chromosomes, base_pairs = _positions(loci, size, n_blocks)
    markers = Markers(names, alleles[:, 0], alleles[:, 1], chromosomes, base_pairs, base_pairs / 1e6)
    nearest = np.searchsorted(loci, causal_loci, "right") - 1
    return Genome(size, frequencies, causal_blocks, loci, markers, places, tuple(names[nearest]))


def _positions(loci: np.ndarray, size: int, n_blocks: int) -> tuple[np.ndarray, np.ndarray]:
    """Spread the blocks as far apart as the genome allows, since they are independent."""
    per_chromosome = -(-n_blocks // len(CHROMOSOMES))
    block, place_in_block = np.divmod(loci, size)
    chromosome, place = np.divmod(block, per_chromosome)
    gap = CHROMOSOME_LENGTH // per_chromosome
    return CHROMOSOMES[chromosome], 1e6 + place * gap + place_in_block * min(LD_SPACING, gap // size)
