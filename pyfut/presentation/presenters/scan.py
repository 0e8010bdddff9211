"""A scan in words, tables and plots."""

from typing import ClassVar

import pandas as pd

from pyfut.errors import counted
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.display import Exhibit, group_table, variance_explained
from pyfut.presentation.plots import data
from pyfut.presentation.plots.data import NothingToPlot, PlotData
from pyfut.presentation.presenters.base import AnalysisPresenter, Answer
from pyfut.presentation.presenters.pairs import interaction_answer, interaction_sentences, pair_table
from pyfut.presentation.sentences import restriction_sentences
from pyfut.presentation.wording import ALPHA, is_significant, joined, number, p_text
from pyfut.results.records import Factor

MOST_PAIRS = 20
_EVIDENCE = (f"Interacting (p ≤ {ALPHA})", "On the additive scale only", "No evidence")


def pair_map(result: ScanFindings) -> PlotData:
    """A row for each factor of each pair: `x` is the pair's rank, and `y` follows the genome's order."""
    best = result.pairs[:MOST_PAIRS]
    if not best:
        raise NothingToPlot("The scan had no unlinked pair to test.")
    named = {name for pair in best for name in pair.factors}
    factors = sorted((factor for factor in result.pair_details if factor.name in named), key=_genome_order)
    ends = {one.name: {"y": y, "name": one.name, "place": _place(one)} for y, one in enumerate(factors)}
    rows = []
    for x, pair in enumerate(best):
        grade = [is_significant(pair.p_value), is_significant(pair.additive_p_value), True].index(True)
        line = {"x": x, "label": p_text(pair.p_value), "grade": grade, "series": _EVIDENCE[grade]}
        rows += [line | ends[name] for name in pair.factors]
    scale = "" if result.scale == "identity" else f", {result.scale} scale"
    return PlotData("pairs", pd.DataFrame(rows), f"Adjusted p-value{scale}")


def _genome_order(factor: Factor) -> tuple[bool, str, float]:
    chromosome = factor.chromosome or ""
    padded = chromosome.zfill(4) if chromosome.isdigit() else chromosome
    return factor.kind != "marker", padded, factor.base_pairs or factor.centimorgans or 0


def _place(factor: Factor) -> str:
    if not factor.chromosome:
        return ""
    position = f", {factor.centimorgans:.1f} cM" if factor.centimorgans else ""
    if factor.base_pairs:
        position = f", {factor.base_pairs / 1e6:.1f} Mb"
    return f"  (chr {factor.chromosome}{position})"


class ScanPresenter(AnalysisPresenter[ScanFindings]):
    title, options = "Scan", ScanOptions
    plots: ClassVar = {
        "pairs": pair_map,
        "groups": data.groups,
        "interaction": data.interaction,
        "null": data.null,
    }

    def interaction(self) -> Answer:
        result = self.result
        answer, grounds = interaction_answer(result, f", adjusted for {counted(result.n_pairs, 'pair')}")
        if result.gene_environment_p_value is not None:
            p_value = p_text(result.gene_environment_p_value)
            grounds += f" Among the gene-environment pairs alone, p = {p_value}."
        return answer, grounds

    def tables(self) -> list[Exhibit]:
        result = self.result
        markers = [
            {
                "Marker": test.marker,
                "Coding": test.coding,
                "Chi-square": number(test.statistic),
                "p": p_text(test.p_value),
            }
            for test in result.markers
        ]
        remark = "Linked markers can seem to interact when they only tag a third variant."
        return [
            pair_table("Best pairs for interaction", result.pairs, result.scale),
            pair_table(
                "Best pairs of linked markers", result.linked_pairs, result.scale, remark, summary_rows=0
            ),
            Exhibit(
                "Best single markers", markers, "p is adjusted for all markers and codings.", summary_rows=5
            ),
            group_table(result),
        ]

    def figures(self) -> list[tuple[str, str]]:
        result = self.result
        return [variance_explained(result), ("Best description", f"{result.model}: {joined(result.factors)}")]

    def null_sentence(self, regression: str) -> str:
        if self.result.environment:
            regression += ", with the environment's main effects"
        return super().null_sentence(regression)

    def search_sentences(self) -> list[str]:
        result = self.result
        sentences = [f"We scanned single markers and {counted(result.n_pairs, 'pair')} for association."]
        sentences += [*restriction_sentences(result.provenance["options"]), *interaction_sentences(result)]
        return sentences
