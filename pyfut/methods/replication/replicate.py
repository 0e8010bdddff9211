"""`replicate`: a fixed model's association, and its interaction, in an independent cohort."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort, adjust, with_markers, with_study
from pyfut.errors import MatchError, OptionError, listing
from pyfut.execution.blas import serial_blas
from pyfut.methods.disclosure import pair_contrasts, pooling_of
from pyfut.methods.fixed_tests import FixedTest
from pyfut.methods.joint.combined import along_discovery
from pyfut.methods.model import Model
from pyfut.methods.replication.beyond_pairs import replicated_beyond_pairs
from pyfut.methods.replication.interaction import replicated_interaction
from pyfut.methods.replication.matching import Orientation, marker_names
from pyfut.methods.replication.options import ReplicateOptions
from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.run import Run
from pyfut.notices import Note
from pyfut.options.declaration import Options
from pyfut.options.kinds import VALUES, name_list
from pyfut.readers.assemble import load_once
from pyfut.readers.options import Selection
from pyfut.results import groups
from pyfut.results.base import Analysis
from pyfut.results.joint import Outcome
from pyfut.results.pictures import Earlier
from pyfut.results.pooling import Pooling
from pyfut.results.records import Group
from pyfut.scoring.grades import have_same_order
from pyfut.scoring.joint.model import JointNull
from pyfut.scoring.null_model import NullModel
from pyfut.scoring.status import plainly_case
from pyfut.study import Study


class _Narrowed(ReplicateOptions, Selection):
    pass


@serial_blas()
def replicate(model: Model, asked: ReplicateOptions) -> ReplicationFindings:
    orientation, options = Orientation.parse(asked, model), as_in_discovery(model, asked)
    cohort = replication_cohort(model, options, orientation)
    whole = Run("replicate", cohort, options, {"model": model.provenance["data_digest"]})
    run = along_discovery(whole, model.outcomes)
    factors, null = cohort.factors, run.cohort.null
    numbers = factors.named(model.factors)
    codes = factors.codes(numbers)
    group_of, predicted = groups.classify(model.groups, codes), model.predictions(codes)
    known = ~np.isnan(predicted)
    centred = np.where(known, predicted - (predicted[known].mean() if known.any() else 0), 0)

    on_contrasts = Note(
        "Each pair that discovery found was tested one-sided, with its contrast there.", "fixed-contrasts"
    )
    test = FixedTest(run, group_of, centred)
    association, interaction = model.test_fixed(test), replicated_interaction(whole, model, numbers, centred)
    interaction |= replicated_beyond_pairs(run, model)
    terms = [*interaction["pairs"], *interaction.get("triples", ())]
    contrasts = [*test.contrasts, *pair_contrasts(factors, numbers, terms)]
    pooling = pooling_of(cohort, numbers, [group_of], contrasts)
    notes = [on_contrasts] if model.found_pairs else []
    shared = run.fields(numbers, model.groups, pooling, None, notes, interaction["pairs"])
    shared |= {"factor_details": model.factor_details, "groups": _groups_here(model, null, pooling, group_of)}
    shared["r_squared"] = groups.explained(null.scores[known], predicted[known])
    findings = ReplicationFindings(
        **shared,
        **association,
        **interaction,
        replicates=model.method,
        unclassified=int((~known & cohort.is_real).sum()),
        discovery_n_samples=model.n_samples,
        discovery_groups=model.groups,
        discovery_pair_cells=model.pair_cells,
        discovery=Earlier.of(model),
    )
    return run.published(findings)


def inherited_options(model: Model, asked: Options) -> dict[str, Any]:
    """The fit's trait, and how it was adjusted."""
    recorded = model.provenance["options"]
    inherited = {name: recorded.get(name) for name, one in asked.declared.items() if one.inherited}
    for name in inherited.keys() - asked.given.keys():
        if inherited[name] == VALUES:
            raise OptionError(
                f"The model was fitted with `{name}` given as values. Give `{name}` for this cohort too."
            )
    inherited |= {name: False for name in ("kinship", "transmission") if recorded.get(name) is False}
    if model.is_joint:
        is_shared = all(one.family == model.family for one in model.outcomes)
        return {"trait": None, "family": model.family if is_shared else None} | inherited
    return {"trait": model.trait, "family": model.family} | inherited


