"""Triples and pairs of sets, as a scan and a replication both give them."""

from collections.abc import Sequence
from dataclasses import replace

from pyfut.errors import counted
from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.display import Exhibit
from pyfut.presentation.plots import pair_data
from pyfut.presentation.plots.data import NothingToPlot, PlotData
from pyfut.presentation.presenters.pairs import is_found, pair_table
from pyfut.presentation.wording import is_significant, joined, p_text
from pyfut.results.records import SetPair, Triple

Findings = ScanFindings | ReplicationFindings
_MOST_SHOWN, _USUALLY_SHOWN = 20, 5
_GROUNDS = {
    "components": "many pairs of markers together",
    "burden": "the counts of their rarer alleles",
    "best pair": "the pair {}",
}


def further_questions(result: Findings) -> list[tuple[str, str, str]]:
    """Each that was asked, with its answer and the grounds."""
    is_scan, rows = isinstance(result, ScanFindings), []
    if result.triples or (is_scan and 3 in result.provenance["options"].get("orders", ())):
        searched = counted(result["n_triples"] if is_scan else len(result.triples), "triple")
        searched += "" if is_scan else ", one-sided"
        rows.append(("Three-way?", *_answer(result, result.triples, "triple", searched)))
    if result.set_pairs or (is_scan and result["n_set_pairs"]):
        searched = f"{counted(result['n_set_pairs'] if is_scan else len(result.set_pairs), 'pair')} of sets"
        rows.append(("Sets interacting?", *_answer(result, result.set_pairs, "pair of sets", searched)))
    return rows


def _answer(result: Findings, found: Sequence[Triple | SetPair], noun: str, searched: str) -> tuple[str, str]:
    if result.relatedness == "withheld":
        return "Withheld.", "For the same cause."
    if not found:
        return "Not tested.", f"There is no unlinked {noun} to test."
    significant = [one for one in found if one.interacting != "no"]
    best = next((one for one in found if one.interacting == "yes"), found[0])
    evidence = f"p = {p_text(best.p_value)}, adjusted for {searched}"
    lower = "main effects and pairs" if isinstance(best, Triple) else "main effects"
    if not is_significant(best.p_value):
        grounds = f"No {noun} departs clearly from its {lower} ({evidence})."
        if not significant:
            return "No evidence.", grounds
        best = min(significant, key=lambda one: one.additive_p_value or 1)
        grounds += (
            f" On the trait's own scale, p = {p_text(best.additive_p_value)} for {joined(best.factors)}."
        )
    else:
        grounds = f"{joined(best.factors)} together depart from their {lower} ({evidence})."
        if isinstance(best, SetPair):
            grounds += f" Most evidence is from {_GROUNDS[best.test].format(' x '.join(best.best_pair))}."
        if best.additive_on:
            scale = "trait's own" if best.additive_on == "identity" else best.additive_on
            grounds += f" On the {scale} scale they do not."
    grounds += f" In all, {len(significant):,} are significant." if len(significant) > 1 else ""
    return "Yes." if best.interacting == "yes" else "It depends on the scale.", grounds


def further_tables(result: Findings) -> list[Exhibit]:
    if not isinstance(result, ScanFindings):
        return [
            _triple_table("Tests of triples", result.triples, result.scale),
            _set_table("Tests of sets", result.set_pairs),
        ]
    remark = "Linked markers can seem to interact when they only tag another variant."
    linked = [
        _triple_table("Best triples with linked markers", result.linked_triples, result.scale),
        _set_table("Best pairs of linked sets", result.linked_set_pairs),
    ]
    return [
        _triple_table("Best triples", result.triples, result.scale),
        _set_table("Best pairs of sets", result.set_pairs),
        *(replace(table, note=f"{remark} {table.note}", summary_rows=0, n_found=0) for table in linked),
    ]


def _triple_table(title: str, triples: list[Triple], scale: str) -> Exhibit:
    table = pair_table(title, list(triples), scale)
    rows = [{"Factors" if name == "Pair" else name: cell for name, cell in row.items()} for row in table.rows]
    note = (
        "p is adjusted for the search. The effect is the clearest change in a difference of differences. "
        "Its interval takes no account of the choice of triple."
    )
    return replace(table, rows=rows, note=note)


def _set_table(title: str, pairs: list[SetPair]) -> Exhibit:
    rows = [
        {
            "Factors": " x ".join(pair.factors),
            "Sizes": " x ".join(f"{size:,}" for size in pair.sizes),
            "p": p_text(pair.p_value),
            "q": p_text(pair.q_value),
            "Additive p": p_text(pair.additive_p_value),
            "Adds on": pair.additive_on or "",
            "Components": p_text(pair.components_p_value),
            "Burden": p_text(pair.burden_p_value),
            "Best pair": p_text(pair.best_pair_p_value),
            "Pair": " x ".join(pair.best_pair),
        }
        for pair in pairs
    ]
    note = "p is adjusted for the search. It combines three p-values, which allow only for the sets' sizes."
    n_found = sum(map(is_found, pairs))
    return Exhibit(title, rows, note, max(_USUALLY_SHOWN, min(_MOST_SHOWN, n_found)), n_found)


def further_sentences(result: Findings) -> list[str]:
    """For a methods paragraph."""
    sentences, is_scan = [], isinstance(result, ScanFindings)
    if result.triples:
        which = "Each triple that discovery found was tested one-sided, with its contrast there,"
        if is_scan:
            which = f"We screened {counted(result['n_triples'], 'triple')}, and tested the best"
        sentences.append(f"{which} against their codominant main effects and pairs.")
    if result.set_pairs:
        which = "The pairs of sets that discovery found were"
        if is_scan:
            which = f"We screened {counted(result['n_set_pairs'], 'pair')} of sets. The best were"
        sentences.append(
            f"{which} tested, given their main effects, "
            "by Cauchy's combination of a variance-component test on the products of their principal "
            "components, the product of their allele counts, and their best pair of markers."
        )
    return sentences


def triple_map(result: ScanFindings) -> PlotData:
    if not result.triples:
        raise NothingToPlot("The scan has no unlinked triple. Ask for them with `orders=3`.")
    return pair_data.ranked(replace(result, pairs=list(result.triples)))


def set_map(result: ScanFindings) -> PlotData:
    if result.set_pair_p_value is None:
        raise NothingToPlot("The scan has no p-value for a pair of `sets`.")
    best = result.set_pairs[:_MOST_SHOWN]
    return pair_data.ranking(result, best, list(map(_with_sizes, best)))


def _with_sizes(pair: SetPair) -> list[str]:
    first, second = (
        f"{name} ({counted(size, 'marker')})" for name, size in zip(pair.factors, pair.sizes, strict=True)
    )
    return [first, second if pair.kind == "gene-gene" else pair.factors[1]]
