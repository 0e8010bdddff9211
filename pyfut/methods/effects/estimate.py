"""`effects`: the cells against a reference, the terms, and each factor within the others' levels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.execution.blas import serial_blas
from pyfut.methods.effects import request
from pyfut.methods.effects.additivity import MEASURES, excesses
from pyfut.methods.effects.coding import asks_for_lowest, own_columns, references_by_name
from pyfut.methods.effects.design import columns_within, indicators, term_columns, without_withheld
from pyfut.methods.effects.high_risk import NEITHER, risk_effect
from pyfut.methods.effects.options import EffectsOptions, FitEffectsOptions
from pyfut.methods.effects.regression import Estimates, Regressor, ratio
from pyfut.methods.effects.result import (
    DIFFERENCE,
    TOO_FEW,
    WITHHELD,
    Cell,
    EffectsFindings,
    Excess,
    FactorCoding,
    HighRisk,
    Term,
    Within,
    term_places,
    term_words,
)
from pyfut.methods.effects.table import Tabulation
from pyfut.methods.model import Model
from pyfut.methods.replication.replicate import check_trait
from pyfut.methods.run import Run
from pyfut.notices import Note
from pyfut.options.kinds import VALUES
from pyfut.results import groups
from pyfut.results.base import Analysis
from pyfut.results.pooling import FEWEST, Pooling
from pyfut.scoring.columns import dense
from pyfut.scoring.families.counts import Poisson

Place = tuple[int, ...]


@serial_blas()
def estimate_effects(asked: EffectsOptions, model: Model | None = None) -> EffectsFindings:
    if model is None or not isinstance(asked, FitEffectsOptions):
        table, is_selected = request.of_named(asked), False
    else:
        table, is_selected = request.of_model(model, asked), not asked.independent
    cohort = table.cohort()
    if model is not None and not model.outcomes:
        check_trait(model, cohort.null.case, cohort.null.levels)
    sizing = _Sizing.of(table, cohort)
    terms, additivity = sizing.terms(), list(sizing.additivity())
    largest = max(additivity, key=lambda found: found[0], default=(0, []))[1]
    run = Run("effects", cohort, table.options)
    findings = EffectsFindings(
        **_shared(run, sizing, asked, model),
        **terms,
        **dict.fromkeys(MEASURES) | {one.measure: one for one in largest},  # type: ignore[arg-type]
        measure=sizing.regressor.measure,
        selected=is_selected,
        codings=sizing.codings,
        cells=list(map(sizing.cell, np.ndindex(table.sizes.shape))),
        within=[one for at in range(len(table.names)) for one in sizing.within(at)],
        additivity=[one for _, some in additivity for one in some],
        high_risk=None if model is None else _high_risk(model, sizing, is_selected),
    )
    return run.published(findings)


@dataclass(frozen=True, eq=False)
class _Sizing:
    """`of_cells` has a coefficient for each cell, whose differences are the effects."""

    table: Tabulation
    cohort: Cohort
    regressor: Regressor
    cell_of: np.ndarray
    of_cells: Estimates

    @classmethod
    def of(cls, table: Tabulation, cohort: Cohort) -> "_Sizing":
        regressor, cell_of = (
            Regressor.of(cohort.null, table.options.engine),
            table.cell_of(cohort.subjects.rows),
        )
        if "sex" in cohort.trait.covariates and "sex" not in cohort.variables.covariates:
            regressor = _without_factors(regressor, table, cohort.subjects.rows)
        fit = regressor.fit(
            without_withheld(indicators(cell_of, table.sizes.size)[:, None], table.withheld.cells)
        )
        regressor = regressor.allowing_for_spread(fit)
        return cls(table, cohort, regressor, cell_of, regressor.estimates(fit))

    @property
    def as_ratio(self) -> bool:
        return self.regressor.measure != DIFFERENCE

    @cached_property
    def numbers(self) -> list[int]:
        return self.cohort.factors.named(self.table.names)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Of those analysed."""
        return np.bincount(self.cell_of, minlength=self.table.sizes.size).reshape(self.table.sizes.shape)

    def _trait_in(self, place: Place) -> np.ndarray:
        return self.regressor.response[self.cell_of == np.ravel_multi_index(place, self.sizes.shape)]

    def _is_withheld(self, place: Place) -> bool:
        return bool(self.table.withheld.cells.reshape(self.sizes.shape)[place])

    def _obstacle(self, place: Place) -> str | None:
        if not self.sizes[place]:
            return TOO_FEW if self.table.sizes[place] else "empty"
        if self._is_withheld(place):
            return TOO_FEW if self.sizes[place] < FEWEST else WITHHELD
        trait, ends = self._trait_in(place), self.regressor.family.ends(self.regressor.response)
        return next((f"only {kind}" for kind, end in ends.items() if (trait == end).all()), None)

    @cached_property
    def reference(self) -> Place:
        """By default each factor's first level or, if no cell can be compared with that, the largest cell."""
        given, places = self.table.options.reference, list(np.ndindex(self.sizes.shape))
        if named := references_by_name(given, self.table.names):
            schemes = zip(self.table.names, self.table.schemes, strict=True)
            return tuple(one.level_named(named[name]) if name in named else 0 for name, one in schemes)
        usable = [place for place in places if not self._obstacle(place)] or places
        largest = max(usable, key=lambda place: self.sizes[place])
        if not asks_for_lowest(given):
            return places[0] if places[0] in usable else largest
        return min(usable, key=lambda place: (self.of_cells.of(self._step(place, largest)) or (0,))[0])

    @cached_property
    def codings(self) -> list[FactorCoding]:
        return [
            scheme.against(level) for scheme, level in zip(self.table.schemes, self.reference, strict=True)
        ]

    def _step(self, place: Place, origin: Place) -> np.ndarray:
        """All 0, and so without an estimate, if either cell is withheld."""
        weights = np.zeros(self.sizes.shape)
        if not (self._is_withheld(place) or self._is_withheld(origin)):
            weights[place] += 1
            weights[origin] -= 1
        return weights.ravel()

    def _labels(self, place: Place) -> list[str]:
        return [coding.labels[level] for coding, level in zip(self.codings, place, strict=True)]

    def cell(self, place: Place) -> Cell:
        fields, trait = (
            self.of_cells.fields(self._step(place, self.reference), self.as_ratio),
            self._trait_in(place),
        )
        status = self._obstacle(place) or ("not estimable" if fields["estimate"] is None else None)
        if place == self.reference and not self._obstacle(place):
            status = "reference"
            fields |= dict.fromkeys(("estimate", "ci_low", "ci_high"), float(self.as_ratio))
        counts_events = self.regressor.family.is_binary or self.regressor.family.times is not None
        is_private = status in (TOO_FEW, WITHHELD)
        return Cell(
            levels=self._labels(place),
            size=len(trait) or int(self.table.sizes[place]),
            events=int(trait.sum()) if counts_events and not is_private else None,
            mean=float(trait.mean()) if len(trait) and not is_private else None,
            status=status,
            **fields,
        )

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        """Each factor's, after one of ones. Those of an imputed marker are expectations."""
        factors, columns = self.cohort.factors, []
        environment = self.cohort.variables.environment.iloc[self.cohort.subjects.rows]
        for number, coding in zip(self.numbers, self.codings, strict=True):
            columns.append(own := own_columns(coding, factors.codes([number])[0], environment))
            if factors.is_uncertain([number])[0]:
                [own[1:]] = factors.expected([number], np.array(coding.values).T)
        return columns

    def terms(self) -> dict[str, Any]:
        regressor, places = self.regressor, term_places(self.codings)
        columns = term_columns(self._columns, places)
        n_main = sum(len(coding.terms) for coding in self.codings)
        without, main = regressor.fit(columns[:0]), regressor.fit(columns[:n_main])
        whole = regressor.fit(columns) if n_main < len(places) else main
        estimates, terms = regressor.estimates(whole), []
        for place, weights in zip(places, np.eye(len(places)), strict=True):
            value, error = estimates.of(weights) or (None, None)
            terms.append(
                Term(
                    **term_words(self.codings, place),
                    **estimates.fields(weights, False),
                    std_error=error,
                    ratio=ratio(value) if self.as_ratio and value is not None else None,
                )
            )
        is_known = np.array([term.estimate is not None for term in terms])
        left_by_main, left = (regressor.left_over(fit, without) for fit in (main, whole))
        return {
            "terms": terms,
            "covariance": (estimates.covariance * np.outer(is_known, is_known)).tolist(),
            "p_value": regressor.p_value(without, whole),
            "interaction_p_value": None if whole is main else regressor.p_value(main, whole),
            "r_squared": max(1 - left, 0.0),
            "interaction_r_squared": None if whole is main else max(left_by_main - left, 0.0),
        }

    def within(self, at: int) -> Iterator[Within]:
        """The factor's own terms, fitted apart in each combination of the others' levels."""
        others, own = [coding for place, coding in enumerate(self.codings) if place != at], self.codings[at]
        if not others:
            return
        sizes, is_withheld = self.sizes.sum(axis=at), self.table.withheld.within[at]
        columns = without_withheld(
            columns_within(self._columns[at], at, self.cell_of, self.sizes.shape), is_withheld
        )
        estimates = self.regressor.estimates(self.regressor.fit(columns))
        weights = np.eye(len(columns)).reshape(*sizes.shape, len(own.terms) + 1, -1)
        for column, contrast in enumerate(own.contrasts, 1):
            for place in np.ndindex(sizes.shape):
                given = (
                    f"{one.factor} = {one.labels[level]}" for one, level in zip(others, place, strict=True)
                )
                yield Within(
                    factor=own.factor,
                    contrast=contrast,
                    given=" & ".join(given),
                    size=int(sizes[place]),
                    withheld=bool(is_withheld.reshape(sizes.shape)[place]),
                    **estimates.fields(weights[place][column], self.as_ratio),
                )

    def additivity(self) -> Iterator[tuple[int, list[Excess]]]:
        """For two factors, each cell that differs from the reference in both: its size and its measures."""
        if len(self.codings) != 2 or not self.as_ratio:
            return
        first, second = origin = self.reference
        for one, other in np.ndindex(self.sizes.shape):
            corners = [(one, other), (one, second), (first, other)]
            contrasts = np.array([self._step(corner, origin) for corner in corners])
            if found := excesses(self.of_cells, contrasts, self._labels(corners[0])):
                yield int(self.sizes[one, other]), found

    def notes(self) -> Iterator[Note]:
        regressor, family = self.regressor, self.cohort.null.family
        if self.table.options.reference is None and any(self.reference):
            yield Note("The first cell has no estimate, so the largest is the reference.", "reference")
        if regressor.family.name != family.name:
            text = (
                "The ratios are of overall means, from a negative binomial regression with a free dispersion."
            )
            yield Note(text, "overall-means")
        elif family.name == Poisson.name and regressor.has_dispersion and regressor.mixed is None:
            yield Note(
                "The counts are overdispersed, and the standard errors allow for that.", "overdispersed"
            )


