"""Who is in which cell. Only observed calls count, and nobody whom the terms would give away."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyfut.cohort.background import Background
from pyfut.cohort.cohort import Cohort, adjust, with_markers
from pyfut.cohort.environment import Exposures, code_exposures
from pyfut.cohort.factors import Factors
from pyfut.cohort.levels import discrete_codes
from pyfut.cohort.offspring import choose_offspring
from pyfut.cohort.options import PermutationOptions
from pyfut.cohort.panel import Panel, build_panel
from pyfut.cohort.subjects import FEWEST_SUBJECTS, Subjects, choose_subjects
from pyfut.errors import InputError, LimitError, MatchError, OptionError, counted
from pyfut.methods.effects.coding import (
    Scheme,
    codings_of,
    counts_the_reference,
    own_columns,
    references_by_name,
)
from pyfut.methods.effects.options import FitEffectsOptions
from pyfut.methods.effects.privacy import Withheld, withheld_beside_terms
from pyfut.methods.replication.matching import Orientation
from pyfut.notices import Note
from pyfut.readers.options import Selection
from pyfut.results.pooling import FEWEST, subjects_in
from pyfut.results.records import Factor
from pyfut.scoring.design import is_categorical
from pyfut.scoring.null_model import SMALLEST_MEAN_STRATUM
from pyfut.study import Study, Variables

_MOST_CELLS = 256
# These speak of searches and permutations, or are said anew.
_BESIDE_THE_POINT = (
    *("selected-by-markers", "incomplete-subjects", "exposure-outliers", "strata", "clusters"),
    "clusters-as-strata",
)


class TableOptions(FitEffectsOptions, PermutationOptions, Selection):
    """What the steps that `effects` shares with the searches ask for."""

    remedies = {}  # noqa: RUF012


@dataclass(eq=False)
class Tabulation:
    """Narrows a study's variables to those who are analysed, and remembers how it did.

    Attributes:
        known: A fit's factors, whose alleles, levels and cut points are kept.
        prefers_families: Whether that fit was within families.
        sizes: Of each cell, with those who were then left out.
        codes: Each row's own level of each factor, as (factors, rows).
        turned: The markers whose other allele is counted here.
        n_left_out, withheld: For privacy, the records in no figure, and the figures that are not shown.
    """

    names: list[str]
    options: TableOptions
    known: Sequence[Factor] = ()
    orientation: Orientation | None = None
    grades: list[str] | None = None
    prefers_families: bool = False
    notes: list[Note] = field(default_factory=list)
    schemes: list[Scheme] = field(init=False)
    sizes: np.ndarray = field(init=False)
    codes: np.ndarray = field(init=False)
    turned: list[str] = field(default_factory=list)
    n_left_out: int = 0
    withheld: Withheld = field(init=False)

    def cohort(self) -> Cohort:
        known = [factor for factor in self.known if factor.kind != "marker"]
        adjusted = adjust(
            self.options, known_environment=known, known_levels=self.grades, narrowing=self._narrowed
        )
        places = [at for at, scheme in enumerate(self.schemes) if scheme.factor.kind != "marker"]
        codes = self.codes[places][:, adjusted.subjects.rows]
        exposures = Exposures([self.schemes[at].factor for at in places], codes, codes.astype(float))
        cohort = with_markers(replace(adjusted, exposures=exposures), self.options)
        notes = [note for note in cohort.notes if note.code not in _BESIDE_THE_POINT] + self.notes
        return replace(
            cohort, factors=replace(cohort.factors, panel=cohort.factors.panel.unscreened()), notes=notes
        )

    def cell_of(self, rows: np.ndarray) -> np.ndarray:
        levels = [scheme.level_of[own[rows]] for scheme, own in zip(self.schemes, self.codes, strict=True)]
        return np.ravel_multi_index(levels, [len(scheme.labels) for scheme in self.schemes])

    def _narrowed(self, variables: Variables) -> Variables:
        self._refuse_families(variables)
        study = variables.study
        calls: Any = study.genotypes.read(np.arange(study.n_markers)) if study.n_markers else []
        variables = replace(variables, environment=variables.environment.filter(self.names))
        for name in (name for name in self.names if name in variables.covariates):
            variables = replace(variables, covariates=variables.covariates.drop(columns=name))
            self.notes.append(Note(f"{name!r} is a factor here, and so no covariate.", "covariate-dropped"))
        for name, own in zip(study.markers.names, calls, strict=True):
            variables = _only(variables, str(name), own >= 0)
        subjects = choose_subjects(variables, Background(variables.background()), self.options, 0, 1)
        self.notes += [note for note in subjects.notes if note.code == "incomplete-subjects"]
        if self.orientation and study.n_markers:
            study, on_alleles = self.orientation.applied(self.known, study, subjects.rows)
            variables, self.notes = replace(variables, study=study), self.notes + on_alleles
        variables = replace(variables, study=self._by_effect_alleles(study, subjects))
        self._code(variables, subjects)
        variables = self._with_strata(variables, subjects)
        is_kept = np.zeros(study.n_samples, bool)
        is_kept[subjects.rows] = self._impersonal(variables, subjects)
        return _only(variables, "(a cell of three)", is_kept)

    def _refuse_families(self, variables: Variables) -> None:
        """Wherever a search would compare within them."""
        background = Background(variables.background())
        if choose_offspring(variables, background, self.options, 0, 1, self.prefers_families):
            raise OptionError(
                "These data call for comparisons within families, which `effects` cannot make. The loci and "
                "pairs of a `scan` have such effects. `transmission=False` compares everyone who has a trait "
                "value, so that parents can serve as controls and ancestry can confound."
            )

    def _panel(self, study: Study, subjects: Subjects) -> Panel:
        rows = subjects.rows
        return build_panel(study, rows, np.zeros_like(rows), subjects.individuals, self.options).unscreened()

    def _by_effect_alleles(self, study: Study, subjects: Subjects) -> Study:
        """A fit's frequencies decide for every cohort."""
        markers, panel, known = (
            study.markers,
            self._panel(study, subjects),
            {one.name: one for one in self.known},
        )
        given = references_by_name(self.options.reference, self.names)
        records = (known.get(name) or panel.factor(at) for at, name in enumerate(markers.names))
        turned = np.array([counts_the_reference(one, given.get(one.name)) for one in records], bool)
        if not turned.any():
            return study
        self.turned = markers.names[turned].tolist()
        one, other = np.where(turned, [markers.other, markers.counted], [markers.counted, markers.other])
        genotypes = study.genotypes.load(np.arange(len(markers))).flipped(turned)
        return replace(study, genotypes=genotypes, markers=replace(markers, counted=one, other=other))

    def _code(self, variables: Variables, subjects: Subjects) -> None:
        rows, environment = subjects.rows, variables.environment
        columns = {str(name): column.iloc[rows] for name, column in environment.items()}
        known = [factor for factor in self.known if factor.kind != "marker"]
        exposures = code_exposures(columns, len(rows), self.options.bins, known)[0]
        factors = Factors(self._panel(variables.study, subjects), exposures)
        number_of = {factors.name(number): number for number in range(len(factors))}
        for name in (name for name in self.names if name not in number_of):
            if name in environment:
                raise _constant(name)
            raise MatchError(f"`factors` names {name!r}, which is neither a marker nor in `environment`.")
        numbers = [number_of[name] for name in self.names]
        records = list(map(factors.record, numbers))
        self.codes = np.full((len(numbers), variables.study.n_samples), -1, np.int16)
        self.codes[:, rows] = factors.codes(numbers)
        self.schemes = [
            Scheme(
                factor,
                coding,
                factor.name in environment and not is_categorical(environment[factor.name]),
                np.bincount(own[rows], minlength=len(factor.labels)) > 0,
            )
            for factor, coding, own in zip(
                records, codings_of(self.options.coding, records), self.codes, strict=True
            )
        ]
        shape = [len(scheme.labels) for scheme in self.schemes]
        if 1 in shape:
            raise _constant(self.names[shape.index(1)])
        if prod(shape) > _MOST_CELLS:
            raise LimitError(
                f"The `factors` make {prod(shape):,} cells, and the limit is {_MOST_CELLS}. Name fewer, "
                "merge their levels, or choose a coarser `coding`."
            )
        self.sizes = np.bincount(self.cell_of(rows), minlength=prod(shape)).reshape(shape)

    def _with_strata(self, variables: Variables, subjects: Subjects) -> Variables:
        """A search shuffles within the strata, and a regression does the same by adjusting for them.

        Times have a baseline for each already.
        """
        if (n_strata := int(subjects.strata.max()) + 1) == 1 or variables.event is not None:
            return variables
        if n_strata * SMALLEST_MEAN_STRATUM > len(subjects.rows):
            text = f"The {n_strata:,} strata are too small to adjust for, and were ignored."
            self.notes.append(Note(text, "strata-ignored"))
            return variables
        strata = np.full(variables.study.n_samples, -1)
        strata[subjects.rows] = subjects.strata
        levels = pd.Categorical.from_codes(strata, pd.RangeIndex(1, n_strata + 1))
        return replace(variables, covariates=variables.covariates.assign(**{"the strata": levels}))

    def _impersonal(self, variables: Variables, subjects: Subjects) -> np.ndarray:
        """Who is analysed. Those of a small cell are, if withholding some other figures protects them."""
        rows, self.withheld = subjects.rows, Withheld.nothing(self.sizes.shape)
        if self.options.show_small_cells:
            return np.ones(len(rows), bool)
        is_kept = self._in_common_levels(variables, subjects)
        cell_of = (self.cell_of(rows) + 1) * is_kept
        in_large_cell = is_kept & (subjects_in(cell_of, subjects.individuals)[cell_of] >= FEWEST)
        if in_large_cell.sum() < FEWEST_SUBJECTS or np.ptp(cell_of[in_large_cell]) == 0:
            raise InputError(
                f"Fewer than two cells of the `factors` have {FEWEST} subjects. Name fewer factors, or "
                "choose a coarser `coding`."
            )
        if (is_kept != in_large_cell).any():
            if withheld := self._withheld(variables, rows[is_kept], subjects.individuals[is_kept]):
                self.withheld = withheld
                text = (
                    "The terms count a cell of one or two subjects, so the cells and the effects within "
                    "levels that would give their trait away are withheld."
                )
                self.notes.append(Note(text, "withheld-cells"))
            else:
                is_kept = in_large_cell
        self.n_left_out = int((~is_kept).sum())
        if self.n_left_out:
            unit = "record" if variables.study.has_repeats else "subject"
            text = (
                f"We left out {counted(self.n_left_out, unit)} in a cell or a covariate's level of one or "
                "two, since the figures would give their trait away."
            )
            self.notes.append(Note(text, "too-few"))
        if self.n_left_out or self.withheld.cells.any():
            self.notes.append(
                Note(
                    "A coarser `coding` may avoid small cells, and `show_small_cells` shows them.",
                    "small-cells",
                )
            )
        return is_kept

    def _in_common_levels(self, variables: Variables, subjects: Subjects) -> np.ndarray:
        """Observed and adjusted means would give away a covariate's level of one or two, unless many are."""
        is_common = np.ones(len(subjects.rows), bool)
        for codes in discrete_codes(variables.covariates.iloc[subjects.rows]):
            if (is_small := subjects_in(codes, subjects.individuals) < FEWEST).sum() < self.sizes.size:
                is_common &= ~is_small[codes]
        return is_common

    def _withheld(self, variables: Variables, rows: np.ndarray, individuals: np.ndarray) -> Withheld | None:
        """The columns span the same whatever the reference."""
        own = [
            own_columns(scheme.against(0), codes[rows], variables.environment.iloc[rows])
            for scheme, codes in zip(self.schemes, self.codes, strict=True)
        ]
        centred = [np.vstack([one[:1], one[1:] - one[1:].mean(axis=1, keepdims=True)]) for one in own]
        return withheld_beside_terms(centred, self.cell_of(rows), self.sizes.shape, individuals)


def _only(variables: Variables, name: str, is_kept: np.ndarray) -> Variables:
    """The others lack a label of this name, and so count as incomplete."""
    return replace(variables, labels=variables.labels.assign(**{name: np.where(is_kept, 0, np.nan)}))


def _constant(name: str) -> InputError:
    return InputError(
        f"{name!r} has one level among the subjects analysed, in this `coding`, so it has no effect."
    )
