"""A scan in words, tables and plots."""

from dataclasses import replace
from typing import ClassVar

import pandas as pd

from pyfut.errors import counted
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.display import Exhibit, group_table, variance_explained
from pyfut.presentation.plots import data
from pyfut.presentation.plots.data import NothingToPlot, PlotData
from pyfut.presentation.presenters.base import AnalysisPresenter, Answer
from pyfut.presentation.presenters.beyond_pairs import (
    further_questions,
    further_sentences,
    further_tables,
    set_map,
)
from pyfut.presentation.presenters.pairs import interaction_answer, interaction_sentences, pair_table
from pyfut.presentation.sentences import restriction_sentences
from pyfut.presentation.wording import ALPHA, first_few, is_significant, joined, number, p_text
from pyfut.results.records import Factor

MOST_PAIRS = 20
_EVIDENCE = (f"Interacting (p ≤ {ALPHA})", "On the additive scale only", "No evidence")


def pair_map(result: ScanFindings) -> PlotData:
    """A row for each factor of each pair: `x` is the pair's rank, and `y` follows the genome's order."""
    best = result.pairs[:MOST_PAIRS]
    if not best:
        raise NothingToPlot("The scan had no unlinked pair to test.")
    if result.relatedness == "withheld":
        raise NothingToPlot("The pairs' p-values are withheld.")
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


def triple_map(result: ScanFindings) -> PlotData:
    if not result.triples:
        raise NothingToPlot("The scan has no unlinked triple. Ask for them with `orders=3`.")
    return pair_map(replace(result, pairs=list(result.triples)))


def null_of_pairs(result: ScanFindings) -> PlotData:
    return data.null(replace(result, p_value=result.pairwise_p_value or result.p_value))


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
        "null": null_of_pairs,
        "triples": triple_map,
        "sets": set_map,
    }

    def finding(self) -> list[tuple[str, str, str]]:
        return super().finding() + further_questions(self.result)

    def association(self) -> Answer:
        result = self.result
        interacts = is_significant(result.interaction_p_value) or is_significant(
            result.additive_interaction_p_value
        )
        interacts |= bool(result.found_triples or result.found_set_pairs)
        if result.p_value is None or is_significant(result.p_value) or not interacts:
            if result.pairwise_p_value is None:
                return super().association()
            alone = f"markers and pairs alone give {p_text(result.pairwise_p_value)}"
            alone += f" by {counted(result.permutations, 'permutation')}" if result.permutations else ""
            evidence = f"p = {p_text(result.p_value)}; {alone}"
            answer = "Yes." if is_significant(result.p_value) else "No evidence."
            return answer, self.grounds(joined(first_few(result.factors)), evidence)
        return "Through the interaction below.", (
            f"The wider search for any association falls short on its own (p = {p_text(result.p_value)})."
        )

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
        loci = [
            {
                "Locus": locus.marker,
                "Chromosome": locus.chromosome or "",
                "Position": f"{locus.base_pairs:,.0f}" if locus.base_pairs else "",
                "cM": f"{locus.centimorgans:.1f}" if locus.centimorgans else "",
                "Coding": locus.coding,
                "Effect": number(locus.effect),
                "SE": number(locus.std_error, 2),
                "p": p_text(locus.p_value),
                "q": p_text(locus.q_value),
            }
            for locus in result.loci
        ]
        on_loci = (
            "Each is given the stronger ones near it. p is adjusted for the search, and q is the "
            "false discovery rate."
        )
        return [
            Exhibit("Independent loci", loci, on_loci, summary_rows=10),
            pair_table("Best pairs for interaction", result.pairs, result.scale),
            pair_table(
                "Best pairs of linked markers", result.linked_pairs, result.scale, remark, summary_rows=0
            ),
            *further_tables(result),
            Exhibit(
                "Best single markers",
                markers,
                "p is adjusted for all markers and codings.",
                summary_rows=0 if result.loci else 5,
            ),
            group_table(result),
        ]

    def figures(self) -> list[tuple[str, str]]:
        result = self.result
        model = "pairs and loci" if len(result.factors) > 2 and result.model == "pair" else result.model
        return [
            variance_explained(result),
            (
                "Best description",
                f"{model}: {joined(first_few(result.factors))}",
            ),
        ]

    def null_sentence(self, regression: str) -> str:
        if self.result.environment:
            regression += ", with the environment's main effects"
        return super().null_sentence(regression)

    def search_sentences(self) -> list[str]:
        result = self.result
        adjustment = "with Bonferroni's adjustment"
        if result.terms:
            adjustment = (
                "given the independent loci, and adjusted for the effective number of tests in null scans"
            )
        sentences = [f"We scanned single markers and {counted(result.n_pairs, 'pair')} for association."]
        sentences += [
            *restriction_sentences(result.provenance["options"]),
            *interaction_sentences(result, adjustment),
            *further_sentences(result),
        ]
        return sentences
