"""Small seeded data sets for the tests of the methods."""

import numpy as np
import pandas as pd


def genotypes(seed, n_subjects, n_markers, lowest=0.15):
    generator = np.random.default_rng(seed)
    return generator.binomial(2, generator.uniform(lowest, 1 - lowest, n_markers), (n_subjects, n_markers))


def noise(seed, n_subjects):
    return np.random.default_rng([seed, 1]).normal(size=n_subjects)


def table(seed=0, n_subjects=400, n_markers=8):
    """A study in which snp1 and snp2 act together, with a covariate and three kinds of exposure."""
    calls, generator = genotypes(seed, n_subjects, n_markers, 0.3), np.random.default_rng([seed, 2])
    frame = pd.DataFrame(calls, columns=[f"snp{j + 1}" for j in range(n_markers)])
    frame.insert(0, "id", [f"person{i:05}" for i in range(n_subjects)])
    frame["age"] = generator.normal(50, 10, n_subjects)
    frame["site"] = generator.choice(["east", "north", "south", "west"], n_subjects)
    frame["dose"] = pd.Categorical.from_codes(
        generator.integers(0, 5, n_subjects), list("abcde"), ordered=True
    )
    frame["trait"] = 1.2 * ((frame.snp1 > 0) & (frame.snp2 > 0)) + 0.03 * frame.age + noise(seed, n_subjects)
    return frame


def in_letters(frame, alleles="AG"):
    """The table with its markers written as pairs of bases; 2 is two of the second."""
    first, second = alleles
    words = {0: first + first, 1: first + second, 2: second + second}
    return frame.assign(**{name: frame[name].map(words) for name in frame if name.startswith("snp")})


def findings(result):
    """A result without the record of how it was asked for."""
    return {name: value for name, value in result.to_dict().items() if name not in ("notes", "provenance")}


def sibships(seed, n_families, n_markers, size=5):
    """Calls of full siblings, their family numbers, and a trait of which the markers explain half."""
    generator, family = np.random.default_rng([seed, 3]), np.arange(n_families * size) // size
    parents = generator.random((2, 2, n_families, n_markers)) < generator.uniform(0.2, 0.8, n_markers)
    passed = generator.random((2, len(family), n_markers)) < 0.5
    calls = np.where(passed, parents[0][:, family], parents[1][:, family]).sum(axis=0)
    genetic = calls @ generator.normal(size=n_markers)
    return calls, family, (genetic - genetic.mean()) / genetic.std() + generator.normal(size=len(family))


def linked(seed, n_subjects, n_chromosomes, per_chromosome, recombination=0.03):
    """An intercross, and its map at a marker per 10 Mb."""
    generator, shape = np.random.default_rng([seed, 4]), (2, n_subjects, n_chromosomes, per_chromosome)
    switches = generator.random(shape) < np.append(0.5, np.full(per_chromosome - 1, recombination))
    calls = (switches.cumsum(axis=3) % 2).sum(axis=0).reshape(n_subjects, -1)
    chromosomes, places = np.divmod(np.arange(calls.shape[1]), per_chromosome)
    names = [f"snp{j + 1}" for j in range(calls.shape[1])]
    return calls, pd.DataFrame({"marker": names, "chr": chromosomes + 1, "bp": (places + 1) * 10**7})
