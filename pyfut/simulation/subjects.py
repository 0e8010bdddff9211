"""Drawing subjects: their causal genotypes, covariates and trait."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pyfut.errors import LimitError
from pyfut.simulation.genome import Genome
from pyfut.simulation.inheritance import count_copies, draw_alleles, draw_meioses, link, of_members
from pyfut.simulation.outcomes import Expected, draw_traits, find_intercepts, mean_traits, needs_intercepts
from pyfut.simulation.scenario import Scenario, numbered

MAX_SCREENED = 200_000_000
MAX_BATCH = 1_000_000
PILOT_SIZE = 30_000
_FURTHEST_DEVIATE = 6


@dataclass(frozen=True, eq=False)
class SimulatedSubjects:
    """A sample, but for its non-causal markers. Unrelated subjects are their own founders.

    In families the children come first, and then the founders if they are in the study.

    Attributes:
        columns: The traits, covariates and exposure.
        causal_alleles: The founders', as (causal blocks, loci, 2 haplotypes, founders). The loci are the
            middle one or, if several are causal, the whole block.
        family: Each subject's family, if there are families.
        causal_meioses: What the parents passed on in the causal blocks, if there are families.
    """

    columns: dict[str, np.ndarray]
    population: np.ndarray
    founder_population: np.ndarray
    causal_alleles: np.ndarray
    family: np.ndarray | None = None
    causal_meioses: np.ndarray | None = None


def pilot_intercepts(scenario: Scenario, genome: Genome, rng: np.random.Generator) -> np.ndarray:
    """Found in a large sample of the population, so that all its cohorts share them."""
    if not needs_intercepts(scenario):
        return np.empty(0)
    return find_intercepts(scenario, _people(scenario, genome, rng, PILOT_SIZE)[1])


def draw_subjects(
    scenario: Scenario, genome: Genome, intercepts: np.ndarray, rng: np.random.Generator
) -> SimulatedSubjects:
    if scenario.affected_children:
        return _affected_families(scenario, genome, intercepts, rng)
    if scenario.case_fraction is not None:
        return _cases_and_controls(scenario, genome, intercepts, rng, scenario.case_fraction)
    subjects, expected = _people(scenario, genome, rng, scenario.n_samples)
    return _with(subjects, draw_traits(scenario, intercepts, expected, rng))


def _with(subjects: SimulatedSubjects, traits: dict[str, np.ndarray]) -> SimulatedSubjects:
    return replace(subjects, columns=traits | subjects.columns)


def _members(scenario: Scenario, n_children: int) -> np.ndarray:
    """Each subject's family."""
    family = np.arange(n_children) // scenario.sibship_size
    return np.append(family, np.arange(family[-1] + 1).repeat(2)) if scenario.parents else family


def _people(
    scenario: Scenario, genome: Genome, rng: np.random.Generator, size: int
) -> tuple[SimulatedSubjects, Expected]:
    """A random sample without its traits. Any parents come on top of the `size`."""
    family = _members(scenario, size)
    n_families = family[-1] + 1
    family_population = rng.integers(genome.frequencies.shape[1], size=n_families)
    population = family_population[family]
    related = scenario.has_families
    founder_population = np.repeat(family_population, 2) if related else population
    frequencies = genome.frequencies[genome.causal_blocks]
    founder_alleles = draw_alleles(rng, frequencies, founder_population, _loci_drawn(scenario, genome))
    link(rng, founder_alleles, scenario.ld)
    effects = scenario.population_effect * population
    alleles, meioses = founder_alleles, None
    if related:
        meioses = draw_meioses(rng, scenario.order, size)
        alleles = of_members(founder_alleles, meioses, family, scenario.parents)
        effects += rng.normal(0, scenario.family_sd, n_families)[family]

    columns = _covariates(scenario, rng, len(family))
    censoring = scenario.censoring_effect * next(iter(columns.values()), 0.0)
    for effect, covariate in zip(scenario.covariate_effects, columns.values(), strict=True):
        effects += effect * covariate
    levels = []
    if scenario.exposure is not None:
        levels = [rng.choice(len(scenario.exposure), len(family), p=scenario.exposure)]
        columns["exposure"] = scenario.exposure_values[levels[0]]
        effects += scenario.exposure_effect * columns["exposure"]
    if scenario.causal_per_gene > 1 and scenario.order:
        means, sds = _gene_means(scenario, alleles[:, genome.causal_places], levels), None
    else:
        cell = (*count_copies(alleles), *levels)
        means = np.broadcast_to(scenario.means[cell], len(family))
        sds = None if scenario.sds is None else scenario.sds[cell]
    subjects = SimulatedSubjects(
        columns, population, founder_population, founder_alleles, family if related else None, meioses
    )
    return subjects, Expected(means, sds, effects, censoring)


def _loci_drawn(scenario: Scenario, genome: Genome) -> int:
    return genome.block_size if scenario.causal_per_gene > 1 else 1


def _gene_means(scenario: Scenario, alleles: np.ndarray, levels: list[np.ndarray]) -> np.ndarray:
    """The average, on the link scale, of the cells of every choice of one causal marker from each gene."""
    copies = count_copies(alleles).reshape(scenario.order, scenario.causal_per_gene, -1)
    table = scenario.scale.beyond_baseline(scenario.means)
    effects = table[..., levels[0]] if levels else table[..., None]
    for gene in copies:
        effects = np.sum([effects[count] * (gene == count).mean(axis=0) for count in range(3)], axis=0)
    return scenario.scale.shift(scenario.scale.baseline, effects)


