"""One method's run on a cohort: its provenance, its permutation test, and the fields that results share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pyfut.cohort.cohort import Adjusted, Cohort, require_markers, with_markers
from pyfut.cohort.options import PermutationOptions, SearchOptions
from pyfut.errors import OptionError
from pyfut.execution import Runner
from pyfut.execution.progress import Forecast
from pyfut.execution.workers import Task
from pyfut.files import check_output
from pyfut.inference.confirmation import confirmed
from pyfut.inference.permutation import Shared, null_distribution, p_value
from pyfut.inference.single_markers import SingleMarkers, inflation_factor
from pyfut.inference.tail_fit import FEWEST_COUNTED, USUAL_BENDS, tail_p_values
from pyfut.inference.tails import SIGNIFICANT
from pyfut.methods.portraits import picture_fields
from pyfut.methods.qc.flags import quality_notes
from pyfut.notices import Note
from pyfut.results import groups
from pyfut.results.base import Analysis
from pyfut.results.pooling import Pooling
from pyfut.results.provenance import digest, provenance
from pyfut.results.records import Group, LeftOut, Null, Pair, without_p_values

Findings = TypeVar("Findings", bound=Analysis)


@dataclass(frozen=True, eq=False)
class Run:
    """`context` is what decides the result beyond the options and the data."""

    method: str
    cohort: Cohort
    options: PermutationOptions
    context: dict[str, Any] = field(default_factory=dict)
    tests_by_chromosome: bool = False

    def __post_init__(self) -> None:
        if self.options.checkpoint is not None:
            check_output(self.options.checkpoint, self.cohort.variables.study.sources)

    @classmethod
    def searching(
        cls, method: str, adjusted: Adjusted, options: SearchOptions, extra_lanes: Sequence[np.ndarray] = ()
    ) -> "Run":
        cohort = with_markers(adjusted, options, extra_lanes)
        require_markers(cohort.factors.panel, options.max_missing)
        return cls(method, cohort, options)

    @cached_property
    def provenance(self) -> dict[str, Any]:
        variables, factors, null = self.cohort.variables, self.cohort.factors, self.cohort.null
        named = {"covariates": list(variables.covariates), "environment": list(variables.environment)}
        named |= {"data": [part.name for part in variables.study.parts]} if variables.study.parts else {}
        data = (null.scores, factors.panel.signatures, factors.panel.counts, factors.exposures.codes)
        grouping = (null.strata, self.cohort.subjects.folds, "" if null.clusters is None else null.clusters)
        options = self.options.record() | named | self.context
        return provenance(options, variables.study.sources, digest(*data, *grouping))

    def runner(self, *choices: object) -> Runner:
        """`choices` are what decides the search beyond the recorded options, which may be abridged."""
        origin, options = json.dumps(self.provenance | {"inputs": None}, sort_keys=True), self.options
        fingerprint = digest(self.method, repr(choices), origin)
        return Runner(options.threads, options.executor, options.checkpoint, fingerprint)

    def permute(
        self,
        runner: Runner,
        task: Task | Shared,
        shared: Any,
        observed: np.ndarray | float,
        work: float,
        forecast: Forecast | None = None,
        local: bool = False,
    ) -> np.ndarray:
        """The statistics of `task(shared, start, stop)` for each null draw, if any were asked for.

        `work` is about how many visits to a subject one draw makes.
        """
        if not self.options.permutations or self.is_withheld:
            return np.empty((0, *np.shape(observed)))
        if self.cohort.null.draws.shuffler.is_idle:
            raise OptionError(
                "No two subjects may exchange their scores. Use coarser `strata`, or `permutations=0`."
            )
        return null_distribution(
            runner,
            task,
            shared,
            observed,
            permutations=self.options.permutations,
            n_subjects=self.cohort.factors.n_subjects,
            work=work,
            early_stop=self.options.early_stop,
            local=local,
            forecast=forecast and forecast._replace(passes=1),
        )

    def with_tail(
        self,
        fields: dict[str, Any],
        observed: np.ndarray | float,
        null: np.ndarray,
        weights: np.ndarray | float = 1.0,
    ) -> dict[str, Any]:
        """A permutation test's fields, with the estimate from its tail if few permutations got that far."""
        if not len(null) or round(fields["p_value"] * (len(null) + 1)) > FEWEST_COUNTED:
            return fields
        estimates = tail_p_values(null, np.array([observed]), USUAL_BENDS[self.method], weights)
        return fields | {"tail_p_value": None if estimates is None else float(estimates[0])}

    @property
    def is_withheld(self) -> bool:
        return self.cohort.trait.relatedness.finding == "withheld"

    def inflation(self) -> float | None:
        singles = SingleMarkers(self.cohort.factors.panel, self.cohort.null, self.options.threads)
        return inflation_factor(singles.trends()[1])

    def fields(
        self,
        numbers: Sequence[int],
        model: list[Group],
        pooling: Pooling,
        inflation: float | None,
        notes: Sequence[Note] = (),
        pairs: Sequence[Pair] = (),
    ) -> dict[str, Any]:
        """What a result takes from the cohort, and from its model's factors and groups."""
        cohort, trait, panel = self.cohort, self.cohort.trait, self.cohort.factors.panel
        factors, codes = [cohort.factors.record(number) for number in numbers], cohort.factors.codes(numbers)
        notes = [*cohort.notes, *cohort.marker_notes(self.options.max_missing), *self._on_left_out(), *notes]
        n_incomplete, n_drawn = cohort.variables.study.n_samples - cohort.factors.n_subjects, panel.n_drawn
        if cohort.families is not None:
            n_incomplete, n_drawn = cohort.families.offspring.n_incomplete, 0
        is_shown = self.options.is_shown
        notes += quality_notes(cohort, numbers) if is_shown else []
        return {
            "method": self.method,
            "trait": trait.name,
            "family": trait.null.family.name,
            "case": trait.null.case,
            "event": None if cohort.variables.event is None else str(cohort.variables.event.name),
            "levels": trait.null.levels,
            "covariates": list(trait.covariates),
            "environment": [factor.name for factor in cohort.factors.exposures.factors],
            "n_samples": int(cohort.is_real.sum()),
            "n_subjects": int(cohort.subjects.individuals.max()) + 1,
            "n_markers": int(panel.usable.sum()),
            "factors": [factor.name for factor in factors],
            "factor_details": factors,
            "r_squared": groups.explained_by(model, codes, cohort.null.scores),
            "groups": model,
            "pair_cells": groups.cells(cohort.null, pooling, factors[:2], codes[:2]),
            "survival_curves": []
            if cohort.families
            else groups.survival_curves(cohort.null, cohort.subjects.individuals, pooling, model, codes),
            **(picture_fields(cohort, numbers, model, pooling, pairs) if is_shown else {}),
            "inflation": inflation,
            **self._on_relatedness(),
            "left_out": LeftOut(
                incomplete_subjects=n_incomplete,
                markers_too_often_missing=int(panel.too_often_missing.sum()),
                constant_markers=int(panel.constant.sum()),
                identical_markers=int(panel.is_copy.sum()),
                drawn_calls=n_drawn,
            ),
            "notes": list(map(str, notes)),
            "note_codes": [note.code for note in notes],
            "provenance": self.provenance,
            "sources": cohort.variables.study.sources,
        }

    def _on_left_out(self) -> list[Note]:
        mixed = self.cohort.trait.null.mixed
        if mixed is None or self.cohort.trait.relatedness.finding != "kinship":
            return []
        if mixed.problem.kinship is None or (self.cohort.chromosomes < 0).all():
            text = "The kinship was used as given, so no chromosome was left out of it."
        elif self.tests_by_chromosome:
            text = (
                "Each marker was tested with its chromosome left out of the kinship, and pairs with "
                "all of it."
            )
        elif self.cohort.absorbs_markers:
            text = "The search spans the genome, so no chromosome was left out of the kinship."
        else:
            text = "The chromosomes searched were left out of the kinship."
        return [Note(text, "left-out")]

    def _on_relatedness(self) -> dict[str, Any]:
        trait = self.cohort.trait
        shares = {} if trait.null.mixed is None else trait.null.mixed.shares
        has_kinship = trait.relatedness.finding == "kinship"
        return {
            "relatedness": trait.relatedness.finding,
            "random_effects": shares,
            "heritability": shares["kinship"] if has_kinship else None,
            "variance_estimator": trait.null.mixed
            and ("reml" if trait.null.mixed.covariance.is_exact else "moments"),
            "ancestry_axes": len(trait.relatedness.axes),
            "transmission": self.cohort.families and self.cohort.families.summary(),
        }

    def published(self, findings: Findings) -> Findings:
        return without_p_values(findings) if self.is_withheld else findings

    def confirmed(
        self, numbers: Sequence[int], p_value: float | None, n_searched: int | None = None
    ) -> list[str]:
        """The model's factors that are significant given the others; none if the search is not."""
        if self.is_withheld or (p_value is not None and p_value > SIGNIFICANT):
            return []
        factors = self.cohort.factors
        return list(map(factors.name, confirmed(self.cohort, numbers, n_searched or len(factors.searched))))


def permutation_fields(statistic: str, observed: float, null: np.ndarray) -> dict[str, Any]:
    if not len(null):
        return {"p_value": None, "permutations": 0, "null": None}
    histogram = Null.of(statistic, observed, null[np.isfinite(null)])
    return {"p_value": p_value(null, observed), "permutations": len(null), "null": histogram}
