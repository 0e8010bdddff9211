"""The steps that come before any search: read, drop, adjust, encode."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pyfut.cohort.ancestry import principal_components
from pyfut.cohort.background import Background
from pyfut.cohort.budget import Budget
from pyfut.cohort.crosses import FlankingMarkers
from pyfut.cohort.donors import alike_subjects
from pyfut.cohort.environment import Exposures, code_exposures, without_new_levels
from pyfut.cohort.factors import Factors
from pyfut.cohort.levels import as_levels
from pyfut.cohort.offspring import choose_offspring
from pyfut.cohort.options import MOST_CLUSTERINGS, CohortOptions
from pyfut.cohort.panel import Panel, build_panel, calls_digest
from pyfut.cohort.relatedness import judge_relatedness, n_markers_judged
from pyfut.cohort.subjects import Subjects, choose_subjects
from pyfut.cohort.terms import exposure_curves, sex_chromosome_terms
from pyfut.cohort.trait import Trait, TraitInputs, fit_trait
from pyfut.cohort.transmission import WithinFamilies, fit_offspring, with_segregating_markers
from pyfut.cohort.vectors import check_vectors
from pyfut.errors import InputError, MatchError, OptionError, counted, suggestion
from pyfut.execution import available_cores, inside_task
from pyfut.execution.reuse import reused
from pyfut.notices import Note, say
from pyfut.options.kinds import name_list
from pyfut.readers.variables import gather
from pyfut.results.records import Factor
from pyfut.scoring.grades import in_order
from pyfut.scoring.null_model import NullModel
from pyfut.study import Study, Variables


@dataclass(frozen=True, eq=False)
class Adjusted:
    """The complete subjects and their null model, before any marker is read."""

    variables: Variables
    subjects: Subjects
    exposures: Exposures
    trait: Trait
    notes: list[Note]
    families: WithinFamilies | None = None


@dataclass(frozen=True, eq=False)
class Cohort:
    """The subjects, factors and trait of one analysis, all in one order, and the columns they came from.

    Within `families`, the subjects are the offspring and their pseudo-siblings.
    """

    variables: Variables
    subjects: Subjects
    factors: Factors
    trait: Trait
    notes: list[Note]
    families: WithinFamilies | None = None

    @property
    def is_real(self) -> np.ndarray:
        return (
            np.ones(len(self.subjects.rows), bool)
            if self.families is None
            else self.families.matching.is_real
        )

    def marker_notes(self, max_missing: float) -> list[Note]:
        notes = self.factors.panel.notes(max_missing)
        if self.families is None:
            return notes
        return [
            *(note for note in notes if note.code != "drawn-calls"),
            *self.families.notes(self.factors.panel),
        ]

    @cached_property
    def chromosomes(self) -> np.ndarray:
        return self.trait.chromosomes_of(self.factors.panel.markers)

    @property
    def searched_chromosomes(self) -> list[int]:
        return np.unique(self.chromosomes[self.factors.panel.usable]).tolist()

    @cached_property
    def null(self) -> NullModel:
        """For a search of all the markers at once: with their chromosomes left out of the kinship."""
        return self.trait.null.leaving_out([self.searched_chromosomes])[0]()

    @property
    def absorbs_markers(self) -> bool:
        """Whether so much of the genome is searched that it must stay in the kinship."""
        mixed = self.trait.null.mixed
        if mixed is None or (kinship := mixed.problem.kinship) is None:
            return False
        return bool(
            np.isin(
                kinship.chromosomes[kinship.kept(self.searched_chromosomes)], self.searched_chromosomes
            ).any()
        )

    @property
    def has_own_chromosomes(self) -> bool:
        """Whether each chromosome can be left out of a kinship."""
        return self.trait.null.mixed is not None and self.trait.null.mixed.problem.kinship is not None


def adjust(
    options: CohortOptions,
    *,
    folds: Any = None,
    repeats: int = 1,
    isolates_markers: bool = False,
    known_environment: Sequence[Factor] = (),
    known_levels: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    narrowing: Callable[[Variables], Variables] = lambda variables: variables,
    prefers_families: bool = False,
    takes_vectors: bool = False,
) -> Adjusted:
    """Choose the subjects and fit the null model.

    Args:
        folds: A count, a column name or one label per subject; None for no cross-validation.
        isolates_markers: Take all that is not tested out of the noise: the environment factors' own
            effects, many true loci, and gross outliers.
        known_environment: A fitted model's factors, whose levels and cut points are kept.
        known_levels: Its trait's grades, whose order is kept; for several traits, by name.
        narrowing: Changes the columns before the complete subjects are chosen.
        prefers_families: By default, compare within families wherever most subjects allow it.
        takes_vectors: Whether the method can explain unordered classes, and several traits jointly.
    """
    first, *others = options.given["traits"].values() if options.given.get("joint") else [options.trait]
    if first is None:
        raise OptionError("Name the `trait`, or give its values.")
    n_folds = folds if isinstance(folds, int) else 0
    labels = {"folds": None if n_folds else folds, "strata": options.strata}
    columns = first, options.covariates, options.environment
    kinship = options.kinship if options.asks_for_kinship else None
    variables = _with_categories(
        gather(options, *columns, labels, _clusterings(options.clusters), kinship, options.event), options
    )
    variables = replace(
        variables, other_traits=tuple(gather(options, one, *columns[1:]).trait for one in others)
    )
    if known_environment:
        variables = without_new_levels(variables, known_environment)
    variables = narrowing(variables)
    background = Background(variables.background())
    if offspring := choose_offspring(variables, background, options, n_folds, repeats, prefers_families):
        subjects = offspring.subjects
        variables = replace(variables, study=with_segregating_markers(variables.study))
    else:
        subjects = choose_subjects(variables, background, options, n_folds, repeats)
        flanking = FlankingMarkers(background.study)
        variables = replace(variables, study=flanking.completing(variables.study))
        background = Background(flanking.completing(background.study))
    exposed = _columns(variables.environment, subjects.rows)
    exposures, on_exposures = code_exposures(exposed, len(subjects.rows), options.bins, known_environment)
    covariates, on_covariates = _covariates(variables, background, subjects, options)
    traits = (one for one in (variables.trait, *variables.other_traits) if one is not None)
    values = [pd.Series(one.array[subjects.rows], name=one.name) for one in traits]
    for at, one in enumerate(values):
        known = known_levels.get(str(one.name)) if isinstance(known_levels, Mapping) else known_levels
        if levels := name_list(options.levels) or known:
            values[at] = in_order(one, levels, are_required=options.levels is not None)
    check_vectors(values, options, takes_vectors, offspring is not None)
    curves = exposure_curves(exposures.factors, exposed, covariates)
    event = None if variables.event is None else variables.event.iloc[subjects.rows]
    inputs = TraitInputs(values, event, covariates, subjects, exposures, curves, options, isolates_markers)
    if offspring is None:
        judge = partial(
            judge_relatedness, variables, background, subjects, options=options, for_power=isolates_markers
        )
        trait = fit_trait(inputs, judge, n_markers_judged(background, options))
    else:
        trait = fit_offspring(inputs, offspring, background)
    notes = [*variables.study.notes, *subjects.notes, *on_exposures, *on_covariates, *trait.notes]
    if offspring is None:
        return Adjusted(variables, subjects, exposures, trait, notes)
    families = WithinFamilies.of(offspring, trait.null, variables.study, options)
    return Adjusted(variables, *families.records(exposures, trait), notes, families)


def with_study(adjusted: Adjusted, study: Study, options: CohortOptions) -> Adjusted:
    """With the same markers recoded."""
    adjusted = replace(adjusted, variables=replace(adjusted.variables, study=study))
    if (families := adjusted.families) is None:
        return adjusted
    families = WithinFamilies.of(families.offspring, families.null, study, options)
    return replace(adjusted, trait=replace(adjusted.trait, null=families.matched_null()), families=families)


def _clusterings(given: Any) -> Sequence[Any]:
    if given is None or given is False:
        return []
    if isinstance(given, pd.DataFrame):
        given = [column for _, column in given.items()]
    names_columns = isinstance(given, list | tuple) and len(given) <= MOST_CLUSTERINGS
    return given if names_columns else [given]


def _with_categories(variables: Variables, options: CohortOptions) -> Variables:
    frames = {"covariates": variables.covariates, "environment": variables.environment}
    for name in name_list(options.categorical):
        holders = [option for option, frame in frames.items() if name in frame]
        if not holders:
            known = [*variables.covariates, *variables.environment]
            raise MatchError(
                f"`categorical` names {name!r}, which is not among the `covariates` or the `environment`."
                f"{suggestion(name, known)}"
            )
        frames |= {
            option: frames[option].assign(**{name: as_levels(frames[option][name])}) for option in holders
        }
    return replace(variables, covariates=frames["covariates"], environment=frames["environment"])


def _covariates(
    variables: Variables, background: Background, subjects: Subjects, options: CohortOptions
) -> tuple[pd.DataFrame, list[Note]]:
    added, notes = sex_chromosome_terms(variables, rows := subjects.rows)
    covariates = _columns(variables.covariates, rows) | added
    if options.pcs:
        components = principal_components(background, subjects, options)
        covariates |= {f"genotype PC{number}": pd.Series(pc) for number, pc in enumerate(components, 1)}
    return pd.DataFrame(covariates, index=pd.RangeIndex(len(rows)), copy=False), notes


def _columns(frame: pd.DataFrame, rows: np.ndarray) -> dict[str, pd.Series]:
    taken = slice(None) if np.array_equal(rows, np.arange(len(frame))) else rows
    return {
        str(name): pd.Series(column.array[taken], name=name, copy=False) for name, column in frame.items()
    }


def with_markers(
    adjusted: Adjusted, options: CohortOptions, extra_lanes: Sequence[np.ndarray] = ()
) -> Cohort:
    variables, subjects, trait = adjusted.variables, adjusted.subjects, adjusted.trait
    _fit_threads(options, trait.budget, len(subjects.rows) * len(variables.study.markers) // 4)
    if (families := adjusted.families) is not None:
        panel = families.panel(options, extra_lanes, trait.budget.for_calls)
        return Cohort(
            variables, subjects, Factors(panel, adjusted.exposures), trait, adjusted.notes, families
        )
    alike = alike_subjects(subjects.strata, trait.adjusted_for, adjusted.exposures.codes)
    calls, notes = (variables.study, subjects.rows, alike, subjects.individuals), adjusted.notes
    panel = reused(
        "panel",
        partial(calls_digest, *calls, *extra_lanes),
        partial(build_panel, *calls, options, extra_lanes, trait.budget.for_calls),
    )
    if trait.null.strata.any():
        notes = [
            *notes,
            Note(f"Scores are shuffled within {trait.null.strata.max() + 1:,} strata.", "strata"),
        ]
    return Cohort(variables, subjects, Factors(panel, adjusted.exposures), trait, notes)


def _fit_threads(options: CohortOptions, budget: Budget, calls: int) -> None:
    """Each thread has working space of its own. No result depends on their number."""
    if (most := budget.most_threads(calls)) < (options.threads or available_cores()):
        if options.threads and not inside_task():
            say(f"`memory` leaves room for {counted(most, 'thread')}.")
        options.threads = most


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