def _covariates(scenario: Scenario, rng: np.random.Generator, size: int) -> dict[str, np.ndarray]:
    names, sd = numbered("covariate", len(scenario.covariate_effects)), scenario.covariate_sd
    return {name: rng.integers(2, size=size) if sd is None else rng.normal(0, sd, size) for name in names}


def _highest_risk(scenario: Scenario, intercepts: np.ndarray) -> float:
    """Dividing every risk by this finds the same cases among far fewer people."""
    spread = np.hypot(
        np.linalg.norm(scenario.covariate_effects) * (scenario.covariate_sd or 1), scenario.family_sd
    )
    exposed = (scenario.exposure_effect * scenario.exposure_values).max(initial=0)
    effects = intercepts.sum() + max(scenario.population_effect, 0) + exposed + _FURTHEST_DEVIATE * spread
    return max(float(scenario.scale.shift(scenario.means.max(), effects)), 1e-300)


def _screen(
    recruit: Callable[[int, np.ndarray], list[int]], wanted: np.ndarray, first: int, most: int
) -> None:
    """Have `recruit` look through batches of some size, until it has found the wanted controls and cases."""
    found, screened, size = np.zeros(2, dtype=int), 0, min(first, most)
    while (found < wanted).any():
        found += recruit(size, wanted - found)
        screened += size
        still_to_screen = screened * ((wanted - found) / (found + 1)).max()
        if screened >= MAX_BATCH and screened + still_to_screen > MAX_SCREENED:
            raise LimitError(
                f"{'Cases' if found[1] < wanted[1] else 'Controls'} are too rare to sample: it would take "
                f"more than {MAX_SCREENED:,} people. Change `cells` or `baseline`, or lower `n_samples`."
            )
        size = min(int(1.2 * still_to_screen) + 100, most)


def _cases_and_controls(
    scenario: Scenario, genome: Genome, intercepts: np.ndarray, rng: np.random.Generator, fraction: float
) -> SimulatedSubjects:
    batches: list[tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]] = []

    def recruit(size: int, lacking: np.ndarray) -> list[int]:
        batch, expected = _people(scenario, genome, rng, size)
        if scenario.prevalence is None:
            status = draw_traits(scenario, intercepts, expected, rng)["trait"]
        else:
            # Half are candidates for each group, and join it with a chance in proportion to their own.
            risks, draws = mean_traits(scenario, intercepts, expected), rng.uniform(-1, 1, size)
            is_case = (draws >= 0) & (draws * _highest_risk(scenario, intercepts) < risks)
            status = np.select([is_case, draws < -risks], [1, 0], -1)
        by_status = [np.flatnonzero(status == code)[:count] for code, count in enumerate(lacking)]
        rows = np.concatenate(by_status)
        columns = {name: column[rows] for name, column in ({"trait": status} | batch.columns).items()}
        batches.append((columns, batch.population[rows], batch.causal_alleles[..., rows]))
        return [len(kept) for kept in by_status]

    n_cases = min(max(round(fraction * scenario.n_samples), 1), scenario.n_samples - 1)
    wanted = np.array([scenario.n_samples - n_cases, n_cases])
    _screen(recruit, wanted, 2 * scenario.n_samples, MAX_BATCH // _loci_drawn(scenario, genome))
    order = rng.permutation(scenario.n_samples)
    tables, populations, alleles = zip(*batches, strict=True)
    population = _joined(populations)[order]
    columns = {name: _joined([table[name] for table in tables])[order] for name in tables[0]}
    return SimulatedSubjects(columns, population, population, _joined(alleles)[..., order])


def _affected_families(
    scenario: Scenario, genome: Genome, intercepts: np.ndarray, rng: np.random.Generator
) -> SimulatedSubjects:
    """Families whose first children are affected. The other members are, or are not, by their own risks."""
    each, n_affected = scenario.sibship_size, scenario.affected_children
    children: list[dict[str, np.ndarray]] = []
    parents: list[dict[str, np.ndarray]] = []
    founders: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def recruit(n_families: int, lacking: np.ndarray) -> list[int]:
        batch, expected = _people(scenario, genome, rng, n_families * each)
        assert batch.causal_meioses is not None
        risks = mean_traits(scenario, intercepts, expected)
        probands = each * np.arange(n_families)[:, None] + np.arange(n_affected)
        risks[probands] /= _highest_risk(scenario, intercepts)
        status = rng.random(len(risks)) < risks
        kept = np.flatnonzero(status[probands].all(axis=1))[: lacking[1], None]
        rows, couples = (each * kept + np.arange(each)).ravel(), (2 * kept + np.arange(2)).ravel()
        columns = {"trait": status} | batch.columns
        children.append({name: column[rows] for name, column in columns.items()})
        if scenario.parents:
            parents.append({name: column[n_families * each + couples] for name, column in columns.items()})
        founders.append(
            (
                batch.founder_population[couples],
                batch.causal_alleles[..., couples],
                batch.causal_meioses[..., rows],
            )
        )
        return [0, len(kept)]

    wanted = scenario.n_samples // each
    most = max(1, MAX_BATCH // (_loci_drawn(scenario, genome) * (each + 2)))
    _screen(recruit, np.array([0, wanted]), 2 * wanted, most)
    population, alleles, meioses = map(_joined, zip(*founders, strict=True))
    columns = {name: _joined([table[name] for table in children + parents]) for name in children[0]}
    family = _members(scenario, scenario.n_samples)
    return SimulatedSubjects(columns, population[2 * family], population, alleles, family, meioses)


def _joined(parts: list[np.ndarray] | tuple[np.ndarray, ...]) -> np.ndarray:
    return np.concatenate(parts, axis=-1)
