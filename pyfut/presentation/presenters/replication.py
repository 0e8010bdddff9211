"""A replication in words, tables and plots."""

from typing import ClassVar

from pyfut.errors import counted
from pyfut.methods.replication.options import ReplicateOptions
from pyfut.methods.replication.result import ReplicationFindings
from pyfut.presentation.display import Exhibit, group_table, variance_explained
from pyfut.presentation.plots import data
from pyfut.presentation.plots.data import PlotData, groups_of_cohorts, interaction_in_cohorts
from pyfut.presentation.plots.facets import Recorded
from pyfut.presentation.presenters.base import AnalysisPresenter, Answer
from pyfut.presentation.presenters.beyond_pairs import further_questions, further_sentences, further_tables
from pyfut.presentation.presenters.pairs import (
    interaction_answer,
    interaction_sentences,
    pair_table,
    shown_pair,
    with_its_test,
)
from pyfut.presentation.sentences import call_sentences, note_with, significance_sentences, study_size
from pyfut.presentation.wording import is_significant, joined, number


def _cohorts(result: ReplicationFindings) -> dict[str, Recorded]:
    """A comparison within families and one between subjects have no axis in common."""
    if bool(result.discovery and result.discovery.within_families) != bool(result.transmission):
        return {"": Recorded.of(result)}
    earlier = Recorded(result.discovery_groups, result.discovery_pair_cells, result.discovery)
    return {"Discovery": earlier, "Replication": Recorded.of(result)}


def replicated_groups(result: ReplicationFindings, scale: str | None = None) -> PlotData:
    return groups_of_cohorts(result, _cohorts(result), scale)


def replicated_interaction(
    result: ReplicationFindings, scale: str | None = None, factors: list[str] | None = None
) -> PlotData:
    shown = interaction_in_cohorts(result, _cohorts(result), scale, shown_pair(result, factors))
    return with_its_test(shown, result)


class ReplicationPresenter(AnalysisPresenter[ReplicationFindings]):
    title, options, inputs = "Replication", ReplicateOptions, ("fit.json",)
    plots: ClassVar = {
        "groups": replicated_groups,
        "interaction": replicated_interaction,
        "cells": data.cells,
        "survival": data.survival,
        "null": data.null,
    }
    question, without_permutations = "Replicated?", "normal approximation"

    def __init__(self, result: ReplicationFindings, discovery: type[AnalysisPresenter]) -> None:
        self.result, self._discovery = result, discovery

    def heading(self) -> str:
        return f"Replication for {self.result.trait} ({self._discovery.title} model)"

    def finding(self) -> list[tuple[str, str, str]]:
        return super().finding() + further_questions(self.result)

    def association(self) -> Answer:
        return super().association() if self.result.factors else ("No evidence.", "The model is empty.")

    def grounds(self, names: str, evidence: str) -> str:
        verb = "predicts" if is_significant(self.result.p_value) else "does not clearly predict"
        grounds = (
            f"The fixed model of {names} {verb} {self.result.trait} in this cohort (one-sided {evidence})."
        )
        if is_significant(self.result.p_value) and len(self.result.factors) > 1:
            grounds += " One factor alone can give that."
        return grounds

    def interaction(self) -> Answer:
        return interaction_answer(self.result)

    def leading_plots(self) -> list[str]:
        return ["interaction" if self.result.interacting in ("yes", "scale-dependent") else "groups"]

    def tables(self) -> list[Exhibit]:
        result = self.result
        return [
            pair_table("Interaction tests", result.pairs, result.scale),
            *further_tables(result),
            group_table(result, result.discovery_groups),
        ]

    def figures(self) -> list[tuple[str, str]]:
        result, rows = self.result, [variance_explained(self.result, "")]
        statistics = {"U": result.u, "z": result.z, "Balanced accuracy": result.accuracy}
        rows += [(name, number(value)) for name, value in statistics.items() if value is not None]
        if result.unclassified:
            rows.append(("Unclassified", f"{counted(result.unclassified, 'subject')}, in groups new here"))
        return rows

    def cohort_sentence(self) -> str:
        subjects = study_size(self.result)
        return f"We tested the fixed model of {joined(self.result.factors)} in a second cohort of {subjects}."

    def search_sentences(self) -> list[str]:
        on_pairs = interaction_sentences(self.result, "with Bonferroni's adjustment")
        if cause := note_with(self.result, "fixed-contrasts"):
            on_pairs.append(cause)
        elif on_pairs and len(self.result.factors) > 2:
            on_pairs.append("The adjustment also covered a test of the whole model beyond its main effects.")
        on_pairs += further_sentences(self.result)
        return [f"The one-sided test of association used {self._discovery.fixed_statistic}.", *on_pairs]

    def missing_call_sentences(self) -> list[str]:
        return call_sentences(self.result, "the test of association")

    def significance_sentences(self) -> list[str]:
        return significance_sentences(self.result, "is from the normal distribution", "")