def _without_factors(regressor: Regressor, table: Tabulation, rows: np.ndarray) -> Regressor:
    """Sex is adjusted for wherever a marker lies on X, but must keep its effect where it is a factor."""
    [base] = dense(regressor.base)
    is_kept = np.ones(len(base), bool)
    for codes in table.codes[:, rows]:
        _, examples, levels = np.unique(codes, return_index=True, return_inverse=True)
        is_kept[1:] &= (base[1:] != base[1:, examples[levels]]).any(axis=1)
    return replace(regressor, base=base[None, is_kept])


def _high_risk(model: Model, sizing: _Sizing, is_selected: bool) -> HighRisk | None:
    if model.groups[0].high_risk is None or sizing.table.names != model.factors:
        return None
    if is_selected:
        return getattr(model, "high_risk", None) if sizing.cohort.trait.name == model.trait else None
    codes, is_turned = (
        sizing.cohort.factors.codes(sizing.numbers),
        np.isin(model.factors, sizing.table.turned),
    )
    group_of = groups.classify(model.groups, np.where(is_turned[:, None], 2 - codes, codes))
    labels = np.array([*(group.high_risk for group in model.groups), NEITHER], int)[group_of]
    # Under a merging `coding`, the model's cells may cut a few subjects out of those shown.
    is_merged = any(len(set(coding.level_of)) < len(coding.level_of) for coding in sizing.codings)
    is_rounded = is_merged or bool(sizing.table.withheld.cells.any())
    return risk_effect(sizing.regressor, labels, held_out=False, is_rounded=is_rounded)


