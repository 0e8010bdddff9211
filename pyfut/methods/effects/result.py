"""What `effects` estimated."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import pandas as pd

from pyfut.results.base import Analysis, frame
from pyfut.results.records import Record

DIFFERENCE = "difference"
TOO_FEW, WITHHELD = "too few", "withheld"


@dataclass(frozen=True, kw_only=True)
class EffectSize(Record):
    """With its 95% interval. All is None where the data give no finite value."""

    estimate: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "estimate", (self.estimate is None) == (self.ci_low is None) == (self.ci_high is None)


@dataclass(frozen=True, kw_only=True)
class Cell(EffectSize):
    """Subjects with one level of each factor. Its `estimate` is in the result's `measure`.

    Attributes:
        events: Cases, or events of a survival trait. `mean` is that of the trait.
        status: "reference"; or why there is no estimate: "empty", "only cases" and the like. For privacy,
            "too few" is a cell of one or two, and "withheld" one that would give those away.
    """

    levels: list[str]
    size: int
    events: int | None
    mean: float | None
    status: str | None


@dataclass(frozen=True, kw_only=True)
class Term(EffectSize):
    """A coefficient, on the link scale. `ratio` is its exponential, unless it is a difference."""

    term: str
    contrast: str
    std_error: float | None
    ratio: float | None


@dataclass(frozen=True, kw_only=True)
class Within(EffectSize):
    """One factor's effect, in the result's `measure`, where the others have the levels that are `given`."""

    factor: str
    contrast: str
    given: str
    size: int
    withheld: bool


@dataclass(frozen=True, kw_only=True)
class Excess(EffectSize):
    """How far a cell's ratio exceeds the sum of two factors' own: "reri", "attributable_share" or
    "synergy_index". The `std_error` is the delta method's, and that of the index's logarithm.
    """

    measure: str
    levels: list[str]
    std_error: float | None


@dataclass(frozen=True, kw_only=True)
class HighRisk(EffectSize):
    """GMDR's high-risk subjects against its low-risk ones.

    Attributes:
        held_out: Whether each was labelled by the winner of the other folds, or else by the fixed model.
            Folds that share their training subjects are not independent, so such an estimate stands alone.
    """

    measure: str
    n_high: int
    n_low: int
    held_out: bool

    def agreements(self) -> Iterator[tuple[str, bool]]:
        if not self.held_out:
            yield from super().agreements()


@dataclass(frozen=True, kw_only=True)
class FactorCoding(Record):
    """How a factor enters the cells and the terms.

    Attributes:
        labels: Its levels in the cells. `level_of` gives the place in them of each of the factor's own.
        terms, contrasts: The name of each of its columns, and what that compares.
        values: The columns' values at each of the factor's own levels; none if it enters as measured.
    """

    factor: str
    labels: list[str]
    level_of: list[int]
    reference: int
    terms: list[str]
    contrasts: list[str]
    values: list[list[float]]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "reference", 0 <= self.reference < len(self.labels)
        yield "terms", {len(self.contrasts), *map(len, self.values)} == {len(self.terms)}
        yield "values", len(self.values) in (0, len(self.level_of))


def term_places(codings: list[FactorCoding]) -> list[tuple[int, ...]]:
    """For each term, each factor's column counted from 1, or 0 without it. The order is that of R's a * b."""
    places = product(*(range(len(coding.terms) + 1) for coding in codings))
    return sorted(places, key=lambda at: (sum(map(bool, at)), [*map(bool, at[::-1])], at[::-1]))[1:]


def term_words(codings: list[FactorCoding], place: tuple[int, ...]) -> dict[str, Any]:
    held = [(coding, at - 1) for coding, at in zip(codings, place, strict=True) if at]
    return {
        "term": ":".join(coding.terms[at] for coding, at in held),
        "contrast": "; ".join(coding.contrasts[at] for coding, at in held),
    }


def _rows(records: list, first: list[str]) -> pd.DataFrame:
    """The estimates come after what they are of."""
    table = frame(records)
    return table[[name for name in dict.fromkeys([*first, *table]) if name in table]]


@dataclass(frozen=True, kw_only=True, repr=False)
class EffectsFindings(Analysis):
    """Some factors' effects. `p_value` tests all `terms` and `interaction_p_value` the products, unadjusted.

    Attributes:
        measure: "odds ratio", "hazard ratio", "rate ratio", "ratio of means" or "difference".
        selected: Whether a search of these data may have chosen the factors, which flatters every figure.
        covariance: Of the `terms`; 0 for one without an estimate.
        reri, attributable_share, synergy_index: Those among `additivity` of the largest cell.
        r_squared: The share that the `terms` explain of the variance that the covariates leave.
        interaction_r_squared: The part of it that the products add.
    """

    measure: str
    selected: bool
    codings: list[FactorCoding]
    cells: list[Cell]
    terms: list[Term]
    covariance: list[list[float]]
    within: list[Within]
    interaction_p_value: float | None
    reri: Excess | None
    attributable_share: Excess | None
    synergy_index: Excess | None
    additivity: list[Excess]
    r_squared: float
    interaction_r_squared: float | None
    high_risk: HighRisk | None

    def cell_table(self) -> pd.DataFrame:
        levels = pd.DataFrame([cell.levels for cell in self.cells], columns=self.factors)
        figures = _rows(self.cells, ["size", "events", "mean"]).drop(columns="levels")
        return pd.concat([levels, figures], axis="columns")

    table_makers: ClassVar = {
        "cells": cell_table,
        "terms": lambda fit: _rows(fit.terms, ["term", "contrast", "estimate", "std_error"]),
        "within": lambda fit: _rows(fit.within, ["factor", "contrast", "given", "size"]),
        "additivity": lambda fit: _rows(fit.additivity, ["levels", "measure", "estimate", "std_error"]),
    }

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        yield "codings", [coding.factor for coding in self.codings] == self.factors
        sizes = [len(factor.labels) for factor in self.factor_details]
        yield "codings", [len(coding.level_of) for coding in self.codings] == sizes
        yield "cells", {len(cell.levels) for cell in self.cells} == {len(self.factors)}
        sizes = [len(self.terms), len(self.covariance), *map(len, self.covariance)]
        yield "terms", set(sizes) == {len(term_places(self.codings))}
