"""A study drawn from a known genetic model."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import counted
from pyfut.notices import Note
from pyfut.options.declaration import taking
from pyfut.simulation.calls import SimulatedGenotypes
from pyfut.simulation.genome import draw_genome, gene_name
from pyfut.simulation.options import SimulateOptions
from pyfut.simulation.scenario import Scenario, check_scenario, numbered
from pyfut.simulation.subjects import SimulatedSubjects, draw_subjects, pilot_intercepts
from pyfut.simulation.writing import plan_files, write_study
from pyfut.study import ArrayGenotypes, Genotypes, Study

MAX_CALLS_IN_MEMORY = 2**28
GENOME_STREAM, SUBJECT_STREAM, CALL_STREAM, PILOT_STREAM, SEX_STREAM = range(5)


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedStudy(Study):
    """A study that knows the truth.

    Attributes:
        model: The model's name, or "custom".
        causal_markers: In the order of the model's axes; the counted allele is the one the model counts.
        nearest_markers: The same, with a neighbour in place of each that is untyped.
        traits: The trait's column, or those of several. `event` is that of a time's status.
        sets: The markers of each gene, if there are genes, of which `causal_sets` have the effects.
        covariates: The columns to adjust for, "population" among them.
        environment: The exposure's column, if there is one.
        files: The files that were written, main file first.
    """

    model: str = ""
    causal_markers: tuple[str, ...] = ()
    nearest_markers: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()
    event: str | None = None
    sets: dict[str, tuple[str, ...]] = field(default_factory=dict)
    causal_sets: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()

    @property
    def genes(self) -> tuple[str, ...]:
        """Each marker's gene, if there are genes."""
        return tuple(name for name, markers in self.sets.items() for _ in markers)


@taking(SimulateOptions)
def simulate_study(options: SimulateOptions) -> SimulatedStudy:
    """Simulate a study, with its trait in the column "trait" and markers named snp1, snp2...

    Options left at None take the model's own values. Effects are on the link scale: identity for a normal or
    skewed trait, log for counts, logit for binary traits, bounded scores, grades and classes, and the log
    hazard for a time to an event.
    """
    scenario, seed, cohort = check_scenario(options), options.seed, options.cohort
    n_calls = scenario.n_samples * scenario.n_markers
    files = () if options.out is None else plan_files(options.out, n_calls, scenario, options.overwrite)

    def rng(purpose: int, cohort: int) -> np.random.Generator:
        return np.random.default_rng(_stream(seed, purpose, cohort))

    genome = draw_genome(scenario, rng(GENOME_STREAM, 0))
    intercepts = pilot_intercepts(scenario, genome, rng(PILOT_STREAM, 0))
    subjects = draw_subjects(scenario, genome, intercepts, rng(SUBJECT_STREAM, cohort))
    genotypes: Genotypes = SimulatedGenotypes(scenario, genome, subjects, _stream(seed, CALL_STREAM, cohort))
    if n_calls <= MAX_CALLS_IN_MEMORY:
        genotypes = ArrayGenotypes(genotypes.read(np.arange(scenario.n_markers)))
    phenotypes, family = _phenotypes(scenario, subjects), subjects.family
    ids = _labels(f"c{cohort}_s", len(phenotypes)).copy()
    causal_markers = () if scenario.untyped else genome.nearest_markers
    study = SimulatedStudy(
        genotypes,
        genome.markers,
        phenotypes,
        ids=ids,
        family_ids=None if family is None else _labels(f"c{cohort}_f", int(family[-1]) + 1)[family],
        **_pedigree(scenario, ids, rng(SEX_STREAM, cohort)) if scenario.parents else {},
        notes=tuple(
            Note(text, "simulated") for text in _notes(scenario, len(ids), causal_markers, seed, cohort)
        ),
        model=scenario.model,
        causal_markers=causal_markers,
        nearest_markers=genome.nearest_markers,
        traits=tuple(scenario.traits),
        event="event" if "event" in phenotypes else None,
        sets=genome.genes() if scenario.gene_size else {},
        causal_sets=tuple(map(gene_name, genome.causal_blocks)) if scenario.gene_size else (),
        covariates=tuple(name for name in phenotypes if name not in (*scenario.traits, "event", "exposure")),
        environment=() if scenario.exposure is None else ("exposure",),
        files=files,
    )
    if files:
        write_study(study, study.sets, files)
    return study


def _phenotypes(scenario: Scenario, subjects: SimulatedSubjects) -> pd.DataFrame:
    columns: dict[str, Any] = {name: column.astype(float) for name, column in subjects.columns.items()}
    if scenario.distribution in ("grades", "classes"):
        # A file keeps the order of grades only if they are numbers.
        is_ordered = scenario.distribution == "grades"
        labels = pd.Index(numbered("" if is_ordered else "class", len(scenario.shares)))
        columns["trait"] = pd.Categorical.from_codes(subjects.columns["trait"], labels, is_ordered)
    if scenario.has_populations:
        columns["population"] = pd.Categorical.from_codes(subjects.population, pd.Index(["pop1", "pop2"]))
    return pd.DataFrame(columns)


def _pedigree(scenario: Scenario, ids: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    """The children come first, and then each family's father and mother."""
    n_children = scenario.n_samples
    couples, parents = ids[n_children:].reshape(-1, 2), np.full((len(ids), 2), "0", object)
    parents[:n_children] = couples[np.arange(n_children) // scenario.sibship_size]
    sex = np.append(rng.integers(1, 3, n_children), np.tile([1.0, 2.0], len(couples)))
    return {"parents": parents, "sex": sex}


def _stream(seed: int, purpose: int, cohort: int) -> tuple[int, ...]:
    """Entropy in 32-bit words of fixed meaning, so that no two streams can coincide."""
    return (*divmod(seed, 2**32), purpose, cohort)


@lru_cache(maxsize=2)
def _labels(prefix: str, count: int) -> np.ndarray:
    """IDs that sort in row order. Cached, as they would take much of a small study's time."""
    width = len(str(count))
    return np.array([f"{prefix}{number:0{width}}" for number in range(1, count + 1)], dtype=object)


def _notes(
    scenario: Scenario, n_rows: int, causal_markers: tuple[str, ...], seed: int, cohort: int
) -> tuple[str, ...]:
    causal = ", ".join(causal_markers) or ("not genotyped" if scenario.order else "none")
    return (
        f"Simulated data, not real: {counted(n_rows, 'subject')} and "
        f"{counted(scenario.n_markers, 'marker')} (model {scenario.model}, {scenario.distribution} trait, "
        f"seed {seed}, cohort {cohort}).",
        f"Causal markers in the simulation: {causal}.",
    )
