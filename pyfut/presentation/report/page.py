"""The report: one HTML file that needs nothing else."""

import base64
import io
import shlex
from dataclasses import replace
from html import escape
from itertools import zip_longest
from typing import Any

from pyfut.files import atomic_output
from pyfut.presentation.display import Exhibit
from pyfut.presentation.plots.data import NothingToPlot, plot_data
from pyfut.presentation.presenters.base import AnalysisPresenter, SummaryPresenter
from pyfut.presentation.presenters.traits import MOST_TRAITS, TraitsPresenter, best_first
from pyfut.presentation.report import markup
from pyfut.presentation.report.markup import element
from pyfut.presentation.report.options import ReportOptions
from pyfut.presentation.report.reproduce import command
from pyfut.presentation.sentences import references
from pyfut.presentation.spelling import PLACEHOLDER

_MOST_ROWS, _ROWS_LEADING = 1_000, 20
_DOTS_AN_INCH = 200
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font-family: system-ui, sans-serif; color: #222; background: white; max-width: 66em;
  margin: 2.5em auto; padding: 0 1.2em }
h1 { font-size: 1.8em; line-height: 1.2; margin-bottom: .3em }
h2 { font-size: 1.35em; margin-top: 2em; border-bottom: 1px solid #ccc }
h3 { font-size: 1.05em; margin: 1.4em 0 0 }
pre { background: #f4f4f4; padding: .8em 1em; border-radius: 3px; white-space: pre-wrap }
.plots { display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1.5em 2em; margin: 1.8em 0 }
figure { margin: 0; max-width: 100%; break-inside: avoid }
figure img { max-width: 100% }
figcaption { width: 0; min-width: 100% }
"""
_CAPTIONS = {
    "groups": "The model's groups, with their sizes. The dotted line is the overall mean.",
    "interaction": "The trait over two factors, with 95% intervals that take no account of the search. "
    "Lines are parallel where their effects add on this scale.",
    "cells": "Each cell's sums of positive and of negative scores. A white cell is empty.",
    "pairs": "The pairs with most evidence of interaction, best first.",
    "manhattan": "Each marker's trend test. The dashed line marks 0.05, adjusted for all markers.",
    "qq": "The markers' trend tests against chance. The band holds 95% of independent tests without effect.",
    "heatmap": "The evidence of interaction between each two parts of the genome.",
    "network": "The pairs with most evidence of interaction. Each line joins a pair's factors.",
    "information": "The share of the trait's entropy that each factor removes, and on each line what a pair "
    "removes beyond its two factors. The search chose these factors, so this is no test.",
    "survival": "Kaplan-Meier estimates at round times, without adjustment, above the numbers at risk.",
    "triples": "The triples with most evidence of interaction beyond their pairs, best first.",
    "sets": "The pairs of sets with most evidence of interaction, best first.",
    "cv": "Cross-validation chooses the size of the model.",
    "aic": "The AIC as each term enters.",
    "coefficients": "The coefficients, with 95% intervals that take no account of the selection.",
    "traits": "Each trait's evidence of association, best first. The line marks 0.05.",
    "effects": "Each cell against the reference, with 95% intervals.",
    "within": "Each factor's effect within the levels of the others, with 95% intervals.",
    "forest": "Each study's estimate and the pooled ones, with 95% intervals.",
    "call_rate": "The markers' call rates.",
    "maf": "The markers' minor allele frequencies.",
    "hwe": "The exact test of Hardy-Weinberg equilibrium.",
    "subject_call_rate": "The subjects' call rates.",
    "heterozygosity": "Each subject's share of heterozygous calls.",
    "null": "The statistic under shuffling, and the one observed.",
}


def write_report(shown: Any, replications: list[Any], options: ReportOptions) -> None:
    """The presenters are all of one trait, or all of many."""
    parts = {"Discovery" if replications else "": shown}
    for number, replication in enumerate(replications, 1):
        parts[f"Replication {number}" if len(replications) > 1 else "Replication"] = replication
    commands = _commands(parts, [options.command, options.replication_command])
    sources = [source for part in parts.values() for source in part.result.sources]
    with atomic_output(options.path, sources) as draft:
        body = _of_many(parts) if isinstance(shown, TraitsPresenter) else _of_one(parts)
        page = _page(options.title or shown.heading(), [*body, *_to_reproduce(parts, commands)])
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")


def _commands(parts: dict[str, Any], given: list[str | None]) -> list[str]:
    lines = [line or command(part) for part, line in zip_longest(parts.values(), given[: len(parts)])]
    if len(parts) > 1 and given[0] is None and lines[1].startswith("pyfut replicate "):
        lines[0] += f" --out {shlex.quote(shlex.split(lines[1])[2])}"
    return list(dict.fromkeys(lines))


def _heading(name: str) -> str:
    return element("h3", name) if name else ""


def _finding(name: str, part: SummaryPresenter) -> list[str]:
    return [_heading(name), element("p", part.setting(), "quiet"), markup.answers(part)]


def _leading(part: SummaryPresenter) -> list[str]:
    return [*part.leading_plots(), "survival"] if "survival" in part.plots else part.leading_plots()


def _tables(part: SummaryPresenter) -> tuple[list[Exhibit], list[Exhibit]]:
    """The rows that hold findings, or else the method's main table; and what is left to show."""
    tables = part.all_tables()
    if tables and tables[0].n_found is None:
        tables[0] = replace(tables[0], n_found=len(tables[0].rows))
    leading = [replace(one, rows=one.rows[: one.n_found]) for one in tables if one.n_found]
    rest = [one for one in tables if not one.n_found or len(one.rows) > min(one.n_found, _ROWS_LEADING)]
    return leading, sorted(rest, key=lambda one: one.n_found is not None)


def _found(part: SummaryPresenter) -> list[str]:
    return [_plots(part, _leading(part)), *(markup.table(one, _ROWS_LEADING) for one in _tables(part)[0])]


def _exhibits(part: SummaryPresenter, has_plots: bool = True) -> list[str]:
    """All else. A table of tests is folded, as its findings have been shown."""
    kinds = [kind for kind in part.plots if has_plots and kind not in _leading(part)]
    tables = (markup.table(one, _MOST_ROWS, one.n_found is not None) for one in _tables(part)[1])
    return [markup.figures(part), _plots(part, kinds), *tables]


def _of_one(parts: dict[str, AnalysisPresenter], has_all_plots: bool = True) -> list[str]:
    body = [html for name, part in parts.items() for html in _finding(name, part)]
    for name, part in parts.items():
        body += [element("h2", f"{name}: main results" if name else "Main results"), *_found(part)]
    for name, part in parts.items():
        body += [
            element("h2", f"{name}: in detail" if name else "In detail"),
            *_exhibits(part, has_all_plots),
        ]
    body.append(element("h2", "Input checks"))
    for name, part in parts.items():
        body += [
            _heading(name),
            markup.bullets(part.notes() or ["Nothing was recoded, filled in or left out."]),
        ]

    paragraphs = [part.paragraph() for part in parts.values()]
    body += [element("h2", "Methods"), *(element("p", text) for text in paragraphs)]
    return body + [element("p", reference, "quiet") for reference in references(" ".join(paragraphs))]


def _of_many(parts: dict[str, TraitsPresenter]) -> list[str]:
    """The summaries, and then each trait's own report, folded and with its leading figures alone."""
    body = [
        html
        for name, part in parts.items()
        for html in (*_finding(name, part), *_found(part), *_exhibits(part))
    ]
    first = next(iter(parts.values()))
    text, best = first.paragraph(), sorted(best_first(first.result)[:MOST_TRAITS])
    if len(best) < len(first.each):
        text += f" Below are the {len(best)} with most evidence; the saved result holds all."
    body += [element("h2", "Each trait"), element("p", text)]
    for trait in (first.result.results[at].trait for at in best):
        own = {name: one for name, part in parts.items() for one in part.each if one.result.trait == trait}
        body.append(markup.folded(trait, "\n".join(_of_one(own, has_all_plots=False))))
    return body


def _to_reproduce(parts: dict[str, Any], commands: list[str]) -> list[str]:
    body = [element("h2", "To reproduce"), *(element("pre", line) for line in commands)]
    remarks = ["Files are named without their folders."]
    if any(PLACEHOLDER in line for line in commands):
        remarks.append(
            f"Put a file or a column in place of {PLACEHOLDER}, which stands for data given directly."
        )
    body += [element("p", " ".join(remarks), "quiet")]
    return body + [
        element("p", _origin(name, part.result.provenance), "quiet") for name, part in parts.items()
    ]


def _page(title: str, body: list[str]) -> str:
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<link rel="icon" href="data:,">',
        element("title", title),
        f'<style>{_STYLE}{markup.STYLE}</style>\n</head>\n<body>\n<main class="pyfut">',
        element("h1", title),
        *filter(None, body),
        "</main>\n</body>\n</html>\n",
    ]
    return "\n".join(lines)


def _origin(name: str, provenance: dict[str, Any]) -> str:
    versions = {"pyfut": provenance["pyfut"], "Python": provenance["python"], **provenance["libraries"]}
    software = ", ".join(f"{program} {version}" for program, version in versions.items())
    return f"{name or 'This analysis'}: {software}; data digest {provenance['data_digest']}."


def _plots(shown: SummaryPresenter, kinds: list[str]) -> str:
    from pyfut.presentation.plots.drawing import draw

    figures = []
    for kind in kinds:
        try:
            figure = draw(data := plot_data(shown.result, shown.plots, kind))
        except NothingToPlot:
            continue
        # As an image of its own, an SVG can run nothing, and its element IDs clash with no other's.
        image = io.BytesIO()
        figure.savefig(image, format="svg", dpi=_DOTS_AN_INCH, metadata={"Date": None, "Creator": None})
        source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
        caption = element("figcaption", f"{_CAPTIONS[kind]} {data.remark}".strip(), "quiet")
        figures.append(f'<figure><img src="{source}" alt="{escape(_CAPTIONS[kind])}">{caption}</figure>')
    return f'<div class="plots">{"".join(figures)}</div>' if figures else ""
