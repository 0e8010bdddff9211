"""A result as a notebook shows it."""

from pyfut.presentation.presenters.base import SummaryPresenter
from pyfut.presentation.report import markup


def fragment(shown: SummaryPresenter) -> str:
    """The summary as HTML. It holds no plot, so that it appears at once."""
    parts = [
        markup.element("h3", shown.heading()),
        markup.element("p", shown.setting(), "quiet"),
        markup.answers(shown),
        *(markup.table(table, table.summary_rows) for table in shown.all_tables() if table.summary_rows),
        markup.figures(shown),
    ]
    if shown.notes():
        parts.append(markup.folded("Notes on the input", markup.bullets(shown.notes())))
    # The last two classes keep MathJax away from a name such as $x_1$.
    classes = "pyfut tex2jax_ignore mathjax_ignore"
    return f'<style>{markup.STYLE}</style><div class="{classes}">{"".join(parts)}</div>'
