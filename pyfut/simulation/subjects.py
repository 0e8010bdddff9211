"""Drawing subjects: their causal genotypes, covariates and trait."""

from dataclasses import dataclass

import numpy as np

from pyfut.errors import LimitError, OptionError
from pyfut.simulation.distributions import DISTRIBUTIONS
from pyfut.simulation.genome import Genome
from pyfut.simulation.inheritance import count_copies, draw_alleles, draw_meioses, transmit
from pyfut.simulation.scenario import Scenario

MAX_SCREENED = 200_000_000
MAX_BATCH = 1_000_000
MAX_COUNT = 1e15


@dataclass(frozen=True, eq=False)
class SimulatedSubjects:
    """A sample, but for its non-causal markers. Unrelated subjects are their own founders.

    Attributes:
        columns: The trait, covariates and exposure.
        causal_alleles: The founders', as (causal loci, 1, 2 haplotypes, founders).
        family: Each subject's sibship, if there are sibships.
        causal_meioses: What the parents passed on at the causal loci, if there are sibships.
    """

    columns: dict[str, np.ndarray]
    population: np.ndarray
    founder_population: np.ndarray
    causal_alleles: np.ndarray
    family: np.ndarray | None = None
    causal_meioses: np.ndarray | None = None


def draw_subjects(scenario: Scenario, genome: Genome, rng: np.random.Generator) -> SimulatedSubjects:
    if scenario.case_fraction is None:
        return _random_sample(scenario, genome, rng, scenario.n_samples)
    n_cases = min(max(round(scenario.case_fraction * scenario.n_samples), 1), scenario.n_samples - 1)
    return _case_control_sample(scenario, genome, rng, np.array([scenario.n_samples - n_cases, n_cases]))


def _random_sample(
    scenario: Scenario, genome: Genome, rng: np.random.Generator, size: int
) -> SimulatedSubjects:
    family = np.arange(size) // scenario.sibship_size
    n_families = family[-1] + 1
    family_population = rng.integers(genome.frequencies.shape[1], size=n_families)
    population = family_population[family]
    related = scenario.sibship_size > 1
    founder_population = np.repeat(family_population, 2) if related else population
    founder_alleles = draw_alleles(rng, genome.frequencies[genome.causal_blocks], founder_population, 1)
    effects = scenario.population_effect * population
    alleles, meioses = founder_alleles, None
    if related:
        meioses = draw_meioses(rng, scenario.order, size)
        alleles = transmit(founder_alleles, meioses, family)
        effects += rng.normal(0, scenario.family_sd, n_families)[family]

    columns = _covariates(scenario, rng, size)
    for effect, covariate in zip(scenario.covariate_effects, columns.values(), strict=True):
        effects += effect * covariate
    cell = tuple(count_copies(alleles))
    if scenario.exposure is not None:
        columns["exposure"] = rng.choice(len(scenario.exposure), size, p=scenario.exposure)
        cell += (columns["exposure"],)
        effects += scenario.exposure_effect * columns["exposure"]
    columns = {"trait": _trait(scenario, rng, cell, effects), **columns}
    return SimulatedSubjects(
        columns, population, founder_population, founder_alleles, family if related else None, meioses
    )


def _covariates(scenario: Scenario, rng: np.random.Generator, size: int) -> dict[str, np.ndarray]:
    count, sd = len(scenario.covariate_effects), scenario.covariate_sd
    names = ["covariate"] if count == 1 else [f"covariate{number + 1}" for number in range(count)]
    return {name: rng.integers(2, size=size) if sd is None else rng.normal(0, sd, size) for name in names}


def _trait(
    scenario: Scenario, rng: np.random.Generator, cell: tuple[np.ndarray, ...], effects: np.ndarray
) -> np.ndarray:
    distribution = DISTRIBUTIONS[scenario.distribution]
    means = distribution.shift(scenario.means[cell], effects)
    if not distribution.is_continuous and means.max() > MAX_COUNT:
        raise OptionError(
            f"Some subjects' mean count is {means.max():.1g}. Effects on counts are on the log scale: "
            "give smaller ones."
        )
    trait = distribution.draw(rng, means)
    return trait if scenario.sds is None else means + scenario.sds[cell] * (trait - means)


def _case_control_sample(
    scenario: Scenario, genome: Genome, rng: np.random.Generator, wanted: np.ndarray
) -> SimulatedSubjects:
    """Screen the population until it has yielded the wanted numbers of controls and cases."""
    batches: list[tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]] = []
    found, screened, size = np.zeros(2, dtype=int), 0, min(2 * scenario.n_samples, MAX_BATCH)
    while (found < wanted).any():
        batch = _random_sample(scenario, genome, rng, size)
        by_status = [
            np.flatnonzero(batch.columns["trait"] == status)[:lacking]
            for status, lacking in enumerate(wanted - found)
        ]
        rows = np.concatenate(by_status)
        columns = {name: column[rows] for name, column in batch.columns.items()}
        batches.append((columns, batch.population[rows], batch.causal_alleles[..., rows]))
        found += [len(kept) for kept in by_status]
        screened += size
        still_to_screen = screened * ((wanted - found) / (found + 1)).max()
        if screened >= MAX_BATCH and screened + still_to_screen > MAX_SCREENED:
            raise LimitError(
                f"{'Cases' if found[1] < wanted[1] else 'Controls'} are too rare to sample: it would take "
                f"more than {MAX_SCREENED:,} people. Change `cells` or `baseline`, or lower `n_samples`."
            )
        size = min(int(1.2 * still_to_screen) + 100, MAX_BATCH)

    order = rng.permutation(scenario.n_samples)

    def joined(parts: list[np.ndarray] | tuple[np.ndarray, ...]) -> np.ndarray:
        return np.concatenate(parts, axis=-1)[..., order]

    tables, populations, alleles = zip(*batches, strict=True)
    population = joined(populations)
    columns = {name: joined([table[name] for table in tables]) for name in tables[0]}
    return SimulatedSubjects(columns, population, population, joined(alleles))
