"""A study drawn from a known genetic model."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import counted
from pyfut.notices import Note
from pyfut.options.declaration import taking
from pyfut.simulation.calls import SimulatedGenotypes
from pyfut.simulation.genome import draw_genome
from pyfut.simulation.options import SimulateOptions
from pyfut.simulation.scenario import Scenario, check_scenario
from pyfut.simulation.subjects import draw_subjects
from pyfut.simulation.writing import plan_files, write_study
from pyfut.study import ArrayGenotypes, Genotypes, Study

MAX_CALLS_IN_MEMORY = 2**28
GENOME_STREAM, SUBJECT_STREAM, CALL_STREAM = range(3)


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedStudy(Study):
    """A study that knows the truth.

    Attributes:
        model: The model's name, or "custom".
        causal_markers: In the order of the model's axes; the counted allele is the one the model counts.
        covariates: The columns to adjust for, "population" among them.
        environment: The exposure's column, if there is one.
        files: The files that were written, main file first.
    """

    model: str = ""
    causal_markers: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()


@taking(SimulateOptions)
def simulate_study(options: SimulateOptions) -> SimulatedStudy:
    """Simulate a study, with its trait in the column "trait" and markers named snp1, snp2...

    Options left at None take the model's own values. Effects are on the link scale: identity for a normal or
    skewed trait, log for counts, logit for binary traits and bounded scores.
    """
    scenario, seed, cohort = check_scenario(options), options.seed, options.cohort
    n_calls = scenario.n_samples * scenario.n_markers
    files = (
        () if options.out is None else plan_files(options.out, n_calls, scenario.ld > 0, options.overwrite)
    )

    genome = draw_genome(scenario, np.random.default_rng(_stream(seed, GENOME_STREAM, 0)))
    subjects = draw_subjects(scenario, genome, np.random.default_rng(_stream(seed, SUBJECT_STREAM, cohort)))
    genotypes: Genotypes = SimulatedGenotypes(scenario, genome, subjects, _stream(seed, CALL_STREAM, cohort))
    if n_calls <= MAX_CALLS_IN_MEMORY:
        genotypes = ArrayGenotypes(genotypes.read(np.arange(scenario.n_markers)))
    columns: dict[str, Any] = {name: column.astype(float) for name, column in subjects.columns.items()}
    if scenario.has_populations:
        columns["population"] = pd.Categorical.from_codes(subjects.population, pd.Index(["pop1", "pop2"]))
    family = subjects.family
    study = SimulatedStudy(
        genotypes,
        genome.markers,
        pd.DataFrame(columns),
        ids=_labels(f"c{cohort}_s", scenario.n_samples).copy(),
        family_ids=None if family is None else _labels(f"c{cohort}_f", int(family[-1]) + 1)[family],
        notes=tuple(
            Note(text, "simulated") for text in _notes(scenario, genome.causal_markers, seed, cohort)
        ),
        model=scenario.model,
        causal_markers=genome.causal_markers,
        covariates=tuple(name for name in columns if name not in ("trait", "exposure")),
        environment=() if scenario.exposure is None else ("exposure",),
        files=files,
    )
    if files:
        write_study(study, files)
    return study


def _stream(seed: int, purpose: int, cohort: int) -> tuple[int, ...]:
    """Entropy in 32-bit words of fixed meaning, so that no two streams can coincide."""
    return (*divmod(seed, 2**32), purpose, cohort)


@lru_cache(maxsize=2)
def _labels(prefix: str, count: int) -> np.ndarray:
    """IDs that sort in row order. Cached, as they would take much of a small study's time."""
    width = len(str(count))
    return np.array([f"{prefix}{number:0{width}}" for number in range(1, count + 1)], dtype=object)


def _notes(scenario: Scenario, causal_markers: tuple[str, ...], seed: int, cohort: int) -> tuple[str, ...]:
    causal = ", ".join(causal_markers) or ("not genotyped" if scenario.order else "none")
    return (
        f"Simulated data, not real: {counted(scenario.n_samples, 'subject')} and "
        f"{counted(scenario.n_markers, 'marker')} (model {scenario.model}, {scenario.distribution} trait, "
        f"seed {seed}, cohort {cohort}).",
        f"Causal markers in the simulation: {causal}.",
    )
