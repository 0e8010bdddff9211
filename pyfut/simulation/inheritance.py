"""Drawing founders' alleles, linking neighbours and passing them on to children."""

import math

import numpy as np

_STEPS = 2**16


def chance(rng: np.random.Generator, thresholds: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Random truth values, four from each 64-bit draw. See `threshold`."""
    size = math.prod(shape)
    raw = np.asarray(rng.bit_generator.random_raw(-(-size // 4)), dtype="<u8")
    return raw.view("<u2")[:size].reshape(shape) < thresholds


def threshold(probabilities: np.ndarray | float) -> np.ndarray:
    """Probabilities in the 16-bit steps that `chance` takes."""
    return np.minimum(np.rint(np.multiply(probabilities, _STEPS)), _STEPS - 1).astype(np.uint16)


def draw_alleles(
    rng: np.random.Generator, frequencies: np.ndarray, population: np.ndarray, size: int
) -> np.ndarray:
    """Independent alleles as (blocks, `size` loci, 2 haplotypes, founders), true for the counted one."""
    limits = threshold(frequencies)
    if limits.shape[1] > 1:
        limits = limits.take(population, axis=1)
    return chance(rng, limits[:, None, None], (len(frequencies), size, 2, len(population)))


def link(rng: np.random.Generator, alleles: np.ndarray, ld: float) -> None:
    """Outwards from each block's middle, let each allele copy its neighbour with probability `ld`.

    Frequencies stay as they are, and loci d apart get correlation `ld` ** d.
    """
    size = alleles.shape[1]
    middle = size // 2
    for locus in (*range(middle + 1, size), *range(middle - 1, -1, -1)):
        own, neighbour = alleles[:, locus], alleles[:, locus - 1 if locus > middle else locus + 1]
        own ^= (own ^ neighbour) & (chance(rng, threshold(ld), own.shape) if ld < 1 else True)


def draw_meioses(rng: np.random.Generator, n_blocks: int, n_children: int) -> np.ndarray:
    """Which haplotype each parent passes on, as (blocks, 1, 2 parents, children)."""
    return chance(rng, threshold(0.5), (n_blocks, 1, 2, n_children))


def transmit(alleles: np.ndarray, meioses: np.ndarray, family: np.ndarray) -> np.ndarray:
    """The children's alleles. The parents of family f are founders 2f and 2f + 1."""
    parents = 2 * family + np.arange(2)[:, None]
    first, second = (alleles[:, :, haplotype].take(parents, axis=-1) for haplotype in range(2))
    return first ^ ((first ^ second) & meioses)


def of_members(
    alleles: np.ndarray, meioses: np.ndarray, family: np.ndarray, with_parents: bool
) -> np.ndarray:
    """The alleles of the children, who come first in `family`, and then perhaps of the parents."""
    children = transmit(alleles, meioses, family[: meioses.shape[-1]])
    return np.concatenate([children, alleles], axis=-1) if with_parents else children


def count_copies(alleles: np.ndarray) -> np.ndarray:
    """Genotypes as int8 (loci, subjects)."""
    copies = alleles.view(np.int8)
    return (copies[:, :, 0] + copies[:, :, 1]).reshape(-1, alleles.shape[-1])
