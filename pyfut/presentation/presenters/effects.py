"""Effects in words, tables and plots."""

from collections.abc import Sequence
from dataclasses import replace
from math import log
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pyfut.errors import counted
from pyfut.methods.effects.options import SavedFitEffectsOptions
from pyfut.methods.effects.result import (
    DIFFERENCE,
    WITHHELD,
    Cell,
    EffectsFindings,
    EffectSize,
    HighRisk,
    Term,
    Within,
)
from pyfut.presentation.display import Exhibit
from pyfut.presentation.plots.data import NothingToPlot, PlotData, round_numbers
from pyfut.presentation.presenters.base import AnalysisPresenter, Answer
from pyfut.presentation.sentences import note_with, outcome_sentences, random_terms, study_size
from pyfut.presentation.wording import is_significant, joined, number, p_text
from pyfut.results.records import Factor
from pyfut.scoring.families.catalogue import family_named

_EXCESSES = {"reri": "RERI", "attributable_share": "Attributable share", "synergy_index": "Synergy index"}
_MOST_ROWS = 81
CHOSEN = "the data that chose the model"


def interval_text(value: float | None, low: float | None, high: float | None, from_logs: bool = False) -> str:
    if value is None or low is None or high is None:
        return ""
    ends = np.exp(np.minimum([value, low, high], 700)) if from_logs else np.array([value, low, high])
    if 0 < 200 * ends[1] < ends[2]:
        return "{} ({} to {})".format(*(f"{end:.2g}" if end >= 1e9 else number(end, 2) for end in ends))
    # Enough decimals for the narrowest gap, and never the noise of more.
    gap = np.abs(ends[1:] - ends[0]).min()
    places = int(np.clip(1 - np.floor(np.log10(gap or 1)), 2 if gap < 10 else 0, 12))
    middle, first, last = (f"{end:z,.{places}f}" for end in ends)
    return f"{middle} ({first} to {last})" if gap else middle


def shown(one: EffectSize, from_logs: bool = False) -> str:
    return interval_text(one.estimate, one.ci_low, one.ci_high, from_logs)


def term_subject(measure: str, term: Term, order: int) -> str:
    """A product of factors compares the measures of one across the levels of another."""
    if order == 1:
        return f"The {measure} of {term.term}, {term.contrast},"
    plural = measure.replace("ratio", "ratios").replace(DIFFERENCE, "differences")
    return f"For {term.term}, the {DIFFERENCE if measure == DIFFERENCE else 'ratio'} of {plural}"


def risk_figure(effect: HighRisk | None) -> list[tuple[str, str]]:
    if effect is None or effect.estimate is None:
        return []
    size = number(effect.estimate) if effect.held_out else shown(effect)
    text = f"{effect.measure} {size}, of {effect.n_high:,} against {effect.n_low:,}"
    if effect.held_out:
        text += ", each labelled by the other folds; an interval needs an independent cohort"
    return [("High against low risk", text)]


class ForestRow(NamedTuple):
    """The estimate and its interval are on the link scale. `text` gives them as they are read."""

    words: Sequence[str]
    size: int
    text: str
    value: float | None
    low: float | None
    high: float | None


def forest(
    rows: list[ForestRow], headings: Sequence[str], measure: str, note: str = "", n_pooled: int = 0
) -> PlotData:
    """A table of `words` beside the intervals. The last `n_pooled` sum up the others."""
    table = pd.DataFrame([row[3:] for row in rows], columns=["value", "low", "high"], dtype=float)
    if table["value"].isna().all() or len(rows) > _MOST_ROWS:
        raise NothingToPlot(f"This plot needs from 1 to {_MOST_ROWS} estimates.")
    words = pd.DataFrame([*row.words, row.text] for row in rows).add_prefix("level_")
    table = table.join(words).assign(
        label=[f"{', '.join(row.words)}: {row.text}" for row in rows],
        sizes=[f"{row.size:,}" for row in rows],
        position=range(len(rows)),
        series="",
        pooled=np.arange(len(rows)) >= len(rows) - n_pooled,
    )
    columns = [Factor(name=name, kind="nominal", labels=[]) for name in (*headings, measure.capitalize())]
    data = PlotData(
        "groups", table, f"{measure.capitalize()} (95% interval)", "", columns, reference=0.0, note=note
    )
    return data if measure == DIFFERENCE else replace(data, layers={"ticks": _ratio_ticks(table)})