def as_in_discovery(model: Model, asked: ReplicateOptions, markers: list[str] | None = None) -> _Narrowed:
    """The fit's options where no others were given, for the model's `markers` alone by default."""
    inherited = inherited_options(model, asked)
    environment = [name for name in model.environment if model.isolates_markers]
    environment = environment or [factor.name for factor in model.factor_details if factor.kind != "marker"]
    source, given = load_once(asked)
    given["data"] = with_sex_chromosomes_of(source, model)
    given = {"environment": environment} | inherited | given
    if "categorical" not in asked.given:
        # The fit's may name exposures that its model does not hold.
        given["categorical"] = [
            name
            for name in name_list(given["categorical"])
            if name not in {*model.environment} - {*environment}
        ]
    return _Narrowed(
        **given, markers=marker_names(model.factor_details, source) if markers is None else markers
    )


def with_sex_chromosomes_of(study: Study, model: Model) -> Study:
    """A table without a map does not say which of the model's markers call for sex as a covariate."""
    chromosomes = study.markers.chromosomes.copy()
    for factor in model.factor_details:
        if factor.chromosome in ("X", "Y"):
            chromosomes[(study.markers.names == factor.name) & (chromosomes == "")] = factor.chromosome
    return replace(study, markers=replace(study.markers, chromosomes=chromosomes))


def replication_cohort(model: Model, options: _Narrowed, orientation: Orientation) -> Cohort:
    exposures = [factor for factor in model.factor_details if factor.kind != "marker"]
    adjusted = adjust(
        options,
        isolates_markers=model.isolates_markers,
        known_environment=exposures,
        known_levels=model.levels or {one.name: one.levels for one in model.outcomes if one.levels},
        prefers_families=model.transmission is not None,
        takes_vectors=True,
    )
    for factor in model.factor_details:
        if factor.kind == "marker" and factor.name not in adjusted.variables.study.markers.names:
            raise MatchError(
                f"The model's marker {factor.name!r} cannot vary within a family. Use `transmission=False`."
            )
    check_trait(model, adjusted.trait.null.case, adjusted.trait.null.levels)
    if isinstance(null := adjusted.trait.null, JointNull):
        for one in (one for one in model.outcomes if one.name in null.each):
            check_trait(one, null.each[one.name].case, null.each[one.name].levels)
    study, on_alleles = orientation.applied(
        model.factor_details,
        adjusted.variables.study,
        adjusted.subjects.rows[np.unique(adjusted.subjects.individuals, return_index=True)[1]],
    )
    cohort = with_markers(with_study(adjusted, study, options), options)
    panel = cohort.factors.panel
    for row in np.flatnonzero(panel.too_often_missing).tolist():
        share = panel.n_missing[row] / cohort.factors.n_subjects
        if (families := cohort.families) is not None:
            share = families.genotypes.missing_shares[row]
            if families.genotypes.is_biased[row]:
                raise MatchError(
                    f"The dosages of the model's marker {cohort.factors.name(row)!r} have too many Mendelian "
                    "errors for a test within families. Genotype it, or use `transmission=False`."
                )
        raise MatchError(
            f"The model's marker {cohort.factors.name(row)!r} lacks {share:.0%} of its calls here. "
            "Raise `max_missing` to have them drawn at random, or leave those subjects out with `subjects`."
        )
    # The user gave no `markers`, so the reader's remark on them would only puzzle.
    notes = [note for note in cohort.notes if note.code != "selected-by-markers"] + on_alleles
    return replace(cohort, factors=replace(cohort.factors, panel=panel.unscreened()), notes=notes)


def check_trait(model: Analysis | Outcome, case: str | None, levels: list[str] | None) -> None:
    _check_case(model.case, case)
    if not have_same_order(model.levels or [], levels or []):
        raise MatchError(
            f"The model's grades are, from the lowest, {listing(model.levels or [], 12)}, and these data "
            "would order them otherwise. List this cohort's in `levels`, in the model's order."
        )


def _check_case(there: str | None, here: str | None) -> None:
    if (
        there
        and here
        and there.casefold() != here.casefold()
        and not (plainly_case(there) and plainly_case(here))
    ):
        raise MatchError(
            f"The model took {there!r} for a case, and these data would take {here!r}, which may be the "
            "opposite. Label the trait alike in both cohorts, or as case and control."
        )


def _groups_here(model: Model, null: NullModel, pooling: Pooling, group_of: np.ndarray) -> list[Group]:
    """The model's groups with the new cohort's figures, and the labels that discovery gave them."""
    levels = [group.levels for group in model.groups]
    found = groups.summarise(null, pooling, group_of, model.factor_details[: len(levels[0])], levels)
    earlier = [model.groups[index] for index in np.unique(group_of[group_of >= 0])]
    return [
        replace(group, high_risk=old.high_risk, rank=old.rank, prediction=old.prediction)
        for group, old in zip(found, earlier, strict=True)
    ]
