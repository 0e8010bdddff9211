"""Many traits in words, a table and a plot."""

from math import log10
from typing import Any, ClassVar

import pandas as pd

from pyfut.errors import counted
from pyfut.methods.traits.result import TraitsFindings
from pyfut.presentation.display import Exhibit
from pyfut.presentation.plots.data import NothingToPlot, PlotData
from pyfut.presentation.presenters.base import AnalysisPresenter, SummaryPresenter
from pyfut.presentation.sentences import note_with, tail_text
from pyfut.presentation.wording import ALPHA, first_few, is_significant, joined, p_text

MOST_TRAITS = 40
_FACTORS_NAMED = 3
# Each p-value of interaction, and the column that says whether it holds on every scale.
_VERDICTS = {
    "interaction_p_value": "interacting",
    "triple_p_value": "triples_interacting",
    "set_pair_p_value": "sets_interacting",
}
_FURTHER = {"Three-way?": "triple_p_value", "Sets interacting?": "set_pair_p_value"}


def best_first(result: TraitsFindings) -> list[int]:
    """The places of the results, by their evidence of association or interaction."""

    def evidence(row: dict[str, Any]) -> tuple[float, float]:
        return min(row[name] or 1 for name in ("p_value", *_VERDICTS)), row["tail_p_value"] or 1

    rows = result.summary_rows()
    return sorted(range(len(rows)), key=lambda at: evidence(rows[at]))


def evidence_by_trait(result: TraitsFindings) -> PlotData:
    tested = [row for row in result.summary_rows() if row["p_value"] is not None]
    if not tested:
        raise NothingToPlot("No trait has a p-value.")
    best = sorted(tested, key=lambda row: row["p_value"])[:MOST_TRAITS]
    values = [-log10(row["adjusted_p_value"]) for row in best]
    rows = pd.DataFrame(
        {"label": [row["trait"] for row in best], "value": values, "low": 0.0, "high": values}
    )
    name = f"-log10 p, adjusted for {counted(len(tested), 'trait')}"
    return PlotData("terms", rows, name, reference=-log10(ALPHA))


class TraitsPresenter(SummaryPresenter[TraitsFindings]):
    """`each` presents the results, in their order."""

    title = "Traits"
    plots: ClassVar = {"traits": evidence_by_trait}

    def __init__(self, result: TraitsFindings, each: list[AnalysisPresenter]) -> None:
        self.result, self.each, self._rows = result, each, result.summary_rows()

    def heading(self) -> str:
        return f"{self.each[0].title} of {counted(len(self.each), 'trait')}"

    def setting(self) -> str:
        results = self.result.results
        parts = [f"{_span([one.n_subjects for one in results])} subjects"]
        parts.append(f"{_span([one.n_markers for one in results])} markers")
        if environment := list(dict.fromkeys(name for one in results for name in one.environment)):
            parts.append(f"environment {joined(environment)}")
        if all(one.is_adjusted and one.covariates == results[0].covariates for one in results):
            parts.append(f"adjusted for {joined(results[0].covariates)}")
        if any(one.relatedness in ("unknown", "ignored") and not one.random_effects for one in results):
            parts.append("assumes unrelated subjects")
        return "; ".join(parts)

    def finding(self) -> list[tuple[str, str, str]]:
        association, interaction = self.each[0].finding()[:2]
        is_withheld = note_with(self.result.results[0], "withheld")
        untested = (
            association[1:] if is_withheld else ("Not tested.", "Ask for permutations to get p-values.")
        )
        return [
            (association[0], *(self._answer("p_value") or untested)),
            (interaction[0], *(self._answer("interaction_p_value") or interaction[1:])),
            *((question, *answer) for question, name in _FURTHER.items() if (answer := self._answer(name))),
        ]

    def _answer(self, name: str) -> tuple[str, str] | None:
        tested = [row for row in self._rows if row[name] is not None]
        if not tested:
            return None
        among = f"adjusted for {counted(len(tested), 'trait')}"
        found = [row for row in tested if is_significant(row[f"adjusted_{name}"])]
        if not found:
            best = min(tested, key=lambda row: row[name])
            grounds = f"The best is {best['trait']} (p = {p_text(best[f'adjusted_{name}'])}, {among})."
            return "No evidence.", grounds + (self._on_permutations(len(tested)) if name == "p_value" else "")
        grounds = f"For {_names(found)} (p ≤ {ALPHA}, {among})."
        on_a_scale = [row for row in found if name in _VERDICTS and row[_VERDICTS[name]] != "yes"]
        if on_a_scale:
            grounds += f" For {_names(on_a_scale)} that depends on the scale."
        return "Depends on the scale." if on_a_scale == found else "Yes.", grounds

    def _on_permutations(self, n_tested: int) -> str:
        counts = [one.permutations for one in self.result.results if one.p_value is not None]
        if not all(counts) or is_significant(n_tested / (max(counts) + 1)):
            return ""
        enough = round(n_tested / ALPHA)
        return f" So few permutations cannot give an adjusted {ALPHA}; that takes {enough:,} or more."

    def all_tables(self) -> list[Exhibit]:
        rows = (
            self._rows
            if len(self._rows) <= MOST_TRAITS
            else [self._rows[at] for at in best_first(self.result)]
        )
        note = "Each p allows for its trait's search, and the adjusted one for all traits too (Holm)."
        if not any(row["p_value"] or row["interaction_p_value"] for row in rows):
            note = ""
        elif any(row["tail_p_value"] for row in rows):
            note += " The estimate is from the permutations' fitted tail, and is not adjusted."
        tails = {one.trait: tail_text(one, "", "<") for one in self.result.results}
        return [Exhibit("Traits", [_cells(row, tails[row["trait"]]) for row in rows], note, MOST_TRAITS)]

    def all_figures(self) -> list[tuple[str, str]]:
        return [("Not analysed", f"{one.trait}: {one.reason}") for one in self.result.refused]

    def notes(self) -> list[str]:
        return self.result.shared_notes

    def paragraph(self) -> str:
        analysed = f"We analysed each of {counted(len(self.each), 'trait')} on its own complete subjects"
        return f"{analysed}, and adjusted the p-values for the number of traits by Holm's method."


def _span(counts: list[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))


def _names(rows: list[dict[str, Any]]) -> str:
    return joined(first_few([row["trait"] for row in rows], 12))


def _cells(row: dict[str, Any], estimate: str) -> dict[str, str]:
    is_scan = row["n_loci"] is not None
    # A replication confirms nothing, as its model was fixed before.
    is_confirming = row["confirmed_factors"] is not None
    named = ", ".join(first_few(row["confirmed_factors" if is_confirming else "factors"], _FACTORS_NAMED))
    return {
        "Trait name": row["trait"],
        "Size": f"{row['n_samples']:,}",
        "p": p_text(row["p_value"]),
        "Adjusted": p_text(row["adjusted_p_value"]),
        "Estimate": estimate,
        "Interaction p": p_text(row["interaction_p_value"]),
        "Adjusted ": p_text(row["adjusted_interaction_p_value"]),
        "Triple p": p_text(row["triple_p_value"]),
        "Sets p": p_text(row["set_pair_p_value"]),
        "Loci": f"{row['n_loci']:,}" if is_scan else "",
        "Pairs": f"{row['n_interacting_pairs']:,}" if is_scan else "",
        "Confirmed" if is_confirming else "Factors": "" if is_scan else named,
    }
