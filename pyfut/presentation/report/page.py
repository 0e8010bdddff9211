"""The report: one HTML file that needs nothing else."""

import base64
import io
import shlex
from html import escape
from itertools import zip_longest
from typing import Any

from pyfut.files import atomic_output
from pyfut.presentation.options import ReportOptions
from pyfut.presentation.plots.data import NothingToPlot, plot_data
from pyfut.presentation.presenters.base import AnalysisPresenter, SummaryPresenter
from pyfut.presentation.presenters.traits import MOST_TRAITS, TraitsPresenter, best_first
from pyfut.presentation.report import markup
from pyfut.presentation.report.markup import element
from pyfut.presentation.report.reproduce import command
from pyfut.presentation.sentences import references
from pyfut.presentation.spelling import PLACEHOLDER

_MOST_ROWS = 1_000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font-family: system-ui, sans-serif; color: #222; background: white; max-width: 56em;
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
    "groups": "The model's groups, with their sizes.",
    "interaction": "The model's first two factors, with 95% intervals. "
    "Lines are parallel where their effects add on this scale.",
    "cells": "Each cell's sums of positive and of negative scores. A white cell is empty.",
    "pairs": "The pairs with most evidence of interaction, best first. Each line joins a pair's factors.",
    "triples": "The triples with most evidence of interaction beyond their pairs, best first.",
    "sets": "The pairs of sets with most evidence of interaction, best first.",
    "cv": "Cross-validation chooses the size of the model.",
    "aic": "The AIC as each term enters.",
    "coefficients": "The coefficients, with 95% intervals that take no account of the selection.",
    "traits": "Each trait's evidence of association, best first. The line marks 0.05.",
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


def _exhibits(part: SummaryPresenter) -> list[str]:
    return [markup.figures(part), _plots(part), *(markup.table(one, _MOST_ROWS) for one in part.all_tables())]


def _of_one(parts: dict[str, AnalysisPresenter]) -> list[str]:
    body = [html for name, part in parts.items() for html in _finding(name, part)]
    for name, part in parts.items():
        body += [element("h2", name or "The model"), *_exhibits(part)]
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
    """The summaries, and then each trait's own report, folded."""
    body = [html for name, part in parts.items() for html in (*_finding(name, part), *_exhibits(part))]
    first = next(iter(parts.values()))
    text, best = first.paragraph(), sorted(best_first(first.result)[:MOST_TRAITS])
    if len(best) < len(first.each):
        text += f" Below are the {len(best)} with most evidence; the saved result holds all."
    body += [element("h2", "Each trait"), element("p", text)]
    for trait in (first.result.results[at].trait for at in best):
        own = {name: one for name, part in parts.items() for one in part.each if one.result.trait == trait}
        body.append(markup.folded(trait, "\n".join(_of_one(own))))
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


def _plots(shown: SummaryPresenter) -> str:
    from pyfut.presentation.plots.drawing import draw

    figures = []
    for kind in shown.plots:
        try:
            figure = draw(plot_data(shown.result, shown.plots, kind))
        except NothingToPlot:
            continue
        # As an image of its own, an SVG can run nothing, and its element IDs clash with no other's.
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
        source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
        caption = element("figcaption", _CAPTIONS[kind], "quiet")
        figures.append(f'<figure><img src="{source}" alt="{escape(_CAPTIONS[kind])}">{caption}</figure>')
    return f'<div class="plots">{"".join(figures)}</div>'