def _ratio_ticks(table: pd.DataFrame) -> pd.DataFrame:
    """Round ratios at their logarithms: the finest series of which at most seven fall on the axis."""
    low, high = min(table["low"].min(), 0), max(table["high"].max(), 0)
    if high - low < log(10):
        ratios = np.array(round_numbers(np.exp(low), np.exp(high)) if low < high else [1])
    else:
        decades = 10.0 ** np.arange(-300, 301)
        series = [np.outer(decades, [1, 2, 5]).ravel(), np.outer(decades, [1, 3]).ravel()]
        series += [decades[::step] for step in (1, 2, 5, 20, 100)]
        inside = (some[(np.log(some) >= low) & (np.log(some) <= high)] for some in series)
        ratios = next(some for some in inside if len(some) <= 7)
    return pd.DataFrame({"x": np.log(ratios), "label": [f"{one:g}" for one in ratios]})


def _row(result: EffectsFindings, words: Sequence[str], size: int, one: EffectSize, text: str) -> ForestRow:
    ends = [one.estimate, one.ci_low, one.ci_high]
    if result.measure != DIFFERENCE:
        ends = [None if end is None else log(max(end, 1e-300)) for end in ends]
    return ForestRow(words, size, text, *ends)


def _cell_text(cell: Cell) -> str:
    return cell.status or shown(cell)


def _within_text(one: Within) -> str:
    return WITHHELD if one.withheld else shown(one) or "not estimable"


def _caveat(result: EffectsFindings) -> str:
    return f"From {CHOSEN}" if result.selected else ""


def cell_effects(result: EffectsFindings) -> PlotData:
    rows = [
        _row(result, cell.levels, cell.size, cell, _cell_text(cell)) for cell in result.cells if cell.size
    ]
    return forest(rows, result.factors, result.measure, _caveat(result))


def effects_within(result: EffectsFindings) -> PlotData:
    rows = [
        _row(result, [f"{one.factor}, {one.contrast}", one.given], one.size, one, _within_text(one))
        for one in result.within
        if one.size
    ]
    return forest(rows, ["Effect of", "Within"], result.measure, _caveat(result))


