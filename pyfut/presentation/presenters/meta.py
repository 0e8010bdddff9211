"""A meta-analysis in words, tables and a forest plot."""

from typing import ClassVar

from pyfut.errors import MatchError, listing
from pyfut.methods.effects.result import DIFFERENCE
from pyfut.methods.meta.options import MetaOptions
from pyfut.methods.meta.result import MetaFindings, PooledTerm, StudyEstimate
from pyfut.presentation.display import Exhibit, factor_table
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.presenters.base import SummaryPresenter
from pyfut.presentation.presenters.effects import CHOSEN, ForestRow, forest, interval_text, term_subject
from pyfut.presentation.wording import is_significant, joined, number, p_text
from pyfut.results.groups import Z_95

_ESTIMATORS = {"reml": "restricted maximum likelihood", "dl": "DerSimonian and Laird's method"}
Ends = tuple[float | None, float | None, float | None]


def _of_study(one: StudyEstimate) -> Ends:
    if one.estimate is None or one.std_error is None:
        return None, None, None
    return one.estimate, one.estimate - Z_95 * one.std_error, one.estimate + Z_95 * one.std_error


def _of_pool(term: PooledTerm, prefix: str = "") -> Ends:
    return term[f"{prefix}estimate"], term[f"{prefix}ci_low"], term[f"{prefix}ci_high"]


def _text(result: MetaFindings, ends: Ends) -> str:
    return interval_text(*ends, result.measure != DIFFERENCE) or "not estimable"


def _term(result: MetaFindings, name: str | None = None) -> PooledTerm:
    terms = {term.term: term for term in result.terms}
    if name is not None and name not in terms:
        raise MatchError(f"`term` must be one of {listing(terms, 12)}, not {name!r}.")
    return terms[name or result.leading]


def _heterogeneity(term: PooledTerm) -> str:
    return (
        ""
        if term.i_squared is None
        else f"I² = {term.i_squared:.0%}, p = {p_text(term.heterogeneity_p_value)}"
    )


def forest_plot(result: MetaFindings, term: str | None = None) -> PlotData:
    pooled = _term(result, term)
    lines = [
        (
            f"{one.study}*" if one.study in result.selected else one.study,
            f"{one.weight:.0%}",
            one.n_samples,
            _of_study(one),
        )
        for one in pooled.studies
    ]
    size = sum(one.n_samples for one in pooled.studies if one.estimate is not None)
    lines += [("Fixed effect", "pooled", size, _of_pool(pooled))]
    lines += [("Random effects", "pooled", size, _of_pool(pooled, "random_"))]
    rows = [ForestRow([name, weight], n, _text(result, ends), *ends) for name, weight, n, ends in lines]
    notes = [
        f"{pooled.term}, {pooled.contrast}",
        _heterogeneity(pooled),
        f"* From {CHOSEN}" if result.selected else "",
    ]
    return forest(rows, ["Study", "Weight"], result.measure, ".\n".join(filter(None, notes)), n_pooled=2)


class MetaPresenter(SummaryPresenter[MetaFindings]):
    title, options, inputs = "Meta-analysis", MetaOptions, ()
    plots: ClassVar = {"forest": forest_plot}

    def heading(self) -> str:
        return f"Meta-analysis of {joined(self.result.factors)} on {self.result.trait}"

    def setting(self) -> str:
        return f"{len(self.result.studies):,} studies; {self.result.n_samples:,} subjects"

    def finding(self) -> list[tuple[str, str, str]]:
        result, term = self.result, _term(self.result)
        fixed, random = is_significant(term.p_value), is_significant(term.random_p_value)
        answer = (
            "Yes." if fixed and random else "Under one model only." if fixed or random else "No evidence."
        )
        grounds = (
            f"{term_subject(result.measure, term, term.order)} is {_text(result, _of_pool(term))} as a "
            f"fixed effect, p = {p_text(term.p_value)}; and {_text(result, _of_pool(term, 'random_'))} with "
            f"random effects, p = {p_text(term.random_p_value)}. Neither is adjusted for any search."
        )
        if result.selected:
            answer = "Not judged."
            grounds += f" It is flattered by {joined(result.selected)}, from {CHOSEN}."
        differs = "Yes." if is_significant(term.heterogeneity_p_value) else "No evidence."
        spread = (differs, f"{_heterogeneity(term)}, by Cochran's Q in {term.n_studies:,} studies.")
        return [
            ("Interacting?" if term.order > 1 else "Associated?", answer, grounds),
            (
                "Heterogeneous?",
                *(spread if term.n_studies > 1 else ("Not tested.", "One study has an estimate.")),
            ),
        ]

    def all_tables(self) -> list[Exhibit]:
        result = self.result
        terms = [
            {
                "Term": term.term,
                "Studies": str(term.n_studies),
                "Fixed (95%)": _text(result, _of_pool(term)),
                "p": p_text(term.p_value),
                "Random (95%)": _text(result, _of_pool(term, "random_")),
                "p ": p_text(term.random_p_value),
                "I²": "" if term.i_squared is None else f"{term.i_squared:.0%}",
                "Q's p": p_text(term.heterogeneity_p_value),
            }
            for term in result.terms
        ]
        contrasts = "; ".join(f"{term.term}, {term.contrast}" for term in result.terms if term.order == 1)
        note = (
            f"Each is the {result.measure}: {contrasts}." if contrasts else f"Each is the {result.measure}."
        )
        tables = [Exhibit("Pooled terms", terms, note)]
        tables += [self._studies(term) for term in result.terms if term.n_studies]
        return [*tables, factor_table(result.factor_details)]

    def _studies(self, term: PooledTerm) -> Exhibit:
        rows = [
            {
                "Study": one.study,
                "Size": f"{one.n_samples:,}",
                "Estimate": number(one.estimate),
                "Standard error": number(one.std_error),
                f"{self.result.measure.capitalize()} (95%)": _text(self.result, _of_study(one)),
                "Fixed weight": f"{one.weight:.1%}",
                "Random weight": f"{one.random_weight:.1%}",
            }
            for one in term.studies
        ]
        return Exhibit(
            f"{term.term} by study", rows, summary_rows=20 if term.term == self.result.leading else 0
        )

    def all_figures(self) -> list[tuple[str, str]]:
        tau_squared = _term(self.result).tau_squared
        return [] if tau_squared is None else [("Variance between studies", number(tau_squared))]

    def notes(self) -> list[str]:
        return self.result.notes

    def paragraph(self) -> str:
        result = self.result
        caveat = (
            "Some also chose the factors, which biases the estimates upwards. " if result.selected else ""
        )
        return (
            f"We pooled the coefficients of {joined(result.factors)} from {len(result.studies):,} studies "
            "by inverse variance, with alleles and reference levels matched to the first. We fitted a fixed "
            "effect, and random effects whose variance was estimated by "
            f"{_ESTIMATORS[result.provenance['options']['between']]}. Heterogeneity was tested by Cochran's "
            "Q. The studies were assumed to share no subjects. "
            f"{caveat}The analysis used pyfut {result.provenance['pyfut']}."
        )
