"""A result as a short page of plain text."""

import textwrap

from pyfut.presentation.display import Exhibit, holds_words
from pyfut.presentation.presenters.base import SummaryPresenter

_WIDTH = 100
_UNBROKEN_P = "p\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"


def summary(shown: SummaryPresenter, notes: bool = True) -> str:
    """The finding, the model's tables and figures, and unless they were said elsewhere, the notes."""
    answers = [(question, f"{answer} {grounds}") for question, answer, grounds in shown.finding()]
    blocks = [
        f"{shown.heading()}\n{_wrapped(shown.setting())}",
        _labelled(answers),
        *(_table(table) for table in shown.all_tables() if table.summary_rows),
        _labelled(shown.all_figures()),
    ]
    if notes and shown.notes():
        blocks.append("\n".join(["Notes", *(_wrapped(note, "  - ") for note in shown.notes())]))
    return "\n\n".join(filter(None, blocks))


def _wrapped(text: str, lead: str = "") -> str:
    lines = textwrap.fill(
        text.replace("p = ", _UNBROKEN_P),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace(_UNBROKEN_P, "p = ")


def _labelled(rows: list[tuple[str, str]]) -> str:
    width = max((len(label) for label, _ in rows), default=0) + 2
    return "\n".join(_wrapped(text, label.ljust(width)) for label, text in rows)


def _table(table: Exhibit) -> str:
    most = table.summary_rows
    rows = [{name: name for name in table.columns}, *table.rows[:most]]
    columns = []
    for name in table.columns:
        width = max(len(row[name]) for row in rows)
        columns.append([(str.ljust if holds_words(name) else str.rjust)(row[name], width) for row in rows])
    lines = [table.title, *("  " + "  ".join(cells).rstrip() for cells in zip(*columns, strict=True))]
    if len(table.rows) > most:
        lines.append(f"  ... and {len(table.rows) - most:,} more in the full result.")
    if table.note:
        lines.append(_wrapped(table.note, "  "))
    return "\n".join(lines)