class EffectsPresenter(AnalysisPresenter[EffectsFindings]):
    title, options = "Effects", SavedFitEffectsOptions
    plots: ClassVar = {"effects": cell_effects, "within": effects_within}

    def heading(self) -> str:
        return f"Effects of {joined(self.result.factors)} on {self.result.trait}"

    def _answer(self, p_value: float | None, subject: str, scale: str = "") -> Answer:
        if p_value is None:
            return "Not tested.", "The cells that have subjects do not allow it."
        grounds = (
            f"{subject}; the score test{scale} gives p = {p_text(p_value)}, not adjusted for any search."
        )
        if self.result.selected:
            return "Not judged.", f"{grounds} These are {CHOSEN}, which flatter it."
        return "Yes." if is_significant(p_value) else "No evidence.", grounds

    def _sized(self, term: Term, order: int) -> str:
        size = shown(term, self.result.measure != DIFFERENCE) or "not estimable"
        return f"{term_subject(self.result.measure, term, order)} is {size}"

    def association(self) -> Answer:
        first, *others = self.result.terms
        return self._answer(
            self.result.p_value, "All terms were tested together" if others else self._sized(first, 1)
        )

    def interaction(self) -> Answer:
        result = self.result
        if len(result.factors) == 1:
            return "Not tested.", "There is one factor."
        answer, grounds = self._answer(
            result.interaction_p_value,
            self._sized(result.terms[-1], 2)
            if len(result.terms) == 3
            else "The product terms were tested together",
            "" if result.measure == DIFFERENCE else " on the multiplicative scale",
        )
        if reri := result.reri:
            cell = " with ".join(map("{} = {}".format, result.factors, reri.levels))
            grounds += f" On the additive scale, the RERI of {cell} is {shown(reri)}."
        return answer, grounds

    def tables(self) -> list[Exhibit]:
        result, measure = self.result, f"{self.result.measure.capitalize()} (95%)"
        caveat = f" From {CHOSEN}." if result.selected else ""
        terms = [
            {
                "Term": term.term,
                "Contrast": term.contrast,
                "Estimate": number(term.estimate),
                "Standard error": number(term.std_error),
                measure: shown(term, result.measure != DIFFERENCE) or "not estimable",
                "p": p_text(term.p_value),
            }
            for term in result.terms
        ]
        within = [
            {
                "Factor": one.factor,
                "Contrast": one.contrast,
                "Group": one.given,
                "Size": f"{one.size:,}",
                measure: _within_text(one),
                "p": p_text(one.p_value),
            }
            for one in result.within
            if one.size
        ]
        on_terms = "A factor's own term is its effect where the others' terms are 0."
        return [
            Exhibit(
                f"Cells of {joined(result.factors)}",
                self._cells(measure),
                f"Observed calls only.{caveat}",
                27,
            ),
            Exhibit("Terms", terms, on_terms + caveat if len(result.factors) > 1 else caveat.strip()),
            Exhibit("Each factor within the others' levels", within, caveat.strip()),
            self._additivity(caveat),
        ]

    def _cells(self, measure: str) -> list[dict[str, str]]:
        is_binary, rows = family_named(self.result.family).is_binary, []
        for cell in self.result.cells:
            counts = ["", ""] if cell.events is None else [f"{cell.events:,}", f"{cell.size - cell.events:,}"]
            rows.append(
                {
                    "Levels": ", ".join(cell.levels),
                    "Size": f"{cell.size:,}",
                    "Cases" if is_binary else "Events": counts[0],
                    "Controls": counts[1] if is_binary else "",
                    "Mean": number(cell.mean, 4) if cell.events is None else "",
                    measure: _cell_text(cell),
                    "p": p_text(cell.p_value),
                }
            )
        return rows

    def _additivity(self, caveat: str) -> Exhibit:
        rows: dict[str, dict[str, str]] = {}
        for one in self.result.additivity:
            row = rows.setdefault(levels := ", ".join(one.levels), {"Levels": levels})
            row[_EXCESSES[one.measure]] = shown(one)
        note = "Without interaction the first two are 0, and the index 1."
        if self.result.measure == "odds ratio":
            note += " Odds ratios stand for risk ratios only if the outcome is rare."
        if any(cell.estimate is not None and cell.estimate < 1 for cell in self.result.cells):
            note += " Some ratios are below 1, so consider the cell of lowest risk as the reference."
        return Exhibit("Interaction on the additive scale", list(rows.values()), note + caveat)

    def figures(self) -> list[tuple[str, str]]:
        result, text = self.result, f"{self.result.r_squared:.2%}"
        if result.interaction_r_squared is not None:
            text += f", of which the interaction adds {result.interaction_r_squared:.2%}"
        text += f", in {CHOSEN}" if result.selected else ""
        return [("Variance explained", text), *risk_figure(result.high_risk)]

    def search_sentences(self) -> list[str]:
        result = self.result
        reference = [f"{one.factor} = {one.labels[one.reference]}" for one in result.codings]
        sentences = [f"The reference was {joined(reference)}, and intervals are Wald's."]
        if len(result.factors) > 1:
            sentences.append("The product terms were tested together by a score test.")
        if result.additivity:
            sentences.append(
                "The relative excess risk due to interaction (RERI) and the attributable share have "
                "intervals by the method of variance estimates recovery, and the synergy index by the "
                "delta method."
            )
        if result.selected:
            sentences.append("The factors were chosen in the same data, so the estimates are biased upwards.")
        return sentences

    def paragraph(self) -> str:
        result, family = self.result, family_named(self.result.family)
        regression = (
            "negative binomial" if note_with(result, "overall-means") else family.regression or "linear"
        )
        adjusted = result.covariates if result.is_adjusted else []
        sentences = [
            f"We estimated the effects of {joined(result.factors)} on {result.trait} by {regression} "
            f"regression{f', adjusted for {joined(adjusted)},' if adjusted else ''} in {study_size(result)} "
            "with observed genotypes and complete data.",
            *outcome_sentences(result),
        ]
        said = (
            "rank-normal",
            "too-few",
            "withheld-cells",
            "overall-means",
            "overdispersed",
            "strata-ignored",
        )
        sentences += filter(None, (note_with(result, code) for code in said))
        if terms := random_terms(result):
            sentences.append(
                f"Estimates and standard errors allowed for {joined(terms)} by generalised least squares, "
                "with the variances of the model without the factors."
            )
        elif result.ancestry_axes:
            sentences.append(f"We adjusted for {counted(result.ancestry_axes, 'axis')} of ancestry.")
        elif result.relatedness != "unrelated":
            sentences.append("Subjects were assumed to be unrelated.")
        return " ".join(
            [*sentences, *self.search_sentences(), f"The analysis used pyfut {result.provenance['pyfut']}."]
        )
