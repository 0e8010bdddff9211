"""The steps that come before any search: read, drop, adjust, encode."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyfut.cohort.ancestry import Similarity, background_panel
from pyfut.cohort.donors import alike_subjects
from pyfut.cohort.environment import Exposures, code_exposures, without_new_levels
from pyfut.cohort.factors import Factors
from pyfut.cohort.options import CohortOptions
from pyfut.cohort.panel import Panel, build_panel
from pyfut.cohort.subjects import Subjects, choose_subjects
from pyfut.cohort.terms import exposure_curves, sex_chromosome_terms
from pyfut.cohort.trait import Trait, fit_trait
from pyfut.errors import InputError, OptionError
from pyfut.notices import Note
from pyfut.readers.variables import gather
from pyfut.results.records import Factor
from pyfut.study import Variables


@dataclass(frozen=True, eq=False)
class Adjusted:
    """The complete subjects and their null model, before any marker is read."""

    variables: Variables
    subjects: Subjects
    exposures: Exposures
    trait: Trait
    notes: list[Note]


@dataclass(frozen=True, eq=False)
class Cohort:
    """The subjects, factors and trait of one analysis, all in one order, and the columns they came from."""

    variables: Variables
    subjects: Subjects
    factors: Factors
    trait: Trait
    notes: list[Note]


def adjust(
    options: CohortOptions,
    *,
    folds: Any = None,
    repeats: int = 1,
    environment_in_null: bool = False,
    known_environment: Sequence[Factor] = (),
) -> Adjusted:
    """Choose the subjects and fit the null model.

    Args:
        folds: A count, a column name or one label per subject; None for no cross-validation.
        environment_in_null: Adjust for the environment factors' own effects.
        known_environment: A fitted model's factors, whose levels and cut points are kept.
    """
    if options.trait is None:
        raise OptionError("Name the `trait`, or give its values.")
    n_folds, clusters = folds if isinstance(folds, int) else 0, options.clusters
    labels = {
        "folds": None if n_folds else folds,
        "strata": options.strata,
        "clusters": None if clusters is False else clusters,
    }
    variables = gather(options, options.trait, options.covariates, options.environment, labels)
    if known_environment:
        variables = without_new_levels(variables, known_environment)
    subjects = choose_subjects(variables, clusters is None, n_folds, repeats, options.seed)
    columns = _columns(variables.environment, subjects.rows)
    exposures, on_exposures = code_exposures(columns, len(subjects.rows), options.bins, known_environment)
    covariates, on_covariates = _covariates(variables, subjects.rows, options)
    assert variables.trait is not None
    values = pd.Series(variables.trait.array[subjects.rows], name=variables.trait.name)
    curves = exposure_curves(exposures.factors, columns, covariates)
    trait = fit_trait(values, covariates, subjects, exposures, curves, options, environment_in_null)
    notes = [*variables.study.notes, *subjects.notes, *on_exposures, *on_covariates, *trait.null.notes]
    return Adjusted(variables, subjects, exposures, trait, notes)


def _covariates(
    variables: Variables, rows: np.ndarray, options: CohortOptions
) -> tuple[pd.DataFrame, list[Note]]:
    added, notes = sex_chromosome_terms(variables, rows)
    covariates = _columns(variables.covariates, rows) | added
    if options.pcs:
        components = Similarity(background_panel(variables.background(), rows, options)).components(
            options.pcs
        )
        covariates |= {f"genotype PC{number}": pd.Series(pc) for number, pc in enumerate(components.T, 1)}
    return pd.DataFrame(covariates, index=pd.RangeIndex(len(rows))), notes


def _columns(frame: pd.DataFrame, rows: np.ndarray) -> dict[str, pd.Series]:
    return {str(name): pd.Series(column.array[rows], name=name) for name, column in frame.items()}


def with_markers(
    adjusted: Adjusted, options: CohortOptions, extra_lanes: Sequence[np.ndarray] = ()
) -> Cohort:
    variables, subjects, trait = adjusted.variables, adjusted.subjects, adjusted.trait
    alike = alike_subjects(subjects.strata, trait.covariates, adjusted.exposures.codes)
    panel, notes = build_panel(variables.study, subjects.rows, alike, options, extra_lanes), adjusted.notes
    if trait.null.strata.any():
        notes = [
            *notes,
            Note(f"Scores are shuffled within {trait.null.strata.max() + 1:,} strata.", "strata"),
        ]
    return Cohort(variables, subjects, Factors(panel, adjusted.exposures), trait, notes)


def require_markers(panel: Panel, max_missing: float) -> None:
    if not len(panel):
        raise InputError(
            "There is no marker to search. Check `markers`, and that genotypes are coded 0/1/2 or AG."
        )
    if not panel.usable.any():
        raise InputError(
            f"There is no usable marker among the {len(panel):,} selected: {panel.constant.sum():,} with one "
            f"genotype, {panel.too_often_missing.sum():,} with more than {max_missing:.0%} "
            "missing calls. Check `markers`, or raise `max_missing`."
        )