def _shared(run: Run, sizing: _Sizing, asked: EffectsOptions, model: Model | None) -> dict[str, Any]:
    """The fields of every analysis, without a search's groups or its options."""
    cohort, table = run.cohort, sizing.table
    pooling = Pooling(cohort.subjects.individuals, [])
    factors = list(map(cohort.factors.record, sizing.numbers))
    cells = groups.cells(cohort.null, pooling, factors, cohort.factors.codes(sizing.numbers))
    fields = run.fields(sizing.numbers, cells, pooling, None, list(sizing.notes()))
    options = {
        name: value for name, value in fields["provenance"]["options"].items() if name in asked.declared
    }
    options["covariates"] = [name for name in options["covariates"] if name != "the strata"]
    options |= {"fit": VALUES} if model else {}
    if asked.reference is not None:
        options["reference"] = [f"{one.factor}={one.labels[one.reference]}" for one in sizing.codings]
    if "environment" not in asked.given:
        del options["environment"]
    n_incomplete = fields["left_out"].incomplete_subjects - table.n_left_out
    return {name: value for name, value in fields.items() if name in Analysis.__dataclass_fields__} | {
        "covariates": [name for name in fields["covariates"] if name not in table.names],
        "permutations": 0,
        "null": None,
        "left_out": replace(fields["left_out"], incomplete_subjects=n_incomplete),
        "provenance": fields["provenance"] | {"options": options},
    }
