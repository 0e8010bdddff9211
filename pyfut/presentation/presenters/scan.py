"""A scan in words, tables and plots."""

from dataclasses import replace
from typing import ClassVar

from pyfut.errors import counted
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.display import Exhibit, group_table, variance_explained
from pyfut.presentation.plots import data, pair_data, profile_data
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.presenters.base import AnalysisPresenter, Answer
from pyfut.presentation.presenters.beyond_pairs import (
    further_questions,
    further_sentences,
    further_tables,
    set_map,
    triple_map,
)
from pyfut.presentation.presenters.pairs import (
    interaction_answer,
    interaction_sentences,
    is_found,
    pair_table,
    score_tests,
    shown_pair,
    with_its_test,
)
from pyfut.presentation.sentences import call_sentences, note_with, restriction_sentences
from pyfut.presentation.wording import first_few, is_significant, joined, number, p_text


def pair_effects(
    result: ScanFindings, scale: str | None = None, factors: list[str] | None = None
) -> PlotData:
    return with_its_test(data.interaction(result, scale, shown_pair(result, factors)), result)


def null_of_pairs(result: ScanFindings) -> PlotData:
    return data.null(replace(result, p_value=result.pairwise_p_value or result.p_value))


class ScanPresenter(AnalysisPresenter[ScanFindings]):
    title, options = "Scan", ScanOptions
    plots: ClassVar = {
        "pairs": pair_data.ranked,
        "groups": data.groups,
        "interaction": pair_effects,
        "manhattan": profile_data.manhattan,
        "qq": profile_data.quantiles,
        "heatmap": pair_data.heat_map,
        "network": pair_data.network,
        "survival": data.survival,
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

    def grounds(self, names: str, evidence: str) -> str:
        grounds, best = super().grounds(names, evidence), next(iter(self.result.loci), None)
        if best and is_significant(best.p_value) and not is_significant(self.result.p_value):
            grounds += f" Adjusted for single markers alone, {best.marker} has p = {p_text(best.p_value)}."
        return grounds

    def interaction(self) -> Answer:
        result = self.result
        answer, grounds = interaction_answer(result, f", adjusted for {counted(result.n_pairs, 'pair')}")
        if result.gene_environment_p_value is not None:
            p_value = p_text(result.gene_environment_p_value)
            grounds += f" Among the gene-environment pairs alone, p = {p_value}."
        return answer, grounds

    def leading_plots(self) -> list[str]:
        result, n_found = self.result, sum(map(is_found, self.result.pairs))
        leads = {"manhattan": True, "interaction": n_found > 0, "network": n_found > 1}
        leads |= {"triples": bool(result.found_triples), "sets": bool(result.found_set_pairs)}
        return [kind for kind, does_lead in leads.items() if does_lead]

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
        n_loci = sum(is_significant(locus.p_value) for locus in result.loci)
        on_loci = (
            "Each is given the stronger ones near it. p is adjusted for all markers, and q is the "
            "false discovery rate."
        )
        return [
            Exhibit("Independent loci", loci, on_loci, summary_rows=10, n_found=n_loci),
            pair_table("Best pairs for interaction", result.pairs, result.scale),
            replace(
                pair_table("Best pairs of linked markers", result.linked_pairs, result.scale, remark, 0),
                n_found=0,
            ),
            *further_tables(result),
            Exhibit(
                "Best single markers",
                markers,
                "p is adjusted for all markers and codings.",
                summary_rows=0 if result.loci else 5,
                n_found=0 if result.loci else sum(is_significant(test.p_value) for test in result.markers),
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

    def significance_sentences(self) -> list[str]:
        sentences = super().significance_sentences()
        if self.result.pairwise_p_value is not None:
            sentences.append(
                "That was for markers and pairs; the overall p-value shared its error rate with the analytic "
                "tests of triples or sets."
            )
        return sentences

    def missing_call_sentences(self) -> list[str]:
        # Version 1 had no terms.
        return call_sentences(self.result, "the screen and any permutations" if self.result.terms else "")

    def search_sentences(self) -> list[str]:
        result, adjustment = self.result, "with Bonferroni's adjustment"
        sentences = [f"We scanned single markers and {counted(result.n_pairs, 'pair')} for association."]
        if "tags" in result.note_codes:
            sentences.append(note_with(result, "tags") or "")
        if result.terms:
            adjustment = "given the independent loci, and " if result.loci else ""
            adjustment += "adjusted for the effective number of tests, estimated by importance sampling"
            sentences.append(
                f"Markers had {score_tests(result)} under additive, dominant, recessive and "
                "heterozygote codings. Independent loci were chosen by forward and backward selection."
            )
        sentences += [
            *restriction_sentences(result.provenance["options"]),
            *interaction_sentences(result, adjustment),
            *further_sentences(result),
        ]
        if result.terms and (result.loci or result.pairs):
            sentences.append(
                "Adjusted p-values are family-wise, and q-values are Benjamini and Hochberg's among the "
                "independent loci or pairs."
            )
        return sentences
