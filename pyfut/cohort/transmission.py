"""An analysis within families: the offspring become records, beside their pseudo-siblings."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyfut.cohort.background import Background
from pyfut.cohort.environment import Exposures
from pyfut.cohort.offspring import Offspring
from pyfut.cohort.options import CohortOptions
from pyfut.cohort.panel import Panel, build_panel
from pyfut.cohort.relatedness import Relatedness
from pyfut.cohort.subjects import Subjects
from pyfut.cohort.trait import Trait, TraitInputs, fit_trait
from pyfut.errors import ModelError, counted, listing
from pyfut.notices import Note
from pyfut.results.within_families import MatchedPooling, Transmission
from pyfut.scoring.columns import dense
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.families.continuous import ReadyMade
from pyfut.scoring.matched_null import MatchedNull, offspring_scores
from pyfut.scoring.null_model import NullModel
from pyfut.study import Study
from pyfut.study.matching import MatchedGenotypes, Matching
from pyfut.study.pedigree import UNIPARENTAL


def with_segregating_markers(study: Study) -> Study:
    """Without those of which a parent has only one allele to pass on."""
    if not (is_single := np.isin(study.markers.chromosomes, UNIPARENTAL)).any():
        return study
    return study.take_markers(np.flatnonzero(~is_single)).noting(
        f"Left out {counted(int(is_single.sum()), 'marker')} on Y or MT, which cannot vary within a family."
    )


def fit_offspring(inputs: TraitInputs, offspring: Offspring, background: Background) -> Trait:
    """`fit_trait` for the offspring, whose relatedness needs no model, and who may all be cases."""
    [values], nothing = inputs.traits, np.empty((0, len(offspring.subjects.rows)))
    relatedness = Relatedness("within families", [], nothing, nothing, background, [])
    if offspring.case is None:
        return fit_trait(inputs, lambda _: relatedness)
    if inputs.options.rank_normal:
        raise ModelError(
            f"`rank_normal` is for a measurement, and all are cases of {values.name!r}. Leave it out."
        )
    # A constant trait has no fit. Any ready-made score gives the design, which is all that it needs.
    (options := copy(inputs.options)).family = ReadyMade.name
    any_score, ones = pd.Series(np.arange(len(values)) % 2.0, name=values.name), np.ones(len(values))
    trait = fit_trait(inputs._replace(traits=[any_score], options=options), lambda _: relatedness)
    null = replace(trait.null, family=Binomial(), response=ones, fitted=ones, case=offspring.case)
    text = f"All the offspring are cases, with {trait.name!r} at {offspring.case!r}."
    if trait.covariates.size:
        text += " Covariates cannot explain that, and serve only in tests of pairs."
    notes = [Note(text, "case"), *(note for note in trait.notes if note.code != "not-adjusted")]
    return replace(trait, null=null, notes=notes)


@dataclass(frozen=True, eq=False)
class WithinFamilies:
    """The offspring of an analysis, their own null model, and the calls of their records."""

    offspring: Offspring
    null: NullModel
    genotypes: MatchedGenotypes

    @classmethod
    def of(
        cls, offspring: Offspring, null: NullModel, study: Study, options: CohortOptions
    ) -> "WithinFamilies":
        return cls(offspring, null, MatchedGenotypes(study, offspring.matching, options.max_missing))

    def matched_null(self) -> MatchedNull:
        return MatchedNull.of(self.null, self.genotypes)

    @property
    def matching(self) -> Matching:
        return self.offspring.matching

    def records(self, exposures: Exposures, trait: Trait) -> tuple[Subjects, Exposures, Trait]:
        """A pseudo-sibling has all that its child has, but for the genotypes and the sign of the score."""
        owners = self.matching.owners
        return (
            self.offspring.subjects.take(owners),
            Exposures(exposures.factors, exposures.codes.take(owners, 1), exposures.values.take(owners, 1)),
            replace(
                trait,
                covariates=trait.covariates.take(owners).reset_index(drop=True),
                null=self.matched_null(),
                curves=dense(trait.curves)[..., owners],
                levels=[],
                budget=replace(
                    trait.budget, n_subjects=len(owners), each_thread=2 * trait.budget.each_thread
                ),
            ),
        )

    def panel(self, options: CohortOptions, extra_lanes: Sequence[np.ndarray], room: int) -> Panel:
        """A set that lacks a call borrows one for all its records, which then cancel."""
        matching, n_records = self.matching, len(self.matching.owners)
        records = Study(self.genotypes, self.genotypes.study.markers, pd.DataFrame(index=range(n_records)))
        (lenient := copy(options)).max_missing = 1.0
        sets = matching.sets[matching.owners]
        return build_panel(records, np.arange(n_records), 0 * sets, sets, lenient, extra_lanes, room)

    def pooling(self, contrasts: Sequence[np.ndarray], tables: Sequence[np.ndarray]) -> MatchedPooling:
        own = self.null
        return MatchedPooling(
            self.matching, own.response, offspring_scores(own), own.family.is_binary, contrasts, tables
        )

    def marker_columns(self, markers: np.ndarray) -> dict[str, np.ndarray]:
        """For the table of all markers. With case status, the transmission disequilibrium test."""
        matching, own = self.matching, self.null
        is_counted = own.response[matching.has_parents] > 0 if own.family.is_binary else slice(None)
        passed, kept = (counts[:, is_counted].sum(axis=1) for counts in self.genotypes.transmissions(markers))
        columns = {"n": (self.genotypes.read(markers)[:, matching.is_real] >= 0).sum(axis=1)}
        if matching.has_parents.any():
            columns["mendelian_errors"] = self.genotypes.n_errors[markers]
            columns |= {"transmitted": passed, "untransmitted": kept}
            if own.family.is_binary:
                columns["tdt"] = (passed - kept) ** 2 / np.maximum(passed + kept, 1)
        return columns

    def summary(self) -> Transmission:
        """Once the panel has been read."""
        matching = self.matching
        return Transmission(
            n_with_parents=len(np.unique(matching.individuals[matching.has_parents])),
            n_in_sibships=len(np.unique(matching.individuals[~matching.has_parents])),
            n_families=int(matching.families.max()) + 1,
            are_all_cases=self.offspring.case is not None,
            mendelian_errors=int(self.genotypes.n_errors.sum()),
            doubtful_offspring=self.offspring.n_doubtful,
        )

    def notes(self, panel: Panel) -> list[Note]:
        notes, errors = [], self.genotypes.n_errors
        if errors.any():
            worst = np.argsort(-errors, kind="stable")[: min(3, np.count_nonzero(errors))]
            where = listing(f"{panel.markers.names[marker]} ({errors[marker]:,})" for marker in worst)
            text = f"{counted(int(errors.sum()), 'Mendelian error')} set aside, most at {where}."
            notes.append(Note(text, "mendelian-errors"))
        if n_biased := int(self.genotypes.is_biased.sum()):
            text = f"At {counted(n_biased, 'imputed marker')}, errors would bias tests, so no call counts."
            notes.append(Note(text, "biased-dosages"))
        if share := panel.n_drawn / max(panel.usable.sum() * len(self.matching.owners), 1):
            text = f"A family adds nothing where a call is missing or wrong: {share:.1%} of comparisons."
            notes.append(Note(text, "uninformative-families"))
        return notes
